"""One index as one version of the map has it: its schema, and where its shards are."""

from bisect import bisect_right
from collections.abc import Collection, Iterable
from functools import partial
from typing import NamedTuple

from ostraca_coordinator.steering.placement import spans
from ostraca_core.analysis.analyzer import check_analysis_version
from ostraca_core.hashing import hash_id
from ostraca_core.schema import Schema
from ostraca_protos.cluster_pb2 import ClusterMap


class Target(NamedTuple):
    """Some of an index's shards, by id, all on one server."""

    server: str
    shards: tuple[int, ...]


class Route:
    def __init__(self, index: ClusterMap.Index, map_version: int) -> None:
        self.id, self.name, self.map_version = index.id, index.name, map_version
        self.schema = Schema.from_wire(index.schema)
        check_analysis_version(index.name, self.schema.analyzer, index.analysis_version)
        self._first_hashes = [shard.first_hash for shard in index.shards][1:]
        # In hash order. Users know a shard by its place here, since ids change with each split.
        self.primaries = [Target(shard.copies[0], (shard.id,)) for shard in index.shards]
        self.spans = spans(index.shards)
        self.numbers = {shard.id: number for number, shard in enumerate(index.shards)}
        self.copies = {shard.id: tuple(shard.copies) for shard in index.shards}
        self.lost_copies = {shard.id for shard in index.shards if shard.former}
        self.servers = list(dict.fromkeys(each for held in self.copies.values() for each in held))
        self.has_spares = any(len(held) > 1 for held in self.copies.values())
        # The servers that could, under a newer map, take a write that a copy here would miss.
        self.rivals = {
            server
            for shard in index.shards
            if len(shard.copies) > 1 or shard.joining
            for server in (*shard.copies, *(joiner.server for joiner in shard.joining))
        }
        self._covers: dict[int, list[Target]] = {}

    def owners(self, ids: Iterable[str]) -> list[int]:
        """For each id, the number of the shard that owns it."""
        hashes = map(hash_id, map(str.encode, ids))
        return list(map(partial(bisect_right, self._first_hashes), hashes))

    def cover(
        self,
        turn: int,
        suspect: Collection[str] = (),
        failed: Collection[str] = (),
        shards: Collection[int] | None = None,
    ) -> list[Target]:
        """Choose a copy of each shard that has one left, on few servers, which take turns.

        A message costs more than a query, so it pays to ask one server for several shards.
        """
        turn = turn % len(self.servers) if self.has_spares else 0
        is_usual = not (suspect or failed or shards)
        if is_usual and turn in self._covers:
            return self._covers[turn]
        order = self.servers[turn:] + self.servers[:turn]
        ranks = {server: (server in suspect, at) for at, server in enumerate(order)}
        held: dict[str, tuple[int, ...]] = {}
        for shard in shards or self.copies:
            if left := [server for server in self.copies[shard] if server not in failed]:
                server = min(left, key=ranks.__getitem__)
                held[server] = (*held.get(server, ()), shard)
        targets = list(map(Target, held, held.values(), strict=True))
        if is_usual:
            self._covers[turn] = targets
        return targets

    def left_out(self, targets: Iterable[Target]) -> list[int]:
        """The numbers of the shards that no target has."""
        covered = {shard for target in targets for shard in target.shards}
        return [number for shard, number in self.numbers.items() if shard not in covered]
