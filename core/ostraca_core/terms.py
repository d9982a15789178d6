"""Everything that an inverted index is asked about is a term: a byte string.

A word is its UTF-8. The other kinds begin with a control byte, which no word does. So fields and
filter values share the words' dictionary, postings, merges and live document frequencies.
"""

import xxhash

# Stored. A text field's term stands before and after each of its values, so it both marks where
# the field lies and keeps a phrase from running into the next value.
TEXT_FIELD = b"\x01"
VALUE_FIELD = b"\x02"
VALUE = b"\x03"
# Not stored: each stands for a set of words, found afresh in every segment.
PREFIX = b"\x04"
FUZZY = b"\x05"

FIRST_WORD = b"\x06"
# Above any UTF-8, so `prefix + LAST` ends the range of the words that begin with it.
LAST = b"\xff"
_LONGEST_SPELLED = 24


def text_field(name: str) -> bytes:
    return TEXT_FIELD + name.encode()


def value_field(name: str) -> bytes:
    return VALUE_FIELD + name.encode()


def value_prefix(name: str) -> bytes:
    """What the terms of a field's values begin with. The rest sorts as the values do."""
    spelling = name.encode()
    if len(spelling) > _LONGEST_SPELLED:  # Every value repeats it.
        spelling = b"\xfe" + xxhash.xxh3_128_digest(spelling)
    return VALUE + spelling + LAST


def value_range(name: str) -> tuple[bytes, bytes]:
    prefix = value_prefix(name)
    return prefix, prefix + LAST + LAST


def prefix_term(prefix: bytes, stem: bytes) -> bytes:
    return PREFIX + prefix + LAST + stem


def split_prefix_term(term: bytes) -> tuple[bytes, bytes]:
    prefix, _, stem = term[1:].partition(LAST)
    return prefix, stem


def fuzzy_term(word: bytes, edits: int) -> bytes:
    return FUZZY + bytes([edits]) + word


def split_fuzzy_term(term: bytes) -> tuple[bytes, int]:
    return term[2:], term[1]


def is_expanded(term: bytes) -> bool:
    return PREFIX <= term < FIRST_WORD


def expanded_among(asked: list[bytes]) -> list[int]:
    if not asked or min(asked) >= FIRST_WORD:
        return []
    return [at for at, term in enumerate(asked) if is_expanded(term)]


def spell(term: bytes) -> str:
    """Write a word, a prefix or a fuzzy term as a person would type it."""
    if term.startswith(PREFIX):
        return split_prefix_term(term)[0].decode() + "*"
    if term.startswith(FUZZY):
        return split_fuzzy_term(term)[0].decode() + "~"
    return term.decode()
