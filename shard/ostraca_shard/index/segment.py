"""A segment: an immutable inverted index over some documents, in memory or mapped from a file.

Its documents are numbered from the shortest to the longest. So a search meets the best-scoring
ones first, and the first document of any range bounds the scores of all that follow.
"""

import io
import mmap
import struct
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import numpy as np
import xxhash
from numpy.typing import NDArray

from ostraca_core import files
from ostraca_core.errors import Damaged
from ostraca_core.hashing import Span
from ostraca_shard.index import layout
from ostraca_shard.index.store import Codec, codec_for
from ostraca_shard.index.strings import Strings, given_string, sort_key
from ostraca_shard.jit import U32, Bytes, Ints, Offsets, kernel
from ostraca_shard.memory import address_of

_KIND = b"OSEG"
# Each section's offset and size, then the block shift and the documents' uncompressed size.
_DIRECTORY = struct.Struct(f"<{2 * layout.STORED_SECTIONS + 2}q")
_FOOTER_BYTES = _DIRECTORY.size + files.CHECKSUM.size
# A mapping holds a file descriptor, which a thousand small indexes could not each afford.
_SMALLEST_MAPPED = 256 * 1024
_DERIVED_BYTES_PER_DOCUMENT = 64
_DERIVED_ENTRIES = 256


class Segment:
    def __init__(self, content: bytes | mmap.mmap, codec: Codec | None = None) -> None:
        self._content = content
        self.size = len(content)
        self.path: Path | None = None
        (self.checksum,) = files.CHECKSUM.unpack(content[-files.CHECKSUM.size :])
        *self._places, self.shift, self.raw_bytes = _DIRECTORY.unpack_from(
            content, self.size - _FOOTER_BYTES
        )
        self._bytes = np.frombuffer(content, np.uint8)
        self.lengths = self._numbers(layout.LENGTHS)
        self.posting_offsets = self._numbers(layout.POSTING_OFFSETS)
        self.id_hashes = self._numbers(layout.ID_HASHES)
        self.id_hash_docs = self._numbers(layout.ID_HASH_DOCS)
        self.terms, self.ids, self.docs = map(
            self._strings, (layout.TERMS, layout.IDS, layout.DOCS)
        )
        self.count = len(self.lengths)
        self.term_count = len(self.posting_offsets) - 1
        self.codec = codec or codec_for(self._section(layout.DICTIONARY).tobytes())

        # Deletions are numbered from 1 as they happen, and a snapshot is just how many it sees.
        # Nothing is copied, and the zeroed pages cost no memory until they are written.
        self.death_order = np.zeros(self.count + 2, np.uint32)
        self.death_log = np.zeros(self.count + 2, np.uint32)
        self._dead_frequencies = np.zeros(self.term_count + 1, np.int64)

        firsts = self.lengths[:: 1 << layout.RUN_SHIFT]
        self._length_runs = np.zeros(len(firsts) + 2, np.uint32)
        self._length_runs[: len(firsts) - 1] = firsts[:-1] * (firsts[:-1] == firsts[1:])

        row = np.array(self._places, np.int64)
        row[::2] += address_of(self._bytes)
        transient = (self._length_runs, self.death_order, self.death_log, self._dead_frequencies)
        places = [number for array in transient for number in (address_of(array), array.nbytes)]
        self.table = np.array([[*row.tolist(), *places, self.shift, 0]], np.int64)  # None deleted.
        self._derived: OrderedDict[Hashable, tuple[NDArray[Any], ...]] = OrderedDict()
        self._derived_bytes = 0
        self._derived_lock = threading.Lock()

    @classmethod
    def open(cls, path: Path, checksum: int) -> Segment:
        """Verify every byte first, since kernels trust what they read."""
        try:
            with path.open("rb") as file:
                files.check_preamble(path, file.read(files.PREAMBLE.size), _KIND)
                size = file.seek(0, io.SEEK_END)
                file.seek(0)
                digest = xxhash.xxh3_64()
                while (left := size - files.CHECKSUM.size - file.tell()) > 0:
                    digest.update(file.read(min(left, 1 << 20)))
                if digest.intdigest() != checksum or file.read() != files.CHECKSUM.pack(checksum):
                    raise Damaged(f"{path} is damaged: its checksum does not match")
        except FileNotFoundError:
            raise Damaged(f"{path} is missing") from None
        return cls.load(path)

    @classmethod
    def load(cls, path: Path) -> Segment:
        """Open a file that this process has just written or verified."""
        with path.open("rb") as file:
            if path.stat().st_size < _SMALLEST_MAPPED:
                segment = cls(file.read())
            else:
                segment = cls(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        segment.path = path
        return segment

    def document(self, doc: int) -> bytes:
        return self.codec.decompressor().decompress(self.docs.item(doc))

    def content(self, offset: int, size: int) -> bytes:
        """Part of the file, even once a merge has deleted it."""
        return self._content[offset : offset + size]

    def docs_in(self, span: Span) -> U32:
        """The documents, live or not, whose ids hash into a range."""
        low = self.id_hashes.searchsorted(np.uint32(span.first), "left")
        return self.id_hash_docs[low : self.id_hashes.searchsorted(np.uint32(span.last), "right")]

    def derived[Derived: tuple[NDArray[Any], ...]](
        self, key: Hashable, compute: Callable[[], Derived]
    ) -> Derived:
        """Keep recent arrays worked out from this segment's content, such as a field's column."""
        with self._derived_lock:
            if key in self._derived:
                self._derived.move_to_end(key)
                return cast(Derived, self._derived[key])
        value = compute()
        with self._derived_lock:
            if self._derived.setdefault(key, value) is value:
                self._derived_bytes += sum(array.nbytes for array in value)
            budget = _DERIVED_BYTES_PER_DOCUMENT * self.count + self.size // 8
            while len(self._derived) > _DERIVED_ENTRIES or self._derived_bytes > budget:
                _, evicted = self._derived.popitem(last=False)
                self._derived_bytes -= sum(array.nbytes for array in evicted)
        return value

    def release_pages(self) -> None:
        """Stop counting the file's cached pages against this process, until next they are read."""
        if isinstance(self._content, mmap.mmap):
            self._content.madvise(mmap.MADV_DONTNEED)

    def _section(self, number: int) -> NDArray[np.uint8]:
        offset, size = self._places[2 * number : 2 * number + 2]
        return self._bytes[offset : offset + size]

    def _numbers(self, number: int) -> U32:
        return self._section(number).view(np.uint32)

    def _strings(self, number: int) -> Strings:
        return Strings(self._bytes[self._places[2 * number] :], self._numbers(number + 1))


class LiveSegment(NamedTuple):
    """A segment as one snapshot sees it."""

    segment: Segment
    dead: int
    words: int  # The sum of the live documents' lengths.

    @classmethod
    def whole(cls, segment: Segment) -> LiveSegment:
        return cls(segment, 0, int(segment.lengths.sum(dtype=np.int64)))

    @property
    def documents(self) -> int:
        return self.segment.count - self.dead

    @property
    def live_bytes(self) -> int:
        return self.segment.size * self.documents // self.segment.count

    def is_live(self, docs: NDArray[np.integer[Any]] | slice) -> NDArray[np.bool_]:
        order = self.segment.death_order[: self.segment.count][docs]
        live: NDArray[np.bool_] = (order == 0) | (order > self.dead)
        return live

    def without(self, docs: NDArray[np.integer[Any]]) -> LiveSegment:
        """Delete distinct live documents. Only the shard's writer may, on its newest snapshot."""
        segment, dead = self.segment, self.dead + len(docs)
        segment.death_log[self.dead : dead] = docs
        segment.death_order[docs] = np.arange(self.dead + 1, dead + 1)
        return LiveSegment(
            segment, dead, self.words - int(segment.lengths[docs].sum(dtype=np.int64))
        )


class SegmentWriter:
    """Streams a segment out. Call each `write_` method once, in order, and then `finish`."""

    def __init__(self, sink: IO[bytes]) -> None:
        self._sink = sink
        self._digest = xxhash.xxh3_64()
        self._size = 0
        self._places: list[int] = []
        self._put(files.preamble(_KIND))

    def write_terms(self, packed: Iterable[tuple[NDArray[np.uint8], Ints]]) -> NDArray[np.bool_]:
        """Take packed posting lists, a chunk at a time. Returns which of them are not empty."""
        start, ends = self._size, [np.zeros(1, np.int64)]
        for data, chunk_ends in packed:
            ends.append(chunk_ends + (self._size - start))
            self._put(data.data)
        self._close_section(start)
        offsets = np.concatenate(ends)
        kept = offsets[1:] > offsets[:-1]
        self._write_numbers(np.append(0, offsets[1:][kept]))
        return kept

    def write_dictionary(self, terms: Strings) -> None:
        self._write_strings([terms])
        samples = np.empty(-(-(len(terms.offsets) - 1) // layout.SAMPLE_EVERY), np.int64)
        _sample_terms(*terms, samples)
        self._write_section(samples.data)

    def write_documents(
        self, lengths: U32, ids: Strings, hashes: U32, docs: Iterable[Strings]
    ) -> None:
        self._write_numbers(lengths)
        self._write_strings([ids])
        by_hash = np.argsort(hashes)
        self._write_numbers(hashes[by_hash])
        self._write_numbers(by_hash)
        self._write_strings(docs)

    def finish(self, dictionary: bytes, shift: int, raw_bytes: int) -> None:
        self._write_section(dictionary)
        self._put(_DIRECTORY.pack(*self._places, shift, raw_bytes))
        self._sink.write(files.CHECKSUM.pack(self._digest.intdigest()))

    def _write_strings(self, chunks: Iterable[Strings]) -> None:
        start, offsets = self._size, [np.zeros(1, np.int64)]
        for strings in chunks:
            offsets.append(strings.offsets[1:].astype(np.int64) + (self._size - start))
            self._put(strings.content().data)
        self._close_section(start)
        self._write_numbers(np.concatenate(offsets))

    def _write_numbers(self, numbers: NDArray[np.integer[Any]]) -> None:
        self._write_section(numbers.astype(np.uint32, copy=False).data)

    def _write_section(self, data: bytes | memoryview) -> None:
        start = self._size
        self._put(data)
        self._close_section(start)

    def _close_section(self, start: int) -> None:
        if self._size - start > 0xFFFFFFFF:
            raise OverflowError("a segment's section outgrew its 32-bit offsets")
        self._places += (start, self._size - start)
        self._put(bytes(-self._size % 8))

    def _put(self, data: bytes | memoryview) -> None:
        self._digest.update(data)
        self._size += self._sink.write(data)


@kernel
def _sample_terms(data: Bytes, offsets: Offsets, samples: Ints) -> None:
    terms = Strings(data, offsets)
    for number in range(len(samples)):
        samples[number] = sort_key(given_string(terms, number * layout.SAMPLE_EVERY), 0)
