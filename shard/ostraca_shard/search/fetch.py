"""Answering a Fetch: documents, snippets and explanations, for the hits that won."""

from itertools import groupby

import numpy as np

from ostraca_core import limits, terms
from ostraca_core.schema import Schema
from ostraca_core.scoring import gain, idf
from ostraca_protos import cluster_pb2 as pb
from ostraca_protos.ostraca_pb2 import Explanation, Snippet
from ostraca_shard.index import layout
from ostraca_shard.index.layout import DOC_MASK, SEGMENT_SHIFT
from ostraca_shard.index.reading import read_strings
from ostraca_shard.search.batch import QueryBatch
from ostraca_shard.search.expansion import expand
from ostraca_shard.search.frequencies import term_frequency
from ostraca_shard.search.snippets import NO_TERM, make_snippets
from ostraca_shard.search.view import NOT_FOUND, View

# How much text is analyzed at a time for snippets.
_SNIPPET_CHUNK_BYTES = 4 * limits.MIB


def fetch(view: View, schema: Schema, request: pb.Fetch, window: int) -> pb.Fetched:
    ids = list(request.ids)
    references = view.find(ids)
    fetched = pb.Fetched()
    if request.docs:
        present = references != NOT_FOUND
        docs = view.documents_within(references[present], limits.RESPONSE_BYTES)
        limits.check_response_size(sum(map(len, docs)))
        stored = iter(docs)
        fetched.docs.extend([next(stored) if found else b"" for found in present.tolist()])
    if not (request.snippets or request.explain):
        return fetched

    batch = QueryBatch(view, request.queries, (), window)
    start = 0
    for query, run in groupby(request.query_of_id):
        stop = start + len(list(run))
        weights = _weights(batch, query)
        if request.explain:
            own = references[start:stop].tolist()
            fetched.explanations.extend(_explain(batch, weights, each) for each in own)
        while request.snippets and start < stop:
            docs = view.documents_within(references[start:stop], _SNIPPET_CHUNK_BYTES)
            fetched.snippets.extend(
                _snippets(batch, schema, weights, ids[start : start + len(docs)], docs)
            )
            start += len(docs)
        start = stop
    return fetched


def _weights(batch: QueryBatch, query: int) -> dict[int, float]:
    """Each scored term's boost times its idf, in the order in which the kernel adds them."""
    boosts = batch.queries.boosts
    weights = {at: float(boosts[at]) * _idf(batch, at) for at in batch.scored_terms(query)}
    return dict(sorted(weights.items(), key=lambda pair: -pair[1]))


def _idf(batch: QueryBatch, at: int) -> float:
    return idf(batch.formula.kind, batch.documents, int(batch.queries.frequencies[at]))


def _explain(batch: QueryBatch, weights: dict[int, float], reference: int) -> Explanation:
    number, doc = reference >> SEGMENT_SHIFT, reference & DOC_MASK
    length = int(batch.view.segments[number].lengths[doc])
    explanation = Explanation(
        documents=batch.documents,
        length=length,
        average_length=batch.words / batch.documents,
        shard=batch.view.shards[number],
    )
    for at, weight in weights.items():
        if tf := _tf(batch, at, number, doc):
            explanation.terms.add(
                term=terms.spell(batch.terms[at]),
                tf=tf,
                df=int(batch.queries.frequencies[at]),
                idf=_idf(batch, at),
                boost=batch.queries.boosts[at],
                score=weight * gain(batch.formula, float(tf), float(length)),
            )
    return explanation


def _tf(batch: QueryBatch, at: int, number: int, doc: int) -> int:
    if terms.is_expanded(batch.terms[at]):
        _, docs, tfs, _ = expand(batch.view.segments[number], batch.terms[at])
        place = docs.searchsorted(np.uint32(doc))
        return int(tfs[place]) if place < len(docs) and docs[place] == doc else 0
    ordinal = int(batch.queries.ordinals[at, number])
    return term_frequency(batch.view.table, number, ordinal, doc) if ordinal >= 0 else 0


def _snippets(
    batch: QueryBatch,
    schema: Schema,
    weights: dict[int, float],
    ids: list[bytes],
    docs: list[bytes],
) -> list[Snippet]:
    numbers: dict[bytes, int] = {}
    prefixes: dict[bytes, int] = {}
    for number, term in enumerate(batch.terms[at] for at in weights):
        words = [term]
        if term.startswith(terms.PREFIX):
            prefix, stem = terms.split_prefix_term(term)
            prefixes[prefix], words = number, [stem] if stem else []
        elif term.startswith(terms.FUZZY):
            words = []
            for segment in batch.view.segments:
                ordinals = expand(segment, term).ordinals
                words += read_strings(segment.table, layout.TERMS, ordinals).items(0, len(ordinals))
        for word in words:
            numbers.setdefault(word, number)

    def number_of(word: bytes) -> int:
        if word in numbers or not prefixes:
            return numbers.get(word, NO_TERM)
        return next((each for prefix, each in prefixes.items() if word.startswith(prefix)), NO_TERM)

    # Scaled so that the bonuses weigh the same for any scorer, and lifted so that any match counts.
    scaled = np.array(list(weights.values())) / (max(weights.values(), default=0.0) or 1.0) + 0.05
    return make_snippets(schema, ids, docs, number_of, scaled)
