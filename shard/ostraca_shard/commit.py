"""Working out what the writes that share a commit change."""

from collections.abc import Callable
from itertools import compress, count, repeat
from operator import itemgetter

import msgspec

from ostraca_core.errors import InvalidRequest
from ostraca_core.limits import MIB
from ostraca_core.schema import Schema
from ostraca_protos.cluster_pb2 import Write
from ostraca_protos.ostraca_pb2 import WriteResponse
from ostraca_protos.storage_pb2 import LogRecord, Receipt
from ostraca_shard.index.build import Additions
from ostraca_shard.index.fields import FieldValues, parse_document
from ostraca_shard.search.columns import filter_bits
from ostraca_shard.search.union import set_bits
from ostraca_shard.search.view import NOT_FOUND, View
from ostraca_shard.storage.receipts import Receipts, receipt_for

DELETED = b""
_MOST_BYTES = 4 * MIB
_LONGEST_RUN = 512


class Commit:
    def __init__(
        self, schema: Schema, view: View, receipts: Receipts, store: Callable[["Commit"], View]
    ) -> None:
        """`store` applies the changes so far, and returns the view after them."""
        self._schema = schema
        self._earlier_receipts = receipts
        self._store = store
        self._responses: dict[bytes, WriteResponse] = {}
        self._begin(view)

    def _begin(self, view: View) -> None:
        self._view = view
        self.changes: dict[str, bytes] = {}  # Each id's last document, or DELETED.
        self.receipts: dict[bytes, Receipt] = {}
        self._fields = FieldValues(self._schema)
        self._numbers: dict[str, int] = {}  # Of each id's last document, in `_fields`.
        self._size = 0

    def _make_room(self) -> None:
        """Small patches can merge into large documents, and a log holds many commits."""
        if self._size > _MOST_BYTES:
            self._begin(self._store(self))

    def include(self, write: Write) -> WriteResponse:
        """A write with filters must come first, since it sees only what is committed.

        One with neither ids nor filters only asks what its request id was answered before.
        """
        request_id = write.request_id
        earlier = self._responses.get(request_id) or self._earlier_receipts.find(request_id)
        if earlier is not None:
            return earlier
        if write.docs:
            response = self._add(list(write.ids), list(write.docs), write.merge)
        else:
            response = self._delete(self._passing(write) if write.filters else list(write.ids))
        if request_id and (write.ids or write.filters):
            self._responses[request_id] = response
            self.receipts[request_id] = receipt_for(request_id, response)
        return response

    def replay(self, record: LogRecord) -> None:
        self._make_room()
        self._size += record.ByteSize()
        self.changes.update(zip(record.ids, record.docs, strict=True))
        self.receipts.update((receipt.request_id, receipt) for receipt in record.receipts)

    def record(self) -> LogRecord:
        return LogRecord(
            ids=self.changes, docs=self.changes.values(), receipts=self.receipts.values()
        )

    def additions(self) -> Additions:
        added = dict(filter(itemgetter(1), self.changes.items()))
        if replayed := list(added.keys() - self._numbers.keys()):
            self._read(replayed, [added[id] for id in replayed])
        numbers = list(map(self._numbers.__getitem__, added))
        return Additions(
            list(map(str.encode, added)), list(added.values()), numbers, self._fields.columns
        )

    def _add(self, ids: list[str], docs: list[bytes], merge: bool) -> WriteResponse:
        failures = self._merge(ids, docs) if merge else self._read(ids, docs)
        response = WriteResponse(count=len(ids) - len(failures))
        for position in sorted(failures):
            response.failures.add(position=position, reason=failures[position])
        return response

    def _read(self, ids: list[str], docs: list[bytes]) -> dict[int, str]:
        """Take the documents that fit the schema. Returns why the others do not, by position."""
        first = self._fields.count
        failures = {number - first: why for number, why in self._fields.extend(ids, docs).items()}
        good = [at not in failures for at in range(len(ids))] if failures else repeat(True)
        self.changes.update(compress(zip(ids, docs, strict=True), good))
        self._numbers.update(compress(zip(ids, count(first)), good))
        return failures

    def _merge(self, ids: list[str], docs: list[bytes]) -> dict[int, str]:
        """In runs of distinct ids, since an id's second change depends on its first fitting."""
        failures: dict[int, str] = {}
        first = 0
        while first < len(ids):
            self._make_room()
            ahead = ids[first : first + _LONGEST_RUN]
            run: dict[str, bytes] = {}
            for id, reference in zip(ahead, self._find(ahead), strict=True):
                if id in run or self._size > _MOST_BYTES:
                    break
                run[id] = self._merged(id, docs[first + len(run)], reference)
                self._size += len(run[id])
            refused = self._read(list(run), list(run.values()))
            failures.update((first + at, why) for at, why in refused.items())
            first += len(run)
        return failures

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

    def _delete(self, ids: list[str]) -> WriteResponse:
        deleted = 0
        for id, reference in zip(ids, self._find(ids), strict=True):
            if self.changes.get(id, reference != NOT_FOUND):
                self.changes[id] = DELETED
                deleted += 1
        return WriteResponse(count=deleted)

    def _passing(self, write: Write) -> list[str]:
        ids = []
        for live in self._view.live:
            docs = set_bits(filter_bits(live.segment, write.filters))
            ids += [
                live.segment.ids.item(doc).decode() for doc in docs[live.is_live(docs)].tolist()
            ]
        return ids
