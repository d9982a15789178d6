"""Searches on a raw SearchStream, cheap enough to overload a cluster that shares our cores."""

import asyncio
import contextlib
import time
from collections import Counter, deque
from itertools import cycle, islice

import grpc

from benchmarks.corpus import INDEX
from benchmarks.drivers import Run, Target
from ostraca_core import rpc
from ostraca_core.errors import error_from_wire
from ostraca_protos import ostraca_pb2 as pb

_METHOD = pb.DESCRIPTOR.services_by_name["Ostraca"].methods_by_name["SearchStream"]
_REQUEST = pb.SearchRequest(index=INDEX).SerializeToString()
_TICK_SECONDS = 0.002
_MOST_CALLS = 2000


class Flood:
    """One spell of load. Each call holds one query, and its tag is its message's number."""

    def __init__(self, stream, processes, queries, timeout):
        self._stream, self._timeout = stream, timeout
        self._target, self._queries = Target(None, processes), cycle(queries)
        self._due = []  # By tag.
        self._codes = Counter()
        self._replied = asyncio.Event()
        self._unanswered = self._late = self.sent = 0
        self.run = None  # Only answers that come in time, and while the load lasts, count in it.

    async def keep_in_flight(self, most, seconds):
        with Run(self._target, seconds) as self.run:
            while (elapsed := time.perf_counter() - self.run.started) < seconds:
                self._replied.clear()
                message = self._message(len(self._due), most - self._unanswered)
                await self._write(self._count(message, elapsed))
                await asyncio.wait_for(self._replied.wait(), 2 * self._timeout)
        return self._end()

    def prepare(self, rate, seconds):
        size = max(1, round(rate * _TICK_SECONDS))
        return [self._message(tag, size) for tag in range(int(rate * seconds / size))]

    async def offer(self, messages, rate, seconds):
        """Messages that the stream has not taken when the time is up stay unsent."""
        waiting = deque(messages)
        with Run(self._target, seconds) as self.run:
            while waiting and (elapsed := time.perf_counter() - self.run.started) < seconds:
                # All that is due shares one write, so that a driver kept off its core catches up.
                merged = pb.SearchCalls()
                while waiting and self.sent / rate <= elapsed and len(merged.items) < _MOST_CALLS:
                    merged.MergeFrom(self._count(waiting.popleft(), self.sent / rate))
                await (self._write(merged) if merged.items else asyncio.sleep(_TICK_SECONDS / 2))
        return self._end()

    async def read_replies(self):
        async for replies in self._stream:
            now, items = time.perf_counter(), replies.items
            for reply in items:
                if reply.HasField("error"):
                    self._codes[reply.error.code] += 1
                elif (latency := now - self._due[reply.tag]) > self._timeout:
                    self._late += 1
                elif self.run:
                    self.run.latencies.append(latency)
            self._unanswered -= len(items)
            self._replied.set()

    async def drain(self):
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._timeout):
                while self._unanswered:
                    self._replied.clear()
                    await self._replied.wait()

    def failures(self):
        kinds = {type(error_from_wire(code, "")).__name__: n for code, n in self._codes.items()}
        return kinds | {"answered late": self._late, "never answered": self._unanswered}

    def _message(self, tag, size):
        message = pb.SearchCalls()
        for query in islice(self._queries, size):
            message.items.add(
                tag=tag, timeout_seconds=self._timeout, request=_REQUEST, queries=[query]
            )
        return message

    def _count(self, message, seconds_in):
        self._due.append(self.run.started + seconds_in)
        self._unanswered += len(message.items)
        self.sent += len(message.items)
        return message

    async def _write(self, message):
        await asyncio.wait_for(self._stream.write(message), 2 * self._timeout)

    def _end(self):
        run, self.run = self.run, None
        if not run.latencies:
            raise SystemExit(f"no search was answered in time: {self.failures()}")
        return run


@contextlib.asynccontextmanager
async def flooding(cluster, queries, timeout):
    """On leaving, waits for the replies that are still to come."""
    async with grpc.aio.insecure_channel(cluster.address, rpc.CHANNEL_OPTIONS) as channel:
        await asyncio.wait_for(channel.channel_ready(), timeout)
        flood = Flood(rpc.bind(channel, _METHOD)(), cluster.processes, queries, timeout)
        async with asyncio.TaskGroup() as tasks:
            reader = tasks.create_task(flood.read_replies())
            yield flood
            await flood.drain()
            reader.cancel()
