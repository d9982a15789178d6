"""Work that must end once begun, though its caller's deadline may pass."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

from ostraca_core.errors import OstracaError

_running: set[asyncio.Task[Any]] = set()  # An event loop holds its tasks only weakly.

logger = logging.getLogger("ostraca")


def to_the_end[Result](work: Coroutine[Any, Any, Result]) -> asyncio.Future[Result]:
    """Cancelling the returned future only stops the waiting.

    `asyncio.shield` would log even an ordinary refusal as an error, once nobody waits.
    """

    def finish(task: asyncio.Task[Result]) -> None:
        _running.discard(task)
        if task.cancelled():
            waiting.cancel()
        elif waiting.cancelled():
            if (error := task.exception()) and not isinstance(error, OstracaError | OSError):
                logger.error("work that nobody awaited has failed", exc_info=error)
        elif error := task.exception():
            waiting.set_exception(error)
        else:
            waiting.set_result(task.result())

    _running.add(task := asyncio.create_task(work))
    waiting: asyncio.Future[Result] = task.get_loop().create_future()
    task.add_done_callback(finish)
    return waiting
