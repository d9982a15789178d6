"""A shard server on gRPC."""

from collections.abc import Callable
from pathlib import Path

from ostraca_core import serving
from ostraca_core.addresses import check_can_listen
from ostraca_protos import cluster_pb2 as pb
from ostraca_shard.service import ShardService


async def serve(listen: str, data: Path, announce: Callable[[str], None]) -> None:
    """Run until SIGINT or SIGTERM. `announce` gets the address once calls are being answered."""
    check_can_listen(listen)
    service = ShardService(data)
    service.start()

    async def exchange(_: object, context: serving.Context) -> None:
        await serving.answer_stream(context, pb.Replies, service.call)

    async def execute(call: pb.Call, _: serving.Context) -> pb.Reply:
        return await service.call(call)

    handlers = {"Exchange": exchange, "Execute": execute}
    try:
        async with serving.listening(
            listen, pb.DESCRIPTOR.services_by_name["ShardServer"], handlers
        ) as at:
            announce(at)
            await serving.until_stopped()
    finally:
        await service.close()
