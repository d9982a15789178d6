import os

import pytest

from ostraca_cli.readers import MissingPathError, Skipped, Source, discover


def found_under(root, *paths):
    sources = [found for found in discover(paths or [root]) if isinstance(found, Source)]
    return [str(source.path.relative_to(root)) for source in sources]


def test_order_is_stable_and_hidden_files_are_left_out(tmp_path, write):
    for name in ["z", "b/d/x", "b/y", "a/x", "c", ".env", ".cache/x"]:
        write(name)
    assert found_under(tmp_path) == ["c", "z", "a/x", "b/y", "b/d/x"]


def test_nested_gitignore_files(tmp_path, write):
    write(".gitignore", "\ufeff*.log\r\n/top\r\nbuild/\r\nout/**\r\n!out/keep\r\n!\r\n[z-a]\r\n")
    write("sub/.gitignore", "!keep.log\nlocal\n")
    kept = ["local", "out/keep", "sub/build", "sub/keep.log", "sub/top"]
    for name in [*kept, "a.log", "top", "build/x", "out/x", "sub/a.log", "sub/local"]:
        write(name)
    assert found_under(tmp_path) == kept


def test_a_subfolder_inherits_the_rules_of_its_repository(tmp_path, write):
    write(".git/info/exclude", "private\n")
    write(".gitignore", "*.log\n")
    for name in ["src/a.log", "src/private", "src/a.py", "src/other/.git", "src/other/b.log"]:
        write(name)
    assert found_under(tmp_path, tmp_path / "src") == ["src/a.py", "src/other/b.log"]


def test_what_is_named_is_read_even_if_hidden_or_ignored(tmp_path, write):
    write(".git/HEAD")
    write(".gitignore", "*.log\nbuild/\n")
    named = [write(".env"), write("a.log"), write("build/x").parent]
    assert found_under(tmp_path, tmp_path, *named) == [".env", "a.log", "build/x"]


def test_a_file_reached_twice_is_found_once(tmp_path, write):
    file = write("docs/a")
    (tmp_path / "link").symlink_to(file)
    assert found_under(tmp_path, tmp_path, file, tmp_path / "docs/../docs") == ["docs/a"]
    assert len(list(discover(["-", "-"]))) == 1


def test_loops_pipes_and_broken_links_are_skipped_by_name(tmp_path):
    (tmp_path / "broken").symlink_to("nowhere")
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "self").symlink_to("self")
    found = list(discover([tmp_path]))
    assert all(isinstance(item, Skipped) for item in found)
    assert [os.path.basename(item.file) for item in found] == ["broken", "loop", "pipe", "self"]


def test_missing_paths_are_one_error_before_anything_is_found(tmp_path, write):
    with pytest.raises(MissingPathError, match=r"one: No such file.*two: No such file"):
        discover([write("a"), tmp_path / "one", tmp_path / "two"])


def test_a_source_has_what_tells_a_change(tmp_path, write, monkeypatch):
    file = write("a", "12345")
    monkeypatch.chdir(tmp_path)
    [source] = discover(["a"])
    assert (source.path, source.size, source.mtime_ns) == (file, 5, file.stat().st_mtime_ns)
