"""Too much work is refused, and what was taken is finished."""

import asyncio
import threading
import time

import pytest

from ostraca import AsyncClient, DeadlineExceeded, InvalidRequest, Overloaded
from ostraca_coordinator import lanes
from ostraca_shard.read_pool import ReadPool


def test_a_lane_batches_what_waits_and_refuses_only_while_its_queue_is_old(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(lanes, "monotonic", lambda: clock[0])
    monkeypatch.setattr(lanes, "_STALLED_SECONDS", 60)

    async def run():
        gate, batches = asyncio.Event(), []

        def start(items):
            batches.append(items)
            return asyncio.create_task(gate.wait())

        lane = lanes.Lanes(start, lambda: False)
        for number in range(1000):
            assert not lane.is_full("key", 30)
            lane.add("key", number, 1)
        while len(batches) < 6:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.05)
        assert list(map(len, batches)) == [4] * 6
        clock[0] = 0.4
        assert (lane.is_full("key", 30), lane.is_full("other", 30)) == (False, False)
        clock[0] = 0.6
        assert (lane.is_full("key", 30), lane.is_full("other", 30)) == (True, False)
        gate.set()
        while sum(map(len, batches)) < 1000:
            await asyncio.sleep(0.01)
        assert [number for batch in batches for number in batch] == list(range(1000))
        assert max(map(len, batches)) == 64
        assert not lane.is_full("key", 30)

    asyncio.run(run())


def test_a_read_pool_refuses_behind_an_old_queue_and_drops_late_work():
    async def run():
        pool, gate, ran = ReadPool(1, "test"), threading.Event(), []
        first = asyncio.create_task(pool.run(gate.wait, 30))
        late = asyncio.create_task(pool.run(lambda: ran.append(1), 0.05))
        await asyncio.sleep(0.1)
        with pytest.raises(Overloaded):
            await pool.run(time.time, 0.2)
        gate.set()
        assert await first
        with pytest.raises(DeadlineExceeded):
            await late
        assert not ran
        assert await pool.run(lambda: 7, 30) == 7
        pool.close()

    asyncio.run(run())


def test_a_burst_is_answered_in_full_and_one_mistake_fails_alone(client, cluster):
    client.create_index("burst").add({"id": n, "text": f"w{n} 缓存"} for n in range(500))
    nested = "(" * 65 + "w1" + ")" * 65

    async def run():
        async with AsyncClient(cluster.address) as connected:
            index = connected.index("burst")
            queries = [nested if n == 77 else f"w{n}" for n in range(500)]
            return await asyncio.gather(*map(index.search, queries), return_exceptions=True)

    answers = asyncio.run(run())
    assert isinstance(answers.pop(77), InvalidRequest)
    assert [[hit.id for hit in each] for each in answers] == [
        [str(n)] for n in range(500) if n != 77
    ]
