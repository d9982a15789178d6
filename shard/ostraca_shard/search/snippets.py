"""The passage of each hit that best matches its query, found by analyzing the text again."""

from collections.abc import Callable
from itertools import chain

import numpy as np

from ostraca_core.analysis.analyzer import analysis_for
from ostraca_core.schema import Schema
from ostraca_protos.ostraca_pb2 import Snippet
from ostraca_shard.index.fields import EXACT, FieldValues
from ostraca_shard.index.tokens import tokenize
from ostraca_shard.jit import U32, Floats, Ints, Table, helper, kernel

NO_TERM = -1
_PASSAGE_BYTES = 240
# Beside the weights of a passage's distinct terms: neighbours, as in a phrase, and then repeats.
_NEIGHBOUR_BONUS = 0.02
_REPEAT_BONUS = 0.001


def make_snippets(
    schema: Schema,
    ids: list[bytes],
    docs: list[bytes],
    number_of: Callable[[bytes], int],
    weights: Floats,
) -> list[Snippet]:
    """`number_of` gives an indexed word's place in `weights`, or NO_TERM."""
    fields = FieldValues(schema)
    fields.extend(list(map(bytes.decode, ids)), docs)
    columns = [column for column in fields.columns if column.weight != EXACT]
    tokens = tokenize(columns, analysis_for(schema.analyzer))
    numbers = list(map(number_of, tokens.terms.items(0, len(tokens.terms.offsets) - 1)))
    marks = np.array(numbers, np.int64)[tokens.stream]
    matched = np.flatnonzero(marks != NO_TERM)
    token_cuts, offsets = np.append(0, tokens.ends), tokens.values.offsets
    match_cuts = matched.searchsorted(token_cuts)
    sizes = (offsets[1:] - offsets[:-1]).astype(np.int64)
    owners = np.fromiter(chain.from_iterable(column.owners for column in columns), np.int64)
    best = np.full((len(docs), 5), -1)
    held = np.zeros(len(weights), np.int64)
    _choose(owners, sizes, match_cuts, matched, marks, tokens.spans, weights, held, best)

    snippets, spans = [Snippet()] * len(docs), tokens.spans.reshape(-1, 2)
    for owner, (value, low, high, _, _) in enumerate(best.tolist()):
        if value < 0:
            continue
        its, text = slice(token_cuts[value], token_cuts[value + 1]), tokens.values.item(value)
        snippets[owner] = _cut(text, int(offsets[value]), spans[its], marks[its], low, high)
        snippets[owner].field = columns[tokens.columns[value]].term[1:].decode()
    return snippets


def _cut(text: bytes, origin: int, spans: U32, marks: Ints, low: int, high: int) -> Snippet:
    """Widen the matches [low, high) to a passage of whole words. `text` starts at `origin`."""
    start, stop = origin, origin + len(text)
    if len(text) > _PASSAGE_BYTES:
        low, high = max(low, start), max(high, start)
        left = max(
            start, min(low - max(0, _PASSAGE_BYTES - (high - low)) // 3, stop - _PASSAGE_BYTES)
        )
        right = max(left + _PASSAGE_BYTES, high)
        inside = slice(spans[:, 0].searchsorted(left), spans[:, 1].searchsorted(right, "right"))
        spans, marks = spans[inside], marks[inside]
        if left > start:
            start = int(spans[0, 0])
        if right < stop:
            stop = int(spans[-1, 1]) if len(spans) else right
    passage = text[start - origin : stop - origin]
    edges: list[int] = []
    for begin, end in (spans[marks != NO_TERM] - start).tolist():
        if edges and begin <= edges[-1]:
            edges[-1] = end  # Pairs of unspaced characters overlap.
        else:
            edges += begin, end
    if not passage.isascii():
        edges = [len(passage[:edge].decode()) for edge in edges]
    return Snippet(text=passage.decode(errors="ignore"), highlights=edges)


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
