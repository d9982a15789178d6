import json
import os
import subprocess

import pytest

from processes import OSTRACA


class Command:
    """Runs the real command in a test's folder, and insists on its exit status."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = {}

    def __call__(self, *arguments, status=0, stdin=""):
        done = subprocess.run(
            [*OSTRACA, *arguments],
            cwd=self.folder,
            env=os.environ | self.environment,
            input=stdin,
            capture_output=True,
            text=True,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def ids(self, *arguments, **options):
        return [hit["id"] for hit in self.json(*arguments, **options)["hits"]]

    def refusal(self, *arguments):
        """The one line that a failure prints."""
        done = self(*arguments, status=1)
        assert done.stdout == ""
        (line,) = [each for each in done.stderr.splitlines() if not each.startswith("Compiling")]
        return line


@pytest.fixture
def alone(tmp_path):
    """The command, for what needs no cluster."""
    return Command(tmp_path)


@pytest.fixture
def ostraca(alone, cluster, client):
    """The command, pointed at the shared cluster."""
    alone.environment["OSTRACA_SERVER"] = cluster.address
    return alone


@pytest.fixture
def private_cache(tmp_path, monkeypatch):
    """A cache folder of the test's own, which shares the compiled kernels."""
    from ostraca_shard.jit import _kernel_folder

    cache = tmp_path / "cache"
    cache.mkdir()
    (cache / "kernels").symlink_to(_kernel_folder().parent)
    monkeypatch.setenv("OSTRACA_CACHE", str(cache))
    return cache
