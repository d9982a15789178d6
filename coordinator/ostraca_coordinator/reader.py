"""Running a read until it gets through: past writes and failed copies, and if allowed shards."""

import asyncio
import contextlib
import itertools
import math
import time
from collections.abc import Awaitable, Callable, Collection

from ostraca_coordinator.attempt import Attempt
from ostraca_coordinator.cluster import Cluster
from ostraca_coordinator.fan_out import RETRY_SECONDS, Moved, ShardsFailed, Stale, on_index
from ostraca_coordinator.route import Route, Target
from ostraca_coordinator.statistics import MOST_TABLE_WORDS, StatisticsCache
from ostraca_coordinator.word_table import WordTable
from ostraca_core import limits, terms
from ostraca_core.errors import NotReady, OstracaError, Unavailable

_QUIET_SECONDS = 1.5
# Filling is wasted if a write follows, so it may take only this share of the time.
_FILLING_SHARE = 0.1
# Between pages, so that most searches meanwhile do not notice.
_PAUSE_PER_SECOND = 2
_FILLING_SECONDS = 300
_LEASE_SECONDS = 0.9 * limits.LEASE_SECONDS  # Clocks do not run quite alike.


class Reader:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._cache, self._turns = StatisticsCache(), itertools.count()
        self._filling: asyncio.Task[None] | None = None
        self._next_filling = 0.0

    async def read[Result](
        self,
        index: str,
        deadline: float,
        work: Callable[[Attempt], Awaitable[Result]],
        partial: bool = False,
        id: str | None = None,
    ) -> Result:
        """With `partial`, leave out the shards that fail. With `id`, ask only its owner."""
        began = time.monotonic()

        async def attempts(route: Route) -> Result:
            if route.rivals and self._cluster.store.shared:
                await self._await_lease(route, began, deadline)
            self._consider_filling(route)
            shards = None if id is None else route.primaries[route.owners([id])[0]].shards
            return await self._try_copies(route, shards, deadline, work, partial)

        return await on_index(self._cluster, index, deadline, attempts)

    async def _try_copies[Result](
        self,
        route: Route,
        shards: tuple[int, ...] | None,
        deadline: float,
        work: Callable[[Attempt], Awaitable[Result]],
        partial: bool,
    ) -> Result:
        turn, retries = next(self._turns), 0
        errors: dict[Target, OstracaError] = {}
        targets = self._cover(route, turn, self._silent(route) if partial else (), shards)
        # Half the time is kept for answering without a server that turns out frozen.
        until = (time.monotonic() + deadline) / 2 if partial and len(targets) > 1 else deadline
        while True:
            try:
                return await work(
                    Attempt(self._cluster, self._cache, route, targets, until, retries)
                )
            except Stale:
                retries = min(retries + 1, 5)
                continue
            except ShardsFailed as failure:
                errors |= failure.errors
            if self._cluster.map.version != route.map_version:
                raise ShardsFailed(errors)
            targets = self._cover(route, turn, {target.server for target in errors}, shards)
            is_whole = sum(len(each.shards) for each in targets) == len(shards or route.copies)
            may_recover = any(isinstance(each, NotReady) for each in errors.values())
            if not is_whole and may_recover and time.monotonic() + 2 * RETRY_SECONDS < until:
                await asyncio.sleep(RETRY_SECONDS)
                errors, targets = {}, self._cover(route, next(self._turns), (), shards)
            elif not (is_whole or (partial and targets)) or time.monotonic() >= deadline:
                raise ShardsFailed(errors)
            else:
                until = (
                    (time.monotonic() + deadline) / 2 if partial and len(targets) > 1 else deadline
                )

    def _cover(
        self,
        route: Route,
        turn: int,
        failed: Collection[str],
        shards: tuple[int, ...] | None = None,
    ) -> list[Target]:
        if not route.has_spares:
            return route.cover(turn, (), failed, shards)
        cluster, now = self._cluster, time.monotonic()
        is_suspect, addresses = cluster.sightings.is_suspect, cluster.addresses
        suspects = [
            each for each in route.servers if is_suspect(each, addresses.get(each, ""), now)
        ]
        return route.cover(turn, suspects, failed, shards)

    def _silent(self, route: Route) -> list[str]:
        addresses, silent = self._cluster.addresses, self._cluster.sightings.silent
        found = [each for each in route.servers if addresses[each] in silent]
        return found if len(found) < len(route.servers) else []

    async def _await_lease(self, route: Route, began: float, deadline: float) -> None:
        """Make sure that no write from before the read was acknowledged under a newer map.

        A primary waits out a lease before it skips a copy. So it is enough that, less than a
        lease before, either etcd or every server that might take such a write had no newer map.
        """
        cluster, oldest = self._cluster, began - _LEASE_SECONDS
        while cluster.confirmed < oldest:
            confirmed = cluster.sightings.confirmed
            if not (
                late := [each for each in route.rivals if confirmed.get(each, -math.inf) < oldest]
            ):
                break
            if cluster.map.version != route.map_version:
                break
            if time.monotonic() + RETRY_SECONDS > deadline:
                raise Unavailable(
                    f"neither etcd nor the shard server {cluster.addresses[late[0]]} answers, so "
                    f"it is not known which copies of the index {route.name!r} are in sync"
                )
            await asyncio.sleep(RETRY_SECONDS)

    def _consider_filling(self, route: Route) -> None:
        due = self._next_filling <= time.monotonic()
        if due and self._cache.is_worth_filling(route.id, _QUIET_SECONDS):
            self._next_filling = math.inf
            self._filling = asyncio.create_task(self._fill(route))

    async def _fill(self, route: Route) -> None:
        """Fetch a quiet index's whole vocabulary, so that its searches take one round trip."""
        started = time.monotonic()
        deadline = started + _FILLING_SECONDS
        attempt = Attempt(
            self._cluster, self._cache, route, self._cover(route, 0, ()), deadline, retries=1
        )
        table, low = WordTable(), terms.FIRST_WORD
        with contextlib.suppress(Stale, Moved, ShardsFailed, OstracaError):
            versions = (await attempt.gather([])).versions
            while low and len(table) <= MOST_TABLE_WORDS:
                asked = time.monotonic()
                words, frequencies, low = await attempt.vocabulary(low, terms.LAST)
                table.extend(words, frequencies)
                await asyncio.sleep(_PAUSE_PER_SECOND * (time.monotonic() - asked))
            if not low:
                self._cache.fill(route.id, versions, table)
        self._next_filling = started + (time.monotonic() - started) / _FILLING_SHARE
