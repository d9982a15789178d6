"""An embedded cluster whose shards flush, merge and restart when a test says so."""

import json
import random

from ostraca import Client, Number, Text
from ostraca_shard import holdings
from ostraca_shard.shard import Shard

FIELDS = {"title": Text(weight=2), "body": Text(), "rank": Number()}
WORDS = [f"w{number}" for number in range(12)]


def document(id, seed=0):
    draw = random.Random(f"{id} {seed}")
    body = " ".join(draw.choices(WORDS, range(len(WORDS), 0, -1), k=draw.randint(0, 14)))
    return {"id": str(id), "title": draw.choice(WORDS), "body": body, "rank": draw.randrange(6)}


def documents(ids, seed=0):
    return [document(id, seed) for id in ids]


def stored(index):
    hits = list(index.scan())
    assert len({hit.id for hit in hits}) == len(hits), "a document is there twice"
    return {hit.id: hit.doc for hit in hits}


def everything(client):
    return {name: stored(client.index(name)) for name in client.list_indexes()}


def send(client, method, request):
    """Make one call as it is, with none of the client's request ids or retries."""
    outcome = client._transport.send(method, request).wait()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


class HandDriven:
    def __init__(self, monkeypatch, root, servers=1):
        self.root, self._servers = root, servers
        self._opened = opened = []
        tuning = {"block_shift": 2, "window": 16, "idle_seconds": 1e6}
        monkeypatch.setenv("OSTRACA_TUNING", json.dumps(tuning))

        class Noted(Shard):
            def __init__(self, *arguments):
                super().__init__(*arguments)
                opened.append(self)

        monkeypatch.setattr(holdings, "Shard", Noted)
        self.client = Client.local(root, servers)

    @property
    def shards(self):
        self.client.list_indexes()  # The cluster starts on first use.
        return list(self._opened)

    def flush(self):
        for shard in self.shards:
            shard.flush()

    def merge(self):
        for shard in self.shards:
            shard.merge_files(idle=True)

    def stop(self, flush=True):
        for shard in () if flush else self._opened:
            shard.flush = lambda: None
        self.client.close()
        self._opened.clear()

    def restart(self, flush=True):
        self.stop(flush)
        self.client = Client.local(self.root, self._servers)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


def life_story(cluster):
    """Yield each kind of step that writes to disk, with what the cluster holds after it."""
    model = {}

    def create(name):
        model[name] = {}
        return lambda: cluster.client.create_index(name, fields=FIELDS)

    def add(name, ids, seed=0):
        model[name] = model[name] | {doc["id"]: doc for doc in documents(ids, seed)}
        return lambda: cluster.client.index(name).add(documents(ids, seed))

    def delete(name, ids):
        model[name] = {id: doc for id, doc in model[name].items() if int(id) not in ids}
        return lambda: cluster.client.index(name).delete(ids)

    def rename(old, new):
        model[new] = model.pop(old)
        return lambda: cluster.client.rename_index(old, new, replace=True)

    def drop(name):
        del model[name]
        return lambda: cluster.client.drop_index(name)

    yield create("live"), dict(model)
    yield add("live", range(12)), dict(model)
    yield cluster.flush, dict(model)
    yield add("live", range(8, 20), seed=1), dict(model)
    yield delete("live", [0, 9]), dict(model)
    yield cluster.flush, dict(model)
    yield add("live", [1, 19, 20], seed=2), dict(model)
    yield cluster.merge, dict(model)
    yield delete("live", [2, 20]), dict(model)
    yield create("next"), dict(model)
    yield add("next", range(3)), dict(model)
    yield rename("next", "live"), dict(model)
    yield drop("live"), dict(model)
