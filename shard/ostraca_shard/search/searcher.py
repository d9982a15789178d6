"""Answering a Search: each query's best hits here, with any count, facets and documents."""

from collections import Counter
from itertools import pairwise

import numpy as np

from ostraca_core import limits, terms
from ostraca_core.packing import END, pack
from ostraca_protos import cluster_pb2 as pb
from ostraca_shard.index import layout
from ostraca_shard.index.layout import SEGMENT_SHIFT
from ostraca_shard.index.reading import read_strings
from ostraca_shard.jit import Ints
from ostraca_shard.search.batch import Hits, QueryBatch
from ostraca_shard.search.columns import Ordering, count_values
from ostraca_shard.search.union import count_bits
from ostraca_shard.search.view import View

# Beyond this, compressed, it is cheaper for the coordinator to come back for the winners only.
_INLINE_BYTES, _INLINE_BYTES_EACH = 64 * 1024, 512
_MOST_COMPRESSION = 8


def search(view: View, request: pb.Search, window: int) -> pb.Found:
    batch = QueryBatch(view, request.queries, request.filters, window)
    after = request.after if request.HasField("after") else None
    found, pages, size = pb.Found(), [], 0
    if request.count or request.facets or request.sort:
        for query in range(len(batch)):
            matches = batch.match_bits(query)
            extras = found.extras.add(total=sum(map(count_bits, matches)))
            extras.facets.extend(_facet(view, field, matches) for field in request.facets)
            size += extras.ByteSize() if request.facets else 0
            limits.check_response_size(size)
            if request.sort:
                keys, references = _sorted_page(view, matches, request, after)
                extras.sort_keys.extend(keys)
                pages.append(
                    Hits(references, batch.scores(query, references), np.array([len(keys)]))
                )
    if pages:
        hits = Hits(*map(np.concatenate, zip(*pages, strict=True)))
    else:
        hits = batch.top(request.limit, after)

    cuts = [0, *hits.sizes.cumsum().tolist()]
    ids = read_strings(view.table, layout.IDS, hits.references, END)
    limits.check_response_size(size + len(ids.data) + hits.scores.nbytes)
    id_bytes, scores = ids.data.tobytes(), hits.scores.tobytes()
    found.ids.extend([id_bytes[low:high] for low, high in pairwise(ids.offsets[cuts].tolist())])
    found.scores.extend([scores[8 * low : 8 * high] for low, high in pairwise(cuts)])
    if request.docs:
        found.docs.extend(_inline_documents(view, hits, cuts, request.docs))
    return found


def _inline_documents(view: View, hits: Hits, cuts: list[int], most: int) -> list[bytes]:
    places = np.arange(cuts[-1]) - np.repeat(cuts[:-1], hits.sizes)
    wanted = hits.references[places < most]
    budget = _INLINE_BYTES + _INLINE_BYTES_EACH * len(wanted)
    if view.stored_bytes(wanted) > budget:
        return []
    docs = view.documents_within(wanted, _MOST_COMPRESSION * budget)
    if len(docs) < len(wanted) or (docs and len(docs[-1]) > _MOST_COMPRESSION * budget):
        return []
    ends = np.minimum(hits.sizes, most).cumsum().tolist()
    return [pack(docs[low:high]) for low, high in pairwise([0, *ends])]


def _facet(view: View, field: str, matches: list[Ints]) -> pb.Found.Counts:
    counts: Counter[bytes] = Counter()
    for segment, bits in zip(view.segments, matches, strict=True):
        ordinals, sizes = count_values(segment, field, bits)
        limits.check_facet_size(field, len(ordinals))
        values = read_strings(segment.table, layout.TERMS, ordinals).items(0, len(ordinals))
        counts.update(dict(zip(values, sizes.tolist(), strict=True)))
        limits.check_facet_size(field, len(counts))
    start = len(terms.value_prefix(field))
    return pb.Found.Counts(values=[term[start:] for term in counts], counts=counts.values())


def _sorted_page(
    view: View, matches: list[Ints], request: pb.Search, after: pb.Position | None
) -> tuple[list[bytes], Ints]:
    best = []
    for number, (segment, bits) in enumerate(zip(view.segments, matches, strict=True)):
        ordering = Ordering(segment, request.sort)
        for doc in ordering.first(bits, request.limit, after):
            best.append((ordering.key(doc), segment.ids.item(doc), number << SEGMENT_SHIFT | doc))
    best = sorted(best)[: request.limit]
    return [key for key, _, _ in best], np.array([reference for _, _, reference in best], np.int64)
