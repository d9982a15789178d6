import gzip

import pytest

from ostraca import InvalidRequest
from ostraca_cli.loadtest.query_file import read_query_file

PLAIN = 'café au lait\n"quick fox"\n'
RECORDS = '{"_id": "1", "text": "café au lait"}\n\n{"Query": "\\"quick fox\\"", "text": "no"}\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.txt", PLAIN.encode()),
        ("q.txt", '\ufeffcafé au lait \r\n\r\n  \r\n"quick fox"'.encode()),
        ("q.txt", PLAIN.encode("utf-16")),
        ("q.txt.gz", gzip.compress(PLAIN.encode())),
        ("q.tsv", '1\tcafé au lait\n2\t"quick fox"\n'.encode()),
        ("q.tsv", 'query\tcount\ncafé au lait\t9\n"""quick fox"""\t3\n'.encode()),
        ("q.csv", 'count,Query\r\n9,café au lait\r\n3,"""quick fox"""\r\n'.encode("utf-8-sig")),
        ("q.jsonl", RECORDS.encode("utf-8-sig")),
        ("queries", RECORDS.encode()),
        ("q.jsonl", '"café au lait"\n"\\"quick fox\\""'.encode()),
        ("q.json", '[\n "café au lait",\n {"query": "\\"quick fox\\""}\n]'.encode()),
    ],
)
def test_every_way_of_saving_gives_the_same_queries(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_query_file(str(tmp_path / name)) == ["café au lait", '"quick fox"']


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "no queries"),
        ("\n \n", "no queries"),
        ('{"query": "a"}\n{"query": ', "q:2: not JSON"),
        ('{"query": "a"}\n{"words": "b"}', "q:2: expected a query's text"),
        ("a\n" + "b " * 40_000, "q:2: .*64 KiB"),
    ],
    ids=["empty", "blank", "cut", "keyless", "long"],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, content, complaint):
    (tmp_path / "q").write_text(content)
    with pytest.raises(InvalidRequest, match=complaint):
        read_query_file(str(tmp_path / "q"))
