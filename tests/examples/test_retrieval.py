import contextlib
import http.client
import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.fixture(params=[[], ["--preload"]], ids=["imported by each worker", "used before the fork"])
def ask(request, cluster, client, examples, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = [f"--bind=fd://{listener.fileno()}", "--workers=2", "--threads=2", *request.param]
        server = subprocess.Popen(
            [sys.executable, "-m", "gunicorn", f"--chdir={examples}", *options, "retrieval:app"],
            env=os.environ | {"OSTRACA_SERVER": cluster.address, "HOME": str(tmp_path)},
            pass_fds=[listener.fileno()],
        )
        address = listener.getsockname()

    def send(method, query, body=None):
        with contextlib.closing(http.client.HTTPConnection(*address, timeout=60)) as connection:
            connection.request(method, f"/?{query}", body)
            return json.load(connection.getresponse())

    yield send
    server.terminate()
    assert server.wait() == 0


def test_workers_store_retrieve_and_delete_by_source(ask):
    def found(team):
        reply = ask("GET", f"q=what+-notice+is+due&team={team}")
        return sorted(passage["id"] for passage in reply["passages"])

    assert ask("PUT", "source=lease&team=legal", "Rent.\n\nNotice.\n\nLate notice.") == {
        "stored": 3
    }
    ask("PUT", "source=terms&team=legal", "Notices go by post.")
    ask("PUT", "source=memo&team=sales", "A notice board.")
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(found, ["legal"] * 24)) == [["lease#1", "lease#2", "terms#0"]] * 24

    ask("PUT", "source=lease&team=legal", "A month's notice.")
    assert found("legal") == ["lease#0", "terms#0"]
    assert ask("DELETE", "source=lease") == {"deleted": 1}
    assert (found("legal"), found("sales")) == (["terms#0"], ["memo#0"])
    assert ask("GET", "q=notice") == {"error": "the parameter 'team' is missing"}
