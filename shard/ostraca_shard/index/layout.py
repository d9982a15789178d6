"""A segment's sections, and the row of numbers through which kernels reach them."""

from typing import NamedTuple

from ostraca_shard.index.postings import PostingList, open_list
from ostraca_shard.index.strings import compare, sort_key, stored_string
from ostraca_shard.jit import Table, helper, inlined
from ostraca_shard.memory import Region, choose, u32_at, word_at

# The stored sections, in file order. Each column of strings is followed by its offsets.
(
    POSTINGS,
    POSTING_OFFSETS,
    TERMS,
    TERM_OFFSETS,
    TERM_SAMPLES,
    LENGTHS,
    IDS,
    ID_OFFSETS,
    ID_HASHES,
    ID_HASH_DOCS,
    DOCS,
    DOC_OFFSETS,
    DICTIONARY,
    STORED_SECTIONS,
) = range(14)
# Kept in memory only: see Segment.
LENGTH_RUNS, DEATH_ORDER, DEATH_LOG, DEAD_FREQUENCIES = range(STORED_SECTIONS, STORED_SECTIONS + 4)
SECTIONS = STORED_SECTIONS + 4
# A row is each section's address and size, then these.
SHIFT, DEAD, ROW_SIZE = range(2 * SECTIONS, 2 * SECTIONS + 3)

# The sort key of every so-manyth term is kept apart, where bisecting stays in the CPU's cache.
SAMPLE_EVERY = 16
# For each 1 << RUN_SHIFT documents, LENGTH_RUNS has the length that they all share, or else 0.
# It too stays in the cache, where the lengths themselves would not.
RUN_SHIFT = 7
# A document anywhere in a table is `segment << SEGMENT_SHIFT | doc`.
SEGMENT_SHIFT = 32
DOC_MASK = (1 << SEGMENT_SHIFT) - 1


class Deaths(NamedTuple):
    order: Region
    seen: int


@inlined
def section(table: Table, segment: int, number: int) -> Region:
    return Region(table[segment, 2 * number], table[segment, 2 * number + 1])


@inlined
def string_in(table: Table, segment: int, column: int, number: int) -> Region:
    data, offsets = section(table, segment, column), section(table, segment, column + 1)
    return stored_string(data, offsets, number)


@inlined
def id_of(table: Table, reference: int) -> Region:
    return string_in(table, reference >> SEGMENT_SHIFT, IDS, reference & DOC_MASK)


@inlined
def term_count(table: Table, segment: int) -> int:
    return section(table, segment, TERM_OFFSETS).size // 4 - 1


@inlined
def postings_of(table: Table, segment: int, ordinal: int) -> PostingList:
    return open_list(string_in(table, segment, POSTINGS, ordinal), table[segment, SHIFT])


@inlined
def deaths_of(table: Table, segment: int) -> Deaths:
    return Deaths(section(table, segment, DEATH_ORDER), table[segment, DEAD])


@inlined
def is_dead(deaths: Deaths, doc: int) -> bool:
    return deaths.seen > 0 and 0 < u32_at(deaths.order, doc) <= deaths.seen


@helper
def seek_term(table: Table, segment: int, term: Region) -> int:
    """The ordinal of the first term that is not below `term`."""
    samples, key = section(table, segment, TERM_SAMPLES), sort_key(term, 0)
    count = samples.size // 8
    below, size = 0, count
    while size > 0:
        half = size >> 1
        passed = word_at(samples, 8 * (below + half)) < key
        below = choose(passed, below + half + 1, below)
        size = choose(passed, size - half - 1, half)
    # Many terms may share their first eight bytes, as a field's values do.
    above, stride = below, 1
    while above < count and word_at(samples, 8 * above) == key:
        above += stride
        stride *= 2
    low = max(below - 1, 0) * SAMPLE_EVERY
    high = min(above * SAMPLE_EVERY, term_count(table, segment))
    while low < high:
        middle = (low + high) >> 1
        if compare(string_in(table, segment, TERMS, middle), term) < 0:
            low = middle + 1
        else:
            high = middle
    return low
