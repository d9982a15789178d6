"""The passage of each hit that best matches its query, found by analyzing the text again."""

from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np

from ostraca_core.analysis.analyzer import analysis_for
from ostraca_core.schema import Schema
from ostraca_core.terms import LAST
from ostraca_protos.cluster_pb2 import Fetched
from ostraca_shard.index.fields import EXACT, FieldValues
from ostraca_shard.index.strings import Strings, sort_strings
from ostraca_shard.index.tokens import Tokens, tokenize
from ostraca_shard.jit import U32, Ints, Table, kernel
from ostraca_shard.memory import unsigned
from ostraca_shard.search.passages import NO_TERM, Marked, choose_passages


class Sought(NamedTuple):
    """A term of a query: the indexed words that it stands for, and any prefix of more."""

    words: list[bytes]
    prefix: bytes | None
    weight: float


def add_snippets(
    fetched: Fetched,
    schema: Schema,
    ids: list[bytes],
    docs: list[bytes],
    queries: list[int],
    sought: Mapping[int, list[Sought]],
) -> None:
    """Each document is a hit for the query beside it. All are analyzed together."""
    fields = FieldValues(schema)
    fields.extend(list(map(bytes.decode, ids)), docs)
    columns = [column for column in fields.columns if column.weight != EXACT]
    tokens = tokenize(columns, analysis_for(schema.analyzer))
    owners = np.fromiter(chain.from_iterable(column.owners for column in columns), np.int64)
    marked = _mark(tokens, np.array(queries)[owners], queries, sought)
    passages, edges = choose_passages(marked, owners, len(docs))

    text, add = tokens.values.data.data, fetched.snippets.add
    names, column_of = [column.term[1:].decode() for column in columns], tokens.columns.data
    first_edge = 0
    for value, start, stop, last_edge in passages:
        if value < 0:
            add()
        else:
            highlights, first_edge = edges[first_edge:last_edge], last_edge
            add(
                text=str(text[start:stop], "utf-8"),
                highlights=highlights,
                field=names[column_of[value]],
            )


def _mark(
    tokens: Tokens, value_queries: Ints, queries: list[int], sought: Mapping[int, list[Sought]]
) -> Marked:
    """For each token, find the term of its own query that it matches."""
    weights: list[float] = []
    bounds: list[bytes] = []  # In pairs: the ranges of words that the terms stand for.
    range_terms: list[int] = []
    shares = np.zeros((max(queries) + 1, 2), np.int64)  # Which of the ranges are each query's.
    for query in set(queries):
        first = len(range_terms)
        for words, prefix, weight in sought[query]:
            for word in words:
                bounds += word, word + b"\0"
            if prefix:
                bounds += prefix, prefix + LAST
            range_terms += [len(weights)] * (len(bounds) // 2 - len(range_terms))
            weights.append(weight)
        shares[query] = first, len(range_terms)
    # Sorted together, words and bounds can be compared by their ranks.
    ranks, firsts = sort_strings(Strings.join([Strings.of(bounds), tokens.terms]))
    cuts, marks = np.append(0, tokens.ends), np.empty(len(tokens.stream), np.int64)
    ranges = _Ranges(ranks[: len(bounds)], np.array(range_terms, np.int64), shares)
    order, term_of_rank = value_queries.argsort(), np.full(len(firsts), NO_TERM)
    word_ranks = ranks[len(bounds) :]
    _look_up(order, value_queries, cuts, tokens.stream, word_ranks, ranges, term_of_rank, marks)
    return Marked(tokens.values, cuts, tokens.spans, marks, np.array(weights, np.float64))


class _Ranges(NamedTuple):
    bounds: Ints
    terms: Ints
    shares: Table


@kernel
def _look_up(
    order: Ints,
    queries: Ints,
    cuts: Ints,
    stream: U32,
    ranks: Ints,
    ranges: _Ranges,
    term_of_rank: Ints,
    marks: Ints,
) -> None:
    """Take the values query by query, with `term_of_rank` set for one query at a time."""
    first = stop = 0
    for value in order:
        if ranges.shares[queries[value], 0] != first or ranges.shares[queries[value], 1] != stop:
            for at in range(first, stop):
                for rank in range(ranges.bounds[2 * at], ranges.bounds[2 * at + 1]):
                    term_of_rank[rank] = NO_TERM
            first, stop = ranges.shares[queries[value], 0], ranges.shares[queries[value], 1]
            # Backwards, so that of the terms that match a word the heaviest gets it.
            for at in range(stop - 1, first - 1, -1):
                for rank in range(ranges.bounds[2 * at], ranges.bounds[2 * at + 1]):
                    term_of_rank[rank] = ranges.terms[at]
        for token in range(cuts[value], cuts[value + 1]):
            marks[unsigned(token)] = term_of_rank[unsigned(ranks[stream[unsigned(token)]])]
