"""Judges steps: against the goal, for a driver that held them back, and to steer a ramp."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ostraca_cli.loadtest.measures import Step
from ostraca_cli.loadtest.plan import Goal, Load, Plan

RAMP_STEPS = 24
_RAMP_PRECISION = 1.05
_LOWEST_RAMP_RATE = 1.0
_BUSY_CORE = 0.85  # Python runs one thread at a time, so a driver can use little more than a core.
_NOTICEABLE_LAG_MS = 2.0


def milliseconds(value: float) -> str:
    if math.isinf(value):
        return "failed"
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def misses(step: Step, goal: Goal) -> list[str]:
    """How a step falls short. Throughput is judged for a whole test, not here."""
    found = []
    failed = step.errors.total()
    if failed * 100 > goal.max_error_percent * step.requests:
        found.append(f"{failed:,} of {step.requests:,} requests failed")
    if not step.searches.answered:
        found.append("no search was answered")
    elif goal.p99_ms is not None and (p99 := step.searches.percentile_ms(99)) > goal.p99_ms:
        value = "a failed search" if math.isinf(p99) else f"{milliseconds(p99)} ms"
        found.append(f"p99 is {value}, and the goal is {goal.p99_ms:g} ms")
    return found


def next_ramp_load(steps: Sequence[Step], goal: Goal) -> Load | None:
    """Double until the goal is missed, then bisect between the best pass and the lowest miss."""
    met = max((step.load.rate for step in steps if not misses(step, goal)), default=0.0)
    missed = min((step.load.rate for step in steps if misses(step, goal)), default=math.inf)
    if len(steps) >= RAMP_STEPS or missed <= max(met * _RAMP_PRECISION, _LOWEST_RAMP_RATE):
        return None
    rate = met * 2 if math.isinf(missed) else (met + missed) / 2
    return Load(rate=max(float(f"{rate:.3g}"), _LOWEST_RAMP_RATE))


def driver_limit(step: Step) -> str | None:
    """The evidence, if any, that the driver and not the cluster set this step's figures."""
    if step.driver_cpu >= _BUSY_CORE:
        return f"a driver process used or waited for {step.driver_cpu:.0%} of a core"
    if step.send_lag.answered and step.searches.answered:
        lag = step.send_lag.percentile_ms(99)
        answered_p99 = step.searches.percentile_ms(
            99 * step.searches.answered / step.searches.requests
        )
        if lag > max(_NOTICEABLE_LAG_MS, answered_p99 / 2):
            return f"1% of requests left {milliseconds(lag)} ms late or more"
    return None


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    started: str
    documents: int
    shards: int
    queries: int
    steps: list[Step]
    interrupted: bool

    @property
    def best(self) -> Step | None:
        """The whole step with the highest throughput among those within the goal."""
        good = (s for s in self.steps if not s.cut_short and not misses(s, self.plan.goal))
        return max(good, key=lambda s: s.load.rate or s.throughput, default=None)

    @property
    def missed(self) -> list[str]:
        goal, best = self.plan.goal, self.best
        found = ["the test was interrupted"] if self.interrupted else []
        if not self.plan.ramp:
            found += [f"at {s.load}, {miss}" for s in self.steps for miss in misses(s, goal)]
        elif best is None:
            found.append("no rate was within the goal")
        if best and goal.min_throughput and best.throughput < goal.min_throughput:
            found.append(
                f"throughput is {best.throughput:,.1f}/s, and the goal is {goal.min_throughput:g}/s"
            )
        return found

    @property
    def warnings(self) -> list[str]:
        # Only the steps on either side of a ramp's answer bear on it.
        steps = self.steps
        if self.plan.ramp and (best := self.best):
            higher = (step for step in steps if step.load.rate >= best.load.rate)
            steps = sorted(higher, key=lambda step: step.load)[:2]
        return [
            f"at {step.load} the driver may be the bottleneck: {evidence}; "
            "add --processes, or drive from a machine with idle cores"
            for step in steps
            if (evidence := driver_limit(step))
        ]
