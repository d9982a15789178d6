"""Starts the driver processes, gives them each step, and adds up what they measured."""

import contextlib
import multiprocessing
import signal
import time
from collections.abc import Callable, Iterator
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from typing import Any

from ostraca_cli.loadtest.driver import STOP, TICK_SECONDS, Order, Tick, drive
from ostraca_cli.loadtest.measures import Step
from ostraca_cli.loadtest.plan import Load, Plan
from ostraca_cli.loadtest.workload import Workload
from ostraca_core.errors import OstracaError

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
PATIENCE_SECONDS = 60.0  # For a driver to start, or to report after its last timeout.
_LEAD_SECONDS = 0.05  # For an order to reach every driver before it is due.

# Takes a step's seconds, requests and errors so far.
type Watch = Callable[[float, int, int], None]


class Fleet:
    def __init__(self, plan: Plan, pipes: list[Connection], stopping: Callable[[], bool]) -> None:
        self._plan, self._pipes, self._stopping = plan, pipes, stopping

    def run(self, load: Load, seconds: float, watch: Watch) -> Step:
        start = time.monotonic() + _LEAD_SECONDS
        deadline = start + seconds + self._plan.timeout_seconds + PATIENCE_SECONDS
        step, running, told_to_stop = Step(load, seconds), list(self._pipes), False
        ticks: dict[Connection, Tick] = {}
        self._tell(Order(load, start, seconds))
        while running:
            if self._stopping() and not told_to_stop:
                self._tell(STOP)
                told_to_stop = True
            ready = wait(running, TICK_SECONDS)
            for pipe in [each for each in running if each in ready]:
                if isinstance(message := _receive(pipe), Step):
                    step.add(message)
                    running.remove(pipe)
                else:
                    ticks[pipe] = message
            if not ready and time.monotonic() > deadline:
                raise OstracaError("a driver process stopped answering")
            requests, errors = (sum(tick[n] for tick in ticks.values()) for n in range(2))
            watch(max(time.monotonic() - start, 0.0), requests, errors)
        return step

    def _tell(self, message: object) -> None:
        for pipe in self._pipes:
            with contextlib.suppress(OSError):  # Reading will find that the driver is gone.
                pipe.send(message)


@contextlib.contextmanager
def start_fleet(
    plan: Plan, workload: Workload, scratch: str | None, stopping: Callable[[], bool]
) -> Iterator[Fleet]:
    context = multiprocessing.get_context("spawn")  # gRPC's threads do not survive a fork.
    pipes: list[Connection] = []
    with contextlib.ExitStack() as stack:
        with _signals_blocked():
            for _ in range(plan.processes):
                ours, theirs = context.Pipe()
                process = context.Process(target=drive, args=(theirs,))
                process.start()
                theirs.close()
                pipes.append(stack.enter_context(ours))
                stack.callback(process.join)
                stack.callback(process.kill)
        for number, pipe in enumerate(pipes):
            with contextlib.suppress(OSError):
                pipe.send((plan, number, workload.share(number, plan.processes), scratch))
        for pipe in pipes:
            if not pipe.poll(PATIENCE_SECONDS):
                raise OstracaError("a driver process did not start")
            _receive(pipe)
        yield Fleet(plan, pipes, stopping)


@contextlib.contextmanager
def _signals_blocked() -> Iterator[None]:
    """Drivers inherit the mask, so Ctrl-C reaches only the tester, which ends them in order."""
    resource_tracker.ensure_running()  # Starting it would unblock them.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, ENDING_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _receive(pipe: Connection) -> Any:
    try:
        return pipe.recv()
    except EOFError, OSError:
        raise OstracaError("a driver process died, so the results would be incomplete") from None
