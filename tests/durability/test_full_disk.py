"""A full disk fails writes clearly, keeps searches going, and needs no repair afterwards."""

import errno
import itertools
import math
import os
import resource
from pathlib import Path

import pytest

from hand_driven import HandDriven, documents, everything, life_story, stored
from ostraca import Client, Unavailable
from ostraca_core import files
from ostraca_shard.storage.log import Log
from processes import Cluster, eventually

needs_prlimit = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")


class FillingDisk:
    """Once `room` steps have been taken, creating, renaming and syncing all fail."""

    def __init__(self, monkeypatch):
        self.room = math.inf
        monkeypatch.setattr(files, "sync", self._limited(lambda descriptor: None))
        monkeypatch.setattr(Path, "replace", self._limited(Path.replace))
        monkeypatch.setattr(Path, "mkdir", self._limited(Path.mkdir))
        plain, limited = Path.open, self._limited(Path.open)

        def open_file(path, mode="r", *rest, **options):
            return (limited if "w" in mode else plain)(path, mode, *rest, **options)

        monkeypatch.setattr(Path, "open", open_file)

    def _limited(self, function):
        def step(*arguments, **options):
            self.room -= 1
            if self.room < 0:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return function(*arguments, **options)

        return step


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr("ostraca._transport._RETRY_SECONDS", 0)
    monkeypatch.setattr("ostraca_shard.service._TICK_SECONDS", 0.01)


def live_until_full(cluster, disk, restart):
    """Returns whether the disk filled before the story's end."""
    before, filled = {}, False
    for step, after in life_story(cluster):
        try:
            step()
            refused = False
        except (Unavailable, OSError) as error:  # A flush or merge has no client to tell.
            assert "No space left" in str(error)
            refused = True
        if disk.room < 0:
            filled, expected = True, before if refused else after
            assert cluster.client.list_indexes() == sorted(expected)
            for name in expected.keys() & before.keys():
                assert stored(cluster.client.index(name)) == expected[name]
            if restart:
                cluster.stop(flush=False)
            disk.room = math.inf
            if restart:
                cluster.restart()
            cluster.client.status()  # Offers the map again at once, instead of in half a second.
            (found,) = eventually(lambda: [everything(cluster.client)], errors=Unavailable)
            assert found in (expected, after)
            if refused and (found != after or before == after):
                step()
        before = after
        if filled and before:
            cluster.client.index("live").add({"id": "probe"})
            cluster.client.index("live").delete("probe")
            cluster.restart(flush=False)
            assert everything(cluster.client) == before
        if filled:
            return True
    return False


@pytest.mark.parametrize("restart", [False, True])
def test_the_disk_fills_at_each_step(monkeypatch, tmp_path, restart):
    disk = FillingDisk(monkeypatch)
    for room in itertools.count():
        with HandDriven(monkeypatch, tmp_path / str(room)) as cluster:
            cluster.client.status()
            cluster.client.status()  # By now the shard server has the first map.
            disk.room = room
            if not live_until_full(cluster, disk, restart):
                break
    assert room > 60


def test_a_shard_that_the_system_would_not_open_is_tried_again(monkeypatch, tmp_path):
    with HandDriven(monkeypatch, tmp_path) as cluster:
        cluster.client.create_index("docs").add(documents(range(5)))
        cluster.restart()
        with monkeypatch.context() as patch:
            disk = FillingDisk(patch)
            patch.setattr(Log, "settle", lambda log: (setattr(disk, "room", 0), files.sync(0)))
            with pytest.raises(Unavailable, match="No space left"):
                cluster.client.index("docs").count()
        assert eventually(cluster.client.index("docs").count, errors=Unavailable) == 5


@needs_prlimit
def test_real_servers_whose_files_cannot_grow(tmp_path):
    with Cluster(tmp_path, 1) as cluster, Client(cluster.address) as client:
        (shard,), coordinator = cluster.shards, cluster.coordinator
        index = client.create_index("docs")
        client.create_index("spare").add(documents(range(50)))
        index.add(documents(range(10)))
        shard.limit_files(4096)  # The next commit is cut off halfway.
        with pytest.raises(
            Unavailable, match=f"{shard.address}.*could not be stored: File too large"
        ):
            index.add(documents(range(10, 200)))
        assert index.count() == 10

        # Dropping an index makes room, though the shard server cannot store the map that says so.
        shard.limit_files(0)
        client.drop_index("spare")
        assert index.count() == 10
        eventually(lambda: len(list(shard.folder.glob("indexes/*"))) == 1)
        assert "cannot store the cluster map" in client.status().servers[0].problems[0]

        # Both restart on full disks, the shard server at an address that the map cannot record.
        shard.kill()
        coordinator.kill()
        shard.address = "127.0.0.1:0"
        for server in (shard, coordinator):
            coordinator.arguments = [f"--shard={shard.address}"]
            server.start(file_size_limit=0)
        assert eventually(index.count, errors=Unavailable) == 10
        with pytest.raises(Unavailable, match="cannot store the cluster map"):
            client.rename_index("docs", "other")

        for server in (shard, coordinator):
            server.limit_files()
        index.add(documents(range(200, 210)))
        eventually(lambda: not client.status().servers[0].problems)
        shard.kill()
        shard.start()
        expected = {doc["id"]: doc for doc in documents([*range(10), *range(200, 210)])}
        assert eventually(lambda: everything(client), errors=Unavailable) == {"docs": expected}
