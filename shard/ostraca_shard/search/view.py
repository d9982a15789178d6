"""What a read sees: the segments of one or more shards, each at one point in its log."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ostraca_core import terms
from ostraca_shard.index import layout
from ostraca_shard.index.build import short_hashes
from ostraca_shard.index.layout import DOC_MASK, SEGMENT_SHIFT
from ostraca_shard.index.reading import locate_terms, read_strings, term_range
from ostraca_shard.index.segment import LiveSegment
from ostraca_shard.index.strings import Strings, compare, given_string
from ostraca_shard.jit import U32, Ints, Table, kernel
from ostraca_shard.memory import choose, u32_at
from ostraca_shard.search.expansion import expand
from ostraca_shard.search.frequencies import expanded_frequency, live_frequencies

NOT_FOUND = -1
_NO_SEGMENTS = np.empty((0, layout.ROW_SIZE), np.int64)


class Snapshot(NamedTuple):
    """One shard after a commit. Flushes and merges replace the segments, but keep the sequence."""

    sequence: int
    segments: tuple[LiveSegment, ...]


class View:
    """Documents are named by reference: `index into self.segments << SEGMENT_SHIFT | doc`."""

    def __init__(self, snapshots: Sequence[Snapshot], numbers: Sequence[int] = (0,)) -> None:
        """`numbers` are the shards' places in their index, by which users know them."""
        self.snapshots = snapshots
        self.versions = [snapshot.sequence for snapshot in snapshots]
        # The largest first: it sets the threshold that lets a search skip most of the others.
        owned = [
            (live, number)
            for snapshot, number in zip(snapshots, numbers, strict=True)
            for live in snapshot.segments
        ]
        self.numbers = numbers
        owned.sort(key=lambda pair: -pair[0].documents)
        self.live = [live for live, _ in owned]
        self.shards = [shard for _, shard in owned]
        self.segments = [live.segment for live in self.live]
        self.table = np.concatenate([_NO_SEGMENTS, *(each.table for each in self.segments)])
        self.table[:, layout.DEAD] = [live.dead for live in self.live]
        self.documents = sum(live.documents for live in self.live)
        self.words = sum(live.words for live in self.live)

    def frequencies(self, asked: list[bytes]) -> Ints:
        """How many live documents hold each term."""
        frequencies = live_frequencies(self.table, locate_terms(self.table, asked))
        for at in terms.expanded_among(asked):
            for number, segment in enumerate(self.segments):
                packed = expand(segment, asked[at]).packed
                frequencies[at] += expanded_frequency(self.table, number, packed)
        return frequencies

    def vocabulary(self, low: bytes, high: bytes, limit: int) -> list[bytes]:
        """The first terms in [low, high), including any that only deleted documents hold."""
        found: set[bytes] = set()
        for segment in self.segments:
            if run := term_range(segment, low, high)[:limit]:
                found.update(segment.terms.items(run.start, run.stop))
        return sorted(found)[:limit]

    def find(self, ids: list[bytes]) -> Ints:
        """The reference of the live document with each id, or NOT_FOUND."""
        references, hashes = np.full(len(ids), NOT_FOUND), short_hashes(ids)
        _find_ids(self.table, Strings.of(ids), hashes, hashes.argsort(), references)
        return references

    def document(self, reference: int) -> bytes:
        return self.segments[reference >> SEGMENT_SHIFT].document(reference & DOC_MASK)

    def documents_within(self, references: Ints, most_bytes: int) -> list[bytes]:
        """Read documents in order, and stop after the one that passes `most_bytes`."""
        stored = read_strings(self.table, layout.DOCS, references, most_bytes=2 * most_bytes)
        return self._decompress(references, stored, most_bytes)

    def documents_if_small(
        self, references: Ints, most_stored: int, most_bytes: int
    ) -> list[bytes] | None:
        """All of them, unless they pass either size: compressed, or as they were given."""
        stored = read_strings(self.table, layout.DOCS, references, most_bytes=most_stored)
        if stored.offsets.item(-1) > most_stored:
            return None
        docs = self._decompress(references, stored, most_bytes)
        return docs if sum(map(len, docs)) <= most_bytes else None

    def _decompress(self, references: Ints, stored: Strings, most_bytes: int) -> list[bytes]:
        decompress = [segment.codec.decompressor().decompress for segment in self.segments]
        data, docs = stored.data.data, []
        cuts = pairwise(stored.offsets.tolist())
        for reference, (low, high) in zip(references.tolist(), cuts, strict=False):
            doc = decompress[reference >> SEGMENT_SHIFT](data[low:high])
            docs.append(doc)
            if (most_bytes := most_bytes - len(doc)) < 0:
                break
        return docs

    def ids(self, references: Ints) -> list[bytes]:
        return read_strings(self.table, layout.IDS, references).items(0, len(references))


@kernel
def _find_ids(table: Table, ids: Strings, hashes: U32, order: Ints, references: Ints) -> None:
    """In the order of their hashes, so that each search goes on from where the last one ended."""
    for segment in range(len(table)):
        held = layout.section(table, segment, layout.ID_HASHES)
        docs = layout.section(table, segment, layout.ID_HASH_DOCS)
        count, low = held.size // 4, 0
        for number in order:
            wanted = hashes[number] + 0
            stride = count // len(order) + 1
            while low + stride < count and u32_at(held, low + stride) < wanted:
                low += stride
            size = min(stride, count - low)
            while size > 0:
                half = size >> 1
                passed = u32_at(held, low + half) < wanted
                low = choose(passed, low + half + 1, low)
                size = choose(passed, size - half - 1, half)
            at = low
            while at < count and u32_at(held, at) == wanted:  # Different ids may share one.
                doc = u32_at(docs, at)
                stored = layout.string_in(table, segment, layout.IDS, doc)
                is_dead = layout.is_dead(layout.deaths_of(table, segment), doc)
                if not is_dead and compare(stored, given_string(ids, number)) == 0:
                    references[number] = segment << SEGMENT_SHIFT | doc
                at += 1
