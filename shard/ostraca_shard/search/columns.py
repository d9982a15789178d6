"""Filtering, sorting and faceting: keyword, number and date fields, read from their postings.

A field's values are a run of the term dictionary, in their own order. So a filter is a range of
terms, and a document's ordinal within the run stands for its value.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ostraca_core import terms
from ostraca_protos.cluster_pb2 import Filter, SortField
from ostraca_shard.index.reading import locate_terms, read_postings, term_range
from ostraca_shard.index.segment import Segment
from ostraca_shard.index.strings import sort_strings
from ostraca_shard.jit import U32, Bytes, Ints
from ostraca_shard.memory import SLACK

_MISSING = 0xFFFFFFFF
_REVERSED = bytes(range(255, -1, -1))


class _Column(NamedTuple):
    """Each document's least value, and any others that it has as (document, value) pairs."""

    least: U32
    other_docs: U32
    other_values: U32
    run: Ints  # The field's first ordinal, and how many values it has.


def filter_bits(segment: Segment, filters: Sequence[Filter]) -> Bytes:
    """A bit per document: whether it passes every filter."""
    bits = _passing(segment, filters[0])
    for each in filters[1:]:
        bits = bits & _passing(segment, each)
    return bits


def passing_documents(segment: Segment, filters: Sequence[Filter]) -> Ints:
    bits = filter_bits(segment, filters)
    return np.flatnonzero(np.unpackbits(bits, count=segment.count, bitorder="little"))


def _passing(segment: Segment, condition: Filter) -> Bytes:
    def compute() -> tuple[Bytes]:
        ends = locate_terms(segment.table, [*condition.lows, *condition.highs], exact=False)
        runs = [np.arange(low, high) for low, high in ends.reshape(2, -1).T.tolist()]
        ordinals = np.concatenate([np.empty(0, np.int64), *runs])
        passing = np.full(segment.count + 8 * SLACK, condition.negated)
        passing[read_postings(segment, ordinals).docs] = not condition.negated
        return (np.packbits(passing, bitorder="little"),)

    return segment.derived(("filter", condition.SerializeToString()), compute)[0]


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


def count_values(segment: Segment, field: str, docs: Ints) -> tuple[Ints, Ints]:
    """The ordinals of the values that these documents have, and how many have each."""
    column = _column(segment, field)
    values = column.least[docs]
    values = values[values != _MISSING]
    if len(column.other_docs):
        chosen = np.zeros(segment.count, np.bool_)
        chosen[docs] = True
        values = np.concatenate([values, column.other_values[chosen[column.other_docs]]])
    counts = np.bincount(values)
    present = np.flatnonzero(counts)
    return present + column.run[0], counts[present]


class Ordering:
    """A segment's documents in the order of some sort fields, and then of their ids.

    A list sorts by its least value, or when descending by its greatest. No value sorts last.
    """

    def __init__(self, segment: Segment, fields: Sequence[SortField]) -> None:
        self._segment = segment
        self._fields = [(each.field, each.descending) for each in fields]
        self._order, self.ranks, *self._ordinals = segment.derived(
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

    def first_rank_after(self, key: bytes, id: bytes) -> int:
        ids = self._segment.ids
        return bisect_right(self._order, (key, id), key=lambda doc: (self.key(doc), ids.item(doc)))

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
