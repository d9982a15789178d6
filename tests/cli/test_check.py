import shutil

import pytest

from ostraca import Client, InvalidRequest, Unavailable
from ostraca_cli.checking import check_data


def fill(root, replicas=1):
    with Client.local(root, shards=2) as client:
        index = client.create_index("a", replicas=replicas)
        index.add({"id": n, "t": f"fox {n}"} for n in range(50))
    return root


@pytest.fixture
def data(tmp_path):
    return fill(tmp_path / "data")


def problems(folder):
    return [finding.problem for finding in check_data(folder) if finding.problem]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_command_names_damage_and_changes_nothing(alone, data):
    assert alone.json("check", "data")["ok"]
    segment = next(data.rglob("*.segment"))
    segment.write_bytes(segment.read_bytes()[:-1])
    before = contents(data)
    assert str(segment.relative_to(data)) in alone("check", "data", status=1).stdout
    assert contents(data) == before


def test_damage_to_any_file_is_named(data):
    stored = {path: content for path, content in contents(data).items() if path.name != "lock"}
    assert len(stored) >= 9
    for path, content in stored.items():
        own_folder = data / path.relative_to(data).parts[0]
        assert problems(own_folder) == []
        at = len(content) // 2
        path.write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
        assert str(path) in problems(own_folder)[0]
        assert str(path) in problems(data)[0]
        if path.name != "acknowledged":  # Deleting that is how a loss is accepted.
            path.unlink()
            assert str(path) in problems(data)[0]
        path.write_bytes(content)


def test_a_lost_or_swapped_server_is_noticed(data, tmp_path):
    shutil.rmtree(data / "shard-1")
    assert "index a, shard" in problems(data)[0]
    shutil.copytree(fill(tmp_path / "other") / "shard-1", data / "shard-1")
    assert "index a, shard" in problems(data)[0]


def test_an_old_copy_of_a_server_is_noticed(data, tmp_path):
    shutil.copytree(data / "shard-1", tmp_path / "old")
    with Client.local(data) as client:
        client.index("a").delete(range(50))
    shutil.rmtree(data / "shard-1")
    shutil.copytree(tmp_path / "old", data / "shard-1")
    assert ["lacks acknowledged writes" in each for each in problems(data)] == [True]


def test_what_would_stop_a_start_is_named_though_the_map_is_lost(data):
    (data / "coordinator" / "map").unlink()
    (damaged := data / "coordinator" / "acknowledged").write_bytes(b"")
    assert str(damaged) in problems(data)[0]
    with pytest.raises(Unavailable, match=str(damaged)), Client.local(data) as client:
        client.list_indexes()
    damaged.unlink()
    with Client.local(data) as client:
        assert client.index("a").count() == 50


def test_a_lost_copy_is_noticed_though_another_is_left(tmp_path):
    data = fill(tmp_path / "data", replicas=2)
    assert problems(data) == []
    shutil.rmtree(data / "shard-1")
    assert ["its copy on" in each for each in problems(data)] == [True, True]


def test_what_cannot_be_checked_does_not_pass(data, tmp_path):
    for folder in (tmp_path, tmp_path / "nowhere"):
        with pytest.raises(InvalidRequest, match=folder.name):
            check_data(folder)
    with Client.local(data) as client:
        client.list_indexes()
        for folder in (data, data / "shard-0", data / "coordinator"):
            with pytest.raises(Unavailable, match="in use"):
                check_data(folder)
