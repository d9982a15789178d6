"""Corpus-wide statistics: sums over the shards, remembered under the versions they came from."""

from collections.abc import Sequence
from dataclasses import dataclass

from ostraca_coordinator.route import Target
from ostraca_core.packing import unpack_integers
from ostraca_protos.cluster_pb2 import Reply

_MOST_TERMS = 400_000


@dataclass(slots=True)
class Statistics:
    versions: dict[Target, list[int]]
    documents: int
    words: int
    frequencies: dict[bytes, int]


def add_up(
    targets: Sequence[Target], terms: Sequence[bytes], replies: Sequence[Reply]
) -> Statistics:
    columns = [unpack_integers(reply.gathered.frequencies) for reply in replies]
    totals = columns[0] if len(columns) == 1 else map(sum, zip(*columns, strict=True))
    return Statistics(
        {target: list(reply.versions) for target, reply in zip(targets, replies, strict=True)},
        sum(reply.gathered.documents for reply in replies),
        sum(reply.gathered.words for reply in replies),
        dict(zip(terms, totals, strict=True)),
    )


class StatisticsCache:
    """Saves a round trip, and can never be wrong: a shard refuses versions that have passed."""

    def __init__(self) -> None:
        self._known: dict[str, Statistics] = {}
        self._changing: set[str] = set()
        self._terms = 0

    def recall(
        self, index: str, targets: Sequence[Target], terms: Sequence[bytes]
    ) -> Statistics | None:
        """While an index keeps changing, it is cheaper to gather first than to be refused."""
        known = self._known.get(index)
        if known is None or index in self._changing or list(known.versions) != targets:
            return None
        return known if all(map(known.frequencies.__contains__, terms)) else None

    def remember(self, index: str, gathered: Statistics) -> None:
        if self._terms > _MOST_TERMS:
            self._known, self._changing, self._terms = {}, set(), 0
        known = self._known.get(index)
        self._terms -= len(known.frequencies) if known else 0
        if known and known.versions == gathered.versions:
            known.frequencies.update(gathered.frequencies)
            self._changing.discard(index)
        else:
            if known:
                self._changing.add(index)
            known = self._known[index] = gathered
        self._terms += len(known.frequencies)
