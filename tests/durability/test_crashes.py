"""kill -9 at random under writes. OSTRACA_KILLS says how often; `make crash-test` does 200."""

import itertools
import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hand_driven import FIELDS, document, documents, stored
from ostraca import Client, DeadlineExceeded, Unavailable
from processes import Cluster, eventually
from reference import Reference, pairs

KILLS = int(os.environ.get("OSTRACA_KILLS", "6"))
OUTAGE = (Unavailable, DeadlineExceeded)


class Writer:
    """Writes ids of its own, and knows what each may hold: more than one thing after an error."""

    def __init__(self, name, index):
        self.draw, self.index = random.Random(name), index
        self.possible = {f"{name}-{number}": [None] for number in range(150)}
        self.acknowledged = 0

    def run(self, stop):
        for version in itertools.count(self.draw.getrandbits(48)):
            if stop.is_set():
                return
            ids = self.draw.sample(list(self.possible), self.draw.choice([1, 1, 5, 30]))
            deleting = self.draw.random() < 0.3
            docs = [None if deleting else document(id) | {"version": version} for id in ids]
            try:
                self.index.delete(ids) if deleting else self.index.add(docs)
            except OUTAGE:
                for id, doc in zip(ids, docs, strict=True):
                    self.possible[id].append(doc)
                stop.wait(0.02)
            else:
                self.possible.update((id, [doc]) for id, doc in zip(ids, docs, strict=True))
                self.acknowledged += 1


@pytest.mark.timeout(120 + 10 * KILLS)
def test_random_kills_lose_no_acknowledged_write_and_revive_no_deleted_one(
    monkeypatch, tmp_path, tiny
):
    # A client that retried for long would only repeat, after the restart, what had been lost.
    monkeypatch.setattr("ostraca._transport._RETRY_SECONDS", 0.05)
    draw = random.Random(0)
    with Cluster(tmp_path, 2) as cluster, Client(cluster.address) as client:
        index = client.create_index("docs", fields=FIELDS, shards=3)
        writers = [Writer(name, index) for name in "abc"]
        servers = [*cluster.shards, cluster.coordinator]
        for victim in (servers + draw.choices(servers, k=KILLS))[:KILLS]:
            stop = threading.Event()
            before = sum(writer.acknowledged for writer in writers)
            with ThreadPoolExecutor(len(writers)) as pool:
                running = [pool.submit(writer.run, stop) for writer in writers]
                try:
                    eventually(lambda n=before: sum(each.acknowledged for each in writers) > n)
                    time.sleep(draw.uniform(0, 0.3))
                    victim.kill()
                finally:
                    stop.set()  # So that no later write covers up a lost one.
                victim.start()
            for each in running:
                each.result()
            found = eventually(lambda: [stored(index)], errors=OUTAGE)[0]
            for writer in writers:
                assert [
                    id for id, docs in writer.possible.items() if found.get(id) not in docs
                ] == []
        reference = Reference(FIELDS)
        reference.add(stored(index).values())
        assert pairs(index.search("w1 w5", limit=500)) == reference.search("w1 w5", limit=500)
        print(f"{KILLS} kills, {sum(each.acknowledged for each in writers)} acknowledged writes")


def test_add_12_delete_8_kill_and_set_the_clock_back(tmp_path):
    with Cluster(tmp_path, 1) as cluster, Client(cluster.address) as client:
        index = client.create_index("docs")
        index.add(documents(range(12)))
        index.delete(range(8))
        with cluster.coordinator.stopped(), cluster.shards[0].stopped():
            next_year = time.time() + 365 * 86_400
            for path in tmp_path.rglob("*"):
                os.utime(path, (next_year, next_year))
        assert eventually(index.count, errors=OUTAGE) == 4
