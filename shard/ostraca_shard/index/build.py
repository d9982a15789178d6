"""From a batch of documents to a segment in memory: tokenize, analyze, invert, pack."""

import io
from itertools import chain
from typing import NamedTuple

import numpy as np

from ostraca_core.analysis.analyzer import Analysis
from ostraca_core.hashing import hash_id
from ostraca_shard.index.fields import EXACT, Column
from ostraca_shard.index.postings import Postings, pack_postings
from ostraca_shard.index.reading import take_strings
from ostraca_shard.index.segment import Segment, SegmentWriter
from ostraca_shard.index.store import Codec
from ostraca_shard.index.strings import Strings, sort_strings
from ostraca_shard.index.tokens import tokenize
from ostraca_shard.jit import U32, Ints, Table, inlined, kernel
from ostraca_shard.memory import unsigned

_REMOVED = -1
_LARGEST_COUNT = 0xFFFFFFFF
# Columns of the table that follows each term while inverting.
_LAST_DOC, _NEXT_POSTING, _NEXT_POSITION = range(3)


class Additions(NamedTuple):
    ids: list[bytes]
    docs: list[bytes]
    numbers: list[int]  # Under which `columns` holds each one's values, perhaps among others'.
    columns: list[Column]


class _Batch(NamedTuple):
    doc_starts: Ints  # A document's values are values[start:stop].
    doc_stops: Ints
    values: Ints
    value_ends: Ints  # Of each value's tokens.
    value_weights: Ints
    value_fields: Ints  # The term of each value's field.
    stream: U32
    word_terms: Ints


def short_hashes(ids: list[bytes]) -> U32:
    """The top half of each id's hash, by which a segment finds it."""
    return (np.fromiter(map(hash_id, ids), np.uint64, len(ids)) >> 32).astype(np.uint32)


def build_segment(additions: Additions, analysis: Analysis, codec: Codec, shift: int) -> Segment:
    ids, docs, numbers, columns = additions
    tokens = tokenize(columns, analysis)
    # A removed word's term is empty, so with one more added, rank 0 always means removed.
    spelled = Strings.join([tokens.terms, Strings.of([*(column.term for column in columns), b""])])
    ranks, firsts = sort_strings(spelled)
    ranks -= 1
    owners = np.fromiter(chain.from_iterable(column.owners for column in columns), np.int64)
    values = owners.argsort(kind="stable")
    owners, wanted = owners[values], np.array(numbers)
    batch = _Batch(
        owners.searchsorted(wanted),
        owners.searchsorted(wanted, "right"),
        values,
        tokens.ends,
        tokens.weights,
        ranks[len(tokens.terms.offsets) - 1 :][tokens.columns],
        tokens.stream,
        ranks,
    )
    postings, lengths, order = _invert(batch, len(firsts) - 1)

    sink = io.BytesIO()
    writer = SegmentWriter(sink)
    kept = writer.write_terms([pack_postings(postings, len(ids), shift)])
    writer.write_dictionary(take_strings(spelled, firsts[1:][kept]))
    stored = take_strings(Strings.of(codec.compress(docs)), order)
    writer.write_documents(
        lengths[order], take_strings(Strings.of(ids), order), short_hashes(ids)[order], [stored]
    )
    writer.finish(b"", shift, sum(map(len, docs)))
    return Segment(sink.getvalue(), codec)


def _invert(batch: _Batch, term_count: int) -> tuple[Postings, U32, Ints]:
    """A counting sort: one pass sizes the lists, and one fills them, shortest document first."""
    count = len(batch.doc_starts)
    lengths = np.empty(count, np.uint32)
    cursors = np.zeros((term_count, 3), np.int64)
    _walk(batch, np.arange(count), cursors, lengths, False, Postings.empty(0, 0, 0))
    order = np.argsort(lengths, kind="stable")
    ends = cursors.cumsum(axis=0)
    postings = Postings.empty(term_count, *cursors[:, _NEXT_POSTING:].sum(axis=0).tolist())
    postings.starts[1:] = ends[:, _NEXT_POSTING]
    cursors = ends - cursors
    cursors[:, _LAST_DOC] = 0
    _walk(batch, order, cursors, lengths, True, postings)
    return postings, lengths, order


@inlined
def _note(
    cursors: Table, term: int, doc: int, position: int, weight: int, fill: bool, out: Postings
) -> None:
    row = unsigned(term)
    is_new = cursors[row, _LAST_DOC] != doc + 1
    cursors[row, _LAST_DOC] = doc + 1
    cursors[row, _NEXT_POSTING] += is_new
    cursors[row, _NEXT_POSITION] += 1
    if fill:
        at = unsigned(cursors[row, _NEXT_POSTING] - 1)
        out.docs[at] = doc
        out.tfs[at] = weight if is_new else min(out.tfs[at] + weight, _LARGEST_COUNT)
        out.counts[at] = 1 if is_new else out.counts[at] + 1
        out.positions[unsigned(cursors[row, _NEXT_POSITION] - 1)] = position


@kernel
def _walk(
    batch: _Batch, order: Ints, cursors: Table, lengths: U32, fill: bool, out: Postings
) -> None:
    """Move each term's cursors over its occurrences, measure the documents, and maybe `fill`."""
    for doc in range(len(order)):
        source = order[doc]
        position = length = 0
        for at in range(batch.doc_starts[source], batch.doc_stops[source]):
            value = batch.values[at]
            weight, field = batch.value_weights[value], batch.value_fields[value]
            step = 0 if weight == EXACT else 1  # Filter values have no place in the text.
            _note(cursors, field, doc, position * step, step | 1, fill, out)
            position += step
            for token in range(
                batch.value_ends[value - 1] if value else 0, batch.value_ends[value]
            ):
                term = batch.word_terms[batch.stream[unsigned(token)]]
                if term != _REMOVED:
                    _note(cursors, term, doc, position * step, max(weight, 1), fill, out)
                    position += step
                    length += weight
            if step:
                _note(cursors, field, doc, position, step, fill, out)
                position += 1
        lengths[source] = min(length, _LARGEST_COUNT)
