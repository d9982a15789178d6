"""With two copies of each shard, losing one server loses nothing and fails no request."""

import contextlib
import shutil
import signal

import pytest

from hand_driven import FIELDS
from live_traffic import OUTAGE, Traffic, holders, settled
from ostraca import Client, Unavailable
from processes import Cluster, eventually


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("failover"), 3) as cluster:
        yield cluster


@pytest.fixture
def client(servers):
    with Client(servers.address) as client:
        eventually(lambda: all(each.up for each in client.status().servers))
        yield client
        client.drop_index("docs")


def create(client, servers, shards=3):
    """Returns traffic on a new index, and the first shard's primary and backup."""
    traffic = Traffic(client.create_index("docs", fields=FIELDS, shards=shards, replicas=2))
    by_address = {each.address: each for each in servers.shards}
    return traffic, *map(by_address.get, holders(settled(client).layout[0]))


@contextlib.contextmanager
def wiped(server):
    with server.stopped():
        shutil.rmtree(server.folder)
        yield


FAILURES = {"killed": lambda server: server.stopped(), "frozen": lambda server: server.frozen()}
FAILURES["wiped"] = wiped


@pytest.mark.parametrize("failure", FAILURES)
def test_a_copy_takes_over_and_the_lost_one_is_made_whole_again(client, servers, failure):
    traffic, primary, backup = create(client, servers)
    with traffic:
        with FAILURES[failure](primary):
            traffic.flows()
            assert holders(settled(client, "degraded").layout[0]) == [backup.address]
        settled(client)
        traffic.flows()
    with backup.stopped():
        traffic.check()


def test_a_rolling_restart_fails_no_request(client, servers):
    traffic, *_ = create(client, servers)
    with traffic:
        for server in servers.shards:
            server.kill(signal.SIGTERM)
            server.start()
            traffic.flows()
            settled(client)
    traffic.check()


def test_a_copy_that_missed_a_write_never_answers(client, servers):
    traffic, first, second = create(client, servers, shards=1)
    first.kill()
    traffic.index.add({"id": "late", "body": "missed"})
    with second.stopped():
        first.start()
        for call in (traffic.index.count, lambda: traffic.index.search("w0", allow_partial=True)):
            with pytest.raises(Unavailable, match=f"no in-sync copy of shard 0.*{second.address}"):
                call()
        assert client.status().health == "unavailable"
    settled(client)
    with second.stopped():
        assert [hit.id for hit in traffic.index.search("missed")] == ["late"]


@pytest.mark.parametrize("role", [0, 1], ids=["primary", "backup"])
def test_an_old_copy_of_a_folder_is_not_taken_for_a_good_one(client, servers, role, tmp_path):
    traffic, *pair = create(client, servers, shards=1)
    server, other = pair[role], pair[1 - role]
    with server.frozen():
        shutil.copytree(server.folder, tmp_path / "old")
    with traffic:
        traffic.flows()
    # With the coordinator away, the map goes on calling the copy in sync.
    with servers.coordinator.stopped(), server.stopped():
        shutil.rmtree(server.folder)
        shutil.copytree(tmp_path / "old", server.folder)
    eventually(traffic.index.count, errors=OUTAGE)
    traffic.check()
    eventually(lambda: not any(copy.lag for copy in settled(client).layout[0].copies))
    settled(client)
    with other.stopped():
        traffic.check()


@pytest.mark.parametrize("role", [0, 1], ids=["primary", "backup"])
def test_a_damaged_copy_is_filled_anew(client, servers, role):
    traffic, *pair = create(client, servers, shards=1)
    server, other = pair[role], pair[1 - role]
    traffic.check()
    server.kill(signal.SIGTERM)
    segment = max(server.folder.rglob("*.segment"), key=lambda path: path.stat().st_mtime)
    segment.write_bytes(segment.read_bytes()[:-40])
    server.start()
    traffic.check()
    settled(client)
    with other.stopped():
        traffic.check()


@pytest.mark.parametrize("role", [0, 1], ids=["primary", "backup"])
def test_a_copy_on_a_full_disk_steps_aside_until_there_is_room(client, servers, role):
    traffic, *pair = create(client, servers, shards=1)
    with traffic:
        pair[role].limit_files(0)
        try:
            traffic.flows()
            assert holders(settled(client, "degraded").layout[0]) == [pair[1 - role].address]
        finally:
            pair[role].limit_files()
        settled(client)
    with pair[1 - role].stopped():
        traffic.check()


def test_pages_from_alternating_copies_hold_each_id_once(client, servers):
    index = client.create_index("docs", fields=FIELDS, shards=2, replicas=3)
    for id in range(30):
        index.add({"id": id, "body": "equal"})
    pages = [index.search("equal", limit=7)]
    while cursor := pages[-1].cursor:
        pages.append(index.search("equal", limit=7, after=cursor))
    assert [hit.id for page in pages for hit in page] == sorted(map(str, range(30)))


def test_the_copies_of_a_server_that_stays_away_are_rebuilt_elsewhere(tmp_path):
    with Cluster(tmp_path, 3, "--rebuild-after=1") as servers, Client(servers.address) as client:
        traffic, gone, backup = create(client, servers)
        with traffic:
            gone.kill()
            traffic.flows()
            layout = settled(client).layout
        assert all(len(set(holders(shard)) - {gone.address}) == 2 for shard in layout)
        with backup.stopped():
            traffic.check()
        gone.start()
        eventually(lambda: not list(gone.folder.glob("indexes/*/*")))
