"""Reads CSV and TSV. Every cell stays a string."""

import csv
from collections.abc import Iterator

from ostraca_core.limits import DOCUMENT_BYTES

from .blocks import BLOCK_BYTES, Blocks, peek
from .ids import id_keys
from .results import BadFileError, Document, Records, Unparsed
from .table_layout import Row, filled_width, find_layout
from .table_rows import read_rows


def read_table(
    blocks: Blocks, usual_delimiter: str, id_field: str | None
) -> Iterator[Records | Unparsed]:
    # The module's default, 128 KiB, can only be raised for the whole process.
    csv.field_size_limit(max(csv.field_size_limit(), DOCUMENT_BYTES))
    head, blocks = peek(blocks)
    rows = read_rows(blocks, find_layout(head, usual_delimiter, id_field))
    header = next(rows, None)
    if header is None:
        return
    if isinstance(header, Unparsed):
        raise BadFileError(f"the header on line {header.line} cannot be read: {header.reason}")
    columns = _Columns(header.cells, id_field)

    docs: list[Document] = []
    lines: list[int] = []
    size = 0
    try:
        for row in rows:
            record = row if isinstance(row, Unparsed) else columns.record(row)
            if isinstance(record, dict):
                docs.append(record)
                lines.append(row.line)
                size += sum(map(len, record.values()))
            if docs and (isinstance(record, Unparsed) or size >= BLOCK_BYTES):
                yield Records(docs, lines)
                docs, lines, size = [], [], 0
            if isinstance(record, Unparsed):
                yield record
    except BadFileError:
        yield Records(docs, lines)  # the rows before the damage are still good
        raise
    yield Records(docs, lines)


class _Columns:
    """Names the cells of a row after the header's."""

    def __init__(self, header: list[str], id_field: str | None) -> None:
        self._header = header
        given = [cell.strip() for cell in header]
        self._names: list[str] = []
        self._unnamed: list[str] = []
        taken = set(given)
        for number, name in enumerate(given, 1):
            is_unnamed = not name
            if is_unnamed or name in self._names:
                name = f"{name or 'column'}_{number}"
                while name in taken:
                    name += "_"
                taken.add(name)
            self._names.append(name)
            if is_unnamed:
                self._unnamed.append(name)
        if id_field is not None and not id_keys(self._names, id_field):
            raise BadFileError(f"no column {id_field!r} among {', '.join(filter(None, given))}")

    def record(self, row: Row) -> Document | Unparsed | None:
        """None for a repeat of the header, as joined files have."""
        if row.cells == self._header and len(self._header) > 1:
            return None
        if (width := filled_width(row.cells)) > len(self._names):
            return Unparsed(
                row.line,
                f"{width} cells under a header of {len(self._names)}; "
                "a cell that holds the delimiter needs quotes",
            )
        record = dict(zip(self._names, row.cells, strict=False))
        for name in self._unnamed:
            if record.get(name) == "":
                del record[name]
        return record
