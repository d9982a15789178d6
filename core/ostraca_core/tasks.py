"""Work that must end once begun, though its caller's deadline may pass."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, TypeVar

from ostraca_core.errors import OstracaError

Result = TypeVar("Result")

_running: set[asyncio.Task[Any]] = set()  # An event loop holds its tasks only weakly.

logger = logging.getLogger("ostraca")


def to_the_end(work: Coroutine[Any, Any, Result]) -> asyncio.Future[Result]:
    """Cancelling the returned future only stops the waiting."""

    def finish(_: object) -> None:
        _running.discard(task)
        error = None if task.cancelled() else task.exception()
        if error and waiting.cancelled() and not isinstance(error, OstracaError | OSError):
            logger.error("work that nobody awaited has failed", exc_info=error)

    _running.add(task := asyncio.create_task(work))
    waiting = asyncio.shield(task)
    task.add_done_callback(finish)
    return waiting
