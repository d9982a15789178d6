"""What any released version stored opens whole, and ranks as a fresh index would."""

import json
import random
import subprocess
import tarfile
from pathlib import Path

import pytest

import generators
from formats.make_fixture import SCHEMAS
from hand_driven import stored
from live_traffic import settled
from ostraca import Client
from processes import OSTRACA
from reference import pairs

RELEASES = ["0.1.0"]


@pytest.fixture(params=RELEASES)
def fixture(request, tmp_path):
    with tarfile.open(Path(__file__).with_name(f"{request.param}.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def assert_is_whole(client, name, fixture):
    index, docs = client.index(name), json.loads((fixture / "documents.json").read_text())[name]
    assert stored(index) == docs
    rng = random.Random(0)
    with Client.local() as other:
        fresh = other.create_index(name, **SCHEMAS[name])
        fresh.add(docs.values())
        stats, expected = index.stats(), fresh.stats()
        assert (stats.fields, stats.analyzer) == (expected.fields, expected.analyzer)
        assert list(index.terms()) == list(fresh.terms())
        names = list(generators.VALUES) if stats.fields else ["n"]
        for _ in range(20):
            query = f'{generators.words(rng, 2)} "{generators.words(rng, 2)}"'
            ours, theirs = (each.search(query, limit=50, facets=names) for each in (index, fresh))
            assert (pairs(ours), ours.facets) == (pairs(theirs), theirs.facets)


def test_a_data_folder_opens_and_takes_writes(fixture):
    assert subprocess.run([*OSTRACA, "check", fixture / "data"]).returncode == 0
    with Client.local(fixture / "data", shards=2) as client:
        assert settled(client).replicas == 2
        for name in client.list_indexes():
            assert_is_whole(client, name, fixture)
            assert client.index(name).add({"id": "new"}) == 1
        assert {"declared", "inferred"} <= set(client.list_indexes())


def test_a_backup_restores(fixture, cluster, client):
    command = ["restore", fixture / "declared.backup", f"--server={cluster.address}"]
    assert subprocess.run([*OSTRACA, *command]).returncode == 0
    assert_is_whole(client, "declared", fixture)
