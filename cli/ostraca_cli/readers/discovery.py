"""Expands the paths that a user gave into the files to read."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from .gitignore import Rules, is_ignored, rules_around, rules_inside
from .results import Skipped
from .source import Source, printable


class MissingPathError(Exception):
    """Some of the given paths do not exist or cannot be reached. The message names them all."""


def discover(paths: Iterable[str | os.PathLike[str]]) -> Iterator[Source | Skipped]:
    """Yields each file once, in a stable order. Raises `MissingPathError` when called."""
    names = [os.fspath(path) for path in paths]
    _require_existing(name for name in names if name != "-")
    return _without_repeats(found for name in names for found in _expand(name))


def _require_existing(names: Iterable[str]) -> None:
    complaints = []
    for name in names:
        try:
            os.stat(name)
        except OSError as error:
            complaints.append(str(_unreachable(name, error)))
    if complaints:
        raise MissingPathError("; ".join(complaints))


def _without_repeats(everything: Iterable[Source | Skipped]) -> Iterator[Source | Skipped]:
    seen: set[object] = set()
    for found in everything:
        identity = (found.path or found.reached_as) if isinstance(found, Source) else found
        if identity not in seen:
            seen.add(identity)
            yield found


def _expand(name: str) -> Iterator[Source | Skipped]:
    if name == "-":
        yield Source(name, named=True)
    elif os.path.isdir(name):
        yield from _walk(name)
    else:
        yield _examine(name, Path(os.path.realpath(name)), named=True)


def _walk(root: str) -> Iterator[Source | Skipped]:
    """Yields a folder's files by name, then those of its subfolders."""
    real_root = Path(root).resolve()
    pending: list[tuple[str, Path, Rules]] = [(root, real_root, rules_around(real_root))]
    while pending:
        folder, real_folder, outer_rules = pending.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            yield _unreachable(folder, error)
            continue
        rules = rules_inside(real_folder, outer_rules)
        subfolders = []
        for entry in entries:
            path = real_folder / entry.name
            is_folder = entry.is_dir(follow_symlinks=False)
            if entry.name.startswith(".") or is_ignored(path, rules, is_folder=is_folder):
                continue
            if is_folder:
                subfolders.append((entry.path, path, rules))
            else:
                real_path = Path(os.path.realpath(path)) if entry.is_symlink() else path
                yield _examine(entry.path, real_path, named=False)
        pending += reversed(subfolders)


def _examine(name: str, real_path: Path, *, named: bool) -> Source | Skipped:
    try:
        status = os.stat(name)
    except OSError as error:
        return _unreachable(name, error)
    if stat.S_ISREG(status.st_mode):
        return Source(name, named, real_path, status.st_size, status.st_mtime_ns)
    if named:
        return Source(name, named)
    if stat.S_ISDIR(status.st_mode):
        return Skipped(printable(name), "a link to a folder, which is followed only when named")
    return Skipped(printable(name), "not a regular file")


def _unreachable(name: str, error: OSError) -> Skipped:
    return Skipped(printable(name), error.strerror or str(error))
