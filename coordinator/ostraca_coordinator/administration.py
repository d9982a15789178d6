"""The calls that change the cluster map: indexes, their shards, and the servers."""

from collections.abc import Callable

from ostraca_coordinator import cluster_map
from ostraca_coordinator.cluster import Cluster, soon
from ostraca_coordinator.steering.steer import servers_in_use, usable_servers
from ostraca_core.addresses import normalize_address
from ostraca_core.errors import OstracaError, Unavailable
from ostraca_core.tasks import to_the_end
from ostraca_protos import ostraca_pb2 as pb
from ostraca_protos.cluster_pb2 import ClusterMap


class Administration:
    def __init__(self, cluster: Cluster, replicas: int) -> None:
        self._cluster, self._replicas = cluster, replicas

    async def create_index(self, request: pb.CreateIndexRequest, deadline: float) -> pb.Empty:
        request.replicas = request.replicas or self._replicas
        # Whoever asks for copies expects to carry on with a server down.
        up = await self._answering(deadline, "no index was created", strict=request.replicas == 1)
        return await self._change(
            lambda new: cluster_map.create_index(new, request, usable_servers(new, up)), deadline
        )

    async def rebalance(self, request: pb.RebalanceRequest, deadline: float) -> pb.Empty:
        up = await self._answering(deadline, "nothing was changed", strict=False)
        return await self._change(
            lambda new: cluster_map.rebalance(new, request, usable_servers(new, up)), deadline
        )

    async def drop_index(self, request: pb.IndexName, deadline: float) -> pb.Empty:
        return await self._change(lambda new: cluster_map.drop_index(new, request.index), deadline)

    async def rename_index(self, request: pb.RenameIndexRequest, deadline: float) -> pb.Empty:
        names = request.index, request.new_name
        return await self._change(
            lambda new: cluster_map.rename_index(new, *names, request.replace), deadline
        )

    async def join(self, request: pb.ServerAddress, deadline: float) -> pb.Empty:
        address = self._address(request)
        await self._cluster.ready(deadline)
        synced = await self._cluster.sync(address, soon(deadline))
        if isinstance(synced, OstracaError):
            raise Unavailable(f"the shard server {address} was not joined: {synced}")

        def add(new: ClusterMap) -> None:
            server = cluster_map.note_server(new, synced.server, address, synced.zone)
            server.state = server.ACTIVE

        return await self._change(add, deadline)

    async def drain(self, request: pb.ServerAddress, deadline: float) -> pb.Empty:
        address = self._address(request)
        return await self._change(lambda new: cluster_map.drain_server(new, address), deadline)

    def _address(self, request: pb.ServerAddress) -> str:
        """An embedded cluster's servers have names instead."""
        is_known = request.address in self._cluster.addresses.values()
        return request.address if is_known else normalize_address(request.address)

    async def _answering(self, deadline: float, outcome: str, strict: bool) -> frozenset[str]:
        """The ids of the servers that answer. If `strict`, all must."""
        cluster, up = self._cluster, set()
        for address, synced in (await cluster.survey(deadline)).items():
            if not isinstance(synced, OstracaError):
                up.add(synced.server)
            elif strict and (address in cluster.given or self._holds_data(address)):
                raise Unavailable(f"{outcome}: the shard server {address}: {synced}")
        await cluster.note_servers(insist=True)
        return frozenset(up)

    def _holds_data(self, address: str) -> bool:
        cluster = self._cluster
        return any(cluster.addresses[each] == address for each in servers_in_use(cluster.map))

    async def _change(self, edit: Callable[[ClusterMap], None], deadline: float) -> pb.Empty:
        """Servers that miss the new map get it when they are next reached."""
        await self._cluster.survey(deadline)
        await to_the_end(self._cluster.change(edit))
        await self._cluster.survey(deadline)
        return pb.Empty()
