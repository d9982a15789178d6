"""A seeded corpus of made-up words whose frequencies follow Zipf's law, of any size."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ostraca_cli.loadtest.workload import queries_from

# Words of these syllables are neither stop words nor changed by the English stemmer.
_SYLLABLES = [f"{consonant}{vowel}".encode() for consonant in "bfhjklmprvwz" for vowel in "aou"]
_SOURCES = 20
_TITLE_WORDS = 3
_LENGTH_SIGMA = 0.5
_LONGEST_OVER_MEAN = 10
_WORDS_PER_CHUNK = 200_000
_WORDS_FOR_QUERIES = 2_000_000
_LINE = b'{"id":"%d","title":"%b","text":"%b","source":"source-%02d","words":%d}\n'


@dataclass(frozen=True)
class Corpus:
    count: int
    mean_words: int
    vocabulary: int
    seed: int

    def chunks(self) -> Iterator[list[bytes]]:
        """Lines of JSON. A smaller corpus is the start of a larger one with the same seed."""
        spellings = _spellings(self.vocabulary)
        for_lengths, for_words, for_sources = np.random.default_rng(self.seed).spawn(3)
        per_chunk = max(1, _WORDS_PER_CHUNK // (self.mean_words + _TITLE_WORDS))
        for first in range(0, self.count, per_chunk):
            size = min(per_chunk, self.count - first)
            lengths = self._lengths(for_lengths, size)
            word_ends = np.cumsum(lengths + _TITLE_WORDS)
            ranks = _zipf(for_words, self.vocabulary, int(word_ends[-1]))
            text = spellings[ranks].tobytes().translate(None, b"\0")
            spaces = np.flatnonzero(np.frombuffer(text, np.uint8) == ord(" "))
            ends = spaces[word_ends - 1].tolist()
            rows = zip(
                range(first, first + size),
                [-1, *ends[:-1]],
                spaces[word_ends - lengths - 1].tolist(),
                ends,
                (_zipf(for_sources, _SOURCES, size) + 1).tolist(),
                lengths.tolist(),
                strict=True,
            )
            yield [
                _LINE % (id, text[before + 1 : middle], text[middle + 1 : end], source, words)
                for id, before, middle, end, source, words in rows
            ]

    def queries(self, count: int) -> Iterator[str]:
        """Runs of words from the first documents, so that each query has a hit."""
        lines = (line for chunk in self.chunks() for line in chunk)
        first = islice(lines, _WORDS_FOR_QUERIES // max(self.mean_words, 50))
        return islice(queries_from([json.loads(line)["text"] for line in first], self.seed), count)

    def _lengths(self, chance: np.random.Generator, size: int) -> NDArray[np.int64]:
        location = math.log(self.mean_words) - _LENGTH_SIGMA**2 / 2
        lengths = np.rint(chance.lognormal(location, _LENGTH_SIGMA, size)).astype(np.int64)
        return np.clip(lengths, 1, _LONGEST_OVER_MEAN * self.mean_words)


def _zipf(chance: np.random.Generator, choices: int, size: int) -> NDArray[np.int64]:
    """Ranks from 0. Rounding a draw from the density 1/x needs no table, and so no search."""
    draws = 0.5 * np.exp(chance.random(size) * math.log(2 * choices + 1))
    return np.clip(np.rint(draws).astype(np.int64), 1, choices) - 1


def _spellings(vocabulary: int) -> NDArray[np.bytes_]:
    """Each rank in syllables, as a bijective numeral, then a space. NULs pad it."""
    syllables = np.array([*_SYLLABLES, b""], "S2")
    remaining = np.arange(1, vocabulary + 1, dtype=np.int32)
    columns = []
    while remaining.any():
        columns.append(syllables[np.where(remaining > 0, (remaining - 1) % len(_SYLLABLES), -1)])
        remaining = np.maximum(remaining - 1, 0) // len(_SYLLABLES)
    columns.append(np.full(vocabulary, b" ", "S2"))
    return np.column_stack(columns).view(f"S{2 * len(columns)}").ravel()
