"""The cluster and its indexes laid open: vocabulary, sizes and health."""

from ostraca_coordinator.attempt import Attempt
from ostraca_coordinator.cluster import Cluster
from ostraca_core import terms
from ostraca_core.analysis.folding import fold
from ostraca_core.errors import OstracaError
from ostraca_core.limits import STAGING_MARK
from ostraca_protos import cluster_pb2
from ostraca_protos import ostraca_pb2 as pb


async def vocabulary(attempt: Attempt, request: pb.TermsRequest) -> pb.TermsResponse:
    prefix = fold(request.prefix).encode()
    low = max(prefix, terms.FIRST_WORD, request.resume)
    words, frequencies, resume = await attempt.vocabulary(low, prefix + terms.LAST)
    return pb.TermsResponse(terms=map(bytes.decode, words), dfs=frequencies, resume=resume)


async def stats(cluster: Cluster, attempt: Attempt) -> pb.StatsResponse:
    response = pb.StatsResponse(schema=attempt.route.schema.to_wire())
    replies = await attempt.ask_all(cluster_pb2.Call(stats=pb.Empty()))
    for target, reply in zip(attempt.targets, replies, strict=True):
        for shard in reply.stats.shards:
            shard.server = cluster.addresses[target.server]
            response.shards.append(shard)
    response.shards.sort(key=lambda shard: shard.shard)
    return response


def listed_indexes(cluster: Cluster) -> list[cluster_pb2.ClusterMap.Index]:
    listed = [index for index in cluster.map.indexes if STAGING_MARK not in index.name]
    return sorted(listed, key=lambda index: index.name)


async def status(cluster: Cluster, deadline: float) -> pb.StatusResponse:
    response = pb.StatusResponse()
    documents: dict[tuple[str, int], int] = {}
    answers = await cluster.survey(deadline, count=True)
    for address, synced in answers.items():
        here = {id for id, at in cluster.addresses.items() if at == address}
        if isinstance(synced, OstracaError):
            if here or address in cluster.given:
                response.servers.add(address=address, up=False, problems=[str(synced)])
            continue
        server = response.servers.add(
            address=address, pid=synced.pid, up=True, problems=synced.problems
        )
        if here - {synced.server}:
            server.problems.append(
                "another data folder was here before, and its shards are missing"
            )
        documents.update(((each.index, each.shard), each.documents) for each in synced.shards)
    for index in listed_indexes(cluster):
        counts = {shard.id: documents.get((index.id, shard.id)) for shard in index.shards}
        ends = [shard.first_hash - 1 for shard in index.shards[1:]] + [(1 << 64) - 1]
        response.indexes.add(
            replicas=1,
            progress=1,
            health="unavailable" if None in counts.values() else "healthy",
            layout=[
                pb.StatusResponse.Shard(
                    shard=shard.id,
                    first_hash=shard.first_hash,
                    last_hash=end,
                    documents=counts[shard.id],
                    copies=[
                        pb.StatusResponse.Copy(
                            server=cluster.addresses[shard.copies[0]],
                            role="primary",
                            up=counts[shard.id] is not None,
                        )
                    ],
                )
                for shard, end in zip(index.shards, ends, strict=True)
            ],
            name=index.name,
            shards=len(counts),
            documents=sum(count or 0 for count in counts.values()),
            failed_shards=[shard for shard, count in counts.items() if count is None],
        )
    failed = any(index.failed_shards for index in response.indexes)
    response.health = "unavailable" if failed else "healthy"
    return response
