"""What `term`, `terms`, `stats` and `status` return."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ostraca_core.schema import Analyzer, Field, Schema
from ostraca_protos import ostraca_pb2 as pb


class Posting(NamedTuple):
    id: str
    tf: int
    shard: int


class TermFrequency(NamedTuple):
    term: str
    df: int


@dataclass(frozen=True)
class TermInfo:
    term: str  # The word as the index holds it: folded, and perhaps stemmed.
    df: int
    documents: int  # N.
    shard_dfs: list[int]
    shard_documents: list[int]
    postings: list[Posting]  # By shard, then by id.


@dataclass(frozen=True)
class ShardStats:
    shard: int
    server: str
    documents: int
    words: int
    bytes: int
    segments: int
    deleted: int  # Documents whose space a merge has yet to reclaim.


@dataclass(frozen=True)
class IndexStats:
    documents: int
    words: int  # The sum of the documents' lengths.
    bytes: int  # On disk.
    shards: list[ShardStats]
    fields: Mapping[str, Field]  # Empty if none were declared.
    analyzer: Analyzer


@dataclass(frozen=True)
class ServerStatus:
    address: str
    pid: int | None
    up: bool
    problems: list[str]
    zone: str
    draining: bool


@dataclass(frozen=True)
class CopyStatus:
    server: str
    role: str  # "primary" and "backup" are in sync; "filling" and "missing" are not.
    up: bool
    lag: int  # Commits that it lacks.
    progress: float  # Of its filling, from 0 to 1.


@dataclass(frozen=True)
class ShardStatus:
    shard: int
    first_hash: str  # Sixteen hex digits.
    last_hash: str
    documents: int
    copies: list[CopyStatus]


@dataclass(frozen=True)
class IndexStatus:
    name: str
    shards: int
    documents: int  # In the shards that are available.
    failed_shards: list[int]
    replicas: int
    health: str
    progress: float  # Towards the shards and copies that it should have. 1 once it has them.
    layout: list[ShardStatus]


@dataclass(frozen=True)
class ClusterStatus:
    servers: list[ServerStatus]
    indexes: list[IndexStatus]
    health: str  # "healthy", "rebalancing", "degraded" or "unavailable".
    problems: list[str]  # The coordinator's own.


def read_stats(response: pb.StatsResponse) -> IndexStats:
    shards = [
        ShardStats(s.shard, s.server, s.documents, s.words, s.disk_bytes, s.segments, s.deleted)
        for s in response.shards
    ]
    schema = Schema.from_wire(response.schema)
    return IndexStats(
        sum(shard.documents for shard in shards),
        sum(shard.words for shard in shards),
        sum(shard.bytes for shard in shards),
        shards,
        schema.fields,
        schema.analyzer,
    )


def read_status(response: pb.StatusResponse) -> ClusterStatus:
    servers = [
        ServerStatus(s.address, s.pid or None, s.up, list(s.problems), s.zone, s.draining)
        for s in response.servers
    ]
    indexes = list(map(_read_index, response.indexes))
    return ClusterStatus(servers, indexes, response.health, list(response.problems))


def _read_index(index: pb.StatusResponse.Index) -> IndexStatus:
    layout = [
        ShardStatus(
            shard.shard,
            f"{shard.first_hash:016x}",
            f"{shard.last_hash:016x}",
            shard.documents,
            [CopyStatus(c.server, c.role, c.up, c.lag, c.progress) for c in shard.copies],
        )
        for shard in index.layout
    ]
    sizes = index.name, index.shards, index.documents, list(index.failed_shards)
    return IndexStatus(*sizes, index.replicas, index.health, index.progress, layout)
