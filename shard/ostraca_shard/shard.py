"""One shard: commits go to the log and into memory, and from there to segment files.

Readers take `snapshot` and need no lock. One thread at a time may commit, compact or flush, and
beside it one other may merge files.
"""

import io
import threading
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ostraca_core.analysis.analyzer import analysis_for
from ostraca_core.errors import Unavailable
from ostraca_core.schema import Schema
from ostraca_protos.cluster_pb2 import Write
from ostraca_protos.ostraca_pb2 import ShardStats, WriteResponse
from ostraca_shard.commit import Commit
from ostraca_shard.index.build import build_segment
from ostraca_shard.index.layout import DOC_MASK, SEGMENT_SHIFT
from ostraca_shard.index.merge import merge_segments
from ostraca_shard.index.merge_policy import Candidate, choose_merge
from ostraca_shard.index.segment import LiveSegment, Segment
from ostraca_shard.index.store import codec_for
from ostraca_shard.jit import U32
from ostraca_shard.search.view import NOT_FOUND, Snapshot, View
from ostraca_shard.settings import Settings
from ostraca_shard.storage.shard_files import ShardFiles

# See choose_merge. A quiet shard merges harder, since fewer segments search faster.
_MEMORY_MERGE_FACTOR = 4
_BUSY_MERGE_FACTOR = 6
_IDLE_MERGE_FACTOR = 1.3
# Larger segments in memory are left for the flush, which would only merge them again.
_LARGEST_COMPACTED = 512 * 1024


class Closed(Exception):
    """The shard was closed in the middle of a merge."""


class Shard:
    def __init__(self, id: int, folder: Path, schema: Schema, settings: Settings) -> None:
        """Open a shard's folder, and replay its log. Raises Damaged, naming the file."""
        self.schema = schema
        self._settings = settings
        self._files = ShardFiles(folder)
        self._lock = threading.RLock()
        self._merge_lock = threading.Lock()
        self._closed = self._log_in_doubt = False
        self._superseded: list[Path] = []
        self.last_write = time.monotonic()

        stored = self._files.read()
        self._files.remove_leftovers(stored.segments)
        self._log = stored.log
        self._log.settle()
        self._flushed = stored.sequence
        self._receipts = stored.receipts
        self.snapshot = Snapshot(id, stored.sequence, tuple(stored.segments))
        commit = Commit(schema, View([self.snapshot]), self._receipts, self._restore)
        for record in stored.records:
            commit.replay(record)
        self._restore(commit)

    def commit(self, writes: Sequence[Write]) -> list[WriteResponse]:
        """Apply writes in order, with one sync. On return they are durable and searchable."""
        with self._lock:
            if self._closed:
                raise Unavailable("the shard is closed")
            # Normally a flush follows the commit that made it due. If it failed, memory is full.
            if self._log.size > 2 * self._settings.flush_bytes or self._log_in_doubt:
                self.flush()
            commit = Commit(self.schema, View([self.snapshot]), self._receipts, self._store_part)
            responses = [commit.include(write) for write in writes]
            self._store(commit)
            self.last_write = time.monotonic()
            return responses

    def tidy(self) -> None:
        """After a commit is answered: flush if that is due, or compact what is in memory."""
        with self._lock:
            if self._log.size > self._settings.flush_bytes:
                self.flush()
            if sources := self._memory_to_merge():
                self._replace(sources, *self._merge(sources, to_disk=False))

    def flush(self) -> None:
        """Write everything in memory to one segment file, and start an empty log."""
        with self._lock:
            if not self._closed and self.needs_flush:
                sources = self._held(on_disk=False)
                self._replace(sources, *self._merge(sources, to_disk=True))
                self._save(self._log.sequence)
                # A failure here leaves either log in place, so commits wait for a retry.
                self._log_in_doubt = True
                self._log = self._files.start_log(self._flushed)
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
        return self._log.sequence > self._log.base

    @property
    def needs_tidying(self) -> bool:
        return self._log.size > self._settings.flush_bytes or bool(self._memory_to_merge())

    def needs_merge(self, idle: bool) -> bool:
        return bool(self._files_to_merge(idle))

    def stats(self) -> ShardStats:
        segments = self.snapshot.segments
        return ShardStats(
            shard=self.snapshot.shard,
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

    def _store(self, commit: Commit) -> None:
        if commit.changes or commit.receipts:
            # Built first, so that nothing enters the log that could not be replayed.
            segment = self._build(commit)
            self._log.append(commit.record().SerializeToString())
            self._publish(commit, segment)

    def _store_part(self, commit: Commit) -> View:
        self._store(commit)
        self.tidy()
        return View([self.snapshot])

    def _restore(self, commit: Commit) -> View:
        self._publish(commit, self._build(commit))
        return View([self.snapshot])

    def _build(self, commit: Commit) -> Segment | None:
        additions = commit.additions()
        if not additions.ids:
            return None
        codecs = [live.segment.codec for live in self.snapshot.segments] or [codec_for(b"")]
        codec = max(codecs, key=lambda each: len(each.dictionary)).retrained(additions.docs)
        analysis = analysis_for(self.schema.analyzer)
        return build_segment(additions, analysis, codec, self._settings.block_shift)

    def _publish(self, commit: Commit, segment: Segment | None) -> None:
        """Delete the old copies of the changed ids, and show that and the new segment at once."""
        view = View([self.snapshot])
        old = view.find(list(map(str.encode, commit.changes)))
        old = old[old != NOT_FOUND]
        segments, owners = list(view.live), old >> SEGMENT_SHIFT
        for number in set(owners.tolist()):
            segments[number] = segments[number].without(old[owners == number] & DOC_MASK)
        if segment:
            segments.append(LiveSegment.whole(segment))
        self.snapshot = Snapshot(self.snapshot.shard, self._log.sequence, tuple(segments))
        for receipt in commit.receipts.values():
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

        shift = self._settings.block_shift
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

    def _save(self, sequence: int) -> None:
        """Write the manifest, and only then delete the files that it no longer names."""
        self._files.write_manifest(sequence, self.snapshot.segments, self._receipts)
        self._flushed = sequence
        while self._superseded:
            self._superseded.pop().unlink(missing_ok=True)


def _choose(segments: list[LiveSegment], factor: float) -> list[LiveSegment]:
    candidates = [Candidate(live.live_bytes, live.documents, live.dead) for live in segments]
    return [segments[at] for at in choose_merge(candidates, factor)]
