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


@dataclass(frozen=True)
class IndexStatus:
    name: str
    shards: int
    documents: int  # In the shards that are available.
    failed_shards: list[int]


@dataclass(frozen=True)
class ClusterStatus:
    servers: list[ServerStatus]
    indexes: list[IndexStatus]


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
    return ClusterStatus(
        [ServerStatus(s.address, s.pid or None, s.up, list(s.problems)) for s in response.servers],
        [
            IndexStatus(i.name, i.shards, i.documents, list(i.failed_shards))
            for i in response.indexes
        ],
    )
