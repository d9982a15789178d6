"""The best hits so far, as a heap with the worst at its root. Equal scores order by id."""

from typing import NamedTuple

from ostraca_shard.index.layout import id_of
from ostraca_shard.index.strings import compare
from ostraca_shard.jit import Floats, Ints, Table, helper, inlined

# Below every score.
NO_THRESHOLD = -1.0


class Top(NamedTuple):
    scores: Floats
    references: Ints


@inlined
def threshold(top: Top, size: int) -> float:
    """The score that a document must at least equal to get in."""
    return top.scores[0] if size == len(top.scores) else NO_THRESHOLD


@inlined
def is_worse(table: Table, score: float, reference: int, top: Top, at: int) -> bool:
    if score != top.scores[at]:
        return bool(score < top.scores[at])
    return _has_later_id(table, reference, top.references[at])


@helper
def _has_later_id(table: Table, one: int, other: int) -> bool:
    return compare(id_of(table, one), id_of(table, other)) > 0


@helper
def push(table: Table, top: Top, size: int, score: float, reference: int) -> int:
    """Add a hit, in place of the worst if the heap is full. Returns the new size."""
    if size == len(top.scores):
        _sink(table, top, size, score, reference)
        return size
    at = size
    while at > 0 and is_worse(table, score, reference, top, (at - 1) >> 1):
        parent = (at - 1) >> 1
        top.scores[at], top.references[at] = top.scores[parent], top.references[parent]
        at = parent
    top.scores[at], top.references[at] = score, reference
    return size + 1


@helper
def _sink(table: Table, top: Top, size: int, score: float, reference: int) -> None:
    """Overwrite the root, and restore the heap."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size:
            child += is_worse(table, top.scores[child + 1], top.references[child + 1], top, child)
        if is_worse(table, score, reference, top, child):
            break
        top.scores[at], top.references[at] = top.scores[child], top.references[child]
        at = child
    top.scores[at], top.references[at] = score, reference


@inlined
def sort_best_first(table: Table, top: Top, size: int) -> None:
    for last in range(size - 1, 0, -1):
        score, reference = top.scores[last], top.references[last]
        top.scores[last], top.references[last] = top.scores[0], top.references[0]
        _sink(table, top, last, score, reference)
