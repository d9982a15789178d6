"""A coordinator on gRPC and HTTP."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any

from ostraca_coordinator.map_file import MapFile
from ostraca_coordinator.map_store import MapStore
from ostraca_coordinator.service import Coordinator, Settings
from ostraca_core import serving, streams
from ostraca_core.addresses import check_can_listen, normalize_address, parse_address
from ostraca_core.errors import InvalidRequest, OstracaError
from ostraca_core.link import grpc_links
from ostraca_core.security import Need, Security
from ostraca_protos import ostraca_pb2 as pb

_SERVICE = pb.DESCRIPTOR.services_by_name["Ostraca"]
# Any other method, present or future, takes the admin token.
_READING = {"Search", "SearchStream", "Scan", "CloseScan", "Get", "Terms", "Postings", "Stats"}
_READING |= {"ListIndexes", "Status", "ServerReflectionInfo"}


async def serve(
    listen: str,
    http: str | None,
    store: Path | Sequence[str],
    shard_servers: Sequence[str],
    security: Security,
    settings: Settings,
    announce: Callable[[str], None],
) -> None:
    """Run until SIGINT or SIGTERM. `announce` is told where, once calls are being answered.

    `store` is the folder for the cluster map, or the addresses of etcd.
    """
    http = _http_address(listen, http)
    for address in filter(None, (listen, http)):
        security.check_may_listen(address, Need.ADMIN)
        check_can_listen(address)
    stopping = serving.stop_signal()
    addresses = list(map(normalize_address, shard_servers))
    links = grpc_links(security.for_peers())
    coordinator = Coordinator(_open_store(store, security), addresses, links, settings)
    coordinator.start()

    def unary(method: str) -> Callable[[Any, streams.Context], Awaitable[Any]]:
        async def handle(request: Any, context: streams.Context) -> Any:
            try:
                return await coordinator.call(method, request, context.time_remaining())
            except OstracaError as error:
                await serving.abort(context, error)

        return handle

    async def search_stream(_: object, context: streams.Context) -> None:
        submit = coordinator.searches.submit
        await streams.answer_stream(context, pb.SearchReplies, submit, stopping)

    handlers = {method.name: unary(method.name) for method in _SERVICE.methods}
    handlers["SearchStream"] = search_stream
    grpc_port, http_port = contextlib.AsyncExitStack(), contextlib.AsyncExitStack()
    try:
        at = await grpc_port.enter_async_context(
            serving.listening(listen, _SERVICE, handlers, security, _need_of)
        )
        if http:
            from ostraca_coordinator.web.listener import listening  # `off` saves its memory.

            url = await http_port.enter_async_context(listening(http, coordinator.call, security))
            at = f"{url} and {at}"
        announce(at)
        await stopping
    finally:
        # Together, so that neither takes new work while the other drains.
        await asyncio.gather(grpc_port.aclose(), http_port.aclose())
        await coordinator.close()


def _open_store(store: Path | Sequence[str], security: Security) -> MapStore:
    if isinstance(store, Path):
        return MapFile(store)
    from ostraca_coordinator.map_etcd import EtcdStore

    return EtcdStore(store, security.for_peers())


def _http_address(listen: str, http: str | None) -> str | None:
    if http:
        return None if http.lower() == "off" else normalize_address(http)
    host, port = parse_address(listen)
    if port == 65535:
        raise InvalidRequest("no port follows 65535 for HTTP: give --http ADDR, or --http off")
    return f"{host}:{port and port + 1}"


def _need_of(method: str) -> Need:
    return Need.SEARCH if method in _READING else Need.ADMIN
