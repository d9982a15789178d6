"""The text of /metrics: this process's counters, and gauges read off the cluster's status."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.metrics_core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ostraca_coordinator import metrics
from ostraca_coordinator.web.answers import hexadecimal
from ostraca_protos.ostraca_pb2 import StatusResponse

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_HEALTHS = ("healthy", "rebalancing", "degraded", "unavailable")
_ROLES = ("primary", "backup", "filling", "missing")
_HELP = {
    "status_up": "1 if the cluster's status could be read for this scrape.",
    "health": "1 for the cluster's present health.",
    "problems": "Problems that the coordinator reports.",
    "queued_queries": "Queries waiting or running at this coordinator.",
    "queued_write_bytes": "Writes in flight at this coordinator.",
    "server_up": "1 if the shard server answers.",
    "server_draining": "1 while the shard server is being emptied.",
    "server_problems": "Problems that the shard server reports.",
    "server_queued_reads": "Slow reads, running or waiting for a thread.",
    "server_queued_write_bytes": "Writes waiting at the shard server.",
    "index_health": "1 for the index's present health.",
    "index_documents": "Documents in the index's available shards.",
    "index_shards": "Shards of the index.",
    "index_failed_shards": "Shards with no copy that can answer.",
    "index_replicas": "Copies that each shard should have.",
    "index_copies": "Copies of the index's shards, by role.",
    "index_progress_ratio": "Progress towards the shards and copies that the index should have.",
    "shard_documents": "Documents in the shard.",
    "shard_range_ratio": "The share of all hashes that the shard owns.",
    "copy_up": "1 if the copy answers.",
    "copy_lag_commits": "Commits that the primary has and this copy lacks.",
    "copy_progress_ratio": "Progress of a filling copy.",
    "copy_segments": "Segments of the copy.",
    "copy_disk_bytes": "Size of the copy on disk.",
}

_Sample = tuple[str, dict[str, str], float]
_PROCESS = CollectorRegistry()
ProcessCollector(registry=_PROCESS)


def render(status: StatusResponse | None) -> bytes:
    return b"".join(map(generate_latest, (metrics.REGISTRY, _PROCESS, _Gauges(status))))


class _Gauges(Collector):
    """Made anew for each scrape, so that what is gone from the cluster is gone from here."""

    def __init__(self, status: StatusResponse | None) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        families = {name: GaugeMetricFamily(f"ostraca_{name}", _HELP[name]) for name in _HELP}
        for name, labels, value in _of_cluster(self._status):
            families[name].add_sample(families[name].name, labels, value)
        return iter(families.values())


def _of_cluster(status: StatusResponse | None) -> Iterator[_Sample]:
    yield "status_up", {}, status is not None
    if status is None:
        return
    yield from (("health", {"health": each}, each == status.health) for each in _HEALTHS)
    yield "problems", {}, len(status.problems)
    yield "queued_queries", {}, status.queued_queries
    yield "queued_write_bytes", {}, status.queued_write_bytes
    for server in status.servers:
        labels = {"server": server.address}
        yield "server_up", labels | {"zone": server.zone}, server.up
        yield "server_draining", labels, server.draining
        yield "server_problems", labels, len(server.problems)
        if server.up:
            yield "server_queued_reads", labels, server.queued_reads
            yield "server_queued_write_bytes", labels, server.queued_write_bytes
    for index in status.indexes:
        yield from _of_index(index)


def _of_index(index: StatusResponse.Index) -> Iterator[_Sample]:
    labels = {"index": index.name}
    for health in _HEALTHS:
        yield "index_health", labels | {"health": health}, health == index.health
    yield "index_documents", labels, index.documents
    yield "index_shards", labels, index.shards
    yield "index_failed_shards", labels, len(index.failed_shards)
    yield "index_replicas", labels, index.replicas
    yield "index_progress_ratio", labels, index.progress
    roles = [copy.role for shard in index.layout for copy in shard.copies]
    for role in _ROLES:
        yield "index_copies", labels | {"role": role}, roles.count(role)
    for shard in index.layout:
        yield from _of_shard(shard, labels | {"shard": str(shard.shard)})


def _of_shard(shard: StatusResponse.Shard, labels: dict[str, str]) -> Iterator[_Sample]:
    """What no server could tell is left out, since a 0 would read as a measurement."""
    ends = {"first_hash": hexadecimal(shard.first_hash), "last_hash": hexadecimal(shard.last_hash)}
    yield "shard_range_ratio", labels | ends, (shard.last_hash - shard.first_hash + 1) / 2**64
    if any(copy.up and copy.role in ("primary", "backup") for copy in shard.copies):
        yield "shard_documents", labels, shard.documents
    for copy in shard.copies:
        placed = labels | {"server": copy.server, "role": copy.role}
        yield "copy_up", placed, copy.up
        if copy.role == "filling":
            yield "copy_progress_ratio", placed, copy.progress
        if copy.up:
            yield "copy_lag_commits", placed, copy.lag
            yield "copy_segments", placed, copy.segments
            yield "copy_disk_bytes", placed, copy.disk_bytes
