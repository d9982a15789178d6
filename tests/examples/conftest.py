import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(examples):
    """Runs an example as its user would, and insists on its exit status."""

    def run_example(name, *arguments, status=0, server=""):
        done = subprocess.run(
            [sys.executable, examples / name, *arguments],
            env=os.environ | {"OSTRACA_SERVER": server},
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run_example
