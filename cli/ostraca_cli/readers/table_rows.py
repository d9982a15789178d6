"""Splits a CSV or TSV stream into rows of cells, and goes on after a malformed one."""

import csv
from collections.abc import Iterator

from ostraca_core.limits import DOCUMENT_BYTES

from .blocks import Blocks, line_groups
from .decoding import NOT_UTF8
from .results import TOO_LARGE, BadFileError, Unparsed
from .table_layout import Layout, Row, holds_data


class _RowTooLargeError(Exception):
    pass


class _LineFeed:
    """Hands lines to the csv module, and remembers those of the row that it is on."""

    def __init__(self, blocks: Blocks) -> None:
        self._lines = (
            line for group in line_groups(blocks) for line in ([None] if group is None else group)
        )
        self.lines_read = 0
        self.start_row()

    def start_row(self) -> None:
        self.row_lines: list[str] = []
        self.row_is_utf8 = True
        self._row_bytes = 0

    def skip_line(self) -> None:
        next(self._lines, None)
        self.lines_read += 1

    def __iter__(self) -> _LineFeed:
        return self

    def __next__(self) -> str:
        line = next(self._lines)
        self.lines_read += 1
        self._row_bytes += len(line or b"")
        if line is None or self._row_bytes > DOCUMENT_BYTES:
            raise _RowTooLargeError
        try:
            text = line.decode()
        except UnicodeDecodeError:
            text, self.row_is_utf8 = line.decode(errors="replace"), False
        # Joined files leave a BOM before a line, and old Windows tools a Ctrl-Z after the last.
        self.row_lines.append(text.lstrip("\ufeff\x1a"))
        return self.row_lines[-1]


def read_rows(blocks: Blocks, layout: Layout) -> Iterator[Row | Unparsed]:
    """Yields the header and every row after it that is not empty."""
    feed = _LineFeed(blocks)
    for _ in range(layout.header_line - 1):
        feed.skip_line()
    reader = csv.reader(
        feed, delimiter=layout.delimiter, skipinitialspace=layout.padded, strict=True
    )
    while True:
        first_line = feed.lines_read + 1
        feed.start_row()
        try:
            parsed = [next(reader)]
        except StopIteration:
            return
        except _RowTooLargeError:
            if feed.row_lines:
                # Inside quotes, the next lines could not be told from rows of their own.
                raise BadFileError(
                    f"the row on line {first_line} is {TOO_LARGE}, or lacks a closing quote; "
                    "the rest of the file was not read"
                ) from None
            yield Unparsed(first_line, TOO_LARGE)
            continue
        except csv.Error:
            if layout.delimiter != "\t":
                yield Unparsed(first_line, _explain_quotes(len(feed.row_lines)))
                continue
            # Spreadsheets quote TSV cells, but to most other programs a quote is just text.
            parsed = [text.removesuffix("\n").split("\t") for text in feed.row_lines]
        if not feed.row_is_utf8:
            yield Unparsed(first_line, NOT_UTF8)
            continue
        for line, cells in enumerate(parsed, first_line):
            if holds_data(cells):
                yield Row(line, cells)


def _explain_quotes(line_count: int) -> str:
    reason = 'a quoted cell is not closed, or holds a quote that is not doubled ("")'
    return reason if line_count == 1 else f"{reason}; the lines that it ran into were left out too"
