"""Made-up plans and steps, for testing the load tester without a cluster."""

from dataclasses import replace

from ostraca_cli.loadtest.measures import Step
from ostraca_cli.loadtest.plan import Goal, Load, Plan
from ostraca_cli.loadtest.verdict import Outcome

PLAN = Plan(
    server="127.0.0.1:7400",
    index="books",
    query_file=None,
    loads=[Load(rate=100)],
    ramp=False,
    goal=Goal(),
    seconds=1,
    warmup_seconds=0,
    timeout_seconds=5,
    max_in_flight=10_000,
    write_percent=0,
    processes=1,
    scorer="bm25",
    limit=10,
    operators=True,
    seed=0,
)


def step_of(milliseconds, failures=0, rate=100, message="too busy"):
    step = Step(Load(rate=rate), 1, seconds=1)
    for number, each in enumerate(milliseconds):
        step.answer(False, number / len(milliseconds), each / 1000)
    step.fail(False, 0.5, "Overloaded", message, failures)
    return step


def outcome_of(steps, **changes):
    return Outcome(replace(PLAN, **changes), "2030-01-01T00:00:00+00:00", 5, 2, 9, steps, False)
