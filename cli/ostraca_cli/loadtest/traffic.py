"""Sends one driver's share of one step, and times every request."""

import asyncio
import contextlib
import math
import time
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

from ostraca_cli.loadtest.measures import DROPPED, Step
from ostraca_cli.loadtest.plan import Load, Plan
from ostraca_core.errors import DeadlineExceeded, OstracaError

# Sends the next write if given True, and the next search if given False.
type Send = Callable[[bool], Coroutine[Any, Any, object]]

_LONGEST_SLEEP_SECONDS = 0.1
_GRACE_SECONDS = 0.5


def _processor_demand() -> float:
    """Seconds spent running and, where Linux tells, that the threads spent waiting for a core."""
    waited = 0
    for thread in Path("/proc/self/task").glob("*/schedstat"):
        with contextlib.suppress(OSError):  # The thread has just ended.
            waited += int(thread.read_bytes().split()[1])
    return time.process_time() + waited / 1e9


class Traffic:
    def __init__(
        self, plan: Plan, driver: int, load: Load, start: float, seconds: float, send: Send
    ) -> None:
        """`start` is on the monotonic clock, which all of a machine's processes share."""
        self.step = Step(load, seconds)
        self._plan, self._driver, self._send = plan, driver, send
        self._start, self._seconds = start, seconds
        self._issued = 0
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def _end(self) -> float:
        return self._start + self._seconds

    def stop(self) -> None:
        """Send no more. Requests in flight still get their time."""
        if (now := time.monotonic()) < self._end:
            self._seconds, self.step.cut_short = max(now - self._start, 0.0), True

    async def run(self) -> Step:
        await asyncio.sleep(self._start - time.monotonic())
        cpu_before, began = _processor_demand(), time.monotonic()
        if self.step.load.rate:
            await self._open_loop()
        else:
            for _ in range(self._share(self.step.load.concurrency)):
                self._spawn(self._caller())
        while (left := self._end - time.monotonic()) > 0:
            await asyncio.sleep(min(left, _LONGEST_SLEEP_SECONDS))
        busy = max(_processor_demand() - cpu_before, 0.0)
        self.step.driver_cpu = busy / max(time.monotonic() - began, _LONGEST_SLEEP_SECONDS)
        await self._drain()
        self.step.seconds = max(self.step.seconds, self._seconds)
        return self.step

    async def _caller(self) -> None:
        while (now := time.monotonic()) < self._end:
            if not await self._request(self._next_is_write(), now):
                await asyncio.sleep(0)  # A request can fail without ever yielding to the others.

    async def _open_loop(self) -> None:
        """The drivers take turns at evenly spaced arrivals, whatever becomes of earlier ones."""
        most = self._share(self._plan.max_in_flight)
        while True:
            now = time.monotonic()
            elapsed = min(now - self._start, self._seconds)
            arrivals = math.ceil(round(elapsed * self.step.load.rate, 6))
            due = self._share(max(arrivals, 0))
            while self._issued < due and len(self._tasks) < most:
                intended = self._next_arrival()
                self._spawn(self._request(self._next_is_write(), intended))
            if self._issued < due:
                self._drop(due - self._issued)
            if elapsed == self._seconds:
                return
            wait = min(self._next_arrival(), self._end) - time.monotonic()
            await asyncio.sleep(min(wait, _LONGEST_SLEEP_SECONDS))

    async def _request(self, is_write: bool, intended: float) -> bool:
        due = intended - self._start
        if self.step.load.rate:
            self.step.send_lag.record(time.monotonic() - intended)
        try:
            await self._send(is_write)
        except OstracaError as error:
            self.step.fail(is_write, due, type(error).__name__, str(error))
            return False
        except asyncio.CancelledError:
            self.step.fail(is_write, due, DeadlineExceeded.__name__, "unanswered at the end")
            raise
        now = time.monotonic()
        self.step.answer(is_write, due, now - intended)
        self.step.seconds = now - self._start
        return True

    def _drop(self, count: int) -> None:
        due = self._next_arrival() - self._start
        writes = self._writes_among(self._issued + count) - self._writes_among(self._issued)
        reason = f"not sent, to stay within --max-in-flight {self._plan.max_in_flight}"
        self.step.fail(True, due, DROPPED, reason, writes)
        self.step.fail(False, due, DROPPED, reason, count - writes)
        self._issued += count

    async def _drain(self) -> None:
        """The client's retries may outlast one timeout, so the wait has its own limit."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=self._plan.timeout_seconds + _GRACE_SECONDS)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._forget)

    def _forget(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        # An error that is not Ostraca's must not make its request vanish from the counts.
        if not task.cancelled() and (error := task.exception()):
            self.step.fail(False, time.monotonic() - self._start, "DriverError", repr(error))

    def _share(self, total: int) -> int:
        return len(range(self._driver, total, self._plan.processes))

    def _next_arrival(self) -> float:
        turn = self._issued * self._plan.processes + self._driver
        return self._start + turn / self.step.load.rate

    def _next_is_write(self) -> bool:
        self._issued += 1
        return self._writes_among(self._issued) > self._writes_among(self._issued - 1)

    def _writes_among(self, requests: int) -> int:
        return round(requests * self._plan.write_percent / 100)
