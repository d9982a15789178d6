"""A prefix or a fuzzy term as one posting list: the union of the words it stands for."""

import threading
from typing import NamedTuple

import numpy as np

from ostraca_core import limits, terms
from ostraca_core.analysis.splitting import read_character
from ostraca_shard.index import layout
from ostraca_shard.index.layout import postings_of, seek_term, string_in
from ostraca_shard.index.postings import Postings, doc_in, open_block, pack_postings, tf_in
from ostraca_shard.index.reading import locate_terms, read_postings, term_range
from ostraca_shard.index.segment import Segment
from ostraca_shard.index.strings import piece
from ostraca_shard.jit import U32, Buffer, Bytes, Ints, Table, inlined, kernel
from ostraca_shard.memory import SLACK, as_bytes, byte_at, trailing_zeros, unsigned

# A stemmer may lengthen a word a little.
_LONGEST_TERM = 2 * limits.WORD_BYTES

_per_thread = threading.local()


class Expansion(NamedTuple):
    ordinals: Ints
    packed: Bytes  # With SLACK bytes to spare.


class _Sums(NamedTuple):
    """All zero between uses."""

    tfs: U32  # By document.
    bits: Ints  # Which of those are not zero.
    groups: Ints  # Which words of `bits` are not zero.


def expand(segment: Segment, term: bytes, positions: bool = False) -> Expansion:
    return segment.derived((term, positions), lambda: _unite(segment, term, positions))


def _unite(segment: Segment, term: bytes, positions: bool) -> Expansion:
    ordinals = _fuzzy(segment, term) if term.startswith(terms.FUZZY) else _prefixed(segment, term)
    sums = _take_sums(segment.count)
    count = _add_up(segment.table, ordinals, sums)
    united = Postings.empty(1, count, 0)
    _collect(sums, segment.count, united)
    _per_thread.sums = sums  # Only now, since a failure would leave them dirty.
    if positions:
        parts = read_postings(segment, ordinals, positions=True)
        owners = np.repeat(parts.docs, parts.counts)
        united.counts[:] = np.bincount(united.docs.searchsorted(owners), minlength=count)
        united = united._replace(positions=parts.positions[np.lexsort((parts.positions, owners))])
    packed, _ = pack_postings(united, segment.count, segment.shift)
    return Expansion(ordinals, as_bytes(packed.tobytes() + bytes(SLACK)))


def _take_sums(documents: int) -> _Sums:
    sums: _Sums | None = vars(_per_thread).pop("sums", None)
    if sums is not None and len(sums.tfs) >= documents:
        return sums
    bits, groups = (np.zeros((documents >> shift) + 1, np.int64) for shift in (6, 12))
    return _Sums(np.zeros(documents, np.uint32), bits, groups)


@kernel
def _add_up(table: Table, ordinals: Ints, sums: _Sums) -> int:
    """Returns how many documents hold any of the terms."""
    count = 0
    for ordinal in ordinals:
        postings = postings_of(table, len(table) - 1, ordinal)
        for number in range(postings.blocks):
            block = open_block(postings, number)
            for slot in range(block.size):
                doc = doc_in(block, slot)
                count += not sums.bits[unsigned(doc >> 6)] >> (doc & 63) & 1
                sums.bits[unsigned(doc >> 6)] |= 1 << (doc & 63)
                sums.groups[unsigned(doc >> 12)] |= 1 << (doc >> 6 & 63)
                sums.tfs[unsigned(doc)] += tf_in(block, slot)
    return count


@kernel
def _collect(sums: _Sums, documents: int, out: Postings) -> None:
    """Move the sums into one list, without positions."""
    count = 0
    for group in range((documents >> 12) + 1):
        words, sums.groups[group] = sums.groups[group], 0
        while words:
            word = group << 6 | trailing_zeros(words)
            words &= words - 1
            bits, sums.bits[unsigned(word)] = sums.bits[unsigned(word)], 0
            while bits:
                out.docs[unsigned(count)] = word << 6 | trailing_zeros(bits)
                bits &= bits - 1
                count += 1
    for at in range(count):
        out.tfs[at], out.counts[at] = sums.tfs[out.docs[at]], 0
        sums.tfs[out.docs[at]] = 0
    out.starts[1] = count


def _prefixed(segment: Segment, term: bytes) -> Ints:
    prefix, stem = terms.split_prefix_term(term)
    edges = [prefix, prefix + terms.LAST, stem, stem + b"\0"]
    low, high, own, after_own = locate_terms(segment.table, edges, exact=False).ravel().tolist()
    ordinals = np.arange(low, high)
    return ordinals if own == after_own or low <= own < high else np.append(ordinals, own)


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
