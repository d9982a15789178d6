"""A driver process: runs the steps that the tester orders, until their pipe closes."""

import asyncio
import contextlib
import gc
import itertools
import selectors
from collections.abc import Coroutine
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import uvloop

from ostraca import AsyncClient, OstracaError
from ostraca_cli.connection import access_from_environment
from ostraca_cli.loadtest.measures import Step
from ostraca_cli.loadtest.plan import Load, Plan
from ostraca_cli.loadtest.traffic import Send, Traffic
from ostraca_cli.loadtest.workload import Workload
from ostraca_core.addresses import split_addresses

READY, STOP = "ready", "stop"
TICK_SECONDS = 0.25
# Past this many, writes replace earlier ones, so that a long test cannot fill the disks.
_SCRATCH_DOCUMENTS = 100_000


class Order(NamedTuple):
    load: Load
    start: float
    seconds: float


class Tick(NamedTuple):
    requests: int
    errors: int


def drive(pipe: Connection) -> None:
    try:
        plan, number, workload, scratch = pipe.recv()
    except EOFError, OSError:
        return
    client = AsyncClient(
        split_addresses(plan.server), timeout=plan.timeout_seconds, **access_from_environment()
    )
    send = _sender(client, plan, number, workload, scratch)
    gc.freeze()  # A full collection would show up as the server's latency.
    try:
        pipe.send(READY)
        while True:
            if isinstance(order := pipe.recv(), Order):
                traffic = Traffic(plan, number, *order, send)
                with asyncio.Runner(loop_factory=lambda: _new_loop(order.load)) as runner:
                    pipe.send(runner.run(_run_step(traffic, pipe)))
    except EOFError, OSError:
        # The tester was killed, so nobody else will clean up.
        if scratch:
            with contextlib.suppress(OstracaError):
                asyncio.run(client.drop_index(scratch))
    finally:
        asyncio.run(client.close())


def _new_loop(load: Load) -> asyncio.AbstractEventLoop:
    """uvloop is faster, but its timers and epoll's round to 1 ms, which would count as latency."""
    if load.rate:
        return asyncio.SelectorEventLoop(selectors.SelectSelector())
    return uvloop.new_event_loop()


async def _run_step(traffic: Traffic, pipe: Connection) -> Step:
    running = asyncio.create_task(traffic.run())
    while not (await asyncio.wait([running], timeout=TICK_SECONDS))[0]:
        if pipe.poll():  # An order to stop, or the end of the pipe.
            traffic.stop()
        with contextlib.suppress(OSError):
            pipe.send(Tick(traffic.step.requests, traffic.step.errors.total()))
    return running.result()


def _sender(
    client: AsyncClient, plan: Plan, number: int, workload: Workload, scratch: str | None
) -> Send:
    searched = client.index(plan.index)
    written = client.index(scratch) if scratch else None
    queries, documents = itertools.cycle(workload.queries), itertools.cycle(workload.documents)
    ids = itertools.count(number, plan.processes)
    wanted = {"scorer": plan.scorer, "limit": plan.limit, "operators": workload.operators}
    usual = {"scorer": "bm25", "limit": 10, "operators": True}
    # A search without options costs the client less.
    options: dict[str, Any] = {} if wanted == usual else wanted

    async def search() -> object:
        # Hits are decoded on first use, and a real caller would use them.
        return [hit.doc for hit in await searched.search(next(queries), **options)]

    def send(is_write: bool) -> Coroutine[Any, Any, object]:
        if is_write and written:
            return written.add({**next(documents), "id": next(ids) % _SCRATCH_DOCUMENTS})
        return search()

    return send
