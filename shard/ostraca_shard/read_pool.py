"""Threads for the reads that would hold up the event loop, with a queue that cannot go stale."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from ostraca_core.errors import DeadlineExceeded, Overloaded

# New work is refused once the oldest in the queue has waited this share of the new one's timeout.
_QUEUEING_SHARE = 0.2


class ReadPool:
    def __init__(self, threads: int, name: str) -> None:
        self._executor = ThreadPoolExecutor(threads, name)
        self._threads = threads
        self._arrivals: dict[object, float] = {}  # Of what is running, and then what is queued.

    def __len__(self) -> int:
        return len(self._arrivals)

    async def run[Result](
        self, work: Callable[[], Result], timeout: float, may_refuse: bool = True
    ) -> Result:
        def unless_late() -> Result:
            if time.monotonic() > arrived + timeout:
                raise DeadlineExceeded("the call waited past its deadline")
            return work()

        arrived = time.monotonic()
        oldest_queued = next(islice(self._arrivals.values(), self._threads, None), arrived)
        if may_refuse and arrived - oldest_queued > _QUEUEING_SHARE * timeout:
            raise Overloaded("too many slow searches are waiting")
        self._arrivals[unless_late] = arrived
        try:
            return await asyncio.get_running_loop().run_in_executor(self._executor, unless_late)
        finally:
            del self._arrivals[unless_late]

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)
