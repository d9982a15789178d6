"""How long Ostraca makes a user wait: compiling, starting, one command, one small search.

The run has a cache folder of its own, so it always compiles the kernels first.
"""

import os
import time
from functools import cached_property
from itertools import islice

from benchmarks import drivers, ours
from benchmarks.corpus import INDEX, Corpus, settle_cluster
from benchmarks.features import TOP_TEN
from benchmarks.options import Options, scratch_folder
from benchmarks.processes import Cluster, time_command
from benchmarks.queries import read_queries
from benchmarks.report import Figure, Report, Row, median_figure, progress
from ostraca import Client

_UP_SECONDS = 3
_FIND_SECONDS = 1.5
_PASSAGES_PER_FILE = 10


class Bench:
    def __init__(self, options, scratch):
        self._options, self._scratch = options, scratch
        self._queries = read_queries(options.queries)
        self._small = Corpus(options.corpus, options.small, scratch)
        os.environ["OSTRACA_CACHE"] = str(scratch / "cache")
        progress("Compiling the kernels")
        self._first_start = self._time_up("first")

    def compile(self):
        note = "the first `up`, until ready"
        return Row("Compiling the kernels", "s", self._first_start, at_most=30, note=note)

    def up_empty(self):
        figure = self._median(lambda turn: self._time_up(f"empty-{turn}"))
        return Row("`up` until ready, empty", "s", figure, at_most=_UP_SECONDS)

    def up_loaded(self):
        def start_and_search(turn):
            with self._loaded as cluster, Client(cluster.address) as client:
                started = time.perf_counter()
                client.index(INDEX).search(self._queries.timed[turn])
                first = {"s more for a first search": time.perf_counter() - started}
            return Figure(cluster.seconds_to_start, first)

        figure = self._median(start_and_search)
        return Row("`up` until ready, with the corpus", "s", figure, at_most=_UP_SECONDS)

    def find_first(self):
        figure = self._median(lambda turn: self._time_find(self._write_files(turn), turn))
        return Row(
            f"First `find` in {self._options.files} files", "s", figure, at_most=_FIND_SECONDS
        )

    def find_again(self):
        folder = self._write_files("again")
        self._time_find(folder, -1)
        figure = self._median(lambda turn: self._time_find(folder, turn))
        return Row("`find` in the same files again", "s", figure, at_most=_FIND_SECONDS)

    def cli_search(self):
        with self._loaded as cluster:
            command = ["search", INDEX, "--server", cluster.address]
            figure = self._median(
                lambda turn: Figure(time_command(*command, self._queries.timed[turn]))
            )
        return Row("`search` from the command line", "s", figure)

    def small_remote(self):
        with self._cluster("small") as cluster, Client(cluster.address) as client:
            self._small.load(cluster)
            settle_cluster(cluster)
            return self._small_latency(client, "remote")

    def small_embedded(self):
        with Client.local(self._scratch / "embedded") as client:
            self._small.load_embedded(client)
            return self._small_latency(client, "embedded")

    @cached_property
    def _loaded(self):
        progress("Loading Ostraca")
        with self._cluster("loaded") as cluster:
            Corpus(self._options.corpus, self._options.documents, self._scratch).load(cluster)
            settle_cluster(cluster)
        return cluster

    def _cluster(self, name):
        return Cluster(self._scratch / name, self._options.shards)

    def _median(self, measure):
        return median_figure([measure(turn) for turn in range(self._options.rounds)])

    def _time_up(self, name):
        with self._cluster(name) as cluster:
            return Figure(cluster.seconds_to_start)

    def _write_files(self, name):
        folder = self._scratch / f"files-{name}"
        folder.mkdir()
        documents = self._small.documents()
        for number in range(self._options.files):
            passages = (each["text"] for each in islice(documents, _PASSAGES_PER_FILE))
            (folder / f"{number}.txt").write_text("\n\n".join(passages), "utf-8")
        return folder

    def _time_find(self, folder, turn):
        """Words from the files are sure to have hits, whose snippets are part of the wait."""
        words = next(self._small.documents())["text"].split()[:2]
        return Figure(time_command("find", folder, "--", *words, self._queries.timed[turn]))

    def _small_latency(self, client, how):
        target, seconds = ours.blocking_target(client, None), self._options.seconds
        warm_up, timed = map(TOP_TEN.searches, self._queries)
        drivers.blocking_callers(target, warm_up, seconds / 5)
        figure = drivers.blocking_callers(target, timed, seconds).latency(50, 99)
        return Row(f"p50 of one caller, {self._small.size:,} documents, {how}", "ms", figure)


ROWS = {
    "compile": Bench.compile,
    "up-empty": Bench.up_empty,
    "up-loaded": Bench.up_loaded,
    "find-first": Bench.find_first,
    "find-again": Bench.find_again,
    "cli-search": Bench.cli_search,
    "small-remote": Bench.small_remote,
    "small-embedded": Bench.small_embedded,
}


def read_options():
    parser = Options(__doc__, list(ROWS))
    parser.amount("--shards", 2, "shard servers")
    parser.amount("--rounds", 5, "runs of each command, of which the median counts")
    parser.amount("--files", 100, "files of ten passages for `find`")
    parser.amount("--small", 1000, "documents in the small index, and in all those files")
    parser.amount("--seconds", 5.0, "of searches on the small index")
    return parser.parse_args()


def main(options):
    with Report(options, "Peer") as report, scratch_folder(options) as scratch:
        bench = Bench(options, scratch)
        for name in options.rows:
            report.add(name, ROWS[name](bench))


if __name__ == "__main__":
    main(read_options())
