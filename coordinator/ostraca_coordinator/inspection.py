"""The indexes laid open: their names, vocabulary and sizes."""

from ostraca_coordinator.attempt import Attempt
from ostraca_coordinator.cluster import Cluster
from ostraca_core import terms
from ostraca_core.analysis.folding import fold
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


def index_names(cluster: Cluster) -> list[str]:
    return sorted(index.name for index in cluster.map.indexes if STAGING_MARK not in index.name)
