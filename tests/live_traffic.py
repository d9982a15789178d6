"""A writer and a reader that keep an index busy while a test disturbs the cluster."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

from hand_driven import FIELDS, documents, stored
from ostraca import DeadlineExceeded, Unavailable
from processes import eventually
from reference import Reference, pairs

OUTAGE = (Unavailable, DeadlineExceeded)
QUERIES = ["w0 w4 w9", "w11"]
_IDS = 150


def settled(client, health="healthy", seconds=40):
    """Wait for that health, and return the one index's status."""

    def check():
        status = client.status()
        return status.indexes[0].health == health and status.indexes[0]

    return eventually(check, seconds, OUTAGE)


def holders(shard, *roles):
    return [copy.server for copy in shard.copies if copy.role in (roles or ("primary", "backup"))]


class Traffic:
    """No request may fail. Each write's count, and a read of it straight after, must be right."""

    def __init__(self, index, reads_from=None):
        self.index, self._reads_from = index, reads_from or index
        self.reference, self.rounds = Reference(FIELDS), 0
        self._rng = random.Random(0)
        self._add(documents(range(_IDS)))

    def __enter__(self):
        self._stop, self._pool = threading.Event(), ThreadPoolExecutor(2)
        self._running = [self._pool.submit(each) for each in (self._write, self._read)]
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._pool.shutdown()
        for each in self._running:
            each.result()

    def flows(self):
        """Wait for a few more writes."""
        goal = self.rounds + 5
        eventually(lambda: self.rounds >= goal or any(each.done() for each in self._running), 40)

    def check(self):
        """Often enough for every copy to have a turn."""
        assert len(found := stored(self.index)) == len(self.reference)
        assert all(self.reference.get(id) == doc for id, doc in found.items())
        for query in QUERIES:
            expected = self.reference.search(query, limit=_IDS)
            for _ in range(4):
                assert pairs(self._reads_from.search(query, limit=_IDS)) == expected

    def _add(self, docs):
        assert self.index.add(docs) == len(docs)
        self.reference.add(docs)

    def _write(self):
        while not self._stop.wait(0.01):
            ids = [str(each) for each in self._rng.sample(range(_IDS), 6)]
            self._add(documents(ids[:4], seed=self.rounds))
            assert self.index.delete(ids[4:]) == self.reference.delete(ids[4:])
            assert self._reads_from.get(ids[0]) == self.reference.get(ids[0])
            assert self._reads_from.count() == len(self.reference)
            self.rounds += 1

    def _read(self):
        while not self._stop.wait(0.01):
            results = self._reads_from.search("", limit=_IDS, count=True)
            assert len({hit.id for hit in results}) == len(results) == results.total
