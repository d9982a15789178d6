import json
from collections import Counter

import pytest
from typer.testing import CliRunner

from ostraca_cli.loadtest.corpus import Corpus
from ostraca_cli.main import app


def documents(*settings):
    return [json.loads(line) for chunk in Corpus(*settings).chunks() for line in chunk]


def test_a_seed_fixes_the_corpus_whatever_its_size():
    larger = documents(500, 1000, 5000, 7)
    assert documents(250, 1000, 5000, 7) == larger[:250]
    assert documents(1, 1000, 5000, 8) != larger[:1]
    assert [doc["id"] for doc in larger] == [str(n) for n in range(500)]


def test_lengths_and_frequencies_are_as_asked():
    docs = documents(10_000, 30, 1500, 0)
    assert all(list(doc) == ["id", "title", "text", "source", "words"] for doc in docs)
    assert all(doc["words"] == len(doc["text"].split(" ")) for doc in docs)
    assert all(len(doc["title"].split(" ")) == 3 for doc in docs)
    assert sum(doc["words"] for doc in docs) / len(docs) == pytest.approx(30, rel=0.02)
    counts = sorted(Counter(word for doc in docs for word in doc["text"].split()).values())[::-1]
    assert len(counts) == 1500
    assert counts[9] / counts[99] == pytest.approx(10, rel=0.15)


def test_the_command_writes_queries_with_hits_and_overwrites_only_when_told(tmp_path):
    corpus, queries = tmp_path / "corpus.jsonl", tmp_path / "queries.txt"
    command = ["generate", str(corpus), "--count=20", f"--queries={queries}", "--query-count=50"]
    assert CliRunner().invoke(app, command).exit_code == 0
    written, lines = corpus.read_text(), queries.read_text().splitlines()
    assert len(lines) == 50
    assert all(line and line in written for line in lines)
    assert CliRunner().invoke(app, ["generate", "--count=20"]).stdout == written
    assert CliRunner().invoke(app, [*command, "--seed=1"]).exit_code == 2
    assert corpus.read_text() == written
    assert CliRunner().invoke(app, [*command, "--seed=1", "--replace"]).exit_code == 0
    assert corpus.read_text() != written
