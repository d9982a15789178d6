"""Answering a Fetch: documents, snippets and explanations, for the hits that won."""

from ostraca_core import limits, terms
from ostraca_core.schema import Schema
from ostraca_protos import cluster_pb2 as pb
from ostraca_shard.index import layout
from ostraca_shard.index.reading import read_strings
from ostraca_shard.search.batch import QueryBatch
from ostraca_shard.search.expansion import expand
from ostraca_shard.search.explain import Weighted, explain, weigh_terms
from ostraca_shard.search.snippets import Sought, add_snippets
from ostraca_shard.search.view import NOT_FOUND, View

# How much text is analyzed at a time for snippets.
_SNIPPET_CHUNK_BYTES = 4 * limits.MIB


def fetch(view: View, schema: Schema, request: pb.Fetch, window: int, fetched: pb.Fetched) -> None:
    ids = request.ids[:]
    references = view.find(ids)
    docs: list[bytes] = []
    if request.docs:
        present = references != NOT_FOUND
        docs = view.documents_within(references[present], limits.RESPONSE_BYTES)
        limits.check_response_size(sum(map(len, docs)))
        stored = iter(docs)
        fetched.docs.extend([next(stored) if found else b"" for found in present.tolist()])
    if not (request.snippets or request.explain):
        return

    batch = QueryBatch(view, request.queries, (), window)
    queries = request.query_of_id[:]
    weighted = {query: weigh_terms(batch, query) for query in set(queries)}
    if request.explain:
        for query, reference in zip(queries, references.tolist(), strict=True):
            fetched.explanations.append(explain(batch, weighted[query], reference))
    if request.snippets:
        sought = {query: _sought(view, its) for query, its in weighted.items()}
        while (start := len(fetched.snippets)) < len(ids):
            if start or not 0 < sum(map(len, docs)) <= _SNIPPET_CHUNK_BYTES:
                docs = view.documents_within(references[start:], _SNIPPET_CHUNK_BYTES)
            chunk = slice(start, start + len(docs))
            add_snippets(fetched, schema, ids[chunk], docs, queries[chunk], sought)


def _sought(view: View, weighted: list[Weighted]) -> list[Sought]:
    # Scaled so that the bonuses weigh the same for any scorer, and lifted so that any match counts.
    scale = max((each.weight for each in weighted), default=0.0) or 1.0
    sought = []
    for each in weighted:
        words, prefix = [each.term], None
        if each.term.startswith(terms.PREFIX):
            prefix, stem = terms.split_prefix_term(each.term)
            words = [stem] if stem else []
        elif each.term.startswith(terms.FUZZY):
            words = []
            for segment in view.segments:
                ordinals = expand(segment, each.term).ordinals
                words += read_strings(segment.table, layout.TERMS, ordinals).items(0, len(ordinals))
        sought.append(Sought(words, prefix, each.weight / scale + 0.05))
    return sought
