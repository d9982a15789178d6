"""Finding the words in UTF-8 text, by the character classes of one fixed Unicode version.

Shard servers compile these functions into their tokenizer, and coordinators run them as they are
on queries, so they keep to the Python that Numba understands.
"""

from collections.abc import MutableSequence

from ostraca_core.analysis.character_table import RUNS

SEPARATOR, LETTER, DIGIT, MARK, UNSPACED, APOSTROPHE, PLUS, HASH = range(8)
CLASSES = b"".join(bytes([int(run[0])]) * int(run[1:]) for run in RUNS.split())


def read_character(text: bytes, at: int) -> tuple[int, int]:
    """Return the code point at a place in valid UTF-8, and the place after it."""
    lead = text[at] + 0  # Adding zero widens a compiled byte to a signed integer.
    if lead < 0x80:
        return lead, at + 1
    size = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    code = lead & (0x7F >> size)
    for following in range(at + 1, at + size):
        code = code << 6 | text[following] & 0x3F
    return code, at + size


def read_class(text: bytes, at: int, end: int, classes: bytes) -> tuple[int, int]:
    if at >= end:
        return SEPARATOR, at
    code, after = read_character(text, at)
    return classes[code] + 0, after


def split_words(text: bytes, at: int, end: int, classes: bytes, spans: MutableSequence[int]) -> int:
    """Write the start and end of each word of text[at:end] into `spans`; return how many numbers.

    In scripts without spaces, each character is a word, and so is each pair of neighbours. The
    pair comes between its two characters, so that any run of them is also a run of words.
    `spans` needs room for 2 * (end - at) numbers.
    """
    count = 0
    neighbour_start = neighbour_end = -1
    while at < end:
        start = at
        first, at = read_class(text, at, end, classes)
        if not (LETTER <= first <= DIGIT or first == UNSPACED):
            continue
        first_end = at
        while True:
            kind, after = read_class(text, at, end, classes)
            if kind == MARK or (first != UNSPACED and LETTER <= kind <= DIGIT):
                at = after
                continue
            if first == UNSPACED or kind < APOSTROPHE:
                break
            following, beyond = read_class(text, after, end, classes)
            if kind == APOSTROPHE and following == LETTER:
                at = beyond
                continue
            # Only after a single letter (c++, f#), so that `count++` is still found as `count`.
            if first == LETTER and at == first_end:
                if kind == PLUS and following == PLUS:
                    at = beyond
                elif kind == HASH and following != LETTER:
                    at = after
            break
        if first == UNSPACED:
            if neighbour_end == start:
                spans[count] = neighbour_start
                spans[count + 1] = at
                count += 2
            neighbour_start, neighbour_end = start, at
        spans[count] = start
        spans[count + 1] = at
        count += 2
    return count
