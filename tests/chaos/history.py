"""What writers and readers saw, and the judge of it. Nothing here does I/O.

One writer owns each id, and leaves it alone for good after a write that raised, as that may still
land at any time. So an id's states form one known sequence, and only the last can be in doubt.
Each id is judged apart: Ostraca promises nothing across documents.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from typing import NamedTuple


class Write(NamedTuple):
    kind: str  # "add", "merge", "delete" or "purge", which is a delete by filter.
    argument: object  # Documents, ids, or a filter's fields and values.
    start: float
    end: float
    count: int | None = None
    error: str | None = None


class Read(NamedTuple):
    kind: str  # "get", "search" or "scan".
    where: dict  # Each field's allowed values.
    word: str  # That the text must hold, if any.
    start: float
    end: float
    docs: list = ()
    count: int | None = None
    error: str | None = None


class _State(NamedTuple):
    doc: dict | None
    earliest: float  # At which a read may see it.
    latest: float  # After which none may see an older one.


_NEVER_WRITTEN = _State(None, -math.inf, -math.inf)


def changes_of(kind, argument, docs):
    """What a write makes of each id that it changes, given the live documents by id."""
    if kind == "add":
        return {doc["id"]: doc for doc in argument}
    if kind == "merge":
        return {doc["id"]: docs.get(doc["id"], {}) | doc for doc in argument}
    if kind == "delete":
        return {id: None for id in argument if id in docs}
    return {id: None for id, doc in docs.items() if argument.items() <= doc.items()}


def apply(changes, docs):
    for id, doc in changes.items():
        if doc:
            docs[id] = doc
        else:
            del docs[id]


def violations(writes, reads):
    """Return a sentence for each thing that a correct cluster could not have done."""
    states, found = _replay(writes)
    sightings = defaultdict(list)
    for read in reads:
        if not read.error:
            seen = {doc["id"]: doc for doc in read.docs}
            ids = [id for id in states if _may_cover(read, id)]
            if len(seen) < len(read.docs):
                found.append(f"doubled: {_name(read)} returned an id twice")
            if read.count not in (None, len(read.docs)):
                found.append(f"miscounted: {_name(read)} said {read.count} of {len(read.docs)}")
            found += [f"invented: {_name(read)} returned {id}" for id in seen.keys() - ids]
            for id in ids:
                sightings[id].append((read, seen.get(id)))
    for id, its_sightings in sightings.items():
        found += _judge(id, states[id], its_sightings)
    return found


def group_of(id):
    return id.rpartition("/")[0]


def _replay(writes):
    states, docs, found = defaultdict(lambda: [_NEVER_WRITTEN]), {}, []
    for write in sorted(writes, key=lambda each: each.start):
        changes = changes_of(write.kind, write.argument, docs)
        apply(changes, docs)
        if not write.error and write.count != len(changes):
            found.append(f"miscounted: {write} should have returned {len(changes)}")
        for id, doc in changes.items():
            assert states[id][-1].latest <= write.start, f"two writes of {id} overlap"
            states[id].append(_State(doc, write.start, math.inf if write.error else write.end))
    return states, found


def _may_cover(read, id):
    return id in read.where.get("id", [id]) and group_of(id) in read.where.get(
        "group", [group_of(id)]
    )


def _judge(id, states, sightings):
    """Give each read, in order, the oldest state that explains it. That leaves others most room."""
    earliest, latest = [each.earliest for each in states], [each.latest for each in states]
    events = sorted(
        (time, is_end, number)
        for number, (read, _) in enumerate(sightings)
        for is_end, time in enumerate([read.start, read.end])
    )
    floor, witness, chosen = 0, None, {}
    for _, is_end, number in events:
        read, doc = sightings[number]
        if is_end:
            if chosen.get(number, 0) > floor:
                floor, witness = chosen[number], read
            continue
        due, begun = bisect_left(latest, read.start) - 1, bisect_left(earliest, read.end)
        fitting = [at for at in range(due, begun) if _shown(read, states[at].doc) == doc]
        if not fitting:
            expected = states[due].doc
            fault = "lost" if doc is None else "wrong" if expected else "resurrected"
            yield f"{fault}: {_name(read)} saw {id} as {doc}, not as {expected}"
        elif fitting[-1] < floor:
            yield f"back in time: {_name(read)} saw {id} as {doc}, after {_name(witness)}"
        else:
            chosen[number] = next(at for at in fitting if at >= floor)


def _shown(read, doc):
    return doc if doc and (not read.word or read.word in doc.get("text", "").split()) else None


def _name(read):
    return f"the {read.kind} from {read.start:.3f} to {read.end:.3f}"
