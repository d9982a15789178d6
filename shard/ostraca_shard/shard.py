"""One shard: commits go to the log and into memory, and from there to segment files.

Readers take `snapshot` and need no lock. One thread at a time may commit, compact or flush, and
beside it one other may merge files.
"""

import io
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ostraca_core.analysis.analyzer import analysis_for
from ostraca_core.errors import Unavailable
from ostraca_core.hashing import Span
from ostraca_core.schema import Schema
from ostraca_protos.cluster_pb2 import Write, Written
from ostraca_protos.ostraca_pb2 import ShardStats
from ostraca_protos.storage_pb2 import LogRecord, Manifest, Receipt
from ostraca_shard.commit import Commit
from ostraca_shard.index.build import build_segment
from ostraca_shard.index.layout import DOC_MASK, SEGMENT_SHIFT
from ostraca_shard.index.merge import merge_segments
from ostraca_shard.index.merge_policy import Candidate, choose_merge
from ostraca_shard.index.segment import LiveSegment, Segment
from ostraca_shard.index.store import codec_for
from ostraca_shard.jit import U32
from ostraca_shard.replication.duty import Mark
from ostraca_shard.search.view import NOT_FOUND, Snapshot, View
from ostraca_shard.settings import Settings
from ostraca_shard.storage.receipts import Receipts
from ostraca_shard.storage.shard_files import ShardFiles, manifest_entry

# See choose_merge. A quiet shard merges harder, since fewer segments search faster.
_MEMORY_MERGE_FACTOR = 4
_BUSY_MERGE_FACTOR = 6
_IDLE_MERGE_FACTOR = 1.3
# Larger segments in memory are left for the flush, which would only merge them again.
_LARGEST_COMPACTED = 512 * 1024


class Closed(Exception):
    """The shard was closed in the middle of a merge."""


class _Change(NamedTuple):
    """Commits that are indexed, and ready to be shown."""

    mark: Mark
    ids: list[bytes]  # Whose old documents go.
    segment: Segment | None
    receipts: list[Receipt]


class Shard:
    def __init__(
        self, folder: Path, schema: Schema, span: Span, settings: Settings, alone: bool
    ) -> None:
        """Open a shard's folder, and replay its log. Raises Damaged, naming the file.

        Unless this copy is `alone`, the last commit may be undecided, and is left pending.
        """
        self.schema, self.settings, self._span = schema, settings, span
        self._files = ShardFiles(folder)
        self._lock = threading.RLock()
        self._merge_lock = threading.Lock()
        self._closed = self._log_in_doubt = False
        self._superseded: list[Path] = []
        self._pending: _Change | None = None
        self.pending_record = b""
        self.last_write = time.monotonic()

        manifest, segments, self._log, records = self._files.read()
        self._files.remove_leftovers(segments)
        self._log.settle()
        self._receipts = Receipts(manifest.receipts)
        self._flushed = self.mark = Mark(manifest.sequence, manifest.term)  # The last published.
        self.snapshot = Snapshot(manifest.sequence, tuple(segments))
        self._replay(records if alone else records[:-1])
        if records and not alone:
            self._pending, self.pending_record = self._read(records[-1]), records[-1]

    @property
    def pending(self) -> Mark | None:
        """The commit that is in the log, and not yet searchable."""
        change = self._pending
        return change and change.mark

    @property
    def end(self) -> Mark:
        return self.pending or self.mark

    def stage(self, writes: Sequence[Write], term: int) -> Iterator[list[Written]]:
        """Log writes in order, mostly as one commit, yielding after each for it to be published.

        The last step yields the answers, and any before it nothing.
        """
        self._make_room()
        commit = self._new_commit()
        answers: list[Written] = []
        for write in writes:
            for _ in commit.include(write, answers):
                self._log_commit(commit, term)
                yield []
                self.tidy()
                commit.begin(View([self.snapshot]))
        self._log_commit(commit, term)
        yield answers

    def commit(self, writes: Sequence[Write], term: int) -> list[Written]:
        """For a shard with no other copy. On return the writes are durable and searchable."""
        for answers in self.stage(writes, term):  # noqa: B007
            self.publish()
        return answers

    def append(self, records: Sequence[bytes]) -> None:
        """Log the primary's commits. All but the last are decided, and so published."""
        self._make_room()
        if decided := records[:-1]:
            self._log.append(*decided)
            self._replay(decided)
        self._hold(self._read(records[-1]), records[-1])

    def publish(self) -> None:
        if self._pending:
            self._show(self._pending)
            self._pending, self.pending_record = None, b""

    def discard(self) -> None:
        """Drop the pending commit, which a new primary never had."""
        self._pending, self.pending_record, self._log_in_doubt = None, b"", True
        self.flush()

    def image(self) -> tuple[Manifest, tuple[LiveSegment, ...]]:
        """Flush, and return all that is published as a manifest and its segments."""
        with self._lock:
            self.flush()
            return self._manifest(self.mark), self.snapshot.segments

    def files_held(self) -> AbstractContextManager[object]:
        """While this lasts, no merge deletes a file."""
        return self._lock

    def tidy(self) -> None:
        """After a commit is answered: flush if that is due, or compact what is in memory."""
        with self._lock:
            if self._log.size > self.settings.flush_bytes:
                self.flush()
            if sources := self._memory_to_merge():
                self._replace(sources, *self._merge(sources, to_disk=False))

    def flush(self) -> None:
        """Write what is in memory to one segment file. The new log has only what is pending."""
        with self._lock:
            if not self._closed and self.needs_flush:
                sources = self._held(on_disk=False)
                self._replace(sources, *self._merge(sources, to_disk=True))
                self._save(self.mark)
                # A failure here leaves either log in place, so commits wait for a retry.
                self._log_in_doubt = True
                carried = [self.pending_record] if self._pending else []
                self._log = self._files.start_log(self.mark.sequence, carried)
                self._log_in_doubt = False

    def merge_files(self, idle: bool) -> None:
        """Do one merge if any is due. Commits go on meanwhile."""
        with self._merge_lock:
            if not self._closed and (sources := self._files_to_merge(idle)):
                merged = self._merge(sources, to_disk=True)
                with self._lock:
                    self._replace(sources, *merged)
                    self._superseded += [live.segment.path for live in sources if live.segment.path]
                    self._save(self._flushed)

    @property
    def needs_flush(self) -> bool:
        return self.mark.sequence > self._log.base or self._log_in_doubt

    @property
    def needs_tidying(self) -> bool:
        return self._log.size > self.settings.flush_bytes or bool(self._memory_to_merge())

    def needs_merge(self, idle: bool) -> bool:
        return bool(self._files_to_merge(idle))

    def stats(self) -> ShardStats:
        segments = self.snapshot.segments
        return ShardStats(
            documents=sum(live.documents for live in segments),
            words=sum(live.words for live in segments),
            disk_bytes=self._log.size + sum(live.segment.size for live in self._held(on_disk=True)),
            segments=len(segments),
            deleted=sum(live.dead for live in segments),
        )

    def close(self) -> None:
        """Stop any merge, and wait until nothing is writing to the folder."""
        self._closed = True
        with self._merge_lock, self._lock:
            pass

    def _held(self, on_disk: bool) -> list[LiveSegment]:
        return [live for live in self.snapshot.segments if bool(live.segment.path) == on_disk]

    def _memory_to_merge(self) -> list[LiveSegment]:
        small = [each for each in self._held(on_disk=False) if each.live_bytes < _LARGEST_COMPACTED]
        return _choose(small, _MEMORY_MERGE_FACTOR)

    def _files_to_merge(self, idle: bool) -> list[LiveSegment]:
        return _choose(self._held(on_disk=True), _IDLE_MERGE_FACTOR if idle else _BUSY_MERGE_FACTOR)

    def _make_room(self) -> None:
        if self._closed:
            raise Unavailable("the shard is closed")
        # Normally a flush follows the commit that made it due. If it failed, memory is full.
        if self._log.size > 2 * self.settings.flush_bytes or self._log_in_doubt:
            self.flush()

    def _new_commit(self) -> Commit:
        return Commit(self.schema, self._span, View([self.snapshot]), self._receipts)

    def _log_commit(self, commit: Commit, term: int) -> None:
        if commit.changes or commit.receipts:
            change = self._build(commit, Mark(self.mark.sequence + 1, term))
            self._hold(change, commit.record(term).SerializeToString())

    def _hold(self, change: _Change, record: bytes) -> None:
        """It is built first, so that nothing enters the log that could not be replayed."""
        self._log.append(record)
        self._pending, self.pending_record = change, record
        self.last_write = time.monotonic()

    def _read(self, *records: bytes) -> _Change:
        """Index the commits that follow the published ones, or as many of them as go together."""
        commit, mark = self._new_commit(), self.mark
        for record in map(LogRecord.FromString, records):
            commit.replay(record)
            mark = Mark(mark.sequence + 1, record.term)
            if commit.is_full:
                break
        return self._build(commit, mark)

    def _replay(self, records: Sequence[bytes]) -> None:
        first = self.mark.sequence
        while left := records[self.mark.sequence - first :]:
            self._show(self._read(*left))

    def _build(self, commit: Commit, mark: Mark) -> _Change:
        additions, segment = commit.additions(), None
        if additions.ids:
            codecs = [live.segment.codec for live in self.snapshot.segments] or [codec_for(b"")]
            codec = max(codecs, key=lambda each: len(each.dictionary)).retrained(additions.docs)
            analysis = analysis_for(self.schema.analyzer)
            segment = build_segment(additions, analysis, codec, self.settings.block_shift)
        ids = list(map(str.encode, commit.changes))
        return _Change(mark, ids, segment, list(commit.receipts.values()))

    def _show(self, change: _Change) -> None:
        """Delete the old copies of the changed ids, and show that and the new segment at once."""
        with self._lock:
            view = View([self.snapshot])
            old = view.find(change.ids)
            old = old[old != NOT_FOUND]
            segments, owners = list(view.live), old >> SEGMENT_SHIFT
            for number in set(owners.tolist()):
                segments[number] = segments[number].without(old[owners == number] & DOC_MASK)
            if change.segment:
                segments.append(LiveSegment.whole(change.segment))
            self.snapshot, self.mark = Snapshot(change.mark.sequence, tuple(segments)), change.mark
            for receipt in change.receipts:
                self._receipts.add(receipt)

    def _merge(self, sources: list[LiveSegment], to_disk: bool) -> tuple[Segment | None, list[U32]]:
        """Return the merged segment, if any document is left, and where each document went."""
        if not any(live.documents for live in sources):
            return None, []

        def between_chunks() -> None:
            if self._closed:
                raise Closed
            for live in sources:
                live.segment.release_pages()

        shift = self.settings.block_shift
        if not to_disk:
            sink = io.BytesIO()
            codec, new_docs = merge_segments(sources, sink, shift, False, between_chunks)
            return Segment(sink.getvalue(), codec), new_docs
        with self._files.new_segment() as (path, file):
            _, new_docs = merge_segments(sources, file, shift, True, between_chunks)
        return Segment.load(path), new_docs

    def _replace(
        self, sources: list[LiveSegment], merged: Segment | None, new_docs: list[U32]
    ) -> None:
        """Show the merged segment in place of its sources, less what they have lost since."""
        current = {live.segment: live for live in self.snapshot.segments}
        latest = [current.pop(live.segment) for live in sources]
        if merged:
            late = [
                moved[now.segment.death_log[then.dead : now.dead]]
                for then, now, moved in zip(sources, latest, new_docs, strict=True)
            ]
            current[merged] = LiveSegment.whole(merged).without(np.concatenate(late))
        self.snapshot = self.snapshot._replace(segments=tuple(current.values()))

    def _manifest(self, mark: Mark) -> Manifest:
        """The segments that are files. Their deletions, and the receipts, may be past the mark."""
        entries = map(manifest_entry, self._held(on_disk=True))
        return Manifest(**mark._asdict(), segments=entries, receipts=bytes(self._receipts))

    def _save(self, mark: Mark) -> None:
        """Write the manifest, and only then delete the files that it no longer names."""
        self._files.write_manifest(self._manifest(mark))
        self._flushed = mark
        while self._superseded:
            self._superseded.pop().unlink(missing_ok=True)


def _choose(segments: list[LiveSegment], factor: float) -> list[LiveSegment]:
    candidates = [Candidate(live.live_bytes, live.documents, live.dead) for live in segments]
    return [segments[at] for at in choose_merge(candidates, factor)]
