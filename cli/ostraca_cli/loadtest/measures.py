"""What drivers count during a step, and how the counts of several add up."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from hdrh.histogram import HdrHistogram

from ostraca_cli.loadtest.plan import Load

DROPPED = "Dropped"
_LONGEST_MICROSECONDS = 86_400 * 10**6
_SLICES = 100


class Latencies:
    """Times to three digits. A failure ranks as slower than any answer, so it flatters nothing."""

    def __init__(self) -> None:
        self._histogram = HdrHistogram(1, _LONGEST_MICROSECONDS, 3)
        self.errors: Counter[str] = Counter()

    @property
    def answered(self) -> int:
        return int(self._histogram.total_count)

    @property
    def failed(self) -> int:
        return self.errors.total()

    @property
    def requests(self) -> int:
        return self.answered + self.failed

    def record(self, seconds: float) -> None:
        self._histogram.record_value(min(max(round(seconds * 1e6), 1), _LONGEST_MICROSECONDS))

    def add(self, other: Latencies) -> None:
        self._histogram.add(other._histogram)
        self.errors += other.errors

    def percentiles_ms(self, percents: Sequence[float]) -> list[float]:
        """Over all requests, by nearest rank. Infinite where that rank is a failure's."""
        ranks = [max(1, math.ceil(round(each * self.requests / 100, 6))) for each in percents]
        among_answers = {r: min(100, 100 * r / self.answered) for r in ranks if r <= self.answered}
        values = self._histogram.get_percentile_to_value_dict(among_answers.values())
        return [values[among_answers[r]] / 1000 if r in among_answers else math.inf for r in ranks]

    def percentile_ms(self, percent: float) -> float:
        return self.percentiles_ms([percent])[0]

    def __getstate__(self) -> tuple[bytes, Counter[str]]:
        return self._histogram.encode(), self.errors

    def __setstate__(self, state: tuple[Any, Counter[str]]) -> None:
        self._histogram, self.errors = HdrHistogram.decode(state[0]), state[1]


@dataclass
class Step:
    """The outcome of one load. Times are seconds from the step's start."""

    load: Load
    planned_seconds: float
    seconds: float = 0.0  # Until the last answer, so that a backlog lowers the throughput.
    searches: Latencies = field(default_factory=Latencies)
    writes: Latencies = field(default_factory=Latencies)
    send_lag: Latencies = field(default_factory=Latencies)
    driver_cpu: float = 0.0  # The cores that the busiest driver used or waited for.
    examples: dict[str, str] = field(default_factory=dict)  # A message for each kind of error.
    slowest: dict[int, float] = field(default_factory=dict)  # By slice of the step.
    cut_short: bool = False

    @property
    def requests(self) -> int:
        return self.searches.requests + self.writes.requests

    @property
    def errors(self) -> Counter[str]:
        return self.searches.errors + self.writes.errors

    @property
    def throughput(self) -> float:
        return self.per_second(self.searches) + self.per_second(self.writes)

    def per_second(self, latencies: Latencies) -> float:
        return latencies.answered / self.seconds if self.seconds else 0.0

    def answer(self, is_write: bool, due: float, seconds: float) -> None:
        (self.writes if is_write else self.searches).record(seconds)
        self._note(self._slice_at(due), seconds)

    def fail(self, is_write: bool, due: float, kind: str, message: str, count: int = 1) -> None:
        if count:
            (self.writes if is_write else self.searches).errors[kind] += count
            self.examples.setdefault(kind, message)
            self._note(self._slice_at(due), math.inf)

    def add(self, other: Step) -> None:
        self.searches.add(other.searches)
        self.writes.add(other.writes)
        self.send_lag.add(other.send_lag)
        self.seconds = max(self.seconds, other.seconds)
        self.driver_cpu = max(self.driver_cpu, other.driver_cpu)
        self.examples = other.examples | self.examples
        self.cut_short |= other.cut_short
        for number, seconds in other.slowest.items():
            self._note(number, seconds)

    def timeline(self) -> list[tuple[float, float]]:
        """Each slice's start in seconds, and the slowest request then due, in milliseconds."""
        width = self.planned_seconds / _SLICES
        return [(number * width, 1000 * worst) for number, worst in sorted(self.slowest.items())]

    def _slice_at(self, due: float) -> int:
        return min(int(due / self.planned_seconds * _SLICES), _SLICES - 1)

    def _note(self, number: int, seconds: float) -> None:
        if seconds > self.slowest.get(number, 0.0):
            self.slowest[number] = seconds
