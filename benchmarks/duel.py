"""One row's searches, run on Ostraca and on OpenSearch by turns under the same rules."""

import inspect
import math
import sys
from collections.abc import Callable
from itertools import cycle
from typing import NamedTuple

from benchmarks import drivers, ours
from benchmarks.features import TOP_TEN
from benchmarks.report import overlap, progress

_CHECKED_QUERIES = 200
_WARM_UP_ROUNDS = 6
_TURN_SECONDS = 1.0
_OUR_WARM_UP_SECONDS = 12


class Way(NamedTuple):
    """How searches reach each side."""

    ours: Callable  # From the cluster to a context that holds a target.
    peer: Callable  # From searches to a target and its requests.
    drive: Callable = drivers.closed_loop  # From a target, requests and seconds to a Run.
    batch: int | None = None


class _Side(NamedTuple):
    target: drivers.Target
    sample: list
    warm_up: list
    timed: list


class Outcome(NamedTuple):
    ours: drivers.Run
    peer: drivers.Run | None
    overlap: float | None


class Duel:
    def __init__(self, cluster, peer, queries, options):
        self.cluster, self.peer, self.options = cluster, peer, options
        self._queries = queries
        self.peak_rate = None  # The peer's if there is one, once a row has measured it.

    def searches(self, feature):
        """Return those for warming up, and those to time."""
        warm_up = feature.searches(self._queries.warm_up)
        timed = feature.searches(self._queries.timed, excluding=warm_up)
        if not warm_up or not timed:
            sys.exit(f"too few of the queries suit this row: {feature.measure}")
        return warm_up, timed

    def lean_way(self, **changes):
        return Way(ours.async_client, self.peer and self.peer.searching)._replace(**changes)

    async def run(self, feature, way, seconds):
        warm_up, timed = self.searches(feature)
        has_peer = self.peer and timed[0].body
        # The check uses warm-up queries, so that the timed ones stay unseen.
        sample = warm_up[: _CHECKED_QUERIES // (10 if "limit" in timed[0].options else 1)]
        parts = [_in_batches(part, way.batch) for part in (sample, warm_up, timed)]

        async with way.ours(self.cluster) as target:
            sides = [_Side(target, *parts)]
            if has_peer:
                targets, prepared = zip(*map(way.peer, parts), strict=True)
                sides.append(_Side(targets[0], *prepared))
            answers = [await self._prepare(side, way) for side in sides]
            runs = await _take_turns(sides, way, seconds)
        if not has_peer:
            return Outcome(runs[0], None, None)

        if key := feature.compared:
            shared = overlap(*(_keys(each, key) for each in answers))
        else:
            counts = ours.count_matches(self.cluster, sample), await self.peer.count_matches(sample)
            shares = [min(pair) / max(pair) for pair in zip(*counts, strict=True) if any(pair)]
            shared = sum(shares) / max(len(shares), 1)
        return Outcome(*runs, shared)

    async def warm_ours(self):
        """Long enough to map the index's pages and for the coordinator to fetch its vocabulary."""
        async with ours.async_client(self.cluster) as target:
            await drivers.closed_loop(
                target, cycle(self.searches(TOP_TEN)[0]), _OUR_WARM_UP_SECONDS
            )

    async def warm_peer(self, features):
        """Let the JVM compile every kind of search, then keep the faster form of response."""
        seconds = self.options.warm_up
        progress(f"Warming OpenSearch up for {seconds:g} s")
        plain, *kinds = [self.searches(feature)[0] for feature in (TOP_TEN, *features)]
        target, whole = self.peer.searching(plain)
        others = [self.peer.searching(searches)[1] for searches in kinds if searches[0].body]
        others.append(self.peer.searching(plain, global_idf=True)[1])
        multi_target, multi = self.peer.multi_searching(_in_batches(plain, 50))
        self.peer.use_filter_path = True
        short = self.peer.searching(plain)[1]
        whole, short, multi, *others = map(cycle, (whole, short, multi, *others))

        # The kinds take turns, since the JVM drops compiled code that a new kind proves too
        # narrow. Plain searches, which most rows use, get half of the time.
        quarter, gains = seconds / _WARM_UP_ROUNDS / 4, []
        turn = 2 * quarter / (len(others) + 1)
        for _ in range(_WARM_UP_ROUNDS):
            await drivers.closed_loop(multi_target, multi, turn, in_flight=2)
            for load in others:
                await drivers.closed_loop(target, load, turn)
            runs = [await drivers.closed_loop(target, load, quarter) for load in (short, whole)]
            gains.append(runs[0].rate().value / runs[1].rate().value)
        late = gains[len(gains) // 2 :]
        self.peer.use_filter_path = sum(late) / len(late) > 1

    async def _prepare(self, side, way):
        answers = [await _result(side.target.ask(request)) for request in side.sample]
        await _result(way.drive(side.target, side.warm_up, self.options.row_warm_up))
        return answers


async def _take_turns(sides, way, seconds):
    """A shared machine's speed drifts within seconds, and short turns show both sides the same."""
    turns, runs = min(math.ceil(seconds / _TURN_SECONDS), len(sides[0].timed)), [[] for _ in sides]
    for turn in range(turns):
        for side, its_runs in zip(sides, runs, strict=True):
            share = side.timed[turn::turns]
            its_runs.append(await _result(way.drive(side.target, share, seconds / turns)))
    return [sum(rest, first) for first, *rest in runs]


def _in_batches(searches, size):
    """Only full batches, unless there is not one."""
    if not size:
        return searches
    return [searches[at : at + size] for at in range(0, max(len(searches) - size, 0) + 1, size)]


def _keys(answers, key):
    return [[document[key] for document in documents] for documents in answers]


async def _result(value):
    """Blocking and async callers go through the same steps."""
    return await value if inspect.isawaitable(value) else value
