"""A coordinator, apart from its transport: one method per call of the public service."""

import asyncio
import base64
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any

from ostraca_coordinator import cluster_map, inspection, metrics, scans, writes
from ostraca_coordinator.batching import Batcher, deadline_for
from ostraca_coordinator.cluster import Cluster
from ostraca_coordinator.fan_out import on_index
from ostraca_coordinator.map_file import MapFile
from ostraca_coordinator.reader import Reader
from ostraca_core import limits
from ostraca_core.errors import (
    DeadlineExceeded,
    OstracaError,
    Overloaded,
    Unavailable,
    as_ostraca_error,
    error_from_wire,
)
from ostraca_core.link import Link
from ostraca_core.packing import unpack, unpack_floats
from ostraca_protos import ostraca_pb2 as pb
from ostraca_protos.cluster_pb2 import ClusterMap

_MOST_BYTES_BEING_ADDED = 128 * limits.MIB


class Coordinator:
    def __init__(
        self,
        data: Path,
        shard_servers: Sequence[str],
        connect: Callable[[str], Link],
        slow_seconds: float = math.inf,
    ) -> None:
        self._cluster = Cluster(MapFile(data), shard_servers, connect)
        self._reader = Reader(self._cluster)
        self._bytes_being_added = 0
        self.searches = Batcher(self._reader, lambda: bool(self._cluster.silent), slow_seconds)
        self._methods: dict[str, Callable[[Any, float], Awaitable[Any]]] = {
            "Scan": self._scan,
            "CloseScan": self._close_scan,
            "Get": self._get,
            "Add": self._add,
            "Delete": self._delete,
            "Terms": self._terms,
            "Postings": self._postings,
            "Stats": self._stats,
            "CreateIndex": self._create_index,
            "DropIndex": self._drop_index,
            "RenameIndex": self._rename_index,
            "ListIndexes": self._list_indexes,
            "Status": self._status,
        }

    def start(self) -> None:
        self._cluster.start()

    async def close(self) -> None:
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
        cluster = self._cluster
        return await on_index(
            cluster,
            request.index,
            deadline,
            lambda route: writes.get(cluster, route, request.id, deadline),
        )

    async def _add(self, request: pb.AddRequest, deadline: float) -> pb.WriteResponse:
        if self._bytes_being_added > _MOST_BYTES_BEING_ADDED:
            raise Overloaded("too many documents are waiting at the coordinator")
        cluster, size = self._cluster, request.ByteSize()
        self._bytes_being_added += size
        try:
            return await on_index(
                cluster,
                request.index,
                deadline,
                lambda route: writes.add(cluster, route, request, deadline),
            )
        finally:
            self._bytes_being_added -= size

    async def _delete(self, request: pb.DeleteRequest, deadline: float) -> pb.WriteResponse:
        return await self._reader.read(
            request.index,
            deadline,
            lambda each: writes.delete(self._cluster, each, request, deadline),
        )

    async def _terms(self, request: pb.TermsRequest, deadline: float) -> pb.TermsResponse:
        return await self._reader.read(
            request.index, deadline, lambda each: inspection.vocabulary(each, request)
        )

    async def _stats(self, request: pb.IndexName, deadline: float) -> pb.StatsResponse:
        return await self._reader.read(
            request.index, deadline, lambda each: inspection.stats(self._cluster, each)
        )

    async def _status(self, _: pb.Empty, deadline: float) -> pb.StatusResponse:
        response = await inspection.status(self._cluster, deadline)
        response.queued_queries = self.searches.waiting_queries
        response.queued_write_bytes = self._bytes_being_added
        return response

    async def _list_indexes(self, _: pb.Empty, deadline: float) -> pb.ListIndexesResponse:
        await self._cluster.ready(deadline)
        return pb.ListIndexesResponse(
            indexes=[each.name for each in inspection.listed_indexes(self._cluster)]
        )

    async def _create_index(self, request: pb.CreateIndexRequest, deadline: float) -> pb.Empty:
        answers = await self._cluster.survey(deadline)
        servers: dict[str, None] = {}
        for address in self._cluster.given:
            if isinstance(synced := answers[address], OstracaError):
                raise Unavailable(f"no index was created: the shard server {address}: {synced}")
            servers[synced.server] = None
        return await self._change(
            lambda new: cluster_map.create_index(new, request, list(servers)), deadline
        )

    async def _drop_index(self, request: pb.IndexName, deadline: float) -> pb.Empty:
        return await self._change(lambda new: cluster_map.drop_index(new, request.index), deadline)

    async def _rename_index(self, request: pb.RenameIndexRequest, deadline: float) -> pb.Empty:
        names = request.index, request.new_name
        return await self._change(
            lambda new: cluster_map.rename_index(new, *names, request.replace), deadline
        )

    async def _change(self, edit: Callable[[ClusterMap], None], deadline: float) -> pb.Empty:
        """Servers that miss the new map get it when they are next reached."""
        await self._cluster.ready(deadline)
        await asyncio.shield(self._cluster.change(edit))
        await self._cluster.survey(deadline)
        return pb.Empty()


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
