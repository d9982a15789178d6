"""A coordinator on gRPC."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any

from ostraca_coordinator.link import GrpcLink
from ostraca_coordinator.service import Coordinator
from ostraca_core import serving
from ostraca_core.addresses import check_can_listen, normalize_address
from ostraca_core.errors import OstracaError
from ostraca_protos import ostraca_pb2 as pb

_SERVICE = pb.DESCRIPTOR.services_by_name["Ostraca"]


async def serve(
    listen: str, data: Path, shard_servers: Sequence[str], announce: Callable[[str], None]
) -> None:
    """Run until SIGINT or SIGTERM. `announce` gets the address once calls are being answered."""
    check_can_listen(listen)
    coordinator = Coordinator(data, list(map(normalize_address, shard_servers)), GrpcLink)
    coordinator.start()

    def unary(method: str) -> Callable[[Any, serving.Context], Awaitable[Any]]:
        async def handle(request: Any, context: serving.Context) -> Any:
            try:
                return await coordinator.call(method, request, context.time_remaining())
            except OstracaError as error:
                await serving.abort(context, error)

        return handle

    async def search_stream(_: object, context: serving.Context) -> None:
        await serving.answer_stream(context, pb.SearchReplies, coordinator.searches.submit)

    handlers = {method.name: unary(method.name) for method in _SERVICE.methods}
    try:
        async with serving.listening(
            listen, _SERVICE, handlers | {"SearchStream": search_stream}
        ) as at:
            announce(at)
            await serving.until_stopped()
    finally:
        await coordinator.close()
