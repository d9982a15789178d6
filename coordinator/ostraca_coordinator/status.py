"""The picture of a cluster: its servers, each shard's copies, and one word for its health."""

import copy

from ostraca_coordinator.acknowledged import Reach
from ostraca_coordinator.cluster import Answers, Cluster
from ostraca_coordinator.cluster_map import replicas_of
from ostraca_coordinator.steering.placement import overlapping, spans
from ostraca_coordinator.steering.resharding import is_at_rest
from ostraca_coordinator.steering.steer import servers_in_use
from ostraca_core.errors import OstracaError
from ostraca_core.hashing import SHORT_HASHES
from ostraca_protos.cluster_pb2 import ClusterMap, Synced
from ostraca_protos.ostraca_pb2 import StatusResponse

_BEST_FIRST = HEALTHY, REBALANCING, DEGRADED, UNAVAILABLE = (
    "healthy",
    "rebalancing",
    "degraded",
    "unavailable",
)
_MOST_BEFORE_DONE = 0.99

_Reports = dict[tuple[str, str, int], Synced.Shard]  # By the ids of server, index and shard.


async def status(cluster: Cluster, deadline: float) -> StatusResponse:
    reach = copy.deepcopy(cluster.acknowledged.reach)  # Before the servers say how far they are.
    # A map that changes during the survey would list copies that the answers know nothing of.
    for _ in range(3):
        version = cluster.map.version
        answers = await cluster.survey(deadline, count=True)
        if cluster.map.version == version:
            break
    reports = {
        (synced.server, each.index, each.shard): each
        for synced in answers.values()
        if isinstance(synced, Synced)
        for each in synced.shards
    }
    _leave_out_old_copies(cluster, reach, reports, answers)
    indexes = sorted(cluster.map.indexes, key=lambda index: index.name)
    response = StatusResponse(
        servers=_servers(cluster, answers),
        indexes=[_index(cluster, index, reports) for index in indexes],
        problems=filter(None, [cluster.store_problem]),
    )
    words = [HEALTHY, *(index.health for index in response.indexes)]
    words += [REBALANCING for server in response.servers if server.draining]
    words += [DEGRADED for server in response.servers if server.problems]
    words += [DEGRADED for _ in response.problems]
    response.health = max(words, key=_BEST_FIRST.index)
    return response


def _leave_out_old_copies(
    cluster: Cluster, reach: Reach, reports: _Reports, answers: Answers
) -> None:
    for index in cluster.map.indexes:
        for number, shard in enumerate(index.shards):
            for server in shard.copies:
                report = reports.get((server, index.id, shard.id))
                if report and report.sequence < reach.get(index.id, {}).get(shard.id, 0):
                    del reports[server, index.id, shard.id]
                    if isinstance(synced := answers.get(cluster.addresses[server]), Synced):
                        synced.problems.append(
                            f"shard {number} of the index {index.name!r} lacks acknowledged writes"
                        )


def _servers(cluster: Cluster, answers: Answers) -> list[StatusResponse.Server]:
    servers, used = [], servers_in_use(cluster.map)
    for address in cluster.watched():
        synced = answers.get(address, OstracaError("it has not been asked yet"))
        here = [each for each in cluster.map.servers if cluster.addresses[each.id] == address]
        server = StatusResponse.Server(
            address=address,
            zone=here[-1].zone if here else "",
            draining=any(each.state == each.DRAINING for each in here),
        )
        if isinstance(synced, OstracaError):
            server.problems.append(str(synced))
        else:
            server.up, server.pid, server.zone = True, synced.pid, synced.zone
            server.queued_reads = synced.queued_reads
            server.queued_write_bytes = synced.queued_write_bytes
            server.problems.extend(synced.problems)
            if any(each.id != synced.server and each.id in used for each in here):
                server.problems.append(
                    "another data folder was here before, and its shards are missing"
                )
        servers.append(server)
    return servers


def _index(cluster: Cluster, index: ClusterMap.Index, reports: _Reports) -> StatusResponse.Index:
    replicas, wanted = replicas_of(index), spans(index.goals)
    due: dict[int, dict[str, None]] = {shard.id: {} for shard in index.shards}
    # A goal names a draining server until a live copy lets steering choose another.
    leaving = {each.id for each in cluster.map.servers if each.state == each.DRAINING}
    placed = 0.0
    for goal, span, pieces in zip(index.goals, wanted, overlapping(index, wanted), strict=True):
        for shard, its_span in pieces:
            due[shard.id] |= dict.fromkeys(goal.servers if span.covers(its_span) else ())
            primary = reports.get((shard.copies[0], index.id, shard.id), Synced.Shard())
            staying = [each for each in goal.servers if each not in leaving]
            shares = [each in shard.copies or primary.filled.get(each, 0) for each in staying]
            placed += span.overlap(its_span) * sum(shares) / replicas / SHORT_HASHES
    at_rest = is_at_rest(index) and all(leaving.isdisjoint(goal.servers) for goal in index.goals)
    result = StatusResponse.Index(
        name=index.name,
        shards=len(index.shards),
        replicas=replicas,
        progress=1.0 if at_rest else min(placed, _MOST_BEFORE_DONE),
    )
    is_short = False
    for number, (shard, span) in enumerate(zip(index.shards, spans(index.shards), strict=True)):
        entry = result.layout.add(
            shard=number, first_hash=shard.first_hash, last_hash=(span.last + 1 << 32) - 1
        )
        roles = dict.fromkeys(shard.copies, "backup") | {shard.copies[0]: "primary"}
        roles |= {joiner.server: "filling" for joiner in shard.joining}
        roles |= {server: "missing" for server in due[shard.id] if server not in roles}
        found = {each: reports.get((each, index.id, shard.id)) for each in roles}
        in_sync = [report for each in shard.copies if (report := found[each])]
        best = in_sync[0] if in_sync else Synced.Shard()
        for server, role in roles.items():
            report = found[server] or Synced.Shard()
            entry.copies.add(
                server=cluster.addresses[server],
                role=role,
                up=bool(found[server]),
                lag=max(best.sequence - report.sequence, 0) if found[server] else 0,
                progress=1.0 if server in shard.copies else best.filled.get(server, 0.0),
                segments=report.segments,
                disk_bytes=report.disk_bytes,
            )
        entry.documents = best.documents
        result.documents += best.documents
        result.failed_shards.extend([] if in_sync else [number])
        is_short |= sum(not report.in_doubt for report in in_sync) < replicas
    fine = HEALTHY if at_rest else REBALANCING
    result.health = UNAVAILABLE if result.failed_shards else DEGRADED if is_short else fine
    return result
