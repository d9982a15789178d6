import bz2
import gzip
import lzma
import subprocess
import sys
import tracemalloc

import pytest

from ostraca_cli.readers import discover, read
from ostraca_cli.readers.blocks import zstd
from ostraca_core.limits import DOCUMENT_BYTES

COMPRESSORS = {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd}
RECORDS = b"".join(b'{"id": %d}\n' % number for number in range(1000))
# The start of a file, up to the inside of a record's text, and its end.
AROUND_A_TEXT = {
    "a.jsonl": (b'{"id": "1"}\n{"id": "2", "text": "', b'"}\n{"id": "3"}'),
    "a.json": (b'[{"id": "1"},\n{"id": "2", "text": "', b'"},\n{"id": "3"}]'),
    "a.csv": (b"id,text\n1,a\n2,", b"\n3,c"),
}


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_files_joined_piped_and_cut_short(read_file, read_stdin, suffix):
    packed = COMPRESSORS[suffix].compress(RECORDS)
    assert read_file(f"a.jsonl.{suffix.upper()}", packed * 2).ids == list(range(1000)) * 2
    assert read_stdin(packed).ids == list(range(1000))
    cut = read_file(f"a.jsonl.{suffix}", packed + packed[:20])
    assert cut.ids == list(range(1000))
    assert "cut short" in cut.bad[0].reason


def test_progress_counts_stored_bytes(write):
    [source] = discover([write("a.jsonl.gz", gzip.compress(RECORDS * 200, compresslevel=0))])
    progress = [source.bytes_read for _ in read(source)]
    assert 0 < progress[0] < source.size == source.bytes_read
    assert progress == sorted(progress)


@pytest.mark.parametrize("name", AROUND_A_TEXT)
def test_an_oversized_record_is_reported_without_being_held(write, read_paths, name):
    start, end = AROUND_A_TEXT[name]
    filler = zstd.compress(b"x" * 2**20) * 160
    file = write(f"{name}.zst", zstd.compress(start) + filler + zstd.compress(end))
    tracemalloc.start()
    outcome = read_paths(file)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert outcome.ids == ["1", "3"]
    assert "64 MiB" in outcome.bad[0].reason
    assert peak < 2 * DOCUMENT_BYTES


@pytest.mark.parametrize(("name", "start", "end"), [("a.jsonl", b'{"a":"', b'"}'), ("a", b"", b"")])
@pytest.mark.parametrize("excess", [0, 1])
def test_the_document_limit_is_exact(read_file, name, start, end, excess):
    content = start.ljust(DOCUMENT_BYTES - len(end) + excess, b"x") + end
    outcome = read_file(f"{name}.zst", zstd.compress(content))
    assert (len(outcome.docs), len(outcome.bad)) == (1 - excess, excess)


def test_a_file_that_vanishes_is_reported(write):
    file = write("a.txt")
    [source] = discover([file])
    file.unlink()
    assert [str(item) for item in read(source)] == [f"{file}: No such file or directory"]


@pytest.mark.parametrize("option", ["format", "encoding"])
def test_an_unknown_option_is_refused_at_the_call(write, option):
    [source] = discover([write("a")])
    with pytest.raises(ValueError, match=f"unknown {option} 'zip'"):
        read(source, **{option: "zip"})


def test_slow_imports_wait_until_they_are_needed():
    code = "import sys, ostraca_cli.readers; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"chardet", "pathspec", "pypdf", "selectolax", "ostraca"} & set(loaded)
