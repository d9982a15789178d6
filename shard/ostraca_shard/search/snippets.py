"""The passage of each hit that best matches its query, found by analyzing the text again."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from ostraca_core.analysis.analyzer import analysis_for
from ostraca_core.schema import Schema
from ostraca_core.terms import LAST
from ostraca_protos.ostraca_pb2 import Snippet
from ostraca_shard.index.fields import EXACT, FieldValues
from ostraca_shard.index.reading import take_strings
from ostraca_shard.index.strings import sort_strings
from ostraca_shard.index.tokens import Tokens, tokenize
from ostraca_shard.jit import U32, Floats, Ints, Table, helper, kernel

_NO_TERM = -1
_LAST_KEY = 1 << 62
_PASSAGE_BYTES = 240
# Beside the weights of a passage's distinct terms: neighbours, as in a phrase, and then repeats.
_NEIGHBOUR_BONUS = 0.02
_REPEAT_BONUS = 0.001


class Sought(NamedTuple):
    """A term of a query: the indexed words that it stands for, and any prefix of more."""

    words: list[bytes]
    prefix: bytes | None
    weight: float


def make_snippets(
    schema: Schema,
    ids: list[bytes],
    docs: list[bytes],
    queries: list[int],
    sought: Mapping[int, list[Sought]],
) -> list[Snippet]:
    """Each document is a hit for the query beside it. All are analyzed together."""
    fields = FieldValues(schema)
    fields.extend(list(map(bytes.decode, ids)), docs)
    columns = [column for column in fields.columns if column.weight != EXACT]
    tokens = tokenize(columns, analysis_for(schema.analyzer))
    owners = np.fromiter(chain.from_iterable(column.owners for column in columns), np.int64)
    token_cuts, offsets = np.append(0, tokens.ends), tokens.values.offsets
    marks, weights = _mark(
        tokens, np.array(queries)[owners].repeat(np.diff(token_cuts)), queries, sought
    )
    matched = np.flatnonzero(marks != _NO_TERM)
    sizes = np.diff(offsets).astype(np.int64)
    best, held = np.full((len(docs), 5), -1), np.zeros(len(weights), np.int64)
    _choose(
        owners,
        sizes,
        matched.searchsorted(token_cuts),
        matched,
        marks,
        tokens.spans,
        weights,
        held,
        best,
    )

    # As memory views, which Python reads several times faster than arrays.
    text, origins = tokens.values.data.data, offsets.data
    starts, ends = tokens.spans[::2].data, tokens.spans[1::2].data
    matches, names = matched.data, [column.term[1:].decode() for column in columns]
    snippets = [Snippet()] * len(docs)
    for owner, (value, low, high, _, _) in enumerate(best.tolist()):
        if value >= 0:
            start, stop = _widen(origins[value], origins[value + 1], low, high, starts, ends)
            first, last = bisect_left(starts, start), bisect_right(ends, stop)
            inside = matches[bisect_left(matches, first) : bisect_left(matches, last)]
            spans = [(starts[token] - start, ends[token] - start) for token in inside]
            snippets[owner] = _spell(
                text[start:stop].tobytes(), spans, names[tokens.columns[value]]
            )
    return snippets


def _mark(
    tokens: Tokens, token_queries: Ints, queries: list[int], sought: Mapping[int, list[Sought]]
) -> tuple[Ints, Floats]:
    """For each token, the term of its own query that it matches, as an index into the weights."""
    ranks, firsts = sort_strings(tokens.terms)
    words = take_strings(tokens.terms, firsts).items(0, len(firsts))
    weights: list[float] = []
    found = {_LAST_KEY: _NO_TERM}  # By the query << 32 | the word's rank.
    for query in set(queries):
        for its_words, prefix, weight in sought[query]:
            ranges = [(word, word + b"\0") for word in its_words]
            for low, high in ranges + ([(prefix, prefix + LAST)] if prefix else []):
                for rank in range(bisect_left(words, low), bisect_left(words, high)):
                    found.setdefault(query << 32 | rank, len(weights))
            weights.append(weight)
    keys, numbers = np.array(sorted(found.items())).T
    # Few words match any query, so only those tokens are looked up.
    is_sought = np.zeros(len(firsts), np.bool_)
    is_sought[keys[:-1] & 0xFFFFFFFF] = True
    likely = is_sought[ranks][tokens.stream].nonzero()[0]
    asked = token_queries[likely] << 32 | ranks[tokens.stream[likely]]
    places, marks = keys.searchsorted(asked), np.full(len(tokens.stream), _NO_TERM)
    marks[likely] = np.where(keys[places] == asked, numbers[places], _NO_TERM)
    return marks, np.array(weights, np.float64)


def _widen(
    start: int, stop: int, low: int, high: int, starts: Sequence[int], ends: Sequence[int]
) -> tuple[int, int]:
    """From the matches [low, high) to a passage of whole words, within the value [start, stop)."""
    if stop - start <= _PASSAGE_BYTES:
        return start, stop
    low, high = max(low, start), max(high, start)
    left = max(start, min(low - max(0, _PASSAGE_BYTES - (high - low)) // 3, stop - _PASSAGE_BYTES))
    right = max(left + _PASSAGE_BYTES, high)
    first, last = bisect_left(starts, left), bisect_right(ends, right) - 1
    if right < stop:
        stop = ends[last] if last >= first else right
    return starts[first] if left > start else start, stop


def _spell(passage: bytes, spans: list[tuple[int, int]], field: str) -> Snippet:
    edges: list[int] = []
    for begin, end in spans:
        if edges and begin <= edges[-1]:
            edges[-1] = end  # Pairs of unspaced characters overlap.
        else:
            edges += begin, end
    if not passage.isascii():
        edges = [len(passage[:edge].decode()) for edge in edges]
    return Snippet(text=passage.decode(errors="ignore"), highlights=edges, field=field)


@kernel
def _choose(
    owners: Ints,
    sizes: Ints,
    cuts: Ints,
    matched: Ints,
    marks: Ints,
    spans: U32,
    weights: Floats,
    held: Ints,
    best: Table,
) -> None:
    """Find each document's best value: by its passage's score, then the longest, then the first.

    A row of `best` is the value, the passage's first and last byte, its score and the value's size.
    """
    for value in range(len(owners)):
        score, low, high = _best_passage(
            matched[cuts[value] : cuts[value + 1]], marks, spans, weights, held
        )
        row = best[owners[value]]
        if score > row[3] or (score == row[3] and sizes[value] > row[4]):
            row[0], row[1], row[2], row[3], row[4] = value, low, high, score, sizes[value]


@helper
def _best_passage(
    matched: Ints, marks: Ints, spans: U32, weights: Floats, held: Ints
) -> tuple[int, int, int]:
    """Slide over the matched tokens. Returns the best score, and its first and last byte."""
    best, low, high = 0.0, 0, 0
    score, left = 0.0, 0
    for right in range(len(matched)):
        token, end = matched[right], spans[2 * matched[right] + 1] + 0
        score += _REPEAT_BONUS if held[marks[token]] else weights[marks[token]]
        held[marks[token]] += 1
        if right and matched[right - 1] == token - 1 and marks[token - 1] != marks[token]:
            score += _NEIGHBOUR_BONUS
        while left < right and end - spans[2 * matched[left]] > _PASSAGE_BYTES:
            token, left = matched[left], left + 1
            held[marks[token]] -= 1
            score -= _REPEAT_BONUS if held[marks[token]] else weights[marks[token]]
            if matched[left] == token + 1 and marks[token + 1] != marks[token]:
                score -= _NEIGHBOUR_BONUS
        if score > best + 1e-6:
            best, low, high = score, spans[2 * matched[left]] + 0, end
    for at in range(left, len(matched)):
        held[marks[matched[at]]] = 0
    return round(best * 1e6), low, high
