"""Notices the records of one run that share an id, of which only the last is kept."""

from array import array
from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ostraca_cli.readers import Document


class Repeats(NamedTuple):
    replaced: int
    # The positions of the first record to be replaced, and of the one that replaced it.
    earlier: int
    later: int


class RepeatedIds:
    """Keeps an 8-byte hash of each id, since the ids themselves may not fit in memory."""

    def __init__(self) -> None:
        self._hashes = array("q")

    def watch(self, docs: list[Document]) -> None:
        self._hashes.extend(map(hash, map(str, map(itemgetter("id"), docs))))

    def find(self, refused: Iterable[int]) -> Repeats | None:
        """A record at a refused position was never stored, so it replaced nothing."""
        hashes = np.frombuffer(self._hashes, np.int64)
        order = np.argsort(hashes, kind="stable")
        order = order[np.isin(order, list(refused), invert=True)]
        ordered = hashes[order]
        repeats = np.flatnonzero(ordered[:-1] == ordered[1:])
        if not len(repeats):
            return None
        first = repeats[order[repeats].argmin()]
        return Repeats(len(repeats), int(order[first]), int(order[first + 1]))
