"""Each operation is written once, as a generator that yields what it must wait for.

`Client` runs those steps by blocking, and `AsyncClient` by awaiting.
"""

import asyncio
import contextlib
import functools
import threading
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Iterable, Iterator
from typing import Any

from ostraca_core.errors import OstracaError


class Pending:
    """An answer that another thread is sure to give, for one waiter. Lighter than a Future."""

    __slots__ = ("_outcome", "_wake")

    def __init__(self) -> None:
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
            arrived.acquire()
        return self._outcome

    async def wait_async(self) -> object:
        arrived = asyncio.get_running_loop().create_future()
        self._wake = functools.partial(_wake_future, arrived)
        if self._outcome is None:
            await arrived
        return self._outcome


def _wake_future(future: asyncio.Future[None]) -> None:
    try:  # noqa: SIM105 (suppress costs more than all the rest)
        future.get_loop().call_soon_threadsafe(_finish, future)
    except RuntimeError:
        pass  # The waiter's loop has closed.


def _finish(future: asyncio.Future[None]) -> None:
    if not future.done():
        future.set_result(None)


class Pause(Pending):
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    def wait(self) -> None:
        time.sleep(self._seconds)

    async def wait_async(self) -> None:
        await asyncio.sleep(self._seconds)


type Steps[Result] = Generator[Pending, Any, Result]
# Steps that also yield pages of items as they come.
type Stream[Result] = Generator[Pending | Iterable[Result], Any]


def _resume[Result](steps: Generator[Result, Any, Any], outcome: object) -> Result:
    return steps.throw(outcome) if isinstance(outcome, OstracaError) else steps.send(outcome)


def run[Result](steps: Steps[Result]) -> Result:
    outcome = None
    while True:
        try:
            pending = _resume(steps, outcome)
        except StopIteration as stop:
            result: Result = stop.value
            return result
        outcome = pending.wait()


async def run_async[Result](steps: Steps[Result]) -> Result:
    outcome = None
    while True:
        try:
            pending = _resume(steps, outcome)
        except StopIteration as stop:
            result: Result = stop.value
            return result
        outcome = await pending.wait_async()


def blocking[**Parameters, Result](
    operation: Callable[Parameters, Steps[Result]],
) -> Callable[Parameters, Result]:
    def method(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        return run(operation(*args, **kwargs))

    return functools.update_wrapper(method, operation)


def awaitable[**Parameters, Result](
    operation: Callable[Parameters, Steps[Result]],
) -> Callable[Parameters, Coroutine[Any, Any, Result]]:
    async def method(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        return await run_async(operation(*args, **kwargs))

    return functools.update_wrapper(method, operation)


def iterating[**Parameters, Result](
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


def iterating_async[**Parameters, Result](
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


def _next_step[Result](
    stream: Stream[Result], outcome: object
) -> Pending | Iterable[Result] | None:
    try:
        return _resume(stream, outcome)
    except StopIteration:
        return None
