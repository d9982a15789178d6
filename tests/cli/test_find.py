import os
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ostraca_cli import find_cache
from ostraca_cli.find_cache import FindCache
from ostraca_cli.ingest import Reading
from ostraca_cli.syntax import parse_fields
from ostraca_core.schema import Schema
from processes import OSTRACA, eventually


@pytest.fixture
def notes(tmp_path, private_cache):
    folder = tmp_path / "notes"
    (folder / "deep").mkdir(parents=True)
    (folder / "a.txt").write_text("red fox")
    (folder / "deep/b.md").write_text("a fox and a hen")
    (folder / "c.jsonl").write_text('{"id": 1, "t": "fox cub"}\n{"id": 2, "t": "old fox"}\n')
    return folder


def find(path, query="fox", fields=(), **options):
    """What the command does, without the second that a new process takes to load the engine."""
    time.sleep(0.03)  # A file written just now is always read again.
    schema = Schema.declare(parse_fields(fields), "english")
    cache = FindCache(str(path), schema, Reading(None, None, None))
    results, outcome = cache.search(lambda index: index.search(query, **options))
    return [(cache.untag(hit), hit.id, hit.score, hit.doc) for hit in results], outcome


def find_afresh(path, cache):
    shutil.rmtree(cache / "find")
    return find(path)[0]


def test_two_at_once_agree_and_write_only_a_private_cache(alone, notes, private_cache):
    before = sorted(notes.rglob("*"))
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: alone.json("find", "notes", "fox"), range(2))
    assert first["hits"] == second["hits"]
    assert sorted([first["files_read"], second["files_read"]]) == [0, 3]
    assert {hit["id"]: hit["doc"] for hit in first["hits"]} == {
        "1": {"id": 1, "t": "fox cub"},
        "2": {"id": 2, "t": "old fox"},
        "a.txt": {"id": str(notes / "a.txt"), "text": "red fox"},
        "deep/b.md": {"id": str(notes / "deep/b.md"), "text": "a fox and a hen"},
    }
    assert sorted(notes.rglob("*")) == before
    assert (private_cache / "find").stat().st_mode & 0o777 == 0o700


def test_only_changes_are_read_and_the_answer_is_a_fresh_one(notes, private_cache):
    (notes / "kept.txt").write_text("fox den")
    find(notes)
    dated = (notes / "a.txt").stat()
    (notes / "a.txt").write_text("red hen")
    os.utime(notes / "a.txt", ns=(dated.st_atime_ns, dated.st_mtime_ns))
    (notes / "deep/b.md").unlink()
    (notes / "c.jsonl").write_text('{"id": 2, "t": "old fox"}\n')
    hits, outcome = find(notes)
    assert outcome.files == 2
    assert [id for _, id, *_ in hits] == ["kept.txt", "2"]
    assert hits == find_afresh(notes, private_cache)


def test_files_that_share_an_id_keep_their_records(notes):
    (notes / "d.csv").write_text("id,t\n1,cub scout\n")
    assert {hit[:2] for hit in find(notes, "cub")[0]} == {("c.jsonl", "1"), ("d.csv", "1")}
    (notes / "d.csv").unlink()
    assert [hit[:2] for hit in find(notes, "cub")[0]] == [("c.jsonl", "1")]


def test_other_options_rebuild_and_may_read_the_id(notes):
    find(notes / "c.jsonl")
    hits, _ = find(notes / "c.jsonl", fields=["t:text", "id:number"], where={"id": 2})
    assert [doc for *_, doc in hits] == [{"id": 2, "t": "old fox"}]


def test_bad_records_are_reported_on_every_run(alone, notes):
    (notes / "e.jsonl").write_text('{"t": "fox"}\n{oops\n')
    find(notes)
    done = alone("find", "notes", "fox", status=1)
    assert "notes/e.jsonl:2: not valid JSON" in done.stderr
    assert "  e.jsonl/1\n" in done.stdout
    assert "  1  (in c.jsonl)\n" in done.stdout


def test_a_cache_under_the_path_is_not_indexed(notes, tmp_path):
    find(tmp_path)
    _, outcome = find(tmp_path)
    assert outcome.files == 0
    assert not [each for each in outcome.skipped if "cache/find" in each.file]


@pytest.mark.parametrize("part", ["ledger", "manifest", "log", "map", "server", "index", "shard-0"])
def test_a_damaged_cache_is_rebuilt(notes, private_cache, part):
    expected, _ = find(notes)
    (path,) = (private_cache / "find").rglob(part)
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.write_bytes(path.read_bytes()[:-1])
    assert find(notes)[0] == expected


def test_a_run_that_stops_after_writing_misleads_no_later_one(notes, monkeypatch):
    def ingest_and_stop(*arguments):
        ingest(*arguments)
        raise KeyboardInterrupt

    expected, _ = find(notes)
    (notes / "passing.txt").write_text("fox")
    ingest = find_cache.ingest
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(find_cache, "ingest", ingest_and_stop)
        find(notes)
    (notes / "passing.txt").unlink()
    assert find(notes)[0] == expected


def test_a_killed_run_misleads_no_later_one(notes, private_cache):
    expected, _ = find(notes)
    (log,) = (private_cache / "find").rglob("log")
    (notes / "big.jsonl").write_text('{"t": "fox"}\n' * 300_000)
    with subprocess.Popen([*OSTRACA, "find", notes, "fox"], stdout=subprocess.DEVNULL) as run:
        eventually(lambda: log.stat().st_size > 10_000 or run.poll() is not None, 60)
        run.kill()
    (notes / "big.jsonl").unlink()
    assert find(notes)[0] == expected


def test_standard_input_is_not_cached(alone, private_cache):
    assert alone.ids("find", "-", "fox", stdin='{"id": "x", "t": "fox"}') == ["x"]
    assert not (private_cache / "find").exists()


def test_a_missing_folder_is_one_line(alone, private_cache):
    assert "nowhere: No such file" in alone.refusal("find", "nowhere", "fox")


def test_a_cache_that_is_long_unused_is_emptied(notes, private_cache):
    before = find(notes)[0]
    (first,) = (private_cache / "find").iterdir()
    find(notes / "deep")
    assert (first / "index").exists()
    os.utime(first / "lock", (0, time.time() - 31 * 24 * 3600))
    find(notes / "deep")
    assert [path.name for path in first.iterdir()] == ["lock"]
    assert find(notes)[0] == before
