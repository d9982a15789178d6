"""What losing a server, restarting every one, and resharding cost the requests under way.

Three shard servers hold the corpus in two shards. Threads search without pause, while another
adds up to 1,000 documents a second in batches of 20, so that every write needs every shard.
"""

import contextlib
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

from benchmarks.corpus import INDEX, Corpus, settle
from benchmarks.options import Options, scratch_folder
from benchmarks.processes import ProcessTree
from benchmarks.queries import read_queries
from benchmarks.report import Figure, Report, Row, progress
from benchmarks.steady_writer import new_documents
from ostraca import Client, OstracaError
from tests.processes import Cluster

_BATCH, _BATCH_SECONDS = 20, 0.02
_SURROUNDING_SECONDS = 3
_OUTAGE_SECONDS = 6


def read_options():
    parser = Options(__doc__, list(_EVENTS))
    parser.amount("--threads", 8, "searching callers")
    parser.add_argument("--etcd", metavar="ADDR", help="keep the map in this etcd, which is empty")
    return parser.parse_args()


class Load:
    """Each kind of request's latencies and failures, from before an event until after it."""

    def __init__(self, index, queries, documents, threads):
        self._index, self._queries, self._documents = index, queries, documents
        self._threads, self._stop = threads, threading.Event()
        self.searches, self.writes, self.failures = [], [], []

    @contextlib.contextmanager
    def running(self):
        with ThreadPoolExecutor(self._threads + 1) as pool:
            callers = [pool.submit(self._search) for _ in range(self._threads)]
            callers.append(pool.submit(self._write))
            try:
                time.sleep(_SURROUNDING_SECONDS)
                yield
                time.sleep(_SURROUNDING_SECONDS)
            finally:
                self._stop.set()
            for caller in callers:
                caller.result()

    def _search(self):
        while not self._stop.is_set():
            self._time(self.searches, self._index.search, next(self._queries))

    def _write(self):
        rest = 0
        while not self._stop.wait(rest):
            batch = list(islice(self._documents, _BATCH))
            rest = _BATCH_SECONDS - self._time(self.writes, self._index.add, batch)

    def _time(self, latencies, call, argument):
        started = time.perf_counter()
        try:
            call(argument)
        except OstracaError as error:
            self.failures.append(error)
        latencies.append(seconds := time.perf_counter() - started)
        return seconds


def await_health(client):
    while client.status().health != "healthy":
        time.sleep(0.25)


def reshape(client, shards, replicas):
    client.rebalance(INDEX, shards=shards, replicas=replicas)
    await_health(client)


def first_primary(cluster, client):
    address = client.status().indexes[0].layout[0].copies[0].server
    return next(server for server in cluster.shards if server.address == address)


def kill(cluster, client):
    with first_primary(cluster, client).stopped():
        time.sleep(_OUTAGE_SECONDS)


def freeze(cluster, client):
    with first_primary(cluster, client).frozen():
        time.sleep(_OUTAGE_SECONDS)


def restart_each(cluster, client):
    for server in cluster.shards:
        await_health(client)
        server.kill(signal.SIGTERM)
        server.start()


def add_a_shard(cluster, client):
    client.rebalance(INDEX, shards=3)


# Each with the copies that it begins with, and the longest that a write should wait.
_EVENTS = {
    "split": (add_a_shard, "From 2 shards to 3, one copy", 1, 1),
    "kill": (kill, "A primary killed, 2 copies", 2, 3),
    "freeze": (freeze, "A primary frozen, 2 copies", 2, 3),
    "rolling": (restart_each, "Rolling restart, 2 copies", 2, 3),
    "split-copies": (add_a_shard, "From 2 shards to 3, 2 copies", 2, 1),
}


def measure(name, cluster, client, load, report):
    event, title, replicas, longest_wait = _EVENTS[name]
    progress(title)
    reshape(client, 2, replicas)
    before = client.index(INDEX).count()
    with load.running():
        started = time.perf_counter()
        event(cluster, client)
        await_health(client)
        seconds = time.perf_counter() - started
    counts = {"searches": len(load.searches), "writes": len(load.writes)}
    failed = Figure(len(load.failures), counts)
    note = "".join(map(str, load.failures[:1]))
    report.add(f"{name}-failed", Row(title, "failed requests", failed, at_most=0, note=note))
    details = {"s for a search": max(load.searches), "s until healthy": seconds}
    waited = Figure(max(load.writes), details)
    report.add(name, Row(f"{title}: slowest write", "s", waited, at_most=longest_wait))
    if not load.failures and client.index(INDEX).count() != before + _BATCH * len(load.writes):
        sys.exit("the index does not hold exactly the documents that were acknowledged")


def main(options):
    os.environ.setdefault("OSTRACA_LOG_LEVEL", "error")
    queries = cycle(read_queries(options.queries).timed)
    with Report(options, "") as report, scratch_folder(options) as scratch:
        corpus = Corpus(options.corpus, options.documents, scratch)
        report.facts |= {"documents": corpus.size, "map": "etcd" if options.etcd else "file"}
        cluster = Cluster(scratch, 3, *([f"--etcd={options.etcd}"] if options.etcd else []))
        if options.etcd:
            cluster.coordinator.folder = None
        with cluster, Client(cluster.address) as client:
            progress("Loading Ostraca")
            corpus.load(cluster, "--shards=2")
            settle(client.index(INDEX), ProcessTree(os.getpid()).cpu_seconds)
            documents = new_documents(corpus)
            for name in options.rows:
                load = Load(client.index(INDEX), queries, documents, options.threads)
                measure(name, cluster, client, load, report)


if __name__ == "__main__":
    main(read_options())
