"""Each limit: just below it works, and just above it is refused by name and harms nothing."""

import json

import pytest

from ostraca import BulkError, InvalidRequest, Keyword, Text

MIB = 1 << 20


def refusal(index, doc):
    before = index.count()
    with pytest.raises(BulkError) as raised:
        index.add(doc)
    assert index.count() == before
    return raised.value.failures[0].reason


def of_size(id, size):
    """The padding is not indexed, and compresses to nothing."""
    doc = {"id": id, "body": "fox", "padding": ""}
    return {**doc, "padding": " " * (size - len(json.dumps(doc, separators=(",", ":"))))}


def test_document_and_response_size(index_of):
    index = index_of(fields={"body": Text()})
    assert "64 MiB" in refusal(index, of_size("0", 64 * MIB + 1))
    index.add(of_size(id, 64 * MIB) for id in "123")
    index.add([of_size("4", 64 * MIB - 1000), of_size("5", 2000)])
    with pytest.raises(InvalidRequest, match="256 MiB"):
        index.search("fox", limit=5)
    page = index.search("fox", limit=4)
    assert [hit.id for hit in page] == list("1234")
    assert page[0].doc == of_size("1", 64 * MIB)


def test_id_size(index_of):
    index = index_of({"id": "é" * 512}, {"id": "a"})
    assert [hit.id for hit in index.search("")] == ["a", "é" * 512]
    assert "1,024" in refusal(index, {"id": "é" * 512 + "a"})
    assert "1,024" in refusal(index, {"id": ""})


def test_indexed_fields(index_of):
    doc = {f"f{n}": ["fox", n] for n in range(1000)}
    index = index_of(doc)
    assert index.count("f999:fox", where={"f500": 500}) == 1
    assert "1,000" in refusal(index, {"id": "1", "more": "fox", **doc})
    fields = dict.fromkeys(doc, Text())
    assert index_of({"f999": "fox"}, fields=fields).count("f999:fox") == 1
    with pytest.raises(InvalidRequest, match="1,000"):
        index_of(fields={"more": Text(), **fields})


@pytest.mark.parametrize("longest", ["b" * 255, "ж" * 127 + "b"], ids=["ascii", "cyrillic"])
def test_word_size(index_of, longest):
    index = index_of(f"{longest} hello", f"{longest}b hello")
    for query in (longest, f"{longest}*", f"{longest}~"):
        assert [hit.id for hit in index.search(query)] == ["0"]
    assert (index.count(f"{longest}b"), index.count("hello"), index.stats().words) == (0, 2, 3)


def terms(count, template="w{}"):
    return " ".join(map(template.format, range(count)))


@pytest.mark.parametrize(
    ("query", "most", "named"),
    [
        (lambda n: "w1".ljust(n), 65_536, "64 KiB"),
        (lambda n: "w1" + "…" * 21_000 + " " * (n - 63_002), 65_536, "64 KiB"),
        (terms, 4096, "4,096"),
        (lambda n: f'"{terms(n)}"', 4096, "4,096"),
        (lambda n: f'body:"{terms(n)}"', 4096, "4,096"),
        (lambda n: terms(n, "+body:w{}"), 4096, "4,096"),
        (lambda n: terms(n, "w{}*"), 4096, "4,096"),
        (lambda n: "w1 " + terms(n - 1, "-x{}"), 4096, "4,096"),
        (lambda n: "(" * n + "w1" + ")^999999999" * n, 64, "64 levels"),
        (lambda n: "w1 AND NOT (x OR " * n + "w2" + ")" * n, 64, "64 levels"),
    ],
)
def test_query_size_terms_and_nesting(index_of, query, most, named):
    index = index_of(terms(4096), "other")
    with pytest.raises(InvalidRequest, match=named):
        index.search(query(most + 1))
    (hit,) = index.search(query(most))
    assert hit.id == "0"
    assert 0 < hit.score < float("inf")


def test_result_window_and_facet_values(index_of):
    index = index_of(*({"id": f"{n:05}"} for n in range(10_002)), fields={"tag": Keyword()})
    assert len(index.search("", limit=10_000, docs=False)) == 10_000
    last = index.search("", offset=9999, limit=1)
    assert [hit.id for hit in [*last, *index.search("", after=last.cursor)]] == [
        "09999",
        "10000",
        "10001",
    ]
    for window in ({"limit": 10_001}, {"offset": 10_000, "limit": 1}, {"limit": 10**30}):
        with pytest.raises(InvalidRequest, match="10,000"):
            index.search("", **window)

    index.add({"id": n, "tag": [f"{n}-{m}" for m in range(4096)]} for n in range(16))
    assert len(index.search("", facets=["tag"]).facets["tag"]) == 65_536
    index.add({"id": "more", "tag": "one more"})
    with pytest.raises(InvalidRequest, match="65,536"):
        index.search("", facets=["tag"])


def test_index_name(local):
    for name in ("", "a" * 65, "a b", "a/b", "..", "é", "a\n"):
        with pytest.raises(InvalidRequest, match="1 to 64"):
            local.create_index(name)
    names = ["A", "a", "a-_9" * 16]
    for name in names:
        local.create_index(name)
    assert local.list_indexes() == names
