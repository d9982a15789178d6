"""Moving an index's shards towards its goals: split, copy, hand over, and join.

A shard that crosses a goal's boundary is split where it is. The pieces of each goal are copied to
its servers, and joined there. Every step is one change of the map, so a crash can come anywhere.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from ostraca_coordinator.steering.failover import dismiss, set_copies
from ostraca_coordinator.steering.outlook import Outlook
from ostraca_coordinator.steering.placement import Index, Shard, overlapping, spans
from ostraca_protos.cluster_pb2 import ClusterMap, Wish

_FILLS_PER_SERVER = 4

type Wishes = Mapping[
    tuple[str, int], Sequence[tuple[str, Wish]]
]  # By the index's and shard's ids.


def is_at_rest(index: Index) -> bool:
    return len(index.shards) == len(index.goals) and all(
        shard.first_hash == goal.first_hash
        and shard.copies == goal.servers
        and not (shard.joining or shard.former or shard.sealed or shard.parents)
        for shard, goal in zip(index.shards, index.goals, strict=True)
    )


class Resharder:
    def __init__(self, new: ClusterMap, wishes: Wishes, outlook: Outlook) -> None:
        self._map, self._wishes, self._outlook = new, wishes, outlook
        self._fills = Counter(
            joiner.server
            for index in new.indexes
            for each in index.shards
            for joiner in each.joining
        )

    def advance(self, index: Index) -> None:
        stored = self._outlook.stored
        for shard in index.shards:
            if all(stored.get(server, 0) >= shard.born for server in shard.copies):
                del shard.parents[:]

        # Each entry is some neighbours, and where the shards that will replace them begin.
        due: dict[int, tuple[list[Shard], list[int]]] = {}
        wanted = spans(index.goals)
        for goal, span, pieces in zip(index.goals, wanted, overlapping(index, wanted), strict=True):
            for shard, its_span in pieces:
                if span.covers(its_span):
                    self._place(index, shard, list(goal.servers))
                else:
                    _, firsts = due.setdefault(shard.id, ([shard], []))
                    firsts.append(max(goal.first_hash, shard.first_hash))
            if len(pieces) > 1 and all(
                span.covers(its_span) and shard.copies == goal.servers for shard, its_span in pieces
            ):
                due[pieces[0][0].id] = [shard for shard, _ in pieces], [goal.first_hash]

        ready = [each for each in due.values() if all(map(self._is_steady, each[0]))]
        sealing = {shard.id for parents, _ in ready for shard in parents}
        for shard in index.shards:
            shard.sealed = (shard.sealed or self._map.version) if shard.id in sealing else 0
        replaced: set[int] = set()
        for parents, firsts in ready:
            if self._reshape(index, parents, firsts):
                replaced.update(shard.id for shard in parents)
        if replaced:
            index.shards.sort(key=lambda shard: (shard.id in replaced, shard.first_hash))
            del index.shards[-len(replaced) :]

    def _place(self, index: Index, shard: Shard, wanted: list[str]) -> None:
        up = self._outlook.up
        for joiner in [each for each in shard.joining if each.server not in wanted]:
            dismiss(shard, joiner)
        if missing := [server for server in wanted if server not in shard.copies]:
            filling = {joiner.server for joiner in shard.joining}
            for server in missing if shard.copies[0] in up else ():
                if (
                    server in up
                    and server not in filling
                    and self._fills[server] < _FILLS_PER_SERVER
                ):
                    self._begin_fill(index, shard, server)
        elif up.issuperset(wanted):
            set_copies(shard, wanted)
            # The shard is whole again, so what other servers have left of it can go.
            for server in shard.former:
                self._drop(index, shard, server)
            del shard.former[:]

    def _begin_fill(self, index: Index, shard: Shard, server: str) -> None:
        shard.joining.add(server=server, since=self._map.version)
        shard.former[:] = [each for each in shard.former if each != server]
        for drop in list(self._map.drops):
            if (drop.index, drop.shard, drop.server) == (index.id, shard.id, server):
                self._map.drops.remove(drop)
        self._fills[server] += 1

    def _is_steady(self, shard: Shard) -> bool:
        return not shard.parents and self._outlook.up.issuperset(shard.copies)

    def _reshape(self, index: Index, old: list[Shard], firsts: list[int]) -> bool:
        """Once every primary says where its writes stopped, add the shards that replace the old."""
        parents = [
            ClusterMap.Parent(id=shard.id, sequence=wish.sequence)
            for shard in old
            for server, wish in self._wishes.get((index.id, shard.id), ())
            if (wish.kind, wish.term, wish.since) == (Wish.RESHAPE, shard.term, shard.sealed)
            and server == shard.copies[0]
        ]
        if len(parents) < len(old):
            return False
        copies = list(old[0].copies)
        for shard in old:
            self._drop(index, shard, server="")
        for first in firsts:
            index.shards.add(
                id=index.next_shard_id,
                first_hash=first,
                copies=copies,
                term=1,
                parents=parents,
                born=self._map.version,
            )
            index.next_shard_id += 1
        return True

    def _drop(self, index: Index, shard: Shard, server: str) -> None:
        self._map.drops.add(
            index=index.id, shard=shard.id, server=server, version=self._map.version
        )
