"""Routing adds, deletes and gets by the hash of the id. Documents pass through as bytes."""

import asyncio
import os
import time
from collections.abc import Sequence

from ostraca_coordinator import metrics
from ostraca_coordinator.attempt import Attempt
from ostraca_coordinator.cluster import Cluster
from ostraca_coordinator.fan_out import (
    RETRY_SECONDS,
    ShardsFailed,
    exchange,
    on_index,
    raise_failure,
)
from ostraca_coordinator.options import filters_for
from ostraca_coordinator.reader import Reader
from ostraca_coordinator.route import Route, Target
from ostraca_core import limits
from ostraca_core.errors import InvalidRequest, NotReady, OstracaError, Unavailable
from ostraca_core.hashing import Span
from ostraca_protos.cluster_pb2 import Call, Fetch, Filter, Gather, Write
from ostraca_protos.ostraca_pb2 import AddRequest, DeleteRequest, GetResponse, WriteResponse

_LONGEST_PAUSE_SECONDS = 0.1


async def add(cluster: Cluster, request: AddRequest, deadline: float) -> WriteResponse:
    if len(request.ids) != len(request.docs_json):
        raise InvalidRequest("ids and docs_json must be equally long")
    template = Write(request_id=request.request_id, merge=request.merge)
    writing = _Writing(cluster, template, request.ids[:], request.docs_json, deadline)
    response = await on_index(cluster, request.index, deadline, writing.send)
    metrics.documents_written.labels("Add").inc(response.count)
    return response


async def delete(
    cluster: Cluster, reader: Reader, request: DeleteRequest, deadline: float
) -> WriteResponse:
    if request.ids and request.where:
        raise InvalidRequest("delete takes ids or where, not both")

    async def check(attempt: Attempt) -> tuple[Sequence[Filter], InvalidRequest | None]:
        filters = await filters_for(request.where, attempt.route.schema)
        try:
            await attempt.check_fields_exist([condition.field for condition in request.where])
        except InvalidRequest as error:
            return filters, error
        if not attempt.route.schema.fields:
            # The check may have gone by remembered statistics, and a write confirms no versions.
            await attempt.ask_all(Call(gather=Gather()))
        return filters, None

    async def send(template: Write) -> WriteResponse:
        writing = _Writing(cluster, template, request.ids[:], [], deadline, bool(request.where))
        return await on_index(cluster, request.index, deadline, writing.send)

    filters, mistake = (
        await reader.read(request.index, deadline, check) if request.where else ((), None)
    )
    # This may be a retry, whose first attempt deleted the last documents with that field.
    if mistake and not (await send(Write(request_id=request.request_id))).count:
        raise mistake
    response = await send(Write(request_id=request.request_id, filters=filters))
    metrics.documents_written.labels("Delete").inc(response.count)
    return response


async def get(attempt: Attempt, id: str) -> GetResponse:
    (reply,) = await attempt.ask_all(Call(fetch=Fetch(ids=[id.encode()], docs=True)))
    return GetResponse(doc_json=reply.fetched.docs[0] or None)


class _Writing:
    """One request on its way to the primaries, which may change or be resharded meanwhile."""

    def __init__(
        self,
        cluster: Cluster,
        template: Write,
        ids: list[str],
        docs: Sequence[bytes],
        deadline: float,
        to_every_shard: bool = False,
    ) -> None:
        if len(template.request_id) > limits.REQUEST_ID_BYTES:
            raise InvalidRequest("a request id has at most 32 bytes")
        template.request_id = template.request_id or os.urandom(16)
        self._cluster, self._template, self._deadline = cluster, template, deadline
        self._ids, self._docs, self._to_every_shard = ids, docs, to_every_shard
        self._index = ""
        self._done: dict[Span, WriteResponse] = {}

    async def send(self, route: Route) -> WriteResponse:
        if route.id != self._index:  # Another index has taken the name.
            self._index, self._done = route.id, {}
        shares: list[list[int]] = [[] for _ in route.primaries]
        for position, owner in enumerate(route.owners(self._ids)):
            shares[owner].append(position)
        pause = RETRY_SECONDS
        while True:
            try:
                await self._send_once(route, shares)
                return self._response()
            except ShardsFailed as failure:
                if time.monotonic() + 2 * pause > self._deadline or not all(
                    self._may_recover(route, *each) for each in failure.errors.items()
                ):
                    raise
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    async def _send_once(self, route: Route, shares: list[list[int]]) -> None:
        calls = []
        for primary, span, share in zip(route.primaries, route.spans, shares, strict=True):
            if (share or self._to_every_shard) and not any(
                each.covers(span) for each in self._done
            ):
                call = Call(write=self._template)
                call.write.positions.extend(share)
                call.write.ids.extend(map(self._ids.__getitem__, share))
                call.write.docs.extend(map(self._docs.__getitem__, share if self._docs else ()))
                calls.append((primary, call))
        replies = await exchange(self._cluster, route, calls, self._deadline)
        for (primary, _), reply in zip(calls, replies, strict=True):
            for sequence in reply.versions:
                self._cluster.acknowledged.note(route.id, primary.shards[0], sequence)
            self._done |= {
                Span(part.first, part.last): part.response for part in reply.written.parts
            }
        if not all(reply.HasField("written") for reply in replies):
            await raise_failure(self._cluster, route, calls, replies, self._deadline)

    def _may_recover(self, route: Route, primary: Target, error: OstracaError) -> bool:
        """Whether a failover or a split that is under way should let the write through."""
        backups = route.copies[primary.shards[0]][1:]
        has_successor = not all(map(self._cluster.sightings.is_down, backups))
        return isinstance(error, NotReady) or (isinstance(error, Unavailable) and has_successor)

    def _response(self) -> WriteResponse:
        response = WriteResponse()
        for part in self._done.values():
            response.count += part.count
            response.failures.extend(part.failures)
        response.failures.sort(key=lambda failure: failure.position)
        return response
