"""One shard's folder: a manifest, the segments that it names, and a log of what came after."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from ostraca_core import files
from ostraca_core.errors import Damaged
from ostraca_protos.storage_pb2 import LogRecord, Manifest
from ostraca_shard.index.segment import LiveSegment, Segment
from ostraca_shard.memory import as_bytes
from ostraca_shard.storage.log import Log
from ostraca_shard.storage.receipts import Receipts

_MANIFEST_KIND = b"OMAN"
_SEGMENT_SUFFIX = ".segment"


class Stored(NamedTuple):
    sequence: int
    segments: list[LiveSegment]
    receipts: Receipts
    log: Log
    records: list[LogRecord]  # The commits after `sequence`.


class ShardFiles:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._manifest = folder / "manifest"
        self._log = folder / "log"
        self._numbers = itertools.count(1)

    def exists(self) -> bool:
        return self._manifest.exists()

    def create(self) -> None:
        files.make_folder(self.folder)
        self.start_log(0)
        self.write_manifest(0, [], Receipts())

    def read(self) -> Stored:
        """Load and verify everything. Changes nothing on disk."""
        manifest = Manifest.FromString(files.read_sealed(self._manifest, _MANIFEST_KIND))
        segments = []
        for entry in manifest.segments:
            live = LiveSegment.whole(Segment.open(self._segment_path(entry.number), entry.checksum))
            deleted = np.unpackbits(as_bytes(entry.deleted), bitorder="little")
            segments.append(live.without(np.flatnonzero(deleted)))
        log, payloads = Log.read(self._log)
        if not log.base <= manifest.sequence <= log.sequence:
            raise Damaged(f"{self._log} does not continue from {self._manifest}")
        records = list(map(LogRecord.FromString, payloads[manifest.sequence - log.base :]))
        self._numbers = itertools.count(
            max((each.number for each in manifest.segments), default=0) + 1
        )
        return Stored(manifest.sequence, segments, Receipts(manifest.receipts), log, records)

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
        path = self._segment_path(next(self._numbers))
        try:
            with files.new_file(path) as file:
                yield path, file
            files.sync_folder(self.folder)
        except BaseException:
            path.unlink(missing_ok=True)
            raise

    def write_manifest(
        self, sequence: int, segments: Iterable[LiveSegment], receipts: Receipts
    ) -> None:
        """Record the segments that are files. Their deletions may be newer than `sequence`."""
        manifest = Manifest(sequence=sequence, receipts=bytes(receipts))
        for live in segments:
            if path := live.segment.path:
                entry = manifest.segments.add(number=int(path.stem), checksum=live.segment.checksum)
                if live.dead:
                    entry.deleted = np.packbits(
                        ~live.is_live(slice(None)), bitorder="little"
                    ).tobytes()
        files.write_sealed(self._manifest, _MANIFEST_KIND, manifest.SerializeToString())

    def start_log(self, sequence: int) -> Log:
        return Log.create(self._log, sequence)

    def _segment_path(self, number: int) -> Path:
        return self.folder / f"{number:08}{_SEGMENT_SUFFIX}"
