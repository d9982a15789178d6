"""A cluster, as `ostraca up` and `ostraca index` leave it, against OpenSearch on as many shards.

Both sides get the same fields, analysis and queries, see no timed query twice within a row, and
have every returned document decoded. The run fails if their hits differ much.
"""

import contextlib
from functools import partial
from itertools import islice

import uvloop

from benchmarks.cluster_rows import SEARCH_ROWS, cold_caller, feature_row
from benchmarks.corpus import Corpus, settle_cluster
from benchmarks.duel import Duel
from benchmarks.features import commonest_source, features
from benchmarks.opensearch import OpenSearch
from benchmarks.options import Options, positive, scratch_folder
from benchmarks.processes import Cluster
from benchmarks.queries import read_queries
from benchmarks.report import Figure, Report, Row, progress
from ostraca import Client


def read_options():
    parser = Options(__doc__, ["ingest", "disk", *SEARCH_ROWS, *features(source=""), "cold-caller"])
    parser.add_argument("--opensearch", metavar="URL", help="the peer; without it, ours alone")
    parser.reusable_data()
    parser.add_argument("--keep", action="store_true", help="leave the peer's index for a rerun")
    parser.amount("--shards", 2, "shards on each side")
    parser.add_argument("--servers", type=positive(int), help="ours (default: one for each shard)")
    parser.amount("--seconds", 10.0, "for each side of a main row")
    parser.amount("--feature-seconds", 4.0, "for each side of any other row")
    parser.amount("--warm-up", 75.0, "seconds of searches that the peer gets first")
    parser.amount("--row-warm-up", 1.0, "seconds that each side gets before each row")
    parser.amount("--ingest-warm-up", 400_000, "documents that the peer indexes before it is timed")
    parser.amount("--batch", 200, "queries in a batch")
    parser.amount("--threads", 8, "blocking callers")
    return parser.parse_args()


def ingest_figure(corpus, seconds, cpu_seconds):
    details = {"s": seconds, "µs server CPU": 1e6 * cpu_seconds / corpus.size}
    return Figure(corpus.size / seconds, details)


def load_ours(cluster, corpus, timed, shards):
    with Client(cluster.address) as client:
        if not timed and corpus.is_loaded(client):
            return None
    progress("Loading Ostraca")
    before = cluster.processes.cpu_seconds()
    seconds = corpus.load(cluster, f"--shards={shards}")
    return ingest_figure(corpus, seconds, cluster.processes.cpu_seconds() - before)


async def load_peer(peer, corpus, timed, warm_up):
    if not timed and await peer.holds(corpus.size):
        return None
    progress("Loading OpenSearch")
    if timed:
        await peer.load(islice(corpus.lines(), warm_up))
        await peer.drop()
    before = peer.processes.cpu_seconds()
    seconds = await peer.load(corpus.lines())
    figure = ingest_figure(corpus, seconds, peer.processes.cpu_seconds() - before)
    await peer.merge()
    return figure


async def measure_indexing(cluster, peer, corpus, options, report):
    timed = "ingest" in options.rows
    ours = load_ours(cluster, corpus, timed, options.shards)
    stats = settle_cluster(cluster)
    report.facts["Ostraca's segments"] = [shard.segments for shard in stats.shards]
    theirs = peer and await load_peer(peer, corpus, timed, options.ingest_warm_up)
    if timed:
        measure, note = "From the file to durable and searchable", "later merges are not timed"
        report.add("ingest", Row(measure, "documents/s", ours, theirs, least_ratio=2, note=note))
    if "disk" in options.rows:
        sizes = Figure(cluster.disk_megabytes()), peer and Figure(await peer.disk_megabytes())
        report.add("disk", Row("Disk, with documents and positions", "MB", *sizes, least_ratio=1))


async def measure_searching(duel, corpus, report):
    chosen = duel.options.rows
    kinds = {
        name: kind for name, kind in features(commonest_source(corpus)).items() if name in chosen
    }
    rows = {name: row for name, row in SEARCH_ROWS.items() if name in chosen}
    rows |= {name: partial(feature_row, kind) for name, kind in kinds.items()}
    if "cold-caller" in chosen:
        rows["cold-caller"] = cold_caller  # Last, since it restarts our servers.
    if duel.peer and rows:
        await duel.warm_peer(kinds.values())
        report.facts["filter_path"] = duel.peer.use_filter_path
    if rows:
        await duel.warm_ours()
    for name, measure in rows.items():
        if row := await measure(duel):
            report.add(name, row)


async def main(options):
    queries = read_queries(options.queries)
    async with contextlib.AsyncExitStack() as stack:
        report = stack.enter_context(Report(options, "OpenSearch"))
        scratch = stack.enter_context(scratch_folder(options))
        corpus = Corpus(options.corpus, options.documents, scratch)
        servers = options.servers or options.shards
        report.facts |= {"documents": corpus.size, "shards": options.shards, "servers": servers}
        peer = OpenSearch(options.opensearch, options.shards) if options.opensearch else None
        if peer:
            await peer.connect()
            report.facts["OpenSearch"] = peer.version
            stack.callback(peer.pool.close)
            if not options.keep:
                stack.push_async_callback(peer.drop)
        folder = (options.data or scratch) / f"cluster-{options.shards}-on-{servers}"
        cluster = stack.enter_context(Cluster(folder, servers))
        await measure_indexing(cluster, peer, corpus, options, report)
        await measure_searching(Duel(cluster, peer, queries, options), corpus, report)


if __name__ == "__main__":
    uvloop.run(main(read_options()))
