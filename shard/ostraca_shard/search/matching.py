"""Running a query's program on one document: terms, phrases and fields.

Only documents that score well enough get this far, so most positions are never read.
"""

from ostraca_core.query import program
from ostraca_shard.index.postings import (
    count_in,
    counts_before,
    doc_in,
    find_block,
    find_slot,
    open_block,
    positions_bit,
)
from ostraca_shard.jit import Ints, Table, helper, inlined
from ostraca_shard.memory import Region, bits_at
from ostraca_shard.search.scratch import ADDRESS, HIGH, LOW, SIZE, list_of

# Columns of Scratch.runs, after ADDRESS and SIZE.
_BIT, _LEFT, _WIDTH = range(2, 5)
_EXHAUSTED = 1 << 40


@helper
def matches(steps: Ints, step: int, lists: Table, runs: Table, doc: int) -> bool:
    while step >= 0:
        holds = _holds(steps[step:], lists, runs, doc)
        step = steps[step + (program.ON_TRUE if holds else program.ON_FALSE)]
    return step == program.ACCEPT


@inlined
def _open_positions(lists: Table, term: int, doc: int, placed: bool, runs: Table, run: int) -> bool:
    """Whether the document holds the term; if `placed`, also point a run at its positions."""
    postings = list_of(lists, term)
    number = find_block(postings, lists[term, LOW], lists[term, HIGH], doc)
    if number == lists[term, HIGH]:
        return False
    block = open_block(postings, number)
    slot = find_slot(block, doc)
    if doc_in(block, slot) != doc:
        return False
    if placed:
        runs[run, ADDRESS], runs[run, SIZE] = block.data
        runs[run, _BIT] = positions_bit(block) + counts_before(block, slot) * block.position_width
        runs[run, _LEFT], runs[run, _WIDTH] = count_in(block, slot), block.position_width
    return True


@inlined
def _advance(runs: Table, run: int, target: int) -> int:
    """Skip a run's positions below `target`, and return the next."""
    data = Region(runs[run, ADDRESS], runs[run, SIZE])
    while runs[run, _LEFT] > 0:
        position = bits_at(data, runs[run, _BIT], runs[run, _WIDTH])
        if position >= target:
            return position
        runs[run, _BIT] += runs[run, _WIDTH]
        runs[run, _LEFT] -= 1
    return _EXHAUSTED


@inlined
def _holds(step: Ints, lists: Table, runs: Table, doc: int) -> bool:
    """Whether a step's terms have consecutive positions, inside its field if it has one.

    A term is looked up only once those before it line up.
    """
    count, in_field = step[program.COUNT], step[program.FIELD] != program.NO_FIELD
    placed = count > 1 or in_field
    start = run = opened = 0
    while True:
        if run == opened:
            term = step[program.TERMS + run] if run < count else step[program.FIELD]
            is_held = _open_positions(lists, term, doc, placed, runs, run)
            if not (is_held and placed):
                return is_held
            opened += 1
        position = _advance(runs, run, start + run)
        if position == _EXHAUSTED:
            return False
        if run == count:
            # A field's marks come in pairs, so inside it an odd number of them lie ahead.
            if runs[run, _LEFT] & 1:
                return True
            start, run = position + 1, 0
        elif position > start + run:
            start, run = position - run, 0
        elif run + 1 < count or in_field:
            run += 1
        else:
            return True
