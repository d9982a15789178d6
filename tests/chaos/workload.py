"""Writers and readers, each a thread with a client of its own, that record what they see."""

import itertools
import random
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from chaos.history import Read, Write
from ostraca import Keyword, Number, OstracaError, Text
from reference import Reference, pairs

BUSY, STILL = "busy", "still"  # Nobody writes to the second, so its scores are known throughout.
FIELDS = {"text": Text(), "group": Keyword(), "colour": Keyword(), "serial": Number()}
WORDS = [f"w{n}" for n in range(12)]
QUERIES = [*WORDS[::3], "w0 w1", "w2 w7 w11", " ".join(WORDS)]
EVERYTHING = 10_000
SHARDS = 3  # At first.

_WRITERS, _READERS = 3, 3
_IDS_PER_GROUP = 12
_WRITES_PER_GROUP = 150  # Then it is left as it is, and must stay so to the end.
_COLOURS = ["red", "green", "blue"]
_PAUSE_SECONDS = 0.04


def text(rng):
    return " ".join(rng.choices(WORDS, range(len(WORDS), 0, -1), k=rng.randint(1, 9)))


class Workload:
    def __init__(self, rig, seed):
        self.writes, self.reads = [], []
        self.rankings = []  # Reads of the still index, with (id, score) pairs for documents.
        self.still = Reference(FIELDS, "plain")
        self._rig, self._seed = rig, seed
        self._groups = {}  # Each writer's current one.
        self._stopping, self._threads = Event(), ThreadPoolExecutor(_WRITERS + _READERS)
        self._docs = {}  # A long history would otherwise hold each one thousands of times.

    def __enter__(self):
        rng = random.Random(self._seed)
        docs = [{"id": f"d{n}", "text": text(rng)} for n in range(120)]
        self.still.add(docs)
        with self._rig.client() as client:
            for name in (BUSY, STILL):
                client.create_index(
                    name, fields=FIELDS, analyzer="plain", shards=SHARDS, replicas=2
                )
            client.index(STILL).add(docs)
        jobs = [self._write] * _WRITERS + [self._read] * _READERS
        self._running = [self._threads.submit(self._run, *each) for each in enumerate(jobs)]
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._threads.shutdown()
        for each in self._running:
            each.result()

    def scan(self, index):
        self._record(self.reads, "scan", {}, "", lambda: (self._hits(index.scan()), None))
        return self.reads[-1]

    def _run(self, number, job):
        rng = random.Random(f"{self._seed} {number}")
        with self._rig.client(first=number) as client:
            for _ in job(client, number, rng):
                if self._stopping.wait(rng.uniform(0, 2 * _PAUSE_SECONDS)):
                    return

    def _write(self, client, number, rng):
        index, serials = client.index(BUSY), itertools.count()
        calls = {
            "add": index.add,
            "merge": lambda docs: index.add(docs, merge=True),
            "delete": index.delete,
            "purge": lambda where: index.delete(where=where),
        }
        for generation in itertools.count():
            group = self._groups[number] = f"{number}.{generation}"
            for serial in itertools.islice(serials, _WRITES_PER_GROUP):
                (kind,) = rng.choices(list(calls), [5, 3, 2, 1])
                argument = _argument(kind, group, serial, rng)
                start = time.monotonic()
                count, error = _outcome(lambda: calls[kind](argument))  # noqa: B023
                self.writes.append(Write(kind, argument, start, time.monotonic(), count, error))
                yield
                if error:
                    break

    def _read(self, client, _, rng):
        while True:
            self._read_once(client, rng)
            yield

    def _read_once(self, client, rng):
        index, groups = client.index(BUSY), list(self._groups.values()) or ["none"]
        word, query = rng.choice(["", "", *WORDS[:3]]), rng.choice(QUERIES)
        id = f"{rng.choice(groups)}/{rng.randrange(_IDS_PER_GROUP)}"

        def get():
            return list(filter(None, [index.get(id)])), None

        def search():
            found = index.search(word, where={"group": groups}, count=True, limit=EVERYTHING)
            return self._hits(found), found.total

        def rank():
            found = client.index(STILL).search(query, count=True, docs=False)
            return pairs(found), found.total

        (kind,) = rng.choices(["get", "search", "rank", "scan"], [4, 10, 4, 1])
        if kind == "get":
            self._record(self.reads, kind, {"id": [id]}, "", get)
        elif kind == "search":
            self._record(self.reads, kind, {"group": groups}, word, search)
        elif kind == "rank":
            self._record(self.rankings, kind, {}, query, rank)
        else:
            self.scan(index)

    def _record(self, log, kind, where, word, call):
        start = time.monotonic()
        answer, error = _outcome(call)
        log.append(Read(kind, where, word, start, time.monotonic(), *answer or (), error=error))

    def _hits(self, hits):
        return [self._docs.setdefault(tuple(hit.doc.items()), hit.doc) for hit in hits]


def _argument(kind, group, serial, rng):
    """The serial makes every version of a document unlike any other."""
    ids = [f"{group}/{n}" for n in rng.sample(range(_IDS_PER_GROUP), rng.randint(1, 4))]
    if kind == "delete":
        return ids
    if kind == "purge":
        return {"group": group, "colour": rng.choice(_COLOURS)}
    docs = []
    for id in ids:
        values = [("text", text(rng)), ("colour", rng.choice(_COLOURS))]
        given = dict(values if kind == "add" else [rng.choice(values)])
        docs.append({"id": id, "group": group, "serial": serial, **given})
    return docs


def _outcome(call):
    try:
        return call(), None
    except OstracaError as error:
        return None, f"{type(error).__name__}: {error}"
