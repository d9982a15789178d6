"""Choosing a passage of each document, given which of its words match, and highlighting it."""

from typing import NamedTuple

import numpy as np

from ostraca_shard.index.strings import Strings
from ostraca_shard.jit import U32, Floats, Ints, Table, helper, inlined, kernel

NO_TERM = -1
_PASSAGE_BYTES = 240
# Beside the weights of a passage's distinct terms: neighbours, as in a phrase, and then repeats.
_NEIGHBOUR_BONUS = 0.02
_REPEAT_BONUS = 0.001
# Columns of a document's passage.
_VALUE, _START, _STOP, _LAST_EDGE, _SCORE = range(5)


class Marked(NamedTuple):
    values: Strings
    cuts: Ints  # Value v has the tokens [cuts[v], cuts[v + 1]).
    spans: U32
    marks: Ints  # The term that each token matches, as an index into `weights`, or NO_TERM.
    weights: Floats


def choose_passages(
    marked: Marked, owners: Ints, documents: int
) -> tuple[list[list[int]], list[int]]:
    """Return a row for each document, and the edges of all the highlights, in characters.

    A row has the value, or -1; the passage's bytes in the values' data; and where its edges end.
    """
    best, held = np.full((documents, 5), -1), np.zeros(len(marked.weights), np.int64)
    edges = np.empty(2 * len(marked.marks), np.int64)
    count = _choose(marked, owners, held, best, edges)
    return best[:, :_SCORE].tolist(), edges[:count].tolist()


@kernel
def _choose(marked: Marked, owners: Ints, held: Ints, best: Table, edges: Ints) -> int:
    """A document's best value is by its passage's score, then the longest, then the first."""
    for value in range(len(owners)):
        score, low, high = _best_matches(marked, value, held)
        row = best[owners[value]]
        if score > row[_SCORE] or (
            score == row[_SCORE] and _size(marked, value) > _size(marked, row[_VALUE])
        ):
            row[_VALUE], row[_START], row[_STOP], row[_SCORE] = value, low, high, score
    count = 0
    for document in range(len(best)):
        row = best[document]
        if row[_VALUE] >= 0:
            row[_START], row[_STOP] = _widen(marked, row[_VALUE], row[_START], row[_STOP])
            count += _highlight(marked, row[_VALUE], row[_START], row[_STOP], edges[count:])
        row[_LAST_EDGE] = count
    return count


@inlined
def _size(marked: Marked, value: int) -> int:
    size: int = marked.values.offsets[value + 1] + 0 - marked.values.offsets[value]
    return size


@inlined
def _span(marked: Marked, token: int) -> tuple[int, int]:
    return marked.spans[2 * token] + 0, marked.spans[2 * token + 1] + 0


@inlined
def _is_inside_character(marked: Marked, at: int) -> bool:
    return bool(marked.values.data[at] & 0xC0 == 0x80)


@helper
def _best_matches(marked: Marked, value: int, held: Ints) -> tuple[int, int, int]:
    """Slide over a value's matches. Returns the best score, and its first and last byte."""
    marks, weights = marked.marks, marked.weights
    first, stop = marked.cuts[value], marked.cuts[value + 1]
    best, low, high = 0.0, 0, 0
    score, left = 0.0, first
    for right in range(first, stop):
        term = marks[right]
        if term == NO_TERM:
            continue
        score += _REPEAT_BONUS if held[term] else weights[term]
        held[term] += 1
        if right > first and marks[right - 1] != NO_TERM and marks[right - 1] != term:
            score += _NEIGHBOUR_BONUS
        end = _span(marked, right)[1]
        while left < right and (
            marks[left] == NO_TERM or end - _span(marked, left)[0] > _PASSAGE_BYTES
        ):
            passed = marks[left]
            left += 1
            if passed != NO_TERM:
                held[passed] -= 1
                score -= _REPEAT_BONUS if held[passed] else weights[passed]
                if marks[left] != NO_TERM and marks[left] != passed:
                    score -= _NEIGHBOUR_BONUS
        if score > best + 1e-6:
            best, low, high = score, _span(marked, left)[0], end
    for token in range(left, stop):
        if marks[token] != NO_TERM:
            held[marks[token]] = 0
    return round(best * 1e6), low, high


@helper
def _widen(marked: Marked, value: int, low: int, high: int) -> tuple[int, int]:
    """From the matches [low, high) to a passage of whole words within their value."""
    start, stop = marked.values.offsets[value] + 0, marked.values.offsets[value + 1] + 0
    if stop - start <= _PASSAGE_BYTES:
        return start, stop
    low, high = max(low, start), max(high, start)
    left = max(start, min(low - max(0, _PASSAGE_BYTES - (high - low)) // 3, stop - _PASSAGE_BYTES))
    right = max(left + _PASSAGE_BYTES, high)
    token, last = marked.cuts[value], marked.cuts[value + 1]
    while token < last and _span(marked, token)[0] < left:
        token += 1
    if left > start:
        start = _span(marked, token)[0]
    if right < stop:
        stop = right
        while _is_inside_character(marked, stop):
            stop -= 1
        while token < last and _span(marked, token)[1] <= right:
            stop, token = _span(marked, token)[1], token + 1
    return start, stop


@helper
def _highlight(marked: Marked, value: int, start: int, stop: int, edges: Ints) -> int:
    count = 0
    for token in range(marked.cuts[value], marked.cuts[value + 1]):
        begin, end = _span(marked, token)
        if marked.marks[token] != NO_TERM and start <= begin and end <= stop:
            # Pairs of unspaced characters overlap.
            if not (count and begin <= edges[count - 1]):
                edges[count], count = begin, count + 2
            edges[count - 1] = end
    characters = 0
    for edge in range(count):
        while start < edges[edge]:
            characters += not _is_inside_character(marked, start)
            start += 1
        edges[edge] = characters
    return count
