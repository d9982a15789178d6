"""When waiting searches start, how many go together, and when more are refused."""

import asyncio
from collections import deque
from collections.abc import Callable, Hashable
from time import monotonic
from typing import Generic, TypeVar

from ostraca_core import rpc
from ostraca_core.query.company import BATCH_QUERIES

# With fewer batches running, the next starts at once; with the most, it waits for one to end.
_FREE_BATCHES = 2
_MOST_BATCHES = 6
# If none ends for this long, a shard is stuck rather than busy, and callers should hear which.
_STALLED_SECONDS = 0.4
# A burst may queue for a while. Under lasting overload, a short queue keeps the shards as busy.
_LONGEST_QUEUE_SECONDS = 0.5
_CONGESTED_QUEUE_SECONDS = 0.05

Item = TypeVar("Item")


class _Lane(Generic[Item]):
    def __init__(self) -> None:
        self.waiting: deque[tuple[float, int, Item]] = deque()
        self.running = 0
        self.congested_until = 0.0
        self.timer: asyncio.Handle | None = None


class Lanes(Generic[Item]):
    """Items with the same key start together. The busier a lane, the larger its batches."""

    def __init__(self, start: Callable[[list[Item]], asyncio.Task[None]]) -> None:
        self._start = start
        self._lanes: dict[Hashable, _Lane[Item]] = {}

    def is_full(self, key: Hashable, timeout: float) -> bool:
        """Whether a lane's queue is so long that more would only add delay."""
        if not (lane := self._lanes.get(key)) or not lane.waiting:
            return False
        now = monotonic()
        longest = _CONGESTED_QUEUE_SECONDS if now < lane.congested_until else _LONGEST_QUEUE_SECONDS
        if now - lane.waiting[0][0] <= min(longest, timeout / 10):
            return False
        lane.congested_until = now + _LONGEST_QUEUE_SECONDS
        return True

    def add(self, key: Hashable, item: Item, queries: int) -> None:
        lane = self._lanes.get(key) or self._lanes.setdefault(key, _Lane())
        lane.waiting.append((monotonic(), queries, item))
        if not lane.timer:
            self._schedule(key, lane)

    def _schedule(self, key: Hashable, lane: _Lane[Item]) -> None:
        loop = asyncio.get_running_loop()
        if lane.running < _FREE_BATCHES:
            # Whatever else has arrived in this turn of the loop goes along.
            lane.timer = loop.call_soon(self._launch, key, lane)
        elif lane.running < _MOST_BATCHES:
            lane.timer = loop.call_later(rpc.LONGEST_HOLD_SECONDS, self._launch, key, lane)
        else:
            lane.timer = loop.call_later(_STALLED_SECONDS, self._launch, key, lane, True)

    def _launch(self, key: Hashable, lane: _Lane[Item], everything: bool = False) -> None:
        lane.timer = None
        while lane.waiting:
            group, room = [], BATCH_QUERIES
            while lane.waiting and lane.waiting[0][1] <= room:
                _, queries, item = lane.waiting.popleft()
                group.append(item)
                room -= queries
            self._start(group).add_done_callback(lambda _: self._finish(key, lane))
            lane.running += 1
            if lane.waiting and not everything:
                self._schedule(key, lane)
                break

    def _finish(self, key: Hashable, lane: _Lane[Item]) -> None:
        lane.running -= 1
        if lane.timer:
            lane.timer.cancel()
            if lane.running < _MOST_BATCHES:
                self._launch(key, lane)
            else:
                self._schedule(key, lane)
        elif not lane.running:
            del self._lanes[key]
