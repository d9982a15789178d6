"""Works out, from the first lines of a CSV or TSV file, its delimiter and where its header is."""

import csv
import re
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from .ids import id_keys

_DELIMITERS = ",;\t|"
_SAMPLE_LINES = 200
_MARKDOWN_FENCE = re.compile(r"```\w*")
_EXCEL_DELIMITER_LINE = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)


class Layout(NamedTuple):
    delimiter: str
    header_line: int
    padded: bool = False  # typed with a space after each delimiter


class Row(NamedTuple):
    line: int
    cells: list[str]


class _Reading(NamedTuple):
    """A possible layout, with the evidence for it."""

    layout: Layout
    names_id: bool = False
    fitting_rows: int = 0


def find_layout(head: bytes, usual_delimiter: str, id_field: str | None) -> Layout:
    """The reading of `head` that looks most like a table; the usual one if several do equally."""
    lines = head.decode(errors="replace").split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    delimiters = usual_delimiter + _DELIMITERS.replace(usual_delimiter, "")
    if declared := _EXCEL_DELIMITER_LINE.fullmatch(lines[0]):
        delimiters, lines[0] = declared[1], ""

    readings = [_read_with(delimiter, lines, id_field) for delimiter in delimiters]
    return max(readings, key=lambda reading: (reading.names_id, reading.fitting_rows)).layout


def _read_with(delimiter: str, lines: list[str], id_field: str | None) -> _Reading:
    rows = _filled_rows(lines, delimiter)
    if not rows:
        return _Reading(Layout(delimiter, header_line=len(lines) + 1))
    header = _find_header(rows, id_field)
    width = len(header.cells)
    padded = width > 1 and all(cell.startswith(" ") for cell in header.cells[1:])
    layout = Layout(delimiter, header.line, padded)
    names_id = _names_id(header, id_field)
    fitting_rows = sum(len(row.cells) == width for row in rows)
    # A table of one column fits any delimiter, and a few of its cells may happen to hold one.
    if width == 1 or not (names_id or header is rows[0] or 2 * fitting_rows > len(rows)):
        return _Reading(layout)
    return _Reading(layout, names_id, fitting_rows)


def _filled_rows(lines: list[str], delimiter: str) -> list[Row]:
    reader = csv.reader(lines, delimiter=delimiter)
    rows = []
    line = 1
    with suppress(csv.Error):
        for cells in reader:
            if holds_data(cells):
                rows.append(Row(line, cells))
            line = reader.line_num + 1
    return rows


def _find_header(rows: list[Row], id_field: str | None) -> Row:
    """Passes over titles and notes, which are much narrower than the table under them."""
    widths = [filled_width(row.cells) for row in rows]
    counts = Counter(width for width in widths if width > 1)
    if not counts:
        return rows[0]
    table_width = max(counts, key=lambda width: (counts[width], width))
    first_full = next(index for index, width in enumerate(widths) if width >= table_width)
    for row in rows[: first_full + 1]:
        if _names_id(row, id_field):
            return row
    return next(row for row, width in zip(rows, widths, strict=True) if 2 * width > table_width)


def _names_id(row: Row, id_field: str | None) -> bool:
    return bool(id_keys(map(str.strip, row.cells), id_field))


def holds_data(cells: list[str]) -> bool:
    """False for an empty row, and for the fence around a table pasted from Markdown."""
    width = filled_width(cells)
    return width > 1 or (width == 1 and not _MARKDOWN_FENCE.fullmatch(cells[0]))


def filled_width(cells: list[str]) -> int:
    """The number of cells, without the empty ones that spreadsheets pad a row with."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width
