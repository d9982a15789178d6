"""Failures that come together, or at an unlucky moment."""

import asyncio
import errno
import itertools
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from etcd import Etcd
from hand_driven import FIELDS, documents
from live_traffic import OUTAGE, holders, settled
from ostraca import Client, Unavailable
from ostraca_core import files, local_layout
from ostraca_protos.cluster_pb2 import ClusterMap, Fill
from ostraca_shard import holdings
from ostraca_shard.index.segment import Segment
from ostraca_shard.replication import copy, filling
from ostraca_shard.settings import Settings
from ostraca_shard.shard import Shard
from ostraca_shard.storage.data_folder import DataFolder
from processes import Cluster, Server, eventually


def test_an_emptied_etcd_does_not_take_a_stale_servers_map(tmp_path):
    with Etcd(tmp_path) as etcd:
        servers = Cluster(tmp_path, 2, f"--etcd={etcd.addresses[0]}")
        servers.coordinator.folder = None
        with servers, Client(servers.address, timeout=2) as client:
            index = eventually(lambda: client.create_index("docs", replicas=2), errors=OUTAGE)
            settled(client)
            stale, good = servers.shards
            stale.kill()
            eventually(lambda: index.add({"id": "late"}), errors=OUTAGE)
            good.kill()
            servers.coordinator.kill()
            with etcd.members[0].stopped():
                shutil.rmtree(etcd.members[0].folder)
                stale.start()
                servers.coordinator.start()
                eventually(lambda: client.status().indexes, errors=OUTAGE)
            eventually(lambda: not client.status().problems, errors=OUTAGE)
            # Longer than servers get to start before they are failed over.
            end = time.monotonic() + 7
            while time.monotonic() < end:
                with pytest.raises(OUTAGE):
                    index.count()
                time.sleep(0.2)
            good.start()
            settled(client)
            assert index.get("late") == {"id": "late"}


@pytest.fixture
def joined(tmp_path):
    """A client of one shard server with an index, and another that `--shard` does not name."""
    with Cluster(tmp_path, 1) as servers, Client(servers.address) as client:
        client.create_index("docs", fields=FIELDS).add(documents(range(2000)))
        spare = Server("shard", tmp_path / "spare")
        try:
            spare.start()
            client.join(spare.address)
            yield client, spare
        finally:
            spare.kill()


def test_a_joined_server_is_refilled_on_an_empty_disk(joined):
    client, spare = joined
    client.rebalance("docs", replicas=2)
    settled(client)
    with spare.stopped():
        shutil.rmtree(spare.folder)
    assert spare.address in holders(settled(client).layout[0])
    assert list(spare.folder.rglob("manifest"))


def test_a_copy_is_filled_however_fast_writes_come(monkeypatch):
    content = Segment.content

    def slowly(*arguments):
        time.sleep(0.05)
        return content(*arguments)

    monkeypatch.setattr(Segment, "content", slowly)
    monkeypatch.setattr(filling, "_CHUNK_BYTES", 4096)
    for module in (filling, copy):
        monkeypatch.setattr(module, "FILLING_BACKLOG_BYTES", 40_000)
    with Client.local(shards=2) as client, ThreadPoolExecutor() as pool:
        index, stop = client.create_index("docs", fields=FIELDS, shards=1), threading.Event()
        index.add(documents(range(1500)))

        def write():
            for seed in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
                index.add(documents(range(15), seed))

        writing = pool.submit(write)
        try:
            client.rebalance("docs", replicas=2)
            assert len(holders(settled(client).layout[0])) == 2
        finally:
            stop.set()
        writing.result()


def test_a_drop_does_not_wait_for_another_shards_merge(monkeypatch):
    merging, may_end = threading.Event(), threading.Event()

    def merge_for_long(shard, idle):
        merging.set()
        may_end.wait()

    monkeypatch.setattr(Shard, "needs_merge", lambda shard, idle: True)
    monkeypatch.setattr(Shard, "merge_files", merge_for_long)
    with Client.local(timeout=10) as client:
        try:
            client.create_index("busy")
            assert merging.wait(10)
            client.create_index("queued")
            time.sleep(0.6)  # Two ticks, so that its merge is in the queue.
            client.drop_index("queued")
            assert client.create_index("next").add({"id": 1}) == 1
        finally:
            may_end.set()


@pytest.fixture
def stopped(tmp_path):
    """The folder of a server that holds one shard, and the cluster's map."""
    with Client.local(tmp_path) as client:
        client.create_index("docs", fields=FIELDS).add(documents(range(30)))
    (path,) = local_layout.shard_server_folders(tmp_path, 1)
    folder, cluster_map = DataFolder(path), ClusterMap()
    cluster_map.CopyFrom(folder.state.map)
    cluster_map.version += 1
    yield folder, cluster_map
    folder.close()


@pytest.fixture
def joiner(stopped):
    """That folder with its copy waiting to be filled, and the copy's key."""
    folder, cluster_map = stopped
    (shard,) = cluster_map.indexes[0].shards
    shard.copies[:] = ["another"]
    shard.joining.add(server=folder.state.id, since=1)
    folder.adopt(cluster_map)
    return folder, (cluster_map.indexes[0].id, shard.id)


def test_a_fill_that_runs_out_of_room_leaves_nothing(joiner, monkeypatch):
    def no_room(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    folder, key = joiner
    held = holdings.Holdings(folder, Settings(), None)
    monkeypatch.setattr(files, "sync", no_room)
    with pytest.raises(OSError, match="No space"):
        asyncio.run(held.fill(key, Fill(since=1, data=b"part of a segment")))
    assert not list(folder.path.rglob("*.incoming"))


def test_a_damaged_joiner_is_not_emptied_unasked(joiner):
    """A map that it never stored may have it in sync."""
    folder, key = joiner
    next(folder.path.rglob("manifest")).write_bytes(b"torn")
    with pytest.raises(Unavailable, match="manifest"):
        holdings.Holdings(folder, Settings(), None).copy(*key)


def test_a_split_waits_for_a_parent_that_the_system_refused_to_open(stopped, monkeypatch):
    folder, cluster_map = stopped
    shards = cluster_map.indexes[0].shards
    old = shards.pop()
    for id, first_hash in [(1, 0), (2, 1 << 63)]:
        new = shards.add(id=id, first_hash=first_hash, copies=old.copies, born=cluster_map.version)
        new.parents.add(id=old.id, sequence=1)

    def refuse(*_):
        raise OSError(errno.EMFILE, "Too many open files")

    async def split():
        with monkeypatch.context() as patch:
            patch.setattr(holdings, "Shard", type("Refused", (), {"__init__": refuse}))
            held = holdings.Holdings(folder, Settings(), None)
            await held.consider(cluster_map)
        await held.reopen()
        await held.consider(cluster_map)
        await held.close()
        return [each.shard.stats().documents for each in held.copies.values()]

    sizes = asyncio.run(split())
    assert (len(sizes), sum(sizes)) == (2, 30)
