"""The judge of a chaos run accepts what a correct cluster may do, and nothing else."""

import pytest

from chaos.history import Read, Write, violations

A1 = {"id": "g/a", "group": "g", "serial": 1, "text": "fox", "colour": "red"}
A2 = A1 | {"serial": 2, "text": "owl"}
B1 = A1 | {"id": "g/b", "colour": "blue"}
B2 = B1 | {"serial": 5}
WRITES = [
    Write("add", [A1, B1], 10, 20, count=2),
    Write("merge", [{"id": "g/a", "serial": 2, "text": "owl"}], 30, 40, count=1),
    Write("purge", {"group": "g", "colour": "red"}, 50, 60, count=1),
    Write("delete", ["g/a", "g/b"], 70, 80, count=1),
    Write("add", [B2], 90, 100, error="Unavailable"),
]


def scan(start, *docs, seconds=1):
    return Read("scan", {}, "", start, start + seconds, docs)


def search(start, word, *docs, count=None, group="g"):
    return Read("search", {"group": [group]}, word, start, start + 1, docs, count)


def get(start, id, *docs):
    return Read("get", {"id": [id]}, "", start, start + 1, docs)


def verdicts(reads, writes=WRITES):
    return {each.partition(":")[0] for each in violations(writes, reads)}


ALLOWED = {
    "between writes": [scan(0), scan(25, A1, B1), scan(45, A2, B1), scan(65, B1), scan(85)],
    "a write that lands shard by shard": [scan(11), scan(13, B1), scan(15, A1, B1)],
    "overlapping reads that disagree": [scan(31, A2, B1, seconds=5), scan(32, A1, B1)],
    "a slow read that sees an old state": [scan(25, A1, B1, seconds=60), scan(65, B1)],
    "a failed write that never lands": [scan(95), scan(500)],
    "a failed write that lands late": [scan(200), scan(500, B2)],
    "reads of a part": [search(45, "fox", B1, count=1), get(45, "g/a", A2), get(45, "g/c")],
    "a read of another group": [search(45, "", group="h")],
    "a failed read": [Read("scan", {}, "", 45, 46, error="Unavailable")],
}
DOCTORED = {
    "a partial scan": ("lost", [scan(25, A1)]),
    "a partial search": ("lost", [search(25, "fox", B1, count=1)]),
    "an empty get": ("lost", [get(25, "g/a")]),
    "a stale document": ("wrong", [scan(45, A1, B1)]),
    "a document from the future": ("wrong", [scan(25, A2, B1)]),
    "a merge that replaced": ("wrong", [get(45, "g/a", {"id": "g/a", "serial": 2, "text": "owl"})]),
    "a hit without the word": ("wrong", [search(45, "fox", A2, B1)]),
    "a purged document": ("resurrected", [scan(65, A2, B1)]),
    "a deleted document": ("resurrected", [scan(500, B1)]),
    "a document twice": ("doubled", [scan(25, A1, B1, A1)]),
    "an unknown document": ("invented", [scan(0, {"id": "g/z"})]),
    "a document outside the filter": ("invented", [search(25, "", A1, group="h")]),
    "a wrong total": ("miscounted", [search(25, "fox", A1, B1, count=3)]),
    "a write seen and then not": ("back in time", [get(31, "g/a", A2), get(33, "g/a", A1)]),
    "a delete seen and then not": ("back in time", [scan(51, B1), scan(53, A2, B1)]),
    "a failed write seen and then not": ("back in time", [scan(200, B2), scan(500)]),
}


@pytest.mark.parametrize("reads", ALLOWED.values(), ids=ALLOWED)
def test_a_possible_history_passes(reads):
    assert violations(WRITES, reads) == []


@pytest.mark.parametrize(("verdict", "reads"), DOCTORED.values(), ids=DOCTORED)
def test_a_doctored_history_is_rejected(verdict, reads):
    assert verdicts(reads) == {verdict}


@pytest.mark.parametrize("at", range(4))
def test_a_write_with_the_wrong_count_is_rejected(at):
    writes = [*WRITES[:at], WRITES[at]._replace(count=0), *WRITES[at + 1 :]]
    assert verdicts([], writes) == {"miscounted"}
