"""A cluster offered three times what it can answer, and small queries beside huge ones.

Peak and overload both go through a raw SearchStream, since a driver on the cluster's own cores
cannot offer that much through `AsyncClient`. Their queries repeat, and documents are not decoded.
"""

import asyncio
import math
import random
import re
import statistics
import time
from collections import Counter, deque
from itertools import cycle, islice

import uvloop

from benchmarks import drivers, ours
from benchmarks.cluster import load_ours
from benchmarks.corpus import Corpus, settle_cluster
from benchmarks.features import TOP_TEN
from benchmarks.flood import flooding
from benchmarks.options import Options, scratch_folder
from benchmarks.processes import Cluster
from benchmarks.queries import read_queries
from benchmarks.report import Figure, Report, Row, number
from benchmarks.scale import MemoryWatch
from ostraca import DeadlineExceeded, Overloaded
from ostraca_core.limits import QUERY_TERMS

_RAW = "raw SearchStream, documents not decoded"
_IN_FLIGHT = (32, 256, 1024, 4096)
_LEAST_USEFUL_SHARE = 0.8
_NORMAL_QUERIES, _NORMAL_FACTOR = 50, 1.5
_PATIENCE_SECONDS = 60
_RETRY_SECONDS = 0.01
_MEMORY_SLICES = 8


def patient(target, errors):
    """Counts errors, and asks again when refused, so that a refusal is no quick answer."""

    async def ask(search):
        async with asyncio.timeout(_PATIENCE_SECONDS):
            while True:
                try:
                    return await target.ask(search)
                except (Overloaded, DeadlineExceeded) as error:
                    errors[type(error).__name__] += 1
                    await asyncio.sleep(_RETRY_SECONDS)

    return target._replace(ask=ask)


async def peak(cluster, queries, options):
    async def rate(in_flight):
        async with flooding(cluster, queries, options.timeout) as flood:
            return (await flood.keep_in_flight(in_flight, options.seconds / 2)).rate()

    await rate(max(_IN_FLIGHT))  # Warms up.
    rates = {in_flight: await rate(in_flight) for in_flight in _IN_FLIGHT}
    tried = ", ".join(f"{number(rate.value)} with {count}" for count, rate in rates.items())
    best = max(rates.values(), key=lambda rate: rate.value)
    return Row("Peak throughput", "queries/s", best, note=f"{_RAW}; {tried} in flight")


async def seconds_to_recover(target, searches, normal_ms):
    started, recent = time.perf_counter(), deque(maxlen=_NORMAL_QUERIES)
    for search in cycle(searches):
        sent = time.perf_counter()
        await target.ask(search)
        recent.append(1e3 * (time.perf_counter() - sent))
        if len(recent) == recent.maxlen and statistics.median(recent) <= _NORMAL_FACTOR * normal_ms:
            break
        if sent - started > _PATIENCE_SECONDS:
            return math.inf
    return time.perf_counter() - started


async def overload(cluster, queries, options, best):
    rate, refusals = options.factor * best.value, Counter()
    searches = TOP_TEN.searches(queries)
    async with ours.async_client(cluster) as target:
        lone = patient(target, refusals)
        normal = (await drivers.closed_loop(lone, searches, 1, in_flight=1)).latency(50).value
        async with flooding(cluster, queries, options.timeout) as flood:
            messages = flood.prepare(rate, options.overload_seconds)
            with MemoryWatch(cluster) as memory:
                run = await flood.offer(messages, rate, options.overload_seconds)
            recovery = await seconds_to_recover(lone, searches, normal)

    useful = run.rate()
    offered = flood.sent / useful.counts["seconds"]
    cores = useful.details["µs driver CPU"] * useful.value / 1e6
    details = {"times the peak": offered / best.value, "cores for the driver": cores}
    details["held back by the stream"] = sum(len(each.items) for each in messages) - flood.sent
    note = f"{number(rate)} intended; {_RAW}, messages built beforehand"
    yield "offered", Row("Load really offered", "queries/s", Figure(offered, details), note=note)
    note = f"within {options.timeout:g} s of being due, against the peak"
    yield "useful", Row("Useful answers", "queries/s", useful, best, _LEAST_USEFUL_SHARE, note=note)
    yield "latency", Row("p50 of those answers", "ms", run.latency(50, 99))
    failures = flood.failures()
    share = Figure(100 * sum(failures.values()) / flood.sent, failures)
    yield "errors", Row("Failures", "% of those offered", share)
    yield "memory", memory_row(memory.samples)
    note = f"until the median of {_NORMAL_QUERIES} is within {_NORMAL_FACTOR}x of that before"
    figure = Figure(1e3 * recovery, {"ms p50 before": normal, **refusals})
    yield "recovery", Row("A lone caller's return to normal", "ms", figure, note=note)


def memory_row(samples):
    stride = -(-len(samples) // _MEMORY_SLICES)
    peaks = [number(max(samples[at : at + stride])) for at in range(0, len(samples), stride)]
    figure = Figure(max(samples), {"before": samples[0]}, {"samples": samples})
    return Row("Peak private memory", "MB", figure, note=f"over time: {', '.join(peaks)}")


def many_words(corpus):
    """The commonest words, in several orders so that no two queries in flight are the same."""
    texts = (document["text"].lower() for document in islice(corpus.documents(), 20_000))
    counts = Counter(word for text in texts for word in re.findall("[a-z]+", text))
    words, chance = [word for word, _ in counts.most_common(QUERY_TERMS)], random.Random(0)
    queries = [" ".join(chance.sample(words, len(words))) for _ in range(32)]
    return f"{len(words):,} common words", queries


HUGE = {"huge-words": many_words, "huge-prefix": lambda _: ("`a*`", ["a*"])}


async def beside_huge(cluster, queries, options, label, huge_queries):
    def small_ones():
        return drivers.open_loop(patient(small, errors), searches, options.seconds, options.rate)

    errors, huge_errors, searches = Counter(), Counter(), TOP_TEN.searches(queries)
    async with ours.async_client(cluster) as small, ours.async_client(cluster) as huge:
        # Both timings then meet words that the servers have seen.
        await drivers.closed_loop(small, searches[: int(options.seconds * options.rate) + 1], 5)
        alone = await small_ones()
        stream = patient(huge, huge_errors), cycle(TOP_TEN.searches(huge_queries))
        huge_run, beside = await asyncio.gather(
            drivers.closed_loop(*stream, options.seconds, options.huge_in_flight), small_ones()
        )
    note = (
        f"{options.rate:g} a second, against the same alone; {options.huge_in_flight} huge in "
        f"flight: {len(huge_run.latencies)} answered, p50 {number(huge_run.latency(50).value)} ms"
    )
    for whose, counts in (("small", errors), ("huge", huge_errors)):
        note += "".join(f"; {count} {whose} retried on {kind}" for kind, count in counts.items())
    figures = (run.latency(50, 99) for run in (beside, alone))
    return Row(f"p50 of small queries beside {label}", "ms", *figures, note=note)


def read_options():
    parser = Options(__doc__, ["peak", "overload", *HUGE])
    parser.reusable_data()
    parser.amount("--shards", 2, "shard servers")
    parser.amount("--factor", 3.0, "how many times the peak to offer")
    parser.amount("--overload-seconds", 8.0, "for how long")
    parser.amount("--timeout", 5.0, "seconds that each of those searches may take")
    parser.amount("--seconds", 5.0, "for each timing of small queries; a peak gets half")
    parser.amount("--rate", 200.0, "small queries a second")
    parser.amount("--huge-in-flight", 4, "huge queries at a time")
    return parser.parse_args()


async def measure(cluster, corpus, options, report):
    queries = read_queries(options.queries).timed
    if {"peak", "overload"} & set(options.rows):
        report.add("peak", best := await peak(cluster, queries, options))
    if "overload" in options.rows:
        async for name, row in overload(cluster, queries, options, best.ours):
            report.add(f"overload-{name}", row)
    for name, make in HUGE.items():
        if name in options.rows:
            report.add(name, await beside_huge(cluster, queries, options, *make(corpus)))


async def main(options):
    with Report(options, "Undisturbed") as report, scratch_folder(options) as scratch:
        corpus = Corpus(options.corpus, options.documents, scratch)
        report.facts |= {"documents": corpus.size, "shards": options.shards}
        folder = (options.data or scratch) / f"cluster-{options.shards}"
        with Cluster(folder, options.shards) as cluster:
            load_ours(cluster, corpus, timed=False, shards=cluster.shards)
            settle_cluster(cluster)
            await measure(cluster, corpus, options, report)


if __name__ == "__main__":
    uvloop.run(main(read_options()))
