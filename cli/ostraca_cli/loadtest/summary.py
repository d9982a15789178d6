"""An outcome as sentences and tables, for the terminal and the HTML report alike, and as JSON."""

import math
from dataclasses import asdict
from typing import Any, NamedTuple

from ostraca_cli.loadtest.measures import Latencies, Step
from ostraca_cli.loadtest.plan import Goal
from ostraca_cli.loadtest.verdict import Outcome, driver_limit, milliseconds, misses
from ostraca_cli.terminal import counted, print_table, say

_PERCENTILES = {"p50": 50, "p90": 90, "p99": 99, "p99.9": 99.9, "max": 100}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[object]]  # Strings align left, and anything else right.


class _Milliseconds(NamedTuple):
    value: float

    def __str__(self) -> str:
        return milliseconds(self.value)


class _Rate(NamedTuple):
    value: float

    def __str__(self) -> str:
        return f"{self.value:,.1f}"


def in_order_of_load(outcome: Outcome) -> list[Step]:
    return sorted(outcome.steps, key=lambda step: step.load)


def setting(outcome: Outcome) -> list[str]:
    plan = outcome.plan
    source = "sampled from the index" if plan.query_file is None else f"from {plan.query_file}"
    writes = f", {plan.write_percent:g}% writes to a scratch index" if plan.write_percent else ""
    return [
        f"{plan.index} at {plan.server}: {counted(outcome.documents, 'document')} "
        f"in {counted(outcome.shards, 'shard')}",
        f"Distinct queries: {outcome.queries:,}, {source}; top {plan.limit} by {plan.scorer}",
        f"{plan.seconds:g} s a step, {counted(plan.processes, 'driver')}{writes}",
    ]


def conclusions(outcome: Outcome) -> list[str]:
    goal, lines = outcome.plan.goal, []
    if outcome.plan.ramp and (best := outcome.best):
        lines.append(f"Highest rate with p99 within {goal.p99_ms:g} ms: {best.load}")
    lines += [f"Missed: {miss}" for miss in outcome.missed]
    return lines or (["Goal met"] if goal != Goal() else [])


def tables(outcome: Outcome) -> list[Table]:
    steps = in_order_of_load(outcome)
    header = ["load", "answers/s", "requests", "errors", *_PERCENTILES]
    searches = [
        [*_row(step, step.searches), "missed" if misses(step, outcome.plan.goal) else "met"]
        for step in steps
    ]
    writes = [_row(step, step.writes) for step in steps if step.writes.requests]
    errors: list[list[object]] = [
        [str(step.load), kind, count, step.examples[kind]]
        for step in steps
        for kind, count in step.errors.most_common()
    ]
    found = [
        Table("Searches (latency in ms)", [*header, "goal"], searches),
        Table("Writes (latency in ms)", header, writes),
        Table("Errors", ["load", "kind", "count", "example"], errors),
    ]
    return [table for table in found if table.rows]


def _row(step: Step, latencies: Latencies) -> list[object]:
    times = [_Milliseconds(each) if latencies.requests else "-" for each in _times(latencies)]
    rate = _Rate(step.per_second(latencies))
    return [str(step.load), rate, latencies.requests, latencies.failed, *times]


def _times(latencies: Latencies) -> list[float]:
    return latencies.percentiles_ms(list(_PERCENTILES.values()))


def print_outcome(outcome: Outcome) -> None:
    for line in setting(outcome):
        say(line)
    for table in tables(outcome):
        say("")
        say(table.title)
        print_table(table.header, table.rows)
    if lines := conclusions(outcome):
        for line in ("", *lines):
            say(line)


def as_json(outcome: Outcome) -> dict[str, Any]:
    plan, best = outcome.plan, outcome.best
    settings = {key: value for key, value in asdict(plan).items() if key not in ("loads", "index")}
    return {
        "index": plan.index,
        "started": outcome.started,
        "documents": outcome.documents,
        "shards": outcome.shards,
        "distinct_queries": outcome.queries,
        "settings": settings,
        "steps": [_step_json(step, plan.goal) for step in outcome.steps],
        "highest_rate": best.load.rate if plan.ramp and best else None,
        "interrupted": outcome.interrupted,
        "passed": not outcome.missed,
        "missed": outcome.missed,
        "warnings": outcome.warnings,
    }


def _step_json(step: Step, goal: Goal) -> dict[str, Any]:
    lag = step.send_lag
    return {
        "concurrency": step.load.concurrency or None,
        "rate": step.load.rate or None,
        "seconds": round(step.seconds, 3),
        "throughput": round(step.throughput, 2),
        "searches": _latencies_json(step, step.searches),
        "writes": _latencies_json(step, step.writes),
        "error_examples": step.examples,
        "missed": misses(step, goal),
        "driver": {
            "cpu": round(step.driver_cpu, 2),
            "send_lag_p99_ms": lag.percentile_ms(99) if lag.requests else None,
            "bottleneck": driver_limit(step) is not None,
        },
    }


def _latencies_json(step: Step, latencies: Latencies) -> dict[str, Any] | None:
    if not latencies.requests:
        return None
    # Not null, which jq and JavaScript both take as less than any goal.
    times = ["failed" if math.isinf(each) else each for each in _times(latencies)]
    return {
        "requests": latencies.requests,
        "answered": latencies.answered,
        "throughput": round(step.per_second(latencies), 2),
        "errors": dict(latencies.errors),
        "latency_ms": dict(zip(_PERCENTILES, times, strict=True)),
    }
