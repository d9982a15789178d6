"""Calling several shard servers at once, within a deadline, and naming those that fail."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence

from ostraca_coordinator.cluster import Cluster, soon
from ostraca_coordinator.route import Route, Target
from ostraca_core.errors import (
    DeadlineExceeded,
    InvalidRequest,
    NotFound,
    NotReady,
    OstracaError,
    Unavailable,
    error_from_wire,
)
from ostraca_core.link import TIMED_OUT
from ostraca_protos import cluster_pb2 as pb

type Calls = Sequence[tuple[Target, pb.Call]]

RETRY_SECONDS = 0.025
_LOOK_AROUND_SECONDS = 0.1
_GIVEN_UP = pb.Reply(error=TIMED_OUT.error, refusal=pb.Reply.NOT_READY)


class Stale(Exception):
    """A shard has moved on from the versions that the call named."""


class Moved(Exception):
    """The call went by a map that is no longer the newest, or that a server had yet to see."""


class ShardsFailed(Exception):
    def __init__(self, errors: dict[Target, OstracaError]) -> None:
        self.errors = errors


async def on_index[Result](
    cluster: Cluster, name: str, deadline: float, work: Callable[[Route], Awaitable[Result]]
) -> Result:
    """Do some work on an index; and again, if it failed because the map has changed."""
    await cluster.ready(deadline)
    while True:
        try:
            route = cluster.route(name)
        except NotFound:
            await cluster.catch_up(deadline)
            route = cluster.route(name)
        try:
            return await work(route)
        except Moved:
            pass
        except ShardsFailed as failure:
            if cluster.map.version == route.map_version or time.monotonic() > deadline:
                raise _explain(cluster, route, failure.errors) from None


async def fan_out(cluster: Cluster, route: Route, calls: Calls, deadline: float) -> list[pb.Reply]:
    """Return a good reply from every target, or raise Stale, Moved or ShardsFailed."""
    replies = await exchange(cluster, route, calls, deadline)
    if any(reply.refusal or reply.HasField("error") for reply in replies):
        await raise_failure(cluster, route, calls, replies, deadline)
    return replies


async def exchange(cluster: Cluster, route: Route, calls: Calls, deadline: float) -> list[pb.Reply]:
    timeout = deadline - time.monotonic()
    if timeout <= 0:
        raise DeadlineExceeded("the request ran out of time before it reached the shards")
    # Snapshots that an earlier round pinned can be read under any later map.
    if cluster.map.version != route.map_version and not all(
        call.pinned and call.versions and target.server in cluster.addresses
        for target, call in calls
    ):
        raise Moved
    futures, reach = [], cluster.acknowledged.reach.get(route.id)
    for target, call in calls:
        call.server, call.index, call.map_version = target.server, route.id, route.map_version
        call.shards[:], call.timeout_seconds = target.shards, timeout
        if reach:
            call.acknowledged[:] = [reach.get(shard, 0) for shard in target.shards]
        futures.append(cluster.links[cluster.addresses[target.server]].call(call))
    late = TIMED_OUT
    try:
        async with asyncio.timeout(timeout):
            while route.has_spares and not all(each.done() for each in futures):
                _, waiting = await asyncio.wait(futures, timeout=_LOOK_AROUND_SECONDS)
                for (target, call), future in zip(calls, futures, strict=True):
                    if future in waiting and _is_hopeless(cluster, route, target, call):
                        future.cancel()
            if not route.has_spares:
                return [await future for future in futures]
            late = _GIVEN_UP
    except TimeoutError:
        pass
    finally:
        for future in futures:
            future.cancel()
    return [each.result() if each.done() and not each.cancelled() else late for each in futures]


async def raise_failure(
    cluster: Cluster, route: Route, calls: Calls, replies: list[pb.Reply], deadline: float
) -> None:
    errors: dict[Target, OstracaError] = {}
    for (target, _), reply in zip(calls, replies, strict=True):
        if reply.refusal == pb.Reply.NOT_READY:
            errors[target] = NotReady(reply.error.message)
        elif reply.HasField("error"):
            errors[target] = error = error_from_wire(reply.error.code, reply.error.message)
            if isinstance(error, InvalidRequest):
                raise error
    differing = [
        target
        for (target, _), reply in zip(calls, replies, strict=True)
        if reply.refusal == pb.Reply.OTHER_MAP and target.server in cluster.addresses
    ]
    syncs = [cluster.sync(cluster.addresses[each.server], soon(deadline)) for each in differing]
    for target, synced in zip(differing, await asyncio.gather(*syncs), strict=True):
        if isinstance(synced, OstracaError):
            errors[target] = NotReady(str(synced))
        elif synced.version_in_force < route.map_version:
            errors[target] = NotReady("it has not taken the cluster's map")
    if errors:
        raise ShardsFailed(errors)
    raise Moved if any(reply.refusal == pb.Reply.OTHER_MAP for reply in replies) else Stale


def _is_hopeless(cluster: Cluster, route: Route, target: Target, call: pb.Call) -> bool:
    """Whether to stop waiting for a server that seems frozen, since another copy may answer."""
    address = cluster.addresses.get(target.server, "")
    if call.HasField("write"):
        return cluster.map.version > route.map_version and cluster.sightings.is_down(target.server)
    has_spares = all(len(route.copies[shard]) > 1 for shard in target.shards)
    is_suspect = cluster.sightings.is_suspect(target.server, address, time.monotonic())
    return is_suspect and (has_spares or cluster.map.version > route.map_version)


def _explain(cluster: Cluster, route: Route, errors: dict[Target, OstracaError]) -> OstracaError:
    reasons = []
    for (server, shards), error in errors.items():
        numbers = ", ".join(str(route.numbers[shard]) for shard in shards)
        reasons.append(
            f"shard{'s' * (len(shards) > 1)} {numbers} of the index {route.name!r}, "
            f"on the shard server {cluster.addresses.get(server, 'that has left')}: {error}"
        )
    if route.has_spares or route.lost_copies:
        failed = {
            target.server
            for target, error in errors.items()
            if type(error) is Unavailable or cluster.sightings.is_down(target.server)
        }
        for shard, copies in route.copies.items():
            if failed and all(each in failed or cluster.sightings.is_down(each) for each in copies):
                reasons.insert(0, f"no in-sync copy of shard {route.numbers[shard]} can answer")
                break
    if cluster.store_problem:
        reasons.append(f"no failover can happen meanwhile, as {cluster.store_problem}")
    kind = type(next(iter(errors.values())))
    return (Unavailable if kind is NotReady else kind)("; ".join(reasons))
