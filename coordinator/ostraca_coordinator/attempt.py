"""One attempt at a read that takes several rounds, all on the same snapshots of the shards."""

import time
from collections.abc import Awaitable, Callable, Sequence

from ostraca_coordinator.cluster import Cluster
from ostraca_coordinator.fan_out import Result, ShardsFailed, Stale, fan_out, on_index
from ostraca_coordinator.options import unusable_field
from ostraca_coordinator.route import Route, Target
from ostraca_coordinator.statistics import Statistics, StatisticsCache, add_up
from ostraca_core import limits, terms
from ostraca_protos import cluster_pb2 as pb

_PIN_SECONDS = 2.0


class Attempt:
    def __init__(
        self,
        cluster: Cluster,
        cache: StatisticsCache,
        route: Route,
        targets: list[Target],
        deadline: float,
        retries: int,
    ) -> None:
        self.route = route
        self.targets = targets
        self.slow = False
        self._cluster, self._cache = cluster, cache
        self._deadline, self._retries = deadline, retries
        self._versions: dict[Target, list[int]] = {}
        self._pinned = False

    async def gather(self, asked: Sequence[bytes]) -> Statistics:
        """Find N, the total length and each term's df, and fix the versions for later rounds."""
        may_recall = not self._retries and not self._pinned
        statistics = self._cache.recall(self.route.id, self.targets, asked) if may_recall else None
        if statistics is None:
            distinct = list(dict.fromkeys(asked))
            replies = await self.ask_all(pb.Call(gather=pb.Gather(terms=distinct)))
            statistics = add_up(self.targets, distinct, replies)
            self._cache.remember(self.route.id, statistics)
        self._versions = statistics.versions
        return statistics

    async def ask_all(self, call: pb.Call) -> list[pb.Reply]:
        copies = [pb.Call() for _ in self.targets[1:]]
        for copy in copies:
            copy.CopyFrom(call)
        return await self.ask(list(zip(self.targets, [call, *copies], strict=True)))

    async def ask(self, calls: Sequence[tuple[Target, pb.Call]]) -> list[pb.Reply]:
        for target, call in calls:
            call.versions.extend(self._versions.get(target, ()))
            # Only a pin that ran out causes a second retry, so those ask for longer and longer.
            call.pinned, call.pin_seconds = (
                self._pinned,
                _PIN_SECONDS * 4 ** max(self._retries - 1, 0),
            )
            call.slow = self.slow
        replies = await fan_out(self._cluster, self.route, calls, self._deadline)
        self._pinned = True
        return replies

    async def check_fields_exist(self, names: Sequence[str]) -> None:
        """Without declared fields, a field exists while a live document holds it."""
        if self.route.schema.fields or not names:
            return
        markers = list(map(terms.value_field, names))
        held = (await self.gather(markers)).frequencies
        if missing := [
            name for name, marker in zip(names, markers, strict=True) if not held[marker]
        ]:
            # This round also confirms the versions, if the statistics were only remembered.
            asked = pb.Vocabulary(
                low=terms.VALUE_FIELD, high=terms.VALUE, limit=limits.INDEXED_FIELDS
            )
            replies = await self.ask_all(pb.Call(vocabulary=asked))
            usable = {
                term[1:].decode()
                for reply in replies
                for term, frequency in zip(reply.words.terms, reply.words.frequencies, strict=True)
                if frequency
            }
            raise unusable_field(missing[0], sorted(usable))


class Reader:
    """Runs attempts until one gets through."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._cache = StatisticsCache()

    async def read(
        self,
        index: str,
        deadline: float,
        work: Callable[[Attempt], Awaitable[Result]],
        partial: bool = False,
    ) -> Result:
        """With `partial`, leave out the servers that fail, for as long as any is left."""

        async def attempts(route: Route) -> Result:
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
