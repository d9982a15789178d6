"""Open scans: every match of a query, or every posting of a term, read a page at a time."""

import time
from dataclasses import dataclass

import numpy as np

from ostraca_core import limits
from ostraca_core.errors import Overloaded, Unavailable
from ostraca_core.packing import pack
from ostraca_protos import cluster_pb2 as pb
from ostraca_shard.index.layout import SEGMENT_SHIFT
from ostraca_shard.index.reading import locate_terms, read_postings
from ostraca_shard.jit import Floats, Ints
from ostraca_shard.search.batch import QueryBatch
from ostraca_shard.search.view import View

_LEASE_SECONDS = 600
_UNCLAIMED_SECONDS = 2
_REPEAT_SECONDS = 15
_MOST_OPEN = 256
_PAGE_HITS = 4096
_PAGE_BYTES = 2 * limits.MIB


@dataclass
class _Scan:
    view: View
    references: Ints
    numbers: Floats
    docs: bool
    expires: float
    claimed: bool = False


class Scans:
    def __init__(self, window: int) -> None:
        self._window = window
        self._open: dict[str, _Scan] = {}

    def open(self, view: View, request: pb.Scan) -> pb.Scanned:
        """Hold the view until the scan is read to its end, closed, or left for ten minutes."""
        if len(self._open) >= _MOST_OPEN:
            self._drop_unclaimed()
        if len(self._open) >= _MOST_OPEN:
            raise Overloaded(f"{_MOST_OPEN} scans are open already")
        if request.term:
            references, numbers = _postings(view, request.term)
        else:
            batch = QueryBatch(view, request.search.queries, request.search.filters, self._window)
            references, numbers, _ = batch.every_match(0)
        shards = np.array(view.shards, np.int64)[references >> SEGMENT_SHIFT]
        places = [np.flatnonzero(shards == number) for number in view.numbers]
        if request.HasField("shard_limit"):
            kept = np.concatenate([each[: request.shard_limit] for each in places])
            references, numbers = references[kept], numbers[kept]
        if len(references):
            expires = time.monotonic() + _LEASE_SECONDS
            self._open[request.id] = _Scan(
                view, references, numbers, request.search.docs > 0, expires
            )
        return pb.Scanned(
            size=len(references),
            shard_sizes=map(len, places),
            shard_documents=[
                sum(live.documents for live in each.segments) for each in view.snapshots
            ],
        )

    def resume(self, request: pb.Scan) -> pb.Scanned:
        if request.close:
            self._open.pop(request.id, None)
            return pb.Scanned()
        if not (scan := self._open.get(request.id)):
            raise Unavailable("the scan was left for over ten minutes, or its server restarted")
        scan.expires, scan.claimed = time.monotonic() + _LEASE_SECONDS, True
        scanned = pb.Scanned()
        if request.read:
            references = scan.references[request.offset : request.offset + _PAGE_HITS]
            if scan.docs:
                docs = scan.view.documents_within(references, _PAGE_BYTES)
                references, scanned.page.docs = references[: len(docs)], pack(docs)
            scanned.size = len(references)
            scanned.page.ids = pack(scan.view.ids(references))
            scanned.page.scores = scan.numbers[request.offset :][: len(references)].tobytes()
            scanned.shards.extend(np.take(scan.view.shards, references >> SEGMENT_SHIFT).tolist())
            if request.offset + len(references) == len(scan.references):
                # This page may be lost with its coordinator, and be asked for through another.
                scan.expires, scan.claimed = time.monotonic() + _REPEAT_SECONDS, False
        return scanned

    def expire(self) -> None:
        now = time.monotonic()
        for id, scan in list(self._open.items()):
            if scan.expires < now:
                self._open.pop(id, None)

    def _drop_unclaimed(self) -> None:
        """Nobody comes back for a scan that failed to open on another server, or has ended."""
        opened_long_ago = time.monotonic() + _LEASE_SECONDS - _UNCLAIMED_SECONDS
        for id, scan in list(self._open.items()):
            if not scan.claimed and scan.expires < opened_long_ago:
                self._open.pop(id, None)


def _postings(view: View, term: bytes) -> tuple[Ints, Floats]:
    references, tfs = [np.empty(0, np.int64)], [np.empty(0)]
    ordinals = locate_terms(view.table, [term])[0]
    for number in np.argsort(view.shards, kind="stable").tolist():
        if ordinals[number] >= 0:
            postings = read_postings(view.segments[number], ordinals[number : number + 1])
            live = view.live[number].is_live(postings.docs)
            references.append(postings.docs[live].astype(np.int64) | number << SEGMENT_SHIFT)
            tfs.append(postings.tfs[live].astype(np.float64))
    return np.concatenate(references), np.concatenate(tfs)
