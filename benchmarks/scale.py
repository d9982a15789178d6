"""How costs grow with the number of documents, their length, and the number of shard servers.

`growth` and `long` use the corpus and queries of `ostraca generate`. `servers` uses those given,
cut to --documents (default here: 200,000). Private memory is anonymous memory: it leaves out the
mapped index files, which the system can take back.
"""

import os
import threading
import time
from itertools import chain, islice

import psutil
import uvloop

from benchmarks import drivers, ours
from benchmarks.cluster import ingest_figure
from benchmarks.corpus import INDEX, Corpus, settle_cluster
from benchmarks.features import TOP_TEN, features
from benchmarks.options import Options, positive, scratch_folder
from benchmarks.processes import Cluster, time_command
from benchmarks.queries import read_queries
from benchmarks.report import Figure, Report, Row, progress
from ostraca import Client
from ostraca_cli.loadtest.corpus import Corpus as Generated

_SHORT_WORDS = 30
_VOCABULARY = 1_000_000
_GENERATED_QUERIES = 100_000
_ONE_CALLER_SHARE = 0.25
_SAMPLE_SECONDS = 0.1


class MemoryWatch:
    """Samples the private megabytes of all servers. Unlike reading PSS, it stalls none of them."""

    def __init__(self, cluster):
        self._servers, self._done = cluster.processes, threading.Event()
        self._thread = threading.Thread(target=self._watch)
        self.samples = [self._read()]

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()

    def _watch(self):
        while not self._done.wait(_SAMPLE_SECONDS):
            self.samples.append(self._read())

    def _read(self):
        memories = self._servers._each(psutil.Process.memory_info)
        return sum(memory.rss - getattr(memory, "shared", 0) for memory in memories) / 1e6


def generate(count, words, scratch):
    """Return a stream of documents' lines, and queries that suit any start of it."""
    generated = Generated(count, words, _VOCABULARY, seed=0)
    path = scratch / "generated-queries.txt"
    path.write_text("\n".join(generated.queries(_GENERATED_QUERIES)))
    return chain.from_iterable(generated.chunks()), read_queries([path])


def spool(lines, scratch):
    """Go through a file, so that neither making the lines nor writing them is timed as ingest."""
    path = scratch / "generated.jsonl"
    with path.open("wb") as file:
        file.writelines(lines)
        file.flush()
        os.fsync(file.fileno())
    return Corpus(path, None, scratch)


def ingest(cluster, corpus, afresh):
    """Return the rate, and the peak of private memory until the last merge has ended."""
    before = cluster.processes.cpu_seconds()
    with MemoryWatch(cluster) as memory:
        if afresh:
            seconds = corpus.load(cluster)
        else:
            seconds = time_command("index", INDEX, corpus.path, "--server", cluster.address)
        searchable = time.perf_counter()
        stats = settle_cluster(cluster)
    figure = ingest_figure(corpus, seconds, cluster.processes.cpu_seconds() - before)
    figure.details["s more until seen at rest"] = time.perf_counter() - searchable
    return figure, max(memory.samples), stats


def one_caller(cluster, queries, options, feature=TOP_TEN):
    def ask(search):
        return [hit.doc for hit in index.search(search.text, **search.options)]

    warm_up = feature.searches(queries.warm_up)
    timed = feature.searches(queries.timed[: _one_callers_share(queries)], excluding=warm_up)
    with Client(cluster.address) as client:
        index, target = client.index(INDEX), drivers.Target(ask, cluster.processes)
        drivers.blocking_callers(target, warm_up, options.warm_up)
        run = drivers.blocking_callers(target, timed, options.seconds)
    return Row(f"{feature.measure}, p50 of one caller", "ms", run.latency(50, 99))


async def throughput(cluster, queries, options):
    """Return the row, and the peak of private memory under that load."""
    warm_up = TOP_TEN.searches(queries.warm_up)
    timed = TOP_TEN.searches(queries.timed[_one_callers_share(queries) :])
    with MemoryWatch(cluster) as memory:
        async with ours.async_client(cluster) as target:
            await drivers.closed_loop(target, warm_up, options.warm_up)
            run = await drivers.closed_loop(target, timed, options.seconds)
    return Row(f"{TOP_TEN.measure}, 32 in flight", "queries/s", run.rate()), max(memory.samples)


def _one_callers_share(queries):
    return int(len(queries.timed) * _ONE_CALLER_SHARE)


async def search_and_weigh(cluster, queries, options, stats, memory_ingesting):
    megabytes = cluster.disk_megabytes()
    details = {"MB": megabytes, "segments": sum(shard.segments for shard in stats.shards)}
    disk = Figure(1e6 * megabytes / stats.documents, details)
    latency = one_caller(cluster, queries, options)
    rate, memory_searching = await throughput(cluster, queries, options)
    return {
        "disk": Row("Disk at rest", "bytes a document", disk),
        "ingest-memory": Row("Peak private memory in ingest", "MB", Figure(memory_ingesting)),
        "search-memory": Row("Peak private memory in search", "MB", Figure(memory_searching)),
        "p50": latency,
        "throughput": rate,
    }


async def growth(options, scratch):
    sizes = {multiple: multiple * options.base for multiple in sorted(options.multiples)}
    lines, queries = generate(max(sizes.values()), _SHORT_WORDS, scratch)
    held = 0
    with Cluster(scratch / "growth", options.shards) as cluster:
        for multiple, size in sizes.items():
            progress(f"Growing to {size:,} documents")
            stretch = spool(islice(lines, size - held), scratch)
            rate, memory, stats = ingest(cluster, stretch, afresh=not held)
            if stats.documents != size:
                raise SystemExit(f"the index holds {stats.documents:,} documents, not {size:,}")
            cost = Figure(1e6 / rate.value, rate.details)
            note = f"from {held:,} to {size:,} documents; server CPU includes later merges"
            rows = {"ingest": Row("Ingest", "µs a document", cost, note=note)}
            rows |= await search_and_weigh(cluster, queries, options, stats, memory)
            for name, row in rows.items():
                row.ours.counts["documents"] = size
                yield f"{multiple}x-{name}", row
            held = size


async def long_documents(options, scratch):
    lines, queries = generate(options.long_documents, options.long_words, scratch)
    corpus = spool(lines, scratch)
    megabytes = corpus.path.stat().st_size / 1e6
    with Cluster(scratch / "long", options.shards) as cluster:
        rate, memory, stats = ingest(cluster, corpus, afresh=True)
        note = (
            f"{corpus.size:,} documents of about {options.long_words:,} words, {megabytes:,.0f} MB"
        )
        speed = Figure(megabytes / rate.details["s"], rate.details)
        yield "ingest", Row("Ingest", "MB/s", speed, note=note)
        for named in (await search_and_weigh(cluster, queries, options, stats, memory)).items():
            yield named
        for name in ("snippets", "phrase"):
            cluster.restart()  # These reuse the plain row's queries.
            yield name, one_caller(cluster, queries, options, features(source="")[name])


async def servers(options, scratch):
    corpus = Corpus(options.corpus, options.documents, scratch)
    queries = read_queries(options.queries)
    for count in options.servers:
        progress(f"Shard servers: {count}")
        with Cluster(scratch / f"servers-{count}", count) as cluster:
            rate, _, _ = ingest(cluster, corpus, afresh=True)
            note = f"{corpus.size:,} documents; server CPU includes later merges"
            yield f"{count}-ingest", Row("Ingest", "documents/s", rate, note=note)
            yield f"{count}-p50", one_caller(cluster, queries, options)
            yield f"{count}-throughput", (await throughput(cluster, queries, options))[0]
            if total := cluster.processes.pss_megabytes():
                share = Figure(total / (count + 1), {"MB in all": total})
                note = "the mean of the shard servers and the coordinator"
                yield f"{count}-memory", Row("PSS after searching", "MB a server", share, note=note)


ROWS = {"growth": growth, "long": long_documents, "servers": servers}


def read_options():
    parser = Options(__doc__, list(ROWS))
    parser.set_defaults(documents=200_000)
    for name, default, help in [
        ("--multiples", [1, 3, 10], "of --base, at which `growth` measures"),
        ("--servers", [1, 2, 4, 8, 16], "numbers of shard servers, for `servers`"),
    ]:
        help = f"{help} (default: %(default)s)"
        parser.add_argument(name, nargs="+", type=positive(int), default=default, help=help)
    parser.amount("--base", 935_707, "documents at 1x")
    parser.amount("--long-documents", 20_000, "how many long documents")
    parser.amount("--long-words", 2000, "their mean length")
    parser.amount("--shards", 2, "shard servers for `growth` and `long`")
    parser.amount("--seconds", 3.0, "for each timing of searches")
    parser.amount("--warm-up", 1.0, "seconds of other searches before each")
    return parser.parse_args()


async def main(options):
    with Report(options, "Peer") as report:
        for group in options.rows:
            with scratch_folder(options) as scratch:
                async for name, row in ROWS[group](options, scratch):
                    report.add(f"{group}-{name}", row)


if __name__ == "__main__":
    uvloop.run(main(read_options()))
