"""Seeded histories keep every invariant, and stop doing so when the decisions are broken."""

import os
from collections import Counter

import pytest

from simulation.history import History
from simulation.mutants import MUTANTS
from simulation.referee import Violation

HISTORIES = int(os.environ.get("OSTRACA_HISTORIES", 2000))

# How often each must happen in a thousand histories: about half of what does.
LEAST = {
    "acknowledged writes": 2500,
    "reads": 4000,
    "reads that settled first": 900,
    "retries answered from receipts": 500,
    "lost messages": 1400,
    "delayed messages": 1400,
    "repeated messages": 2800,
    "crashes": 300,
    "wiped disks": 70,
    "false outlooks": 600,
    "swaps lost to a rival": 250,
    "failovers": 200,
    "handovers": 350,
    "terms of restarted primaries": 50,
    "messages of deposed primaries": 60,
    "discards": 12,
    "evictions": 600,
    "admissions": 900,
    "fills from files": 500,
    "fills from the backlog": 200,
    "splits": 300,
    "joins": 100,
    "seals lifted": 100,
    "drains": 50,
    "joined servers": 100,
}


@pytest.mark.timeout(180 + HISTORIES // 4)
def test_every_history_keeps_the_invariants_and_rare_events_are_reached():
    counts = Counter()
    for seed in range(HISTORIES):
        counts.update(History(seed).run())
    print(f"{HISTORIES} histories:", dict(counts.most_common()))
    assert [each for each, least in LEAST.items() if counts[each] < least * HISTORIES / 1000] == []
    assert counts["wipes taken back"] < counts["wiped disks"] / 20


def test_a_seed_gives_the_same_history_again():
    def story(seed):
        lines = []
        return lines, History(seed, trace=lambda *facts: lines.append(facts)).run()

    assert all(story(seed) == story(seed) for seed in range(5))


@pytest.mark.parametrize("name", MUTANTS)
def test_a_deliberate_fault_is_caught(name, monkeypatch):
    breaks, *patch = MUTANTS[name]
    monkeypatch.setattr(*patch)
    broken = set()
    for seed in range(2000):
        try:
            History(seed).run()
        except Violation as violation:
            broken.add(violation.invariant)
        if breaks in broken:
            break
    assert breaks in broken
