"""`join`, `rebalance`, `drain` and `status`, on a cluster that keeps two copies."""

import contextlib
import os
import pty
import signal
import subprocess

import pytest

from ostraca import Client, Unavailable
from ostraca_cli.commands import resizing
from processes import OSTRACA, Cluster, Server, eventually


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """Two shard servers, and a `spare` one that no test leaves in the cluster."""
    root = tmp_path_factory.mktemp("pair")
    cluster = Cluster(root, 2)
    cluster.coordinator.environment["OSTRACA_REPLICAS"] = "2"
    cluster.spare = Server("shard", root / "spare")
    cluster.spare.launch()
    try:
        with cluster:
            cluster.spare.wait_until_listening()
            yield cluster
    finally:
        cluster.spare.kill()


@pytest.fixture
def client(pair):
    """Its index `a` must rank the same after the test as before."""
    with Client(pair.address) as connected:
        index = connected.create_index("a")
        index.add({"id": n, "t": "fox " * (n % 7) + "den " * n} for n in range(60))
        expected = index.search("fox", limit=60)
        yield connected
        eventually(lambda: connected.status().health == "healthy", 60)
        found = index.search("fox", limit=60)
        for name in connected.list_indexes():
            connected.drop_index(name)
        assert found == expected


@pytest.fixture
def ostraca(alone, pair, client):
    alone.environment["OSTRACA_SERVER"] = pair.address
    return alone


def holders(client):
    (index,) = client.status().indexes
    return sorted(copy.server for shard in index.layout for copy in shard.copies)


@contextlib.contextmanager
def running(pair, *arguments, **streams):
    command = [*OSTRACA, *arguments, f"--server={pair.address}"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "200"}
    with subprocess.Popen(command, env=environment, text=True, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


def test_growing_and_shrinking(ostraca, client, pair):
    first = [shard.address for shard in pair.shards]
    ostraca("join", pair.spare.address)
    done = ostraca("rebalance", "a", "--shards=3")
    assert (done.stdout, done.stderr) == ("a has 3 shards, with 2 copies of each\n", "")
    assert holders(client) == sorted([*first, pair.spare.address] * 2)

    lines = [line.split() for line in ostraca("status").stdout.splitlines()]
    assert lines[0] == ["The", "cluster", "is", "healthy"]
    assert lines[-7] == ["index", "shard", "hashes", "documents", "server", "role", "lag"]
    assert [(line[2], *line[5:]) for line in lines[-6:]] == [
        (hashes, role, "0")
        for hashes in ("00000000-55555554", "55555555-aaaaaaa9", "aaaaaaaa-ffffffff")
        for role in ("primary", "backup")
    ]

    assert ostraca.json("drain", pair.spare.address) == {"done": True}
    assert holders(client) == sorted(first * 3)
    assert [server.address for server in client.status().servers] == first
    assert not list(pair.spare.folder.rglob("manifest"))


def test_mistakes_are_one_line_and_change_nothing(ostraca, client, pair):
    before = client.status()
    assert "3 copies of each shard need 3" in ostraca.refusal("rebalance", "a", "--replicas=3")
    assert "keeps 2 copies, and 1 would be left" in ostraca.refusal("drain", pair.shards[0].address)
    assert pair.shards[0].address in ostraca.refusal("drain", pair.address)
    assert "another kind of server" in ostraca.refusal("join", pair.address)
    assert client.status() == before


def test_restore_takes_a_number_of_copies(ostraca, client):
    ostraca("backup", "a", "saved")
    ostraca("restore", "saved", "b", "--replicas=1", "--shards=3")
    shapes = {each.name: (each.shards, each.replicas) for each in client.status().indexes}
    assert shapes == {"a": (2, 2), "b": (3, 1)}


def test_a_move_that_a_dead_server_holds_up(ostraca, client, pair, monkeypatch):
    """Draining the only holder of a shard cannot end until that server is back."""
    monkeypatch.setattr(resizing, "_LONGEST_STALL_SECONDS", 0.1)
    client.rebalance("a", replicas=1)
    eventually(lambda: client.status().health == "healthy")
    victim = pair.shards[1]
    terminal, its_end = pty.openpty()
    with victim.stopped(), open(terminal, "rb", buffering=0) as screen:
        with running(pair, "drain", victim.address, stderr=its_end) as drain:
            os.close(its_end)
            shown = b""
            while b"no in-sync copy" not in shown:
                shown += screen.read(4096)
            drain.send_signal(signal.SIGINT)
            while b"the move goes on" not in shown:
                shown += screen.read(4096)
            assert drain.wait() == 130
        assert b"Draining" in shown and b"50%" in shown

        status = ostraca.json("status")
        assert status["health"] == "unavailable"
        assert [(s["up"], s["draining"]) for s in status["servers"]] == [
            (True, False),
            (False, True),
        ]
        with pytest.raises(Unavailable, match=r"no in-sync copy .* goes on once that is mended"):
            resizing.drain(victim.address, server=pair.address)
    eventually(lambda: len(client.status().servers) == 1, 60)
    assert holders(client) == [pair.shards[0].address] * 2
    client.join(victim.address)


def test_a_drain_that_is_called_off_does_not_report_success(client, pair):
    client.rebalance("a", replicas=1)
    eventually(lambda: client.status().health == "healthy")
    leaving, other = pair.shards
    with other.stopped(), running(pair, "drain", leaving.address, stderr=subprocess.PIPE) as drain:
        eventually(lambda: client.status().servers[0].draining, 60)
        client.join(leaving.address)
        assert "joined again" in drain.stderr.read()
        assert drain.wait() == 1
