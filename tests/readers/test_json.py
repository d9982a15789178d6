import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ostraca_cli.readers.decoding import as_utf8
from ostraca_cli.readers.json_array import read_json_array
from ostraca_cli.readers.json_lines import read_json_lines

DOCS = [{"id": "a", "text": "déjà vu"}, {"id": 2**70, "n": [-(10**30) - 1, 1.5]}]
LINES = "".join(json.dumps(doc, ensure_ascii=False) + "\n" for doc in DOCS)
LAYOUTS = {
    "lines": LINES,
    "windows lines": "\n" + LINES.replace("\n", "\r\n\r\n") + "\x1a",
    "array": json.dumps(DOCS, ensure_ascii=False),
    "indented array": json.dumps(DOCS, indent=2),
    "indented objects": "\n".join(json.dumps(doc, indent=2) for doc in DOCS),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("name", ["a.jsonl", "A.JSON"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_records(write, read_paths, layout, name, encoding):
    outcome = read_paths(write(name, LAYOUTS[layout].encode(encoding)).parent)
    assert (outcome.docs, outcome.bad) == (DOCS, [])


def test_bad_lines_are_named_and_the_rest_is_read(read_file):
    deep = b'{"a":' + b"[" * 100_000
    lines = ['{"id": "é"}'.encode(), b"[1]", b'{"n": NaN}', b'{"a": "\xe9"}', deep, b'{"id": 6}']
    outcome = read_file("a.jsonl", b"\n".join(lines))
    assert (outcome.ids, outcome.lines, outcome.bad_lines) == (["é", 6], [1, 6], [2, 3, 4, 5])
    for bad, cause in zip(outcome.bad, ["not a JSON object", "NaN", "UTF-8", "deep"], strict=True):
        assert cause in bad.reason


def test_bad_elements_are_named_and_the_rest_is_read(read_file):
    outcome = read_file("a.json", '[{"id": 1},\n7, "}",\n{"a": },\n[{}],\n{"id": 5},\n{"id"')
    assert (outcome.ids, outcome.lines, outcome.bad_lines) == ([1, 5], [1, 5], [2, 2, 3, 4, 6])


def test_an_array_cut_between_records_is_reported(read_file):
    assert "closing bracket" in read_file("a.json", '[{"id": 1},').bad[0].reason


@pytest.mark.parametrize("content", ['{\n "id": "x"\n}', '{"id": "x"}', '["a"]', "// note\n{}"])
def test_other_json_in_a_folder_is_one_text_document(write, read_paths, content):
    file = write("package.json", content)
    assert read_paths(file.parent).docs == [{"id": str(file), "text": content}]


def test_a_named_json_object_is_one_record(read_file):
    assert read_file("a.json", '{\n "id": "x"\n}').docs == [{"id": "x"}]


def test_a_legacy_encoding_can_be_given(read_file):
    assert read_file("a.jsonl", LINES.encode("cp1252"), encoding="cp1252").docs == DOCS


texts = st.text('[]{}",\\\n é', max_size=8)
values = st.recursive(
    texts | st.integers(),
    lambda inner: st.lists(inner) | st.dictionaries(texts, inner),
    max_leaves=4,
)


@given(st.lists(st.dictionaries(texts, values, max_size=3), max_size=4), st.integers(1, 40))
def test_block_boundaries_change_nothing(docs, block_bytes):
    lines = [json.dumps(doc, ensure_ascii=False) for doc in docs]
    layouts = {
        read_json_lines: "\r\n".join(lines),
        read_json_array: "[" + ",\r\n".join(lines) + "]",
    }
    for reader, text in layouts.items():
        data = text.encode()
        blocks = (data[start : start + block_bytes] for start in range(0, len(data), block_bytes))
        parsed = list(reader(as_utf8(blocks, "utf-8")))
        assert [doc for records in parsed for doc in records.docs] == docs
        assert [line - 1 for records in parsed for line in records.lines] == list(range(len(docs)))
