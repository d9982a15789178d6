"""Writing and reading a backup, whose format docs/cli.md specifies."""

import contextlib
import fcntl
import os
import struct
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

import msgspec
import xxhash
import zstandard
from google.protobuf import json_format

from ostraca_core import files, limits
from ostraca_core.errors import Damaged, InvalidRequest
from ostraca_core.schema import Schema
from ostraca_protos import ostraca_pb2 as pb

_KIND = b"OBAK"
# Apart from the data folders' version: a backup must outlive a change to those.
_VERSION = 1
_SIZE = struct.Struct("<I")
_FRAME_BYTES = limits.MIB
_LARGEST_FRAME_BYTES = 2 * limits.DOCUMENT_BYTES
_PREFIX = ".ostraca-"


def write_backup(path: Path, name: str, schema: Schema, docs: Iterable[dict[str, Any]]) -> None:
    described = json_format.MessageToDict(schema.to_wire(), preserving_proto_field_name=True)
    header = msgspec.json.encode({"name": name, "schema": described})
    payloads = map(zstandard.ZstdCompressor().compress, chain([header], _as_lines(docs)))
    with _replacing(path) as file:
        file.write(files.PREAMBLE.pack(_KIND, _VERSION))
        checksum = 0
        for payload in chain(payloads, [b""]):
            frame = _SIZE.pack(len(payload)) + payload
            checksum = xxhash.xxh3_64_intdigest(frame, checksum)
            file.write(frame + files.CHECKSUM.pack(checksum))


def _as_lines(docs: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    encoder, lines = msgspec.json.Encoder(), bytearray()
    for doc in docs:
        encoder.encode_into(doc, lines, -1)
        lines += b"\n"
        if len(lines) >= _FRAME_BYTES:
            yield bytes(lines)
            lines.clear()
    if lines:
        yield bytes(lines)


@contextlib.contextmanager
def _replacing(given: Path) -> Iterator[IO[bytes]]:
    """The file keeps its old content until all of the new is on disk."""
    path = Path(os.path.realpath(given))
    if given.exists() and not given.is_file():
        raise InvalidRequest(f"cannot write a backup to {given}: it is not a regular file")
    try:
        _remove_abandoned(path.parent)
        descriptor, temporary = tempfile.mkstemp(files.TEMPORARY_SUFFIX, _PREFIX, path.parent)
        try:
            with open(descriptor, "wb") as file:
                with contextlib.suppress(OSError):  # Without locks, nothing is removed either.
                    fcntl.flock(file, fcntl.LOCK_EX)
                yield file
                file.flush()
                files.sync(descriptor)
                os.replace(temporary, path)
        finally:
            Path(temporary).unlink(missing_ok=True)
        files.sync_folder(path.parent)
    except OSError as error:
        raise InvalidRequest(f"cannot write a backup to {given}: {error.strerror}") from None


def _remove_abandoned(folder: Path) -> None:
    """What killed backups left. A live one locks its file before it writes the first byte."""
    for path in folder.glob(f"{_PREFIX}*{files.TEMPORARY_SUFFIX}"):
        with contextlib.suppress(OSError):
            if path.is_file() and path.stat().st_size:
                with path.open("rb") as file:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    path.unlink()


class BackupReader:
    """Nothing is decoded before its checksum has matched."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.bytes_read = 0
        if file.read(len(_KIND)) != _KIND:
            raise Damaged(f"{file.name} is not an Ostraca backup, or its start is damaged")
        (version,) = _SIZE.unpack(self._read(_SIZE.size))
        if version != _VERSION:
            raise Damaged(
                f"{file.name} has backup format {version}, and this release reads format "
                f"{_VERSION}: upgrade Ostraca, unless the file is damaged"
            )
        self._payloads = self._read_frames()
        with self._decoding():
            header = msgspec.json.decode(next(self._payloads, b""))
            self.name = str(header["name"])
            self.schema = Schema.from_wire(json_format.ParseDict(header["schema"], pb.Schema()))

    def batches(self) -> Iterator[list[dict[str, Any]]]:
        with self._decoding():
            yield from map(msgspec.json.Decoder().decode_lines, self._payloads)

    def _read_frames(self) -> Iterator[bytes]:
        checksum = 0
        while True:
            head = self._read(_SIZE.size)
            (size,) = _SIZE.unpack(head)
            if size > _LARGEST_FRAME_BYTES:
                raise self._damaged("a frame's size is impossible")
            payload = self._read(size)
            checksum = xxhash.xxh3_64_intdigest(head + payload, checksum)
            if self._read(files.CHECKSUM.size) != files.CHECKSUM.pack(checksum):
                raise self._damaged("a checksum does not match")
            if not payload:
                break
            yield zstandard.decompress(payload)
        if self._file.read(1):
            raise self._damaged("it goes on after its end")

    def _read(self, size: int) -> bytes:
        data = self._file.read(size)
        if len(data) < size:
            raise Damaged(f"{self._file.name} is truncated or damaged: it ends too early")
        self.bytes_read += size
        return data

    @contextlib.contextmanager
    def _decoding(self) -> Iterator[None]:
        """Only a file that another program wrote can pass its checksums and fail here."""
        try:
            yield
        except (
            ValueError,
            LookupError,
            TypeError,
            msgspec.DecodeError,
            json_format.ParseError,
            zstandard.ZstdError,
        ) as error:
            raise self._damaged(f"a frame cannot be decoded ({error})") from None

    def _damaged(self, reason: str) -> Damaged:
        return Damaged(f"{self._file.name} is damaged: {reason}")
