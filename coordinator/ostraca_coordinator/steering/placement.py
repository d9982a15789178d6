"""Choosing the servers for each shard: in different zones, evenly, and moving little."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ostraca_coordinator.steering.outlook import Outlook
from ostraca_core.hashing import Span, first_hashes, spans_of
from ostraca_protos.cluster_pb2 import ClusterMap

Index = ClusterMap.Index
Shard = ClusterMap.Shard
Goal = ClusterMap.Goal


def spans(ranges: Sequence[Shard] | Sequence[Goal]) -> list[Span]:
    return spans_of([each.first_hash for each in ranges])


def overlapping(index: Index, wanted: Sequence[Span]) -> Iterator[list[tuple[Shard, Span]]]:
    """For each range of a partition, the shards that hold any of it."""
    held, at = list(zip(index.shards, spans(index.shards), strict=True)), 0
    for span in wanted:
        pieces = []
        while at < len(held) and held[at][1].first <= span.last:
            pieces.append(held[at])
            if held[at][1].last > span.last:
                break
            at += 1
        yield pieces


class Placer:
    """Places one index's copies, on servers that are listed in order of preference."""

    def __init__(self, cluster_map: ClusterMap, index: Index, servers: Sequence[str]) -> None:
        self._index, self._servers = index, servers
        self._zones = {server.id: server.zone for server in cluster_map.servers}
        self._load = Counter(
            server
            for other in cluster_map.indexes
            if other.id != index.id
            for goal in other.goals
            for server in goal.servers
        )
        self._own: Counter[str] = Counter()

    def plan(self, shards: int, replicas: int) -> list[Goal]:
        firsts = first_hashes(shards)
        held = self._held(spans_of(firsts))
        chosen: list[list[str]] = [[] for _ in firsts]
        for _ in range(replicas):
            for servers, holders in zip(chosen, held, strict=True):
                servers.append(self._pick(servers, holders))
        while self._even_out(chosen, held):
            pass
        leading: Counter[str] = Counter()
        for servers in chosen:
            servers.insert(0, servers.pop(servers.index(min(servers, key=leading.__getitem__))))
            leading[servers[0]] += 1
        return [Goal(first_hash=each, servers=on) for each, on in zip(firsts, chosen, strict=True)]

    def replace(self, unusable: frozenset[str], outlook: Outlook) -> None:
        """Give other servers the copies of these, where there is a live one to fill them from."""
        goals = self._index.goals
        self._own.update(server for goal in goals for server in goal.servers)
        wanted = spans(goals)
        for goal, holders, pieces in zip(
            goals, self._held(wanted), overlapping(self._index, wanted), strict=True
        ):
            if all(shard.copies[0] in outlook.up for shard, _ in pieces):
                for server in [each for each in goal.servers if each in unusable]:
                    if set(self._servers) - set(goal.servers):
                        goal.servers.remove(server)
                        goal.servers.append(self._pick(goal.servers, holders))

    def _held(self, wanted: Sequence[Span]) -> list[Counter[str]]:
        """How much of each range each server has now. A primary counts for a little more."""
        held: list[Counter[str]] = [Counter() for _ in wanted]
        for holders, span, pieces in zip(
            held, wanted, overlapping(self._index, wanted), strict=True
        ):
            for shard, its_span in pieces:
                holders.update(dict.fromkeys(shard.copies, span.overlap(its_span)))
                holders[shard.copies[0]] += 1
        return held

    def _pick(self, taken: Sequence[str], holders: Counter[str]) -> str:
        def cost(server: str) -> tuple[int, ...]:
            return (
                self._clashes(server, taken),
                -holders[server],
                self._own[server],
                self._load[server],
            )

        server = min((each for each in self._servers if each not in taken), key=cost)
        self._own[server] += 1
        return server

    def _clashes(self, server: str, others: Sequence[str]) -> int:
        return sum(self._zones[other] == self._zones[server] for other in others if other != server)

    def _even_out(self, chosen: list[list[str]], held: list[Counter[str]]) -> bool:
        """Make the cheapest move from a full server to an empty one, if there is any."""
        by_load = sorted(self._servers, key=lambda each: (self._own[each], self._load[each]))
        for taker in by_load:
            for most in sorted({self._own[each] for each in by_load}, reverse=True):
                moves = [
                    (holders[giver] - holders[taker], -at, giver)
                    for at, (servers, holders) in enumerate(zip(chosen, held, strict=True))
                    if most > self._own[taker] + 1 and taker not in servers
                    for giver in servers
                    if self._own[giver] == most
                    and self._clashes(taker, [each for each in servers if each != giver])
                    <= self._clashes(giver, servers)
                ]
                if moves:
                    _, at, giver = min(moves)
                    chosen[-at][chosen[-at].index(giver)] = taker
                    self._own.update({giver: -1, taker: 1})
                    return True
        return False
