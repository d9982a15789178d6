"""Streams files into an index, and accounts for everything that did not get there."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain
from typing import NamedTuple

import typer

from ostraca import BulkError, Index
from ostraca_cli import readers
from ostraca_cli.progress import Advance, progress_bar
from ostraca_cli.readers import BadRecord, Document, Skipped, Source
from ostraca_cli.repeated_ids import RepeatedIds
from ostraca_cli.terminal import counted, warn
from ostraca_core.errors import InvalidRequest
from ostraca_core.schema import Field

_PROBLEMS_SHOWN = 100
_KEYS_SHOWN = 20


@dataclass(frozen=True)
class Reading:
    """How the user asked for files to be read."""

    id_field: str | None
    format: str | None
    encoding: str | None

    def __post_init__(self) -> None:
        try:
            self.read(Source("-", named=True))  # This checks the options, and reads nothing yet.
        except ValueError as error:
            raise typer.BadParameter(str(error)) from None

    def read(self, source: Source) -> Iterator[readers.Batch | BadRecord | Skipped]:
        return readers.read(source, self.id_field, self.format, self.encoding)


@dataclass
class Outcome:
    documents: int = 0
    files: int = 0
    replaced: int = 0  # Of the documents, by a later one in the same run.
    bad_records: list[BadRecord] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def problems(self) -> dict[str, object]:
        return {
            "bad_records": list(map(asdict, self.bad_records)),
            "skipped": list(map(asdict, self.skipped)),
        }

    def name_problems(self) -> None:
        for label, problems in (("skipped", self.skipped), ("bad record", self.bad_records)):
            for problem in problems[:_PROBLEMS_SHOWN]:
                warn(f"{label}: {problem}")
            if len(problems) > _PROBLEMS_SHOWN:
                warn(f"{label}: {len(problems) - _PROBLEMS_SHOWN:,} more, which --json lists")


class _Origin(NamedTuple):
    """Where a batch came from. The server names a refused document only by its position."""

    position: int
    file: str
    lines: Sequence[int]


def find_sources(paths: Iterable[str]) -> tuple[list[Source], list[Skipped]]:
    try:
        found = list(readers.discover(paths))
    except readers.MissingPathError as error:
        raise InvalidRequest(str(error)) from None
    sources = [each for each in found if isinstance(each, Source)]
    return sources, [each for each in found if isinstance(each, Skipped)]


def ingest(
    index: Index,
    sources: Sequence[Source],
    reading: Reading,
    prepare: Callable[[Source, list[Document]], None],
    merge: bool = False,
) -> Outcome:
    """`prepare` sees each batch before it is sent, and may change its documents."""
    outcome = Outcome()
    origins: list[_Origin] = []
    ids, refused = RepeatedIds(), []

    def place(position: int) -> tuple[str, int]:
        origin = origins[bisect_right(origins, position, key=lambda each: each[0]) - 1]
        return origin.file, origin.lines[position - origin.position]

    def batches(advance: Advance) -> Iterator[list[Document]]:
        position = bytes_done = 0
        for source in sources:
            first = position
            for item in reading.read(source):
                if isinstance(item, BadRecord):
                    outcome.bad_records.append(item)
                elif isinstance(item, Skipped):
                    outcome.skipped.append(item)
                elif item.docs:
                    prepare(source, item.docs)
                    ids.watch(item.docs)
                    origins.append(_Origin(position, source.name, _compact(item.lines)))
                    position += len(item.docs)
                    advance(bytes_done + source.bytes_read, position)
                    yield item.docs
            bytes_done += source.bytes_read
            outcome.files += position > first

    sizes = [source.size for source in sources]
    with progress_bar("Indexing", None if None in sizes else sum(filter(None, sizes))) as advance:
        try:
            outcome.documents = index.add(chain.from_iterable(batches(advance)), merge=merge)
        except BulkError as error:
            outcome.documents, refused = error.added, error.failures
    outcome.bad_records += (BadRecord(*place(each.position), each.reason) for each in refused)
    outcome.bad_records.sort(key=lambda bad: (bad.file, bad.line or 0))
    if not merge and (repeats := ids.find(each.position for each in refused)):
        outcome.replaced = repeats.replaced
        earlier, later = ("{}:{}".format(*place(at)) for at in (repeats.earlier, repeats.later))
        warn(
            f"warning: {counted(repeats.replaced, 'record')} gave way to a later one with the "
            f"same id, first {earlier} to {later}; --id-field chooses another key"
        )
    return outcome


def _compact(lines: Sequence[int]) -> Sequence[int]:
    """Line numbers are kept to the end, so the usual run of them must not cost memory."""
    run = range(lines[0], lines[-1] + 1)
    return run if isinstance(lines, range) or lines == list(run) else array("Q", lines)


class UnseenFields:
    """Watches for declared fields that no record holds, which usually means a typing mistake."""

    def __init__(self, fields: Mapping[str, Field]) -> None:
        self._paths = {name: each.source or name for name, each in fields.items()}
        self._keys: list[str] = []

    def watch(self, docs: list[Document]) -> None:
        if not self._paths:
            return
        self._keys = self._keys or list(docs[0])[:_KEYS_SHOWN]
        keys = set[str]().union(*docs)  # Rules most fields out without a loop over the documents.
        for name, path in list(self._paths.items()):
            if any(f"{path}.".startswith(f"{key}.") for key in keys) and _holds(docs, path):
                del self._paths[name]

    def warn(self) -> None:
        for path in self._paths.values() if self._keys else ():
            warn(
                f"warning: no record has the declared field {path!r}; "
                f"the first record's keys are {', '.join(self._keys)}"
            )


def _holds(value: object, path: str) -> bool:
    if isinstance(value, list):
        return any(_holds(item, path) for item in value)
    return isinstance(value, dict) and any(
        key == path or (path.startswith(f"{key}.") and _holds(inner, path[len(key) + 1 :]))
        for key, inner in value.items()
    )
