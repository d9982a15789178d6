"""Calling several shard servers at once, within a deadline, and naming those that fail."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from ostraca_coordinator.cluster import Cluster
from ostraca_coordinator.route import Route, Target
from ostraca_core.errors import (
    DeadlineExceeded,
    InvalidRequest,
    OstracaError,
    Unavailable,
    error_from_wire,
)
from ostraca_protos import cluster_pb2 as pb

Result = TypeVar("Result")

_TIMED_OUT = pb.Reply(error=DeadlineExceeded("it did not answer in time").to_wire())


class Stale(Exception):
    """A shard has moved on from the versions that the call named."""


class ShardsFailed(Exception):
    def __init__(self, targets: list[Target], error: OstracaError) -> None:
        self.targets = targets
        self.error = error


async def fan_out(
    cluster: Cluster, route: Route, calls: Sequence[tuple[Target, pb.Call]], deadline: float
) -> list[pb.Reply]:
    """Return a good reply from every target, or raise Stale, InvalidRequest or ShardsFailed."""
    for target, call in calls:
        call.server, call.index, call.map_version = target.server, route.id, cluster.map.version
        call.shards.extend(target.shards)
    replies = await _exchange(cluster, [call for _, call in calls], deadline)
    for at, (target, call) in enumerate(calls):
        if replies[at].refusal == pb.Reply.NEEDS_MAP:
            cluster.forget_map_version(target.server)
            synced = await cluster.sync(cluster.addresses[target.server], deadline)
            if isinstance(synced, OstracaError):
                replies[at] = pb.Reply(error=synced.to_wire())
            else:
                (replies[at],) = await _exchange(cluster, [call], deadline)
    if any(reply.refusal or reply.HasField("error") for reply in replies):
        _raise_failure(cluster, route, [target for target, _ in calls], replies)
    return replies


async def on_index(
    cluster: Cluster, name: str, deadline: float, work: Callable[[Route], Awaitable[Result]]
) -> Result:
    """Do some work on an index; again, if it failed because another has just taken the name."""
    await cluster.ready(deadline)
    while True:
        route = cluster.route(name)
        try:
            return await work(route)
        except ShardsFailed as failure:
            if cluster.route(name).id == route.id:
                raise failure.error from None


def _name_failure(cluster: Cluster, route: Route, target: Target, reason: str) -> str:
    shards = f"shard{'s' * (len(target.shards) > 1)} {', '.join(map(str, target.shards))}"
    server = cluster.addresses[target.server]
    return f"{shards} of the index {route.name!r}, on the shard server {server}: {reason}"


async def _exchange(cluster: Cluster, calls: list[pb.Call], deadline: float) -> list[pb.Reply]:
    timeout = deadline - time.monotonic()
    if timeout <= 0:
        raise DeadlineExceeded("the request ran out of time before it reached the shards")
    futures = []
    for call in calls:
        call.timeout_seconds = timeout
        futures.append(cluster.link(cluster.addresses[call.server]).call(call))
    try:
        async with asyncio.timeout(timeout):
            return [await future for future in futures]
    except TimeoutError:
        return [
            each.result() if each.done() and not each.cancelled() else _TIMED_OUT
            for each in futures
        ]
    finally:
        for future in futures:
            future.cancel()


def _raise_failure(
    cluster: Cluster, route: Route, targets: list[Target], replies: list[pb.Reply]
) -> None:
    failed: dict[Target, OstracaError] = {}
    for target, reply in zip(targets, replies, strict=True):
        if reply.HasField("error"):
            failed[target] = error = error_from_wire(reply.error.code, reply.error.message)
            if isinstance(error, InvalidRequest):
                raise error
        elif reply.refusal == pb.Reply.NEEDS_MAP:
            failed[target] = Unavailable("it will not take this cluster's map")
    if not failed:
        raise Stale
    reasons = [
        _name_failure(cluster, route, target, str(error)) for target, error in failed.items()
    ]
    kind = type(next(iter(failed.values())))
    raise ShardsFailed(list(failed), kind("; ".join(reasons)))
