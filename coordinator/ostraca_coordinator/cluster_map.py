"""Changes to the cluster map, as plain functions. Each edits a copy that is yet to be stored."""

import uuid
from collections import Counter
from collections.abc import Mapping, Sequence

from ostraca_core import limits
from ostraca_core.analysis.analyzer import analysis_version
from ostraca_core.errors import AlreadyExists, InvalidRequest, NotFound
from ostraca_core.hashing import first_hashes
from ostraca_core.schema import Schema
from ostraca_protos.cluster_pb2 import ClusterMap
from ostraca_protos.ostraca_pb2 import CreateIndexRequest


def no_such_index(name: str) -> NotFound:
    return NotFound(f"there is no index named {name!r:.80}")


def find_index(cluster_map: ClusterMap, name: str) -> ClusterMap.Index | None:
    return next((index for index in cluster_map.indexes if index.name == name), None)


def note_server(cluster_map: ClusterMap, id: str, address: str) -> None:
    """A server is its data folder, wherever that now listens."""
    known = next((server for server in cluster_map.servers if server.id == id), None)
    (known or cluster_map.servers.add(id=id)).address = address
    # A folder that this one replaced is forgotten only if it held nothing.
    for server in list(cluster_map.servers):
        if (
            server.address == address
            and server.id != id
            and not _shard_counts(cluster_map)[server.id]
        ):
            cluster_map.servers.remove(server)


def create_index(
    cluster_map: ClusterMap, request: CreateIndexRequest, servers: Sequence[str]
) -> None:
    """Place the shards in turn on the servers that hold the fewest."""
    name, schema = request.index, Schema.from_wire(request.schema)
    limits.check_index_name(name)
    if find_index(cluster_map, name):
        raise AlreadyExists(f"the index {name!r} exists already")
    if request.shards > limits.SHARDS:
        raise InvalidRequest("an index has at most 1,024 shards")
    if request.replicas > 1:
        raise InvalidRequest("this release keeps one copy of each shard, so replicas must be 1")
    if limits.STAGING_MARK in name:
        _drop_abandoned_restores(cluster_map, name.partition(limits.STAGING_MARK)[0])
    if len(cluster_map.indexes) >= limits.INDEXES:
        raise InvalidRequest("the cluster has reached the limit of 1,000 indexes")
    emptiest_first = sorted(servers, key=_shard_counts(cluster_map).__getitem__)
    index = cluster_map.indexes.add(
        id=uuid.uuid4().hex,
        name=name,
        schema=schema.to_wire(),
        analysis_version=analysis_version(schema.analyzer),
    )
    for id, first_hash in enumerate(first_hashes(request.shards or len(servers))):
        index.shards.add(id=id, first_hash=first_hash, copies=[emptiest_first[id % len(servers)]])


def drop_index(cluster_map: ClusterMap, name: str) -> None:
    if not (index := find_index(cluster_map, name)):
        raise no_such_index(name)
    cluster_map.drops.add(index=index.id, version=cluster_map.version)
    cluster_map.indexes.remove(index)


def rename_index(cluster_map: ClusterMap, old: str, new: str, replace: bool) -> None:
    limits.check_index_name(new)
    if not (index := find_index(cluster_map, old)):
        raise no_such_index(old)
    if old != new and find_index(cluster_map, new):
        if not replace:
            raise AlreadyExists(f"the index {new!r} exists already")
        drop_index(cluster_map, new)
    index.name = new


def forget_finished_drops(cluster_map: ClusterMap, seen: Mapping[str, int]) -> None:
    """`seen` gives the newest version of the map that each server has confirmed."""
    everywhere = min((seen.get(server.id, 0) for server in cluster_map.servers), default=0)
    for drop in list(cluster_map.drops):
        if drop.version <= everywhere:
            cluster_map.drops.remove(drop)


def _drop_abandoned_restores(cluster_map: ClusterMap, target: str) -> None:
    for name in [index.name for index in cluster_map.indexes]:
        if name.startswith(target + limits.STAGING_MARK):
            drop_index(cluster_map, name)


def _shard_counts(cluster_map: ClusterMap) -> Counter[str]:
    return Counter(
        server for index in cluster_map.indexes for shard in index.shards for server in shard.copies
    )
