"""Kernels check no bounds, so the duels run once more on a build that does."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ostraca_shard import jit
from ostraca_shard.index.reading import take_strings
from ostraca_shard.index.strings import Strings

HERE = Path(__file__).parent


@pytest.mark.skipif(not jit.CHECKED, reason="runs inside the checked process")
def test_checking_is_on():
    jit.load_kernels()
    with pytest.raises(IndexError):
        take_strings(Strings.of([b"one value"]), np.array([5]))


@pytest.mark.skipif(jit.CHECKED, reason="this is the checked process")
@pytest.mark.timeout(600)
def test_the_duels_stay_within_bounds():
    files = ["test_ranking.py", "test_random_queries.py", "test_snippets.py", "test_limits.py"]
    tests = [f"{__file__}::test_checking_is_on", *(HERE / name for name in files)]
    chosen = "not (processes or plain or undeclared or stopwords or response_size)"
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-xq", "-rp", "-pno:cacheprovider", "-k", chosen, *tests],
        env={**os.environ, "NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    passed = [line for line in run.stdout.splitlines() if line.startswith("PASSED")]
    assert any(line.endswith("test_checking_is_on") for line in passed)
