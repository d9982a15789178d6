"""Reading segments from kernels by address, so that one call can work through many of them.

The caller keeps the memory alive. With NUMBA_BOUNDSCHECK=1 every read is checked like an array's.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from ostraca_shard.jit import CHECKED, inlined

# Reads fetch eight bytes whatever they need, so this many must exist beyond a region's end.
SLACK = 8


class Region(NamedTuple):
    address: int
    size: int


def address_of(array: NDArray[Any]) -> int:
    return int(array.__array_interface__["data"][0])


def as_bytes(data: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(data, np.uint8)


def _integer_operation(generate: Any) -> Any:
    def declare(_: Any, operand: Any) -> Any:
        return types.int64(types.int64), lambda _, builder, __, args: generate(builder, args[0])

    return intrinsic(declare)


def _pointer(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, ir.IntType(64).as_pointer())


_NO = ir.Constant(ir.IntType(1), 0)
_load = _integer_operation(lambda builder, at: builder.load(_pointer(builder, at), align=1))
_leading_zeros = _integer_operation(lambda builder, word: builder.ctlz(word, _NO))
trailing_zeros = _integer_operation(lambda builder, word: builder.cttz(word, _NO))
count_ones = _integer_operation(lambda builder, word: builder.ctpop(word))
swap_bytes = _integer_operation(lambda builder, word: builder.bswap(word))


def _declare_store(_: Any, address: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        builder.store(args[1], _pointer(builder, args[0]), align=1)
        return context.get_dummy_value()

    return types.void(types.int64, types.int64), generate


def _declare_choice(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate


def _generate_prefetch(builder: Any, address: Any) -> Any:
    pointer, i32 = _pointer(builder, address), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [pointer.type, i32, i32, i32])
    function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
    builder.call(function, [pointer, i32(0), i32(3), i32(1)])  # To read, soon, as data.
    return address


_prefetch = _integer_operation(_generate_prefetch)
_store = intrinsic(_declare_store)
# `a if condition else b`, where the compiler would otherwise branch on a coin toss.
choose: Callable[[bool, int, int], int] = intrinsic(_declare_choice)

if TYPE_CHECKING:

    def unsigned(index: int) -> int: ...

else:
    # Indexing with an unsigned number skips Numba's check for Python's negative indexes.
    unsigned = np.uint64


@inlined
def word_at(region: Region, offset: int) -> int:
    """The eight bytes at an offset, little-endian."""
    if CHECKED and not 0 <= offset <= region.size:
        raise IndexError("read outside a region")
    word: int = _load(region.address + offset)
    return word


@inlined
def set_word(region: Region, offset: int, word: int) -> None:
    if CHECKED and not 0 <= offset <= region.size - 8:
        raise IndexError("write outside a region")
    _store(region.address + offset, word)


@inlined
def prefetch(region: Region, most_bytes: int) -> None:
    """Start loading a region's beginning, so that the waits for many overlap."""
    for offset in range(0, min(region.size, most_bytes), 64):
        _prefetch(region.address + offset)


@inlined
def byte_at(region: Region, offset: int) -> int:
    return word_at(region, offset) & 0xFF


@inlined
def u32_at(region: Region, index: int) -> int:
    return word_at(region, 4 * index) & 0xFFFFFFFF


@inlined
def bits_at(region: Region, bit: int, width: int) -> int:
    return word_at(region, bit >> 3) >> (bit & 7) & (1 << width) - 1


@inlined
def bit_length(value: int) -> int:
    zeros: int = _leading_zeros(value)
    return 64 - zeros
