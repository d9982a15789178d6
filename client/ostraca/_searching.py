"""A search's options as a request, and its queries as calls on the stream."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import islice, repeat
from typing import NamedTuple, TypedDict

from ostraca._filters import Where, conditions
from ostraca._results import Results
from ostraca._steps import Pending, Steps
from ostraca._transport import SEARCH, Transport
from ostraca_core import limits
from ostraca_core.errors import InvalidRequest, OstracaError, error_from_wire
from ostraca_core.scoring import BM25
from ostraca_protos.ostraca_pb2 import SearchReplies, SearchRequest

# What one call of a `search_many` holds.
_QUERIES_PER_CALL = 250
_HITS_PER_CALL = 20_000
_CALLS_IN_FLIGHT = 3
_PAST_ANY_LIMIT = 1 << 30


class Searches(NamedTuple):
    options: bytes  # A SearchRequest without its query.
    queries: list[str]


class SearchOptions(TypedDict, total=False):
    limit: int
    scorer: str | BM25
    match: str
    operators: bool
    where: Where | None
    sort: str | Sequence[str] | None
    facets: str | Sequence[str]
    after: str | None
    offset: int
    count: bool
    docs: bool
    snippets: bool
    explain: bool
    allow_partial: bool


def search_request(
    index: str,
    *,
    limit: int = 10,
    scorer: str | BM25 = "bm25",
    match: str = "any",
    operators: bool = True,
    where: Where | None = None,
    sort: str | Sequence[str] | None = None,
    facets: str | Sequence[str] = (),
    after: str | None = None,
    offset: int = 0,
    count: bool = False,
    docs: bool = True,
    snippets: bool = False,
    explain: bool = False,
    allow_partial: bool = False,
) -> SearchRequest:
    if match not in ("any", "all"):
        raise InvalidRequest(f'match is "any" or "all", not {match!r:.80}')
    try:
        if isinstance(sort, Mapping | Set):
            raise TypeError('sort is a name, such as "-year" to descend, or a list of names')
        if limit < 0 or offset < 0:
            raise ValueError("limit and offset cannot be negative")
        return SearchRequest(
            index=index,
            limit=min(limit, _PAST_ANY_LIMIT),
            offset=min(offset, _PAST_ANY_LIMIT),
            scorer=str(scorer),
            match_all=match == "all",
            no_operators=not operators,
            where=None if where is None else conditions(where),
            sort=[sort] if isinstance(sort, str) else sort,
            facets=[facets] if isinstance(facets, str) else facets,
            after=after,
            count=bool(count),
            no_docs=not docs,
            snippets=bool(snippets),
            explain=bool(explain),
            allow_partial=bool(allow_partial),
        )
    except (TypeError, ValueError) as error:
        raise InvalidRequest(f"a search option is wrong: {error}") from None


def read_query(query: str) -> str:
    if not isinstance(query, str):
        raise InvalidRequest(f"a query is a string, not {type(query).__name__}")
    if not query.isascii():
        query = query.encode(errors="replace").decode()  # Half a surrogate pair cannot travel.
    limits.check_query_size(query)
    return query


def read_reply(reply: SearchReplies.Reply) -> list[Results] | OstracaError:
    if reply.HasField("error"):
        return error_from_wire(reply.error.code, reply.error.message)
    return list(map(Results, reply.pages, repeat(tuple(reply.failed_shards))))


def search_all(
    transport: Transport, request: SearchRequest, queries: Iterable[str]
) -> Steps[list[Results]]:
    options, remaining = request.SerializeToString(), map(read_query, queries)
    size = max(1, min(_QUERIES_PER_CALL, _HITS_PER_CALL // (request.offset + request.limit + 1)))
    in_flight: deque[tuple[Searches, Pending]] = deque()
    results: list[Results] = []
    while True:
        while len(in_flight) < _CALLS_IN_FLIGHT and (chunk := list(islice(remaining, size))):
            searches = Searches(options, chunk)
            in_flight.append((searches, transport.send(SEARCH, searches)))
        if not in_flight:
            return results
        searches, sent = in_flight.popleft()
        try:
            results += yield from transport.insist(SEARCH, searches, sent, outage_seconds=0)
        except InvalidRequest:
            # Together they may have passed a limit that none passes alone.
            for query in searches.queries:
                results += yield from transport.call(SEARCH, Searches(options, [query]))
