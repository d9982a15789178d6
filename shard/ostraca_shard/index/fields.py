"""From a document's JSON to the values that its index's fields take from it."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from ostraca_core import limits, terms
from ostraca_core.errors import InvalidRequest
from ostraca_core.schema import Field, Number, Schema, Text
from ostraca_core.values import encode_value

# The weight of a slot whose values are terms already, and not text to split.
EXACT = 0
_decode = msgspec.json.Decoder().decode


@dataclass(slots=True)
class _Slot:
    """A field, as numbered within one batch."""

    number: int
    name: str
    kind: int
    prefix: bytes
    encoded: dict[object, bytes] = field(default_factory=dict)


class FieldValues:
    """Collects the values of a batch of documents, in document order."""

    def __init__(self, schema: Schema) -> None:
        self.values: list[bytes] = []
        self.slots: list[int] = []  # Of each value.
        self.ends: list[int] = []  # Of each document's values.
        self.slot_terms: list[bytes] = []
        self.slot_weights: list[int] = []
        self._declared = schema.fields
        self._readers: dict[str, list[str]] = {}
        self._parents: set[str] = set()
        for name, declared in schema.fields.items():
            path = declared.source or name
            self._readers.setdefault(path, []).append(name)
            self._parents.update(path[:at] for at, mark in enumerate(path) if mark == ".")
        # Where strings at a path go, if that is a single text field: most values are of this kind.
        self._plain_text: dict[str, int] = {}
        self._known: dict[tuple[str, int], _Slot] = {}

    def add(self, id: str, doc: bytes) -> None:
        """Raises InvalidRequest, and keeps nothing of the document, if it does not fit."""
        start = len(self.values)
        try:
            parsed = parse_document(doc)
            given = parsed.get("id")
            if given != id and not (type(given) is int and str(given) == id):
                raise InvalidRequest(f'its "id" is not {id!r}')
            parsed["id"] = id
            self._read_object(parsed, "")
            if len(self.values) - start > limits.INDEXED_FIELDS:
                self._check_field_count(start)
        except (InvalidRequest, RecursionError) as error:
            del self.values[start:], self.slots[start:]
            deep = isinstance(error, RecursionError)
            raise InvalidRequest("the document nests too deeply" if deep else str(error)) from None
        self.ends.append(len(self.values))

    def _check_field_count(self, start: int) -> None:
        names = {self.slot_terms[slot][1:] for slot in self.slots[start:]}
        if len(names) > limits.INDEXED_FIELDS:
            raise InvalidRequest("the document has more than the limit of 1,000 indexed fields")

    def _read_object(self, content: dict[str, Any], prefix: str) -> None:
        for path, value in content.items():
            if prefix:
                path = prefix + path
            if type(value) is str and path in self._plain_text:
                if value:
                    self.values.append(value.encode())
                    self.slots.append(self._plain_text[path])
            elif path in self._readers or path in self._parents if self._declared else path != "id":
                self._read(path, value)

    def _read(self, path: str, value: object) -> None:
        kind = type(value)
        if not self._declared and (kind is int or kind is float):
            self._take(self._slot(path, _NUMBER), value)
        elif value is None or value == "":
            pass
        elif isinstance(value, list):
            for item in value:
                self._read(path, item)
        elif isinstance(value, dict) and not (value and path in self._readers):
            self._read_object(value, path + ".")
        elif self._declared:
            for name in self._readers.get(path, ()):
                self._take(self._slot(name, self._declared[name]), value)
        elif kind is str:
            self._take(self._slot(path, _TEXT), value)

    def _take(self, slot: _Slot, value: object) -> None:
        try:
            if slot.kind == Text.kind:
                encoded = encode_value(slot.kind, value)
            elif type(value) is not int and type(value) is not str:
                encoded = slot.prefix + encode_value(slot.kind, value)
            elif not (encoded := slot.encoded.get(value, b"")):
                encoded = slot.encoded[value] = slot.prefix + encode_value(slot.kind, value)
        except InvalidRequest as error:
            raise InvalidRequest(f"field {slot.name!r:.80}: {error}") from None
        self.values.append(encoded)
        self.slots.append(slot.number)

    def _slot(self, name: str, declared: Field) -> _Slot:
        if slot := self._known.get((name, declared.kind)):
            return slot
        slot = _Slot(len(self.slot_terms), name, declared.kind, terms.value_prefix(name))
        self._known[name, declared.kind] = slot
        if isinstance(declared, Text):
            self.slot_terms.append(terms.text_field(name))
            self.slot_weights.append(declared.weight)
            path = declared.source or name
            if len(self._readers.get(path, ())) <= 1:
                self._plain_text[path] = slot.number
        else:
            self.slot_terms.append(terms.value_field(name))
            self.slot_weights.append(EXACT)
        return slot


_TEXT, _NUMBER = Text(), Number()


def parse_document(doc: bytes) -> dict[str, Any]:
    try:
        parsed = _decode(doc)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InvalidRequest(f"the document cannot be read as JSON: {error}") from None
    if not isinstance(parsed, dict):
        raise InvalidRequest("the document is not a JSON object")
    return parsed
