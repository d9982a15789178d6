"""A shard server, apart from its transport: one call in, one reply out."""

import asyncio
import itertools
import os
import time
from collections.abc import Callable
from pathlib import Path

from ostraca_core.errors import InvalidRequest, NotReady, Unavailable, as_ostraca_error
from ostraca_core.link import Link
from ostraca_core.schema import Schema
from ostraca_core.tasks import to_the_end
from ostraca_protos import cluster_pb2 as pb
from ostraca_shard.holdings import Holdings
from ostraca_shard.index.tokens import forget_unused_words
from ostraca_shard.jit import load_kernels
from ostraca_shard.pins import Pins
from ostraca_shard.read_pool import ReadPool
from ostraca_shard.replication.copy import Copy
from ostraca_shard.search.fetch import fetch
from ostraca_shard.search.scans import Scans
from ostraca_shard.search.searcher import search
from ostraca_shard.search.view import View
from ostraca_shard.settings import Settings
from ostraca_shard.storage.data_folder import DataFolder

_TICK_SECONDS = 0.25
_TICKS_PER_REOPENING = 8
_QUICK_READS = ("gather", "search", "fetch")
_BETWEEN_COPIES = ("replicate", "settle", "fill")


class ShardService:
    def __init__(self, path: Path, connect: Callable[[str], Link], zone: str = "") -> None:
        """`connect` reaches the servers that hold other copies."""
        self._folder, self._zone = DataFolder(path), zone
        load_kernels()
        self._settings = Settings.from_environment()
        cores = os.cpu_count() or 1
        # Apart, so that huge queries cannot starve those that are merely filtered or counted.
        self._reads, self._heavy_reads = ReadPool(cores + 1, "read"), ReadPool(cores, "heavy")
        self._pins, self._scans = Pins(), Scans(self._settings.window)
        self._holdings = Holdings(self._folder, self._settings, connect)
        self._ticking: asyncio.Task[None] | None = None

    def start(self) -> None:
        """Begin housekeeping, on the event loop that will make the calls."""
        self._holdings.start()
        self._ticking = asyncio.create_task(self._tick())

    async def close(self) -> None:
        if self._ticking:
            self._ticking.cancel()
        await self._holdings.close()
        self._reads.close()
        self._heavy_reads.close()
        self._folder.close()

    async def call(self, call: pb.Call) -> pb.Reply:
        """Never raises: a failure is the reply's error."""
        reply = pb.Reply(tag=call.tag)
        try:
            await self._carry_out(call, reply)
        except Exception as error:
            refusal = pb.Reply.NOT_READY if isinstance(error, NotReady) else None
            return pb.Reply(tag=call.tag, error=as_ostraca_error(error).to_wire(), refusal=refusal)
        return reply

    async def _carry_out(self, call: pb.Call, reply: pb.Reply) -> None:
        operation, holdings = call.WhichOneof("operation"), self._holdings
        if operation == "sync":
            reply.synced.CopyFrom(await self._sync(call))
        elif call.server != self._folder.state.id:
            raise Unavailable("it has another data folder than the one that holds those shards")
        elif operation == "scan" and not call.shards:
            resumed = self._reads.run(
                lambda: self._scans.resume(call.scan), call.timeout_seconds, may_refuse=False
            )
            reply.scanned.CopyFrom(await resumed)
        elif operation in _BETWEEN_COPIES and call.map_version <= holdings.map.version:
            await self._answer_copy(call, holdings.copy(call.index, call.shards[0]), reply)
        elif call.map_version != holdings.map.version:
            # Or a slow search might never end while a reshard keeps changing the map.
            if pin := self._pins.held_for(call):
                await self._answer_from(pin.view, pin.schema, call, reply)
            else:
                reply.refusal = pb.Reply.OTHER_MAP
        elif operation == "write":
            (copy,) = self._copies_for(call)
            deadline = time.monotonic() + call.timeout_seconds
            reply.written.CopyFrom(await copy.writer.write(call.write, deadline))
            reply.versions.append(copy.shard.mark.sequence)
        else:
            copies = self._copies_for(call)
            # A later round reads the snapshots that the first one pinned.
            for copy in () if call.pinned and call.versions else copies:
                if not copy.is_current:
                    await copy.settle()
            await self._answer_read(call, copies, reply)

    def _copies_for(self, call: pb.Call) -> list[Copy]:
        copies = [self._holdings.copy(call.index, shard) for shard in call.shards]
        for copy, least in zip(copies, call.acknowledged, strict=False):
            if (end := copy.shard.end.sequence) < least:
                raise Unavailable(
                    f"its log ends at commit {end}, but {least} was acknowledged, so its data "
                    "folder is an old copy; docs/operations.md says how to go on"
                )
        return copies

    async def _answer_copy(self, call: pb.Call, copy: Copy, reply: pb.Reply) -> None:
        """Terms, not map versions, tell whether another copy's call is out of date."""
        if call.HasField("replicate"):
            reply.held.CopyFrom(await copy.receive(call.replicate))
        elif call.HasField("fill"):
            reply.held.CopyFrom(await to_the_end(self._holdings.fill(copy.key, call.fill)))
        else:
            reply.settled.CopyFrom(copy.decided())

    async def _answer_read(self, call: pb.Call, copies: list[Copy], reply: pb.Reply) -> None:
        snapshots = [copy.shard.snapshot for copy in copies]
        if call.HasField("stats"):
            for copy in copies:
                reply.stats.shards.append(copy.shard.stats())
                reply.stats.shards[-1].shard = copy.number
        elif view := self._pins.view_for(call, snapshots, [copy.number for copy in copies]):
            await self._answer_from(view, copies[0].shard.schema, call, reply)
        else:
            reply.refusal = pb.Reply.STALE

    async def _answer_from(
        self, view: View, schema: Schema, call: pb.Call, reply: pb.Reply
    ) -> None:
        if call.cost == pb.Call.QUICK and call.WhichOneof("operation") in _QUICK_READS:
            self._read(call, view, schema, reply)
        else:
            pool = self._heavy_reads if call.cost == pb.Call.HEAVY else self._reads
            await pool.run(lambda: self._read(call, view, schema, reply), call.timeout_seconds)
        self._pins.pin(call, view, schema)
        reply.versions.extend(view.versions)

    def _read(self, call: pb.Call, view: View, schema: Schema, reply: pb.Reply) -> None:
        match call.WhichOneof("operation"):
            case "gather":
                reply.gathered.documents, reply.gathered.words = view.documents, view.words
                reply.gathered.frequencies = view.frequencies(call.gather.terms[:]).tobytes()
            case "search":
                search(view, call.search, self._settings.window, reply.found)
            case "fetch":
                fetch(view, schema, call.fetch, self._settings.window, reply.fetched)
            case "scan":
                reply.scanned.CopyFrom(self._scans.open(view, call.scan))
            case "vocabulary":
                asked = call.vocabulary
                terms = view.vocabulary(asked.low, asked.high, asked.limit)
                reply.words.terms.extend(terms)
                reply.words.frequencies.extend(view.frequencies(terms).tolist())
            case _:
                raise InvalidRequest("this shard server does not know that operation")

    async def _sync(self, call: pb.Call) -> pb.Synced:
        holdings = self._holdings
        if call.sync.HasField("map"):
            # If the caller's deadline freed the lock, a second adoption would race this one's
            # threads, which might then write an empty log over a shard that is in use.
            adopting = to_the_end(holdings.consider(call.sync.map))
            if call.sync.wait:
                await adopting
        # A map is stored before it is in force, and nobody should rely on it sooner.
        stored = min(self._folder.state.map.version, holdings.map.version)
        synced = pb.Synced(
            server=self._folder.state.id,
            pid=os.getpid(),
            zone=self._zone,
            cluster=holdings.map.cluster,
            map_version=stored,
            version_in_force=holdings.map.version,
            map=holdings.map if holdings.map.version > call.map_version else None,
            problems=[holdings.unstored] if holdings.unstored else [],
            wishes=holdings.wishes(call.sync.moving),
        )
        if call.sync.count:
            self._report(synced)
        return synced

    def _report(self, synced: pb.Synced) -> None:
        synced.problems.extend(self._holdings.problems())
        synced.queued_reads = len(self._reads) + len(self._heavy_reads)
        for (index, shard), copy in self._holdings.copies.items():
            stats = copy.shard.stats()
            synced.queued_write_bytes += copy.writer.queued_bytes
            synced.shards.add(
                index=index,
                shard=shard,
                documents=stats.documents,
                sequence=copy.shard.end.sequence,
                in_doubt=copy.duty.is_in_doubt,
                segments=stats.segments,
                disk_bytes=stats.disk_bytes,
                filled={server: each.progress for (server, _), each in copy.fillers.items()},
            )

    async def _tick(self) -> None:
        for ticks in itertools.count(1):
            await asyncio.sleep(_TICK_SECONDS)
            self._pins.expire()
            self._scans.expire()
            forget_unused_words()
            for copy in self._holdings.copies.values():
                copy.tick()
            if not ticks % _TICKS_PER_REOPENING:
                await to_the_end(self._holdings.reopen())
