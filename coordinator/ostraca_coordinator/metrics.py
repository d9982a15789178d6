"""What a coordinator counts and times as it works, and its log of slow searches."""

import logging
import time
from collections.abc import Sequence

import grpc
from prometheus_client import CollectorRegistry, Counter, Histogram

# Our own, so that an embedded cluster adds nothing to its host program's metrics.
REGISTRY = CollectorRegistry()

_SECONDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)
_OUTCOMES = {status.value[0]: status.name.lower() for status in grpc.StatusCode}
_LOGGED_QUERIES = 3
_LOGGED_CHARACTERS = 200


def _counter(name: str, help: str, *labels: str) -> Counter:
    return Counter(name, help, labels, "ostraca", registry=REGISTRY)


def _histogram(name: str, help: str, label: str) -> Histogram:
    return Histogram(name, help, [label], "ostraca", registry=REGISTRY, buckets=_SECONDS)


_queries = _counter("queries", "Queries, by how they ended.", "outcome")
_calls = _counter("calls", "Unary calls, by how they ended.", "method", "outcome")
_call_seconds = _histogram("call_seconds", "Time to answer a unary call.", "method")
_phase_seconds = _histogram("search_seconds", "Time of a batch of searches, by phase.", "phase")
_lookups = _counter("statistics_lookups", "Searches' needs for global statistics.", "result")
documents_written = _counter("documents_written", "Documents added or deleted.", "method")
statistics_hits, statistics_misses = _lookups.labels("hit"), _lookups.labels("miss")

_answered = _queries.labels("ok")
_PHASES = {
    phase: _phase_seconds.labels(phase)
    for phase in ("queue", "gather", "rank", "merge", "fetch", "total")
}

logger = logging.getLogger("ostraca.slow")


def count_queries(queries: int, code: int = 0) -> None:
    (_queries.labels(_OUTCOMES[code]) if code else _answered).inc(queries)


def count_call(method: str, code: int, seconds: float) -> None:
    _calls.labels(method, _OUTCOMES[code]).inc()
    _call_seconds.labels(method).observe(seconds)


class Stopwatch:
    """Times the phases of one batch of searches, from its arrival. Retries add to each phase."""

    def __init__(self, arrived: float) -> None:
        self._arrived = self._last = arrived
        self._seconds: dict[str, float] = {}

    def lap(self, phase: str) -> None:
        now = time.monotonic()
        self._seconds[phase] = self._seconds.get(phase, 0.0) + now - self._last
        self._last = now

    def finish(self, index: str, queries: Sequence[str], code: int, slow_seconds: float) -> None:
        total = self._seconds["total"] = time.monotonic() - self._arrived
        for phase, seconds in self._seconds.items():
            _PHASES[phase].observe(seconds)
        count_queries(len(queries), code)
        if total >= slow_seconds:
            longest = sorted(queries, key=len, reverse=True)[:_LOGGED_QUERIES]
            facts = {
                "index": index[:_LOGGED_CHARACTERS],
                "batch": len(queries),
                "queries": [query[:_LOGGED_CHARACTERS] for query in longest],
                "outcome": _OUTCOMES[code],
                "ms": {phase: round(1e3 * each, 1) for phase, each in self._seconds.items()},
            }
            logger.warning("slow search", extra=facts)
