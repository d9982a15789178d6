"""Working out one commit from the writes that share it. Nothing here changes the shard."""

import msgspec

from ostraca_core import limits
from ostraca_core.errors import InvalidRequest
from ostraca_core.schema import Schema
from ostraca_protos.cluster_pb2 import Write
from ostraca_protos.ostraca_pb2 import WriteResponse
from ostraca_protos.storage_pb2 import LogRecord, Receipt
from ostraca_shard.index.fields import FieldValues, parse_document
from ostraca_shard.search.columns import passing_documents
from ostraca_shard.search.view import NOT_FOUND, View
from ostraca_shard.storage.receipts import Receipts, receipt_for

DELETED = b""


class Commit:
    def __init__(self, schema: Schema, view: View, receipts: Receipts) -> None:
        self._schema = schema
        self._view = view
        self._earlier_receipts = receipts
        self.changes: dict[str, bytes] = {}  # Each id's last document, or DELETED.
        self.receipts: dict[bytes, Receipt] = {}
        self._responses: dict[bytes, WriteResponse] = {}
        self._fields = FieldValues(schema)
        self._has_overwritten = False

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
        self.changes.update(zip(record.ids, record.docs, strict=True))
        self.receipts.update((receipt.request_id, receipt) for receipt in record.receipts)
        self._has_overwritten = True

    def record(self) -> LogRecord:
        return LogRecord(
            ids=self.changes, docs=self.changes.values(), receipts=self.receipts.values()
        )

    def additions(self) -> tuple[list[bytes], list[bytes], FieldValues]:
        """The ids, documents and field values to index."""
        added = {id: doc for id, doc in self.changes.items() if doc != DELETED}
        if self._has_overwritten:
            self._fields = FieldValues(self._schema)
            for id, doc in added.items():
                self._fields.add(id, doc)
        return list(map(str.encode, added)), list(added.values()), self._fields

    def _add(self, ids: list[str], docs: list[bytes], merge: bool) -> WriteResponse:
        response = WriteResponse()
        stored = self._view.find(list(map(str.encode, ids))).tolist() if merge else []
        expected = len(self.changes)
        for position, (id, doc) in enumerate(zip(ids, docs, strict=True)):
            try:
                if merge:
                    doc = self._merged(id, doc, stored[position])
                limits.check_id(id)
                limits.check_document_size(doc)
                self._fields.add(id, doc)
            except InvalidRequest as error:
                response.failures.add(position=position, reason=str(error))
            else:
                self.changes[id] = doc
        response.count = len(ids) - len(response.failures)
        self._has_overwritten |= len(self.changes) != expected + response.count
        return response

    def _merged(self, id: str, doc: bytes, reference: int) -> bytes:
        old = self.changes.get(id)
        if old is None and reference != NOT_FOUND:
            old = self._view.document(reference)
        return msgspec.json.encode(parse_document(old) | parse_document(doc)) if old else doc

    def _delete(self, ids: list[str]) -> WriteResponse:
        count = 0
        for id, reference in zip(
            ids, self._view.find(list(map(str.encode, ids))).tolist(), strict=True
        ):
            if self.changes.get(id, reference != NOT_FOUND):
                self._has_overwritten |= id in self.changes
                self.changes[id] = DELETED
                count += 1
        return WriteResponse(count=count)

    def _passing(self, write: Write) -> list[str]:
        ids = []
        for live in self._view.live:
            docs = passing_documents(live.segment, write.filters)
            ids += [
                live.segment.ids.item(doc).decode() for doc in docs[live.is_live(docs)].tolist()
            ]
        return ids
