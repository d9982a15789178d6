"""The arrays that the ranking kernel reads, and those that it reuses from query to query."""

import threading
from typing import NamedTuple

import numpy as np

from ostraca_core import limits
from ostraca_shard.index.postings import PostingList, open_list
from ostraca_shard.jit import U32, Bytes, Floats, Ints, Table, inlined
from ostraca_shard.memory import Region

# A query may name a field beside each of its terms.
MOST_TERMS = 2 * limits.QUERY_TERMS
# Columns of Scratch.lists: where a term's postings are, and the blocks [LOW, HIGH) in play.
ADDRESS, SIZE, SHIFT, LOW, HIGH = range(5)
# Columns of Queries.shapes.
FIRST_TERM, TERM_COUNT, FIRST_STEP, ENTRY, OPEN = range(5)
# An ordinal at or below this is row `FIRST_EXPANDED - ordinal` of Queries.expanded.
FIRST_EXPANDED = -2
_PROBES = 64


class Queries(NamedTuple):
    """A batch of queries. Their terms run on from one to the next."""

    shapes: Table  # A row per query.
    ordinals: Table  # A row per term, a column per segment.
    expanded: Table  # The address and size of postings made for a prefix or a fuzzy term.
    frequencies: Ints  # Corpus-wide.
    boosts: Floats
    roles: Bytes
    steps: Ints


class Terms(NamedTuple):
    """One query's terms. Scored ones have a rank: by falling weight, and then as typed."""

    lists: Table  # A row per term.
    ranked: Ints  # The term at each rank. The rest are by rank too.
    weights: Floats
    bounds: Floats  # The most that the term adds within the current window.
    rest: Floats  # The sum of the bounds from this rank on.


class Window(NamedTuple):
    """The candidates within a range of documents, in rising order, and room to work on them."""

    docs: Ints
    scores: Floats
    holders: U32  # The indexes of those that hold the term being added.
    tfs: U32
    probes: Table
    # By offset in the window. The last two are all zero between uses.
    row: U32
    sums: Floats
    touched: Ints


class Scratch(NamedTuple):
    terms: Terms
    window: Window
    runs: Table  # Where a phrase's terms' positions are being read.


_per_thread = threading.local()


def scratch_for(window: int) -> Scratch:
    if getattr(_per_thread, "window", None) != window:
        rows = MOST_TERMS + 1
        _per_thread.window = window
        _per_thread.scratch = Scratch(
            Terms(np.zeros((rows, 5), np.int64), np.zeros(rows, np.int64), *np.zeros((3, rows))),
            Window(
                np.zeros(window, np.int64),
                np.zeros(window),
                np.zeros(window, np.uint32),
                np.zeros(window, np.uint32),
                np.zeros((min(window // 8 + 1, _PROBES), 6), np.int64),
                np.zeros(window, np.uint32),
                np.zeros(window),
                np.zeros(window // 64 + 1, np.int64),
            ),
            np.zeros((rows, 5), np.int64),
        )
    scratch: Scratch = _per_thread.scratch
    return scratch


@inlined
def list_of(lists: Table, term: int) -> PostingList:
    return open_list(Region(lists[term, ADDRESS], lists[term, SIZE]), lists[term, SHIFT])
