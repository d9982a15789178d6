"""Reads JSON Lines, and parses the records of every other JSON layout."""

import codecs
import re
from collections.abc import Iterator, Sequence

import msgspec

from .blocks import Blocks, line_groups
from .decoding import NOT_UTF8
from .results import TOO_LARGE, Document, Records, Unparsed

# Not orjson, which silently rounds an integer beyond 64 bits to a float.
_decode = msgspec.json.Decoder(Document).decode
_DECODE_ERRORS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

# What joined files and old Windows tools leave between records: a BOM, or Ctrl-Z.
FILLER = b" \t\n\x1a" + codecs.BOM_UTF8


def read_json_lines(blocks: Blocks) -> Iterator[Records | Unparsed]:
    next_line = 1
    for texts in line_groups(blocks):
        if texts is None:
            yield Unparsed(next_line, TOO_LARGE)
            next_line += 1
        else:
            yield from parse_objects(texts, range(next_line, next_line + len(texts)))
            next_line += len(texts)


def parse_objects(texts: list[bytes], lines: Sequence[int]) -> Iterator[Records | Unparsed]:
    """Parses all the texts in one C loop, and one by one only if some are bad or blank."""
    try:
        docs = list(map(_decode, texts))
    except _DECODE_ERRORS:
        yield from _parse_one_by_one(texts, lines)
    else:
        if docs:
            yield Records(docs, lines)


def _parse_one_by_one(texts: list[bytes], lines: Sequence[int]) -> Iterator[Records | Unparsed]:
    docs: list[Document] = []
    doc_lines: list[int] = []
    for text, line in zip(texts, lines, strict=True):
        if not (text := text.strip(FILLER)):
            continue
        try:
            docs.append(_decode(text))
            doc_lines.append(line)
        except _DECODE_ERRORS as error:
            if docs:
                yield Records(docs, doc_lines)
                docs, doc_lines = [], []
            yield Unparsed(line, _explain(error, text))
    if docs:
        yield Records(docs, doc_lines)


def _explain(error: Exception, text: bytes) -> str:
    if isinstance(error, UnicodeDecodeError):
        return NOT_UTF8
    if isinstance(error, RecursionError):
        return "nested too deeply"
    if not text.startswith(b"{"):
        return f"not a JSON object: {_excerpt(text)}"
    reason = str(error).removeprefix("JSON is malformed: ")
    if place := re.search(r"\(byte (\d+)\)", reason):
        reason = f"{reason[: place.start()]}at {_excerpt(text[int(place[1]) :])}"
    return f"not valid JSON: {reason}"


def _excerpt(text: bytes) -> str:
    return repr(text[:40].decode(errors="replace"))
