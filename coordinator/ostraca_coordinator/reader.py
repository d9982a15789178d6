"""Running a read until it gets through: past writes, and if allowed past failed servers."""

import asyncio
import contextlib
import math
import time
from collections.abc import Awaitable, Callable

from ostraca_coordinator.attempt import Attempt
from ostraca_coordinator.cluster import Cluster
from ostraca_coordinator.fan_out import Result, ShardsFailed, Stale, on_index
from ostraca_coordinator.route import Route, Target
from ostraca_coordinator.statistics import MOST_TABLE_WORDS, StatisticsCache
from ostraca_coordinator.word_table import WordTable
from ostraca_core import terms
from ostraca_core.errors import OstracaError

_QUIET_SECONDS = 1.5
# Filling is wasted if a write follows, so it may take only this share of the time.
_FILLING_SHARE = 0.1
# Between pages, so that most searches meanwhile do not notice.
_PAUSE_PER_SECOND = 2
_FILLING_SECONDS = 300


class Reader:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._cache = StatisticsCache()
        self._filling: asyncio.Task[None] | None = None
        self._next_filling = 0.0

    async def read(
        self,
        index: str,
        deadline: float,
        work: Callable[[Attempt], Awaitable[Result]],
        partial: bool = False,
    ) -> Result:
        """With `partial`, leave out the servers that fail, for as long as any is left."""

        async def attempts(route: Route) -> Result:
            self._consider_filling(route)
            targets = self._responsive(route) if partial else route.servers
            retries = 0
            while True:
                # Half the time is kept for answering without a server that turns out frozen.
                may_shrink = partial and len(targets) > 1
                until = (time.monotonic() + deadline) / 2 if may_shrink else deadline
                try:
                    return await work(
                        Attempt(self._cluster, self._cache, route, targets, until, retries)
                    )
                except Stale:
                    retries = min(retries + 1, 5)
                except ShardsFailed as failure:
                    targets = [each for each in targets if each not in failure.targets]
                    if not (partial and targets) or self._cluster.route(index).id != route.id:
                        raise

        return await on_index(self._cluster, index, deadline, attempts)

    def _responsive(self, route: Route) -> list[Target]:
        addresses, silent = self._cluster.addresses, self._cluster.silent
        return [
            each for each in route.servers if addresses[each.server] not in silent
        ] or route.servers

    def _consider_filling(self, route: Route) -> None:
        due = self._next_filling <= time.monotonic()
        if due and self._cache.is_worth_filling(route.id, _QUIET_SECONDS):
            self._next_filling = math.inf
            self._filling = asyncio.create_task(self._fill(route))

    async def _fill(self, route: Route) -> None:
        """Fetch a quiet index's whole vocabulary, so that its searches take one round trip."""
        started = time.monotonic()
        deadline = started + _FILLING_SECONDS
        attempt = Attempt(self._cluster, self._cache, route, route.servers, deadline, retries=1)
        table, low = WordTable(), terms.FIRST_WORD
        with contextlib.suppress(Stale, ShardsFailed, OstracaError):
            versions = (await attempt.gather([])).versions
            while low and len(table) <= MOST_TABLE_WORDS:
                asked = time.monotonic()
                words, frequencies, low = await attempt.vocabulary(low, terms.LAST)
                table.extend(words, frequencies)
                await asyncio.sleep(_PAUSE_PER_SECOND * (time.monotonic() - asked))
            if not low:
                self._cache.fill(route.id, versions, table)
        self._next_filling = started + (time.monotonic() - started) / _FILLING_SHARE
