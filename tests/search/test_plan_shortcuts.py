import random

import pytest

from ostraca import Analyzer
from ostraca_core.analysis.analyzer import analysis_for
from ostraca_core.query.plan import plan_parsed, plan_simple

WORDS = [
    "fox",
    "Foxes",
    "the",
    "a",
    "AND",
    "OR",
    "NOT",
    "ANDY",
    "42",
    "c++",
    "x-y",
    "缓存",
    "b*",
    "",
]
SHAPES = [" AND ".join, lambda words: "+" + " +".join(words), lambda words: f'"{" ".join(words)}"']


@pytest.mark.parametrize("analyzer", [Analyzer("english"), Analyzer(None, ["the"], 2)])
def test_a_shortcut_gives_the_parsers_plan(analyzer):
    chance, analysis, taken = random.Random(1), analysis_for(analyzer), 0
    for _ in range(5000):
        text = chance.choice(SHAPES)(chance.choices(WORDS, k=chance.randint(1, 4)))
        if quick := plan_simple(text, analysis):
            taken += 1
            slow = plan_parsed(text, analysis, lambda _: True, chance.random() < 0.5)
            assert (list(quick.boosts), quick) == (list(slow.boosts), slow), text
    assert taken > 500
