"""A shard server, apart from its transport: one call in, one reply out."""

import asyncio
import itertools
import logging
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ostraca_core.analysis.analyzer import check_analysis_version
from ostraca_core.errors import (
    InvalidRequest,
    OstracaError,
    Unavailable,
    as_ostraca_error,
)
from ostraca_core.schema import Schema
from ostraca_protos import cluster_pb2 as pb
from ostraca_shard.jit import load_kernels
from ostraca_shard.pins import Pins
from ostraca_shard.read_pool import ReadPool
from ostraca_shard.search.fetch import fetch
from ostraca_shard.search.scans import Scans
from ostraca_shard.search.searcher import search
from ostraca_shard.search.view import View
from ostraca_shard.settings import Settings
from ostraca_shard.shard import Shard
from ostraca_shard.storage.data_folder import DataFolder, own_shards, shard_folder
from ostraca_shard.writer import Writer

_TICK_SECONDS = 0.25
_TICKS_PER_REOPENING = 8
_READS = ("gather", "search", "fetch")

_Shards = dict[tuple[str, int], Writer | OstracaError | OSError]

logger = logging.getLogger("ostraca.shard")


class ShardService:
    def __init__(self, path: Path) -> None:
        self._folder = DataFolder(path)
        load_kernels()
        self._settings = Settings.from_environment()
        cores = os.cpu_count() or 1
        # Apart, so that huge queries cannot starve those that are merely filtered or counted.
        self._reads, self._heavy_reads = ReadPool(cores + 1, "read"), ReadPool(cores, "heavy")
        self._commits = ThreadPoolExecutor(cores + 2, "commit")
        self._merges = ThreadPoolExecutor(1, "merge")
        self._pins, self._scans = Pins(), Scans(self._settings.window)
        self._adopting = asyncio.Lock()
        self._ticking: asyncio.Task[None] | None = None
        # A shard that will not open stands here as its error, and the others go on serving.
        self._shards: _Shards = {}
        # The map in force. It is newer than the stored one while the disk refuses to take it.
        self._map = self._folder.state.map
        self._unstored: str | None = None
        self._shards = self._open_shards(self._map)
        self._folder.remove_dropped(self._map)

    def start(self) -> None:
        """Begin housekeeping, on the event loop that will make the calls."""
        self._ticking = asyncio.create_task(self._tick())

    async def close(self) -> None:
        if self._ticking:
            self._ticking.cancel()
        async with self._adopting:
            await asyncio.gather(*(writer.close(flush=True) for writer in self._writers()))
        self._reads.close()
        self._heavy_reads.close()
        for executor in (self._commits, self._merges):
            executor.shutdown(cancel_futures=True)
        self._folder.close()

    async def call(self, call: pb.Call) -> pb.Reply:
        """Never raises: a failure is the reply's error."""
        try:
            if call.HasField("sync"):
                return pb.Reply(tag=call.tag, synced=await self._sync(call))
            return self._refusal(call) or await self._carry_out(call)
        except Exception as error:
            return pb.Reply(tag=call.tag, error=as_ostraca_error(error).to_wire())

    def _refusal(self, call: pb.Call) -> pb.Reply | None:
        if call.server != self._folder.state.id:
            raise Unavailable("it has another data folder than the one that holds those shards")
        if call.map_version > self._map.version:
            return pb.Reply(tag=call.tag, refusal=pb.Reply.NEEDS_MAP)
        return None

    async def _carry_out(self, call: pb.Call) -> pb.Reply:
        timeout = call.timeout_seconds
        operation, reply = call.WhichOneof("operation"), pb.Reply(tag=call.tag)
        if operation == "scan" and not call.shards:
            reply.scanned.CopyFrom(
                await self._reads.run(
                    lambda: self._scans.resume(call.scan), timeout, may_refuse=False
                )
            )
            return reply
        writers = [self._writer(call.index, shard) for shard in call.shards]
        if operation == "write":
            reply.written.CopyFrom(await writers[0].write(call.write, time.monotonic() + timeout))
        elif operation == "stats":
            reply.stats.shards.extend(writer.shard.stats() for writer in writers)
        elif view := self._pins.view_for(call, [writer.shard.snapshot for writer in writers]):
            schema = writers[0].shard.schema
            if call.cost == pb.Call.QUICK and operation in _READS:
                self._read(call, view, schema, reply)
            else:
                pool = self._heavy_reads if call.cost == pb.Call.HEAVY else self._reads
                await pool.run(lambda: self._read(call, view, schema, reply), timeout)
            self._pins.pin(call, view)
            reply.versions.extend(view.versions)
        else:
            reply.refusal = pb.Reply.STALE
        return reply

    def _read(self, call: pb.Call, view: View, schema: Schema, reply: pb.Reply) -> None:
        match call.WhichOneof("operation"):
            case "gather":
                reply.gathered.documents, reply.gathered.words = view.documents, view.words
                reply.gathered.frequencies = view.frequencies(list(call.gather.terms)).tobytes()
            case "search":
                reply.found.CopyFrom(search(view, call.search, self._settings.window))
            case "fetch":
                reply.fetched.CopyFrom(fetch(view, schema, call.fetch, self._settings.window))
            case "scan":
                reply.scanned.CopyFrom(self._scans.open(view, call.scan))
            case "vocabulary":
                asked = call.vocabulary
                terms = view.vocabulary(asked.low, asked.high, asked.limit)
                reply.words.terms.extend(terms)
                reply.words.frequencies.extend(view.frequencies(terms).tolist())
            case _:
                raise InvalidRequest("this shard server does not know that operation")

    def _writer(self, index: str, shard: int) -> Writer:
        found = self._shards.get((index, shard))
        if isinstance(found, Writer):
            return found
        raise Unavailable(str(found or self._unstored or "it does not hold that shard"))

    def _writers(self) -> list[Writer]:
        return [each for each in self._shards.values() if isinstance(each, Writer)]

    async def _sync(self, call: pb.Call) -> pb.Synced:
        if call.sync.HasField("map"):
            # If the caller's deadline freed the lock, a second adoption would race this one's
            # threads, which might then write an empty log over a shard that is in use.
            await asyncio.shield(self._consider(call.sync.map))
        state = self._folder.state
        synced = pb.Synced(
            server=state.id,
            pid=os.getpid(),
            cluster=state.map.cluster,
            map_version=state.map.version,
            problems=[self._unstored] if self._unstored else [],
        )
        if state.map.version > call.map_version:
            synced.map.CopyFrom(state.map)
        for (index, shard), found in self._shards.items() if call.sync.count else ():
            if isinstance(found, Writer):
                synced.shards.add(index=index, shard=shard, documents=found.shard.stats().documents)
            else:
                synced.problems.append(str(found))
        return synced

    async def _consider(self, offered: pb.ClusterMap) -> None:
        async with self._adopting:
            state = self._folder.state
            ours = state.map.cluster in ("", offered.cluster)
            listed = any(server.id == state.id for server in offered.servers)
            newer = offered.version > state.map.version and offered.version >= self._map.version
            if ours and listed and newer:
                await self._adopt(offered)

    async def _adopt(self, cluster_map: pb.ClusterMap) -> None:
        """On a full disk, follow the map without storing it: searches go on, and drops make room.

        The coordinator offers it again until it is stored. Until then, new shards wait.
        """
        loop = asyncio.get_running_loop()
        try:
            await loop.run_in_executor(self._commits, self._folder.adopt, cluster_map)
            self._unstored = None
        except OSError as error:
            self._unstored = (
                f"cannot store the cluster map in {self._folder.path}: {error.strerror}"
            )
        before = self._shards
        self._shards = await loop.run_in_executor(self._commits, self._open_shards, cluster_map)
        self._map = cluster_map
        for key, writer in before.items():
            if key not in self._shards and isinstance(writer, Writer):
                await writer.close(flush=False)
        await loop.run_in_executor(self._commits, self._folder.remove_dropped, cluster_map)

    async def _reopen(self) -> None:
        async with self._adopting:
            loop = asyncio.get_running_loop()
            self._shards = await loop.run_in_executor(self._commits, self._open_shards, self._map)

    def _open_shards(self, cluster_map: pb.ClusterMap) -> _Shards:
        """Damage stands until a restart. What the system refused, it may allow by now."""
        shards: _Shards = {}
        listed = {index.id for index in cluster_map.indexes}
        for index, id in own_shards(self._folder.state):
            if index.id in listed:
                found = self._shards.get((index.id, id))
                is_settled = isinstance(found, Writer | OstracaError)
                shards[index.id, id] = (
                    found if found and is_settled else self._open_shard(index, id)
                )
        return shards

    def _open_shard(self, index: pb.ClusterMap.Index, id: int) -> Writer | OstracaError | OSError:
        try:
            schema = Schema.from_wire(index.schema)
            check_analysis_version(index.name, schema.analyzer, index.analysis_version)
            shard = Shard(id, shard_folder(self._folder.path, index.id, id), schema, self._settings)
        except (OstracaError, OSError) as error:
            logger.error("cannot serve shard %d of the index %r: %s", id, index.name, error)
            return error.with_traceback(None)
        return Writer(shard, self._settings, self._commits, self._merges)

    async def _tick(self) -> None:
        for ticks in itertools.count(1):
            await asyncio.sleep(_TICK_SECONDS)
            self._pins.expire()
            self._scans.expire()
            for writer in self._writers():
                writer.tick()
            if not ticks % _TICKS_PER_REOPENING and any(
                isinstance(each, OSError) for each in self._shards.values()
            ):
                await asyncio.shield(self._reopen())
