"""A damaged file gives an error that names it, or the right answer. Never anything else."""

import random
import shutil
import subprocess

import pytest

from hand_driven import FIELDS, HandDriven, documents, stored
from ostraca import Client, Unavailable
from ostraca_core import files
from ostraca_core.analysis import analyzer
from processes import OSTRACA

KINDS = {
    "server": "shard-0/server",
    "manifest": "shard-0/indexes/*/0/manifest",
    "log": "shard-0/indexes/*/0/log",
    "segment": "shard-0/indexes/*/0/*.segment",
    "map": "coordinator/map",
}
EXPECTED = {doc["id"]: doc for doc in documents(range(1, 30)) + documents(range(25, 35), seed=1)}


@pytest.fixture
def root(monkeypatch, tmp_path):
    """A stopped cluster with a segment, deletions from it, and two commits in its log."""
    with HandDriven(monkeypatch, tmp_path / "data") as cluster:
        index = cluster.client.create_index("docs", fields=FIELDS)
        index.add(documents(range(30)))
        cluster.flush()
        index.delete(0)
        index.add(documents(range(25, 35), seed=1))
        cluster.stop(flush=False)
    return cluster.root


def find(root, kind):
    (path,) = root.glob(KINDS[kind])
    return path


def read(root):
    with Client.local(root) as client:
        return stored(client.index("docs"))


def harmed(data):
    draw, size = random.Random(0), len(data)
    for at in [*range(0, 48, 4), *draw.sample(range(size), 10), size - 9, size - 1]:
        yield data[:at]
        yield data[:at] + bytes([data[at] ^ 1 << draw.randrange(8)]) + data[at + 1 :]
    yield bytes(size)


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_or_flipped_file_is_named_and_nothing_is_destroyed(root, kind):
    path = find(root, kind)
    whole = path.read_bytes()
    for data in harmed(whole):
        path.write_bytes(data)
        with pytest.raises(Unavailable) as raised:
            read(root)
        assert str(path) in str(raised.value)
    path.write_bytes(whole)
    assert read(root) == EXPECTED


@pytest.mark.parametrize("kind", KINDS)
def test_a_missing_file_is_named_unless_it_can_be_rebuilt(root, kind):
    (path := find(root, kind)).unlink()
    if kind == "map":
        assert read(root) == EXPECTED
    else:
        with pytest.raises(Unavailable, match=f"{path} is missing"):
            read(root)


def test_a_missing_shard_folder_is_not_taken_for_an_empty_shard(root):
    shutil.rmtree(root / "shard-0" / "indexes")
    with pytest.raises(Unavailable, match="manifest is missing"):
        read(root)


def test_an_old_manifest_is_not_taken_for_the_current_one(root):
    old = (manifest := find(root, "manifest")).read_bytes()
    segment = find(root, "segment")
    content = segment.read_bytes()
    read(root)  # Its clean stop flushes.
    manifest.write_bytes(old)
    segment.write_bytes(content)
    with pytest.raises(Unavailable, match="does not continue"):
        read(root)


@pytest.mark.parametrize("kept", [1, 16, 17, 100, -1])
def test_a_torn_log_tail_is_dropped_and_written_over(monkeypatch, root, kept):
    before = (log := find(root, "log")).read_bytes()
    known = (acknowledged := root / "coordinator" / "acknowledged").read_bytes()
    with HandDriven(monkeypatch, root) as cluster:
        cluster.client.index("docs").add(documents(range(40, 50)))
        cluster.stop(flush=False)
    log.write_bytes(torn := before + log.read_bytes()[len(before) :][:kept])
    with pytest.raises(Unavailable, match="was acknowledged"):
        read(root)
    log.write_bytes(torn)
    acknowledged.write_bytes(known)  # As if the power had failed before the answer.
    with HandDriven(monkeypatch, root) as cluster:
        assert stored(cluster.client.index("docs")) == EXPECTED
        cluster.client.index("docs").add({"id": "after"})
        cluster.stop(flush=False)
    assert read(root) == EXPECTED | {"after": {"id": "after"}}


@pytest.mark.parametrize("kind", KINDS)
def test_a_newer_format_is_refused(root, kind):
    data = (path := find(root, kind)).read_bytes()
    path.write_bytes(files.seal(files.PREAMBLE.pack(data[:4], 2) + data[8:-8]))
    with pytest.raises(Unavailable, match=f"{path} has format version 2.*upgrade"):
        read(root)


def test_another_analysis_version_is_refused(monkeypatch, root):
    monkeypatch.setattr(analyzer, "_RULES_VERSION", "99")
    with pytest.raises(Unavailable, match=r"'docs' was built with analysis version .* has 99"):
        read(root)


def test_a_damaged_index_shows_in_status_spares_the_others_and_can_be_dropped(root):
    (segment := find(root, "segment")).write_bytes(b"")
    with Client.local(root) as client:
        assert client.create_index("other").add({"id": "a"}) == 1
        status = client.status()
        assert str(segment) in status.servers[0].problems[0]
        assert [index.failed_shards for index in status.indexes] == [[0], []]
        client.drop_index("docs")
        assert client.status().servers[0].problems == []
    assert not segment.parent.exists()


@pytest.mark.parametrize(
    ("folder", "command"),
    [("shard-0", ["shard"]), ("coordinator", ["coordinator", "--shard=127.0.0.1:0"])],
)
def test_a_second_process_on_a_folder_is_refused(root, folder, command):
    with Client.local(root) as client:
        client.list_indexes()
        arguments = [*OSTRACA, *command, "--listen=127.0.0.1:0", "--data", root / folder]
        second = subprocess.run(arguments, capture_output=True, text=True, timeout=100)
        assert second.returncode == 1
        assert "is in use by another Ostraca" in " ".join(second.stderr.split())
        assert "Traceback" not in second.stderr
        with pytest.raises(Unavailable, match="is in use"):
            read(root)
        assert stored(client.index("docs")) == EXPECTED
