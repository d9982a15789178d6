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
from ostraca_shard.jit import U32, Ints, inlined, kernel
from ostraca_shard.memory import choose, unsigned

_REMOVED = -1
_LARGEST_COUNT = 0xFFFFFFFF
# An occurrence is one number: its document, its field's weight in 7 bits, and its position in 32.
_DOC_SHIFT, _WEIGHT_MASK = 39, 0x7F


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
    stored = Strings.of(codec.compress(list(map(docs.__getitem__, order.tolist()))))
    writer.write_documents(
        lengths[order], take_strings(Strings.of(ids), order), short_hashes(ids)[order], [stored]
    )
    writer.finish(b"", shift, sum(map(len, docs)))
    return Segment(sink.getvalue(), codec)


def _invert(batch: _Batch, term_count: int) -> tuple[Postings, U32, Ints]:
    """A counting sort: size each term's share, then fill it, shortest document first."""
    count = len(batch.doc_starts)
    lengths, cursors = np.empty(count, np.uint32), np.zeros(term_count + 1, np.int64)
    _walk(batch, np.arange(count), cursors[1:], lengths, cursors[:0])
    order, cursors = np.argsort(lengths, kind="stable"), cursors.cumsum()
    occurrences = np.empty(cursors[-1] + 1, np.int64)
    _walk(batch, order, cursors, lengths, occurrences)
    postings = Postings.empty(term_count, len(occurrences), len(occurrences))
    _group(occurrences, cursors, postings)
    return postings, lengths, order


@inlined
def _note(cursors: Ints, term: int, doc: int, position: int, weight: int, out: Ints) -> None:
    if len(out):
        out[unsigned(cursors[unsigned(term)])] = doc << _DOC_SHIFT | weight << 32 | position
    cursors[unsigned(term)] += 1


@kernel
def _walk(batch: _Batch, order: Ints, cursors: Ints, lengths: U32, out: Ints) -> None:
    """Move each term's cursor over its occurrences, writing them if there is room. Also measure."""
    for doc in range(len(order)):
        source = order[doc]
        position = length = 0
        for at in range(batch.doc_starts[source], batch.doc_stops[source]):
            value = batch.values[at]
            weight, field = batch.value_weights[value], batch.value_fields[value]
            step = 0 if weight == EXACT else 1  # Filter values have no place in the text.
            _note(cursors, field, doc, position * step, 1, out)
            position += step
            for token in range(
                batch.value_ends[value - 1] if value else 0, batch.value_ends[value]
            ):
                term = batch.word_terms[batch.stream[unsigned(token)]]
                if term != _REMOVED:
                    _note(cursors, term, doc, position * step, max(weight, 1), out)
                    position += step
                    length += weight
            if step:
                _note(cursors, field, doc, position, 1, out)
                position += 1
        lengths[source] = min(length, _LARGEST_COUNT)


@kernel
def _group(occurrences: Ints, ends: Ints, out: Postings) -> None:
    """Make one posting of a term's occurrences in each document."""
    size = 0
    for term in range(len(out.starts) - 1):
        doc, tf, count = -1, 0, 0
        for at in range(ends[term - 1] if term else 0, ends[term]):
            occurrence = occurrences[unsigned(at)]
            is_new, doc = occurrence >> _DOC_SHIFT != doc, occurrence >> _DOC_SHIFT
            size += is_new
            tf = choose(is_new, 0, tf) + (occurrence >> 32 & _WEIGHT_MASK)
            count = choose(is_new, 0, count) + 1
            last = unsigned(size - 1)
            out.docs[last], out.tfs[last], out.counts[last] = doc, min(tf, _LARGEST_COUNT), count
            out.positions[unsigned(at)] = occurrence
        out.starts[term + 1] = size
