import io
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from ostraca_cli.readers import BadRecord, Batch, Skipped, discover, read


@dataclass
class Outcome:
    docs: list = field(default_factory=list)
    lines: list = field(default_factory=list)
    bad: list = field(default_factory=list)
    skipped: list = field(default_factory=list)

    @property
    def ids(self):
        return [doc["id"] for doc in self.docs]

    @property
    def bad_lines(self):
        return [record.line for record in self.bad]


@pytest.fixture
def read_paths():
    def read_paths(*paths, **options):
        outcome = Outcome()
        for found in discover(paths):
            for item in [found] if isinstance(found, Skipped) else read(found, **options):
                if isinstance(item, Batch):
                    assert len(item.docs) == len(item.lines) > 0
                    outcome.docs += item.docs
                    outcome.lines += item.lines
                else:
                    (outcome.bad if isinstance(item, BadRecord) else outcome.skipped).append(item)
        return outcome

    return read_paths


@pytest.fixture
def write(tmp_path):
    def write(name, content="text") -> Path:
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read_file(write, read_paths):
    return lambda name, content, **options: read_paths(write(name, content), **options)


@pytest.fixture
def read_stdin(monkeypatch, read_paths):
    def read_stdin(content: bytes, **options):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
        return read_paths("-", **options)

    return read_stdin
