"""The git ignore rules in force in a folder."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class IgnoreFile(NamedTuple):
    folder: Path
    patterns: GitIgnoreSpec


type Rules = tuple[IgnoreFile, ...]  # the innermost first, because it has the last word


def is_ignored(path: Path, rules: Rules, *, is_folder: bool) -> bool:
    for folder, patterns in rules:
        relative = path.relative_to(folder).as_posix() + ("/" if is_folder else "")
        verdict = patterns.check_file(relative).include
        if verdict is not None:
            return verdict
    return False


def rules_inside(folder: Path, outer: Rules) -> Rules:
    """Adds a folder's own rules to those around it, which stop at a repository's edge."""
    if _is_repository(folder):
        outer = _load(folder, ".git/info/exclude")
    return _load(folder, ".gitignore") + outer


def rules_around(folder: Path) -> Rules:
    """The rules that a folder named by the user inherits from its repository."""
    rules: Rules = ()
    inside_repository = False
    for parent in reversed(folder.parents):
        inside_repository = inside_repository or _is_repository(parent)
        if inside_repository:
            rules = rules_inside(parent, rules)
    # Whoever names an ignored folder wants its files.
    return () if is_ignored(folder, rules, is_folder=True) else rules


def _is_repository(folder: Path) -> bool:
    return os.path.exists(folder / ".git")


def _load(folder: Path, name: str) -> Rules:
    file = folder / name
    if not (os.path.isfile(file) and os.access(file, os.R_OK)):
        return ()
    from pathspec import GitIgnoreSpec

    patterns = GitIgnoreSpec.from_lines([])
    for line in file.read_text("utf-8-sig", "surrogateescape").splitlines():
        # pathspec lets "a/**" match "a/" itself, which would hide a later "!a/keep".
        pattern = line + "/*" if line.endswith("/**") else line
        with suppress(ValueError, re.error):  # git passes over a malformed pattern too
            patterns += GitIgnoreSpec.from_lines([pattern])
    return (IgnoreFile(folder, patterns),)
