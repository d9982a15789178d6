"""The map outlives the coordinator's folder, and follows servers wherever they listen."""

import asyncio
import os
import shutil
import threading

import pytest

from hand_driven import documents, everything
from ostraca import Client, InvalidRequest, Unavailable
from ostraca_coordinator import cluster_map
from ostraca_coordinator.map_file import MapFile
from ostraca_core import files
from ostraca_protos import cluster_pb2 as pb
from ostraca_protos.ostraca_pb2 import CreateIndexRequest
from ostraca_shard.service import ShardService
from ostraca_shard.storage.data_folder import DataFolder
from processes import Cluster, eventually

DOCS = {doc["id"]: doc for doc in documents(range(30))}


def test_a_lost_or_outdated_coordinator_folder_loses_nothing(tmp_path):
    with Cluster(tmp_path, 2) as cluster, Client(cluster.address) as client:
        coordinator, (first, second) = cluster.coordinator, cluster.shards
        client.create_index("early").add(DOCS.values())
        client.create_index("dropped")
        outdated = (coordinator.folder / "map").read_bytes()
        client.drop_index("dropped")
        client.create_index("late").add(DOCS.values())
        whole = {"early": DOCS, "late": DOCS}

        with first.stopped():
            with coordinator.stopped():
                shutil.rmtree(coordinator.folder)
            with pytest.raises(Unavailable, match=f"waiting for the shard server {first.address}"):
                client.list_indexes()
        assert eventually(lambda: everything(client), errors=Unavailable) == whole

        # Changes made to the old map would take it past the servers' newer one, and hide "late".
        with first.stopped(), second.stopped():
            with coordinator.stopped():
                (coordinator.folder / "map").write_bytes(outdated)
            with pytest.raises(Unavailable, match="may hold a newer cluster map"):
                client.rename_index("early", "other")
        assert eventually(lambda: everything(client), errors=Unavailable) == whole


def test_servers_start_in_any_order_and_may_trade_addresses(tmp_path):
    with Cluster(tmp_path, 2) as cluster, Client(cluster.address) as client:
        client.create_index("docs").add(DOCS.values())
        first, second = cluster.shards
        with first.stopped(), second.stopped():
            first.address, second.address = second.address, first.address
            with cluster.coordinator.stopped():
                pass
            assert [server.up for server in client.status().servers] == [False, False]
        assert eventually(lambda: everything(client), errors=Unavailable) == {"docs": DOCS}
        client.rename_index("docs", "moved")
        assert [server.problems for server in client.status().servers] == [[], []]


def test_a_folder_from_another_cluster_is_left_alone(tmp_path):
    for name in ("ours", "theirs"):
        with Client.local(tmp_path / name, shards=2) as client:
            client.create_index(name).add(DOCS.values())
    (tmp_path / "ours" / "shard-1").rename(tmp_path / "aside")
    (tmp_path / "theirs" / "shard-1").rename(tmp_path / "ours" / "shard-1")
    with Client.local(tmp_path / "ours") as client:
        assert "another cluster" in client.status().servers[1].problems[0]
        with pytest.raises(Unavailable, match="shard-1"):
            client.index("ours").count()
    (tmp_path / "ours" / "shard-1").rename(tmp_path / "theirs" / "shard-1")
    with Client.local(tmp_path / "theirs") as client:
        assert everything(client) == {"theirs": DOCS}


def test_a_map_offered_again_after_a_timeout_is_adopted_once(monkeypatch, tmp_path):
    adopt, adoptions, release = DataFolder.adopt, [], threading.Event()

    def adopt_slowly(folder, offered):
        adoptions.append(offered.version)
        release.wait(10)
        adopt(folder, offered)

    async def offer_twice():
        service = ShardService(tmp_path, connect=None)
        call = pb.Call(sync=pb.Sync(wait=True))
        server = (await service.call(call)).synced.server
        call.sync.map.CopyFrom(pb.ClusterMap(cluster="c", version=1, servers=[{"id": server}]))
        for _ in range(2):
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(service.call(call), 0.1)
        release.set()
        assert (await service.call(call)).synced.map_version == 1
        await service.close()

    monkeypatch.setattr(DataFolder, "adopt", adopt_slowly)
    asyncio.run(offer_twice())
    assert adoptions == [1]


def test_the_limit_of_1000_indexes_which_hold_no_thread_or_file_open(monkeypatch, tmp_path):
    def held():
        return threading.active_count() + len(os.listdir("/dev/fd"))

    monkeypatch.setattr(files, "sync", lambda descriptor: None)
    with Client.local(tmp_path) as client:
        client.list_indexes()
        with_none = held()
    # One by one, the map would be written 2,000 times.
    store, filled = MapFile(tmp_path / "coordinator"), pb.ClusterMap()
    filled.CopyFrom(store.current)
    filled.version += 1
    for number in range(999):
        request = CreateIndexRequest(index=f"index-{number}")
        cluster_map.create_index(filled, request, [filled.servers[0].id])
    assert asyncio.run(store.swap(store.current.version, filled))
    asyncio.run(store.close())

    with Client.local(tmp_path) as client:
        eventually(lambda: client.create_index("last"), errors=Unavailable)
        with pytest.raises(InvalidRequest, match="limit of 1,000 indexes"):
            client.create_index("beyond")
        for name in client.list_indexes()[::5]:
            client.index(name).add({"id": "a", "text": "word"})
        assert sum(index.documents for index in client.status().indexes) == 200
        assert held() - with_none < 50 + 2 * os.cpu_count()
        client.drop_index("last")
        assert client.create_index("beyond").count() == 0
