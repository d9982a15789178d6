"""The documents, and loading them into Ostraca."""

import sys
import time
from itertools import islice

import msgspec

from benchmarks.processes import time_command
from ostraca import Client, Keyword, Number, Text

INDEX = "benchmark"
_FIELDS = {"title": Text(), "text": Text(), "source": Keyword(), "words": Number()}
_STILL_SECONDS = 2.0  # Longer than a shard waits before it counts as idle and merges.
_IDLE_CPU_SHARE = 0.3  # Of a core. A merge takes more, and heartbeats less.
_LONGEST_SETTLING_SECONDS = 1800


class Corpus:
    """A JSON Lines file, or a copy of its first lines."""

    def __init__(self, path, limit, scratch):
        self.path = path
        if limit:
            head = scratch / f"first-{limit}.jsonl"
            with head.open("wb") as file:
                file.writelines(islice(self.lines(), limit))
            self.path = head
        # Counting also brings the file into the page cache, for whoever reads it first.
        self.size = sum(1 for _ in self.lines())
        if not self.size:
            sys.exit(f"{path} holds no documents")

    def lines(self):
        with self.path.open("rb") as file:
            yield from (line for line in file if not line.isspace())

    def documents(self):
        return map(msgspec.json.decode, self.lines())

    def is_loaded(self, client):
        return INDEX in client.list_indexes() and client.index(INDEX).count() == self.size

    def load(self, cluster, *flags):
        """Index the file afresh from the command line, and return the seconds that it took."""
        fields = [f"--field={name}:{type(kind).__name__.lower()}" for name, kind in _FIELDS.items()]
        with Client(cluster.address) as client:
            _drop(client)
            flags = "--server", cluster.address, "--analyzer=plain", *fields, *flags
            seconds = time_command("index", INDEX, self.path, *flags)
            if not self.is_loaded(client):
                sys.exit("Ostraca does not hold one document for each line: do ids repeat?")
        return seconds

    def load_embedded(self, client):
        _drop(client)
        index = client.create_index(INDEX, fields=_FIELDS, analyzer="plain")
        index.add(self.documents())
        settle(index, time.process_time)


def settle(index, cpu_seconds):
    """Wait for flushes and merges, and return the final stats.

    A long merge changes no statistic until it ends, so the servers must be idle too.
    """
    deadline = time.monotonic() + _LONGEST_SETTLING_SECONDS
    while time.monotonic() < deadline:
        before, used = index.stats(), cpu_seconds()
        time.sleep(_STILL_SECONDS)
        if cpu_seconds() - used < _IDLE_CPU_SHARE * _STILL_SECONDS and index.stats() == before:
            return before
    sys.exit("the index never came to rest")


def settle_cluster(cluster):
    with Client(cluster.address) as client:
        return settle(client.index(INDEX), cluster.processes.cpu_seconds)


def _drop(client):
    if INDEX in client.list_indexes():
        client.drop_index(INDEX)
