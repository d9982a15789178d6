"""Corpus-wide statistics: sums over the shards, remembered under the versions they came from."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse

from ostraca_coordinator.route import Target
from ostraca_coordinator.word_table import WordTable
from ostraca_core.packing import unpack_integers
from ostraca_core.terms import FIRST_WORD
from ostraca_protos.cluster_pb2 import Reply

MOST_TABLE_WORDS = 4_000_000
_MOST_TERMS = 200_000
_MISSES_BEFORE_FILLING = 50

type Versions = dict[int, int]  # By the shard's id. Every copy gives the same.


@dataclass(slots=True)
class Statistics:
    versions: Versions
    documents: int
    words: int
    frequencies: dict[bytes, int]


def add_up(
    targets: Sequence[Target], terms: Sequence[bytes], replies: Sequence[Reply]
) -> Statistics:
    columns = [unpack_integers(reply.gathered.frequencies) for reply in replies]
    totals = columns[0] if len(columns) == 1 else map(sum, zip(*columns, strict=True))
    return Statistics(
        {
            shard: version
            for target, reply in zip(targets, replies, strict=True)
            for shard, version in zip(target.shards, reply.versions, strict=True)
        },
        sum(reply.gathered.documents for reply in replies),
        sum(reply.gathered.words for reply in replies),
        dict(zip(terms, totals, strict=True)),
    )


@dataclass(slots=True)
class _Known:
    statistics: Statistics
    since: float
    changing: bool
    misses: int = 0
    words: WordTable | None = None


class StatisticsCache:
    """Saves a round trip, and can never be wrong: a shard refuses versions that have passed."""

    def __init__(self) -> None:
        self._known: dict[str, _Known] = {}
        self._terms = 0

    def recall(
        self, index: str, targets: Sequence[Target], terms: Sequence[bytes]
    ) -> Statistics | None:
        """While an index keeps changing, it is cheaper to gather first than to be refused."""
        known = self._known.get(index)
        if known is None or known.changing:
            return None
        held = known.statistics
        if held.versions.keys() != {shard for target in targets for shard in target.shards}:
            return None
        missing = list(filterfalse(held.frequencies.__contains__, terms))
        if missing and (known.words is None or min(missing) < FIRST_WORD):
            known.misses += known.words is None
            return None
        if missing and known.words is not None:
            self._add(known, dict(zip(missing, map(known.words.frequency, missing), strict=True)))
        return held

    def remember(self, index: str, gathered: Statistics) -> None:
        known = self._known.get(index)
        if known and known.statistics.versions == gathered.versions:
            known.changing = False
        else:
            empty = replace(gathered, frequencies={})
            known = self._known[index] = _Known(empty, time.monotonic(), changing=bool(known))
        self._add(known, gathered.frequencies)

    def is_worth_filling(self, index: str, quiet_seconds: float) -> bool:
        """Whether an index has stayed the same so long, and new words keep being asked of it."""
        known = self._known.get(index)
        if known is None or known.misses < _MISSES_BEFORE_FILLING:
            return False
        return time.monotonic() - known.since >= quiet_seconds

    def fill(self, index: str, versions: Versions, words: WordTable) -> None:
        """With every word's df at hand, no search of these versions needs to gather."""
        tables = [known for known in self._known.values() if known.words]
        if len(words) + sum(len(known.words or ()) for known in tables) > MOST_TABLE_WORDS:
            for known in tables:
                known.words = None
        if (own := self._known.get(index)) and own.statistics.versions == versions:
            own.words, own.misses = words, 0

    def _add(self, known: _Known, frequencies: dict[bytes, int]) -> None:
        known.statistics.frequencies.update(frequencies)
        self._terms += len(frequencies)
        if self._terms > _MOST_TERMS:
            # New objects, since searches under way still read the old ones.
            for each in self._known.values():
                each.statistics = replace(each.statistics, frequencies={})
            self._terms = 0
