"""Packed posting lists: the writer and the reader. docs/format.md draws the layout.

A list is cut into blocks. Within one, every value has the same width and documents are offsets
from the block's base, not gaps. That costs about four more bits a posting, and lets a search find
a document by bisecting the packed bits without decoding anything. A list that holds many of its
segment's documents also ends with a row of two bits for every document, which spares even that.
"""

from typing import NamedTuple

import numpy as np

from ostraca_shard.index.strings import piece
from ostraca_shard.jit import U32, Buffer, Bytes, Ints, inlined, kernel
from ostraca_shard.memory import (
    SLACK,
    Region,
    bit_length,
    bits_at,
    choose,
    count_ones,
    set_word,
    u32_at,
    unsigned,
    word_at,
)

# A list's header and each block's head give the largest tf in a byte; this value means "or more".
LARGE_TF = 255
MAX_DOCUMENTS = (1 << 24) - 1
# A list has a row if it holds one document in this many. There, this tf means "or more".
_ROW_DENSITY = 20
LARGE_ROW_TF = 3
_WIDTH_BYTES = 3
_MOST_BYTES_PER_POSTING = 17
_MOST_BYTES_PER_BLOCK = 12
# By width: the bits that whole values take of the 56 one read is sure to give; each one's lowest.
_WHOLE_VALUES = np.array([0, *(56 // width * width for width in range(1, 33))])
_LOWEST_BITS = np.array(
    [0, *(sum(1 << at for at in range(0, 56, width)) for width in range(1, 33))]
)


class Postings(NamedTuple):
    """Unpacked lists, one after another. List t is docs[starts[t]:starts[t + 1]]."""

    starts: Ints
    docs: U32
    tfs: U32  # Weighted by field.
    counts: U32  # How many of `positions` each posting takes.
    positions: U32

    @classmethod
    def empty(cls, lists: int, postings: int, positions: int) -> Postings:
        docs, tfs, counts = (np.empty(postings, np.uint32) for _ in range(3))
        return cls(np.zeros(lists + 1, np.int64), docs, tfs, counts, np.empty(positions, np.uint32))


class PostingList(NamedTuple):
    data: Region
    df: int
    blocks: int
    shift: int  # A full block holds 1 << shift postings.


class Block(NamedTuple):
    data: Region
    base: int
    last: int
    size: int
    docs_bit: int
    doc_width: int
    tf_width: int
    surplus_width: int  # Of tf minus the number of positions: zero unless a field has a weight.
    position_width: int


def pack_postings(postings: Postings, documents: int, shift: int) -> tuple[Bytes, Ints]:
    """Return the packed lists, and where each ends."""
    lists, count = len(postings.starts) - 1, int(postings.starts[-1])
    size = 4 * lists + _MOST_BYTES_PER_BLOCK * (lists + (count >> shift))
    size += _MOST_BYTES_PER_POSTING * count + 4 * len(postings.positions)
    packed, ends = np.empty(size + SLACK, np.uint8), np.empty(lists, np.int64)
    return packed[: _pack(postings, documents, shift, packed, ends)], ends


class _Pen(NamedTuple):
    """Where bits are being written: a byte, how many of its bits are used, and what they are."""

    byte: int
    used: int
    bits: int


@inlined
def _put(out: Region, pen: _Pen, value: int, width: int) -> _Pen:
    """Write a value of up to 32 bits, and zeros over the next few bytes."""
    bits, used = pen.bits | value << pen.used, pen.used + width
    set_word(out, pen.byte, bits)
    return _Pen(pen.byte + (used >> 3), used & 7, bits >> (used & ~7))


@inlined
def _put_u32(out: Buffer, offset: int, value: int) -> None:
    for byte in range(4):
        out[offset + byte] = value >> 8 * byte


@kernel
def _pack(postings: Postings, documents: int, shift: int, out: Buffer, ends: Ints) -> int:
    starts, docs, tfs, counts, positions = postings
    size = position = 0
    region = piece(out, 0, len(out))
    for term in range(len(ends)):
        first, stop, origin = starts[term], starts[term + 1], size
        blocks = (stop - first + (1 << shift) - 1) >> shift
        size += 8 * blocks
        base = list_tf = 0
        for block in range(blocks):
            low = first + (block << shift)
            high = min(low + (1 << shift), stop)
            top_tf = surplus_bits = position_bits = occurrences = 0
            for at in range(low, high):
                tf, count = tfs[unsigned(at)] + 0, counts[unsigned(at)] + 0
                top_tf = max(top_tf, tf)
                surplus_bits |= tf - count
                occurrences += count
            for at in range(position, position + occurrences):
                position_bits |= positions[unsigned(at)]
            last = docs[high - 1] + 0
            doc_width, tf_width = bit_length(last - base), bit_length(top_tf - 1)
            surplus_width, position_width = bit_length(surplus_bits), bit_length(position_bits)

            _put_u32(out, origin + 4 + 4 * block, last << 8 | min(top_tf, LARGE_TF))
            if block:
                _put_u32(out, origin + 4 * (blocks + block), size - origin)
            widths = tf_width | surplus_width << 8 | position_width << 16
            pen = _put(region, _Pen(size, 0, 0), widths, 8 * _WIDTH_BYTES)
            for at in range(low, high):
                pen = _put(region, pen, docs[unsigned(at)] - base, doc_width)
            for at in range(low, high if tf_width else low):
                pen = _put(region, pen, tfs[unsigned(at)] - 1, tf_width)
            for at in range(low, high if surplus_width else low):
                pen = _put(region, pen, tfs[unsigned(at)] + 0 - counts[unsigned(at)], surplus_width)
            for at in range(position, position + occurrences):
                pen = _put(region, pen, positions[unsigned(at)] + 0, position_width)
            size = pen.byte + (pen.used > 0)
            position += occurrences
            base, list_tf = last + 1, max(list_tf, top_tf)
        if blocks:
            _put_u32(out, origin, (stop - first) << 8 | min(list_tf, LARGE_TF))
        if has_row(stop - first, documents):
            for at in range(size, size + ((documents + 3) >> 2)):
                out[unsigned(at)] = 0
            for at in range(first, stop):
                doc, tf = docs[unsigned(at)] + 0, min(tfs[unsigned(at)] + 0, LARGE_ROW_TF)
                out[unsigned(size + (doc >> 2))] |= tf << 2 * (doc & 3)
            size += (documents + 3) >> 2
        ends[term] = size
    return size


@inlined
def open_list(data: Region, shift: int) -> PostingList:
    """An empty region is an empty list."""
    df = u32_at(data, 0) >> 8 if data.size else 0
    return PostingList(data, df, (df + (1 << shift) - 1) >> shift, shift)


@inlined
def has_row(df: int, documents: int) -> bool:
    return df * _ROW_DENSITY >= documents


@inlined
def row_tf(postings: PostingList, documents: int, doc: int) -> int:
    return bits_at(postings.data, 8 * (postings.data.size - ((documents + 3) >> 2)) + 2 * doc, 2)


@inlined
def list_top_tf(postings: PostingList) -> int:
    return u32_at(postings.data, 0) & 0xFF


@inlined
def block_top_tf(postings: PostingList, block: int) -> int:
    return u32_at(postings.data, 1 + block) & 0xFF


@inlined
def block_last(postings: PostingList, block: int) -> int:
    return u32_at(postings.data, 1 + block) >> 8


@inlined
def find_block(postings: PostingList, low: int, high: int, doc: int) -> int:
    """The first block of [low, high) that ends at or after `doc`, or else `high`."""
    size = high - low
    while size > 1:
        half = size >> 1
        low = choose(block_last(postings, low + half - 1) < doc, low + half, low)
        size -= half
    return low + (block_last(postings, low) < doc) if size else low


@inlined
def open_block(postings: PostingList, block: int) -> Block:
    data = postings.data
    # For block 0 these read the header and the last head instead; selecting beats branching.
    before, stored = u32_at(data, block) >> 8, u32_at(data, postings.blocks + block)
    base = before + 1 if block else 0
    offset = stored if block else 8 * postings.blocks
    last = block_last(postings, block)
    size = min(1 << postings.shift, postings.df - (block << postings.shift))
    widths = word_at(data, offset)
    return Block(
        data,
        base,
        last,
        size,
        8 * (offset + _WIDTH_BYTES),
        bit_length(last - base),
        widths & 0xFF,
        widths >> 8 & 0xFF,
        widths >> 16 & 0xFF,
    )


@inlined
def doc_in(block: Block, slot: int) -> int:
    return block.base + bits_at(
        block.data, block.docs_bit + slot * block.doc_width, block.doc_width
    )


@inlined
def tf_in(block: Block, slot: int) -> int:
    bit = block.docs_bit + block.size * block.doc_width + slot * block.tf_width
    return bits_at(block.data, bit, block.tf_width) + 1


@inlined
def count_in(block: Block, slot: int) -> int:
    """How many positions a posting has."""
    bit = block.docs_bit + block.size * (block.doc_width + block.tf_width)
    surplus = bits_at(block.data, bit + slot * block.surplus_width, block.surplus_width)
    return tf_in(block, slot) - surplus


@inlined
def counts_before(block: Block, slot: int) -> int:
    """How many positions the postings before a slot have."""
    bit = block.docs_bit + block.size * block.doc_width
    tfs = slot + _sum_packed(block.data, bit, slot, block.tf_width)
    bit += block.size * block.tf_width
    return tfs - _sum_packed(block.data, bit, slot, block.surplus_width)


@inlined
def _sum_packed(data: Region, bit: int, count: int, width: int) -> int:
    """Add up many values at once, by counting the ones at each of their bits."""
    total, stop = 0, bit + count * width
    while bit < stop:
        step = min(_WHOLE_VALUES[width], stop - bit)
        values = bits_at(data, bit, step)
        for place in range(width):
            total += count_ones(values >> place & _LOWEST_BITS[width]) << place
        bit += step
    return total


@inlined
def positions_bit(block: Block) -> int:
    return block.docs_bit + block.size * (block.doc_width + block.tf_width + block.surplus_width)


@inlined
def find_slot(block: Block, doc: int) -> int:
    """The first slot whose document is at least `doc`, which must not pass the block's last."""
    low, size = 0, block.size
    while size > 1:
        half = size >> 1
        low = choose(doc_in(block, low + half - 1) < doc, low + half, low)
        size -= half
    return low


@inlined
def find_tf(postings: PostingList, low: int, high: int, doc: int) -> int:
    """A document's tf, or 0, given that only blocks [low, high) can hold it."""
    number = find_block(postings, low, high, doc)
    if number == high:
        return 0
    block = open_block(postings, number)
    slot = find_slot(block, doc)
    return choose(doc_in(block, slot) == doc, tf_in(block, slot), 0)
