"""Running a gRPC service as a process: listening, checking tokens, health, and stopping."""

import asyncio
import contextlib
import logging
import signal
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from functools import partial
from typing import Any

import grpc
from google.protobuf import descriptor_pool
from google.protobuf.descriptor import ServiceDescriptor
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from ostraca_core import rpc, tls
from ostraca_core.addresses import parse_address
from ostraca_core.errors import Unauthenticated, Unavailable, as_ostraca_error
from ostraca_core.security import Need, Security
from ostraca_core.streams import Context

GRACE_SECONDS = 8.0
# For the last answers to leave, before idle callers are cut off.
_LAST_WORDS_SECONDS = 0.5
_REFUSAL_LOG_SECONDS = 10.0
# An asyncio caller whose first write finds its stream already closed loses the reason.
_STREAM_REFUSAL_SECONDS = 0.05
_STATUS_CODES = {status.value[0]: status for status in grpc.StatusCode}

_log = logging.getLogger("ostraca")


async def abort(context: Context, error: Exception) -> None:
    wire = as_ostraca_error(error).to_wire()
    await context.abort(_STATUS_CODES[wire.code], wire.message, rpc.OUR_STATUS)


def stop_signal() -> asyncio.Future[None]:
    """A future that SIGINT or SIGTERM completes."""
    loop = asyncio.get_running_loop()
    stopping: asyncio.Future[None] = loop.create_future()

    def stop() -> None:
        if not stopping.done():
            stopping.set_result(None)

    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop)
    return stopping


@contextlib.asynccontextmanager
async def listening(
    address: str,
    service: ServiceDescriptor,
    handlers: Mapping[str, Callable[..., Any]],
    security: Security,
    need_of: Callable[[str], Need],
) -> AsyncIterator[str]:
    """Serve while the context lasts, then let calls finish. Yields the address that it got."""
    probes = health.aio.HealthServicer()
    guard = _Guard(service, security, need_of, probes)
    server = grpc.aio.server(options=rpc.SERVER_OPTIONS, interceptors=[guard])
    server.add_generic_rpc_handlers([_method_table(service, handlers)])
    await probes.set(service.full_name, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(probes, server)
    names = [service.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(names, server, _Symbols())

    host, port = parse_address(address)
    try:
        if security.tls_cert and security.tls_key:
            credentials = tls.server_credentials(security.tls_cert, security.tls_key)
            port = server.add_secure_port(f"{host}:{port}", credentials)
        else:
            port = server.add_insecure_port(f"{host}:{port}")
    except RuntimeError:
        raise Unavailable(f"cannot listen on {host}:{port}") from None
    await server.start()
    facts = {"service": service.full_name, "address": f"{host}:{port}"}
    _log.info("listening", extra=facts | {"tls": bool(security.tls_cert)})
    try:
        yield f"{host}:{port}"
    finally:
        _log.info("stopping", extra=facts)
        await probes.enter_graceful_shutdown()
        # gRPC alone would also wait for health watches, reflection streams and frozen peers.
        stopped = asyncio.create_task(server.stop(GRACE_SECONDS))
        while guard.calls and not stopped.done():
            await asyncio.wait([stopped], timeout=0.02)
        await asyncio.gather(stopped, server.stop(_LAST_WORDS_SECONDS))


def _method_table(
    service: ServiceDescriptor, handlers: Mapping[str, Callable[..., Any]]
) -> grpc.GenericRpcHandler:
    table = {}
    for method in service.methods:
        request, response = rpc.message_types(method)
        make = (
            grpc.stream_stream_rpc_method_handler
            if method.client_streaming
            else grpc.unary_unary_rpc_method_handler
        )
        table[method.name] = make(
            handlers[method.name], request.FromString, response.SerializeToString
        )
    return grpc.method_handlers_generic_handler(service.full_name, table)


class _Symbols:
    """The descriptor pool, which by itself cannot find a method for `grpcurl describe`."""

    def __getattr__(self, name: str) -> Any:
        return getattr(descriptor_pool.Default(), name)

    def FindFileContainingSymbol(self, symbol: str) -> Any:
        pool = descriptor_pool.Default()
        try:
            return pool.FindFileContainingSymbol(symbol)
        except KeyError:
            return pool.FindMethodByName(symbol).containing_service.file


class _Guard(grpc.aio.ServerInterceptor):
    """Judges a call by its headers, so that a refused caller's message is never read."""

    def __init__(
        self,
        service: ServiceDescriptor,
        security: Security,
        need_of: Callable[[str], Need],
        probes: health.aio.HealthServicer,
    ) -> None:
        self._probes = probes
        self._service, self._security, self._need_of = service.full_name, security, need_of
        self._streams = {method.name for method in service.methods if method.client_streaming}
        self.calls: set[asyncio.Task[Any]] = set()  # Those under way, of the service itself.
        self._next_log = 0.0

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        headers = dict(handler_call_details.invocation_metadata)
        service, _, method = handler_call_details.method[1:].partition("/")
        if service not in (self._service, health.SERVICE_NAME, reflection.SERVICE_NAME):
            return None  # A caller at the wrong port should hear that, not about tokens.
        refusal = self._security.refusal(self._need_of(method), headers.get("authorization"))
        if "origin" in headers:
            refusal = Unauthenticated("a web page may not call this port")
        elif refusal and service == health.SERVICE_NAME:
            return grpc.stream_stream_rpc_method_handler(
                partial(self._tell_health, method),
                response_serializer=health_pb2.HealthCheckResponse.SerializeToString,
            )
        if refusal:
            if method in self._streams:
                await asyncio.sleep(_STREAM_REFUSAL_SECONDS)
            return grpc.stream_stream_rpc_method_handler(partial(self._refuse, refusal))
        if service == self._service and (call := asyncio.current_task()):
            self.calls.add(call)
            call.add_done_callback(self.calls.discard)
        return await continuation(handler_call_details)

    async def _tell_health(self, method: str, _: object, context: Context) -> None:
        """Anyone may ask, so the question goes unread: it could be as large as any message."""
        whole_server = health_pb2.HealthCheckRequest()
        if method == "Watch":
            await self._probes.Watch(whole_server, context)
        else:
            await context.write(await self._probes.Check(whole_server, context))

    async def _refuse(self, refusal: Unauthenticated, _: object, context: Context) -> None:
        if (now := time.monotonic()) >= self._next_log:  # A stranger must not fill the disk.
            self._next_log = now + _REFUSAL_LOG_SECONDS
            _log.warning("refused a call", extra={"peer": context.peer(), "reason": str(refusal)})
        await abort(context, refusal)
