"""One shard's folder: a manifest, the segments that it names, and a log of what came after."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from ostraca_core import files
from ostraca_core.errors import Damaged
from ostraca_core.hashing import Span
from ostraca_protos.storage_pb2 import Manifest
from ostraca_shard.index.segment import LiveSegment, Segment
from ostraca_shard.memory import as_bytes
from ostraca_shard.storage.log import Log

_MANIFEST_KIND = b"OMAN"
_SEGMENT_SUFFIX = ".segment"


class Stored(NamedTuple):
    manifest: Manifest
    segments: list[LiveSegment]
    log: Log
    records: list[bytes]  # The commits after the manifest's.


def manifest_entry(live: LiveSegment, span: Span | None = None) -> Manifest.Segment:
    """Describe a segment that is a file. With `span`, documents outside it count as deleted."""
    segment = live.segment
    assert segment.path
    entry = Manifest.Segment(number=int(segment.path.stem), checksum=segment.checksum)
    if live.dead or span:
        docs = segment.docs_in(span) if span else slice(None)
        deleted = np.ones(segment.count, np.bool_)
        deleted[docs] = ~live.is_live(docs)
        entry.deleted = np.packbits(deleted, bitorder="little").tobytes()
    return entry


class ShardFiles:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._manifest = folder / "manifest"
        self._log = folder / "log"
        self._numbers = itertools.count(1)

    def exists(self) -> bool:
        return self._manifest.exists()

    def create(self, manifest: Manifest) -> None:
        """The manifest comes last, so the shard exists whole or not at all."""
        files.make_folder(self.folder)
        self.start_log(manifest.sequence)
        self.write_manifest(manifest)

    def read(self) -> Stored:
        """Load and verify everything. Changes nothing on disk."""
        manifest = Manifest.FromString(files.read_sealed(self._manifest, _MANIFEST_KIND))
        segments = []
        for entry in manifest.segments:
            live = LiveSegment.whole(Segment.open(self.segment_path(entry.number), entry.checksum))
            deleted = np.unpackbits(as_bytes(entry.deleted), bitorder="little")
            segments.append(live.without(np.flatnonzero(deleted)))
        log, payloads = Log.read(self._log)
        if not log.base <= manifest.sequence <= log.sequence:
            raise Damaged(f"{self._log} does not continue from {self._manifest}")
        self._numbers = itertools.count(
            max((each.number for each in manifest.segments), default=0) + 1
        )
        return Stored(manifest, segments, log, payloads[manifest.sequence - log.base :])

    def remove_leftovers(self, kept: Iterable[LiveSegment]) -> None:
        """Delete what an interrupted flush or merge left behind."""
        # The manifest that was read may be one whose rename a killed process never synced.
        files.sync_folder(self.folder)
        paths = {live.segment.path for live in kept}
        for path in self.folder.iterdir():
            if path.suffix in (_SEGMENT_SUFFIX, files.TEMPORARY_SUFFIX) and path not in paths:
                path.unlink()

    @contextlib.contextmanager
    def new_segment(self) -> Iterator[tuple[Path, IO[bytes]]]:
        """A file to write a segment to. It ends up durable, or gone."""
        path = self.segment_path(next(self._numbers))
        try:
            with files.new_file(path) as file:
                yield path, file
            files.sync_folder(self.folder)
        except BaseException:
            path.unlink(missing_ok=True)
            raise

    def write_manifest(self, manifest: Manifest) -> None:
        files.write_sealed(self._manifest, _MANIFEST_KIND, manifest.SerializeToString())

    def start_log(self, sequence: int, payloads: Sequence[bytes] = ()) -> Log:
        return Log.create(self._log, sequence, payloads)

    def segment_path(self, number: int) -> Path:
        return self.folder / f"{number:08}{_SEGMENT_SUFFIX}"
