"""From field values to a stream of numbered words, so that Python sees each distinct word once."""

from typing import NamedTuple

import numpy as np

from ostraca_core.analysis.splitting import CLASSES, split_words
from ostraca_shard.index.fields import EXACT
from ostraca_shard.index.strings import Strings, chunk, compare, piece
from ostraca_shard.jit import U32, Bytes, Ints, kernel
from ostraca_shard.memory import as_bytes, unsigned

_CLASSES = as_bytes(CLASSES)
_MULTIPLIER = -0x61C8864680B583EB  # 2**64 over the golden ratio.
_FULL = -1


class Tokens(NamedTuple):
    words: list[bytes]  # Distinct, as spelled.
    stream: U32  # Indexes into `words`.
    spans: U32  # The start and end of each token in the values' data.
    ends: Ints  # Of each value's tokens.


class _Vocabulary(NamedTuple):
    """An open-addressing hash table. A word of up to 8 bytes is compared without leaving it."""

    slots: Ints  # Pairs: the word's first chunk; then its size << 32 | its number + 1.
    starts: U32  # Where each word first occurs.
    stops: U32


def tokenize(values: Strings, weights: Ints) -> Tokens:
    """Split each value into words, unless its weight is EXACT: that one is a token as it is."""
    size = len(values.data)
    # Untouched pages cost nothing, so these are sized for the worst case.
    stream, spans = np.empty(size, np.uint32), np.empty(2 * size, np.uint32)
    ends = np.empty(len(weights), np.int64)
    capacity = 1 << min(size // 24 + 16, 1 << 18).bit_length()
    while True:
        places = (np.empty(capacity // 2, np.uint32) for _ in range(2))
        vocabulary = _Vocabulary(np.zeros(2 * capacity, np.int64), *places)
        distinct = _tokenize(values, weights, _CLASSES, vocabulary, stream, spans, ends)
        if distinct != _FULL:
            break
        capacity *= 4
    cuts = map(slice, vocabulary.starts[:distinct].tolist(), vocabulary.stops[:distinct].tolist())
    count = ends[-1] if len(ends) else 0
    words = list(map(values.data.tobytes().__getitem__, cuts))
    return Tokens(words, stream[:count], spans[: 2 * count], ends)


@kernel
def _tokenize(
    values: Strings,
    weights: Ints,
    classes: Bytes,
    vocabulary: _Vocabulary,
    stream: U32,
    spans: U32,
    ends: Ints,
) -> int:
    """Return the number of distinct words, or _FULL if the vocabulary is too small."""
    text, (slots, starts, stops) = values.data, vocabulary
    mask = len(slots) // 2 - 1
    count = distinct = 0
    for value in range(len(ends)):
        begin, end = values.offsets[value] + 0, values.offsets[value + 1] + 0
        if weights[value] == EXACT:
            spans[2 * count], spans[2 * count + 1] = begin, end
            found = 1
        else:
            found = split_words(text, begin, end, classes, spans[2 * count :]) // 2  # type: ignore[arg-type]
        for token in range(count, count + found):
            start, stop = spans[unsigned(2 * token)] + 0, spans[unsigned(2 * token + 1)] + 0
            word = piece(text, start, stop)
            first = chunk(word, 0)
            mixed = first * _MULTIPLIER
            for offset in range(8, word.size, 8):
                mixed = (mixed ^ mixed >> 32 ^ chunk(word, offset)) * _MULTIPLIER
            slot = (mixed ^ mixed >> 32) * _MULTIPLIER >> 32 & mask
            while True:
                entry = slots[unsigned(2 * slot + 1)]
                number = (entry & 0xFFFFFFFF) - 1
                if entry == 0:
                    if distinct == len(starts):
                        return _FULL
                    number, distinct = distinct, distinct + 1
                    slots[2 * slot], slots[2 * slot + 1] = first, word.size << 32 | distinct
                    starts[number], stops[number] = start, stop
                    break
                if slots[unsigned(2 * slot)] == first and entry >> 32 == word.size:  # noqa: SIM102
                    if word.size <= 8 or not compare(
                        word, piece(text, starts[number] + 0, stops[number] + 0)
                    ):
                        break
                slot = (slot + 1) & mask
            stream[unsigned(token)] = number
        count += found
        ends[value] = count
    return distinct
