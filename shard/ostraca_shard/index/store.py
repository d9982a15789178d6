"""Stored documents, each compressed alone against a dictionary trained on their like.

Reading one takes a microsecond, and a merge copies them without compressing them again.
"""

import threading
import weakref
from collections.abc import Sequence
from functools import cached_property

import zstandard

_LARGEST_DICTIONARY = 112_000
_SMALLEST_DICTIONARY = 8_000
_SAMPLE_BYTES_PER_BYTE = 16
_FORMAT = zstandard.FORMAT_ZSTD1_MAGICLESS
_PARAMETERS = zstandard.ZstdCompressionParameters.from_level(
    3, format=_FORMAT, write_dict_id=False, write_content_size=True
)


class Codec:
    """Use `codec_for`, so that segments with the same dictionary share one."""

    def __init__(self, dictionary: bytes) -> None:
        self.dictionary = dictionary
        self._prepared = zstandard.ZstdCompressionDict(dictionary) if dictionary else None
        # A zstd context serves one thread at a time.
        self._contexts = threading.local()

    @cached_property
    def _digested(self) -> zstandard.ZstdCompressionDict | None:
        """Or each call would digest it anew, which costs as much as the rest of a small commit."""
        if not self.dictionary:
            return None
        digested = zstandard.ZstdCompressionDict(self.dictionary)
        digested.precompute_compress(compression_params=_PARAMETERS)
        return digested

    def compress(self, docs: list[bytes]) -> list[bytes]:
        """The items are buffers, which can be measured and joined as bytes can."""
        if not hasattr(self._contexts, "compressor"):
            self._contexts.compressor = zstandard.ZstdCompressor(
                dict_data=self._digested, compression_params=_PARAMETERS
            )
        if len(docs) == 1:  # The call below first sets up a context of its own.
            return [self._contexts.compressor.compress(docs[0])]
        # One call, since each gives up the GIL and must then wait for it behind the searches.
        return list(self._contexts.compressor.multi_compress_to_buffer(docs))

    def decompressor(self) -> zstandard.ZstdDecompressor:
        if not hasattr(self._contexts, "decompressor"):
            self._contexts.decompressor = zstandard.ZstdDecompressor(self._prepared, format=_FORMAT)
        decompressor: zstandard.ZstdDecompressor = self._contexts.decompressor
        return decompressor

    def is_outgrown_by(self, raw_bytes: int) -> bool:
        """Whether this much text could train a dictionary that is worth recompressing for."""
        size, present = _dictionary_size(raw_bytes), len(self.dictionary)
        return size >= max(_SMALLEST_DICTIONARY, 2 * present)

    def retrained(self, docs: Sequence[bytes]) -> Codec:
        """Return a codec that suits these documents: this one, unless they have outgrown it."""
        raw_bytes = sum(map(len, docs))
        if not self.is_outgrown_by(raw_bytes):
            return self
        size = _dictionary_size(raw_bytes)
        step = max(1, raw_bytes // (size * _SAMPLE_BYTES_PER_BYTE))
        samples: list[bytes | bytearray | memoryview] = [doc[:size] for doc in docs[::step]]
        try:
            trained = zstandard.train_dictionary(size, samples, k=200, d=8, f=18, accel=4)
        except zstandard.ZstdError:
            return self  # Too few documents to learn from; ones that large need no dictionary.
        # Repetitive text fills less than was asked. Padding shows the size that was tried.
        return codec_for(trained.as_bytes().ljust(size, b" "))


_codecs: weakref.WeakValueDictionary[bytes, Codec] = weakref.WeakValueDictionary()


def codec_for(dictionary: bytes) -> Codec:
    return _codecs.get(dictionary) or _codecs.setdefault(dictionary, Codec(dictionary))


def _dictionary_size(raw_bytes: int) -> int:
    return min(_LARGEST_DICTIONARY, raw_bytes // _SAMPLE_BYTES_PER_BYTE)
