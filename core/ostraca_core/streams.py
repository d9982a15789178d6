"""Batches on a long-lived stream: sending what is waiting, and answering what arrives."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

import grpc
from google.protobuf.message import Message

from ostraca_core import rpc

type Context = grpc.aio.ServicerContext[Any, Any]


class Outbox[Item: Message]:
    """Sends at once when idle. What is put while a message is on its way goes in the next."""

    def __init__(self) -> None:
        self._queue: deque[Item] = deque()
        self._idle: asyncio.Future[None] | None = None  # Lighter than an Event.
        self._closed = False

    def put(self, item: Item) -> None:
        self._queue.append(item)
        self._wake()

    def close(self) -> None:
        self._closed = True
        self._wake()

    async def drain(self, send: Callable[[list[Item]], Awaitable[object]]) -> None:
        """Run as the stream's one writer, until closed and empty."""
        loop = asyncio.get_running_loop()
        while not self._closed or self._queue:
            if self._queue:
                await send(rpc.take_batch(self._queue))
            else:
                self._idle = loop.create_future()
                await self._idle

    def _wake(self) -> None:
        if self._idle and not self._idle.done():
            self._idle.set_result(None)


async def answer_stream(
    context: Context,
    batch_type: Callable[..., object],
    answer: Callable[[Any], Awaitable[Any] | Message],
    stopping: asyncio.Future[None],
) -> None:
    """Answer each item of each batch that arrives: at once, or in whatever order they finish.

    A server that is stopping answers what it has read, and then ends the stream.
    """
    outbox: Outbox[Any] = Outbox()
    pending: set[asyncio.Future[Any]] = set()

    def finish(done: asyncio.Future[Any]) -> None:
        pending.discard(done)
        if not done.cancelled():
            outbox.put(done.result())

    async def read() -> None:
        while (batch := await context.read()) is not grpc.aio.EOF:
            for item in batch.items:
                if isinstance(outcome := answer(item), Message):
                    outbox.put(outcome)
                else:
                    pending.add(future := asyncio.ensure_future(outcome))
                    future.add_done_callback(finish)

    writer = asyncio.create_task(outbox.drain(lambda items: context.write(batch_type(items=items))))
    reader = asyncio.create_task(read())
    try:
        await asyncio.wait([reader, stopping], return_when=asyncio.FIRST_COMPLETED)
        if not reader.cancel():
            await reader
        if pending:
            await asyncio.wait(pending)
        outbox.close()
        await writer
    finally:
        for task in (reader, writer, *pending):
            task.cancel()
        if writer.done() and not writer.cancelled():
            writer.exception()  # The peer has gone, and there is no one to tell.
