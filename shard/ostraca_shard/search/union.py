"""Unions of posting lists as a bit per document: for filters and counting."""

import numpy as np

from ostraca_shard.index import layout
from ostraca_shard.index.postings import doc_in, open_block, open_list
from ostraca_shard.index.segment import Segment
from ostraca_shard.jit import U32, Ints, Table, kernel
from ostraca_shard.memory import Region, trailing_zeros, unsigned


def lists_of(segment: Segment, ordinals: Ints) -> Table:
    """The address and size of each of these terms' postings."""
    lists = np.empty((len(ordinals), 2), np.int64)
    lists[:, 0] = segment.posting_offsets[ordinals]
    lists[:, 1] = segment.posting_offsets[ordinals + 1] - lists[:, 0]
    lists[:, 0] += segment.table[0, 2 * layout.POSTINGS]
    return lists


def no_bits(segment: Segment) -> Ints:
    """With a word to spare, which kernels may read."""
    return np.zeros(segment.count // 64 + 2, np.int64)


def complement(segment: Segment, bits: Ints) -> Ints:
    flipped = ~bits
    flipped[-2] &= (1 << segment.count % 64) - 1
    flipped[-1] = 0
    return flipped


def unite(segment: Segment, lists: Table) -> Ints:
    bits = no_bits(segment)
    _mark(lists, segment.shift, bits)
    return bits


def count_bits(bits: Ints) -> int:
    return int(np.bitwise_count(bits.view(np.uint64)).sum())


def set_bits(bits: Ints) -> Ints:
    docs = np.empty(count_bits(bits), np.int64)
    _list_bits(bits, docs)
    return docs


@kernel
def _mark(lists: Table, shift: int, bits: Ints) -> None:
    for number in range(len(lists)):
        postings = open_list(Region(lists[number, 0], lists[number, 1]), shift)
        for at in range(postings.blocks):
            block = open_block(postings, at)
            for slot in range(block.size):
                doc = doc_in(block, slot)
                bits[unsigned(doc >> 6)] |= 1 << (doc & 63)


@kernel
def _list_bits(bits: Ints, docs: Ints) -> None:
    count = 0
    for at in range(len(bits)):
        word = bits[at]
        while word:
            docs[unsigned(count)] = at << 6 | trailing_zeros(word)
            word &= word - 1
            count += 1


@kernel
def change_bits(bits: Ints, docs: U32, on: bool) -> None:
    for doc in docs:
        at, bit = unsigned(doc >> 6), 1 << (doc & 63)
        bits[at] = bits[at] | bit if on else bits[at] & ~bit
