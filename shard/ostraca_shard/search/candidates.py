"""The inner loops of a search: making a window's candidates, and adding one term to them."""

from typing import NamedTuple

from ostraca_core.scoring import Formula, gain
from ostraca_shard.index.layout import RUN_SHIFT
from ostraca_shard.index.postings import (
    LARGE_TF,
    PostingList,
    block_top_tf,
    doc_in,
    find_slot,
    open_block,
    tf_in,
)
from ostraca_shard.jit import helper, inlined
from ostraca_shard.memory import Region, bits_at, trailing_zeros, u32_at, unsigned
from ostraca_shard.search.scratch import Window

# A bound is summed in another order than the score it bounds, so it may round lower.
MARGIN = 1.0 + 1e-9


class Span(NamedTuple):
    """A window: the documents [start, stop) of a segment, and how to score them."""

    start: int
    stop: int
    lengths: Region
    length_runs: Region
    formula: Formula


class Term(NamedTuple):
    postings: PostingList
    low: int  # Only the blocks [low, high) reach into the window.
    high: int
    weight: float


@inlined
def length_of(span: Span, doc: int) -> int:
    shared = u32_at(span.length_runs, doc >> RUN_SHIFT)
    return shared if shared else u32_at(span.lengths, doc)


@helper
def best_gain(span: Span, first: int, last: int, top_tf: int) -> float:
    """The most that a term can gain in documents `first` to `last`, which rise in length."""
    longest = length_of(span, last)
    tf = longest if top_tf == LARGE_TF else min(top_tf, longest)
    shortest = max(length_of(span, first), 1)
    return gain(span.formula, float(tf), float(shortest)) if tf else 0.0


@helper
def decode(term: Term, span: Span, needed: float, window: Window) -> int:
    """Write the term's postings as the candidates, but for blocks that cannot score `needed`."""
    count = hopeless_tf = 0
    for number in range(term.low, term.high):
        # Documents only get longer, so a tf that was once too low stays so.
        top_tf = block_top_tf(term.postings, number)
        if top_tf <= hopeless_tf:
            continue
        block = open_block(term.postings, number)
        first = max(block.base, span.start)
        if (
            needed > 0.0
            and term.weight * best_gain(span, first, block.last, top_tf) * MARGIN < needed
        ):
            hopeless_tf = top_tf if top_tf < LARGE_TF else hopeless_tf
            continue
        low = find_slot(block, first) if block.base < first else 0
        high = find_slot(block, span.stop) if span.stop <= block.last else block.size
        for slot in range(low, high):
            window.docs[unsigned(count)] = doc_in(block, slot)
            window.tfs[unsigned(count)] = tf_in(block, slot)
            count += 1
    return count


@helper
def accumulate(span: Span, window: Window, count: int) -> None:
    """Add the decoded postings' scores to their documents' sums."""
    for at in range(count):
        offset = window.docs[unsigned(at)] - span.start
        window.sums[unsigned(offset)] += window.scores[unsigned(at)]
        window.touched[unsigned(offset >> 6)] |= 1 << (offset & 63)


@helper
def harvest(span: Span, window: Window) -> int:
    """Make candidates of the documents that have sums, and clear the sums."""
    count = 0
    for word in range((span.stop - span.start + 63) >> 6):
        bits = window.touched[unsigned(word)]
        while bits:
            window.docs[unsigned(count)] = word << 6 | trailing_zeros(bits)
            bits &= bits - 1
            count += 1
    for at in range(count):
        offset = window.docs[unsigned(at)]
        window.docs[unsigned(at)] = span.start + offset
        window.scores[unsigned(at)] = window.sums[unsigned(offset)]
        window.sums[unsigned(offset)], window.touched[unsigned(offset >> 6)] = 0.0, 0
    return count


@helper
def score_decoded(weight: float, span: Span, window: Window, count: int) -> None:
    for at in range(count):
        length = length_of(span, window.docs[unsigned(at)])
        tf = window.tfs[unsigned(at)]
        window.scores[unsigned(at)] = weight * gain(span.formula, float(tf), float(length))


@helper
def add_holders(weight: float, required: bool, span: Span, window: Window, holders: int) -> None:
    """Add a term's score to its holders. If it is required, also move them to the front."""
    for at in range(holders):
        candidate = unsigned(window.holders[unsigned(at)])
        doc, tf = window.docs[candidate], window.tfs[unsigned(at)]
        added = weight * gain(span.formula, float(tf), float(length_of(span, doc)))
        place = unsigned(at) if required else candidate
        window.docs[place], window.scores[place] = doc, window.scores[candidate] + added


@helper
def prune(needed: float, window: Window, count: int) -> int:
    """Keep the candidates whose scores are at least `needed`."""
    if needed <= 0.0:
        return count
    kept = 0
    for at in range(count):
        score = window.scores[unsigned(at)]
        kept = _keep(window, kept, window.docs[unsigned(at)], score, score >= needed)
    return kept


@helper
def apply_mask(mask: Region, window: Window, count: int) -> int:
    kept = 0
    for at in range(count):
        doc = window.docs[unsigned(at)]
        kept = _keep(window, kept, doc, window.scores[unsigned(at)], bits_at(mask, doc, 1) != 0)
    return kept


@inlined
def _keep(window: Window, count: int, doc: int, score: float, wanted: bool) -> int:
    """Append without a branch, which would be mispredicted about half the time."""
    window.docs[unsigned(count)] = doc
    window.scores[unsigned(count)] = score
    return count + wanted
