"""Each operation is written once, as a generator that yields what it must wait for.

`Client` runs those steps by blocking, and `AsyncClient` by awaiting.
"""

import asyncio
import contextlib
import functools
import threading
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Iterable, Iterator
from typing import Any, ParamSpec, TypeVar

from ostraca_core.errors import DeadlineExceeded, OstracaError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class Pending:
    """An answer on its way from another thread, for one waiter. Lighter than a Future."""

    __slots__ = ("_outcome", "_wake", "deadline", "peer")

    def __init__(self, deadline: float | None, peer: str = "") -> None:
        self.deadline = deadline  # None if the sender is sure to answer.
        self.peer = peer
        self._outcome: object = None
        self._wake: Callable[[], object] | None = None

    def settle(self, outcome: object) -> None:
        """Take the response, or the error to raise."""
        self._outcome = outcome
        if self._wake:
            self._wake()

    def wait(self) -> object:
        arrived = threading.Lock()
        arrived.acquire()
        self._wake = arrived.release
        if self._outcome is None:
            arrived.acquire(timeout=-1 if self.deadline is None else self._seconds_left())
        return self._result()

    async def wait_async(self) -> object:
        loop = asyncio.get_running_loop()
        arrived = loop.create_future()

        def finish() -> None:
            if not arrived.done():
                arrived.set_result(None)

        def wake() -> None:
            with contextlib.suppress(RuntimeError):  # The waiter's loop has closed.
                loop.call_soon_threadsafe(finish)

        self._wake = wake
        if self._outcome is None:
            timer = None if self.deadline is None else loop.call_later(self._seconds_left(), finish)
            try:
                await arrived
            finally:
                if timer:
                    timer.cancel()
        return self._result()

    def _seconds_left(self) -> float:
        return max(0.0, (self.deadline or 0.0) - time.monotonic())

    def _result(self) -> object:
        if self._outcome is not None or not self.peer:
            return self._outcome
        return DeadlineExceeded(f"{self.peer} did not answer in time")


def pause(seconds: float) -> Pending:
    return Pending(time.monotonic() + seconds)


Steps = Generator[Pending, Any, Result]
# Steps that also yield pages of items as they come.
Stream = Generator[Pending | Iterable[Result], Any, None]


def _resume(steps: Generator[Result, Any, Any], outcome: object) -> Result:
    return steps.throw(outcome) if isinstance(outcome, OstracaError) else steps.send(outcome)


def run(steps: Steps[Result]) -> Result:
    outcome = None
    while True:
        try:
            pending = _resume(steps, outcome)
        except StopIteration as stop:
            result: Result = stop.value
            return result
        outcome = pending.wait()


async def run_async(steps: Steps[Result]) -> Result:
    outcome = None
    while True:
        try:
            pending = _resume(steps, outcome)
        except StopIteration as stop:
            result: Result = stop.value
            return result
        outcome = await pending.wait_async()


def blocking(operation: Callable[Parameters, Steps[Result]]) -> Callable[Parameters, Result]:
    def method(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        return run(operation(*args, **kwargs))

    return functools.update_wrapper(method, operation)


def awaitable(
    operation: Callable[Parameters, Steps[Result]],
) -> Callable[Parameters, Coroutine[Any, Any, Result]]:
    async def method(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        return await run_async(operation(*args, **kwargs))

    return functools.update_wrapper(method, operation)


def iterating(
    operation: Callable[Parameters, Stream[Result]],
) -> Callable[Parameters, Iterator[Result]]:
    def method(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Iterator[Result]:
        with contextlib.closing(operation(*args, **kwargs)) as stream:
            outcome = None
            while (step := _next_step(stream, outcome)) is not None:
                outcome = step.wait() if isinstance(step, Pending) else None
                if not isinstance(step, Pending):
                    yield from step

    return functools.update_wrapper(method, operation)


def iterating_async(
    operation: Callable[Parameters, Stream[Result]],
) -> Callable[Parameters, AsyncIterator[Result]]:
    async def method(*args: Parameters.args, **kwargs: Parameters.kwargs) -> AsyncIterator[Result]:
        with contextlib.closing(operation(*args, **kwargs)) as stream:
            outcome = None
            while (step := _next_step(stream, outcome)) is not None:
                outcome = await step.wait_async() if isinstance(step, Pending) else None
                for item in () if isinstance(step, Pending) else step:
                    yield item

    return functools.update_wrapper(method, operation)


def _next_step(stream: Stream[Result], outcome: object) -> Pending | Iterable[Result] | None:
    try:
        return _resume(stream, outcome)
    except StopIteration:
        return None
