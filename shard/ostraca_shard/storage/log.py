"""The write-ahead log: numbered, checksummed commits since the last flush.

The header says how much of the file is known to have been synced. A bad record beyond that is a
write that a crash tore, and is dropped; a bad or missing one before it is damage, and is reported.
"""

import contextlib
import os
import struct
from collections.abc import Sequence
from pathlib import Path

from ostraca_core import files
from ostraca_core.errors import Damaged

_KIND = b"OLOG"
_HEADER = struct.Struct("<QQ")  # The sequence number before the first record; the synced size.
_HEADER_BYTES = files.PREAMBLE.size + _HEADER.size + files.CHECKSUM.size
_RECORD = struct.Struct("<QQ")  # Sequence number, payload size.


class Log:
    """Holds no open file between commits, so an idle shard costs no descriptor."""

    def __init__(self, path: Path, base: int, sequence: int, size: int) -> None:
        self.path = path
        self.base = base
        self.sequence = sequence
        self.size = size

    @classmethod
    def create(cls, path: Path, base: int, payloads: Sequence[bytes] = ()) -> Log:
        """Start a log, atomically replacing any that is there."""
        records = _records(base, payloads)
        size = _HEADER_BYTES + len(records)
        files.replace_file(path, _header(base, size) + records)
        return cls(path, base, base + len(payloads), size)

    @classmethod
    def read(cls, path: Path) -> tuple[Log, list[bytes]]:
        """Return the log and its records' payloads. Changes nothing on disk."""
        data = files.read_stored(path, _KIND)
        if len(data) < _HEADER_BYTES or not files.is_sealed(data[:_HEADER_BYTES]):
            raise Damaged(f"{path} is damaged: its header's checksum does not match")
        base, synced = _HEADER.unpack_from(data, files.PREAMBLE.size)
        payloads: list[bytes] = []
        at = _HEADER_BYTES
        while at + _RECORD.size < len(data):
            sequence, size = _RECORD.unpack_from(data, at)
            end = at + _RECORD.size + size + files.CHECKSUM.size
            expected = sequence == base + len(payloads) + 1
            if not (expected and end <= len(data) and files.is_sealed(data[at:end])):
                break
            payloads.append(data[at + _RECORD.size : end - files.CHECKSUM.size])
            at = end
        if at < synced:
            raise Damaged(f"{path} is damaged: its commits break off at byte {at} of {synced}")
        return cls(path, base, base + len(payloads), at), payloads

    def append(self, *payloads: bytes) -> None:
        """Returns once the records are on disk. After an OSError, the log is as it was."""
        self._extend(_records(self.sequence, payloads))
        self.sequence += len(payloads)

    def settle(self) -> None:
        """Drop a torn tail, and sync what a killed process wrote, before anyone relies on it."""
        self._extend(b"")

    def _extend(self, record: bytes) -> None:
        with self.path.open("r+b", buffering=0) as file:
            try:
                if file.seek(0, os.SEEK_END) != self.size:
                    file.truncate(file.seek(self.size))
                left = memoryview(record)
                while left:
                    left = left[file.write(left) :]
                files.sync(file.fileno())
            except OSError:
                with contextlib.suppress(OSError):
                    file.truncate(self.size)
                raise
            self.size += len(record)
            # It needs no sync of its own: an older header only claims less.
            with contextlib.suppress(OSError):
                os.pwrite(file.fileno(), _header(self.base, self.size), 0)


def _records(base: int, payloads: Sequence[bytes]) -> bytes:
    return b"".join(
        files.seal(_RECORD.pack(sequence, len(payload)) + payload)
        for sequence, payload in enumerate(payloads, base + 1)
    )


def _header(base: int, synced: int) -> bytes:
    return files.seal(files.preamble(_KIND) + _HEADER.pack(base, synced))
