"""Ways to offer load. Each sends a request once at most, and stops when they or time run out.

A target has `ask(request)`, which answers with decoded documents, and `processes`.
"""

import asyncio
import copy
import gc
import math
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from typing import Any, NamedTuple

from benchmarks.report import Figure

IN_FLIGHT = 32
_TIMER_SECONDS = 0.001  # uvloop turns a shorter sleep into a busy loop.


class Target(NamedTuple):
    ask: Any
    processes: Any  # The servers' ProcessTree, or None if they run in this process.


class Run:
    """The latencies of some requests, and the time and CPU that they took together."""

    def __init__(self, target, seconds):
        self._servers, self._allowed = target.processes, seconds
        self.latencies = []

    def __enter__(self):
        # Otherwise the collector would walk the lists of prepared requests while we time.
        gc.freeze()
        self._before = self._clocks()
        self.started = time.perf_counter()
        return self

    def __exit__(self, *_):
        self._seconds = time.perf_counter() - self.started
        self._server_cpu, self._driver_cpu = (
            after - before for after, before in zip(self._clocks(), self._before, strict=True)
        )
        gc.unfreeze()

    def __add__(self, other):
        total = copy.copy(self)
        for name in ("latencies", "_seconds", "_server_cpu", "_driver_cpu"):
            setattr(total, name, getattr(self, name) + getattr(other, name))
        return total

    def while_time_lasts(self, requests):
        return takewhile(lambda _: time.perf_counter() - self.started < self._allowed, requests)

    def answered(self, sent):
        self.latencies.append(time.perf_counter() - sent)

    def rate(self, queries_per_request=1):
        queries = len(self.latencies) * queries_per_request
        cpu = {"µs server CPU": self._server_cpu, "µs driver CPU": self._driver_cpu}
        details = {label: 1e6 * seconds / queries for label, seconds in cpu.items()}
        return Figure(queries / self._seconds, details, self._counts())

    def latency(self, percent, *others):
        details = {f"p{other}": self._milliseconds(other) for other in others}
        return Figure(self._milliseconds(percent), details, self._counts())

    def _milliseconds(self, percent):
        return 1e3 * sorted(self.latencies)[math.ceil(len(self.latencies) * percent / 100) - 1]

    def _counts(self):
        return {"requests": len(self.latencies), "seconds": self._seconds}

    def _clocks(self):
        return self._servers.cpu_seconds() if self._servers else 0.0, time.process_time()


async def closed_loop(target, requests, seconds, in_flight=IN_FLIGHT):
    async def caller():
        for request in remaining:
            sent = time.perf_counter()
            await target.ask(request)
            run.answered(sent)

    with Run(target, seconds) as run:
        remaining = run.while_time_lasts(requests)
        await asyncio.gather(*(caller() for _ in range(in_flight)))
    return run


async def open_loop(target, requests, seconds, rate):
    """Latency counts from when a request was due, so that a stall shows in all that it delays.

    It so includes the timer's lateness, up to a millisecond on either side.
    """

    async def call(request, due):
        await target.ask(request)
        run.answered(due)

    with Run(target, seconds) as run:
        async with asyncio.TaskGroup() as calls:
            for number, request in enumerate(requests[: math.ceil(seconds * rate)]):
                due = run.started + number / rate
                while (early := due - time.perf_counter()) > 0:
                    await asyncio.sleep(max(early, _TIMER_SECONDS))
                calls.create_task(call(request, due))
    return run


def blocking_callers(target, requests, seconds, threads=1):
    def caller(share):
        for request in run.while_time_lasts(share):
            sent = time.perf_counter()
            target.ask(request)
            run.answered(sent)

    with ThreadPoolExecutor(threads) as pool, Run(target, seconds) as run:
        list(pool.map(caller, [requests[first::threads] for first in range(threads)]))
    return run
