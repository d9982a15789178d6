"""What a write costs, and what writes cost the searches beside them.

Every throughput figure comes from newly started servers, the same warm-up and the same queries.
"""

import contextlib
import math
import random
import time
from itertools import cycle, islice

import msgspec
import uvloop

from benchmarks import drivers, ours
from benchmarks.corpus import INDEX, Corpus, settle_cluster
from benchmarks.features import TOP_TEN
from benchmarks.options import Options, scratch_folder
from benchmarks.processes import Cluster
from benchmarks.queries import read_queries
from benchmarks.report import Report, Row, median_figure, progress
from benchmarks.steady_writer import new_documents, steady_writes
from ostraca import Client
from ostraca_core import files

_WARM_UP_SECONDS = 10  # Enough for a quiet index to reach its top speed.
_WARM_UP_ADDS = 20
_LEAST_SHARE = 0.7
_ADD_MILLISECONDS = 3


def read_options():
    parser = Options(__doc__, ["batched-writes", "single-writes", "add", "replaced"])
    parser.amount("--shards", 2, "shard servers")
    parser.amount("--searches", 30_000, "queries in each round")
    parser.amount("--rounds", 3, "rounds for each throughput figure, of which the median counts")
    parser.amount("--write-rate", 1000, "documents a second that the writer offers")
    parser.amount("--batch", 100, "documents in a batched write")
    parser.amount("--adds", 2000, "one-document adds to time")
    parser.amount("--replace", 0.3, "share of the corpus to replace")
    return parser.parse_args()


class Bench:
    def __init__(self, cluster, corpus, queries, options):
        self._cluster, self._corpus, self._options = cluster, corpus, options
        self._warm_up = TOP_TEN.searches(queries.warm_up)
        self._timed = TOP_TEN.searches(queries.timed[: options.searches])

    async def throughput(self, batch=None):
        """The median round's rate: quiet, or beside writes of `batch` documents each."""
        return median_figure([await self._round(batch) for _ in range(self._options.rounds)])

    def add_latency(self):
        """Adds and bare fsyncs of the same documents, on the same disk."""

        def append_and_sync(document):
            log.write(msgspec.json.encode(document))
            files.sync(log.fileno())

        def time_each(write):
            target = drivers.Target(write, None)
            drivers.blocking_callers(target, documents[:_WARM_UP_ADDS], math.inf)
            return drivers.blocking_callers(target, documents[_WARM_UP_ADDS:], math.inf)

        documents = list(islice(new_documents(self._corpus), _WARM_UP_ADDS + self._options.adds))
        settle_cluster(self._cluster)
        with (self._cluster.folder.parent / "fsync-probe").open("ab", buffering=0) as log:
            fsync = time_each(append_and_sync).latency(50).value
        with Client(self._cluster.address) as client:
            figure = time_each(client.index(INDEX).add).latency(50, 99)
        figure.details["fsync"] = fsync
        note = f"the target is {_ADD_MILLISECONDS} ms plus the p50 of an append and fsync"
        limit = _ADD_MILLISECONDS + fsync
        return Row("p50 of a one-document add", "ms", figure, at_most=limit, note=note)

    def replace_documents(self):
        """Each replaces itself, so that queries have the same answers as before."""
        chance = random.Random(0).random
        chosen = (each for each in self._corpus.documents() if chance() < self._options.replace)
        started = time.perf_counter()
        with Client(self._cluster.address) as client:
            count = client.index(INDEX).add(chosen)
        rate = count / (time.perf_counter() - started)
        deleted = sum(shard.deleted for shard in settle_cluster(self._cluster).shards)
        return f"{count:,} replaced at {rate:,.0f}/s; {deleted:,} still deleted once merges ended"

    async def _round(self, batch):
        cluster, options = self._cluster, self._options
        cluster.restart()
        with contextlib.ExitStack() as stack:
            if batch:
                writes = steady_writes(cluster.address, self._corpus, options.write_rate, batch)
                written = stack.enter_context(writes)
            async with ours.async_client(cluster) as target:
                await drivers.closed_loop(target, cycle(self._warm_up), _WARM_UP_SECONDS)
                before = batch and written()
                figure = (await drivers.closed_loop(target, self._timed, math.inf)).rate()
                if batch:
                    figure.details["documents/s"] = (written() - before) / figure.counts["seconds"]
        return figure


async def measure(bench, options, report):
    def add_share(name, measure, figure, note, target=_LEAST_SHARE):
        report.add(name, Row(measure, "queries/s", figure, quiet, target, note=note))

    if set(options.rows) != {"add"}:
        progress("Searching the quiet index")
        quiet = await bench.throughput()
    for name, batch in (("batched-writes", options.batch), ("single-writes", 1)):
        if name in options.rows:
            figure = await bench.throughput(batch)
            reached = figure.details["documents/s"] / options.write_rate
            note = f"the writer reached {reached:.0%} of {options.write_rate:,} documents/s"
            # A writer that falls behind, as single adds do, proves no target.
            target = _LEAST_SHARE if reached >= 0.95 else None
            add_share(name, f"Beside adds of {batch} at a time", figure, note, target)
    if "add" in options.rows:
        report.add("add", bench.add_latency())
    if "replaced" in options.rows:
        note = bench.replace_documents()
        figure = await bench.throughput()
        add_share("replaced", f"After replacing {options.replace:.0%}", figure, note)


def main(options):
    queries = read_queries(options.queries)
    with Report(options, "Quiet index") as report, scratch_folder(options) as scratch:
        corpus = Corpus(options.corpus, options.documents, scratch)
        report.facts |= {"documents": corpus.size, "shards": options.shards}
        with Cluster(scratch / "cluster", options.shards) as cluster:
            progress("Loading Ostraca")
            corpus.load(cluster)
            settle_cluster(cluster)
            uvloop.run(measure(Bench(cluster, corpus, queries, options), options, report))


if __name__ == "__main__":
    main(read_options())
