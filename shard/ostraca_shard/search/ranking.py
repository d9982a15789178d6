"""The top k of each query in a batch, over all the segments of a table.

This is MaxScore (Turtle and Flood, 1995) over windows of documents, run in rounds. Terms are
ranked by weight. The first round finds the documents that hold the heaviest, rarest term, its
*leader*; each later round, those that hold the next term and none before. So the
threshold is near its final value early, and the rounds of the common terms mostly end at once.

A score always adds its terms in rank order, which depends only on corpus-wide statistics. It is
therefore the same to the last bit wherever the document lies and whatever was pruned.
"""

from typing import NamedTuple

from ostraca_core.query import program
from ostraca_core.scoring import Formula, gain, idf
from ostraca_shard.index import layout
from ostraca_shard.index.layout import deaths_of, id_of, is_dead, section, string_in
from ostraca_shard.index.postings import (
    block_last,
    block_top_tf,
    doc_in,
    find_block,
    find_slot,
    find_tf,
    list_top_tf,
    open_block,
)
from ostraca_shard.index.strings import compare, piece
from ostraca_shard.jit import Bytes, Floats, Ints, Table, helper, inlined, kernel
from ostraca_shard.memory import Region, prefetch, u32_at
from ostraca_shard.search import candidates, scratch
from ostraca_shard.search.candidates import MARGIN, Span, Term, best_gain
from ostraca_shard.search.lookup import find_holders
from ostraca_shard.search.matching import matches
from ostraca_shard.search.scratch import HIGH, LOW, Queries, Scratch, Terms, Window, list_of
from ostraca_shard.search.top import NO_THRESHOLD, Top, is_worse, push, sort_best_first, threshold

# Each round looks its candidates up in all the later terms, so with more terms than this it is
# cheaper to have them all lead at once, and add up their scores.
_MOST_ROUNDS = 12
# Until there is a threshold every candidate is scored in full, so the first window is short.
_FIRST_WINDOW_POSTINGS = 64
_PREFETCHED_BYTES = 1024
# A term's block heads are read for a bound only if the leaders have this many postings for each.
_POSTINGS_PER_HEAD = 8


class Request(NamedTuple):
    formula: Formula
    documents: int
    masks: Table  # The address and size of each segment's filter bits; size 0 lets all through.
    after_score: float  # Hits come after this score and id.
    after_id: Bytes
    after_id_size: int
    exhaustive: bool  # Keep every match, in no order.


class _Round(NamedTuple):
    first: int  # The leaders are the ranks [first, last). With none, every document is a candidate.
    last: int
    scored: int
    roles: Bytes
    steps: Ints
    entry: int


@kernel
def rank(
    table: Table,
    queries: Queries,
    request: Request,
    work: Scratch,
    scores: Floats,
    hits: Ints,
    cuts: Ints,
) -> None:
    """Write each query's hits at [cuts[query], cuts[query + 1]): at most an equal share of all."""
    room, cuts[0] = len(hits) // len(queries.shapes), 0
    for query in range(len(queries.shapes)):
        shape, size = queries.shapes[query], 0
        origin, count = shape[scratch.FIRST_TERM], shape[scratch.TERM_COUNT]
        roles, ranked = queries.roles[origin:], work.terms.ranked
        steps = queries.steps[shape[scratch.FIRST_STEP] :]
        top = Top(scores[cuts[query] : cuts[query] + room], hits[cuts[query] :])
        scored = _rank_terms(queries, origin, count, request, work.terms)
        first = 0
        while first < scored + shape[scratch.OPEN]:
            last = min(first + 1, scored)
            is_final = first == scored or roles[ranked[first]] == program.REQUIRED
            together = not is_final and (request.exhaustive or scored > _MOST_ROUNDS)
            while together and last < scored and roles[ranked[last]] != program.REQUIRED:
                last += 1
            this = _Round(first, last, scored, roles, steps, shape[scratch.ENTRY])
            for segment in range(len(table)):
                if _open_lists(
                    table, segment, queries, origin, count, work.terms.lists, first == 0
                ):
                    size = _search_segment(table, segment, this, request, work, top, size)
            if is_final:
                break
            first = last
        if not request.exhaustive:
            sort_best_first(table, top, size)
        cuts[query + 1] = cuts[query] + size


@kernel
def score_hits(
    table: Table, queries: Queries, request: Request, terms: Terms, hits: Ints, scores: Floats
) -> None:
    """Score given documents for the batch's first query, exactly as `rank` would."""
    origin, count = queries.shapes[0, scratch.FIRST_TERM], queries.shapes[0, scratch.TERM_COUNT]
    scored = _rank_terms(queries, origin, count, request, terms)
    for hit in range(len(hits)):
        segment, doc = hits[hit] >> layout.SEGMENT_SHIFT, hits[hit] & layout.DOC_MASK
        length = float(u32_at(section(table, segment, layout.LENGTHS), doc))
        _open_lists(table, segment, queries, origin, count, terms.lists, False)
        scores[hit] = 0.0
        for at in range(scored):
            postings = list_of(terms.lists, terms.ranked[at])
            tf = find_tf(postings, 0, postings.blocks, doc)
            if tf > 0:
                scores[hit] += terms.weights[at] * gain(request.formula, float(tf), length)


@inlined
def _rank_terms(queries: Queries, origin: int, count: int, request: Request, terms: Terms) -> int:
    scored = 0
    for term in range(count):
        if queries.roles[origin + term] != program.UNSCORED:
            rarity = idf(
                request.formula.kind, request.documents, queries.frequencies[origin + term]
            )
            weight, at = queries.boosts[origin + term] * rarity, scored
            while at > 0 and terms.weights[at - 1] < weight:
                terms.weights[at], terms.ranked[at] = terms.weights[at - 1], terms.ranked[at - 1]
                at -= 1
            terms.weights[at], terms.ranked[at] = weight, term
            scored += 1
    return scored


@inlined
def _open_lists(
    table: Table,
    segment: int,
    queries: Queries,
    origin: int,
    count: int,
    lists: Table,
    is_first: bool,
) -> bool:
    """Return False if the segment lacks a required term."""
    for term in range(count):
        ordinal, data = queries.ordinals[origin + term, segment], Region(0, 0)
        if ordinal >= 0:
            data = string_in(table, segment, layout.POSTINGS, ordinal)
        elif ordinal <= scratch.FIRST_EXPANDED:
            row = scratch.FIRST_EXPANDED - ordinal
            data = Region(queries.expanded[row, 0], queries.expanded[row, 1])
        elif queries.roles[origin + term] == program.REQUIRED:
            return False
        prefetch(data, _PREFETCHED_BYTES * is_first)
        lists[term, scratch.ADDRESS], lists[term, scratch.SIZE] = data
        lists[term, scratch.SHIFT] = table[segment, layout.SHIFT]
        lists[term, LOW], lists[term, HIGH] = 0, list_of(lists, term).blocks
    return True


@inlined
def _search_segment(
    table: Table, segment: int, this: _Round, request: Request, work: Scratch, top: Top, size: int
) -> int:
    terms, window = work.terms, work.window
    lengths = section(table, segment, layout.LENGTHS)
    runs, documents = section(table, segment, layout.LENGTH_RUNS), lengths.size // 4
    mask = Region(request.masks[segment, 0], request.masks[segment, 1])
    leading = 0
    for at in range(this.first, this.last):
        leading += list_of(terms.lists, terms.ranked[at]).df
    width = max(documents * _FIRST_WINDOW_POSTINGS // max(leading, 1), _FIRST_WINDOW_POSTINGS)
    stop = 0
    while stop < documents:
        floor = NO_THRESHOLD if request.exhaustive else threshold(top, size) / MARGIN
        if _ceiling(this, terms, Span(stop, documents, lengths, runs, request.formula)) < floor:
            break
        start = _next_leading(this, terms, stop, documents)
        if start == documents:
            break
        width = min(width, len(window.docs))
        stop = min(start + width, documents)
        width *= 2
        span = Span(start, stop, lengths, runs, request.formula)
        _bound_terms(this, terms, span, leading)
        if terms.rest[this.first] >= floor:
            count = _score_window(this, terms, span, floor, mask, window)
            size = _offer(table, segment, this, request, work, count, top, size)
    return size


@inlined
def _ceiling(this: _Round, terms: Terms, span: Span) -> float:
    """The most that any document in the rest of the segment can score in this round."""
    total = 0.0
    for at in range(this.first, this.scored):
        postings = list_of(terms.lists, terms.ranked[at])
        if postings.df:
            best = best_gain(span, span.start, span.stop - 1, list_top_tf(postings))
            total += terms.weights[at] * best
    return total


@inlined
def _next_leading(this: _Round, terms: Terms, start: int, documents: int) -> int:
    """The first document from `start` on that holds a leader, or else `documents`."""
    first = documents if this.first < this.last else start
    for at in range(this.first, this.last):
        term = terms.ranked[at]
        postings = list_of(terms.lists, term)
        number = find_block(postings, terms.lists[term, LOW], postings.blocks, start)
        if number < postings.blocks:
            block = open_block(postings, number)
            first = min(first, doc_in(block, find_slot(block, start)))
    return first


@inlined
def _bound_terms(this: _Round, terms: Terms, span: Span, leading: int) -> None:
    """Find each term's blocks within the window, and from their heads the most it can add."""
    terms.rest[this.scored] = 0.0
    for at in range(this.scored - 1, this.first - 1, -1):
        term = terms.ranked[at]
        postings = list_of(terms.lists, term)
        low = high = find_block(postings, terms.lists[term, LOW], postings.blocks, span.start)
        top_tf = 0
        if postings.blocks * _POSTINGS_PER_HEAD > leading:
            # Reading this many heads would cost more than the tighter bound could save.
            high = min(
                find_block(postings, low, postings.blocks, span.stop - 1) + 1, postings.blocks
            )
            top_tf = list_top_tf(postings)
        while high < postings.blocks and (
            high == low or block_last(postings, high - 1) < span.stop - 1
        ):
            top_tf = max(top_tf, block_top_tf(postings, high))
            high += 1
        terms.lists[term, LOW], terms.lists[term, HIGH] = low, high
        terms.bounds[at] = terms.weights[at] * best_gain(span, span.start, span.stop - 1, top_tf)
        terms.rest[at] = terms.rest[at + 1] + terms.bounds[at]


@inlined
def _term_at(terms: Terms, at: int) -> Term:
    term, lists = terms.ranked[at], terms.lists
    return Term(list_of(lists, term), lists[term, LOW], lists[term, HIGH], terms.weights[at])


@helper
def _score_window(
    this: _Round, terms: Terms, span: Span, floor: float, mask: Region, window: Window
) -> int:
    """Leave in the window, fully scored, every candidate that might reach the floor."""
    # A document that holds no term before `essential` cannot reach it.
    essential = this.first
    while essential < this.last and terms.rest[essential] >= floor:
        essential += 1
    count, ahead = 0, 0.0
    for at in range(this.first, essential):
        needed = floor - ahead - terms.rest[at + 1]
        count = candidates.decode(_term_at(terms, at), span, needed, window)
        candidates.score_decoded(terms.weights[at], span, window, count)
        ahead += terms.bounds[at]
        if essential - this.first > 1:
            candidates.accumulate(span, window, count)
    if essential - this.first > 1:
        count = candidates.harvest(span, window)
    elif essential == this.first:
        count = span.stop - span.start
        for at in range(count):
            window.docs[at], window.scores[at] = span.start + at, 0.0
    if mask.size:
        count = candidates.apply_mask(mask, window, count)
    for at in range(essential, this.scored):
        count = candidates.prune(floor - terms.rest[at], window, count)
        if not count:
            break
        required = this.roles[terms.ranked[at]] == program.REQUIRED
        holders = find_holders(_term_at(terms, at), span, window, count)
        candidates.add_holders(terms.weights[at], required, span, window, holders)
        count = holders if required else count
    return candidates.prune(floor, window, count)


@inlined
def _offer(
    table: Table,
    segment: int,
    this: _Round,
    request: Request,
    work: Scratch,
    count: int,
    top: Top,
    size: int,
) -> int:
    """Put the window's candidates through the remaining tests, cheapest first."""
    deaths, lists = deaths_of(table, segment), work.terms.lists
    after_id = piece(request.after_id, 0, request.after_id_size)
    for at in range(count):
        doc, score = work.window.docs[at], work.window.scores[at]
        reference = segment << layout.SEGMENT_SHIFT | doc
        if size == len(top.scores) and is_worse(table, score, reference, top, 0):
            continue
        if score > request.after_score or is_dead(deaths, doc):
            continue
        if score == request.after_score and compare(id_of(table, reference), after_id) <= 0:
            continue
        earlier = 0
        while earlier < this.first:
            postings = list_of(lists, work.terms.ranked[earlier])
            if find_tf(postings, 0, postings.blocks, doc):
                break
            earlier += 1
        if earlier < this.first:
            continue  # An earlier round has dealt with it.
        if this.entry != program.ACCEPT and not matches(
            this.steps, this.entry, lists, work.runs, doc
        ):
            continue
        if request.exhaustive:
            top.scores[size], top.references[size] = score, reference
            size += 1
        else:
            size = push(table, top, size, score, reference)
    return size
