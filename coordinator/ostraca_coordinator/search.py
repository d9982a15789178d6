"""A search: gather statistics, fan out, merge, and fetch what only the winners need."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import msgspec

from ostraca_coordinator import cursors, options
from ostraca_coordinator.attempt import Attempt
from ostraca_coordinator.merge import Winners, merge_facet, merge_hits
from ostraca_coordinator.metrics import Stopwatch
from ostraca_coordinator.planning import plan_batch
from ostraca_core import limits
from ostraca_core.packing import pack, unpack, unpack_integers
from ostraca_protos import cluster_pb2 as pb
from ostraca_protos.ostraca_pb2 import Page, SearchRequest

# Documents come with the hits while few would be sent in vain.
_MOST_WASTED_DOCUMENTS = 200
_QUICK_DEPTH = 200


class Answer(NamedTuple):
    pages: list[Page]
    failed_shards: list[int]


async def search(
    attempt: Attempt, request: SearchRequest, queries: Sequence[str], watch: Stopwatch
) -> Answer:
    route, limit = attempt.route, options.page_size(request)
    call = pb.Call(search=await options.shard_search(request, route.schema))
    batch, seed = call.search.queries, cursors.search_seed(route.id, request)

    # Gather.
    if request.after:
        first, frequencies, position = cursors.read_cursor(request, seed, queries)
        await plan_batch(attempt, request, queries, batch, first.absent_fields)
        batch.documents, batch.words, batch.frequencies = first.documents, first.words, frequencies
        call.search.after.CopyFrom(position)
    else:
        absent_fields = await plan_batch(attempt, request, queries, batch)
        first = cursors.FirstPage(batch.documents, batch.words, absent_fields, [])
    first = first._replace(failed_shards=sorted({*first.failed_shards, *attempt.failed_shards}))
    watch.lap("gather")

    # Fan out.
    depth = request.offset + limit
    if depth > _QUICK_DEPTH or request.count or request.facets or request.sort or request.where:
        attempt.expect(pb.Call.SLOW)
    must_fetch, wasted = request.snippets or request.explain, depth * len(attempt.targets) - limit
    if not (request.no_docs or must_fetch or wasted > _MOST_WASTED_DOCUMENTS):
        call.search.docs = depth
    founds = [reply.found for reply in await attempt.ask_all(call)]
    watch.lap("rank")

    # Merge.
    winners = merge_hits(founds, request.offset, limit, bool(request.sort))
    pages = _pages(winners, batch, seed, queries, first)
    if request.count or request.facets:
        _add_counts(attempt, request, founds, pages)
    watch.lap("merge")

    # Fetch.
    needs_docs = not request.no_docs and not all(found.docs for found in founds)
    if needs_docs or must_fetch:
        wanted = pb.Fetch(docs=needs_docs, snippets=request.snippets, explain=request.explain)
        await _fetch(attempt, wanted, batch, winners, pages)
        watch.lap("fetch")
    return Answer(pages, first.failed_shards)


def _pages(
    winners: list[Winners],
    batch: pb.Queries,
    seed: int,
    queries: Sequence[str],
    first: cursors.FirstPage,
) -> list[Page]:
    first_page, frequencies = msgspec.msgpack.encode(first), batch.frequencies
    cuts = pairwise(accumulate(unpack_integers(batch.term_counts), initial=0))
    pages = []
    for (ids, scores, docs, _, last), query, (low, high) in zip(
        winners, queries, cuts, strict=True
    ):
        own = frequencies[8 * low : 8 * high]
        cursor = last and cursors.write_cursor(seed, query, first_page, own, *last)
        pages.append(Page(ids=ids, scores=scores, docs=docs, cursor=cursor))
    return pages


def _add_counts(
    attempt: Attempt, request: SearchRequest, founds: list[pb.Found], pages: list[Page]
) -> None:
    for number, page in enumerate(pages):
        extras = [found.extras[number] for found in founds]
        if request.count:
            page.total = sum(each.total for each in extras)
        for at, field in enumerate(request.facets):
            kind = options.value_kind(attempt.route.schema, field)
            page.facets.append(merge_facet(field, kind, [each.facets[at] for each in extras]))
    if request.facets:
        limits.check_response_size(sum(page.ByteSize() for page in pages))


async def _fetch(
    attempt: Attempt, wanted: pb.Fetch, batch: pb.Queries, winners: list[Winners], pages: list[Page]
) -> None:
    if wanted.snippets or wanted.explain:
        wanted.queries.CopyFrom(batch)
    asked: dict[int, tuple[list[bytes], list[int]]] = {}
    for number, each in enumerate(winners):
        for id, server in zip(unpack(each.ids), each.servers, strict=True):
            ids, numbers = asked.setdefault(server, ([], []))
            ids.append(id)
            numbers.append(number)
    calls = [(attempt.targets[server], pb.Call(fetch=wanted)) for server in asked]
    for (_, call), (ids, numbers) in zip(calls, asked.values(), strict=True):
        call.fetch.ids.extend(ids)
        call.fetch.query_of_id.extend(numbers)
    attempt.expect(pb.Call.SLOW)
    fetched = dict(zip(asked, [reply.fetched for reply in await attempt.ask(calls)], strict=True))
    limits.check_response_size(sum(each.ByteSize() for each in fetched.values()))

    docs = {server: iter(each.docs) for server, each in fetched.items()}
    snippets = {server: iter(each.snippets) for server, each in fetched.items()}
    explanations = {server: iter(each.explanations) for server, each in fetched.items()}
    for page, each in zip(pages, winners, strict=True):
        if wanted.docs:
            page.docs = pack([next(docs[server]) for server in each.servers])
        if wanted.snippets:
            page.snippets.extend([next(snippets[server]) for server in each.servers])
        if wanted.explain:
            page.explanations.extend([next(explanations[server]) for server in each.servers])
