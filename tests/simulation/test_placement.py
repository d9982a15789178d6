"""Where copies go: apart, evenly, and with little movement."""

import sys
from collections import Counter
from random import Random

import pytest

from ostraca_coordinator import cluster_map
from ostraca_coordinator.steering.outlook import Outlook
from ostraca_coordinator.steering.resharding import is_at_rest
from ostraca_coordinator.steering.steer import steer, usable_servers
from ostraca_core import limits
from ostraca_core.schema import Schema
from ostraca_protos.cluster_pb2 import ClusterMap, Wish
from ostraca_protos.ostraca_pb2 import CreateIndexRequest, RebalanceRequest

SCHEMA = Schema.declare(None, "plain").to_wire()


class Layout:
    """A map whose servers do at once whatever it asks."""

    def __init__(self, zones):
        self.map, self.gone = ClusterMap(version=1), frozenset()
        self.join(zones)

    def join(self, zones):
        for zone in zones:
            name = f"s{len(self.map.servers)}"
            cluster_map.note_server(self.map, name, name, zone)

    @property
    def up(self):
        return frozenset(each.id for each in self.map.servers) - self.gone

    def create(self, shards, replicas, name="first"):
        request = CreateIndexRequest(index=name, schema=SCHEMA, shards=shards, replicas=replicas)
        cluster_map.create_index(self.map, request, usable_servers(self.map, self.up))

    def rebalance(self, **sizes):
        request = RebalanceRequest(index="first", **sizes)
        cluster_map.rebalance(self.map, request, usable_servers(self.map, self.up))

    def steer(self):
        wishes = {server: [] for server in self.up}
        for index in self.map.indexes:
            for shard in index.shards:
                about = {"index": index.id, "shard": shard.id, "term": shard.term}
                for joiner in shard.joining:
                    wish = Wish(kind=Wish.ADMIT, server=joiner.server, since=joiner.since, **about)
                    wishes[shard.copies[0]].append(wish)
                if shard.sealed:
                    wish = Wish(kind=Wish.RESHAPE, since=shard.sealed, **about)
                    wishes[shard.copies[0]].append(wish)
        stored = dict.fromkeys(self.up, self.map.version)
        self.map.version += 1
        steer(self.map, Outlook(self.up, self.gone, self.gone, stored, wishes))
        cluster_map.forget_finished_drops(self.map, stored)

    def settle(self):
        for _ in range(200):
            self.steer()
            if all(map(is_at_rest, self.map.indexes)):
                return
        pytest.fail("the goals were not reached")

    @property
    def goals(self):
        return [goal.servers[:] for index in self.map.indexes for goal in index.goals]

    def copies(self):
        return {(at, server) for at, servers in enumerate(self.goals) for server in servers}

    def spread(self, primaries=False):
        """How many more the fullest server has than the emptiest."""
        held = Counter(each for on in self.goals for each in (on[:1] if primaries else on))
        counts = [held[server] for server in usable_servers(self.map, self.up)]
        return max(counts) - min(counts)

    def are_zones_apart(self):
        zones = {each.id: each.zone for each in self.map.servers}
        usable = {zones[each] for each in usable_servers(self.map, self.up)}
        return all(
            len(set(on)) == len(on)
            and len({zones[each] for each in on}) == min(len(on), len(usable))
            for on in self.goals
        )


def random_layouts(zone_names, most_replicas=3):
    for seed in range(60):
        random = Random(seed)
        layout = Layout(random.choices(zone_names, k=random.randint(most_replicas + 1, 9)))
        layout.create(random.randint(1, 24), random.randint(1, most_replicas))
        yield layout, random


def calls_made(work):
    """Work counted in function calls, which a busy machine does not change."""
    calls = Counter()
    sys.setprofile(lambda _frame, event, _argument: calls.update([event]))
    try:
        work()
    finally:
        sys.setprofile(None)
    return calls["call"] + calls["c_call"]


def test_copies_are_in_as_many_zones_as_can_be_through_every_change():
    for layout, random in random_layouts("abc"):
        assert layout.are_zones_apart()
        layout.join(random.choices("abcd", k=2))
        layout.rebalance(shards=random.randint(1, 24), replicas=random.randint(1, 4))
        layout.settle()
        assert layout.are_zones_apart()
        cluster_map.drain_server(layout.map, "s0")
        layout.settle()
        assert layout.are_zones_apart()


def test_copies_and_primaries_are_even_after_any_rebalance():
    for layout, random in random_layouts([""]):
        assert layout.spread() <= 1 and layout.spread(primaries=True) <= 2
        layout.join([""] * random.randint(0, 3))
        layout.rebalance(shards=random.randint(1, 24), replicas=random.randint(1, 3))
        assert layout.spread() <= 1 and layout.spread(primaries=True) <= 2


def test_servers_of_equal_zones_are_even():
    for shards in range(1, 25):
        layout = Layout("abcabc")
        layout.create(shards, replicas=2)
        assert layout.spread() <= 1 and layout.are_zones_apart()


def test_a_second_rebalance_moves_no_copy_and_no_primary():
    for layout, _ in random_layouts("abc"):
        before = layout.copies(), [on[0] for on in layout.goals]
        layout.rebalance()
        assert (layout.copies(), [on[0] for on in layout.goals]) == before


def test_a_new_server_takes_its_share_and_nothing_else_moves():
    for layout, _ in random_layouts([""]):
        before, newcomer = layout.copies(), f"s{len(layout.up)}"
        layout.join([""])
        layout.rebalance()
        assert [server for _, server in layout.copies() - before] == [newcomer] * (
            len(before) // len(layout.up)
        )


@pytest.mark.parametrize("is_drained", [True, False])
def test_only_the_copies_of_a_server_that_leaves_move(is_drained):
    for layout, _ in random_layouts("abc"):
        before = layout.copies()
        if is_drained:
            cluster_map.drain_server(layout.map, "s0")
        elif len(layout.goals[0]) > 1:
            layout.gone = frozenset(["s0"])
        else:
            continue
        layout.settle()
        assert before - layout.copies() == {each for each in before if each[1] == "s0"}
        assert len(layout.copies()) == len(before)


def test_doubling_the_shards_copies_nothing():
    layout = Layout("abcabc")
    layout.create(shards=6, replicas=2)
    before = layout.goals
    layout.rebalance(shards=12)
    assert layout.goals == [on for on in before for _ in range(2)]


def test_the_most_shards_are_planned_with_work_in_proportion():
    def grow(shards):
        layout = Layout("abc" * 8)
        layout.create(shards=1, replicas=3)
        calls = calls_made(lambda: layout.rebalance(shards=shards))
        assert layout.spread() <= 1 and layout.are_zones_apart()
        return calls

    assert grow(limits.SHARDS) < 1.5 * 8 * grow(limits.SHARDS // 8)


def test_the_most_shards_are_reached_and_left_again():
    layout = Layout("abc")
    layout.create(shards=1000, replicas=3)
    for shards in (limits.SHARDS, 1):
        layout.rebalance(shards=shards)
        layout.settle()
        assert len(layout.map.indexes[0].shards) == shards


def test_the_most_indexes_are_even_and_lose_a_server_with_work_in_proportion():
    layout, calls = Layout([""] * 8), []
    for indexes in (limits.INDEXES // 8, limits.INDEXES):
        for number in range(len(layout.map.indexes), indexes):
            layout.create(shards=1, replicas=2, name=f"index{number}")
        assert layout.spread() <= 1 and layout.spread(primaries=True) <= 2
        bereft = Layout([])
        bereft.map.CopyFrom(layout.map)
        bereft.gone = frozenset(["s0"])
        calls.append(calls_made(bereft.steer))
        assert bereft.spread() <= indexes // 20 + 1
    assert calls[1] < 1.5 * 8 * calls[0]
