"""The rows of the cluster benchmark that search. Each takes a Duel and returns a Row."""

import asyncio
from functools import partial
from operator import methodcaller

from benchmarks import drivers, ours
from benchmarks.duel import Way
from benchmarks.features import TOP_TEN
from benchmarks.report import Figure, Row

_COLD_QUERIES = 500
_BATCHES_IN_FLIGHT = 4
_MEMORY_SAMPLES = 4


def _row(measure, unit, outcome, read, **more):
    peer = outcome.peer and read(outcome.peer)
    return Row(measure, unit, read(outcome.ours), peer, overlap=outcome.overlap, **more)


def _rate_row(measure, outcome, queries_per_request=1, **more):
    return _row(measure, "queries/s", outcome, lambda run: run.rate(queries_per_request), **more)


async def memory(duel):
    async def peak_under_load(target, requests):
        """Reading PSS stalls the process that is read, so no timed row does it."""
        load = asyncio.create_task(drivers.closed_loop(target, requests, seconds))
        samples = []
        while not load.done():
            await asyncio.wait([load], timeout=seconds / _MEMORY_SAMPLES)
            samples.append(target.processes.pss_megabytes())
        await load
        return None if None in samples else Figure(max(samples))

    seconds = duel.options.seconds
    _, timed = duel.searches(TOP_TEN)
    async with ours.async_client(duel.cluster) as target:
        our_peak = await peak_under_load(target, timed)
    peer_peak = duel.peer and await peak_under_load(*duel.peer.searching(timed))
    limit = 700 if duel.cluster.shards == 2 else None
    return our_peak and Row(
        "PSS of all servers under load", "MB", our_peak, peer_peak, at_most=limit
    )


async def throughput(duel):
    outcome = await duel.run(TOP_TEN, duel.lean_way(), duel.options.seconds)
    duel.peak_rate = (outcome.peer or outcome.ours).rate().value
    return _rate_row("Top 10 with documents, 32 in flight", outcome, least_ratio=2)


async def batches(duel):
    size = min(duel.options.batch, len(duel.searches(TOP_TEN)[1]))
    drive = partial(drivers.closed_loop, in_flight=_BATCHES_IN_FLIGHT)
    way = Way(ours.batches, duel.peer and duel.peer.multi_searching, drive, size)
    outcome = await duel.run(TOP_TEN, way, duel.options.seconds)
    return _rate_row(f"search_many against _msearch, {size} each", outcome, size, least_ratio=2)


async def tail_latency(duel):
    if not duel.peak_rate:
        await throughput(duel)
    rate = duel.peak_rate / 2
    way = duel.lean_way(drive=partial(drivers.open_loop, rate=rate))
    outcome = await duel.run(TOP_TEN, way, 1.5 * duel.options.seconds)
    note = f"{rate:,.0f} queries/s, half of {'the peer' if duel.peer else 'Ostraca'}'s peak"
    read = methodcaller("latency", 99, 50, 99.9)
    return _row("p99 at a fixed rate", "ms", outcome, read, least_ratio=1, note=note)


async def _blocking(duel, search_type, threads, seconds, connect=ours.blocking_client):
    way = Way(connect, None, partial(drivers.blocking_callers, threads=threads))
    if not duel.peer:
        return await duel.run(TOP_TEN, way, seconds)
    with duel.peer.official_client(search_type) as searching:
        return await duel.run(TOP_TEN, way._replace(peer=searching), seconds)


async def one_caller(duel):
    outcome = await _blocking(duel, "dfs_query_then_fetch", 1, duel.options.seconds)
    measure, note = "p50 of one caller", "Client against opensearch-py with global idf"
    return _row(measure, "ms", outcome, lambda run: run.latency(50, 99), least_ratio=1, note=note)


async def cold_caller(duel):
    timed = duel.searches(TOP_TEN)[1][:_COLD_QUERIES]
    duel.cluster.restart()
    async with ours.blocking_client(duel.cluster) as target:
        run = drivers.blocking_callers(target, timed, duel.options.seconds)
    figure = run.latency(50, 99)
    figure.details["first"] = 1e3 * run.latencies[0]
    note = f"the first {len(run.latencies)} queries, with no warm-up"
    return Row("p50 of one caller from cold", "ms", figure, note=note)


async def threads(duel):
    count = duel.options.threads
    outcome = await _blocking(duel, "query_then_fetch", count, duel.options.feature_seconds)
    return _rate_row(f"{count} threads sharing a client", outcome, note="against opensearch-py")


async def clients(duel):
    count, seconds = duel.options.threads, duel.options.feature_seconds
    outcome = await _blocking(duel, "query_then_fetch", count, seconds, ours.client_per_thread)
    return _rate_row(f"{count} separate clients", outcome, note="against opensearch-py")


async def unary_grpc(duel):
    way = duel.lean_way(ours=ours.unary_grpc)
    outcome = await duel.run(TOP_TEN, way, duel.options.feature_seconds)
    return _rate_row("Plain unary gRPC, 32 in flight", outcome, note="grpc.aio against raw HTTP")


async def feature_row(feature, duel):
    outcome = await duel.run(feature, duel.lean_way(), duel.options.feature_seconds)
    return _rate_row(feature.measure, outcome, least_ratio=outcome.peer and 1, note=feature.note)


SEARCH_ROWS = {
    "memory": memory,
    "throughput": throughput,
    "batches": batches,
    "p99": tail_latency,
    "one-caller": one_caller,
    "threads": threads,
    "clients": clients,
    "unary": unary_grpc,
}
