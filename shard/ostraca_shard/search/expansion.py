"""A prefix or a fuzzy term as one posting list: the union of the words it stands for."""

from typing import NamedTuple

import numpy as np

from ostraca_core import limits, terms
from ostraca_core.analysis.splitting import read_character
from ostraca_shard.index import layout
from ostraca_shard.index.layout import seek_term, string_in
from ostraca_shard.index.postings import Postings, pack_postings
from ostraca_shard.index.reading import locate_terms, read_postings, term_range
from ostraca_shard.index.segment import Segment
from ostraca_shard.index.strings import piece
from ostraca_shard.jit import U32, Buffer, Bytes, Ints, Table, inlined, kernel
from ostraca_shard.memory import SLACK, as_bytes, byte_at
from ostraca_shard.search.union import lists_of, unite_with_tfs

# A stemmer may lengthen a word a little.
_LONGEST_TERM = 2 * limits.WORD_BYTES


class Expansion(NamedTuple):
    ordinals: Ints
    docs: U32
    tfs: U32
    packed: Bytes


def expand(segment: Segment, term: bytes, positions: bool = False) -> Expansion:
    return segment.derived((term, positions), lambda: _unite(segment, term, positions))


def _unite(segment: Segment, term: bytes, positions: bool) -> Expansion:
    ordinals = _fuzzy(segment, term) if term.startswith(terms.FUZZY) else _prefixed(segment, term)
    docs, tfs = unite_with_tfs(segment, lists_of(segment, ordinals))
    counts, places = np.zeros_like(tfs), tfs[:0]
    if positions:
        parts = read_postings(segment, ordinals, positions=True)
        owners = np.repeat(parts.docs, parts.counts)
        counts = np.bincount(docs.searchsorted(owners), minlength=len(docs)).astype(np.uint32)
        places = parts.positions[np.lexsort((parts.positions, owners))]
    united = Postings(np.array([0, len(docs)]), docs.astype(np.uint32), tfs, counts, places)
    packed, _ = pack_postings(united, segment.count, segment.shift)
    return Expansion(ordinals, united.docs, tfs, as_bytes(packed.tobytes() + bytes(SLACK)))


def _prefixed(segment: Segment, term: bytes) -> Ints:
    prefix, stem = terms.split_prefix_term(term)
    begun = term_range(segment, prefix, prefix + terms.LAST)
    ordinals = np.arange(begun.start, begun.stop)
    own = int(locate_terms(segment.table, [stem])[0, 0])
    return ordinals if own < 0 or own in begun else np.append(ordinals, own)


def _fuzzy(segment: Segment, term: bytes) -> Ints:
    word, edits = terms.split_fuzzy_term(term)
    letters = np.array([ord(letter) for letter in word.decode()], np.int64)
    depth = len(letters) + edits + 2
    distances = np.empty((depth, len(letters) + 1), np.int64)
    distances[0] = np.arange(len(letters) + 1)
    found = np.empty(segment.term_count, np.int64)
    first = term_range(segment, terms.FIRST_WORD, terms.LAST).start
    path, spelling = np.zeros(depth, np.int64), np.zeros(_LONGEST_TERM + SLACK, np.uint8)
    count = _find_near(segment.table, first, letters, edits, distances, path, spelling, found)
    return found[:count].copy()


@kernel
def _find_near(
    table: Table,
    ordinal: int,
    letters: Ints,
    edits: int,
    distances: Table,
    path: Ints,
    spelling: Buffer,
    found: Ints,
) -> int:
    """Walk the sorted terms as a trie, and skip all that begin in a way too far from the word.

    Row d of `distances` belongs to the first d letters of `path`, and is kept while they stay.
    """
    segment = len(table) - 1
    count = known = 0
    while ordinal < layout.term_count(table, segment):
        term = string_in(table, segment, layout.TERMS, ordinal)
        size = min(term.size, _LONGEST_TERM - 4)
        for at in range(size):
            spelling[at] = byte_at(term, at)
        at = depth = 0
        hopeless = False
        while at < size and not hopeless:
            letter, at = read_character(spelling, at)  # type: ignore[arg-type]
            depth += 1
            if depth > known or path[depth] != letter:
                path[depth], known = letter, depth
                hopeless = _fill_row(distances, depth, path, letters) > edits
        if hopeless:
            known -= 1
            spelling[at] = 0xFF
            ordinal = _skip(table, segment, ordinal, spelling, at)
            continue
        if distances[depth, len(letters)] <= edits:
            found[count] = ordinal
            count += 1
        ordinal += 1
    return count


@inlined
def _skip(table: Table, segment: int, ordinal: int, spelling: Buffer, size: int) -> int:
    """The first term after `ordinal` that does not begin with spelling[:size]. It is often near."""
    for near in range(ordinal + 1, min(ordinal + 9, layout.term_count(table, segment))):
        term = string_in(table, segment, layout.TERMS, near)
        for at in range(size - 1, -1, -1):
            if at >= term.size or byte_at(term, at) != spelling[at]:
                return near
    return seek_term(table, segment, piece(spelling, 0, size + 1))


@inlined
def _fill_row(distances: Table, depth: int, path: Ints, letters: Ints) -> int:
    """Fill one row of edit distances, where a swap is one edit, and return its least."""
    least = distances[depth, 0] = depth
    for at in range(1, len(letters) + 1):
        replaced = distances[depth - 1, at - 1] + (path[depth] != letters[at - 1])
        distance = min(replaced, distances[depth - 1, at] + 1, distances[depth, at - 1] + 1)
        if (
            depth > 1
            and at > 1
            and path[depth] == letters[at - 2]
            and path[depth - 1] == letters[at - 1]
        ):
            distance = min(distance, distances[depth - 2, at - 2] + 1)
        distances[depth, at] = distance
        least = min(least, distance)
    return least
