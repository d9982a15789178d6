"""Which segments to merge next. Decisions only: nothing here touches a segment's content."""

from collections.abc import Sequence
from typing import NamedTuple

from ostraca_shard.index.postings import MAX_DOCUMENTS

# A merge needs memory for its documents and terms, so this also bounds a server's memory.
_LARGEST_MERGE_BYTES = 512 << 20
_MOST_AT_ONCE = 32
_MOST_DELETED = 0.15


class Candidate(NamedTuple):
    live_bytes: int
    documents: int
    deleted: int


def choose_merge(candidates: Sequence[Candidate], factor: float) -> list[int]:
    """Return the indexes of the segments to merge, or none.

    The smallest segments merge once together they are `factor` times their largest. A document
    is then rewritten about log(n) / log(factor) times.
    """
    by_size = sorted(range(len(candidates)), key=lambda at: candidates[at].live_bytes)
    chosen = size = documents = 0
    for count, at in enumerate(by_size[:_MOST_AT_ONCE], 1):
        size += candidates[at].live_bytes
        documents += candidates[at].documents
        if size > _LARGEST_MERGE_BYTES or documents > MAX_DOCUMENTS:
            break
        if count > 1 and (size >= factor * candidates[at].live_bytes or count == _MOST_AT_ONCE):
            chosen = count
    if chosen:
        return by_size[:chosen]
    wasteful = [
        at
        for at, (_, documents, deleted) in enumerate(candidates)
        if deleted > _MOST_DELETED * (documents + deleted)
    ]
    return wasteful[:1]
