"""Whatever has happened to an index, it answers as a fresh one of its live documents would."""

import random
import threading

import pytest

from hand_driven import FIELDS, WORDS, HandDriven, document, documents, stored
from ostraca import Not, Range
from ostraca_shard import shard as shard_module
from reference import Reference, pairs

IDS = range(60)
SCORERS = ["bm25", "tfidf", "tfidf-unnormalized", "tfidf-linear"]


class History:
    def __init__(self, monkeypatch, cluster, shards, seed):
        self.cluster, self.draw = cluster, random.Random(seed)
        self.reference = Reference(FIELDS)
        self.interrupted_merges = 0
        self._merging_thread = None
        cluster.client.create_index("docs", fields=FIELDS, shards=shards)
        merge_segments = shard_module.merge_segments

        def merge_then_write(*arguments):
            merged = merge_segments(*arguments)
            if self._merging_thread is threading.current_thread():
                self.interrupted_merges += 1
                self.delete_by_id()
                self.add()
            return merged

        monkeypatch.setattr(shard_module, "merge_segments", merge_then_write)

    @property
    def index(self):
        return self.cluster.client.index("docs")

    def some_ids(self, most):
        return self.draw.choices(IDS, k=self.draw.randint(1, most))

    def add(self):
        docs = [document(id, self.draw.random()) for id in self.some_ids(25)]
        assert self.index.add(docs) == self.reference.add(docs)

    def add_some_keys(self):
        key = self.draw.choice(list(FIELDS))
        whole = documents(self.some_ids(8), self.draw.random())
        docs = [{"id": doc["id"], key: doc[key]} for doc in whole]
        assert self.index.add(docs, merge=True) == self.reference.add(docs, merge=True)

    def delete_by_id(self):
        ids = self.some_ids(10)
        assert self.index.delete(ids) == self.reference.delete(ids)

    def delete_by_filter(self):
        rank = self.draw.randrange(6)
        where = {"rank": self.draw.choice([rank, Range(gte=rank), Not(Range(lte=rank))])}
        assert self.index.delete(where=where) == self.reference.delete(where=where)

    def merge_under_writes(self):
        self._merging_thread = threading.current_thread()
        self.cluster.merge()
        self._merging_thread = None

    def restart(self):
        self.cluster.restart(flush=self.draw.random() < 0.3)

    def step(self):
        weights = {
            self.add: 6,
            self.add_some_keys: 2,
            self.delete_by_id: 2,
            self.delete_by_filter: 1,
            self.cluster.flush: 4,
            self.cluster.merge: 1,
            self.merge_under_writes: 2,
            self.restart: 2,
        }
        self.draw.choices(list(weights), list(weights.values()))[0]()

    def check(self):
        reference, draw = self.reference, self.draw
        assert stored(self.index) == {str(id): doc for id in IDS if (doc := reference.get(id))}
        for scorer in SCORERS:
            query = " ".join(draw.sample(WORDS, draw.randint(1, 4)))
            options = {"scorer": scorer, "limit": draw.choice([1, 5, 100])}
            assert pairs(self.index.search(query, **options)) == reference.search(query, **options)
        word = draw.choice(WORDS)
        assert self.index.term(word).df == reference.count(word)


@pytest.mark.parametrize(("servers", "shards"), [(1, 1), (1, 3), (2, 2), (3, 7)])
def test_any_history_equals_a_fresh_reference(monkeypatch, tmp_path, servers, shards):
    with HandDriven(monkeypatch, tmp_path, servers) as cluster:
        history = History(monkeypatch, cluster, shards, seed=shards)
        for _ in range(80):
            history.step()
            history.check()
        assert history.interrupted_merges
