"""From field values to a stream of numbered terms. Python analyzes only words never seen before."""

import time
from itertools import chain
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ostraca_core.analysis.analyzer import Analysis
from ostraca_core.analysis.splitting import CLASSES, split_words
from ostraca_core.terms import FIRST_WORD
from ostraca_shard.index.fields import EXACT, Column
from ostraca_shard.index.reading import take_strings
from ostraca_shard.index.strings import Strings, chunk, compare, piece
from ostraca_shard.jit import U32, Buffer, Bytes, Ints, inlined, kernel
from ostraca_shard.memory import (
    SLACK,
    Region,
    as_bytes,
    byte_at,
    choose,
    prefetch,
    unsigned,
    word_at,
)

_CLASSES = as_bytes(CLASSES)
_MULTIPLIER = -0x61C8864680B583EB  # 2**64 over the golden ratio.
_FULL = -1
_FIRST_CAPACITY = 1 << 12
_LARGEST_KEPT = 1 << 18
_BYTES_PER_WORD = 24
_TOKENS_AT_ONCE = 64
_KEPT_SECONDS = 10.0


class Tokens(NamedTuple):
    values: Strings  # Column after column.
    columns: Ints  # Which one each value is from.
    weights: Ints  # Of each value.
    ends: Ints  # Of each value's tokens.
    stream: U32  # Each token's index into `terms`.
    spans: U32  # Each token's start and end in the values' data.
    terms: Strings  # One for each distinct spelling; empty if the analyzer removes it.


class _Words(NamedTuple):
    """An open-addressing hash table. A word of up to 8 bytes is compared without leaving it."""

    slots: Ints  # Pairs: the word's first chunk; then its size << 32 | its number + 1.
    spellings: Buffer
    offsets: U32
    places: U32  # A word's index + 1 among those of the present batch, or 0.
    used: Ints  # The reverse.


class _Vocabulary:
    """The words met so far, and their terms. It starts afresh when full."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self.count, self.used_at = capacity, 0, 0.0
        spellings = np.empty(_BYTES_PER_WORD * capacity + SLACK, np.uint8)
        offsets, places, term_offsets = np.zeros((3, capacity + 1), np.uint32)
        slots, used = np.zeros(4 * capacity, np.int64), np.empty(capacity + 1, np.int64)
        self.words = _Words(slots, spellings, offsets, places, used)
        self.terms = Strings(np.empty_like(spellings), term_offsets)

    def analyze_up_to(self, count: int, analysis: Analysis) -> None:
        words = Strings(self.words.spellings, self.words.offsets).items(self.count, count)
        new = Strings.of([word if word < FIRST_WORD else analysis.term_of(word) for word in words])
        data, offsets = self.terms
        start = int(offsets[self.count])
        if start + len(new.data) > len(data):  # Folding can lengthen words.
            data = np.resize(data, 2 * (start + len(new.data)))
        data[start : start + len(new.data)] = new.data
        offsets[self.count : count + 1] = new.offsets + start
        self.terms, self.count = Strings(data, offsets), count


# A thread takes one for as long as it tokenizes, so none waits for another.
_idle: WeakKeyDictionary[Analysis, list[_Vocabulary]] = WeakKeyDictionary()


def forget_unused_words() -> None:
    """After a bulk load they take tens of megabytes, which searching does not need."""
    for analysis, idle in _idle.items():
        # The whole list goes, since another thread may be taking from it.
        if idle and all(each.used_at + _KEPT_SECONDS <= time.monotonic() for each in idle):
            _idle.pop(analysis, None)


def tokenize(columns: list[Column], analysis: Analysis) -> Tokens:
    """Split each value into words, unless its weight is EXACT: that one is a term as it is."""
    counts = [len(column.sizes) for column in columns]
    sizes = chain.from_iterable(column.sizes for column in columns)
    values = Strings.cut([column.content for column in columns], sizes, sum(counts))
    of_column = np.arange(len(columns)).repeat(np.array(counts, np.int64))
    weights = np.array([column.weight for column in columns], np.int64)[of_column]
    # Untouched pages cost nothing, so these are sized for the worst case.
    stream, spans = np.empty(len(values.data), np.uint32), np.empty(2 * len(values.data), np.uint32)
    ends = np.empty(len(weights), np.int64)

    idle = _idle.setdefault(analysis, [])
    try:
        vocabulary = idle.pop()
    except IndexError:
        vocabulary = _Vocabulary(_FIRST_CAPACITY)
    while True:
        words = vocabulary.words
        count, used = _tokenize(
            values, weights, _CLASSES, words, vocabulary.count, stream, spans, ends
        )
        if count != _FULL:
            break
        grows = vocabulary.capacity < _LARGEST_KEPT or not vocabulary.count
        vocabulary = _Vocabulary(vocabulary.capacity * (4 if grows else 1))
    if count > vocabulary.count:
        vocabulary.analyze_up_to(count, analysis)
    terms = take_strings(vocabulary.terms, words.used[:used])
    if vocabulary.capacity <= _LARGEST_KEPT and len(idle) < 2:
        vocabulary.used_at = time.monotonic()
        idle.append(vocabulary)
    tokens = ends[-1] if len(ends) else 0
    return Tokens(values, of_column, weights, ends, stream[:tokens], spans[: 2 * tokens], terms)


@kernel
def _tokenize(
    values: Strings,
    weights: Ints,
    classes: Bytes,
    words: _Words,
    known: int,
    stream: U32,
    spans: U32,
    ends: Ints,
) -> tuple[int, int]:
    """Return how many words are now known, or _FULL, and how many of them the values use."""
    text, count, used = values.data, 0, 0
    for value in range(len(ends)):
        begin, end = values.offsets[value] + 0, values.offsets[value + 1] + 0
        if weights[value] == EXACT:
            spans[2 * count], spans[2 * count + 1] = begin, end
            count += 1
        else:
            count += split_words(text, begin, end, classes, spans[2 * count :]) // 2  # type: ignore[arg-type]
        ends[value] = count
    for first in range(0, count, _TOKENS_AT_ONCE):
        # Their slots are asked for first, so that the waits for memory overlap.
        group = range(first, min(first + _TOKENS_AT_ONCE, count))
        for token in group:
            slot = _hash(_word(text, spans, token)) & len(words.slots) // 2 - 1
            prefetch(piece(words.slots, 16 * slot, 16 * slot + 1), 1)  # type: ignore[arg-type]
            stream[unsigned(token)] = slot
        for token in group:
            number = _intern(words, known, _word(text, spans, token), stream[unsigned(token)] + 0)
            if number == _FULL:
                return _FULL, 0
            known += number == known
            stream[unsigned(token)] = number
    for token in range(count):
        word = stream[unsigned(token)]
        place = words.places[word] + 0
        words.used[unsigned(used)] = word
        used += place == 0
        place = choose(place == 0, used, place)
        words.places[word], stream[unsigned(token)] = place, place - 1
    for place in range(used):
        words.places[words.used[place]] = 0
    return known, used


@inlined
def _word(text: Bytes, spans: U32, token: int) -> Region:
    return piece(text, spans[unsigned(2 * token)] + 0, spans[unsigned(2 * token + 1)] + 0)


@inlined
def _hash(word: Region) -> int:
    """Most words are within sixteen bytes, which take no branch."""
    last = word_at(word, max(word.size - 8, 0))
    mixed = chunk(word, 0) * _MULTIPLIER
    for offset in range(8, word.size - 8, 8):
        mixed = (mixed ^ mixed >> 32 ^ word_at(word, offset)) * _MULTIPLIER
    mixed = (mixed ^ mixed >> 32 ^ choose(word.size > 8, last, 0)) * _MULTIPLIER
    return (mixed ^ mixed >> 32) * _MULTIPLIER >> 32


@inlined
def _intern(words: _Words, known: int, word: Region, slot: int) -> int:
    """Return the word's number: `known` if it is new, or _FULL if there is no room for it."""
    slots, spellings, offsets = words.slots, words.spellings, words.offsets
    first, mask = chunk(word, 0), len(slots) // 2 - 1
    while slots[unsigned(2 * slot + 1)]:
        entry: int = slots[unsigned(2 * slot + 1)]
        if slots[unsigned(2 * slot)] == first and entry >> 32 == word.size:
            number = (entry & 0xFFFFFFFF) - 1
            if word.size <= 8:
                return number
            if not compare(word, piece(spellings, offsets[number] + 0, offsets[number + 1] + 0)):
                return number
        slot = (slot + 1) & mask
    start = offsets[known] + 0
    if known == len(words.used) - 1 or start + word.size + SLACK > len(spellings):
        return _FULL
    for at in range(word.size):
        spellings[start + at] = byte_at(word, at)
    offsets[known + 1] = start + word.size
    slots[2 * slot], slots[2 * slot + 1] = first, word.size << 32 | known + 1
    return known
