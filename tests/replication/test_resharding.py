"""Changing the number of shards, copies or servers loses nothing and moves no score."""

import asyncio
import random
import time

import pytest

from hand_driven import FIELDS, documents, send, stored
from live_traffic import OUTAGE, Traffic, holders, settled
from ostraca import Client, InvalidRequest
from ostraca_coordinator import attempt
from ostraca_protos.ostraca_pb2 import DeleteRequest
from processes import Cluster, eventually
from reference import pairs


@pytest.fixture
def local(tiny, tmp_path):
    with Client.local(tmp_path, shards=3) as client:
        yield client


def test_any_layout_follows_any_other_under_writes(local, tmp_path):
    traffic = Traffic(local.create_index("docs", fields=FIELDS, shards=2))
    for shards, replicas in [(3, 1), (7, 2), (2, 3), (1, 1), (4, 2)]:
        with traffic:
            local.rebalance("docs", shards=shards, replicas=replicas)
            layout = settled(local).layout
            traffic.flows()
        assert [len(set(holders(shard))) for shard in layout] == [replicas] * shards
        traffic.check()
        eventually(lambda n=shards * replicas: len(list(tmp_path.glob("*/indexes/*/*"))) == n)


def test_a_new_goal_may_come_before_the_last_is_reached(local):
    traffic, rng = Traffic(local.create_index("docs", fields=FIELDS)), random.Random(1)
    with traffic:
        for _ in range(12):
            local.rebalance("docs", shards=rng.randint(1, 6), replicas=rng.randint(1, 3))
            time.sleep(rng.random() / 5)
        local.rebalance("docs", shards=2, replicas=1)
        assert settled(local).shards == 2
    traffic.check()


def test_cursors_scans_and_retries_outlive_the_shards_that_they_began_on(local):
    index = local.create_index("docs", fields=FIELDS, shards=2)
    index.add(documents(range(3000)))
    delete = DeleteRequest(index="docs", ids=map(str, range(40)), request_id=b"delete")
    assert send(local, "Delete", delete).count == 40
    index.add(documents(range(20)))
    before, ranking = stored(index), pairs(index.search("w3", limit=20))
    first, scan = index.search("w3", limit=10), index.scan()
    scanned = [next(scan)]
    for shards in (5, 1):
        local.rebalance("docs", shards=shards)
        settled(local)
        assert send(local, "Delete", delete).count == 40
        assert pairs(first) + pairs(index.search("w3", after=first.cursor)) == ranking
        assert stored(index) == before
    assert sorted(hit.id for hit in [*scanned, *scan]) == sorted(before)


def test_a_search_ends_on_its_snapshots_though_every_round_is_followed_by_a_reshard(
    local, monkeypatch
):
    index = local.create_index("docs", fields=FIELDS, shards=2)
    index.add(documents(range(300)))
    before = index.search("w3 w5", snippets=True, explain=True)
    index.add(documents([0]))  # The same again, so that the next search must gather.
    index.count()
    ask, layouts = attempt.Attempt.ask, iter([5, 1, 3])

    def change():
        index.delete([hit.id for hit in before])
        local.rebalance("docs", shards=next(layouts))
        settled(local)

    async def ask_and_change(self, calls):
        replies = await ask(self, calls)
        await asyncio.to_thread(change)
        return replies

    monkeypatch.setattr(attempt, "_PIN_SECONDS", 60)
    monkeypatch.setattr(attempt.Attempt, "ask", ask_and_change)
    during = index.search("w3 w5", snippets=True, explain=True)
    assert during == before and len(during) == 10 and next(layouts, None) is None
    assert [(hit.snippet, hit.explanation) for hit in during] == [
        (hit.snippet, hit.explanation) for hit in before
    ]


def test_a_drain_that_would_leave_too_few_servers_is_refused(local):
    local.create_index("docs", replicas=3)
    with pytest.raises(InvalidRequest, match="keeps 3 copies"):
        local.drain(local.status().servers[0].address)
    assert local.status().health == "healthy"


@pytest.mark.parametrize("replicas", [1, 2])
def test_a_crash_at_any_step_only_delays_it(tmp_path, replicas):
    rng = random.Random(replicas)
    with Cluster(tmp_path, 3) as servers, Client(servers.address) as client:
        traffic = Traffic(client.create_index("docs", fields=FIELDS, shards=2, replicas=replicas))
        victims = [servers.coordinator, *servers.shards]
        for shards, victim in zip((3, 5, 2, 4), victims, strict=True):
            client.rebalance("docs", shards=shards)
            time.sleep(rng.random() / 4)
            with victim.stopped():
                pass
            assert settled(client).shards == shards
            eventually(traffic.index.count, errors=OUTAGE)
            with traffic:
                traffic.flows()
            traffic.check()
