"""What reading gives: documents, and an account of whatever was left out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ostraca_core.limits import DOCUMENT_BYTES, MIB

type Document = dict[str, Any]

TOO_LARGE = f"larger than the limit of {DOCUMENT_BYTES // MIB} MiB for a document"


@dataclass(frozen=True)
class Batch:
    """Documents of one source, each with an "id". `docs[i]` starts on line `lines[i]`."""

    docs: list[Document]
    lines: Sequence[int]


@dataclass(frozen=True)
class BadRecord:
    """Content that should have been indexed and cannot be. No `line` means the file itself."""

    file: str
    line: int | None
    reason: str

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{place}: {self.reason}"


@dataclass(frozen=True)
class Skipped:
    """A file or folder that was passed over, which is not a failure."""

    file: str
    reason: str

    def __str__(self) -> str:
        return f"{self.file}: {self.reason}"


class Records(NamedTuple):
    """Consecutive records as parsed, before they have ids."""

    docs: list[Document]
    lines: Sequence[int]


class Unparsed(NamedTuple):
    """A record that could not be parsed. It still takes up a row."""

    line: int
    reason: str


class NoTextError(Exception):
    """The file holds nothing to search, so it is skipped."""


class BadFileError(Exception):
    """The file, or the rest of it, cannot be read."""
