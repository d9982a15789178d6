"""Query files as distinct lists of plain words, which no engine can take for operators."""

import json
import random
import re
import sys
from typing import NamedTuple

_WARM_UP_SHARE = 0.2


class Queries(NamedTuple):
    """No query is in both lists, or twice in one."""

    warm_up: list[str]
    timed: list[str]


def read_queries(paths):
    """In a seeded random order, so that any stretch of them is as hard as any other."""
    queries = _plain(line for path in paths for line in _lines(path))
    if len(queries) < 10:
        sys.exit(f"fewer than ten usable queries in {', '.join(map(str, paths))}")
    random.Random(0).shuffle(queries)
    cut = int(len(queries) * _WARM_UP_SHARE)
    return Queries(queries[:cut], queries[cut:])


def read_tagged(paths, tag):
    """The queries of one kind from files of search-benchmark-game, without their operators."""
    records = (json.loads(line) for path in paths for line in _lines(path))
    return _plain(record["query"] for record in records if tag in record["tags"])


def _lines(path):
    return filter(str.strip, path.read_text("utf-8", errors="replace").split("\n"))


def _plain(texts):
    """Analyzers differ most outside ASCII, so those queries are left out."""
    plain = (" ".join(re.findall("[a-z0-9]+", text.lower())) for text in texts if text.isascii())
    return list(dict.fromkeys(filter(None, plain)))
