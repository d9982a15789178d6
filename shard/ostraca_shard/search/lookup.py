"""Finding which of a window's candidates hold a term, and how often."""

from ostraca_shard.index.postings import (
    LARGE_ROW_TF,
    block_last,
    doc_in,
    find_slot,
    find_tf,
    has_row,
    open_block,
    row_tf,
    tf_in,
)
from ostraca_shard.jit import helper, inlined
from ostraca_shard.memory import bits_at, choose, unsigned
from ostraca_shard.search.candidates import Span, Term
from ostraca_shard.search.scratch import Window

# Bisecting for one document costs about as much as reading this many postings.
_POSTINGS_PER_BISECTION = 24
# Columns of Window.probes. The first holds a block's number, and later a slot in that block.
_PLACE, _BLOCK, _BIT, _WIDTH, _LAST_SLOT, _TARGET = range(6)


@helper
def find_holders(term: Term, span: Span, window: Window, count: int) -> int:
    """Write the holders' indexes among the candidates, and their tfs. Returns how many."""
    if term.low == term.high:
        return 0
    documents = span.lengths.size // 4
    if has_row(term.postings.df, documents):
        return _read_row(term, documents, window, count)
    if count * _POSTINGS_PER_BISECTION < (term.high - term.low) << term.postings.shift:
        holders = 0
        for first in range(0, count, len(window.probes)):
            holders = _bisect(term, window, first, min(len(window.probes), count - first), holders)
        return holders
    return _sweep(term, span, window, count)


@inlined
def _read_row(term: Term, documents: int, window: Window, count: int) -> int:
    for at in range(count):
        window.tfs[unsigned(at)] = row_tf(term.postings, documents, window.docs[unsigned(at)])
    holders = 0
    for at in range(count):
        tf = window.tfs[unsigned(at)]
        window.holders[unsigned(holders)], window.tfs[unsigned(holders)] = at, tf
        holders += tf != 0
    for at in range(holders):
        if window.tfs[unsigned(at)] == LARGE_ROW_TF:
            doc = window.docs[window.holders[unsigned(at)]]
            window.tfs[unsigned(at)] = find_tf(term.postings, term.low, term.high, doc)
    return holders


@inlined
def _sweep(term: Term, span: Span, window: Window, count: int) -> int:
    """Mark the candidates, and test every posting against the marks."""
    for at in range(count):
        offset = window.docs[unsigned(at)] - span.start
        window.touched[unsigned(offset >> 6)] |= 1 << (offset & 63)
        window.row[unsigned(offset)] = at
    holders, first, last = 0, window.docs[0], window.docs[count - 1]
    for number in range(term.low, term.high):
        block = open_block(term.postings, number)
        if block.last < first or last < block.base:
            continue
        low = find_slot(block, span.start) if block.base < span.start else 0
        high = find_slot(block, span.stop) if span.stop <= block.last else block.size
        for slot in range(low, high):
            offset = doc_in(block, slot) - span.start
            if window.touched[unsigned(offset >> 6)] >> (offset & 63) & 1:
                window.holders[unsigned(holders)] = window.row[unsigned(offset)]
                window.tfs[unsigned(holders)] = tf_in(block, slot)
                holders += 1
    for at in range(count):
        window.touched[unsigned((window.docs[unsigned(at)] - span.start) >> 6)] = 0
    return holders


@inlined
def _bisect(term: Term, window: Window, first: int, count: int, holders: int) -> int:
    """Take all the searches down one level at a time, so that their waits for memory overlap."""
    postings, probes = term.postings, window.probes
    for at in range(count):
        probes[unsigned(at), _PLACE] = term.low
    size = term.high - term.low
    while size > 1:
        half = size >> 1
        size -= half
        for at in range(count):
            low = probes[unsigned(at), _PLACE]
            passed = block_last(postings, low + half - 1) < window.docs[unsigned(first + at)]
            probes[unsigned(at), _PLACE] = choose(passed, low + half, low)
    for at in range(count):
        row = unsigned(at)
        block = open_block(postings, probes[row, _PLACE])
        probes[row, _BLOCK], probes[row, _PLACE] = probes[row, _PLACE], 0
        probes[row, _BIT], probes[row, _WIDTH] = block.docs_bit, block.doc_width
        probes[row, _LAST_SLOT] = block.size - 1
        probes[row, _TARGET] = window.docs[unsigned(first + at)] - block.base
    for level in range(postings.shift - 1, -1, -1):
        for at in range(count):
            row = unsigned(at)
            low, width = probes[row, _PLACE], probes[row, _WIDTH]
            slot = min(low + (1 << level), probes[row, _LAST_SLOT])
            value = bits_at(postings.data, probes[row, _BIT] + slot * width, width)
            probes[row, _PLACE] = choose(value <= probes[row, _TARGET], slot, low)
    for at in range(count):
        row = unsigned(at)
        slot, width = probes[row, _PLACE], probes[row, _WIDTH]
        if bits_at(postings.data, probes[row, _BIT] + slot * width, width) == probes[row, _TARGET]:
            window.holders[unsigned(holders)] = first + at
            window.tfs[unsigned(holders)] = tf_in(open_block(postings, probes[row, _BLOCK]), slot)
            holders += 1
    return holders
