import json
import signal

import pytest

from ostraca import Client
from processes import Cluster

# So that a few dozen documents cross many blocks, windows, flushes and merges.
TINY = {"block_shift": 2, "window": 16, "flush_bytes": 6000, "idle_seconds": 0.1}

# A background job ignores SIGINT, and so would every process that a test means to interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_make_parametrize_id(val, argname):
    """Workers must agree on the tests' names, and a file's bytes may hold the time of day."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture
def tiny(monkeypatch):
    """Shard servers that start during the test, embedded or not, use tiny sizes."""
    monkeypatch.setenv("OSTRACA_TUNING", json.dumps(TINY))


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """Three shard servers and a coordinator, shared by the tests that do not break them."""
    with Cluster(tmp_path_factory.mktemp("cluster"), 3) as running:
        yield running


@pytest.fixture
def client(cluster):
    """A client of the shared cluster. The test's indexes are dropped afterwards."""
    with Client(cluster.address) as connected:
        yield connected
        for name in connected.list_indexes():
            connected.drop_index(name)
