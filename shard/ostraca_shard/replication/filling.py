"""Bringing a joiner up to date while writes go on: the primary's side, and the joiner's files."""

import asyncio
import logging
import os
from collections import deque
from pathlib import Path
from typing import NamedTuple

from ostraca_core import files, limits
from ostraca_core.errors import OstracaError, Unavailable
from ostraca_protos import cluster_pb2 as pb
from ostraca_protos.storage_pb2 import Manifest
from ostraca_shard.replication.backlog import Backlog
from ostraca_shard.replication.duty import Duty, Mark
from ostraca_shard.replication.peers import Peers, read_mark, replicate
from ostraca_shard.storage.data_folder import Key, remove_folder
from ostraca_shard.storage.shard_files import ShardFiles
from ostraca_shard.writer import Writer

FILLING_BACKLOG_BYTES = 128 * limits.MIB
_CHUNK_BYTES = 2 * limits.MIB
# Writes wait while the last of the backlog is sent, so it should be small.
_LAST_BYTES = 256 * 1024
_MOST_ROUNDS = 64
_FILE_SECONDS = 600.0
_FIRST_REST_SECONDS, _LONGEST_REST_SECONDS = 0.5, 8.0
_FILES_SHARE = 0.9  # Of the progress that is shown.

logger = logging.getLogger("ostraca.shard")


class Setback(NamedTuple):
    """Why the last attempt to fill a server failed."""

    reason: str
    rest_seconds: float


class Filler:
    """One attempt. If it fails, the joiner is evicted, and a later map may begin another."""

    def __init__(
        self,
        joiner: pb.ClusterMap.Joiner,
        key: Key,
        writer: Writer,
        duty: Duty,
        peers: Peers,
        backlog: Backlog,
        setbacks: dict[str, Setback],
    ) -> None:
        self._joiner, self._key, self._term = joiner, key, duty.entry.term
        self._writer, self._shard, self._duty = writer, writer.shard, duty
        self._peers, self._backlog, self._setbacks = peers, backlog, setbacks
        self._began_at = backlog.bytes_ever_added
        self.progress = 0.0

    async def run(self) -> None:
        try:
            held = await self._fill(pb.Fill())
            if held.published.sequence > self._shard.end.sequence:
                raise Unavailable("it has commits that the primary lacks")
            marks = [read_mark(held.end), read_mark(held.published)]
            known = [mark for mark in marks if mark in self._backlog or mark == self._shard.mark]
            await self._catch_up(known[0] if known else await self._send_files())
        except (OstracaError, OSError) as error:
            logger.warning("a copy could not be filled", extra={"reason": str(error)})
            server = self._joiner.server
            last = self._setbacks.get(server)
            rest = (
                min(2 * last.rest_seconds, _LONGEST_REST_SECONDS) if last else _FIRST_REST_SECONDS
            )
            self._setbacks[server] = Setback(str(error), rest)
            await asyncio.sleep(rest)
            self._duty.note_answer(server, accepted=False)

    async def _send_files(self) -> Mark:
        manifest, segments = await self._writer.in_turn(lambda: self._writer.run(self._shard.image))
        self._began_at = self._backlog.bytes_ever_added
        chunks = deque(
            (entry.number, live.segment, offset)
            for entry, live in zip(manifest.segments, segments, strict=True)
            for offset in range(0, live.segment.size, _CHUNK_BYTES)
        )
        count = len(chunks)

        async def send_chunk() -> None:
            number, segment, offset = chunks.popleft()
            data = await asyncio.to_thread(segment.content, offset, _CHUNK_BYTES)
            await self._fill(pb.Fill(segment=number, offset=offset, data=data))
            self.progress = _FILES_SHARE * (1 - len(chunks) / count)

        while chunks:
            await send_chunk()
            if self._is_outrun():
                async with self._writer.turn:
                    while chunks and self._is_outrun():
                        await send_chunk()
        await self._fill(pb.Fill(manifest=manifest.SerializeToString()))
        return Mark(manifest.sequence, manifest.term)

    def _is_outrun(self) -> bool:
        """Whether writes, at this pace, would overflow the backlog before the joiner can use it."""
        written = self._backlog.bytes_ever_added - self._began_at
        return written > FILLING_BACKLOG_BYTES * (0.25 + 0.5 * self.progress)

    async def _catch_up(self, mark: Mark) -> None:
        # Writes that outrun the joiner would keep it out for ever, so in the end they wait for it.
        for _ in range(_MOST_ROUNDS):
            is_close = self._backlog.following(mark, _LAST_BYTES)[1] not in self._backlog
            if is_close or self._is_outrun():
                break
            mark = await self._send_commits(mark)
        # Not `in_turn`: the joiner's eviction must be able to cancel this, and free the writes.
        async with self._writer.turn:
            mark = await self._send_commits(mark)
            while mark in self._backlog:
                mark = await self._send_commits(mark)
            if mark != self._shard.end:
                raise Unavailable("writes came faster than it could take them")
            self._duty.note_caught_up(self._joiner)
            self.progress = 1.0

    async def _send_commits(self, base: Mark) -> Mark:
        records, end = self._backlog.following(base, _CHUNK_BYTES)
        message = replicate(self._term, base, end, records)
        _accepted(await self._peers.send(self._joiner.server, self._key, message))
        return end

    async def _fill(self, fill: pb.Fill) -> pb.Held:
        fill.since = self._joiner.since
        call = pb.Call(fill=fill, timeout_seconds=_FILE_SECONDS)
        return _accepted(await self._peers.ask(self._joiner.server, self._key, call))


def _accepted(reply: pb.Reply) -> pb.Held:
    if not reply.held.accepted:
        raise Unavailable(reply.error.message or "its log does not lead to the primary's")
    return reply.held


def store_chunk(incoming: Path, fill: pb.Fill) -> None:
    """Synced now, since no map is adopted during the install."""
    incoming.mkdir(mode=0o700, exist_ok=True)
    path = ShardFiles(incoming).segment_path(fill.segment)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as file:
        file.seek(fill.offset)
        file.write(fill.data)
        file.flush()
        files.sync(file.fileno())


def install(incoming: Path, folder: Path, manifest: Manifest) -> None:
    """Replace a joiner's folder. After a crash halfway, the next attempt starts from nothing."""
    ShardFiles(incoming).create(manifest)
    remove_folder(folder)
    incoming.rename(folder)
    files.sync_folder(folder.parent)
