"""A shard's queue of writes and its housekeeping, run off the event loop."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor
from typing import NamedTuple

from ostraca_core import limits
from ostraca_core.errors import DeadlineExceeded, OstracaError, Overloaded, Unavailable
from ostraca_protos.cluster_pb2 import Write
from ostraca_protos.ostraca_pb2 import WriteResponse
from ostraca_shard.settings import Settings
from ostraca_shard.shard import Closed, Shard

_COMMIT_BYTES = 4 * limits.MIB
_QUEUED_BYTES = 64 * limits.MIB
_RETRY_SECONDS = 2.0

logger = logging.getLogger("ostraca.shard")


class _Queued(NamedTuple):
    write: Write
    size: int
    deadline: float
    answer: asyncio.Future[WriteResponse]


class Writer:
    """Writes that arrive during a commit share the next one, and its sync."""

    def __init__(
        self, shard: Shard, settings: Settings, commits: Executor, merges: Executor
    ) -> None:
        self.shard = shard
        self._settings = settings
        self._commits, self._merges = commits, merges
        self._queue: deque[_Queued] = deque()
        self._queued_bytes = 0
        # The writer owns these tasks, so that a caller's deadline cannot cancel a commit halfway.
        self._committing: asyncio.Task[None] | None = None
        self._merging: asyncio.Task[None] | None = None
        self._resting_until = 0.0
        self._settled = False

    def write(self, write: Write, deadline: float) -> asyncio.Future[WriteResponse]:
        if self._queued_bytes > _QUEUED_BYTES:
            raise Overloaded("too many writes are waiting for this shard")
        queued = _Queued(
            write, write.ByteSize(), deadline, asyncio.get_running_loop().create_future()
        )
        self._queue.append(queued)
        self._queued_bytes += queued.size
        self._settled = False
        if _is_over(self._committing):
            self._committing = asyncio.create_task(self._drain(flush=False))
        return queued.answer

    def tick(self) -> None:
        """Start any flush or merge that is due."""
        now = time.monotonic()
        if self._settled or now < self._resting_until:
            return
        writing = not _is_over(self._committing)
        idle = not writing and now - self.shard.last_write >= self._settings.idle_seconds
        if idle and self.shard.needs_flush:
            self._committing = asyncio.create_task(self._drain(flush=True))
        elif _is_over(self._merging):
            if self.shard.needs_merge(idle):
                merge = self._attempt(self._merges, lambda: self.shard.merge_files(idle))
                self._merging = asyncio.create_task(merge)
            else:
                self._settled = idle

    async def close(self, flush: bool) -> None:
        if self._committing:
            await self._committing
        if flush and self.shard.needs_flush:
            await self._attempt(self._commits, self.shard.flush)
        await asyncio.get_running_loop().run_in_executor(self._commits, self.shard.close)
        if self._merging:
            await self._merging

    async def _drain(self, flush: bool) -> None:
        if flush:
            await self._attempt(self._commits, self.shard.flush)
        while self._queue:
            if group := self._next_group():
                await self._commit(group)
            if self.shard.needs_tidying and time.monotonic() >= self._resting_until:
                await self._attempt(self._commits, self.shard.tidy)

    def _next_group(self) -> list[_Queued]:
        group: list[_Queued] = []
        size, now = 0, time.monotonic()
        while self._queue:
            queued = self._queue[0]
            if group and (size + queued.size > _COMMIT_BYTES or queued.write.filters):
                break
            self._queued_bytes -= self._queue.popleft().size
            if queued.deadline < now:
                _answer(queued, DeadlineExceeded("the write waited past its deadline"))
            else:
                group.append(queued)
                size += queued.size
        return group

    async def _commit(self, group: list[_Queued]) -> None:
        writes = [queued.write for queued in group]
        outcomes: list[WriteResponse | Exception] = []
        try:
            loop = asyncio.get_running_loop()
            outcomes += await loop.run_in_executor(self._commits, self.shard.commit, writes)
        except OSError as error:
            outcomes = [Unavailable(f"the write could not be stored: {error.strerror}")] * len(
                group
            )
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


def _answer(queued: _Queued, outcome: WriteResponse | Exception) -> None:
    if queued.answer.done():
        return
    if isinstance(outcome, Exception):
        queued.answer.set_exception(outcome)
    else:
        queued.answer.set_result(outcome)
