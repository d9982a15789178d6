import random

import pytest

from ostraca import Analyzer, Date, Number, Text, Unavailable
from ostraca_cli import backup_file
from ostraca_cli.backup_file import BackupReader, write_backup
from ostraca_coordinator.map_file import read_map
from ostraca_core.errors import Damaged, InvalidRequest
from ostraca_core.schema import Schema

FIELDS = {"title": Text(2, source="t"), "n": Number(), "when": Date()}
SCHEMA = Schema.declare(FIELDS, Analyzer("german", ["und"], 2))
DOCS = [{"id": n, "t": "Füchse\n" * n, "n": 2**63 + n, "kept": [2**70, None]} for n in range(9)]


def read_all(path):
    with path.open("rb") as file:
        saved = BackupReader(file)
        return saved.name, saved.schema, [doc for batch in saved.batches() for doc in batch]


def test_a_backup_restores_onto_other_shards(ostraca, client):
    index = client.create_index("a", fields=FIELDS, analyzer=SCHEMA.analyzer)
    index.add(DOCS)
    expected = index.search("füchse")
    assert len(expected) == 8
    assert ostraca.json("backup", "a", "saved")["documents"] == 9
    index.delete(3)
    assert "--replace" in ostraca.refusal("restore", "saved")
    assert index.count() == 8
    ostraca("restore", "saved", "--replace", "--shards=5")
    stats = index.stats()
    assert (Schema(stats.fields, stats.analyzer), len(stats.shards)) == (SCHEMA, 5)
    assert index.search("füchse") == expected


def test_a_truncated_backup_replaces_nothing_and_leaves_nothing(ostraca, client, cluster, tmp_path):
    client.create_index("a").add({"id": "old"})
    path, noise = tmp_path / "saved", random.Random(1)
    write_backup(path, "a", SCHEMA, ({"id": n, "x": noise.random()} for n in range(30_000)))
    path.write_bytes(path.read_bytes()[:-12])
    assert "saved is truncated" in ostraca.refusal("restore", "saved", "--replace")
    assert [hit.id for hit in client.index("a").scan()] == ["old"]
    assert [index.name for index in read_map(cluster.coordinator.folder).indexes] == ["a"]


def test_every_cut_and_every_changed_byte_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(backup_file, "_FRAME_BYTES", 300)
    path = tmp_path / "saved"
    write_backup(path, "a", SCHEMA, DOCS)
    assert read_all(path) == ("a", SCHEMA, DOCS)
    whole = path.read_bytes()
    for at in range(len(whole)):
        flipped = whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]
        for spoiled in (whole[:at], flipped, whole + whole[at:]):
            path.write_bytes(spoiled)
            with pytest.raises(Damaged, match="saved"):
                read_all(path)
    path.write_bytes(whole[:4] + b"\2" + whole[5:])
    with pytest.raises(Damaged, match=r"format 2.*upgrade"):
        read_all(path)


def test_a_failed_backup_keeps_the_old_file(tmp_path):
    def failing():
        yield from DOCS
        raise Unavailable("a shard went down")

    path = tmp_path / "saved"
    path.write_text("old")
    with pytest.raises(Unavailable):
        write_backup(path, "a", SCHEMA, failing())
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"
    with pytest.raises(InvalidRequest, match="not a regular file"):
        write_backup(tmp_path, "a", SCHEMA, DOCS)


def test_a_backup_removes_what_a_killed_one_left_and_spares_a_live_one(tmp_path, monkeypatch):
    def interrupted():
        yield {"id": "large", "text": random.Random(1).randbytes(100_000).hex()}
        write_backup(tmp_path / "second", "b", SCHEMA, DOCS)

    monkeypatch.setattr(backup_file, "_FRAME_BYTES", 1)
    (tmp_path / ".ostraca-killed.tmp").write_text("half a backup")
    write_backup(tmp_path / "first", "a", SCHEMA, interrupted())
    assert sorted(read_all(path)[0] for path in tmp_path.iterdir()) == ["a", "b"]
