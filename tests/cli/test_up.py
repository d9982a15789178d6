import contextlib
import os
import re
import signal
import socket
import subprocess

import pytest

from ostraca import Client, OstracaError
from ostraca_core.files import lock_folder
from processes import OSTRACA, Server, eventually


@contextlib.contextmanager
def up(data, ending, *options):
    """Yields a client. Afterwards, the signal `ending` must leave no server behind."""
    command = [*OSTRACA, "up", "--data", data, "--port=0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as launcher:
        try:
            ready = re.match(r"Ostraca is ready at (127\.0\.0\.1:\d+) ", launcher.stdout.readline())
            with Client(ready[1]) as client:
                yield client
        finally:
            launcher.send_signal(ending)
    assert launcher.returncode == (-ending if ending == signal.SIGKILL else 0)

    def all_servers_are_gone():
        for folder in filter(os.path.isdir, data.iterdir()):
            lock_folder(folder).close()
        return True

    eventually(all_servers_are_gone, 20 if ending == signal.SIGKILL else 0, OstracaError)


def test_data_outlives_every_ending_and_shard_count(alone, tmp_path):
    data = tmp_path / "data"
    with up(data, signal.SIGTERM, "--shards=2") as client:
        index = client.create_index("a")
        index.add({"id": n, "t": "fox " * n} for n in range(20))
        expected = index.search("fox", limit=20)
        assert "in use" in alone.refusal("up", "--data=data", "--port=0")
        victim = client.status().servers[0].pid
        os.kill(victim, signal.SIGKILL)
        eventually(lambda: all(s.up and s.pid != victim for s in client.status().servers), 60)
        assert eventually(lambda: index.search("fox", limit=20), errors=OstracaError) == expected
    assert data.stat().st_mode & 0o777 == 0o700
    with up(data, signal.SIGKILL, "--shards=1") as client:
        assert client.index("a").search("fox", limit=20) == expected
    with up(data, signal.SIGINT, "--shards=3") as client:
        assert client.index("a").search("fox", limit=20) == expected
        assert [server.up for server in client.status().servers] == [True] * 3
    alone("check", "data")


def test_another_server_may_join_and_a_drained_one_stays_out(tmp_path):
    data, guest = tmp_path / "data", Server("shard", tmp_path / "guest")

    def settle(client, servers):
        status = client.status()
        return status.health == "healthy" and len(status.servers) == servers

    guest.launch()
    try:
        with up(data, signal.SIGTERM, "--shards=2", "--replicas=2") as client:
            guest.wait_until_listening()
            client.join(guest.address)
            # The guest leads a shard, so it has to call the others.
            client.create_index("a").add({"id": n, "t": "fox"} for n in range(20))
            assert client.status().indexes[0].replicas == 2
            client.drain(client.status().servers[0].address)
            eventually(lambda: settle(client, 2), 60)
        with up(data, signal.SIGTERM) as client:
            lock_folder(data / "shard-0").close()
            eventually(lambda: settle(client, 2), 60)
            assert client.index("a").count("fox") == 20
    finally:
        guest.kill()


def test_a_port_in_use_is_one_line(alone):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on 127.0.0.1:{port}" in alone.refusal(
            "up", "--data=data", f"--port={port}"
        )


def test_an_unusable_folder_is_one_line(alone, tmp_path):
    (tmp_path / "file").touch()
    assert "cannot use file/data" in alone.refusal("up", "--data=file/data", "--port=0")


@pytest.mark.parametrize("command", ["up", "shard", "coordinator"])
def test_an_empty_data_flag_does_not_mean_the_current_folder(alone, tmp_path, command):
    assert "it is empty" in alone(command, "--data=", status=2).stderr
    assert not list(tmp_path.iterdir())


def test_no_server_is_one_line(alone):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        assert address in alone.refusal("search", "a", "fox", "--server", address)
