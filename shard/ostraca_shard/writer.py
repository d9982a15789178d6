"""A shard's queue of writes and its housekeeping, run off the event loop."""

import asyncio
import logging
import os
import time
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import NamedTuple

from ostraca_core import limits
from ostraca_core.errors import DeadlineExceeded, NotReady, OstracaError, Overloaded, Unavailable
from ostraca_core.tasks import to_the_end
from ostraca_protos.cluster_pb2 import Write, Written
from ostraca_shard.shard import Closed, Shard

_COMMIT_BYTES = 4 * limits.MIB
_QUEUED_BYTES = 64 * limits.MIB
_RETRY_SECONDS = 2.0

logger = logging.getLogger("ostraca.shard")


class Threads:
    """Those that a server's shards share."""

    def __init__(self) -> None:
        self.commits = ThreadPoolExecutor((os.cpu_count() or 1) + 2, "commit")
        self.merges = ThreadPoolExecutor(1, "merge")

    def run[Result](self, work: Callable[[], Result]) -> asyncio.Future[Result]:
        return asyncio.get_running_loop().run_in_executor(self.commits, work)

    def close(self) -> None:
        for executor in (self.commits, self.merges):
            executor.shutdown(cancel_futures=True)


class _Queued(NamedTuple):
    write: Write
    size: int
    deadline: float
    answer: asyncio.Future[Written]


class Writer:
    """Writes that arrive during a commit share the next one, and its sync."""

    def __init__(
        self,
        shard: Shard,
        commit: Callable[[list[Write]], Awaitable[list[Written]]],
        threads: Threads,
    ) -> None:
        self.shard, self.run = shard, threads.run
        self.turn = asyncio.Lock()  # Held by whoever changes the log.
        self.queued_bytes = 0
        self._commit, self._threads = commit, threads
        self._queue: deque[_Queued] = deque()
        # The writer owns these tasks, so that a caller's deadline cannot cancel a commit halfway.
        self._committing: asyncio.Task[None] | None = None
        self._merging: asyncio.Task[None] | None = None
        self._resting_until = 0.0
        self._settled = self._closed = False

    def write(self, write: Write, deadline: float) -> asyncio.Future[Written]:
        if self.queued_bytes > _QUEUED_BYTES:
            raise Overloaded("too many writes are waiting for this shard")
        queued = _Queued(
            write, write.ByteSize(), deadline, asyncio.get_running_loop().create_future()
        )
        self._queue.append(queued)
        self.queued_bytes += queued.size
        self._stir()
        return queued.answer

    def in_turn[Result](self, step: Callable[[], Awaitable[Result]]) -> Awaitable[Result]:
        """Take a step between commits. Once begun, it ends even if the caller stops waiting."""

        async def take() -> Result:
            async with self.turn:
                if self._closed:
                    raise NotReady("its copy has been closed")
                result = await step()
            self._stir()
            return result

        return to_the_end(take())

    def tick(self) -> None:
        """Start any flush or merge that is due."""
        now = time.monotonic()
        if self._settled or now < self._resting_until:
            return
        writing = self.turn.locked() or not _is_over(self._committing)
        idle = not writing and now - self.shard.last_write >= self.shard.settings.idle_seconds
        if idle and self.shard.needs_flush:
            self._committing = asyncio.create_task(self._drain(flush=True))
        elif _is_over(self._merging):
            if self.shard.needs_merge(idle):
                merge = self._attempt(self._threads.merges, lambda: self.shard.merge_files(idle))
                self._merging = asyncio.create_task(merge)
            else:
                self._settled = idle

    async def close(self, flush: bool) -> None:
        self._closed = True
        if self._committing:
            await self._committing
        async with self.turn:
            if flush and self.shard.needs_flush:
                await self._attempt(self._threads.commits, self.shard.flush)
            await self.run(self.shard.close)
        if self._merging:
            self._merging.cancel()  # It may be queued behind another shard's long merge.

    def _stir(self) -> None:
        self._settled = False
        if _is_over(self._committing):
            self._committing = asyncio.create_task(self._drain(flush=False))

    async def _drain(self, flush: bool) -> None:
        while True:
            async with self.turn:
                if group := self._next_group():
                    await self._commit_group(group)
                if flush or (self.shard.needs_tidying and time.monotonic() >= self._resting_until):
                    chore = self.shard.flush if flush else self.shard.tidy
                    await self._attempt(self._threads.commits, chore)
            if not self._queue:
                return
            flush = False

    def _next_group(self) -> list[_Queued]:
        group: list[_Queued] = []
        size, now = 0, time.monotonic()
        while self._queue:
            queued = self._queue[0]
            if group and (size + queued.size > _COMMIT_BYTES or queued.write.filters):
                break
            self.queued_bytes -= self._queue.popleft().size
            if queued.deadline < now:
                _answer(queued, DeadlineExceeded("the write waited past its deadline"))
            else:
                group.append(queued)
                size += queued.size
        return group

    async def _commit_group(self, group: list[_Queued]) -> None:
        writes = [queued.write for queued in group]
        outcomes: list[Written | Exception] = []
        try:
            outcomes += await self._commit(writes)
        except OSError as error:
            unstored = Unavailable(f"the write could not be stored: {error.strerror}")
            outcomes = [unstored] * len(group)
        except Exception as error:
            outcomes = [error] * len(group)
        for queued, outcome in zip(group, outcomes, strict=True):
            _answer(queued, outcome)

    async def _attempt(self, executor: Executor, chore: Callable[[], None]) -> None:
        """Housekeeping that fails, as on a full disk, loses nothing and is tried again later."""
        try:
            running = asyncio.get_running_loop().run_in_executor(executor, chore)
        except RuntimeError:
            return  # The interpreter is exiting. The log has every write.
        try:
            await running
        except Closed:
            pass
        except Exception as error:
            expected = isinstance(error, OSError | OstracaError)
            logger.warning("a flush or merge failed: %s", error, exc_info=not expected)
            self._resting_until = time.monotonic() + _RETRY_SECONDS


def _is_over(task: asyncio.Task[None] | None) -> bool:
    return task is None or task.done()


def _answer(queued: _Queued, outcome: Written | Exception) -> None:
    if queued.answer.done():
        return
    if isinstance(outcome, Exception):
        queued.answer.set_exception(outcome)
    else:
        queued.answer.set_result(outcome)
