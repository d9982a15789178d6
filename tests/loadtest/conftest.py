import json
import subprocess

import pytest

from ostraca import Client, Keyword, Text
from ostraca_cli.loadtest.corpus import Corpus
from processes import OSTRACA, Cluster


@pytest.fixture(scope="session")
def target(tmp_path_factory):
    """A cluster that these tests may freeze, with an index named "zipf"."""
    with Cluster(tmp_path_factory.mktemp("target"), 1) as running:
        with Client(running.address, timeout=120) as client:
            fields = {"title": Text(weight=2), "text": Text(), "source": Keyword()}
            index = client.create_index("zipf", fields=fields, shards=2)
            index.add(json.loads(line) for c in Corpus(300, 20, 2000, 1).chunks() for line in c)
            index.search("ba bo")
        yield running


@pytest.fixture
def admin(target):
    with Client(target.address) as client:
        yield client
        for name in set(client.list_indexes()) - {"zipf"}:
            client.drop_index(name)


@pytest.fixture
def start(target):
    """Starts `ostraca loadtest zipf` with more options, in a process group of its own."""
    started = []

    def launch(options, *more):
        command = ["loadtest", "zipf", "--server", target.address, "--warmup", "0"]
        started.append(
            subprocess.Popen(
                [*OSTRACA, *command, *options.split(), *more],
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
            )
        )
        return started[-1]

    yield launch
    for process in started:
        process.kill()
        process.communicate()
