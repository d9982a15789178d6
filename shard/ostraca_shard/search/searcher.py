"""Answering a Search: each query's best hits here, with any count, facets and documents."""

from collections import Counter
from itertools import pairwise

import numpy as np

from ostraca_core import limits, terms
from ostraca_core.packing import END, pack
from ostraca_protos import cluster_pb2 as pb
from ostraca_shard.index import layout
from ostraca_shard.index.layout import DOC_MASK, SEGMENT_SHIFT
from ostraca_shard.index.reading import read_strings
from ostraca_shard.jit import Floats, Ints
from ostraca_shard.search.batch import Hits, QueryBatch
from ostraca_shard.search.columns import Ordering, count_values
from ostraca_shard.search.view import View

# Beyond this, it is cheaper for the coordinator to come back for the winners' documents only.
_INLINE_BYTES = 4 * limits.MIB


def search(view: View, request: pb.Search, window: int) -> pb.Found:
    batch = QueryBatch(view, request.queries, request.filters, window)
    after = request.after if request.HasField("after") else None
    found, pages = pb.Found(), []
    if request.count or request.facets or request.sort:
        for query in range(len(batch)):
            matches = batch.every_match(query)
            extras = found.extras.add(total=len(matches.references))
            groups = _by_segment(view, matches) if request.facets or request.sort else []
            extras.facets.extend(_facet(view, field, groups) for field in request.facets)
            if request.sort:
                pages.append(_sorted_page(view, groups, request, extras))
    hits = (
        Hits(*map(np.concatenate, zip(*pages, strict=True)))
        if pages
        else batch.top(request.limit, after)
    )

    cuts = [0, *hits.sizes.cumsum().tolist()]
    ids = read_strings(view.table, layout.IDS, hits.references, END)
    id_bytes, scores = ids.data.tobytes(), hits.scores.tobytes()
    found.ids.extend([id_bytes[low:high] for low, high in pairwise(ids.offsets[cuts].tolist())])
    found.scores.extend([scores[8 * low : 8 * high] for low, high in pairwise(cuts)])
    if request.docs:
        found.docs.extend(_inline_documents(view, hits, cuts, request.docs))
    return found


def _inline_documents(view: View, hits: Hits, cuts: list[int], most: int) -> list[bytes]:
    places = np.arange(cuts[-1]) - np.repeat(cuts[:-1], hits.sizes)
    wanted = hits.references[places < most]
    docs = view.documents_within(wanted, _INLINE_BYTES)
    if len(docs) < len(wanted) or (docs and len(docs[-1]) > _INLINE_BYTES):
        return []
    ends = np.minimum(hits.sizes, most).cumsum().tolist()
    return [pack(docs[low:high]) for low, high in pairwise([0, *ends])]


def _by_segment(view: View, matches: Hits) -> list[tuple[Ints, Floats]]:
    owners = matches.references >> SEGMENT_SHIFT
    # They come in segment order, but for queries that take several rounds.
    order = np.argsort(owners, kind="stable") if (owners[1:] < owners[:-1]).any() else slice(None)
    docs, scores = matches.references[order] & DOC_MASK, matches.scores[order]
    cuts = owners[order].searchsorted(np.arange(len(view.segments) + 1)).tolist()
    return [(docs[low:high], scores[low:high]) for low, high in pairwise(cuts)]


def _facet(view: View, field: str, groups: list[tuple[Ints, Floats]]) -> pb.Found.Counts:
    counts: Counter[bytes] = Counter()
    for segment, (docs, _) in zip(view.segments, groups, strict=True):
        if len(docs):
            ordinals, sizes = count_values(segment, field, docs)
            limits.check_facet_size(field, len(ordinals))
            values = read_strings(segment.table, layout.TERMS, ordinals).items(0, len(ordinals))
            counts.update(dict(zip(values, sizes.tolist(), strict=True)))
            limits.check_facet_size(field, len(counts))
    start = len(terms.value_prefix(field))
    return pb.Found.Counts(values=[term[start:] for term in counts], counts=counts.values())


def _sorted_page(
    view: View, groups: list[tuple[Ints, Floats]], request: pb.Search, extras: pb.Found.Extras
) -> Hits:
    best = []
    for number, (segment, (docs, scores)) in enumerate(zip(view.segments, groups, strict=True)):
        if not len(docs):
            continue
        ordering = Ordering(segment, request.sort)
        ranks, places = ordering.ranks[docs], np.arange(len(docs))
        if request.HasField("after"):
            places = places[
                ranks >= ordering.first_rank_after(request.after.sort_key, request.after.id)
            ]
        if len(places) > request.limit:
            places = places[ranks[places].argpartition(request.limit)[: request.limit]]
        for doc, score in zip(docs[places].tolist(), scores[places].tolist(), strict=True):
            best.append(
                (ordering.key(doc), segment.ids.item(doc), number << SEGMENT_SHIFT | doc, score)
            )
    best = sorted(best)[: request.limit]
    extras.sort_keys.extend(hit[0] for hit in best)
    references = np.array([hit[2] for hit in best], np.int64)
    return Hits(references, np.array([hit[3] for hit in best], np.float64), np.array([len(best)]))
