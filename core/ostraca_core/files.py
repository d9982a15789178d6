"""Small files that are whole or absent, checked when read, in folders with one owner."""

import contextlib
import fcntl
import os
import struct
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import xxhash

from ostraca_core.errors import Damaged, Unavailable

FORMAT_VERSION = 1
# Every stored file begins with four bytes that name its kind, then the format version.
PREAMBLE = struct.Struct("<4sI")
CHECKSUM = struct.Struct("<Q")
TEMPORARY_SUFFIX = ".tmp"

_locks: weakref.WeakSet[IO[bytes]] = weakref.WeakSet()


def preamble(kind: bytes) -> bytes:
    return PREAMBLE.pack(kind, FORMAT_VERSION)


def check_preamble(path: Path, data: bytes, kind: bytes) -> None:
    if len(data) < PREAMBLE.size or not data.startswith(kind):
        raise Damaged(f"{path} is damaged: it does not begin as it should")
    _, version = PREAMBLE.unpack_from(data)
    if version != FORMAT_VERSION:
        raise Damaged(
            f"{path} has format version {version}, and this release reads version "
            f"{FORMAT_VERSION}: upgrade Ostraca, unless the file is damaged"
        )


def seal(data: bytes) -> bytes:
    return data + CHECKSUM.pack(xxhash.xxh3_64_intdigest(data))


def is_sealed(data: bytes) -> bool:
    return seal(data[: -CHECKSUM.size]) == data


def read_stored(path: Path, kind: bytes) -> bytes:
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        raise Damaged(f"{path} is missing") from None
    check_preamble(path, data, kind)
    return data


def read_sealed(path: Path, kind: bytes) -> bytes:
    data = read_stored(path, kind)
    if not is_sealed(data):
        raise Damaged(f"{path} is damaged: its checksum does not match")
    return data[PREAMBLE.size : -CHECKSUM.size]


def write_sealed(path: Path, kind: bytes, payload: bytes) -> None:
    replace_file(path, seal(preamble(kind) + payload))


def replace_file(path: Path, data: bytes) -> None:
    """After a crash at any point, the file has its old content or all of the new."""
    temporary = path.with_name(path.name + TEMPORARY_SUFFIX)
    with new_file(temporary) as file:
        file.write(data)
    temporary.replace(path)
    sync_folder(path.parent)


@contextlib.contextmanager
def new_file(path: Path) -> Iterator[IO[bytes]]:
    """A file whose content ends up synced. After a failure it is gone, and takes no space."""
    try:
        with path.open("wb") as file:
            yield file
            file.flush()
            sync(file.fileno())
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def sync(descriptor: int) -> None:
    # On macOS, fsync stops at the drive's cache.
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        fcntl.fcntl(descriptor, full_sync)
    else:
        os.fsync(descriptor)


def sync_folder(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        sync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(path: Path) -> None:
    """Create a private folder and its missing parents, durably."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    # Even if it was there: whoever made it may have been killed before this step.
    with contextlib.suppress(PermissionError):
        sync_folder(path.parent)


def lock_folder(path: Path) -> IO[bytes]:
    """Own a data folder until the returned file is closed or the process ends."""
    try:
        make_folder(path)
        # What is about to be read may have been renamed into place and never synced.
        sync_folder(path)
        lock = (path / "lock").open("ab", buffering=0)
    except OSError as error:
        raise Unavailable(f"cannot use {path} as a data folder: {error.strerror}") from None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise Unavailable(f"the data folder {path} is in use by another Ostraca") from None
    _locks.add(lock)
    return lock


def _leave_locks_to_parent() -> None:
    for lock in _locks:
        lock.close()


# A forked child's copy of a lock would keep the folder taken after its owner had let go.
os.register_at_fork(after_in_child=_leave_locks_to_parent)
