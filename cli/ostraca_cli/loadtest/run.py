"""One load test from start to finish: prepare, warm up, run each step, clean up."""

import contextlib
import signal
import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from ostraca import Client
from ostraca_cli.loadtest.fleet import ENDING_SIGNALS, PATIENCE_SECONDS, Watch, start_fleet
from ostraca_cli.loadtest.measures import Step
from ostraca_cli.loadtest.plan import Load, Plan
from ostraca_cli.loadtest.scratch import scratch_index, sweep
from ostraca_cli.loadtest.verdict import RAMP_STEPS, Outcome, next_ramp_load
from ostraca_cli.loadtest.workload import prepare


def run_load_test(plan: Plan, client: Client) -> Outcome:
    """`client` only prepares and cleans up. The drivers have their own."""
    started = datetime.now(UTC).isoformat(timespec="seconds")
    index = client.index(plan.index)
    stats = index.stats()
    workload = prepare(plan, index, stats)
    # A wrong option should be one message now, not thousands of errors later.
    index.search("", scorer=plan.scorer, limit=plan.limit, docs=False)
    steps: list[Step] = []
    with contextlib.ExitStack() as stack:
        stopping = stack.enter_context(_stop_on_signal())
        scratch = None
        if plan.write_percent:
            sweep(client, plan.index)
            scratch = stack.enter_context(scratch_index(client, stats, _longest_seconds(plan)))
        fleet = stack.enter_context(start_fleet(plan, workload, scratch, stopping))

        def run_step(label: str, load: Load, seconds: float) -> Step:
            with _progress(f"{label}, {load}", seconds) as watch:
                return fleet.run(load, seconds, watch)

        if plan.warmup_seconds:
            run_step("Warming up", plan.loads[0], plan.warmup_seconds)
        while not stopping() and (load := _next_load(plan, steps)):
            steps.append(run_step(f"Step {len(steps) + 1}", load, plan.seconds))
    queries = len(set(workload.queries))
    return Outcome(plan, started, stats.documents, len(stats.shards), queries, steps, stopping())


def _next_load(plan: Plan, steps: list[Step]) -> Load | None:
    if len(steps) < len(plan.loads):
        return plan.loads[len(steps)]
    return next_ramp_load(steps, plan.goal) if plan.ramp else None


def _longest_seconds(plan: Plan) -> float:
    steps = RAMP_STEPS if plan.ramp else len(plan.loads)
    overrun = plan.timeout_seconds + PATIENCE_SECONDS
    return plan.warmup_seconds + overrun + steps * (plan.seconds + overrun)


@contextlib.contextmanager
def _stop_on_signal() -> Iterator[Callable[[], bool]]:
    """The first signal ends the test in order, with a report. Another gives up on waiting."""
    received = False

    def receive(*_: object) -> None:
        nonlocal received
        if received:
            raise KeyboardInterrupt
        received = True

    # Under nohup, a hangup stays ignored.
    heeded = [each for each in ENDING_SIGNALS if signal.getsignal(each) != signal.SIG_IGN]
    before = {number: signal.signal(number, receive) for number in heeded}
    try:
        yield lambda: received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextlib.contextmanager
def _progress(label: str, total: float) -> Iterator[Watch]:
    if not sys.stderr.isatty():
        yield lambda seconds, requests, errors: None
        return
    from rich.console import Console

    with Console(stderr=True).status(label, refresh_per_second=4) as status:
        yield lambda seconds, requests, errors: status.update(
            f"{label}: {min(seconds, total):.0f} of {total:g} s, {requests:,} requests, "
            f"{(requests - errors) / max(seconds, 0.001):,.0f} answers/s, {errors:,} errors"
        )
