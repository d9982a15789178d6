"""Running a gRPC service as a process: listening, streams of batches, and stopping."""

import asyncio
import contextlib
import signal
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import Any, Generic

import grpc
from google.protobuf.descriptor import ServiceDescriptor
from google.protobuf.message import Message

from ostraca_core import rpc
from ostraca_core.addresses import parse_address
from ostraca_core.errors import Unavailable, as_ostraca_error
from ostraca_core.rpc import Item

Context = grpc.aio.ServicerContext[Any, Any]

_GRACE_SECONDS = 1.0
_STATUS_CODES = {status.value[0]: status for status in grpc.StatusCode}


class Outbox(Generic[Item]):
    """Sends at once when idle. What is put while a message is on its way goes in the next."""

    def __init__(self) -> None:
        self._queue: deque[Item] = deque()
        self._ready = asyncio.Event()
        self._closed = False

    def put(self, item: Item) -> None:
        self._queue.append(item)
        self._ready.set()

    def close(self) -> None:
        self._closed = True
        self._ready.set()

    async def drain(self, send: Callable[[list[Item]], Awaitable[object]]) -> None:
        """Run as the stream's one writer, until closed and empty."""
        while not self._closed or self._queue:
            if self._queue:
                await send(rpc.take_batch(self._queue))
            else:
                self._ready.clear()
                await self._ready.wait()


async def answer_stream(
    context: Context,
    batch_type: Callable[..., object],
    answer: Callable[[Any], Awaitable[Any] | Message],
) -> None:
    """Answer each item of each batch that arrives: at once, or in whatever order they finish."""
    outbox: Outbox[Any] = Outbox()
    pending: set[asyncio.Future[Any]] = set()

    def finish(done: asyncio.Future[Any]) -> None:
        pending.discard(done)
        if not done.cancelled():
            outbox.put(done.result())

    writer = asyncio.create_task(outbox.drain(lambda items: context.write(batch_type(items=items))))
    try:
        while (batch := await context.read()) is not grpc.aio.EOF:
            for item in batch.items:
                if isinstance(outcome := answer(item), Message):
                    outbox.put(outcome)
                else:
                    pending.add(future := asyncio.ensure_future(outcome))
                    future.add_done_callback(finish)
        if pending:
            await asyncio.wait(pending)
        outbox.close()
        await writer
    finally:
        for task in (writer, *pending):
            task.cancel()
        if writer.done() and not writer.cancelled():
            writer.exception()  # The peer has gone, and there is no one to tell.


async def abort(context: Context, error: Exception) -> None:
    wire = as_ostraca_error(error).to_wire()
    await context.abort(_STATUS_CODES[wire.code], wire.message, rpc.OUR_STATUS)


@contextlib.asynccontextmanager
async def listening(
    address: str, service: ServiceDescriptor, handlers: Mapping[str, Callable[..., Any]]
) -> AsyncIterator[str]:
    """Serve while the context lasts. Yields the address, with the chosen port if it was 0."""
    table = {}
    for method in service.methods:
        request, response = rpc.message_types(method)
        streams = method.client_streaming
        make = (
            grpc.stream_stream_rpc_method_handler
            if streams
            else grpc.unary_unary_rpc_method_handler
        )
        table[method.name] = make(
            handlers[method.name], request.FromString, response.SerializeToString
        )
    server = grpc.aio.server(options=rpc.SERVER_OPTIONS)
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler(service.full_name, table)]
    )
    host, port = parse_address(address)
    try:
        port = server.add_insecure_port(f"{host}:{port}")
    except RuntimeError:
        raise Unavailable(f"cannot listen on {host}:{port}") from None
    await server.start()
    try:
        yield f"{host}:{port}"
    finally:
        await server.stop(_GRACE_SECONDS)


async def until_stopped() -> None:
    stopped = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    await stopped.wait()
