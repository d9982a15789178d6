"""A tree as a branching program, which a kernel runs on one document at a time.

A step is the integers `on_true, on_false, field, count, term...`: does the document hold these
terms in a row, in that field? Terms and the field are indexes into the query's terms. A jump
goes to an earlier step or to a verdict, so every program ends.
"""

from collections.abc import Callable, MutableSequence, Sequence

from ostraca_core import limits
from ostraca_core.query.tree import AllOf, Node, Run, Without

ACCEPT, REJECT = -1, -2
NO_FIELD = -1
ON_TRUE, ON_FALSE, FIELD, COUNT, TERMS = range(5)

# What a term is to its query.
OPTIONAL, REQUIRED, UNSCORED = range(3)
_LONGEST_RUN = limits.QUERY_TERMS


def emit(
    node: Node, on_true: int, on_false: int, steps: list[int], number: Callable[[bytes], int]
) -> int:
    """Append the node's steps, and return where to enter them."""
    if isinstance(node, Without):
        return emit(node.child, on_false, on_true, steps, number)
    if isinstance(node, Run):
        entry = len(steps)
        field = NO_FIELD if node.field is None else number(node.field)
        steps += (on_true, on_false, field, len(node.terms), *map(number, node.terms))
        return entry
    if isinstance(node, AllOf):
        for child in reversed(node.children):
            on_true = emit(child, on_true, on_false, steps, number)
        return on_true
    for child in reversed(node.children):
        on_false = emit(child, on_true, on_false, steps, number)
    return on_false


def is_sound(
    steps: Sequence[int], entry: int, placed: MutableSequence[int], starts: MutableSequence[int]
) -> bool:
    """Whether a program keeps a kernel in bounds. Shard servers compile this.

    `placed` and `starts` come with a zero for each term and each integer of the steps. It marks
    the terms whose positions are read, and where steps start.
    """
    at = 0
    while at + TERMS < len(steps):
        field, count = steps[at + FIELD], steps[at + COUNT]
        if not (0 < count <= len(steps) - at - TERMS and NO_FIELD <= field < len(placed)):
            return False
        if not (is_target(steps[at + ON_TRUE], starts) and is_target(steps[at + ON_FALSE], starts)):
            return False
        if count > _LONGEST_RUN:
            return False
        for term in steps[at + TERMS : at + TERMS + count]:
            if not 0 <= term < len(placed):
                return False
            placed[term] |= count > 1 or field != NO_FIELD
        starts[at] = 1
        at += TERMS + count
    return at == len(steps) and is_target(entry, starts)


def is_target(step: int, starts: Sequence[int]) -> bool:
    return REJECT <= step < len(starts) and (step < 0 or starts[step] != 0)
