"""CPU per top-10 query of the embedded engine on one shard, against PISA and tantivy.

A peer that is not installed is left out. Each of our rounds has a new process and warms up on
other queries, since Ostraca remembers the words that it has seen. The median round counts.
"""

import functools
import gc
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from benchmarks.corpus import INDEX, Corpus
from benchmarks.engine_peers import Pisa, Tantivy
from benchmarks.options import Options, scratch_folder
from benchmarks.queries import read_queries, read_tagged
from benchmarks.report import Figure, Report, Row, median_figure, overlap, progress
from ostraca import Client

_WARM_UP_QUERIES = 2000


def _all_words(query):
    return " ".join(f"+{word}" for word in query.split())


class Workload(NamedTuple):
    measure: str
    peer: type
    files: str  # The option that names its queries.
    spell: object = str  # From plain words to the query, which both sides write alike.
    tag: str | None = None


WORKLOADS = {
    "or-game": Workload("OR, the benchmark game's unions", Pisa, "game", tag="union"),
    "or-keywords": Workload("OR, keyword queries", Pisa, "queries"),
    "or-questions": Workload("OR, questions", Pisa, "questions"),
    "and-game": Workload("AND, the game's", Tantivy, "game", _all_words, "intersection"),
    "and-keywords": Workload("AND, keyword queries", Tantivy, "queries", _all_words),
    "phrase-game": Workload("Phrases, the game's", Tantivy, "game", '"{}"'.format, "phrase"),
}


def read_options():
    parser = Options(__doc__, list(WORKLOADS))
    parser.query_files("--questions", "questions, one a line")
    parser.query_files("--game", "the tagged queries of search-benchmark-game")
    parser.reusable_data()
    parser.amount("--searches", 3000, "the most queries in a round")
    parser.amount("--rounds", 5, "rounds for each figure")
    return parser.parse_args()


def choose_queries(workload, options):
    """Return those for warming up, and those to time."""
    files = getattr(options, workload.files)
    if workload.tag:
        warm_up, timed = read_queries(options.queries).warm_up, read_tagged(files, workload.tag)
    else:
        warm_up, timed = read_queries(files)
    if workload.spell is not str:
        warm_up, timed = ([query for query in part if " " in query] for part in (warm_up, timed))
    timed = timed[: options.searches]
    unseen = set(timed)
    warm_up = [query for query in warm_up if query not in unseen][:_WARM_UP_QUERIES]
    return list(map(workload.spell, warm_up)), list(map(workload.spell, timed))


def cpu_per_query(search, queries):
    """Of every thread in this process. Returns the answers too."""
    gc.collect()
    gc.disable()  # A collection would walk whatever the other engines have imported.
    started = time.process_time()
    answers = search(queries)
    seconds = time.process_time() - started
    gc.enable()
    return Figure(1e6 * seconds / len(queries), counts={"queries": len(queries)}), answers


def our_round(folder, warm_up, timed):
    def search(queries):
        return [[hit.id for hit in hits] for hits in index.search_many(queries, docs=False)]

    with Client.local(folder) as client:
        index = client.index(INDEX)
        search(warm_up)
        return cpu_per_query(search, timed)


def measure(workload, folder, peer, options):
    warm_up, timed = choose_queries(workload, options)
    variants = peer.variants() if peer else {}
    ours, theirs, answers = [], {name: [] for name in variants}, {}
    for search in variants.values():
        search(peer.prepare(warm_up))
    # The engines alternate, so that a busy moment on the machine hits them alike.
    for _ in range(options.rounds):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            figure, our_ids = process.submit(our_round, folder, warm_up, timed).result()
        ours.append(figure)
        for name, search in variants.items():
            figure, answers[name] = cpu_per_query(search, peer.prepare(timed))
            theirs[name].append(figure)
    row = Row(workload.measure, "µs CPU a query", median_figure(ours), least_ratio=2)
    row.note = f"{len(timed):,} queries"
    if peer:
        best = min(theirs, key=lambda name: median_figure(theirs[name]).value)
        row.peer = median_figure(theirs[best])
        row.overlap = overlap(our_ids, peer.ids(answers[best], len(timed)))
        row.note += f"; {peer.name} {best}".rstrip()
    return row


def main(options):
    @functools.cache
    def open_peer(kind):
        try:
            return kind(corpus, root)
        except ImportError as error:
            progress(f"Running without {kind.name}: {error}")

    with Report(options, "Peer") as report, scratch_folder(options) as scratch:
        corpus = Corpus(options.corpus, options.documents, scratch)
        report.facts["documents"] = corpus.size
        root = options.data or scratch
        folder = root / f"embedded-{corpus.size}"
        with Client.local(folder) as client:
            if not corpus.is_loaded(client):
                progress("Loading Ostraca")
                corpus.load_embedded(client)
        for name in options.rows:
            workload = WORKLOADS[name]
            if getattr(options, workload.files):
                report.add(name, measure(workload, folder, open_peer(workload.peer), options))
            else:
                progress(f"Leaving out {name}, which needs --{workload.files}")


if __name__ == "__main__":
    main(read_options())
