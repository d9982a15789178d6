"""Where a document lives: its id's hash, and the ranges of hashes that shards own."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import xxhash

HASHES = 1 << 64
SHORT_HASHES = 1 << 32

hash_id: Callable[[bytes], int] = xxhash.xxh3_64_intdigest


class Span(NamedTuple):
    """A range of hashes by their top halves, which are what segments store. Both ends are in it."""

    first: int
    last: int

    def overlap(self, other: Span) -> int:
        return max(0, min(self.last, other.last) - max(self.first, other.first) + 1)

    def covers(self, other: Span) -> bool:
        return self.first <= other.first and other.last <= self.last


def first_hashes(shards: int) -> list[int]:
    """Return where each of so many equal ranges begins."""
    return [SHORT_HASHES * number // shards << 32 for number in range(shards)]


def spans_of(firsts: Sequence[int]) -> list[Span]:
    return [Span(first >> 32, (after >> 32) - 1) for first, after in pairwise([*firsts, HASHES])]
