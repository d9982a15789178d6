"""From several segments to one, without their deleted documents, a bounded chunk at a time."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import IO, NamedTuple

import numpy as np

from ostraca_shard.index import layout
from ostraca_shard.index.layout import DOC_MASK, SEGMENT_SHIFT
from ostraca_shard.index.postings import Postings, pack_postings
from ostraca_shard.index.reading import read_postings, read_strings
from ostraca_shard.index.segment import LiveSegment, Segment, SegmentWriter
from ostraca_shard.index.store import Codec
from ostraca_shard.index.strings import Strings, sort_strings
from ostraca_shard.jit import U32, Bytes, Ints, Table, kernel
from ostraca_shard.memory import unsigned

DROPPED = 0xFFFFFFFF
_EXHAUSTED = 1 << 40
_CHUNK_BYTES = 1 << 20
_SAMPLE_BYTES = 2 << 20
# Columns of the table that follows each source while its lists are interleaved.
_LIST, _LISTS_END, _POSTING, _POSTINGS_END, _POSITION = range(5)


class Merged(NamedTuple):
    codec: Codec
    new_docs: list[U32]  # For each source, where each of its documents went, or DROPPED.


def merge_segments(
    sources: Sequence[LiveSegment],
    sink: IO[bytes],
    shift: int,
    with_dictionary: bool,
    between_chunks: Callable[[], None],
) -> Merged:
    segments = [source.segment for source in sources]
    table = np.concatenate([segment.table for segment in segments])
    firsts = np.cumsum([0, *(segment.count for segment in segments)])
    places = _live_by_length(sources)
    moved = np.full(firsts[-1], DROPPED, np.uint32)
    moved[places] = np.arange(len(places), dtype=np.uint32)
    new_docs = np.split(moved, firsts[1:-1])

    # Each step makes its own arrays, so that no two steps' are in memory together.
    writer = SegmentWriter(sink)
    _write_terms(writer, segments, table, new_docs, len(places), shift, between_chunks)
    hashes = np.empty(firsts[-1], np.uint32)
    for first, segment in zip(firsts, segments, strict=False):
        hashes[first:][segment.id_hash_docs] = segment.id_hashes
    references = np.concatenate(
        [np.arange(each.count) | at << SEGMENT_SHIFT for at, each in enumerate(segments)]
    )[places]
    raw_bytes = sum(
        each.segment.raw_bytes * each.documents // each.segment.count for each in sources
    )
    codec = _choose_codec(segments, references, raw_bytes)
    sizes = np.concatenate([np.diff(segment.docs.offsets) for segment in segments])[places]
    writer.write_documents(
        np.concatenate([segment.lengths for segment in segments])[places],
        read_strings(table, layout.IDS, references),
        hashes[places],
        (
            _copy_documents(segments, table, references[low:high], codec)
            for low, high in _chunks(sizes, between_chunks)
        ),
    )
    writer.finish(codec.dictionary if with_dictionary else b"", shift, raw_bytes)
    return Merged(codec, new_docs)


def _live_by_length(sources: Sequence[LiveSegment]) -> U32:
    """The live documents in their new order, by their places among all the sources' documents."""
    live = np.flatnonzero(np.concatenate([source.is_live(slice(None)) for source in sources]))
    lengths = np.concatenate([source.segment.lengths for source in sources])[live]
    return live[np.argsort(lengths, kind="stable")].astype(np.uint32)


def _write_terms(
    writer: SegmentWriter,
    segments: list[Segment],
    table: Table,
    new_docs: list[U32],
    documents: int,
    shift: int,
    between_chunks: Callable[[], None],
) -> None:
    ranks, references = _unite_terms(segments)
    packed = _merge_postings(
        segments, ranks, len(references), new_docs, documents, shift, between_chunks
    )
    kept = writer.write_terms(packed)
    writer.write_dictionary(read_strings(table, layout.TERMS, references[kept]))


def _chunks(sizes: Ints | U32, between_chunks: Callable[[], None]) -> Iterator[tuple[int, int]]:
    """Cut items into runs of about _CHUNK_BYTES."""
    chunk_of = np.cumsum(sizes, dtype=np.int64) // _CHUNK_BYTES
    for low, high in pairwise([0, *(np.flatnonzero(np.diff(chunk_of)) + 1).tolist(), len(sizes)]):
        yield low, high
        between_chunks()


def _unite_terms(segments: list[Segment]) -> tuple[list[Ints], Ints]:
    """Return each source's terms' ranks in the merged dictionary, and a source of each rank."""
    ranks, chosen = sort_strings(Strings.join([segment.terms for segment in segments]))
    firsts = np.cumsum([0, *(segment.term_count for segment in segments)])
    owners = np.searchsorted(firsts, chosen, side="right") - 1
    return np.split(ranks, firsts[1:-1]), owners << SEGMENT_SHIFT | chosen - firsts[owners]


def _merge_postings(
    segments: list[Segment],
    ranks: list[Ints],
    term_count: int,
    new_docs: list[U32],
    documents: int,
    shift: int,
    between_chunks: Callable[[], None],
) -> Iterator[tuple[Bytes, Ints]]:
    sizes = np.zeros(term_count, np.int64)
    for segment, its_ranks in zip(segments, ranks, strict=True):
        sizes[its_ranks] += np.diff(segment.posting_offsets)
    for low, high in _chunks(sizes, between_chunks):
        parts, terms, cursors = [], [], np.zeros((len(segments), 5), np.int64)
        lists = postings = positions = 0
        for cursor, segment, its_ranks, moved in zip(
            cursors, segments, ranks, new_docs, strict=True
        ):
            first, stop = np.searchsorted(its_ranks, (low, high)).tolist()
            part = read_postings(segment, range(first, stop), positions=True)
            parts.append(part._replace(starts=part.starts[1:] + postings, docs=moved[part.docs]))
            terms.append(its_ranks[first:stop] - low)
            cursor[:] = lists, lists + stop - first, postings, postings, positions
            lists, postings = lists + stop - first, postings + len(part.docs)
            positions += len(part.positions)
        joined = Postings(*map(np.concatenate, zip(*parts, strict=True)))
        merged = Postings.empty(high - low, postings, positions)
        _interleave(joined, np.concatenate(terms), cursors, np.empty(len(parts), np.int64), merged)
        yield pack_postings(merged, documents, shift)


@kernel
def _interleave(given: Postings, terms: Ints, cursors: Table, heads: Ints, out: Postings) -> None:
    """Merge each term's lists by document. `given.starts` holds the lists' ends."""
    size = occurrences = 0
    for term in range(len(out.starts) - 1):
        for source in range(len(cursors)):
            current = cursors[source, _LIST]
            heads[source] = _EXHAUSTED
            if current < cursors[source, _LISTS_END] and terms[current] == term:
                cursors[source, _POSTINGS_END] = given.starts[current]
                cursors[source, _LIST] += 1
                heads[source] = -1
        while True:
            # Take from the source with the lowest document until it passes the next lowest.
            best, lowest, limit = 0, _EXHAUSTED, _EXHAUSTED
            for source in range(len(heads)):
                head = heads[source]
                limit = min(limit, max(head, lowest))
                best = source if head < lowest else best
                lowest = min(lowest, head)
            if lowest == _EXHAUSTED:
                break
            at, stop = cursors[best, _POSTING], cursors[best, _POSTINGS_END]
            position = cursors[best, _POSITION]
            while at < stop:
                doc, count = given.docs[unsigned(at)] + 0, given.counts[unsigned(at)] + 0
                if doc != DROPPED:
                    if doc > limit:
                        break
                    out.docs[unsigned(size)] = doc
                    out.tfs[unsigned(size)] = given.tfs[unsigned(at)]
                    out.counts[unsigned(size)] = count
                    size += 1
                    for each in range(position, position + count):
                        out.positions[unsigned(occurrences)] = given.positions[unsigned(each)]
                        occurrences += 1
                position += count
                at += 1
            cursors[best, _POSTING], cursors[best, _POSITION] = at, position
            heads[best] = given.docs[at] + 0 if at < stop else _EXHAUSTED
        out.starts[term + 1] = size


def _choose_codec(segments: list[Segment], references: Ints, raw_bytes: int) -> Codec:
    codec = max(segments, key=lambda each: (len(each.codec.dictionary), each.size)).codec
    if not codec.is_outgrown_by(raw_bytes):
        return codec
    sample = references[:: max(1, raw_bytes // _SAMPLE_BYTES)].tolist()
    return codec.retrained([segments[at >> SEGMENT_SHIFT].document(at & DOC_MASK) for at in sample])


def _copy_documents(
    segments: list[Segment], table: Table, references: Ints, codec: Codec
) -> Strings:
    stored = read_strings(table, layout.DOCS, references)
    owners = references >> SEGMENT_SHIFT
    foreign = np.flatnonzero(np.array([segment.codec is not codec for segment in segments])[owners])
    if not len(foreign):
        return stored
    docs = stored.items(0, len(references))
    plain = [segments[owners[at]].codec.decompressor().decompress(docs[at]) for at in foreign]
    for at, doc in zip(foreign.tolist(), codec.compress(plain), strict=True):
        docs[at] = doc
    return Strings.of(docs)
