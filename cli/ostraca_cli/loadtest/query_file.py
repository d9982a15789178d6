"""Reads queries as people save them: one a line, with or without ids, or as JSON or CSV."""

import contextlib
import json
import os
import re
from collections.abc import Iterator

from ostraca_cli.ingest import find_sources
from ostraca_cli.readers import Batch, read
from ostraca_cli.readers.results import BadFileError, Unparsed
from ostraca_cli.readers.tables import read_table
from ostraca_core import limits
from ostraca_core.errors import InvalidRequest

_KEYS = ("query", "text", "question", "q", "title")
_JSON_NAME = re.compile(r"\.(jsonl?|ndjson)(\.\w+)?$", re.IGNORECASE)
_CSV_NAME = re.compile(r"\.csv(\.\w+)?$", re.IGNORECASE)
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*[{"])')
_ID_AND_TAB = re.compile(r"\S+\t")

type Records = Iterator[tuple[str, object]]  # Each with its place, for messages.


def read_query_file(path: str) -> list[str]:
    text = _read_text(path)
    if _JSON_NAME.search(path) or _JSON_START.match(text):
        records = _json_records(path, text)
    elif _CSV_NAME.search(path) or _has_header(text):
        records = _table_records(path, text)
    else:
        records = _plain_lines(path, text)
    # A blank query matches everything, which is not what a blank line means.
    queries = [query for place, record in records if (query := _query_in(place, record))]
    if not queries:
        raise InvalidRequest(f"{path} holds no queries")
    return queries


def _read_text(path: str) -> str:
    if os.path.isdir(path):
        raise InvalidRequest(f"{path} is a folder, not a file of queries")
    sources, skipped = find_sources([path])
    item = next(read(sources[0], format="text")) if sources else skipped[0]
    if isinstance(item, Batch):
        return str(item.docs[0]["text"])
    raise InvalidRequest(str(item))


def _lines(path: str, text: str) -> list[tuple[str, str]]:
    # Files that were joined have a byte order mark where each began.
    lines = (line.lstrip("\ufeff") for line in text.split("\n"))
    return [(f"{path}:{number}", line) for number, line in enumerate(lines, 1) if line.strip()]


def _plain_lines(path: str, text: str) -> Records:
    lines = _lines(path, text)
    have_ids = all(_ID_AND_TAB.match(line) for _, line in lines)
    return ((place, line.partition("\t")[2] if have_ids else line) for place, line in lines)


def _json_records(path: str, text: str) -> Records:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(items := json.loads(text), list):
            yield from ((f"{path}: item {number}", item) for number, item in enumerate(items, 1))
            return
    for place, line in _lines(path, text):
        try:
            yield place, json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InvalidRequest(f"{place}: not JSON: {getattr(error, 'msg', error)}") from None


def _has_header(text: str) -> bool:
    cells = text.partition("\n")[0].lower().split("\t")
    return len(cells) > 1 and any(cell in _KEYS for cell in cells)


def _table_records(path: str, text: str) -> Records:
    try:
        for item in read_table(iter([text.encode()]), "\t" if _has_header(text) else ",", None):
            if isinstance(item, Unparsed):
                raise InvalidRequest(f"{path}:{item.line}: {item.reason}")
            yield from zip((f"{path}:{line}" for line in item.lines), item.docs, strict=True)
    except BadFileError as error:
        raise InvalidRequest(f"{path}: {error}") from None


def _query_in(place: str, record: object) -> str:
    if isinstance(record, dict):
        values = {key.lower(): value for key, value in record.items()}
        record = next((values[key] for key in _KEYS if key in values), None)
    if not isinstance(record, str):
        raise InvalidRequest(f"{place}: expected a query's text under one of {', '.join(_KEYS)}")
    query = record.strip().encode(errors="replace").decode()
    try:
        limits.check_query_size(query)
    except InvalidRequest as error:
        raise InvalidRequest(f"{place}: {error}") from None
    return query
