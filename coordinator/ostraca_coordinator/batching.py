"""Searching together the calls that arrive together and differ only in their queries."""

import asyncio
import math
import time
from itertools import islice
from typing import NamedTuple

from google.protobuf.message import DecodeError

from ostraca_coordinator.lanes import Lanes
from ostraca_coordinator.reader import Reader
from ostraca_coordinator.search import search
from ostraca_core import limits
from ostraca_core.errors import InvalidRequest, OstracaError, Overloaded, as_ostraca_error
from ostraca_core.query.company import ALONE, BATCH_QUERIES, company_of
from ostraca_protos.ostraca_pb2 import SearchCalls, SearchReplies, SearchRequest

_MOST_WAITING_QUERIES = 20_000
# The caller should hear which shard is late, rather than that the coordinator is.
_ANSWERING_SECONDS = 0.25


Reply = SearchReplies.Reply
_OVERLOADED = Overloaded("searches are arriving faster than they can be answered").to_wire()


class _Waiting(NamedTuple):
    call: SearchCalls.Call
    deadline: float
    reply: asyncio.Future[Reply]


def deadline_for(timeout: float | None) -> float:
    """When to stop waiting for shards, for a caller who will wait so long."""
    if timeout is None or not 0 < timeout < math.inf:
        timeout = limits.DEFAULT_TIMEOUT_SECONDS
    return time.monotonic() + timeout - min(_ANSWERING_SECONDS, timeout / 5)


class Batcher:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._lanes = Lanes(self._start)
        self._running: set[asyncio.Task[None]] = set()
        self._waiting_queries = 0

    def submit(self, call: SearchCalls.Call) -> asyncio.Future[Reply] | Reply:
        """Any failure is the reply's error. A refusal comes at once, and costs very little."""
        queries, timeout = call.queries[:], call.timeout_seconds or limits.DEFAULT_TIMEOUT_SECONDS
        company = max(map(company_of, queries)) if 0 < len(queries) <= BATCH_QUERIES else ALONE
        key = call.request, timeout, company
        if self._waiting_queries > _MOST_WAITING_QUERIES or self._lanes.is_full(key, timeout):
            return Reply(tag=call.tag, error=_OVERLOADED)
        waiting = _Waiting(call, deadline_for(timeout), asyncio.get_running_loop().create_future())
        self._waiting_queries += len(queries)
        if company == ALONE:
            self._start([waiting])
        else:
            self._lanes.add(key, waiting, len(queries))
        return waiting.reply

    async def search(self, call: SearchCalls.Call) -> Reply:
        reply = self.submit(call)
        return reply if isinstance(reply, Reply) else await reply

    def _start(self, group: list[_Waiting]) -> asyncio.Task[None]:
        task = asyncio.create_task(self._run(group))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return task

    async def _run(self, group: list[_Waiting]) -> None:
        queries = [query for waiting in group for query in waiting.call.queries]
        try:
            request = _parse(group[0].call.request, queries)
            pages, failed = await self._reader.read(
                request.index,
                group[0].deadline,
                lambda attempt: search(attempt, request, queries),
                request.allow_partial,
            )
        except Exception as error:
            if isinstance(error, InvalidRequest) and len(group) > 1:
                # One caller's mistake must not fail the others.
                for waiting in group:
                    self._start([waiting])
                return
            failure = as_ostraca_error(error)
            for waiting in group:
                _fail(waiting, failure)
        else:
            remaining = iter(pages)
            for call, _, reply in group:
                share = list(islice(remaining, len(call.queries)))
                if not reply.done():
                    reply.set_result(Reply(tag=call.tag, pages=share, failed_shards=failed))
        self._waiting_queries -= len(queries)


def _parse(request: bytes, queries: list[str]) -> SearchRequest:
    if not 0 < len(queries) <= limits.QUERIES_PER_CALL:
        raise InvalidRequest("a call holds from 1 to 1,024 queries")
    try:
        return SearchRequest.FromString(request)
    except DecodeError:
        raise InvalidRequest("the call's request is not a SearchRequest") from None


def _fail(waiting: _Waiting, error: OstracaError) -> None:
    if not waiting.reply.done():
        waiting.reply.set_result(Reply(tag=waiting.call.tag, error=error.to_wire()))
