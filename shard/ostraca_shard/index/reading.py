"""Copying out of segments: terms' ordinals, unpacked postings, and strings."""

import numpy as np

from ostraca_shard.index import layout
from ostraca_shard.index.layout import DOC_MASK, SEGMENT_SHIFT, postings_of, seek_term, string_in
from ostraca_shard.index.postings import (
    Postings,
    count_in,
    doc_in,
    open_block,
    positions_bit,
    tf_in,
)
from ostraca_shard.index.segment import Segment
from ostraca_shard.index.strings import Strings, compare, given_string
from ostraca_shard.jit import U32, Buffer, Ints, Table, kernel
from ostraca_shard.memory import SLACK, address_of, bits_at, unsigned, word_at

ABSENT = -1
_NOTHING = Postings.empty(0, 0, 0)


def locate_terms(table: Table, terms: list[bytes], exact: bool = True) -> Table:
    """Each term's ordinal in each segment. If not there: ABSENT, or unless `exact` the next."""
    ordinals = np.empty((len(terms), len(table)), np.int64)
    _locate(table, Strings.of(terms), exact, ordinals)
    return ordinals


def term_range(segment: Segment, low: bytes, high: bytes) -> range:
    return range(*locate_terms(segment.table, [low, high], exact=False)[:, 0].tolist())


def read_postings(segment: Segment, ordinals: Ints | range, positions: bool = False) -> Postings:
    """Unpack lists, deleted documents included. Without `positions`, their counts are zero."""
    if isinstance(ordinals, range):
        ordinals = np.arange(ordinals.start, ordinals.stop)
    sizes = _unpack(segment.table, ordinals, positions, False, _NOTHING)
    postings = Postings.empty(len(ordinals), *sizes)
    _unpack(segment.table, ordinals, positions, True, postings)
    return postings


def read_strings(
    table: Table, column: int, references: Ints, ending: bytes = b"", most_bytes: int = 1 << 31
) -> Strings:
    """Collect terms, ids or compressed documents from any segments, each followed by `ending`.

    Stops after the one that passes `most_bytes`.
    """
    offsets = np.empty(len(references) + 1, np.uint32)
    count = _measure_strings(table, column, references, len(ending), most_bytes, offsets)
    data = np.empty(offsets[count] + SLACK, np.uint8)
    _copy_strings(table, column, references[:count], ending[0] if ending else 0, offsets, data)
    return Strings(data, offsets[: count + 1])


def take_strings(strings: Strings, numbers: Ints) -> Strings:
    row = [number for array in strings for number in (address_of(array), array.nbytes)]
    return read_strings(np.array([row]), 0, numbers)


@kernel
def _locate(table: Table, terms: Strings, exact: bool, ordinals: Table) -> None:
    for segment in range(len(table)):
        for number in range(len(ordinals)):
            term = given_string(terms, number)
            ordinal = seek_term(table, segment, term)
            if exact and (
                ordinal == layout.term_count(table, segment)
                or compare(string_in(table, segment, layout.TERMS, ordinal), term) != 0
            ):
                ordinal = ABSENT
            ordinals[number, segment] = ordinal


@kernel
def _unpack(
    table: Table, ordinals: Ints, positions: bool, fill: bool, out: Postings
) -> tuple[int, int]:
    """Return how many postings and positions the lists hold, and if `fill`, write them out."""
    size = occurrences = 0
    for number in range(len(ordinals)):
        postings = postings_of(table, len(table) - 1, ordinals[number])
        for block_number in range(postings.blocks if fill or positions else 0):
            block = open_block(postings, block_number)
            first, at = occurrences, size + (block_number << postings.shift)
            for slot in range(block.size):
                count = count_in(block, slot) if positions else 0
                occurrences += count
                if fill:
                    out.docs[unsigned(at + slot)] = doc_in(block, slot)
                    out.tfs[unsigned(at + slot)] = tf_in(block, slot)
                    out.counts[unsigned(at + slot)] = count
            bit = positions_bit(block)
            for at in range(first, occurrences if fill else first):
                out.positions[unsigned(at)] = bits_at(block.data, bit, block.position_width)
                bit += block.position_width
        size += postings.df
        if fill:
            out.starts[number + 1] = size
    return size, occurrences


@kernel
def _measure_strings(
    table: Table, column: int, references: Ints, extra: int, most_bytes: int, offsets: U32
) -> int:
    size = offsets[0] = 0
    for number in range(len(references)):
        reference = references[number]
        size += (
            string_in(table, reference >> SEGMENT_SHIFT, column, reference & DOC_MASK).size + extra
        )
        offsets[number + 1] = size
        if size > most_bytes:
            return number + 1
    return len(references)


@kernel
def _copy_strings(
    table: Table, column: int, references: Ints, ending: int, offsets: U32, out: Buffer
) -> None:
    for number in range(len(references)):
        reference, start = references[number], offsets[number] + 0
        string = string_in(table, reference >> SEGMENT_SHIFT, column, reference & DOC_MASK)
        for offset in range(0, string.size, 8):
            word = word_at(string, offset)
            for byte in range(8):
                out[unsigned(start + offset + byte)] = word >> 8 * byte
        out[start + string.size] = ending
