"""What survives a crash. Mirrors Shard, Commit and DataFolder in ostraca_shard.

A write leaves one *entry* for each of its ids, and nothing overwrites one, so every loss shows.
"""

from typing import NamedTuple

from ostraca_core.hashing import Span, hash_id
from ostraca_protos.cluster_pb2 import ClusterMap
from ostraca_shard.replication.duty import Mark

IDS = {id: hash_id(id.encode()) >> 32 for id in map(str, range(24))}


class Entry(NamedTuple):
    request: int
    id: str
    hash: int


class Receipt(NamedTuple):
    request: int
    span: Span
    applied: int


class Content(NamedTuple):
    """One commit, or the sum of all up to its mark."""

    mark: Mark
    entries: frozenset = frozenset()
    receipts: frozenset = frozenset()

    def __len__(self):
        """The bytes that a Backlog counts."""
        return 100


EMPTY = Content(Mark(0, 0))


def within(entries, span):
    first, last = span
    return frozenset([each for each in entries if first <= each.hash <= last])


class Log:
    def __init__(self, referee, key, published=EMPTY):
        self._referee, self._key = referee, key
        self.published, self.record = published, None
        self._unflushed = None  # What was published before the last record, and that record.

    @property
    def mark(self):
        return self.published.mark

    @property
    def pending(self):
        return self.record and self.record.mark

    @property
    def end(self):
        return self.pending or self.mark

    @property
    def entries(self):
        """All that are on disk."""
        held = self.published.entries
        return held | self.record.entries if self.record else held

    def reopen(self, alone):
        """A log does not say whether its last record was decided."""
        if alone:
            self.publish()
        elif self._unflushed and not self.record:
            self.published, self.record = self._unflushed

    def stage(self, request, entries, span, term):
        """Log what is left to do of a write, and return all of its receipts."""
        receipts = [each for each in self.published.receipts if each.request == request]
        if any(each.span.covers(span) for each in receipts):
            return receipts
        for each in receipts:
            entries -= within(entries, each.span)
        receipt = Receipt(request, span, len(entries))
        self.record = Content(Mark(self.mark.sequence + 1, term), entries, frozenset([receipt]))
        return [*receipts, receipt]

    def append(self, records):
        for record in records[:-1]:
            self.record = record
            self.publish()
        self.record = records[-1]
        self._referee.is_due = True

    def publish(self):
        if record := self.record:
            old = self.published
            self._referee.note_published(self._key, old, record)
            self.published = Content(
                record.mark, old.entries | record.entries, old.receipts | record.receipts
            )
            self._unflushed, self.record = (old, record), None

    def discard(self):
        self.record, self._referee.is_due = None, True
        self.flush()

    def flush(self):
        self._unflushed = None


class Folder:
    def __init__(self, id):
        self.id, self.map, self.logs = id, ClusterMap(), {}
