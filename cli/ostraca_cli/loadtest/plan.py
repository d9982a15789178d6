"""What a load test is asked to do."""

from dataclasses import dataclass
from typing import NamedTuple


class Load(NamedTuple):
    """Either callers that each wait for an answer, or arrivals that wait for nothing."""

    concurrency: int = 0
    rate: float = 0.0

    def __str__(self) -> str:
        return f"{round(self.rate, 2):,.10g}/s" if self.rate else f"{self.concurrency:,} in flight"


@dataclass(frozen=True)
class Goal:
    p99_ms: float | None = None
    min_throughput: float | None = None
    max_error_percent: float = 0.0


@dataclass(frozen=True)
class Plan:
    server: str
    index: str
    query_file: str | None
    loads: list[Load]  # A ramp has one: where it starts.
    ramp: bool
    goal: Goal
    seconds: float  # Of each step.
    warmup_seconds: float
    timeout_seconds: float
    max_in_flight: int
    write_percent: float
    processes: int
    scorer: str
    limit: int
    operators: bool
    seed: int
