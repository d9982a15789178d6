"""A shard server on gRPC."""

from collections.abc import Callable
from pathlib import Path

from ostraca_core import serving, streams
from ostraca_core.addresses import check_can_listen
from ostraca_core.link import grpc_links
from ostraca_core.security import Need, Security
from ostraca_protos import cluster_pb2 as pb
from ostraca_shard.service import ShardService

_SERVICE = pb.DESCRIPTOR.services_by_name["ShardServer"]


async def serve(
    listen: str, data: Path, zone: str, security: Security, announce: Callable[[str], None]
) -> None:
    """Run until SIGINT or SIGTERM. `announce` gets the address once calls are being answered."""
    security.check_may_listen(listen, Need.CLUSTER)
    check_can_listen(listen)
    service = ShardService(data, grpc_links(security.for_peers()), zone)
    service.start()
    stopping = serving.stop_signal()

    async def exchange(_: object, context: streams.Context) -> None:
        await streams.answer_stream(context, pb.Replies, service.call, stopping)

    async def execute(call: pb.Call, _: streams.Context) -> pb.Reply:
        return await service.call(call)

    handlers = {"Exchange": exchange, "Execute": execute}
    try:
        async with serving.listening(
            listen, _SERVICE, handlers, security, lambda _: Need.CLUSTER
        ) as at:
            announce(at)
            await stopping
    finally:
        await service.close()
