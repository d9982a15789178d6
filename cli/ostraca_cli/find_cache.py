"""The private index behind `ostraca find`, kept in step with the files under one path.

Every stored id ends in a tag of its file, and a ledger lists the files whose documents are all in
the index. A file leaves the ledger before its documents change and returns after, and documents
whose tag is not in the ledger are deleted, so a run that is killed misleads no later one.
"""

import contextlib
import fcntl
import importlib.metadata
import importlib.util
import os
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import msgspec
import xxhash

from ostraca import Client, Hit, Index, NotFound, Results, Unavailable
from ostraca_cli.ingest import Outcome, Reading, UnseenFields, find_sources, ingest
from ostraca_cli.readers import BadRecord, Document, Skipped, Source
from ostraca_core import files
from ostraca_core.errors import Damaged
from ostraca_core.local_layout import cache_folder
from ostraca_core.schema import Schema

_KIND = b"OFND"
_INDEX = "files"
# The lowest character, so that tagged ids sort, and break ties, as the bare ones would.
_TAG_MARK = "\0"
_TAG_LENGTH = 12
_WAS_INTEGER, _WAS_STRING = "i", "s"
# Where a declared field finds the id without its tag.
_BARE_ID = "\0id"
_SECOND_NS = 10**9
_UNUSED_SECONDS = 30 * 24 * 3600


class _Entry(msgspec.Struct, array_like=True):
    stamp: str | None
    bad_records: list[tuple[int | None, str]]
    skipped: list[str]


class _Ledger(msgspec.Struct):
    settings: str
    documents: int | None = 0  # None while the index is being changed.
    entries: dict[str, _Entry] = {}  # By tag.


class FindCache:
    def __init__(self, path: str, schema: Schema, reading: Reading) -> None:
        self._root = Path(os.path.realpath(path))
        self._schema, self._reading = schema, reading
        self._caches = cache_folder().resolve() / "find"
        self._path = path
        self._sources: dict[str, Source] = {}  # By tag.
        self._passed_over: list[Skipped] = []
        # Whatever changes how the same bytes are indexed.
        reads_pdf = importlib.util.find_spec("pypdf") is not None
        self._settings = repr((importlib.metadata.version("ostraca"), reads_pdf, schema, reading))

    def search(self, ask: Callable[[Index], Results]) -> tuple[Results, Outcome]:
        """Bring the index up to date, and ask it. The outcome has every file's problems."""
        self._list_files()
        with self._own_folder() as folder:
            try:
                return self._search(folder, self._read_ledger(folder), ask)
            except Unavailable, NotFound, msgspec.DecodeError:
                _empty(folder)
                return self._search(folder, None, ask)

    def untag(self, hit: Hit) -> str:
        """Give a hit its own id back, relative to the path if it names a file. Returns the file."""
        id, _, suffix = hit.id.rpartition(_TAG_MARK)
        if hit.doc is not None:
            hit.doc["id"] = int(id) if suffix.endswith(_WAS_INTEGER) else id
            hit.doc.pop(_BARE_ID, None)
        source = self._sources[suffix[:_TAG_LENGTH]]
        base = os.path.join(self._root if self._root.is_dir() else self._root.parent, "")
        hit.id = id.removeprefix(base) if f"{id}/".startswith(f"{source.path}/") else id
        return str(source.path or source.name).removeprefix(base)

    def _list_files(self) -> None:
        sources, self._passed_over = find_sources([self._path])
        own = (f"{self._caches}/", f"{self._caches.with_name('kernels')}/")
        self._sources = {_tag(each): each for each in sources if not str(each.path).startswith(own)}

    @contextlib.contextmanager
    def _own_folder(self) -> Iterator[Path]:
        """Waits for any other `find` on the same path."""
        folder = self._caches / xxhash.xxh3_128_hexdigest(os.fsencode(self._root))
        lock = None
        if all(source.path for source in self._sources.values()):  # A pipe cannot be read twice.
            with contextlib.suppress(OSError):
                files.make_folder(folder)
                lock = (folder / "lock").open("ab")
        if lock is None:
            with tempfile.TemporaryDirectory(prefix="ostraca-find-") as temporary:
                yield Path(temporary)
            return
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                fcntl.flock(lock, fcntl.LOCK_EX)
                self._list_files()
            os.utime(lock.fileno())
            _expire(self._caches)
            yield folder

    def _read_ledger(self, folder: Path) -> _Ledger:
        ledger = msgspec.json.decode(files.read_sealed(folder / "ledger", _KIND), type=_Ledger)
        if ledger.settings != self._settings:
            raise Damaged("the cache was built with other settings")
        return ledger

    def _search(
        self, folder: Path, ledger: _Ledger | None, ask: Callable[[Index], Results]
    ) -> tuple[Results, Outcome]:
        with Client.local(folder / "index") as client:
            index = client.index(_INDEX)
            if ledger is None:
                ledger = _Ledger(self._settings)
                fields = {
                    name: replace(each, source=_BARE_ID) if (each.source or name) == "id" else each
                    for name, each in self._schema.fields.items()
                }
                client.create_index(_INDEX, fields=fields, analyzer=self._schema.analyzer)
            elif ledger.documents not in (index.count(), None):
                raise Damaged("the cache's index and its ledger disagree")
            outcome = self._update(index, ledger, folder / "ledger")
            outcome.skipped = list(self._passed_over)
            outcome.bad_records = []
            for tag, source in self._sources.items():
                entry = ledger.entries[tag]
                outcome.bad_records += (BadRecord(source.name, *bad) for bad in entry.bad_records)
                outcome.skipped += (Skipped(source.name, reason) for reason in entry.skipped)
            return ask(index), outcome

    def _update(self, index: Index, ledger: _Ledger, ledger_path: Path) -> Outcome:
        stamps = {tag: _stamp(source) for tag, source in self._sources.items()}
        kept = {
            tag: entry
            for tag, entry in ledger.entries.items()
            if entry.stamp is not None and entry.stamp == stamps.get(tag)
        }
        has_leftovers = ledger.documents is None or len(kept) < len(ledger.entries)
        changed = {tag: source for tag, source in self._sources.items() if tag not in kept}
        if not (has_leftovers or changed):
            return Outcome()

        ledger.entries, ledger.documents = kept, None
        files.write_sealed(ledger_path, _KIND, msgspec.json.encode(ledger))
        if has_leftovers:
            ids = (hit.id for hit in index.scan(docs=False))
            index.delete(id for id in ids if id[-_TAG_LENGTH - 1 : -1] not in kept)
        outcome = self._add(index, list(changed.values()), is_everything=not kept)
        by_name: defaultdict[str, _Entry] = defaultdict(lambda: _Entry(None, [], []))
        for bad in outcome.bad_records:
            by_name[bad.file].bad_records.append((bad.line, bad.reason))
        for skipped in outcome.skipped:
            by_name[skipped.file].skipped.append(skipped.reason)
        for tag, source in changed.items():
            ledger.entries[tag] = msgspec.structs.replace(by_name[source.name], stamp=stamps[tag])
        ledger.documents = index.count()
        files.write_sealed(ledger_path, _KIND, msgspec.json.encode(ledger))
        return outcome

    def _add(self, index: Index, sources: list[Source], is_everything: bool) -> Outcome:
        fields = self._schema.fields
        unseen = UnseenFields(fields if is_everything else {})
        reads_id = any((each.source or name) == "id" for name, each in fields.items())

        def add_tags(source: Source, docs: list[Document]) -> None:
            unseen.watch(docs)
            tag = _TAG_MARK + _tag(source)
            for doc in docs:
                id = doc["id"]
                doc["id"] = f"{id}{tag}{_WAS_INTEGER if type(id) is int else _WAS_STRING}"
                if reads_id:
                    doc[_BARE_ID] = str(id)

        outcome = ingest(index, sources, self._reading, add_tags)
        unseen.warn()
        return outcome


def _empty(folder: Path) -> None:
    """The lock stays, since another `find` may be waiting on it."""
    (folder / "ledger").unlink(missing_ok=True)
    shutil.rmtree(folder / "index", ignore_errors=True)


def _expire(caches: Path) -> None:
    """A cache holds a copy of the text, which must not outlive the files for ever."""
    for index in caches.glob("*/index"):
        with contextlib.suppress(OSError), index.with_name("lock").open("rb") as lock:
            if time.time() - os.fstat(lock.fileno()).st_mtime > _UNUSED_SECONDS:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _empty(index.parent)


def _tag(source: Source) -> str:
    return xxhash.xxh3_64_hexdigest(os.fsencode(source.path or source.reached_as))[:_TAG_LENGTH]


def _stamp(source: Source) -> str | None:
    """Changes whenever the file does, even if its size and date are kept. None if it may not."""
    if source.path is None:
        return None
    try:
        status = source.path.stat()
    except OSError:
        return None
    # Another write within the same tick of the file system's clock would leave the same times.
    tick = _SECOND_NS // 50 if status.st_ctime_ns % _SECOND_NS else 2 * _SECOND_NS
    if abs(time.time_ns() - status.st_ctime_ns) < tick:
        return None
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
