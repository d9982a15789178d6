"""Streams a source as blocks of bytes, so that memory does not grow with the file."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Generator, Iterator
from compression import zstd
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from typing import IO, Any

from ostraca_core.limits import DOCUMENT_BYTES

from .results import BadFileError, NoTextError
from .source import Source

type Blocks = Iterator[bytes]

# A block and the records parsed from it should fit in the processor's cache.
BLOCK_BYTES = 64 * 2**10
HEAD_BYTES = 2**20

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_DECOMPRESSOR_BY_SIGNATURE: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
    rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18": zstd.open,
}


class _CountingReader(io.RawIOBase):
    """Keeps `Source.bytes_read` up to date from underneath the decompressor."""

    def __init__(self, file: IO[bytes], source: Source) -> None:
        self._file = file
        self._source = source
        source.bytes_read = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._source.bytes_read += len(data)
        return len(data)


def read_blocks(source: Source) -> Generator[bytes]:
    """Yields the source's content, decompressed if its first bytes say that it is compressed."""
    try:
        with _open(source) as file:
            stream = io.BufferedReader(_CountingReader(file, source))
            for signature, decompressor in _DECOMPRESSOR_BY_SIGNATURE.items():
                if re.match(signature, stream.peek()):
                    stream = decompressor(stream)
                    break
            while block := stream.read1(BLOCK_BYTES):
                yield block
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        raise BadFileError(f"damaged or cut short: {error}") from error


def _open(source: Source) -> AbstractContextManager[IO[bytes]]:
    if source.is_stdin:
        return nullcontext(sys.stdin.buffer)
    try:
        return open(source.path or source.reached_as, "rb")
    except OSError as error:
        # A stray unreadable file should not fail its whole folder.
        raise (BadFileError if source.named else NoTextError)(error.strerror) from error


def peek(blocks: Blocks) -> tuple[bytes, Blocks]:
    """Returns the first `HEAD_BYTES` or a little more, and all the blocks again."""
    taken: list[bytes] = []
    size = 0
    try:
        while size <= HEAD_BYTES and (block := next(blocks, None)) is not None:
            taken.append(block)
            size += len(block)
    except BadFileError as error:
        if not taken:
            raise
        blocks = _failing(error)  # the records before the damage are still good
    return b"".join(taken), chain(taken, blocks)


def _failing(error: Exception) -> Blocks:
    yield from ()
    raise error


class BoundedBuffer:
    """Collects the pieces of one record, and only counts those past the document limit."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []
        self.size = 0

    @property
    def overflowed(self) -> bool:
        return self.size > DOCUMENT_BYTES

    def add(self, piece: bytes) -> None:
        self.size += len(piece)
        if not self.overflowed:
            self._pieces.append(piece)

    def take(self) -> bytes | None:
        """Empties the buffer and returns its content, or None if that was too large."""
        content = None if self.overflowed else b"".join(self._pieces)
        self._pieces.clear()
        self.size = 0
        return content


def line_groups(blocks: Blocks) -> Iterator[list[bytes] | None]:
    """Yields whole lines a block at a time, and None in place of a line that is too large."""
    unfinished = BoundedBuffer()
    for block in chain(blocks, [b"\n"]):
        line_end, newline, rest = block.partition(b"\n")
        unfinished.add(line_end)
        if not newline:
            continue
        lines = io.BytesIO(rest).readlines()  # twice as fast as bytes.split
        first = unfinished.take()
        if lines and not rest.endswith(b"\n"):
            unfinished.add(lines.pop())
        if first is None:
            yield None
        else:
            lines.insert(0, first + newline)
        yield lines
