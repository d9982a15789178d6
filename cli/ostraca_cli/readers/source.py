"""One input file or pipe."""

import os
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Source:
    """An input to read. A pipe has no `path`, `size` or `mtime_ns`, as they do not identify it."""

    reached_as: str  # "-" for standard input
    named: bool  # given by the user, rather than found in a folder
    path: Path | None = None  # absolute, with symbolic links resolved
    size: int | None = None
    mtime_ns: int | None = None
    bytes_read: int = field(default=0, compare=False)  # as stored, so it ends at `size`

    @property
    def is_stdin(self) -> bool:
        return self.reached_as == "-"

    @property
    def name(self) -> str:
        """What to call it in a message."""
        return "standard input" if self.is_stdin else printable(self.reached_as)


def printable(path: str) -> str:
    """Spells out the bytes of a file name that are not UTF-8, which could not be printed."""
    return os.fsencode(path).decode(errors="backslashreplace")
