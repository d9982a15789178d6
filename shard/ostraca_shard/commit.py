"""Working out what the writes that share a commit change."""

from collections.abc import Iterator
from itertools import compress, count, filterfalse, repeat
from operator import itemgetter

import msgspec
import numpy as np

from ostraca_core.errors import InvalidRequest
from ostraca_core.hashing import Span
from ostraca_core.limits import MIB
from ostraca_core.schema import Schema
from ostraca_protos.cluster_pb2 import Write, Written
from ostraca_protos.ostraca_pb2 import WriteResponse
from ostraca_protos.storage_pb2 import LogRecord, Receipt
from ostraca_shard.index.build import Additions, short_hashes
from ostraca_shard.index.fields import FieldValues, parse_document
from ostraca_shard.index.reading import take_strings
from ostraca_shard.search.columns import filter_bits
from ostraca_shard.search.union import set_bits
from ostraca_shard.search.view import NOT_FOUND, View
from ostraca_shard.storage.receipts import Receipts, receipt_for

DELETED = b""
_MOST_BYTES = 4 * MIB
_LONGEST_RUN = 512
_BYTES_PER_DELETION = 64
# A write that is stored in parts leaves a receipt with each, from which a retry goes on.
_SO_FAR = b" so far"


class Commit:
    def __init__(self, schema: Schema, span: Span, view: View, receipts: Receipts) -> None:
        self._schema, self._span = schema, span
        self._earlier_receipts = receipts
        self._answers: dict[bytes, Written] = {}
        self.begin(view)

    def begin(self, view: View) -> None:
        """Start afresh, on a view that has the changes so far."""
        self._view = view
        self.changes: dict[str, bytes] = {}  # Each id's last document, or DELETED.
        self.receipts: dict[bytes, Receipt] = {}
        self._fields = FieldValues(self._schema)
        self._numbers: dict[str, int] = {}  # Of each id's last document, in `_fields`.
        self._size = 0

    @property
    def is_full(self) -> bool:
        """Small patches can merge into large documents, and a log holds many commits."""
        return self._size > _MOST_BYTES

    def include(self, write: Write, answers: list[Written]) -> Iterator[None]:
        """Add a write's changes, and its answer to the list. Yields whenever it is full.

        A write with filters must come first, since it sees only what is committed. One with
        neither ids nor filters only asks what its request id was answered before.
        """
        id, span = write.request_id, self._span
        answer = self._answers.get(id) or Written(parts=self._earlier_receipts.find(id))
        answers.append(answer)
        done = [Span(part.first, part.last) for part in answer.parts]
        if any(each.covers(span) for each in done) or not (write.ids or write.filters):
            return
        if done:
            write = _outside(write, done)
        part = answer.parts.add(first=span.first, last=span.last)
        if write.merge or write.filters:
            for begun in self._earlier_receipts.find(id + _SO_FAR)[:1]:
                if (begun.first, begun.last) == span:
                    part.CopyFrom(begun)
            for _ in (
                self._purge(write, part.response, done)
                if write.filters
                else self._merge(write, part.response)
            ):
                if self.is_full:
                    self._sign(id and id + _SO_FAR, part)
                    yield
        elif write.docs:
            self._add(write.ids[:], write.docs[:], part.response)
        else:
            self._delete(write.ids[:], part.response)
        for failure in part.response.failures:
            failure.position = write.positions[failure.position]
        if id:
            self._answers[id] = answer
        self._sign(id, part)

    def _sign(self, request_id: bytes, part: Written.Part) -> None:
        if request_id:
            self.receipts[request_id] = receipt_for(request_id, part)

    def replay(self, record: LogRecord) -> None:
        self._size += record.ByteSize()
        self.changes.update(zip(record.ids, record.docs, strict=True))
        self.receipts.update((receipt.request_id, receipt) for receipt in record.receipts)

    def record(self, term: int) -> LogRecord:
        return LogRecord(
            ids=self.changes, docs=self.changes.values(), receipts=self.receipts.values(), term=term
        )

    def additions(self) -> Additions:
        added = self.changes
        if not all(added.values()):
            added = dict(filter(itemgetter(1), added.items()))
        if replayed := list(filterfalse(self._numbers.__contains__, added)):
            self._read(replayed, [added[id] for id in replayed])
        numbers = list(map(self._numbers.__getitem__, added))
        return Additions(
            list(map(str.encode, added)), list(added.values()), numbers, self._fields.columns
        )

    def _add(self, ids: list[str], docs: list[bytes], response: WriteResponse) -> None:
        first, failures = response.count + len(response.failures), self._read(ids, docs)
        response.count += len(ids) - len(failures)
        for at in sorted(failures):
            response.failures.add(position=first + at, reason=failures[at])

    def _read(self, ids: list[str], docs: list[bytes]) -> dict[int, str]:
        """Take the documents that fit the schema. Returns why the others do not, by position."""
        first = self._fields.count
        failures = {number - first: why for number, why in self._fields.extend(ids, docs).items()}
        good = [at not in failures for at in range(len(ids))] if failures else repeat(True)
        self.changes.update(compress(zip(ids, docs, strict=True), good))
        self._numbers.update(compress(zip(ids, count(first)), good))
        return failures

    def _merge(self, write: Write, response: WriteResponse) -> Iterator[None]:
        """Yields before each run of distinct ids: a second change depends on the first fitting."""
        while (first := response.count + len(response.failures)) < len(write.ids):
            yield
            ahead = write.ids[first : first + _LONGEST_RUN]
            run: dict[str, bytes] = {}
            for id, reference in zip(ahead, self._find(ahead), strict=True):
                if id in run or self.is_full:
                    break
                run[id] = self._merged(id, write.docs[first + len(run)], reference)
                self._size += len(run[id])
            self._add(list(run), list(run.values()), response)

    def _find(self, ids: list[str]) -> list[int]:
        references: list[int] = self._view.find(list(map(str.encode, ids))).tolist()
        return references

    def _merged(self, id: str, doc: bytes, reference: int) -> bytes:
        old = self.changes.get(id)
        if old is None and reference != NOT_FOUND:
            old = self._view.document(reference)
        try:
            return msgspec.json.encode(parse_document(old) | parse_document(doc)) if old else doc
        except InvalidRequest:
            return doc  # Reading it will say what is wrong.

    def _delete(self, ids: list[str], response: WriteResponse) -> None:
        deleted = 0
        for id, reference in zip(ids, self._find(ids), strict=True):
            if self.changes.get(id, reference != NOT_FOUND):
                self.changes[id] = DELETED
                deleted += 1
        response.count += deleted

    def _purge(self, write: Write, response: WriteResponse, done: list[Span]) -> Iterator[None]:
        """Delete what passes the filters. Yields before each run of ids."""
        for live in self._view.live:
            docs = set_bits(filter_bits(live.segment, write.filters))
            docs = docs[live.is_live(docs)]
            for span in done:
                docs = docs[~np.isin(docs, live.segment.docs_in(span))]
            for first in range(0, len(docs), _LONGEST_RUN):
                yield
                ids = take_strings(live.segment.ids, docs[first : first + _LONGEST_RUN])
                spelled = ids.items(0, len(ids.offsets) - 1)
                self.changes.update(zip(map(bytes.decode, spelled), repeat(DELETED)))
                response.count += len(spelled)
                self._size += len(ids.data) + _BYTES_PER_DELETION * len(spelled)


def _outside(write: Write, done: list[Span]) -> Write:
    """What is left of a retried write that some of this shard's parents applied."""
    hashes = short_hashes(list(map(str.encode, write.ids))).tolist()
    left = [not any(first <= hash <= last for first, last in done) for hash in hashes]
    return Write(
        merge=write.merge,
        filters=write.filters,
        ids=compress(write.ids, left),
        docs=compress(write.docs, left),
        positions=compress(write.positions, left),
    )
