"""A tree as a branching program, which a kernel runs on one document at a time.

A step is the integers `on_true, on_false, field, count, term...`: does the document hold these
terms in a row, in that field? Terms and the field are indexes into the query's terms. A jump
goes to an earlier step or to a verdict, so every program ends.
"""

from collections.abc import Callable, Sequence

from ostraca_core import limits
from ostraca_core.errors import InvalidRequest
from ostraca_core.query.tree import AllOf, Node, Run, Without

ACCEPT, REJECT = -1, -2
NO_FIELD = -1
ON_TRUE, ON_FALSE, FIELD, COUNT, TERMS = range(5)

# What a term is to its query.
OPTIONAL, REQUIRED, UNSCORED = range(3)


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


def check(steps: Sequence[int], entry: int, terms: int) -> set[int]:
    """Refuse a program that would lead a kernel astray. Returns the terms it needs placed."""
    placed: set[int] = set()
    targets = {ACCEPT, REJECT}
    at = 0
    while at + TERMS < len(steps):
        on_true, on_false, field, count = steps[at : at + TERMS]
        run = steps[at + TERMS : at + TERMS + count]
        in_range = (
            0 < count == len(run) <= limits.QUERY_TERMS and min(run) >= 0 and max(run) < terms
        )
        if not (in_range and NO_FIELD <= field < terms and {on_true, on_false} <= targets):
            break
        targets.add(at)
        if count > 1 or field != NO_FIELD:
            placed.update(run)
        at += TERMS + count
    if at != len(steps) or entry not in targets:
        raise InvalidRequest("malformed query program")
    return placed
