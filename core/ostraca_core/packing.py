"""Columns of ids, documents and numbers as they travel: one byte string per column."""

from array import array
from collections.abc import Iterable

# UTF-8 never holds this byte, so it can end an id or a JSON document.
END = b"\xff"


def pack(items: Iterable[bytes]) -> bytes:
    return END.join([*items, b""])


def unpack(column: bytes) -> list[bytes]:
    return column.split(END)[:-1]


def pack_floats(values: Iterable[float]) -> bytes:
    return array("d", values).tobytes()


def unpack_floats(column: bytes) -> list[float]:
    return array("d", column).tolist()


def pack_integers(values: Iterable[int]) -> bytes:
    return array("q", values).tobytes()


def unpack_integers(column: bytes) -> list[int]:
    return array("q", column).tolist()
