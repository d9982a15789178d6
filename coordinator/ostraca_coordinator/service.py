"""A coordinator, apart from its transport: one method per call of the public service."""

import asyncio
import base64
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

from ostraca_coordinator import inspection, metrics, scans, writes
from ostraca_coordinator.administration import Administration
from ostraca_coordinator.batching import Batcher, deadline_for
from ostraca_coordinator.cluster import Cluster
from ostraca_coordinator.map_store import MapStore
from ostraca_coordinator.reader import Reader
from ostraca_coordinator.status import status
from ostraca_coordinator.watch import Watch
from ostraca_core import limits
from ostraca_core.errors import (
    DeadlineExceeded,
    Overloaded,
    as_ostraca_error,
    error_from_wire,
)
from ostraca_core.link import Link
from ostraca_core.packing import unpack, unpack_floats
from ostraca_protos import ostraca_pb2 as pb

_MOST_BYTES_BEING_ADDED = 128 * limits.MIB


class Settings(NamedTuple):
    replicas: int = 1  # Of an index that does not say.
    slow_seconds: float = math.inf  # Searches that take this long are logged.
    rebuild_seconds: float = 60.0  # A server that is away this long has its copies rebuilt.


class Coordinator:
    def __init__(
        self,
        store: MapStore,
        shard_servers: Sequence[str],
        connect: Callable[[str], Link],
        settings: Settings,
    ) -> None:
        self._cluster = cluster = Cluster(store, shard_servers, connect, settings.rebuild_seconds)
        self._reader, self._watch = Reader(cluster), Watch(cluster)
        self._bytes_being_added = 0
        self.searches = Batcher(
            self._reader, lambda: bool(cluster.sightings.silent), settings.slow_seconds
        )
        administration = Administration(cluster, settings.replicas)
        self._methods: dict[str, Callable[[Any, float], Awaitable[Any]]] = {
            "Scan": self._scan,
            "CloseScan": self._close_scan,
            "Get": self._get,
            "Add": self._add,
            "Delete": self._delete,
            "Terms": self._terms,
            "Postings": self._postings,
            "Stats": self._stats,
            "CreateIndex": administration.create_index,
            "DropIndex": administration.drop_index,
            "RenameIndex": administration.rename_index,
            "Rebalance": administration.rebalance,
            "Join": administration.join,
            "Drain": administration.drain,
            "ListIndexes": self._list_indexes,
            "Status": self._status,
        }

    def start(self) -> None:
        self._watch.start()

    async def close(self) -> None:
        await self._watch.close()
        await self._cluster.close()

    async def call(self, method: str, request: Any, timeout: float | None) -> Any:
        """Answer a unary call by its name. Raises nothing but OstracaError."""
        started, code = time.monotonic(), 0
        try:
            if method == "Search":
                return await self._search(request, timeout)
            return await self._methods[method](request, deadline_for(timeout))
        except Exception as error:
            failure = as_ostraca_error(error)
            code = failure.code
            raise failure from None
        except asyncio.CancelledError:
            code = DeadlineExceeded.code  # The caller has stopped waiting.
            raise
        finally:
            metrics.count_call(method, code, time.monotonic() - started)

    async def _search(self, request: pb.SearchRequest, timeout: float | None) -> pb.SearchResponse:
        query, request.query = request.query, ""
        # Rounded down, so that callers with the same timeout are searched together.
        seconds = int(timeout) if timeout and timeout > 10 else timeout
        call = pb.SearchCalls.Call(
            request=request.SerializeToString(), queries=[query], timeout_seconds=seconds
        )
        reply = await self.searches.search(call)
        if reply.HasField("error"):
            raise error_from_wire(reply.error.code, reply.error.message)
        return _spell_out(reply.pages[0], reply.failed_shards)

    async def _scan(self, request: pb.ScanRequest, deadline: float) -> pb.ScanResponse:
        if request.resume:
            return await scans.next_matches(self._cluster, request.resume, deadline)
        search = request.search
        return await self._reader.read(
            search.index, deadline, lambda each: scans.open_matches(each, search)
        )

    async def _postings(self, request: pb.PostingsRequest, deadline: float) -> pb.PostingsResponse:
        if request.resume:
            return await scans.next_postings(self._cluster, request.resume, deadline)
        limits.check_query_size(request.word)
        return await self._reader.read(
            request.index, deadline, lambda each: scans.open_postings(each, request)
        )

    async def _close_scan(self, request: pb.CloseScanRequest, deadline: float) -> pb.Empty:
        await scans.close(self._cluster, request.resume, deadline)
        return pb.Empty()

    async def _get(self, request: pb.GetRequest, deadline: float) -> pb.GetResponse:
        return await self._reader.read(
            request.index, deadline, lambda each: writes.get(each, request.id), id=request.id
        )

    async def _add(self, request: pb.AddRequest, deadline: float) -> pb.WriteResponse:
        if self._bytes_being_added > _MOST_BYTES_BEING_ADDED:
            raise Overloaded("too many documents are waiting at the coordinator")
        size = request.ByteSize()
        self._bytes_being_added += size
        try:
            return await writes.add(self._cluster, request, deadline)
        finally:
            self._bytes_being_added -= size

    async def _delete(self, request: pb.DeleteRequest, deadline: float) -> pb.WriteResponse:
        return await writes.delete(self._cluster, self._reader, request, deadline)

    async def _terms(self, request: pb.TermsRequest, deadline: float) -> pb.TermsResponse:
        return await self._reader.read(
            request.index, deadline, lambda each: inspection.vocabulary(each, request)
        )

    async def _stats(self, request: pb.IndexName, deadline: float) -> pb.StatsResponse:
        return await self._reader.read(
            request.index, deadline, lambda each: inspection.stats(self._cluster, each)
        )

    async def _status(self, _: pb.Empty, deadline: float) -> pb.StatusResponse:
        response = await status(self._cluster, deadline)
        response.queued_queries = self.searches.waiting_queries
        response.queued_write_bytes = self._bytes_being_added
        return response

    async def _list_indexes(self, _: pb.Empty, deadline: float) -> pb.ListIndexesResponse:
        await self._cluster.ready(deadline)
        await self._cluster.catch_up(deadline)
        return pb.ListIndexesResponse(indexes=inspection.index_names(self._cluster))


def _spell_out(page: pb.Page, failed_shards: Sequence[int]) -> pb.SearchResponse:
    response = pb.SearchResponse(
        total=page.total if page.HasField("total") else None,
        facets=page.facets,
        cursor=base64.urlsafe_b64encode(page.cursor).decode(),
        failed_shards=failed_shards,
    )
    docs = unpack(page.docs)
    for at, (id, score) in enumerate(
        zip(unpack(page.ids), unpack_floats(page.scores), strict=True)
    ):
        response.hits.add(
            id=id.decode(),
            score=score,
            doc_json=docs[at].decode() if docs else None,
            snippet=page.snippets[at] if page.snippets else None,
            explanation=page.explanations[at] if page.explanations else None,
        )
    return response
