"""The proxies cut whom they are told to, and nobody else."""

import os
import socket
import subprocess
import sys
from types import SimpleNamespace

import pytest

from chaos.network import CLIENT, Network

pytestmark = pytest.mark.skipif(not os.path.isdir("/proc/net"), reason="partitions need /proc")

CALLER = """
import socket
with socket.create_connection(input().split(":")) as connection:
    connection.sendall(b"other")
    input()
"""


@pytest.fixture
def wired():
    with Network() as network, socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        node = SimpleNamespace(name="server", process=None, address=address, is_listening=True)
        yield network, listener, network.attach(node)


def accept(listener):
    connection, _ = listener.accept()
    connection.settimeout(30)
    return connection


def test_a_one_way_cut_holds_up_one_direction_until_it_heals(wired):
    network, listener, proxy = wired
    with socket.create_connection(proxy.split(":"), 30) as near, accept(listener) as far:
        with network.cut([CLIENT], ["server"], "one-way"):
            near.sendall(b"late")
            far.sendall(b"prompt")
            assert near.recv(9) == b"prompt"
            far.settimeout(0.2)
            with pytest.raises(TimeoutError):
                far.recv(9)
        far.settimeout(30)
        assert far.recv(9) == b"late"


def test_a_refusal_closes_one_process_out_and_lets_another_in(wired):
    network, listener, proxy = wired
    with (
        socket.create_connection(proxy.split(":"), 30) as near,
        accept(listener),
        network.cut([CLIENT], ["server"], "refused"),
        subprocess.Popen([sys.executable, "-c", CALLER], stdin=subprocess.PIPE, text=True) as other,
    ):
        assert near.recv(9) == b""
        network.attach(SimpleNamespace(name="other", process=other, is_listening=False))
        print(proxy, file=other.stdin, flush=True)
        with accept(listener) as far:
            assert far.recv(9) == b"other"
        other.communicate("\n")
