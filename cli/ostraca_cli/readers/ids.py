"""Gives every document an id: its own if it has one, or else one that no other input can get."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from itertools import repeat
from pathlib import Path

import msgspec

from .results import BadRecord, Batch, Document, Records, Unparsed
from .source import Source

# The 1,024 bytes of an id, less room for a row number.
_MAX_FILE_ID_BYTES = 1000
_ID_KEYS = ("id", "_id")


class _BadIdError(Exception):
    pass


class MadeUpIds:
    """Ids for the documents of one source that bring none."""

    def __init__(self, source: Source) -> None:
        self._file_id = _file_id(source.path) if source.path else None

    def for_file(self, doc: Document) -> str:
        # A pipe has the same name whatever flows through it, so only content tells inputs apart.
        return self._file_id or f"stdin:{_digest(msgspec.json.encode(doc))}"

    def for_row(self, doc: Document, row: int) -> str:
        # No path continues below a file, whereas "a.csv#1" or "a.csv:1" could be another file.
        return f"{self.for_file(doc)}/{row}"


def _file_id(path: Path) -> str:
    """The path if an id can hold it. The other forms cannot be mistaken for an absolute path."""
    raw = os.fsencode(path)
    try:
        file_id = raw.decode()
    except UnicodeDecodeError:
        file_id = path.as_uri()
    if len(file_id.encode()) > _MAX_FILE_ID_BYTES:
        return f"path:{_digest(raw)}/{file_id[-200:]}"
    return file_id


def _digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=16).hexdigest()


def id_keys(keys: Iterable[str], id_field: str | None) -> list[str]:
    """The keys that may hold the id, best first. An exact name beats one in another case."""
    wanted = _ID_KEYS if id_field is None else (id_field,)
    folded = [name.casefold() for name in wanted]
    matches = [key for key in keys if key.casefold() in folded]
    return sorted(matches, key=lambda key: (key not in wanted, folded.index(key.casefold())))


def identify(
    parsed: Iterable[Records | Unparsed], source: Source, id_field: str | None
) -> Iterator[Batch | BadRecord]:
    """Puts each record's id under "id", and reports the records whose id is unusable."""
    made_up = MadeUpIds(source)
    row = 0
    for item in parsed:
        if isinstance(item, Unparsed):
            row += 1
            yield BadRecord(source.name, item.line, item.reason)
        elif item.docs and id_field in (None, "id") and _all_have_ids(item.docs):
            row += len(item.docs)
            yield Batch(item.docs, item.lines)
        else:
            docs, lines = [], []
            for doc, line in zip(item.docs, item.lines, strict=True):
                row += 1
                try:
                    own_id = _take_own_id(doc, id_field)
                except _BadIdError as error:
                    yield BadRecord(source.name, line, str(error))
                    continue
                doc["id"] = made_up.for_row(doc, row) if own_id is None else own_id
                docs.append(doc)
                lines.append(line)
            if docs:
                yield Batch(docs, lines)


def _all_have_ids(docs: list[Document]) -> bool:
    """The usual case, checked without a Python loop."""
    ids = list(map(dict.get, docs, repeat("id")))
    return set(map(type, ids)) <= {str, int} and "" not in ids


def _take_own_id(doc: Document, id_field: str | None) -> str | int | None:
    """Finds the record's id, and makes room for it under "id"."""
    key = next((key for key in id_keys(doc, id_field) if doc[key] not in (None, "")), None)
    if key is None:
        if id_field is not None:
            raise _BadIdError(f"no value for the id field {id_field!r}")
        return None
    value = doc[key]
    if isinstance(value, dict):
        value = value.get("$oid")  # as MongoDB exports its ids
    if not isinstance(value, str | int) or isinstance(value, bool):
        raise _BadIdError(f"{key!r} must be a string or an integer, not {doc[key]!r:.40}")
    if key.casefold() in _ID_KEYS:
        del doc[key]  # a second copy of the id would be searched as text
    if doc.get("id") not in (None, "", value):
        doc.setdefault("original_id", doc["id"])
    return value
