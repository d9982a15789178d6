"""Streams the objects of a JSON array, or a series of objects that each span several lines.

Only brackets and strings are tracked here, to find where each record ends. Parsing the records
one at a time gives each a line number, and lets reading go on after a bad or oversized one.
"""

import re
from collections.abc import Iterator

from .blocks import Blocks, BoundedBuffer
from .json_lines import FILLER, parse_objects
from .results import TOO_LARGE, Records, Unparsed

_STRING_BODY = rb'(?:[^"\\\n]++|\\.)*+'
_UP_TO_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|"%b")*+' % _STRING_BODY, re.DOTALL)
_UP_TO_QUOTE = re.compile(_STRING_BODY, re.DOTALL)
_UP_TO_DELIMITER = re.compile(rb'[^"\[\]{},\n]*+')
_SEPARATORS = re.compile(rb"[,%b]*+" % FILLER)


def read_json_array(blocks: Blocks) -> Iterator[Records | Unparsed]:
    splitter = _Splitter()
    for block in blocks:
        texts: list[bytes] = []
        lines: list[int] = []
        for text, line in splitter.feed(block):
            if text is None:
                # It began in an earlier block, so it comes before all of `texts`.
                yield Unparsed(line, TOO_LARGE)
            else:
                texts.append(text)
                lines.append(line)
        yield from parse_objects(texts, lines)
    if splitter.record.size:
        yield Unparsed(splitter.record_line, "the file ends before this record does")
    elif splitter.in_array:
        yield Unparsed(splitter.line, "the file ends before the array's closing bracket")


class _Splitter:
    """Cuts blocks into records, which may span any number of them."""

    def __init__(self) -> None:
        self.record = BoundedBuffer()
        self.record_line = 1
        self.line = 1
        self.in_array = False
        self._depth = 0  # within the record
        self._in_string = False
        self._after_backslash = False

    def feed(self, block: bytes) -> Iterator[tuple[bytes | None, int]]:
        """Yields the text and first line of each record that ends in this block."""
        position = 0
        while position < len(block):
            start = position
            if not self.record.size and (position := self._skip_punctuation(block, start)) > start:
                self.line += block.count(b"\n", start, position)
                continue
            if not self.record.size:
                self.record_line = self.line
            position, finished = self._scan_record(block, start)
            self.record.add(block[start:position])
            self.line += block.count(b"\n", start, position)
            if finished:
                yield self.record.take(), self.record_line

    def _skip_punctuation(self, block: bytes, position: int) -> int:
        if block.startswith(b"]" if self.in_array else b"[", position):
            self.in_array = not self.in_array
            position += 1
        return _skip(_SEPARATORS, block, position)

    def _scan_record(self, block: bytes, position: int) -> tuple[int, bool]:
        """Returns where the record or the block ends, and whether it was the record."""
        while position < len(block):
            if self._after_backslash:
                self._after_backslash = False
                position += 1
                continue
            run_start = position
            plain = _UP_TO_BRACKET if self._depth else _UP_TO_DELIMITER
            position = _skip(_UP_TO_QUOTE if self._in_string else plain, block, position)
            if position == len(block):
                break
            mark = block[position]
            if self._in_string:
                self._after_backslash = self._in_string = mark in b"\\"
            elif mark in b'"':
                self._in_string = True
            elif mark in b"[{":
                self._depth += 1
            elif self._depth:
                self._depth -= 1
            elif position > run_start or self.record.size:
                return position, True  # a number or a bare word, which ends before its delimiter
            position += 1
            if not (self._depth or self._in_string):
                return position, True
        return position, False


def _skip(pattern: re.Pattern[bytes], block: bytes, position: int) -> int:
    match = pattern.match(block, position)
    return match.end() if match else position
