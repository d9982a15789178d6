"""Byte strings inside kernels: comparing, sorting and hashing them."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from ostraca_core.errors import InvalidRequest
from ostraca_shard.jit import U32, Bytes, Ints, Offsets, helper, inlined, kernel
from ostraca_shard.memory import (
    SLACK,
    Region,
    as_bytes,
    choose,
    swap_bytes,
    u32_at,
    unsigned,
    word_at,
)

_SIGN = -(1 << 63)
_PADDING = bytes(SLACK)
_MOST_BYTES = 1 << 30  # Keeps offsets and positions within 32 bits.


class Strings(NamedTuple):
    """String i is data[offsets[i]:offsets[i + 1]]. `data` has SLACK bytes to spare."""

    data: Bytes
    offsets: U32

    @classmethod
    def of(cls, items: list[bytes]) -> Strings:
        return cls.cut(items, map(len, items), len(items))

    @classmethod
    def cut(cls, pieces: list[bytes], sizes: Iterable[int], count: int) -> Strings:
        """Join the pieces, and cut that into so many strings of these sizes."""
        data = b"".join([*pieces, _PADDING])
        if len(data) > _MOST_BYTES:
            raise InvalidRequest(
                "the fields of one batch of documents read more than 1 GiB of text"
            )
        return cls(as_bytes(data), np.fromiter(accumulate(sizes, initial=0), np.uint32, count + 1))

    @classmethod
    def join(cls, parts: Sequence[Strings]) -> Strings:
        data = np.concatenate([*(part.content() for part in parts), as_bytes(_PADDING)])
        sizes = np.concatenate([[0], *(part.offsets[1:] - part.offsets[:-1] for part in parts)])
        if len(data) > 0xFFFFFFFF:
            raise OverflowError("these strings outgrow their 32-bit offsets")
        return cls(data, sizes.cumsum().astype(np.uint32))

    def item(self, number: int) -> bytes:
        return self.data[self.offsets[number] : self.offsets[number + 1]].tobytes()

    def items(self, first: int, stop: int) -> list[bytes]:
        offsets = self.offsets[first : stop + 1]
        data = self.data[offsets.item(0) : offsets.item(-1)].tobytes()
        cuts = (offsets - offsets[0] if first else offsets).tolist()
        return [data[low:high] for low, high in pairwise(cuts)]

    def content(self) -> Bytes:
        return self.data[: self.offsets[-1]]


def sort_strings(strings: Strings) -> tuple[Ints, Ints]:
    """Return each string's rank among the distinct ones, and for each rank a string with it."""
    count = len(strings.offsets) - 1
    ranks, firsts, spare = (np.empty(count, np.int64) for _ in range(3))
    return ranks, firsts[: _rank_strings(*strings, ranks, firsts, spare)]


@inlined
def piece(data: Bytes, start: int, stop: int) -> Region:
    return Region(np.int64(data.ctypes.data) + start, stop - start)  # type: ignore[arg-type]


@inlined
def given_string(strings: Strings, number: int) -> Region:
    return piece(strings.data, strings.offsets[number] + 0, strings.offsets[number + 1] + 0)


@inlined
def stored_string(data: Region, offsets: Region, number: int) -> Region:
    start = u32_at(offsets, number)
    return Region(data.address + start, u32_at(offsets, number + 1) - start)


@inlined
def chunk(string: Region, offset: int) -> int:
    """Up to eight bytes of a string, with zeros beyond its end."""
    word, left = word_at(string, offset), string.size - offset
    return choose(left >= 8, word, word & (1 << 8 * (left & 7)) - 1)


@inlined
def sort_key(string: Region, offset: int) -> int:
    """A chunk as a signed number that orders as its bytes do."""
    key: int = swap_bytes(chunk(string, offset)) ^ _SIGN
    return key


@helper
def compare(left: Region, right: Region) -> int:
    """Negative, zero or positive, as `left` sorts before, with or after `right`."""
    for offset in range(0, min(left.size, right.size), 8):
        left_key, right_key = sort_key(left, offset), sort_key(right, offset)
        if left_key != right_key:
            return -1 if left_key < right_key else 1
    return left.size - right.size


@kernel
def _rank_strings(data: Bytes, offsets: Offsets, ranks: Ints, order: Ints, spare: Ints) -> int:
    """A bottom-up merge sort that is quick on sorted runs. `ranks` holds the sort keys at first."""
    strings, count = Strings(data, offsets), len(order)
    for number in range(count):
        order[number] = number
        ranks[number] = sort_key(given_string(strings, number), 0)
    width = 1
    while width < count:
        for low in range(0, count - width, 2 * width):
            middle, high = low + width, min(low + 2 * width, count)
            last, first = order[middle - 1], order[middle]
            if compare(given_string(strings, last), given_string(strings, first)) <= 0:
                continue
            for at in range(low, middle):
                spare[at] = order[at]
            left, right, out = low, middle, low
            while left < middle and right < high:
                one, other = spare[unsigned(left)], order[unsigned(right)]
                from_right = ranks[unsigned(other)] < ranks[unsigned(one)]
                if ranks[unsigned(other)] == ranks[unsigned(one)]:
                    from_right = (
                        compare(given_string(strings, other), given_string(strings, one)) < 0
                    )
                order[unsigned(out)] = choose(from_right, other, one)
                right += from_right
                left += 1 - from_right
                out += 1
            for at in range(left, middle):
                order[out + at - left] = spare[at]
        width *= 2
    distinct = 0
    for at in range(count):
        number = order[at]
        string = given_string(strings, number)
        if distinct == 0 or compare(given_string(strings, order[distinct - 1]), string) != 0:
            order[distinct] = number
            distinct += 1
        ranks[number] = distinct - 1
    return distinct
