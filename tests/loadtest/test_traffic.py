"""One driver against stand-ins for a server."""

import asyncio
import time
from dataclasses import replace

from load_steps import PLAN
from ostraca import Overloaded
from ostraca_cli.loadtest.plan import Load
from ostraca_cli.loadtest.traffic import Traffic
from ostraca_cli.loadtest.verdict import driver_limit


def drive(load, send, seconds=0.1, driver=0, **changes):
    plan = replace(PLAN, **changes)
    return asyncio.run(Traffic(plan, driver, load, time.monotonic(), seconds, send).run())


async def answer(is_write):
    await asyncio.sleep(0)


def test_drivers_share_the_arrivals_exactly():
    steps = [drive(Load(rate=1000), answer, driver=n, processes=3) for n in range(3)]
    assert [step.searches.answered for step in steps] == [34, 33, 33]


def test_an_absurd_rate_at_a_silent_server_stays_bounded_and_counts_every_arrival():
    sent = []

    async def never(is_write):
        sent.append(is_write)
        await asyncio.Event().wait()

    step = drive(Load(rate=1e7), never, max_in_flight=40, timeout_seconds=0.01, write_percent=25)
    assert len(sent) == 40
    assert step.errors == {"DeadlineExceeded": 40, "Dropped": 999_960}
    assert step.writes.requests == 250_000


def test_a_driver_that_falls_behind_counts_its_delay_and_says_so():
    pauses = [0.3]

    async def block_once(is_write):
        time.sleep(pauses.pop() if pauses else 0)

    step = drive(Load(rate=1000), block_once)
    assert step.searches.answered == 100
    assert step.searches.percentile_ms(1) >= 200
    assert step.throughput <= 100 / 0.3
    assert driver_limit(step)


def test_concurrency_is_held():
    in_flight, seen = set(), []

    async def count(is_write):
        in_flight.add(asyncio.current_task())
        seen.append(len(in_flight))
        await asyncio.sleep(0.001)
        in_flight.remove(asyncio.current_task())

    step = drive(Load(concurrency=7), count, seconds=0.3)
    assert max(seen) == 7
    assert step.searches.answered == len(seen)


def test_quick_refusals_are_neither_answers_nor_latencies():
    async def refuse(is_write):
        raise Overloaded("busy")

    step = drive(Load(rate=500), refuse)
    assert (step.throughput, step.errors) == (0, {"Overloaded": 50})
    assert step.searches.percentile_ms(50) == float("inf")
