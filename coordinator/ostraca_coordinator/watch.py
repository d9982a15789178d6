"""A coordinator's background work: heartbeats to every shard server, and steering by them."""

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import Coroutine
from typing import Any

from ostraca_coordinator.cluster import Cluster
from ostraca_coordinator.cluster_map import replicas_of
from ostraca_coordinator.steering.outlook import Outlook
from ostraca_coordinator.steering.resharding import is_at_rest
from ostraca_coordinator.steering.steer import steer
from ostraca_core.errors import DeadlineExceeded, OstracaError
from ostraca_protos.cluster_pb2 import ClusterMap, Synced

_HEARTBEAT_TIMEOUT_SECONDS = 0.75
# Between heartbeats: while writes wait on a seal, while a failover is possible, and otherwise.
_URGENT_SECONDS, _ALERT_SECONDS, _CALM_SECONDS = 0.03, 0.2, 0.5
_ADOPTING_SECONDS = 30.0
_SAVING_SECONDS = 1.0

logger = logging.getLogger("ostraca.cluster")


class Watch:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._tasks: set[asyncio.Task[Any]] = set()
        self._beating: set[str] = set()
        self._pause = _CALM_SECONDS
        self._is_leader = not cluster.store.shared
        self._spread = 0  # The newest map version that was sent out.
        self._steered: tuple[int, Outlook] | None = None
        self._down: frozenset[str] = frozenset()

    def start(self) -> None:
        self._spawn(self._keep_steering())
        self._spawn(self._keep_saving())
        if self._cluster.store.shared:
            self._spawn(self._follow_store())

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _spawn(self, work: Coroutine[Any, Any, object]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def _keep_steering(self) -> None:
        cluster = self._cluster
        while True:
            cluster.news.clear()
            try:
                await cluster.ready(math.inf)
                await self._steer()
            except OstracaError:
                await asyncio.sleep(_ALERT_SECONDS)
            except Exception:
                logger.exception("steering failed unexpectedly")
                await asyncio.sleep(_CALM_SECONDS)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._pause):
                    await cluster.news.wait()

    async def _keep_saving(self) -> None:
        acknowledged = self._cluster.acknowledged
        while True:
            await asyncio.sleep(_SAVING_SECONDS)
            if acknowledged.has_changed:
                content = acknowledged.take_changes(self._cluster.map)
                await asyncio.to_thread(acknowledged.save, content)

    async def _steer(self) -> None:
        cluster = self._cluster
        for address in set(cluster.watched()) - self._beating:
            self._beating.add(address)
            self._spawn(self._keep_beating(address))
        if self._spread < cluster.map.version:
            self._spread = cluster.map.version
            self._pause = _pause_for(cluster.map, cluster.store.shared)
            answering = set(cluster.watched()) - cluster.sightings.silent
            for address in answering if self._is_leader else ():
                self._spawn(self._offer_map(address))
        await cluster.note_servers()
        outlook = self._outlook()
        self._log_changes(outlook)
        basis = cluster.map.version, outlook

        def edit(new: ClusterMap) -> None:
            nonlocal basis  # It may have changed while the store was read.
            basis = cluster.map.version, self._outlook()
            steer(new, basis[1])

        if self._is_leader and self._steered != basis:
            if await cluster.change(edit):
                logger.info("the cluster map has changed", extra={"version": cluster.map.version})
            self._steered = basis

    def _outlook(self) -> Outlook:
        return self._cluster.sightings.outlook(self._cluster.addresses, time.monotonic())

    async def _offer_map(self, address: str) -> None:
        await self._cluster.sync(address, time.monotonic() + _ADOPTING_SECONDS)
        self._cluster.news.set()

    async def _keep_beating(self, address: str) -> None:
        cluster, sightings = self._cluster, self._cluster.sightings
        while address in cluster.watched():
            sightings.awaited[address] = asked = time.monotonic()
            answer = await cluster.sync(address, asked + _HEARTBEAT_TIMEOUT_SECONDS, wait=False)
            del sightings.awaited[address]
            found = answer.server if isinstance(answer, Synced) else None
            missing = [id for id, at in cluster.addresses.items() if at == address and id != found]
            if missing or not found:
                sightings.missed(address, missing, timed_out=isinstance(answer, DeadlineExceeded))
            if missing or (isinstance(answer, Synced) and answer.wishes):
                cluster.news.set()
            await asyncio.sleep(asked + self._pause - time.monotonic())
        self._beating.discard(address)

    async def _follow_store(self) -> None:
        """Renew the lease on the map, and steer only while no other coordinator does."""
        cluster = self._cluster
        while True:
            try:
                await cluster.refresh()
                # One that is cut off from the shard servers should leave the job to another.
                self._is_leader = await cluster.store.lead(wanted=bool(self._outlook().up))
            except OstracaError:
                self._is_leader = False
            await asyncio.sleep(_ALERT_SECONDS)

    def _log_changes(self, outlook: Outlook) -> None:
        addresses = self._cluster.addresses
        for server in outlook.down - self._down:
            logger.warning("a shard server is down", extra={"server": addresses[server]})
        for server in self._down & outlook.up:
            logger.info("a shard server is back", extra={"server": addresses[server]})
        self._down = (self._down | outlook.down) - outlook.up


def _pause_for(cluster_map: ClusterMap, shared: bool) -> float:
    moving = [index for index in cluster_map.indexes if not is_at_rest(index)]
    if any(shard.sealed for index in moving for shard in index.shards):
        return _URGENT_SECONDS
    has_copies = any(replicas_of(index) > 1 for index in cluster_map.indexes)
    return _ALERT_SECONDS if moving or has_copies or shared else _CALM_SECONDS
