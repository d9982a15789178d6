import os

import pytest


@pytest.mark.parametrize(
    ("record", "id_field", "expected"),
    [
        ('{"id": 0}', None, {"id": 0}),
        ('{"_id": "a", "n": 1}', None, {"id": "a", "n": 1}),
        ('{"_id": "a", "id": "b"}', None, {"id": "b", "_id": "a"}),
        ('{"Id": "a"}', None, {"id": "a"}),
        ('{"_id": {"$oid": "5f"}}', None, {"id": "5f"}),
        ('{"SKU": "a"}', "sku", {"id": "a", "SKU": "a"}),
        ('{"sku": "a", "id": 1}', "sku", {"id": "a", "sku": "a", "original_id": 1}),
    ],
)
def test_a_record_brings_its_id(read_file, record, id_field, expected):
    assert read_file("a.jsonl", record, id_field=id_field).docs == [expected]


def test_an_unusable_id_is_reported(read_file):
    outcome = read_file("a.jsonl", '{"id": true}\n{"id": 1.5}\n{"id": [1]}\n{"id": 4}')
    assert (outcome.ids, outcome.bad_lines) == ([4], [1, 2, 3])
    [bad] = read_file("a.jsonl", '{"id": 1}', id_field="sku").bad
    assert bad.reason == "no value for the id field 'sku'"


def test_made_up_ids_count_rows_whether_good_or_bad(read_file, tmp_path):
    outcome = read_file("a.jsonl", '{}\n\nbad\n{"id": "x"}\n{"id": null}\n{"id": ""}')
    file = tmp_path / "a.jsonl"
    assert outcome.ids == [f"{file}/1", "x", f"{file}/4", f"{file}/5"]


def test_made_up_ids_are_valid_distinct_and_repeatable(read_paths, write, tmp_path):
    deep = "/".join(["d" * 250] * 5)
    names = ["a/README.md", "b/README.md", "a.jsonl#1", "a.jsonl:1", f"a/{deep}", f"b/{deep}"]
    for name in [*names, os.fsdecode(b"\xff"), os.fsdecode(b"\xfe"), "\\xff", "%FF"]:
        write(name)
    write("a.jsonl", "{}\n{}")
    ids = read_paths(tmp_path).ids
    assert len(set(ids)) == 12
    assert max(len(made_up.encode()) for made_up in ids) <= 1024
    assert read_paths(tmp_path).ids == ids


@pytest.mark.parametrize("format", [None, "csv", "text"])
def test_standard_input_is_told_apart_by_content(read_stdin, format):
    one, two = b'{"a": 1}\n' * 3, b'{"a": 2}\n' * 3
    first, second, again = (read_stdin(content, format=format).ids for content in (one, two, one))
    assert first
    assert first == again
    assert len({*first, *second}) == 2 * len(first)


def test_a_named_pipe_is_told_apart_by_content(read_paths):
    def through_pipe(content):
        reader, writer = os.pipe()
        os.write(writer, content)
        os.close(writer)
        with open(reader):
            [made_up] = read_paths(f"/dev/fd/{reader}").ids
        return made_up

    assert through_pipe(b'{"a": 1}') != through_pipe(b'{"a": 2}')
