"""From documents' JSON to the values that their index's fields take from them.

A batch is read a column at a time, so that the loops over its documents run in C.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, compress, repeat
from operator import is_
from typing import Any, NamedTuple

import msgspec

from ostraca_core import limits, terms
from ostraca_core.errors import InvalidRequest
from ostraca_core.schema import Field, Number, Schema, Text
from ostraca_core.values import encode_value

# The weight of values that are terms already, and not text to split.
EXACT = 0
# So few parsed documents stay in the CPU's cache from one column to the next.
_RUN_DOCUMENTS = 512
_UNDECLARED: dict[type, Field] = {str: Text(), int: Number(), float: Number()}
_TOO_DEEP = "the document nests deeper than the limit of 256 levels"
_TOO_LONG = "a field's path is longer than the limit of 1,024 characters"
_decode = msgspec.json.Decoder().decode


class Column(NamedTuple):
    """Some of one field's values, each with the number of the document that it is from."""

    term: bytes
    weight: int
    content: bytes  # The values, one after another.
    sizes: list[int]
    owners: Sequence[int]

    @classmethod
    def of(cls, term: bytes, weight: int, values: list[bytes], owners: Sequence[int]) -> Column:
        """Join the values now, while they are in the CPU's cache."""
        return cls(term, weight, b"".join(values), list(map(len, values)), owners)


class _Found(NamedTuple):
    path: str
    values: Sequence[Any]
    owners: Sequence[int]


class FieldValues:
    """The order of one document's values never depends on the others in the batch."""

    def __init__(self, schema: Schema) -> None:
        self.columns: list[Column] = []
        self.count = 0
        self._declared = schema.fields
        self._readers: dict[str, list[tuple[str, Field]]] = {}
        self._parents: set[str] = set()
        for name, declared in schema.fields.items():
            path = declared.source or name
            self._readers.setdefault(path, []).append((name, declared))
            self._parents.update(path[:at] for at, mark in enumerate(path) if mark == ".")
        self._failures: dict[int, str] = {}

    def extend(self, ids: list[str], docs: list[bytes]) -> dict[int, str]:
        """Number the documents from `count` on. Returns why any does not fit, by its number."""
        self._failures = {}
        for first in range(0, len(docs), _RUN_DOCUMENTS):
            self._read_run(
                ids[first : first + _RUN_DOCUMENTS], docs[first : first + _RUN_DOCUMENTS]
            )
        return self._failures

    def _read_run(self, ids: list[str], docs: list[bytes]) -> None:
        owners, first_column = range(self.count, self.count + len(docs)), len(self.columns)
        self.count = owners.stop
        pending = self._members(
            _Found("", list(map(self._parse, ids, docs, owners, strict=True)), owners)
        )
        while pending:
            for kind, found in _by_type(pending.pop()):
                if kind is list:
                    owned = chain.from_iterable(
                        map(repeat, found.owners, map(len, found.values), strict=True)
                    )
                    pending.append(_Found(found.path, list(chain(*found.values)), list(owned)))
                elif kind is dict and found.path not in self._readers:
                    pending += self._members(found._replace(path=found.path + "."))
                elif self._declared:
                    for name, declared in self._readers.get(found.path, ()):
                        self._take(name, declared, kind, found)
                elif kind in _UNDECLARED:
                    self._take(found.path, _UNDECLARED[kind], kind, found)
        self._check_field_counts(self.columns[first_column:])

    def _parse(self, id: str, doc: bytes, owner: int) -> dict[str, Any]:
        try:
            limits.check_id(id)
            limits.check_document_size(doc)
            parsed = parse_document(doc)
            if (given := parsed.get("id")) != id:
                if type(given) is not int or str(given) != id:
                    raise InvalidRequest(f'its "id" is not {id!r}')
                parsed["id"] = id
        except InvalidRequest as error:
            self._failures[owner] = str(error)
            return {}
        return parsed

    def _members(self, objects: _Found) -> list[_Found]:
        """Turn objects into a column per key. Those with the same keys are turned together."""
        shapes: dict[tuple[str, ...], list[int]] = {}
        for at, shape in enumerate(map(tuple, objects.values)):
            shapes.setdefault(shape, []).append(at)
        members: dict[str, tuple[list[int], list[Any]]] = {}
        for shape, places in shapes.items():
            rows = map(dict.values, map(objects.values.__getitem__, places))
            for key, column in zip(shape, zip(*rows, strict=True), strict=True):
                if (
                    not self._declared
                    and len(objects.path) + len(key) > limits.FIELD_NAME_CHARACTERS
                ):
                    self._failures.update((objects.owners[at], _TOO_LONG) for at in places)
                elif self._is_wanted(path := objects.path + key):
                    their_places, values = members.setdefault(path, ([], []))
                    their_places += places
                    values += column
        found = []
        for path in sorted(members, reverse=True):
            places, values = members[path]
            if len(shapes) > 1:
                order = sorted(range(len(places)), key=places.__getitem__)
                places, values = sorted(places), list(map(values.__getitem__, order))
            whole = len(places) == len(objects.owners)
            found.append(
                _Found(
                    path, values, objects.owners if whole else [objects.owners[at] for at in places]
                )
            )
        return found

    def _is_wanted(self, path: str) -> bool:
        return path in self._readers or path in self._parents if self._declared else path != "id"

    def _take(self, name: str, declared: Field, kind: type, found: _Found) -> None:
        _, values, owners = found
        if kind in (str, dict) and not all(values):
            values, owners = list(filter(None, values)), list(compress(owners, values))
        if not values:
            return
        if isinstance(declared, Text) and kind is str:
            encoded = list(map(str.encode, values))
            self.columns.append(Column.of(terms.text_field(name), declared.weight, encoded, owners))
            return
        # Each distinct value is encoded once. Objects never fit, and their text says why.
        keys = list(map(repr, values)) if kind is dict else values
        prefix, encodings, reasons = terms.value_prefix(name), {}, {}
        for key, value in dict(zip(keys, values, strict=True)).items():
            try:
                encodings[key] = prefix + encode_value(declared.kind, value)
            except InvalidRequest as error:
                encodings[key], reasons[key] = prefix, f"field {name!r:.80}: {error}"
        for key, owner in zip(keys, owners, strict=True) if reasons else ():
            if key in reasons:
                self._failures.setdefault(owner, reasons[key])
        encoded = list(map(encodings.__getitem__, keys))
        self.columns.append(Column.of(terms.value_field(name), EXACT, encoded, owners))

    def _check_field_counts(self, columns: list[Column]) -> None:
        if len(columns) > limits.INDEXED_FIELDS:
            held = {(column.term[1:], owner) for column in columns for owner in column.owners}
            for owner, count in Counter(owner for _, owner in held).items():
                if count > limits.INDEXED_FIELDS:
                    reason = "the document has more than the limit of 1,000 indexed fields"
                    self._failures.setdefault(owner, reason)


def _by_type(found: _Found) -> Iterator[tuple[type, _Found]]:
    types = list(map(type, found.values))
    kinds = set(types)
    for kind in sorted(kinds - {type(None)}, key=str):
        if len(kinds) == 1:
            yield kind, found
        else:
            chosen = list(map(is_, types, repeat(kind)))
            values, owners = compress(found.values, chosen), compress(found.owners, chosen)
            yield kind, _Found(found.path, list(values), list(owners))


def parse_document(doc: bytes) -> dict[str, Any]:
    try:
        parsed = _decode(doc)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InvalidRequest(f"the document cannot be read as JSON: {error}") from None
    except RecursionError:
        raise InvalidRequest(_TOO_DEEP) from None
    if not isinstance(parsed, dict):
        raise InvalidRequest("the document is not a JSON object")
    # How deep Python can parse depends on the caller, and what is stored must always parse again.
    if (
        len(doc) > 2 * limits.DOCUMENT_DEPTH
        and doc.count(b"[") + doc.count(b"{") > limits.DOCUMENT_DEPTH
    ):
        _check_depth(parsed)
    return parsed


def _check_depth(parsed: object) -> None:
    level: list[Any] = [parsed]
    for _ in range(limits.DOCUMENT_DEPTH):
        inner = chain.from_iterable(each.values() if type(each) is dict else each for each in level)
        if not (level := [each for each in inner if type(each) is dict or type(each) is list]):
            return
    raise InvalidRequest(_TOO_DEEP)
