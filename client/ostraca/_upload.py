"""`add`: documents go out in batches, a few at a time, so that memory stays bounded."""

import contextlib
import dataclasses
import math
import numbers
import os
import time
from collections import deque
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import msgspec

from ostraca._steps import Pending, Steps
from ostraca._transport import Transport
from ostraca_core import limits
from ostraca_core.errors import BulkError, Failure, InvalidRequest, OstracaError
from ostraca_protos.ostraca_pb2 import AddRequest

type Document = Mapping[str, Any]

_BATCH_BYTES = 3 * limits.MIB
_BATCH_DOCUMENTS = 30_000
_BATCHES_IN_FLIGHT = 2
# A patch does not show how large its document is, so batches of them grow only while quick.
_FIRST_MERGE_DOCUMENTS = 16
_QUICK_SECONDS = 0.5
_PLAIN = frozenset({str, int, bool, type(None)})


class _Batch(NamedTuple):
    request: AddRequest
    sent: Pending
    ids: set[str]
    positions: list[int]


def new_request_id() -> bytes:
    return os.urandom(16)


def read_id(id: object) -> str:
    if not isinstance(id, str):
        if not isinstance(id, numbers.Integral) or isinstance(id, bool):
            raise InvalidRequest(f"an id is a string or an integer, not {id!r:.80}")
        if abs(int(id)).bit_length() > 8 * limits.ID_BYTES:
            raise InvalidRequest("an id must have 1 to 1,024 bytes")
        id = str(id)
    try:
        limits.check_id(id)
    except UnicodeEncodeError:
        raise InvalidRequest("an id must be valid Unicode") from None
    return id


class Upload:
    def __init__(self, transport: Transport, index: str, merge: bool) -> None:
        self._transport, self._index, self._merge = transport, index, bool(merge)
        self._most = _FIRST_MERGE_DOCUMENTS if merge else _BATCH_DOCUMENTS
        self._ids: list[str] = []
        self._docs: list[bytes] = []
        self._positions: list[int] = []
        self._size = self._given = self._added = 0
        self._in_flight: deque[_Batch] = deque()
        self._failures: list[Failure] = []

    def extend(self, docs: Iterable[Document]) -> Steps[None]:
        for position, doc in enumerate(docs, self._given):
            self._given, id = position + 1, None
            try:
                if type(doc) is not dict:
                    doc = _as_dict(doc)
                if "id" not in doc:
                    raise InvalidRequest('the document has no "id"')
                id = read_id(doc["id"])
                encoded = _encode(doc)
            except InvalidRequest as error:
                self._failures.append(Failure(position, id, str(error)))
                continue
            self._ids.append(id)
            self._docs.append(encoded)
            self._positions.append(position)
            self._size += len(encoded)
            if self._size >= _BATCH_BYTES or len(self._ids) >= self._most:
                yield from self._send()

    def finish(self) -> Steps[int]:
        # Even with nothing to add, a missing index should be an error.
        if self._ids or not self._in_flight:
            yield from self._send()
        while self._in_flight:
            yield from self._collect()
        if self._failures:
            raise BulkError(self._added, sorted(self._failures))
        return self._added

    def settle(self) -> Steps[None]:
        """After a failure, wait for what is out, lest it land after the caller's next write."""
        while self._in_flight:
            with contextlib.suppress(OstracaError):
                yield self._in_flight.popleft().sent

    def _send(self) -> Steps[None]:
        ids = set(self._ids)
        # Batches may overtake each other, so two that share an id are never out together.
        while len(self._in_flight) >= _BATCHES_IN_FLIGHT or any(
            not ids.isdisjoint(batch.ids) for batch in self._in_flight
        ):
            yield from self._collect()
        request = AddRequest(
            index=self._index,
            ids=self._ids,
            docs_json=self._docs,
            merge=self._merge,
            request_id=new_request_id(),
        )
        self._in_flight.append(
            _Batch(request, self._transport.send("Add", request), ids, self._positions)
        )
        self._ids, self._docs, self._positions, self._size = [], [], [], 0

    def _collect(self) -> Steps[None]:
        request, sent, _, positions = self._in_flight.popleft()
        started = time.monotonic()
        response = yield from self._transport.write("Add", request, sent)
        if self._merge:
            is_quick = time.monotonic() - started < _QUICK_SECONDS
            self._most = min(2 * self._most, _BATCH_DOCUMENTS) if is_quick else self._most // 2 + 1
        self._added += response.count
        for failure in response.failures:
            at = failure.position
            self._failures.append(Failure(positions[at], request.ids[at], failure.reason))


def _as_dict(doc: object) -> dict[str, Any]:
    if not isinstance(doc, Mapping):
        raise InvalidRequest(f"a document is a dict, not {type(doc).__name__}")
    return dict(doc)


_to_json = msgspec.json.Encoder(
    enc_hook=lambda value: str(value) if isinstance(value, str) else value.tolist()
).encode


def _encode(doc: Document) -> bytes:
    try:
        if not _PLAIN.issuperset(map(type, doc.values())):
            _refuse_lossy(doc)
        encoded = _to_json(doc)
    except AttributeError as error:
        raise InvalidRequest(
            f"the document holds a {type(error.obj).__name__}, which is not JSON"
        ) from None
    except (TypeError, ValueError, RecursionError, msgspec.EncodeError) as error:
        raise InvalidRequest(f"the document cannot be written as JSON: {error}") from None
    limits.check_document_size(encoded)
    return encoded


def _refuse_lossy(value: Any) -> None:
    """The encoder would quietly store these as null or as Base64."""
    if isinstance(value, dict | list | tuple | set | frozenset):
        for item in value.values() if isinstance(value, dict) else value:
            if type(item) not in _PLAIN:
                _refuse_lossy(item)
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError(f"it holds {value}; use None for a missing value")
    elif isinstance(value, bytes | bytearray | memoryview):
        raise ValueError("it holds bytes; decode them first")
    elif dataclasses.is_dataclass(value):
        _refuse_lossy([getattr(value, field.name) for field in dataclasses.fields(value)])
    elif hasattr(value, "tolist"):  # NumPy's arrays and scalars.
        _refuse_lossy(value.tolist())
