"""Choosing the servers for each shard: in different zones, evenly, and moving little."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, groupby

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
    """Places copies on servers, which are listed in order of preference."""

    def __init__(self, cluster_map: ClusterMap, servers: Sequence[str]) -> None:
        self._servers = servers
        self._zones = {server.id: server.zone for server in cluster_map.servers}
        goals = [goal.servers[:] for index in cluster_map.indexes for goal in index.goals]
        # What other indexes put on each server only breaks ties.
        self._load = Counter(chain.from_iterable(goals))
        self._leading = Counter(servers[0] for servers in goals)
        self._own: Counter[str] = Counter()

    def plan(self, index: Index, shards: int, replicas: int) -> list[Goal]:
        self._load.subtract(server for goal in index.goals for server in goal.servers)
        self._leading.subtract(goal.servers[0] for goal in index.goals)
        firsts = first_hashes(shards)
        held = _held(index, spans_of(firsts))
        chosen: list[list[str]] = [[] for _ in firsts]
        for _ in range(replicas):
            for servers, holders in zip(chosen, held, strict=True):
                servers.append(self._pick(servers, holders))
        while self._even_out(chosen, held):
            pass
        self._choose_primaries(chosen, held)
        return [Goal(first_hash=each, servers=on) for each, on in zip(firsts, chosen, strict=True)]

    def replace(self, index: Index, unusable: frozenset[str], outlook: Outlook) -> None:
        """Give other servers the copies of these, where there is a live one to fill them from."""
        self._own = Counter(server for goal in index.goals for server in goal.servers)
        wanted = spans(index.goals)
        for goal, holders, pieces in zip(
            index.goals, _held(index, wanted), overlapping(index, wanted), strict=True
        ):
            if all(shard.copies[0] in outlook.up for shard, _ in pieces):
                for server in [each for each in goal.servers if each in unusable]:
                    if set(self._servers) - set(goal.servers):
                        goal.servers.remove(server)
                        goal.servers.append(self._pick(goal.servers, holders))
                        self._load[goal.servers[-1]] += 1

    def _pick(self, taken: Sequence[str], holders: Counter[str]) -> str:
        zones = [self._zones[each] for each in taken]

        def cost(server: str) -> tuple[int, ...]:
            clashes = zones.count(self._zones[server])
            return clashes, -holders.get(server, 0), *self._fullness(server)

        server = min((each for each in self._servers if each not in taken), key=cost)
        self._own[server] += 1
        return server

    def _fullness(self, server: str) -> tuple[int, int]:
        return self._own.get(server, 0), self._load.get(server, 0)

    def _even_out(self, chosen: list[list[str]], held: list[Counter[str]]) -> bool:
        """Make the cheapest moves from full servers to empty ones. Returns if there were any."""
        own, takers, has_moved = self._own, list(self._servers), False
        places: dict[str, list[int]] = {server: [] for server in takers}
        for at, servers in enumerate(chosen):
            for server in servers:
                places[server].append(at)

        @cache
        def offers(giver: str, taker: str) -> list[tuple[int, int]]:
            """What each move would cost, and of which shard. The cheapest is the last."""
            costs = ((held[at].get(giver, 0) - held[at].get(taker, 0), at) for at in places[giver])
            return sorted(costs, key=lambda each: -each[0])

        def best_move(taker: str) -> tuple[int, int, str] | None:
            givers = [each for each in places if own[each] > own[taker] + 1]
            for _, equals in groupby(sorted(givers, key=own.__getitem__)[::-1], own.__getitem__):
                moves = []
                for giver in equals:
                    left = offers(giver, taker)
                    while left and not self._may_move(chosen[left[-1][1]], giver, taker):
                        left.pop()
                    moves += [(*each, giver) for each in left[-1:]]
                if moves:
                    return min(moves)
            return None

        while takers:
            taker = min(takers, key=self._fullness)
            if move := best_move(taker):
                _, at, giver = move
                chosen[at][chosen[at].index(giver)] = taker
                own.update({giver: -1, taker: 1})
                has_moved = True
            else:
                takers.remove(taker)
        return has_moved

    def _may_move(self, servers: list[str], giver: str, taker: str) -> bool:
        if taker in servers or giver not in servers:
            return False
        others = [self._zones[each] for each in servers if each != giver]
        return others.count(self._zones[taker]) <= others.count(self._zones[giver])

    def _choose_primaries(self, chosen: list[list[str]], held: list[Counter[str]]) -> None:
        """Put each shard's primary first: the present one, unless that leaves the work uneven."""
        leading: Counter[str] = Counter()

        def work(server: str) -> tuple[int, int]:
            return leading[server], self._leading[server]

        for servers, holders in zip(chosen, held, strict=True):
            servers.sort(key=work)
            servers.sort(key=holders.__getitem__, reverse=True)
            leading[servers[0]] += 1
        is_even = False
        while not is_even:
            is_even = True
            for servers in chosen:
                if leading[idlest := min(servers, key=work)] + 1 < leading[servers[0]]:
                    leading.update({servers[0]: -1, idlest: 1})
                    servers.insert(0, servers.pop(servers.index(idlest)))
                    is_even = False


def _held(index: Index, wanted: Sequence[Span]) -> list[Counter[str]]:
    """How much of each range each server has now. A primary counts for a little more."""
    held: list[Counter[str]] = [Counter() for _ in wanted]
    for holders, span, pieces in zip(held, wanted, overlapping(index, wanted), strict=True):
        for shard, its_span in pieces:
            holders.update(dict.fromkeys(shard.copies, span.overlap(its_span)))
            holders[shard.copies[0]] += 1
    return held
