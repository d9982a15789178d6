"""Chooses the reader for a source, and turns its failures into reports."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import closing

from .blocks import COMPRESSED_SUFFIXES, Blocks, peek, read_blocks
from .decoding import as_utf8, detect_encoding
from .ids import MadeUpIds, identify
from .json_array import read_json_array
from .json_lines import read_json_lines
from .results import BadFileError, BadRecord, Batch, Document, NoTextError, Skipped
from .source import Source
from .tables import read_table
from .whole_files import read_html, read_pdf, read_text

FORMATS = ("jsonl", "json", "csv", "tsv", "text", "html", "pdf")

_FORMAT_BY_SUFFIX = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".pdf": "pdf",
}
_DELIMITER_BY_FORMAT = {"csv": ",", "tsv": "\t"}

_ARRAY_OF_OBJECTS = re.compile(rb"\s*+\[\s*+[{\]]")
_OBJECT_ON_ONE_LINE = re.compile(rb"\s*+\{[^\n]*\}[ \t]*+(\n\s*+(?![,}\]])|\Z)")
_INDENTED_OBJECT = re.compile(rb'\s*+\{[ \t]*+\n\s*+"')
_ONE_OBJECT_AFTER_ANOTHER = re.compile(rb"\}[ \t]*+\n\s*+\{")


def read(
    source: Source,
    id_field: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
) -> Iterator[Batch | BadRecord | Skipped]:
    """Streams a source's documents. Whatever is wrong with the file is yielded, never raised.

    An unknown `format` or `encoding` raises `ValueError` at the call.
    """
    if format is not None and format not in FORMATS:
        raise ValueError(f"unknown format {format!r}; the formats are {', '.join(FORMATS)}")
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}") from None
    return _read_reporting(source, id_field, format, encoding)


def _read_reporting(
    source: Source, id_field: str | None, format: str | None, encoding: str | None
) -> Iterator[Batch | BadRecord | Skipped]:
    try:
        with closing(read_blocks(source)) as blocks:
            yield from _read_content(source, blocks, id_field, format, encoding)
    except NoTextError as error:
        yield Skipped(source.name, str(error))
    except BadFileError as error:
        yield BadRecord(source.name, None, str(error))
    source.bytes_read = source.size or source.bytes_read  # a file given up on is done too


def _read_content(
    source: Source, blocks: Blocks, id_field: str | None, format: str | None, encoding: str | None
) -> Iterator[Batch | BadRecord]:
    records_expected = source.named or format is not None or id_field is not None
    format = format or _format_by_name(source)
    if format == "text":
        yield _whole_file(source, read_text(blocks, encoding))
    elif format == "html":
        yield _whole_file(source, read_html(blocks, encoding))
    elif format == "pdf":
        yield _whole_file(source, read_pdf(blocks))
    elif format in _DELIMITER_BY_FORMAT:
        head, blocks = peek(blocks)
        _, blocks = _peek_text(as_utf8(blocks, encoding or detect_encoding(head)))
        rows = read_table(blocks, _DELIMITER_BY_FORMAT[format], id_field)
        yield from identify(rows, source, id_field)
    else:
        head, blocks = peek(blocks)
        # JSON is Unicode by definition. A guess would let one bad byte garble every record.
        head, blocks = _peek_text(as_utf8(blocks, encoding or json.detect_encoding(head)))
        if format == "json" and not (records_expected or _holds_records(head)):
            yield _whole_file(source, read_text(blocks, "utf-8"))
        else:
            reader = read_json_lines if _is_json_lines(head, format) else read_json_array
            yield from identify(reader(blocks), source, id_field)


def _format_by_name(source: Source) -> str:
    # A link and its target may each be the one with the telling name.
    for name in (source.reached_as, source.path or ""):
        stem, suffix = os.path.splitext(str(name).lower())
        if suffix in COMPRESSED_SUFFIXES:
            suffix = os.path.splitext(stem)[1]
        if suffix in _FORMAT_BY_SUFFIX:
            return _FORMAT_BY_SUFFIX[suffix]
    return "text" if source.path else "jsonl"


def _whole_file(source: Source, content: Document) -> Batch:
    return Batch([{"id": MadeUpIds(source).for_file(content), **content}], [1])


def _peek_text(blocks: Blocks) -> tuple[bytes, Blocks]:
    """Refuses a binary file once, rather than each of its lines."""
    head, blocks = peek(blocks)
    if b"\0" in head.partition(b"\n")[0]:
        raise BadFileError("a binary file, such as a workbook or an archive, and not records")
    return head, blocks


def _holds_records(head: bytes) -> bool:
    """Tells data from other JSON, such as package.json."""
    if head.lstrip().startswith(b"{"):
        return bool(_ONE_OBJECT_AFTER_ANOTHER.search(head))
    return bool(_ARRAY_OF_OBJECTS.match(head))


def _is_json_lines(head: bytes, format: str) -> bool:
    """Either layout turns up under the other's name, so the content decides where it is clear."""
    if format == "json":
        return bool(_OBJECT_ON_ONE_LINE.match(head))
    return not (_ARRAY_OF_OBJECTS.match(head) or _INDENTED_OBJECT.match(head))
