"""The port itself: where it opens, how it closes, and who pays for it."""

import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from processes import OSTRACA, Server, eventually
from web.helpers import Http

SEARCH = "/api/indexes/books/search?q=vixen"


def refusal(*arguments):
    done = subprocess.run([*OSTRACA, *arguments], capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    return line


def refuses_connections(http):
    try:
        http("/healthz")
    except ConnectionError:
        return True


def test_sigterm_closes_the_port_and_lets_a_search_finish(library, http):
    coordinator = library.coordinator
    with ThreadPoolExecutor() as pool:
        with library.shards[0].frozen():
            waiting = pool.submit(http, SEARCH)
            eventually(lambda: http("/api/status?timeout=0.2").json.get("queued_queries"))
            coordinator.process.terminate()
            eventually(lambda: refuses_connections(http))
            assert not waiting.done()
        try:
            assert len(waiting.result().json["hits"]) == 1
            assert coordinator.process.wait() == 0
        finally:
            coordinator.kill()
            coordinator.start()
    eventually(lambda: http(SEARCH).status == 200)


def test_http_beyond_loopback_needs_a_token(tmp_path):
    arguments = [f"--data={tmp_path}", "--shard=127.0.0.1:0", "--listen=0", "--http=0.0.0.0:0"]
    assert "0.0.0.0:0 without a token" in refusal("coordinator", *arguments)


def test_off_opens_no_port(tmp_path):
    server = Server("coordinator", tmp_path, "--shard=127.0.0.1:0", "--http=off")
    server.start()
    try:
        assert server.http is None
        assert "aiohttp" not in Path(f"/proc/{server.process.pid}/maps").read_text()
    finally:
        server.kill()


def test_only_a_coordinator_process_loads_aiohttp():
    code = "import sys, ostraca._embedded, ostraca_shard.server; print('aiohttp' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code]) == b"False\n"


@pytest.fixture
def neighbours():
    """Two bound sockets on consecutive ports."""
    for _ in range(100):
        with socket.socket() as first, socket.socket() as second:
            first.bind(("127.0.0.1", 0))
            try:
                second.bind(("127.0.0.1", first.getsockname()[1] + 1))
            except OSError, OverflowError:
                continue
            yield first, second
            return


def test_up_serves_on_the_next_port_and_keeps_it(neighbours, tmp_path):
    port = neighbours[0].getsockname()[1]
    arguments = ["up", f"--data={tmp_path}", "--shards=1", f"--port={port}"]
    neighbours[0].close()
    assert f"cannot listen on 127.0.0.1:{port + 1}" in refusal(*arguments)
    neighbours[1].close()
    with subprocess.Popen([*OSTRACA, *arguments], stdout=subprocess.PIPE, text=True) as up:
        try:
            assert f"ready at 127.0.0.1:{port} " in up.stdout.readline()
            assert up.stdout.readline() == f"The console is at http://127.0.0.1:{port + 1}/\n"
            http = Http(f"http://127.0.0.1:{port + 1}")
            shard = http("/api/status").json["servers"][0]["pid"]
            lists = Path(f"/proc/{up.pid}/task").glob("*/children")
            children = {int(pid) for each in lists for pid in each.read_text().split()}
            (coordinator,) = children - {shard}
            os.kill(coordinator, signal.SIGKILL)
            eventually(lambda: not Path(f"/proc/{coordinator}").exists())
            assert eventually(lambda: http("/").status, errors=ConnectionError) == 200
        finally:
            up.terminate()
