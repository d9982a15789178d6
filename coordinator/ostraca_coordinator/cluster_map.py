"""The changes to the map that people ask for. Each edits a copy that is yet to be stored."""

import uuid
from collections.abc import Mapping, Sequence

from ostraca_coordinator.steering.placement import Placer
from ostraca_core import limits
from ostraca_core.analysis.analyzer import analysis_version
from ostraca_core.errors import AlreadyExists, InvalidRequest, NotFound, Unavailable
from ostraca_core.schema import Schema
from ostraca_protos.cluster_pb2 import ClusterMap
from ostraca_protos.ostraca_pb2 import CreateIndexRequest, RebalanceRequest

Server = ClusterMap.Server


def no_such_index(name: str) -> NotFound:
    return NotFound(f"there is no index named {name!r:.80}")


def find_index(cluster_map: ClusterMap, name: str) -> ClusterMap.Index | None:
    return next((index for index in cluster_map.indexes if index.name == name), None)


def replicas_of(index: ClusterMap.Index) -> int:
    return len(index.goals[0].servers)


def note_server(cluster_map: ClusterMap, id: str, address: str, zone: str) -> Server:
    """A server is its data folder, wherever that now listens."""
    known = next((server for server in cluster_map.servers if server.id == id), None)
    server = known or cluster_map.servers.add(id=id)
    server.address, server.zone = address, zone
    return server


def drain_server(cluster_map: ClusterMap, address: str) -> None:
    serving = [each for each in cluster_map.servers if each.state != Server.RETIRED]
    if not (named := [each for each in serving if each.address == address]):
        known = ", ".join(sorted({each.address for each in serving}))
        raise NotFound(f"there is no shard server at {address}; this cluster has {known}")
    for server in named:
        server.state = Server.DRAINING
    if not (left := len({each.address for each in serving if each.state == Server.ACTIVE})):
        raise InvalidRequest(f"{address} is the last shard server; join another first")
    for index in cluster_map.indexes:
        if replicas_of(index) > left:
            raise InvalidRequest(
                f"the index {index.name!r} keeps {replicas_of(index)} copies, and {left} would be "
                "left to hold them; join another server, or rebalance it to fewer, first"
            )


def create_index(
    cluster_map: ClusterMap, request: CreateIndexRequest, servers: Sequence[str]
) -> None:
    name, schema = request.index, Schema.from_wire(request.schema)
    limits.check_index_name(name)
    if find_index(cluster_map, name):
        raise AlreadyExists(f"the index {name!r} exists already")
    if limits.STAGING_MARK in name:
        _drop_abandoned_restores(cluster_map, name.partition(limits.STAGING_MARK)[0])
    if len(cluster_map.indexes) >= limits.INDEXES:
        raise InvalidRequest("the cluster has reached the limit of 1,000 indexes")
    index = cluster_map.indexes.add(
        id=uuid.uuid4().hex,
        name=name,
        schema=schema.to_wire(),
        analysis_version=analysis_version(schema.analyzer),
    )
    _set_goals(cluster_map, index, request.shards or len(servers), request.replicas or 1, servers)
    for id, goal in enumerate(index.goals):
        index.shards.add(id=id, first_hash=goal.first_hash, copies=goal.servers, term=1)
    index.next_shard_id = len(index.shards)


def rebalance(cluster_map: ClusterMap, request: RebalanceRequest, servers: Sequence[str]) -> None:
    if not (index := find_index(cluster_map, request.index)):
        raise no_such_index(request.index)
    shards, replicas = request.shards or len(index.goals), request.replicas or replicas_of(index)
    _set_goals(cluster_map, index, shards, replicas, servers)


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


def forget_finished_drops(cluster_map: ClusterMap, stored: Mapping[str, int]) -> None:
    """`stored` gives the newest version of the map that each server has confirmed."""
    versions = {
        server.id: stored.get(server.id, 0)
        for server in cluster_map.servers
        if server.state != Server.RETIRED
    }
    versions[""] = min(versions.values(), default=0)
    for drop in list(cluster_map.drops):
        if drop.version <= versions.get(drop.server, drop.version):
            cluster_map.drops.remove(drop)


def _set_goals(
    cluster_map: ClusterMap,
    index: ClusterMap.Index,
    shards: int,
    replicas: int,
    servers: Sequence[str],
) -> None:
    if shards > limits.SHARDS:
        raise InvalidRequest("an index has at most 1,024 shards")
    if replicas > len(servers):
        listed = {each.address for each in cluster_map.servers if each.state == Server.ACTIVE}
        kind = InvalidRequest if replicas > len(listed) else Unavailable
        raise kind(
            f"{replicas} copies of each shard need {replicas} shard servers, "
            f"and the cluster has {len(servers)} up"
        )
    goals = Placer(cluster_map, servers).plan(index, shards, replicas)
    del index.goals[:]
    index.goals.extend(goals)


def _drop_abandoned_restores(cluster_map: ClusterMap, target: str) -> None:
    for name in [index.name for index in cluster_map.indexes]:
        if name.startswith(target + limits.STAGING_MARK):
            drop_index(cluster_map, name)
