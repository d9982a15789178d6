"""A batch of queries off the wire, checked and bound to a view, ready for the ranking kernel."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ostraca_core.errors import InvalidRequest
from ostraca_core.query import program
from ostraca_core.scoring import formula_for
from ostraca_core.terms import expanded_among
from ostraca_protos import cluster_pb2 as pb
from ostraca_shard.index.layout import SEGMENT_SHIFT
from ostraca_shard.index.reading import locate_terms
from ostraca_shard.jit import Bytes, Floats, Ints, Table, kernel
from ostraca_shard.memory import SLACK, address_of, as_bytes
from ostraca_shard.search import scratch
from ostraca_shard.search.columns import filter_bits
from ostraca_shard.search.expansion import expand
from ostraca_shard.search.ranking import Request, rank, score_hits
from ostraca_shard.search.scratch import Queries, scratch_for
from ostraca_shard.search.union import change_bits, complement, lists_of, no_bits, unite
from ostraca_shard.search.view import View

_NO_ID = as_bytes(bytes(SLACK))
_NO_ROWS = np.zeros((0, 2), np.int64)


class Hits(NamedTuple):
    """Each query's hits, one query after another."""

    references: Ints
    scores: Floats
    cuts: list[int]


class QueryBatch:
    def __init__(
        self, view: View, wire: pb.Queries, filters: Sequence[pb.Filter], window: int
    ) -> None:
        self.view = view
        self.terms = wire.terms[:]
        self.documents, self.words = wire.documents, wire.words
        self.formula = formula_for(wire.scorer, wire.documents, wire.words)
        self._window = window
        # The kernel gets only these arrays' addresses, so they must be held.
        self._expansions: list[Bytes] = []
        self._filter_bits = [filter_bits(each, filters) for each in view.segments if filters]

        counts, frequencies, programs, steps = (
            np.frombuffer(bytearray(column), np.int64)
            for column in (wire.term_counts, wire.frequencies, wire.programs, wire.steps)
        )
        boosts = np.frombuffer(bytearray(wire.boosts), np.float64)
        roles = as_bytes(wire.roles)
        shapes, placed = np.empty((len(counts), 5), np.int64), np.zeros(len(roles), np.int64)
        if not (
            len(self.terms) == len(frequencies) == len(boosts) == len(roles)
            and _lay_out(counts, programs, steps, shapes, placed, np.zeros(len(steps), np.int64))
        ):
            raise InvalidRequest("malformed batch of queries")
        ordinals = locate_terms(view.table, self.terms)
        expanded = self._expand(ordinals, placed)
        self.queries = Queries(shapes, ordinals, expanded, frequencies, boosts, roles, steps)
        self._masks = np.zeros((len(view.segments), 2), np.int64)
        if self._filter_bits:
            self._masks[:] = list(map(_place, self._filter_bits))

    def __len__(self) -> int:
        return len(self.queries.shapes)

    def scored_terms(self, query: int) -> list[int]:
        """Indexes into the batch's term columns."""
        first, count = self.queries.shapes[query, :2].tolist()
        return [
            at for at in range(first, first + count) if self.queries.roles[at] != program.UNSCORED
        ]

    def top(self, limit: int, after: pb.Position | None) -> Hits:
        """The best hits of every query, best first."""
        room = max(1, min(limit, self.view.documents))
        return self._rank(self.queries, room, after, exhaustive=False)

    def every_match(self, query: int) -> Hits:
        return self._rank(self._only(query), self.view.documents + 1, None, exhaustive=True)

    def match_bits(self, query: int) -> list[Ints]:
        """For each segment, a bit per document that matches. Mostly this needs no scoring."""
        first, count, _, entry, is_open = self.queries.shapes[query].tolist()
        if entry != program.ACCEPT or self.queries.roles[first : first + count].any():
            references = self.every_match(query).references
            owners, docs = references >> SEGMENT_SHIFT, references.astype(np.uint32)
            found = [no_bits(segment) for segment in self.view.segments]
            for number, bits in enumerate(found):
                change_bits(bits, docs[owners == number], True)
            return found
        found = []
        for number, (segment, dead, _) in enumerate(self.view.live):
            ordinals = self.queries.ordinals[first : first + count, number]
            lists = lists_of(segment, ordinals[ordinals >= 0])
            if len(self.queries.expanded):
                rows = scratch.FIRST_EXPANDED - ordinals[ordinals <= scratch.FIRST_EXPANDED]
                lists = np.concatenate([lists, self.queries.expanded[rows]])
            bits = complement(segment, no_bits(segment)) if is_open else unite(segment, lists)
            if self._filter_bits:
                bits &= self._filter_bits[number]
            change_bits(bits, segment.death_log[:dead], False)
            found.append(bits)
        return found

    def scores(self, query: int, references: Ints) -> Floats:
        scores, terms = np.empty(len(references)), scratch_for(self._window).terms
        request = self._request(None, exhaustive=False)
        score_hits(self.view.table, self._only(query), request, terms, references, scores)
        return scores

    def _only(self, query: int) -> Queries:
        return self.queries._replace(shapes=self.queries.shapes[query : query + 1])

    def _request(self, after: pb.Position | None, exhaustive: bool) -> Request:
        position = (math.inf, _NO_ID, 0)
        if after is not None:
            position = (after.score, as_bytes(after.id + bytes(SLACK)), len(after.id))
        return Request(self.formula, self.documents, self._masks, *position, exhaustive)

    def _rank(
        self, queries: Queries, room: int, after: pb.Position | None, exhaustive: bool
    ) -> Hits:
        count = len(queries.shapes)
        references, scores = np.empty(count * room, np.int64), np.empty(count * room)
        cuts, request = np.empty(count + 1, np.int64), self._request(after, exhaustive)
        rank(self.view.table, queries, request, scratch_for(self._window), scores, references, cuts)
        edges = cuts.tolist()
        return Hits(references[: edges[-1]], scores[: edges[-1]], edges)

    def _expand(self, ordinals: Table, placed: Ints) -> Table:
        rows: list[tuple[int, int]] = []
        for at in expanded_among(self.terms):
            for number, segment in enumerate(self.view.segments):
                ordinals[at, number] = scratch.FIRST_EXPANDED - len(rows)
                self._expansions.append(expand(segment, self.terms[at], bool(placed[at])).packed)
                rows.append(_place(self._expansions[-1]))
        return np.array(rows) if rows else _NO_ROWS


def _place(padded: Bytes | Ints) -> tuple[int, int]:
    return address_of(padded), padded.nbytes - SLACK


@kernel
def _lay_out(
    counts: Ints, programs: Ints, steps: Ints, shapes: Table, placed: Ints, starts: Ints
) -> bool:
    """Fill in the shapes and the terms whose positions are read. Returns if the batch is sound."""
    if not len(counts) or len(programs) != 3 * len(counts):
        return False
    term = step = 0
    for query in range(len(counts)):
        count, size, entry = counts[query], programs[3 * query], programs[3 * query + 1]
        if not (0 <= count <= min(scratch.MOST_TERMS, len(placed) - term)):
            return False
        if not 0 <= size <= len(steps) - step:
            return False
        own, marks = steps[step : step + size], starts[step : step + size]
        if not program.is_sound(own, entry, placed[term : term + count], marks):  # type: ignore[arg-type]
            return False
        shape = shapes[query]
        shape[scratch.FIRST_TERM], shape[scratch.TERM_COUNT] = term, count
        shape[scratch.FIRST_STEP], shape[scratch.ENTRY] = step, entry
        shape[scratch.OPEN] = programs[3 * query + 2] != 0
        term, step = term + count, step + size
    return term == len(placed)
