"""The examples in docs/cli.md, and the demo."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def examples():
    manual = (ROOT / "docs/cli.md").read_text()
    for block in re.findall(r"```console\n(.*?)```", manual, re.DOTALL):
        for command, output in re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", block, re.M):
            yield command.replace("\n> ", "\n"), output


def test_the_examples_print_what_the_manual_shows(ostraca, tmp_path, private_cache):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    assert len(list(examples())) > 10
    for command, expected in examples():
        done = subprocess.run(
            ["sh", "-c", f'ostraca() {{ "$PYTHON" -m ostraca_cli "$@"; }}\n{command}'],
            cwd=tmp_path,
            env=os.environ | ostraca.environment | {"PYTHON": sys.executable},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == 0, done.stdout
        assert doctest.OutputChecker().check_output(expected, done.stdout, doctest.ELLIPSIS), (
            command + done.stdout
        )


def test_the_demo_ranks_hits_and_leaves_nothing(tmp_path):
    output = subprocess.check_output(
        [sys.executable, "examples/demo.py", "examples/corpus", "how sailors found their way"],
        cwd=ROOT,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        text=True,
    )
    assert re.search(r"1\. [0-9.]+  \S+wayfinding.txt", output)
    assert str(tmp_path) in output
    assert list(tmp_path.iterdir()) == []


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "ostraca_cli", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numba", "numpy", "grpc"}
