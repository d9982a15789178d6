"""How many live documents hold a term, and how often one document does."""

import numpy as np

from ostraca_shard.index import layout
from ostraca_shard.index.layout import Deaths, deaths_of, is_dead, postings_of, section
from ostraca_shard.index.postings import PostingList, doc_in, find_tf, open_block, open_list
from ostraca_shard.index.strings import piece
from ostraca_shard.jit import Bytes, Ints, Table, helper, inlined, kernel
from ostraca_shard.memory import SLACK, set_word, u32_at, word_at

_POSTINGS_PER_LOOKUP = 20


def live_frequencies(table: Table, ordinals: Table) -> Ints:
    """Sum each row of ordinals' document frequencies over the segments."""
    frequencies = np.zeros(len(ordinals), np.int64)
    _count_live(table, ordinals, frequencies)
    return frequencies


@kernel
def _count_live(table: Table, ordinals: Table, frequencies: Ints) -> None:
    for segment in range(len(table)):
        for term in range(len(ordinals)):
            ordinal = ordinals[term, segment]
            if ordinal >= 0:
                frequencies[term] += postings_of(table, segment, ordinal).df
                if table[segment, layout.DEAD]:
                    frequencies[term] -= _count_dead(table, segment, ordinal)


@helper
def _count_dead(table: Table, segment: int, ordinal: int) -> int:
    """Start from the last answer for this term, and look only at the deletions since.

    That answer is one word, `deletions seen << 32 | dead holders`, so threads may race on it.
    """
    postings, deaths = postings_of(table, segment, ordinal), deaths_of(table, segment)
    answers = section(table, segment, layout.DEAD_FREQUENCIES)
    answer = word_at(answers, 8 * ordinal)
    seen, dead = answer >> 32, answer & 0xFFFFFFFF
    if abs(deaths.seen - seen) * _POSTINGS_PER_LOOKUP < postings.df:
        log = section(table, segment, layout.DEATH_LOG)
        for at in range(min(seen, deaths.seen), max(seen, deaths.seen)):
            if find_tf(postings, 0, postings.blocks, u32_at(log, at)):
                dead += 1 if seen < deaths.seen else -1
    else:
        dead = _dead_among(postings, deaths)
    set_word(answers, 8 * ordinal, deaths.seen << 32 | dead)
    return dead


@helper
def _dead_among(postings: PostingList, deaths: Deaths) -> int:
    dead = 0
    for number in range(postings.blocks if deaths.seen else 0):
        block = open_block(postings, number)
        for slot in range(block.size):
            dead += is_dead(deaths, doc_in(block, slot))
    return dead


@inlined
def _expansion(table: Table, segment: int, packed: Bytes) -> PostingList:
    return open_list(piece(packed, 0, len(packed) - SLACK), table[segment, layout.SHIFT])


@kernel
def expanded_frequency(table: Table, segment: int, packed: Bytes) -> int:
    postings = _expansion(table, segment, packed)
    return postings.df - _dead_among(postings, deaths_of(table, segment))


@kernel
def expanded_term_frequency(table: Table, segment: int, packed: Bytes, doc: int) -> int:
    postings = _expansion(table, segment, packed)
    return find_tf(postings, 0, postings.blocks, doc)


@kernel
def term_frequency(table: Table, segment: int, ordinal: int, doc: int) -> int:
    postings = postings_of(table, segment, ordinal)
    return find_tf(postings, 0, postings.blocks, doc)
