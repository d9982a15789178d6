import math
import pickle
import random

import pytest

from load_steps import outcome_of, step_of
from ostraca_cli.loadtest.plan import Goal
from ostraca_cli.loadtest.summary import as_json
from ostraca_cli.loadtest.verdict import driver_limit, misses, next_ramp_load


@pytest.mark.parametrize(("answers", "failures"), [(1, 0), (7, 0), (2000, 0), (2000, 9), (3, 50)])
def test_percentiles_of_merged_drivers_equal_a_sorted_list_with_failures_last(answers, failures):
    chance = random.Random(answers)
    times = [1 + chance.lognormvariate(2, 2) for _ in range(answers)]
    merged = step_of([])
    for part in (step_of(times[::2], failures), step_of(times[1::2]), step_of([])):
        merged.add(pickle.loads(pickle.dumps(part)))
    ranked = sorted(times) + [math.inf] * failures
    for permille in (500, 900, 990, 999, 1000):
        expected = ranked[-(-permille * len(ranked) // 1000) - 1]
        assert merged.searches.percentile_ms(permille / 10) == pytest.approx(expected, rel=2e-3)


def test_allowing_errors_does_not_excuse_them_from_the_p99_goal():
    goal = Goal(p99_ms=10, max_error_percent=100)
    assert not misses(step_of([1] * 99, failures=1), goal)
    assert misses(step_of([1] * 98, failures=2), goal)
    assert misses(step_of([], failures=2), Goal(max_error_percent=100))
    assert misses(step_of([1] * 999, failures=1), Goal())


def test_json_spells_out_a_percentile_that_failed():
    searches = as_json(outcome_of([step_of([1] * 95, failures=5)]))["steps"][0]["searches"]
    assert searches["errors"] == {"Overloaded": 5}
    assert searches["throughput"] == 95
    assert (searches["latency_ms"]["p90"], searches["latency_ms"]["p99"]) == (1, "failed")


def test_a_throughput_goal():
    assert not outcome_of([step_of([1] * 50)], goal=Goal(min_throughput=50)).missed
    assert outcome_of([step_of([1] * 49)], goal=Goal(min_throughput=50)).missed


@pytest.mark.parametrize("capacity", [0, 3, 99, 100, 7300, 400_000])
def test_a_ramp_ends_within_five_percent_below_the_capacity(capacity):
    goal, steps, rate = Goal(p99_ms=10), [], 100
    while rate:
        steps.append(step_of([1 if rate <= capacity else 50], rate=rate))
        rate = (load := next_ramp_load(steps, goal)) and load.rate
    outcome = outcome_of(steps, ramp=True, goal=goal)
    assert capacity / 1.05 <= (as_json(outcome)["highest_rate"] or 0) <= capacity
    assert bool(outcome.missed) == (capacity == 0)


def test_a_driver_is_blamed_only_when_busy_or_late():
    busy, late, slow_server = step_of([1]), step_of([30]), step_of([900])
    busy.driver_cpu = 0.97
    late.send_lag.record(0.025)
    slow_server.send_lag.record(0.025)
    assert "97% of a core" in outcome_of([busy]).warnings[0]
    assert "late" in driver_limit(late)
    assert driver_limit(slow_server) is None
