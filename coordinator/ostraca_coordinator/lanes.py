"""When waiting searches start, how many go together, and when more are refused."""

import asyncio
from collections import deque
from collections.abc import Callable, Hashable
from functools import partial
from time import monotonic
from typing import Any

from ostraca_core import rpc
from ostraca_core.query.company import BATCH_QUERIES

# With fewer waves running, the next starts at once; with the most, it waits for one to end.
_FREE_WAVES = 2
_MOST_WAVES = 6
# If none ends for this long, a shard may be stuck rather than busy, and callers should hear which.
_STALLED_SECONDS = 0.4
# A burst may queue for a while. Under lasting overload, a short queue keeps the shards as busy.
_LONGEST_QUEUE_SECONDS = 0.5
_CONGESTED_QUEUE_SECONDS = 0.05
# So few may be a fixed set of callers with slow queries, who should just wait their turn.
_SHORT_QUEUE_QUERIES = 256
# Waves grow while they are quick, and shrink to about this long.
_FIRST_WAVE_QUERIES = 4
_WAVE_SECONDS = 0.25
_MOST_IDLE_LANES = 1000


class _Lane[Item]:
    def __init__(self) -> None:
        self.waiting: deque[tuple[float, int, Item]] = deque()  # Arrival, queries, item.
        self.queued = self.running = 0  # Queries, and waves.
        self.wave_queries = _FIRST_WAVE_QUERIES
        self.congested_until = 0.0
        self.timer: asyncio.Handle | None = None


class Lanes[Item]:
    """Items with the same key queue together and start in waves, larger the busier the lane."""

    def __init__(
        self, start: Callable[[list[Item]], asyncio.Future[Any]], is_stuck: Callable[[], bool]
    ) -> None:
        self._start, self._is_stuck = start, is_stuck
        self._lanes: dict[Hashable, _Lane[Item]] = {}

    def is_full(self, key: Hashable, timeout: float) -> bool:
        """Whether a lane's queue is so long that more would only add delay."""
        if not (lane := self._lanes.get(key)) or not lane.waiting:
            return False
        now = monotonic()
        longest = _CONGESTED_QUEUE_SECONDS if now < lane.congested_until else _LONGEST_QUEUE_SECONDS
        longest = min(longest, timeout / 10) if lane.queued > _SHORT_QUEUE_QUERIES else timeout / 4
        if now - lane.waiting[0][0] <= longest:
            return False
        lane.congested_until = now + _LONGEST_QUEUE_SECONDS
        return True

    def add(self, key: Hashable, item: Item, queries: int) -> None:
        if not (lane := self._lanes.get(key)):
            if len(self._lanes) >= _MOST_IDLE_LANES:
                self._lanes = {
                    key: each for key, each in self._lanes.items() if each.running or each.waiting
                }
            lane = self._lanes[key] = _Lane()
        lane.waiting.append((monotonic(), queries, item))
        lane.queued += queries
        if not lane.timer:
            self._schedule(lane)

    def _schedule(self, lane: _Lane[Item]) -> None:
        loop = asyncio.get_running_loop()
        if lane.running < _FREE_WAVES:
            # Whatever else has arrived in this turn of the loop goes along.
            lane.timer = loop.call_soon(self._launch, lane)
        else:
            wait = rpc.LONGEST_HOLD_SECONDS if lane.running < _MOST_WAVES else _STALLED_SECONDS
            lane.timer = loop.call_later(wait, self._launch, lane)

    def _launch(self, lane: _Lane[Item]) -> None:
        lane.timer = None
        while lane.waiting:
            wave: list[Item] = []
            queries = 0
            while lane.waiting and (not wave or queries + lane.waiting[0][1] <= lane.wave_queries):
                _, its_queries, item = lane.waiting.popleft()
                wave.append(item)
                queries += its_queries
            self._start(wave).add_done_callback(partial(self._finish, lane, queries, monotonic()))
            lane.queued -= queries
            lane.running += 1
            if lane.waiting and not self._is_stuck():
                self._schedule(lane)
                break

    def _finish(self, lane: _Lane[Item], queries: int, started: float, _: object) -> None:
        lane.running -= 1
        if (seconds := monotonic() - started) > _WAVE_SECONDS:
            lane.wave_queries = max(1, int(queries * _WAVE_SECONDS / seconds))
        elif seconds < _WAVE_SECONDS / 2:
            lane.wave_queries = min(max(lane.wave_queries, 2 * queries), BATCH_QUERIES)
        if lane.timer:
            lane.timer.cancel()
            if lane.running < _MOST_WAVES:
                self._launch(lane)
            else:
                self._schedule(lane)
