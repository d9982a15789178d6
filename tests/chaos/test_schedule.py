import random

import pytest

from chaos import schedule
from chaos.faults import Faults

EVERY_FAULT = {name for name in vars(Faults) if not name.startswith("_")}


def kinds_in(episodes):
    return {name for episode in episodes for name in episode.faults}


def random_episodes(seed):
    rng = random.Random(seed)
    return [schedule.random_episode(rng, with_etcd=True) for _ in range(300)]


def test_the_short_run_meets_every_fault():
    assert kinds_in(schedule.tour(with_etcd=False) + schedule.tour(with_etcd=True)) == EVERY_FAULT


@pytest.mark.parametrize("seed", range(3))
def test_a_seed_fixes_a_long_run_that_meets_every_fault(seed):
    assert random_episodes(seed) == random_episodes(seed) != random_episodes(seed + 1)
    assert kinds_in(random_episodes(seed)) == EVERY_FAULT
