"""Filtering, sorting and faceting: keyword, number and date fields, read from their postings.

A field's values are a run of the term dictionary, in their own order. So a filter is a range of
terms, and a document's ordinal within the run stands for its value.
"""

from bisect import bisect_right
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from ostraca_core import terms
from ostraca_protos.cluster_pb2 import Filter, Position, SortField
from ostraca_shard.index.reading import locate_terms, read_postings, term_range
from ostraca_shard.index.segment import Segment
from ostraca_shard.index.strings import sort_strings
from ostraca_shard.jit import U32, Ints, kernel
from ostraca_shard.memory import trailing_zeros, unsigned
from ostraca_shard.search.union import complement, lists_of, set_bits, unite

_MISSING = 0xFFFFFFFF
_WALKED_PER_HIT = 200
_REVERSED = bytes(range(255, -1, -1))


class _Column(NamedTuple):
    """Each document's least value, and any others that it has as (document, value) pairs."""

    least: U32
    other_docs: U32
    other_values: U32
    run: Ints  # The field's first ordinal, and how many values it has.


def filter_bits(segment: Segment, filters: Sequence[Filter]) -> Ints:
    """A bit per document: whether it passes every filter."""
    return reduce(np.bitwise_and, [_passing(segment, each) for each in filters])


def _passing(segment: Segment, condition: Filter) -> Ints:
    def compute() -> tuple[Ints]:
        ends = locate_terms(segment.table, [*condition.lows, *condition.highs], exact=False)
        lows, highs = ends.reshape(2, -1)
        sizes = np.maximum(highs - lows, 0)
        ordinals = np.arange(sizes.sum()) + (lows - (sizes.cumsum() - sizes)).repeat(sizes)
        bits = unite(segment, lists_of(segment, ordinals))
        return (complement(segment, bits) if condition.negated else bits,)

    return segment.derived(("filter", condition.digest), compute)[0]


def _column(segment: Segment, field: str) -> _Column:
    def compute() -> _Column:
        run = term_range(segment, *terms.value_range(field))
        postings = read_postings(segment, run)
        values = np.repeat(np.arange(len(run), dtype=np.uint32), np.diff(postings.starts))
        least = np.full(segment.count, _MISSING, np.uint32)
        np.minimum.at(least, postings.docs, values)
        others = least[postings.docs] != values
        return _Column(
            least, postings.docs[others], values[others], np.array([run.start, len(run)])
        )

    return segment.derived(("column", field), compute)


def _value(segment: Segment, field: str, ordinal: int) -> bytes:
    return segment.terms.item(ordinal)[len(terms.value_prefix(field)) :]


def count_values(segment: Segment, field: str, bits: Ints) -> tuple[Ints, Ints]:
    """The ordinals of the values that these documents have, and how many have each."""
    column = _column(segment, field)
    counts = np.zeros(column.run[1], np.int64)
    _tally(bits, column, counts)
    present = counts.nonzero()[0]
    return present + column.run[0], counts[present]


@kernel
def _tally(bits: Ints, column: _Column, counts: Ints) -> None:
    for at in range(len(bits)):
        word = bits[at]
        while word:
            value = column.least[unsigned(at << 6 | trailing_zeros(word))]
            word &= word - 1
            if value != _MISSING:
                counts[value] += 1
    for at in range(len(column.other_docs)):
        doc = column.other_docs[at]
        counts[column.other_values[at]] += bits[doc >> 6] >> (doc & 63) & 1


class Ordering:
    """A segment's documents in the order of some sort fields, and then of their ids.

    A list sorts by its least value, or when descending by its greatest. No value sorts last.
    """

    def __init__(self, segment: Segment, fields: Sequence[SortField]) -> None:
        self._segment = segment
        self._fields = [(each.field, each.descending) for each in fields]
        self._order, self._ranks, *self._ordinals = segment.derived(
            ("sort", *self._fields), self._sort
        )

    def key(self, doc: int) -> bytes:
        """Bytes that order documents by the sort fields, across segments and shards."""
        key = b""
        for (field, descending), ordinals in zip(self._fields, self._ordinals, strict=True):
            if (ordinal := int(ordinals[doc])) == _MISSING:
                key += b"\x01"
            else:
                # The space sorts below any hex digit, so a value comes before its extensions.
                value = _value(self._segment, field, ordinal).hex().encode() + b" "
                key += b"\x00" + (value.translate(_REVERSED) if descending else value)
        return key

    def first(self, bits: Ints, limit: int, after: Position | None) -> list[int]:
        """The first of these documents that come after a position."""
        ids, start = self._segment.ids, 0
        if after is not None:
            place = after.sort_key, after.id
            start = bisect_right(self._order, place, key=lambda doc: (self.key(doc), ids.item(doc)))
        # If matches are common, there are enough among the first documents in order.
        docs = self._order[start : start + _WALKED_PER_HIT * limit]
        docs = docs[bits[docs >> 6] >> (docs & 63) & 1 == 1]
        if len(docs) < limit:
            ranks = self._ranks[set_bits(bits)]
            ranks = ranks[ranks >= start] if start else ranks
            docs = self._order[np.partition(ranks, limit)[:limit] if len(ranks) > limit else ranks]
        first: list[int] = docs[:limit].tolist()
        return first

    def _sort(self) -> tuple[U32, ...]:
        keys, ordinals = [], []
        for field, descending in self._fields:
            column = _column(self._segment, field)
            values, missing = column.least.astype(np.int64), column.least == _MISSING
            if descending:
                np.maximum.at(values, column.other_docs, column.other_values)
            keys.append(np.where(missing, _MISSING, -values if descending else values))
            ordinals.append(np.where(missing, _MISSING, values + column.run[0]).astype(np.uint32))
        by_id, _ = sort_strings(self._segment.ids)
        order = np.lexsort([by_id, *reversed(keys)]).astype(np.uint32)
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        return order, ranks, *ordinals
