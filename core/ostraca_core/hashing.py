"""Where a document lives: its id's hash, and the ranges of hashes that shards own."""

from collections.abc import Callable

import xxhash

HASHES = 1 << 64

hash_id: Callable[[bytes], int] = xxhash.xxh3_64_intdigest


def first_hashes(shards: int) -> list[int]:
    """Return where each of so many equal ranges begins."""
    return [HASHES * number // shards for number in range(shards)]
