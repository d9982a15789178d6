"""Searching together the calls that arrive together and differ only in their queries."""

import asyncio
import math
import time
from collections.abc import Callable, Hashable
from itertools import islice
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from ostraca_coordinator import metrics
from ostraca_coordinator.lanes import Lanes
from ostraca_coordinator.reader import Reader
from ostraca_coordinator.search import search
from ostraca_core import limits
from ostraca_core.errors import InvalidRequest, OstracaError, Overloaded, as_ostraca_error
from ostraca_core.query.company import ALONE, BATCH_QUERIES, company_of
from ostraca_protos.ostraca_pb2 import SearchCalls, SearchReplies, SearchRequest

_SHALLOW_HITS = 100
_MOST_WAITING_QUERIES = 20_000
# The caller should hear which shard is late, rather than that the coordinator is.
_ANSWERING_SECONDS = 0.25


Reply = SearchReplies.Reply
_OVERLOADED = Overloaded("searches are arriving faster than they can be answered").to_wire()


class _Waiting(NamedTuple):
    call: SearchCalls.Call
    arrived: float
    deadline: float
    reply: asyncio.Future[Reply]
    batch: Hashable  # Equal for the calls that can be searched as one.


def deadline_for(timeout: float | None) -> float:
    """When to stop waiting for shards, for a caller who will wait so long."""
    if timeout is None or not 0 < timeout < math.inf:
        timeout = limits.DEFAULT_TIMEOUT_SECONDS
    return time.monotonic() + timeout - min(_ANSWERING_SECONDS, timeout / 5)


class Batcher:
    def __init__(self, reader: Reader, is_stuck: Callable[[], bool], slow_seconds: float) -> None:
        self._reader, self._slow_seconds = reader, slow_seconds
        self._lanes = Lanes(self._start_wave, is_stuck)
        self._running: set[asyncio.Task[None]] = set()
        self.waiting_queries = 0
        self._last_options = b"", _kind_of(b"")

    def submit(self, call: SearchCalls.Call) -> asyncio.Future[Reply] | Reply:
        """Any failure is the reply's error. A refusal comes at once, and costs very little."""
        queries, timeout = call.queries[:], call.timeout_seconds or limits.DEFAULT_TIMEOUT_SECONDS
        company = max(map(company_of, queries)) if 0 < len(queries) <= BATCH_QUERIES else ALONE
        if (options := call.request) != self._last_options[0]:
            self._last_options = options, _kind_of(options)
        # Searches of a like cost share a lane, so that costly ones queue only behind each other.
        magnitude = sum(map(len, queries)).bit_length() // 3 if company == ALONE else 0
        key = self._last_options[1], company, magnitude
        if self.waiting_queries > _MOST_WAITING_QUERIES or self._lanes.is_full(key, timeout):
            metrics.count_queries(len(queries), Overloaded.code)
            return Reply(tag=call.tag, error=_OVERLOADED)
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        batch = reply if company == ALONE else (options, timeout)
        self.waiting_queries += len(queries)
        waiting = _Waiting(call, time.monotonic(), deadline_for(timeout), reply, batch)
        self._lanes.add(key, waiting, len(queries))
        return reply

    async def search(self, call: SearchCalls.Call) -> Reply:
        reply = self.submit(call)
        return reply if isinstance(reply, Reply) else await reply

    def _start_wave(self, wave: list[_Waiting]) -> asyncio.Future[Any]:
        batches: dict[Hashable, list[_Waiting]] = {}
        for waiting in wave:
            batches.setdefault(waiting.batch, []).append(waiting)
        tasks = list(map(self._start, batches.values()))
        return tasks[0] if len(tasks) == 1 else asyncio.gather(*tasks, return_exceptions=True)

    def _start(self, group: list[_Waiting]) -> asyncio.Task[None]:
        task = asyncio.create_task(self._run(group))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return task

    async def _run(self, group: list[_Waiting]) -> None:
        queries = [query for waiting in group for query in waiting.call.queries]
        watch, index, code = metrics.Stopwatch(group[0].arrived), "", 0
        watch.lap("queue")
        try:
            request = _parse(group[0].call.request, queries)
            index = request.index
            pages, failed = await self._reader.read(
                index,
                group[0].deadline,
                lambda attempt: search(attempt, request, queries, watch),
                request.allow_partial,
            )
        except Exception as error:
            if isinstance(error, InvalidRequest) and len(group) > 1:
                # One caller's mistake must not fail the others.
                for waiting in group:
                    self._start([waiting])
                return
            failure = as_ostraca_error(error)
            code = failure.code
            for waiting in group:
                _fail(waiting, failure)
        else:
            remaining = iter(pages)
            for call, _, _, reply, _ in group:
                share = list(islice(remaining, len(call.queries)))
                if not reply.done():
                    reply.set_result(Reply(tag=call.tag, pages=share, failed_shards=failed))
        self.waiting_queries -= len(queries)
        watch.finish(index, queries, code, self._slow_seconds)


def _kind_of(options: bytes) -> Hashable:
    """The index, and whether the options cost more than a plain page of hits."""
    try:
        request = SearchRequest.FromString(options)
    except DecodeError:
        return None
    exhaustive = request.count or request.facets or request.sort
    deep = request.offset + request.limit > _SHALLOW_HITS
    return request.index, bool(exhaustive or deep or request.snippets or request.explain)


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
