"""Inputs that are small as written and large, lossy or order-dependent once read."""

import errno

import numpy as np
import pytest

from ostraca import BulkError, Client, InvalidRequest, Number, Range, Text
from ostraca_protos.storage_pb2 import LogRecord
from ostraca_shard import commit
from ostraca_shard.storage.log import Log


@pytest.fixture
def local():
    with Client.local(shards=2) as client:
        yield client


def test_merges_are_stored_in_bounded_parts(local, monkeypatch):
    monkeypatch.setattr(commit, "_MOST_BYTES", 3000)
    sizes, record = [], commit.Commit.record

    def measured(self, term):
        sizes.append(sum(map(len, self.changes.values())))
        return record(self, term)

    index = local.create_index("i", fields={"body": Text(), "views": Number()})
    index.add({"id": n, "body": "word " * 200} for n in range(40))
    monkeypatch.setattr(commit.Commit, "record", measured)
    patches = [{"id": n % 40, "views": "bad" if n == 170 else n} for n in range(200)]
    with pytest.raises(BulkError) as caught:
        index.add(patches + [{"id": 3, "views": n} for n in range(50)], merge=True)
    assert (caught.value.added, [each.position for each in caught.value.failures]) == (249, [170])
    assert max(sizes) < 4100
    views = {hit.id: hit.doc["views"] for hit in index.scan("word")}
    assert views == {str(n): 160 + n for n in range(40)} | {"10": 130, "3": 49}


def test_a_write_that_fails_between_parts_goes_on_from_there(local, monkeypatch):
    monkeypatch.setattr(commit, "_MOST_BYTES", 2000)
    monkeypatch.setattr(commit, "_LONGEST_RUN", 8)
    logged, append = [], Log.append

    def fail_the_second(self, payload):
        logged.append(LogRecord.FromString(payload).ids)
        if len(logged) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        append(self, payload)

    index = local.create_index("i", shards=1)
    index.add({"id": n, "body": "word " * 100, "n": n} for n in range(100))
    monkeypatch.setattr(Log, "append", fail_the_second)
    assert index.add(({"id": n, "tag": 1} for n in range(16)), merge=True) == 16
    assert sorted(int(id) for ids in logged[:1] + logged[2:] for id in ids) == list(range(16))
    logged.clear()
    assert index.delete(where={"n": Range(gte=10)}) == 90
    assert len(logged) > 3
    assert (index.count(), index.count(where={"tag": 1})) == (10, 10)


def test_a_long_path_is_not_repeated_for_each_value(local):
    index, key = local.create_index("i"), "k" * 1024
    with pytest.raises(BulkError, match="1,024 characters") as caught:
        index.add([{"id": 1, key: list(range(5000))}, {"id": 2, key + "k": 1}])
    assert caught.value.added == 1
    assert index.count(where={key: 4999}) == 1
    assert index.search("", facets=[key]).facets[key] == dict.fromkeys(range(5000), 1)
    assert index.stats().bytes < 500_000


def test_overlapping_ranges_and_long_lists(local):
    index = local.create_index("i")
    index.add({"id": n, "n": n} for n in range(3000))
    nested = [Range(gte=low, lt=2000 - low) for low in range(5, 1500)]
    assert index.count(where={"n": [*nested, 7, 2500, Range(gt=9, lt=3)]}) == 1991
    assert index.count(where={"n": list(range(0, 50_000, 2))}) == 1500


@pytest.mark.parametrize("starts_as_field", [False, True])
def test_a_cursor_keeps_the_meaning_of_a_colon(local, starts_as_field):
    index = local.create_index("i")
    index.add({"id": n, "note" if starts_as_field else "t": "note fox"} for n in range(10))
    first = index.search("note:fox", limit=4)
    index.add({"id": "z", "note": "hi"})
    second = index.search("note:fox", limit=4, after=first.cursor)
    third = index.search("note:fox", limit=4, after=second.cursor)
    assert [hit.id for hit in (*first, *second, *third)] == list("0123456789")


@pytest.mark.parametrize("shards", [1, 2, 3])
def test_a_snippet_does_not_depend_on_the_other_hits(local, shards):
    index = local.create_index("i", shards=shards)
    index.add({"id": "a", "p": [{"t": "fox fox", "x": 1}]})
    index.add({"id": "c", "p": [{"t": "fox one"}, {"t": "fox two", "x": 1}]})
    assert [hit.snippet.text for hit in index.search("fox", snippets=True)] == [
        "fox fox",
        "fox one",
    ]


@pytest.mark.parametrize(
    "doc",
    [
        {"id": 1, "v": b"bytes"},
        {"id": 1, "v": [{"w": np.float32("nan")}]},
        {"id": 1, "v": np.array([1, np.inf])},
        {"id": 1, "v": object()},
        {"id": 10**5000},
    ],
    ids=["bytes", "nan", "inf", "object", "huge id"],
)
def test_what_json_would_change_is_refused(local, doc):
    index = local.create_index("i")
    with pytest.raises(BulkError) as caught:
        index.add([doc, {"id": 2, "v": np.array([1.5, 2])}])
    assert [failure.position for failure in caught.value.failures] == [0]
    assert index.get(2) == {"id": 2, "v": [1.5, 2.0]}


def test_a_sort_without_an_order_is_refused(local):
    with pytest.raises(InvalidRequest, match="-year"):
        local.index("i").search("", sort={"year": "desc"})
