"""Answering a Search: each query's best hits here, with any count, facets and documents."""

from collections import Counter
from itertools import accumulate, pairwise

import numpy as np

from ostraca_core import limits, terms
from ostraca_core.packing import END, pack
from ostraca_protos import cluster_pb2 as pb
from ostraca_shard.index import layout
from ostraca_shard.index.layout import SEGMENT_SHIFT
from ostraca_shard.index.reading import read_strings
from ostraca_shard.jit import Ints
from ostraca_shard.search.batch import QueryBatch
from ostraca_shard.search.columns import Ordering, count_values
from ostraca_shard.search.union import count_bits
from ostraca_shard.search.view import View

# Beyond this, compressed, it is cheaper for the coordinator to come back for the winners only.
_INLINE_BYTES, _INLINE_BYTES_EACH = 64 * 1024, 512
_MOST_COMPRESSION = 8


def search(view: View, request: pb.Search, window: int, found: pb.Found) -> None:
    batch = QueryBatch(view, request.queries, request.filters, window)
    after = request.after if request.HasField("after") else None
    pages, size = [], 0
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
                pages.append((references, batch.scores(query, references)))
    if pages:
        cuts = list(accumulate((len(scores) for _, scores in pages), initial=0))
        references, scores = map(np.concatenate, zip(*pages, strict=True))
    else:
        references, scores, cuts = batch.top(request.limit, after)

    ids = read_strings(view.table, layout.IDS, references, END)
    limits.check_response_size(size + len(ids.data) + scores.nbytes)
    id_bytes, id_cuts = ids.data.tobytes(), map(ids.offsets.item, cuts)
    found.ids.extend([id_bytes[low:high] for low, high in pairwise(id_cuts)])
    score_bytes = scores.tobytes()
    found.scores.extend([score_bytes[8 * low : 8 * high] for low, high in pairwise(cuts)])
    if request.docs:
        found.docs.extend(_inline_documents(view, references.tolist(), cuts, request.docs))


def _inline_documents(view: View, references: list[int], cuts: list[int], most: int) -> list[bytes]:
    wanted: list[int] = []
    ends = [0]
    for low, high in pairwise(cuts):
        wanted += references[low : min(high, low + most)]
        ends.append(len(wanted))
    budget = _INLINE_BYTES + _INLINE_BYTES_EACH * len(wanted)
    docs = view.documents_if_small(np.array(wanted, np.int64), budget, _MOST_COMPRESSION * budget)
    return [] if docs is None else [pack(docs[low:high]) for low, high in pairwise(ends)]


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
