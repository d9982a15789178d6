"""How a shard server is reached: over gRPC, or by a function call within one process."""

import asyncio
import itertools
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, Protocol

import grpc

from ostraca_core import rpc
from ostraca_core.errors import DeadlineExceeded, OstracaError, Unavailable
from ostraca_core.security import Credentials
from ostraca_core.streams import Outbox
from ostraca_protos import cluster_pb2 as pb

_METHODS = pb.DESCRIPTOR.services_by_name["ShardServer"].methods_by_name
_STREAMED = ("gather", "search", "fetch", "replicate", "settle")
_SMALL_WRITE_IDS, _SMALL_WRITE_BYTES = 256, 128 * 1024

TIMED_OUT = pb.Reply(error=DeadlineExceeded("it did not answer in time").to_wire())


class Link(Protocol):
    def call(self, call: pb.Call) -> asyncio.Future[pb.Reply]:
        """Any failure comes back as the reply's error. The caller cancels what takes too long."""

    async def close(self) -> None: ...


class Links:
    """One link to each address, made when first needed."""

    def __init__(self, connect: Callable[[str], Link]) -> None:
        self._connect = connect
        self._links: dict[str, Link] = {}

    def __getitem__(self, address: str) -> Link:
        if address not in self._links:
            self._links[address] = self._connect(address)
        return self._links[address]

    async def ask(self, address: str, call: pb.Call) -> pb.Reply:
        """Make one call, and wait no longer than its timeout."""
        try:
            async with asyncio.timeout(call.timeout_seconds):
                return await self[address].call(call)
        except TimeoutError:
            return TIMED_OUT

    async def close(self) -> None:
        await asyncio.gather(*(link.close() for link in self._links.values()))


class LocalLink:
    def __init__(self, answer: Callable[[pb.Call], Coroutine[Any, Any, pb.Reply]]) -> None:
        self._answer = answer

    def call(self, call: pb.Call) -> asyncio.Future[pb.Reply]:
        return asyncio.create_task(self._answer(call))

    async def close(self) -> None:
        pass


def grpc_links(credentials: Credentials) -> Callable[[str], Link]:
    dial = rpc.dialer(credentials, grpc.aio)
    return lambda address: GrpcLink(dial(address), credentials)


def _is_small_write(call: pb.Call) -> bool:
    """A large one would hold up the searches behind it. Its size is costly to measure, too."""
    return 0 < len(call.write.ids) <= _SMALL_WRITE_IDS and call.ByteSize() <= _SMALL_WRITE_BYTES


class GrpcLink:
    """Searches share one stream, in batches: a message costs far more than the query it holds."""

    def __init__(self, channel: grpc.aio.Channel, credentials: Credentials) -> None:
        self._channel = channel
        self._execute, self._exchange = (
            partial(rpc.bind(channel, _METHODS[name]), metadata=credentials.metadata)
            for name in ("Execute", "Exchange")
        )
        self._tags = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[pb.Reply]] = {}
        self._outbox: Outbox[pb.Call] | None = None
        self._streaming: asyncio.Task[None] | None = None

    def call(self, call: pb.Call) -> asyncio.Future[pb.Reply]:
        if call.WhichOneof("operation") not in _STREAMED and not _is_small_write(call):
            return asyncio.create_task(self._call_alone(call))
        if self._outbox is None:
            self._outbox = Outbox()
            self._streaming = asyncio.create_task(self._stream(self._outbox))
        call.tag = next(self._tags)
        reply = self._waiting[call.tag] = asyncio.get_running_loop().create_future()
        self._outbox.put(call)
        return reply

    async def close(self) -> None:
        if self._streaming:
            self._streaming.cancel()
        await self._channel.close()

    async def _call_alone(self, call: pb.Call) -> pb.Reply:
        try:
            reply: pb.Reply = await self._execute(call, timeout=call.timeout_seconds)
        except grpc.aio.AioRpcError as error:
            return pb.Reply(error=rpc.error_from_rpc(error, "it").to_wire())
        return reply

    async def _stream(self, outbox: Outbox[pb.Call]) -> None:
        """Run one stream until it breaks. The next call opens another."""
        stream = self._exchange()
        writer = asyncio.create_task(
            outbox.drain(lambda items: stream.write(pb.Calls(items=items)))
        )
        failure: OstracaError = Unavailable("it closed the connection")
        try:
            while (batch := await stream.read()) is not grpc.aio.EOF:
                for reply in batch.items:
                    self._deliver(reply.tag, reply)
        except grpc.aio.AioRpcError as error:
            failure = rpc.error_from_rpc(error, "it")
        finally:
            self._outbox = None
            for tag in list(self._waiting):
                self._deliver(tag, pb.Reply(error=failure.to_wire()))
            writer.cancel()
            await asyncio.gather(writer, return_exceptions=True)

    def _deliver(self, tag: int, reply: pb.Reply) -> None:
        waiting = self._waiting.pop(tag)
        if not waiting.done():
            waiting.set_result(reply)
