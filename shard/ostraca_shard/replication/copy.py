"""One copy of a shard at work: committing as its primary, or following as a backup."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable, Sequence

from ostraca_core import limits
from ostraca_core.errors import NotReady
from ostraca_protos import cluster_pb2 as pb
from ostraca_shard.replication.backlog import Backlog
from ostraca_shard.replication.duty import Duty, Verdict
from ostraca_shard.replication.filling import FILLING_BACKLOG_BYTES, Filler, Setback
from ostraca_shard.replication.peers import Peers, read_mark, replicate
from ostraca_shard.shard import Shard
from ostraca_shard.storage.data_folder import Key, Listing
from ostraca_shard.writer import Threads, Writer

_RESEND_SECONDS = 0.1
_SETTLE_SECONDS = 0.3
_FULL_DISK_SECONDS = 1.0
_BACKLOG_BYTES = 16 * limits.MIB  # While a copy is away.

type Chore = Callable[[], Awaitable[None]]

logger = logging.getLogger("ostraca.shard")


class Copy:
    def __init__(self, key: Key, shard: Shard, duty: Duty, peers: Peers, threads: Threads) -> None:
        self.key, self.shard, self.duty, self.number = key, shard, duty, 0
        self.writer = Writer(shard, self._commit, threads)
        self.fillers: dict[tuple[str, int], Filler] = {}
        self.setbacks: dict[str, Setback] = {}  # By server.
        self._peers, self._backlog = peers, Backlog()
        self._chores: dict[object, asyncio.Task[None]] = {}
        self._news: asyncio.Future[None] | None = None
        self._settling: asyncio.Task[None] | None = None
        self._closed = False
        # Coordinators may still read by an older map, from copies that this one now skips.
        self._fenced_until = 0.0
        if not duty.heard or duty.entry.born:
            self._fence()

    def follow(self, listing: Listing) -> None:
        """Take up the part that a newly stored map gives this copy."""
        self.number = listing.number
        if self.duty.follow(listing.shard):
            self._fence()
        outside = {*listing.shard.former, *(each.server for each in listing.shard.joining)}
        for server in self.setbacks.keys() - (outside if self.duty.leads else set()):
            del self.setbacks[server]
        self._trim_backlog()
        self._wake()
        self._start_chores()

    def tick(self) -> None:
        if not self.is_current and not self.duty.is_primary and not self._settling:
            self._settling = asyncio.create_task(self._settle_unasked())
        self.writer.tick()

    async def close(self, flush: bool) -> None:
        self._closed = True
        self._wake()
        for chore in filter(None, [*self._chores.values(), self._settling]):
            chore.cancel()
        await self.writer.close(flush)

    @property
    def is_current(self) -> bool:
        """Whether every acknowledged write is surely published here."""
        duty = self.duty
        if duty.is_primary:
            return duty.is_serving
        return duty.heard and not self.shard.pending

    def held(self, accepted: bool = True) -> pb.Held:
        shard = self.shard
        return pb.Held(accepted=accepted, published=shard.mark._asdict(), end=shard.end._asdict())

    # As a backup.

    async def receive(self, message: pb.Replicate) -> pb.Held:
        # The writer owns the step, so that a sender who gives up cannot cancel it halfway.
        return await self.writer.in_turn(lambda: self._receive(message))

    async def settle(self) -> None:
        """Before a read: ask the primary whether what is pending here has been decided."""
        duty = self.duty
        if not duty.is_primary:
            call = pb.Call(settle={}, timeout_seconds=_SETTLE_SECONDS)
            reply = await self._peers.ask(duty.entry.copies[0], self.key, call)
            if reply.HasField("settled") and await self._take_answer(reply.settled):
                return
        if not self.is_current:
            raise NotReady("its copy is waiting for a failover")

    async def _take_answer(self, answer: pb.Replicate) -> bool:
        """A flush may hold the turn for long, and the read is then better off at another copy."""
        if self._judge(answer) == Verdict(accepted=True):
            self.duty.heard = True
            return True
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_SETTLE_SECONDS):
                return (await self.receive(answer)).accepted
        return False

    def _judge(self, message: pb.Replicate) -> Verdict:
        base, end = read_mark(message.base), read_mark(message.end)
        return self.duty.judge(self.shard.mark, self.shard.pending, message.term, base, end)

    async def _settle_unasked(self) -> None:
        with contextlib.suppress(NotReady, OSError):
            if self.duty.me in self.duty.entry.copies:
                await self.settle()
        self._settling = None

    async def _receive(self, message: pb.Replicate) -> pb.Held:
        shard, duty, verdict = self.shard, self.duty, self._judge(message)

        def carry_out() -> None:
            if verdict.publish:
                shard.publish()
            if verdict.discard:
                shard.discard()
            if verdict.append:
                shard.append(message.records[:])

        if any(verdict[1:]):
            await self.writer.run(carry_out)
        duty.heard |= verdict.accepted
        if duty.me in duty.entry.copies and message.base.sequence > shard.end.sequence:
            duty.unfit = True  # It lacks a decided commit, so its folder is an old copy of itself.
        # A map that came meanwhile may have made this copy the primary, or deposed the sender.
        return self.held(verdict.accepted and message.term == duty.entry.term)

    # As the primary.

    def decided(self) -> pb.Replicate:
        """The answer to a backup's `settle`."""
        if not self.duty.is_serving:
            raise NotReady("it is not the primary yet")
        return replicate(self.duty.entry.term, self.shard.mark, self.shard.mark)

    async def _commit(self, writes: Sequence[pb.Write]) -> list[pb.Written]:
        duty, entry = self.duty, self.duty.entry
        if not duty.may_write or self.shard.pending:
            raise NotReady("it is being resharded" if entry.sealed else "its primary is changing")
        try:
            if len(entry.copies) == 1 and not entry.joining and not entry.former:
                answers = await self.writer.run(lambda: self.shard.commit(writes, entry.term))
            else:
                answers, steps = [], self.shard.stage(writes, entry.term)
                while not answers:
                    answers = await self.writer.run(lambda: next(steps))
                    if self.shard.pending:
                        await self._decide(entry.term)
        except OSError:
            duty.unfit = len(duty.entry.copies) > 1
            raise
        duty.unfit = False
        while (wait := self._fenced_until - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        return answers

    async def _decide(self, term: int) -> None:
        """Wait until each required copy has this log or is out of the map, and then publish."""
        shard, duty = self.shard, self.duty
        base, end, record = shard.mark, shard.end, shard.pending_record
        message = replicate(term, base, end, [record] if record else [])
        sends: dict[str, asyncio.Task[None]] = {}
        try:
            while True:
                if self._closed or duty.entry.term != term or not duty.leads:
                    raise NotReady("its primary is changing")
                for server in sends.keys() - duty.required:
                    sends.pop(server).cancel()
                for server in duty.required - sends.keys():
                    sends[server] = asyncio.create_task(self._deliver(server, message))
                if not (waiting := [each for each in sends.values() if not each.done()]):
                    break
                self._news = asyncio.get_running_loop().create_future()
                await asyncio.wait([*waiting, self._news], return_when=asyncio.FIRST_COMPLETED)
            for each in sends.values():
                each.result()
        finally:
            for each in sends.values():
                each.cancel()
        if record:
            self._backlog.add(base, end, record)
            self._trim_backlog()
            await self.writer.run(shard.publish)

    async def _deliver(self, server: str, message: pb.Replicate) -> None:
        """Keep trying, since with etcd down a copy may be back before it can be evicted."""
        while True:
            held = (await self._peers.send(server, self.key, message)).held
            own_end = message.end.sequence
            if message.term == self.duty.entry.term:
                self.duty.note_answer(server, held.accepted, held.published.sequence, own_end)
            if held.accepted and held.published.sequence <= own_end:
                return
            await asyncio.sleep(_RESEND_SECONDS)

    async def _align(self, term: int) -> None:
        async def align() -> None:
            await self._decide(term)
            self.duty.aligned = self.duty.entry.term == term

        await self.writer.in_turn(align)
        self._start_chores()

    async def _stop_writes(self) -> None:
        """Flush now, so that little is left to do when the shard is split or joined."""

        async def stop() -> None:
            await self.writer.run(self.shard.flush)
            if not self.shard.pending:
                self.duty.note_stopped(self.shard.mark.sequence)

        while True:
            with contextlib.suppress(OSError):
                return await self.writer.in_turn(stop)
            await asyncio.sleep(_FULL_DISK_SECONDS)

    def _start_chores(self) -> None:
        """Have one task running for each thing that the map asks of this copy, and no other."""
        duty, entry = self.duty, self.duty.entry
        wanted: dict[object, Chore] = {}
        if duty.leads and not duty.aligned:
            wanted["align", entry.term] = lambda: self._align(entry.term)
        elif entry.sealed:
            wanted["seal", entry.term, entry.sealed] = self._stop_writes
        self.fillers = {
            (each.server, each.since): self.fillers.get((each.server, each.since))
            or Filler(each, self.key, self.writer, duty, self._peers, self._backlog, self.setbacks)
            for each in (entry.joining if duty.is_serving else ())
        }
        wanted |= {filler: filler.run for filler in self.fillers.values()}
        for name in self._chores.keys() - wanted.keys():
            self._chores.pop(name).cancel()
        for name in () if self._closed else wanted.keys() - self._chores.keys():
            self._chores[name] = asyncio.create_task(self._do(wanted[name]))

    async def _do(self, chore: Chore) -> None:
        try:
            await chore()
        except NotReady:
            pass  # The map has moved on, or the copy is closing.
        except Exception:
            logger.exception("a copy of a shard failed unexpectedly")
            self.duty.unfit = True

    def _trim_backlog(self) -> None:
        entry = self.duty.entry
        room = FILLING_BACKLOG_BYTES if entry.joining else _BACKLOG_BYTES if entry.former else 0
        self._backlog.trim(room if self.duty.leads else 0)

    def _fence(self) -> None:
        if self._peers.map.shared:
            self._fenced_until = time.monotonic() + limits.LEASE_SECONDS

    def _wake(self) -> None:
        if self._news and not self._news.done():
            self._news.set_result(None)
