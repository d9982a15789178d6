"""One index as one version of the map has it: its schema, and where its shards are."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from ostraca_core.analysis.analyzer import check_analysis_version
from ostraca_core.hashing import hash_id
from ostraca_core.schema import Schema
from ostraca_protos.cluster_pb2 import ClusterMap


class Target(NamedTuple):
    """Some of an index's shards, all on one server."""

    server: str
    shards: tuple[int, ...]


class Route:
    def __init__(self, index: ClusterMap.Index) -> None:
        self.id, self.name = index.id, index.name
        self.schema = Schema.from_wire(index.schema)
        check_analysis_version(index.name, self.schema.analyzer, index.analysis_version)
        self._first_hashes = [shard.first_hash for shard in index.shards][1:]
        # One target per shard, in hash order; and one per server, which answers for all it holds.
        self.shards = [Target(shard.copies[0], (shard.id,)) for shard in index.shards]
        held: dict[str, tuple[int, ...]] = {}
        for server, shards in self.shards:
            held[server] = held.get(server, ()) + shards
        self.servers = [Target(server, shards) for server, shards in held.items()]

    def owners(self, ids: Iterable[str]) -> list[int]:
        """For each id, the index into `shards` of the one that owns it."""
        hashes = map(hash_id, map(str.encode, ids))
        return list(map(partial(bisect_right, self._first_hashes), hashes))
