"""One attempt at a read that takes several rounds, all on the same snapshots of the shards."""

from collections.abc import Sequence

from ostraca_coordinator import metrics
from ostraca_coordinator.cluster import Cluster
from ostraca_coordinator.fan_out import fan_out
from ostraca_coordinator.options import unusable_field
from ostraca_coordinator.route import Route, Target
from ostraca_coordinator.statistics import Statistics, StatisticsCache, Versions, add_up
from ostraca_core import terms
from ostraca_protos import cluster_pb2 as pb

_PIN_SECONDS = 2.0
_PAGE_TERMS = 4096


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
        self._cost = pb.Call.QUICK
        self._cluster, self._cache = cluster, cache
        self._deadline, self._retries = deadline, retries
        self._versions: Versions = {}
        self._pinned = False

    @property
    def failed_shards(self) -> list[int]:
        return self.route.left_out(self.targets)

    def expect(self, cost: pb.Call.Cost) -> None:
        """Tell the shard servers that the remaining rounds cost at least this much."""
        self._cost = max(self._cost, cost)

    async def gather(self, asked: Sequence[bytes]) -> Statistics:
        """Find N, the total length and each term's df, and fix the versions for later rounds."""
        may_recall = not self._retries and not self._pinned
        statistics = self._cache.recall(self.route.id, self.targets, asked) if may_recall else None
        (metrics.statistics_hits if statistics else metrics.statistics_misses).inc()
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
            if self._versions:
                call.versions.extend(map(self._versions.__getitem__, target.shards))
            # Only a pin that ran out causes a second retry, so those ask for longer and longer.
            call.pin_seconds = _PIN_SECONDS * 4 ** max(self._retries - 1, 0)
            call.pinned, call.cost = self._pinned, self._cost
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
            usable, _, _ = await self.vocabulary(terms.VALUE_FIELD, terms.VALUE)
            raise unusable_field(missing[0], [term[1:].decode() for term in usable])

    async def vocabulary(self, low: bytes, high: bytes) -> tuple[list[bytes], list[int], bytes]:
        """Return a page of the live terms in [low, high), their dfs, and the next page's `low`."""
        asked = pb.Vocabulary(low=low, high=high, limit=_PAGE_TERMS)
        totals: dict[bytes, int] = {}
        for reply in await self.ask_all(pb.Call(vocabulary=asked)):
            for term, frequency in zip(reply.words.terms, reply.words.frequencies, strict=True):
                totals[term] = totals.get(term, 0) + frequency
        # Only this far has every server listed all that it has.
        page = sorted(totals)[:_PAGE_TERMS]
        live = list(filter(totals.get, page))
        beyond = page[-1] + b"\0" if len(page) == _PAGE_TERMS else b""
        return live, list(map(totals.__getitem__, live)), beyond
