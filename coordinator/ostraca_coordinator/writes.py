"""Routing adds, deletes and gets by the hash of the id. Documents pass through as bytes."""

from ostraca_coordinator import metrics
from ostraca_coordinator.attempt import Attempt
from ostraca_coordinator.cluster import Cluster
from ostraca_coordinator.fan_out import fan_out
from ostraca_coordinator.options import filters_for
from ostraca_coordinator.route import Route
from ostraca_core import limits
from ostraca_core.errors import InvalidRequest
from ostraca_protos.cluster_pb2 import Call, Fetch, Gather, Write
from ostraca_protos.ostraca_pb2 import AddRequest, DeleteRequest, GetResponse, WriteResponse


async def add(
    cluster: Cluster, route: Route, request: AddRequest, deadline: float
) -> WriteResponse:
    if len(request.ids) != len(request.docs_json):
        raise InvalidRequest("ids and docs_json must be equally long")
    template = Write(request_id=request.request_id, merge=request.merge)
    return await _write(
        cluster, route, template, list(request.ids), list(request.docs_json), deadline
    )


async def delete(
    cluster: Cluster, attempt: Attempt, request: DeleteRequest, deadline: float
) -> WriteResponse:
    route = attempt.route
    if request.ids and request.where:
        raise InvalidRequest("delete takes ids or where, not both")
    template = Write(
        request_id=request.request_id, filters=await filters_for(request.where, route.schema)
    )
    try:
        await attempt.check_fields_exist([condition.field for condition in request.where])
    except InvalidRequest:
        # This may be a retry, whose first attempt deleted the last documents with that field.
        asking = Write(request_id=request.request_id)
        calls = [(shard, Call(write=asking)) for shard in route.shards]
        if not any(each.written.count for each in await fan_out(cluster, route, calls, deadline)):
            raise
    if request.where and not route.schema.fields:
        # The check may have gone by remembered statistics, and a write confirms no versions.
        await attempt.ask_all(Call(gather=Gather()))
    return await _write(cluster, route, template, list(request.ids), [], deadline)


async def get(cluster: Cluster, route: Route, id: str, deadline: float) -> GetResponse:
    (owner,) = route.owners([id])
    call = Call(fetch=Fetch(ids=[id.encode()], docs=True))
    (reply,) = await fan_out(cluster, route, [(route.shards[owner], call)], deadline)
    return GetResponse(doc_json=reply.fetched.docs[0] or None)


async def _write(
    cluster: Cluster,
    route: Route,
    template: Write,
    ids: list[str],
    docs: list[bytes],
    deadline: float,
) -> WriteResponse:
    if len(template.request_id) > limits.REQUEST_ID_BYTES:
        raise InvalidRequest("a request id has at most 32 bytes")
    shares: list[list[int]] = [[] for _ in route.shards]
    for position, owner in enumerate(route.owners(ids)):
        shares[owner].append(position)
    involved = [at for at, share in enumerate(shares) if share or template.filters]
    calls = [(route.shards[at], Call(write=template)) for at in involved]
    for at, (_, call) in zip(involved, calls, strict=True):
        call.write.ids.extend(map(ids.__getitem__, shares[at]))
        call.write.docs.extend(map(docs.__getitem__, shares[at] if docs else ()))

    response = WriteResponse()
    for at, reply in zip(involved, await fan_out(cluster, route, calls, deadline), strict=True):
        response.count += reply.written.count
        for failure in reply.written.failures:
            response.failures.add(position=shares[at][failure.position], reason=failure.reason)
    metrics.documents_written.labels("Add" if docs else "Delete").inc(response.count)
    response.failures.sort(key=lambda failure: failure.position)
    return response
