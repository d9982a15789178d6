"""Calling the other copies of a shard, by their servers' ids."""

from collections.abc import Callable, Sequence

from ostraca_core.errors import Unavailable
from ostraca_core.link import Link, Links
from ostraca_protos import cluster_pb2 as pb
from ostraca_shard.replication.duty import Mark
from ostraca_shard.storage.data_folder import Key

# A copy may be in the middle of a flush, and indexes what it is sent before it answers.
_PATIENCE_SECONDS = 5.0
_SLOWEST_BYTES_PER_SECOND = 1e6


def read_mark(mark: pb.Mark) -> Mark:
    return Mark(mark.sequence, mark.term)


def replicate(term: int, base: Mark, end: Mark, records: Sequence[bytes] = ()) -> pb.Replicate:
    return pb.Replicate(term=term, base=base._asdict(), end=end._asdict(), records=records)


class Peers:
    def __init__(self, connect: Callable[[str], Link], cluster_map: pb.ClusterMap) -> None:
        self._links = Links(connect)
        self.map = cluster_map  # The stored one.

    async def send(self, server: str, key: Key, message: pb.Replicate) -> pb.Reply:
        seconds = _PATIENCE_SECONDS + sum(map(len, message.records)) / _SLOWEST_BYTES_PER_SECOND
        return await self.ask(server, key, pb.Call(replicate=message, timeout_seconds=seconds))

    async def ask(self, server: str, key: Key, call: pb.Call) -> pb.Reply:
        """Any failure comes back as the reply's error. A server that lacks our map is given it."""
        cluster_map = self.map
        address = next((each.address for each in cluster_map.servers if each.id == server), None)
        if address is None:
            return pb.Reply(error=Unavailable("it has left the cluster").to_wire())
        call.server, call.index, call.map_version = server, key[0], cluster_map.version
        call.shards.append(key[1])
        reply = await self._links.ask(address, call)
        if reply.refusal == pb.Reply.OTHER_MAP:
            offer = pb.Call(
                sync=pb.Sync(map=cluster_map, wait=True),
                map_version=cluster_map.version,
                timeout_seconds=call.timeout_seconds,
            )
            await self._links.ask(address, offer)
            reply = await self._links.ask(address, call)
        return reply

    async def close(self) -> None:
        await self._links.close()
