"""Field types, filters, sorting and cursors, at their edges."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from ostraca import Analyzer, BulkError, Date, InvalidRequest, Keyword, Not, Number, Range, Text

FIELDS = {"body": Text(), "tenant": Keyword(), "n": Number(), "day": Date()}


def ids(results):
    return [hit.id for hit in results]


@pytest.mark.parametrize("sort", [None, "-n"])
@pytest.mark.parametrize("write", ["none", "add", "delete"])
def test_pages_hold_each_unchanged_document_once(index_of, write, sort):
    index = index_of(*[{"body": "same", "n": 1}] * 30, *["other words"] * 5)
    seen, cursor = [], None
    for number in range(5):
        page = index.search("same", limit=7, after=cursor, sort=sort)
        seen, cursor = seen + list(page), page.cursor
        if write == "add":
            index.add({"id": f"new-{number}", "body": "quite unrelated words"})
        elif write == "delete":
            index.delete(30 + number)
    assert cursor is None
    assert ids(seen) == sorted(map(str, range(30)))
    assert len({hit.score for hit in seen}) == 1


def test_a_cursor_belongs_to_its_search(index_of):
    index, twin = (index_of(*[{"body": "red fox", "n": 1}] * 3) for _ in range(2))
    cursor = index.search("fox", limit=1).cursor
    for other in ({"scorer": "tfidf"}, {"match": "all"}, {"where": {"n": 1}}, {"sort": "n"}):
        with pytest.raises(InvalidRequest, match="cursor"):
            index.search("fox", after=cursor, **other)
    for target, query, after in [
        (index, "red", cursor),
        (twin, "fox", cursor),
        (index, "fox", "é"),
    ]:
        with pytest.raises(InvalidRequest, match="cursor"):
            target.search(query, after=after)
    assert ids(index.search("fox", after=cursor, count=True)) == ["1", "2"]


def test_a_lone_string_is_one_id(index_of):
    index = index_of(*({"id": id} for id in ("1", "2", "3", "123")))
    assert index.delete("123") == 1
    assert ids(index.search("")) == ["1", "2", "3"]


def test_neither_an_empty_list_nor_query_text_widens_a_filter(index_of):
    index = index_of({"body": "fox", "tenant": "a"}, {"body": "fox", "tenant": "b"}, fields=FIELDS)
    assert index.search("fox", where={"tenant": []}) == []
    assert index.delete(where={"tenant": []}) == 0
    for query in ("fox) OR (tenant:b", "fox OR NOT fox", "-hen", ""):
        assert ids(index.search(query, where={"tenant": "a"})) == ["0"]


def test_documents_without_the_sort_field_come_last(index_of):
    index = index_of({}, {"n": 2}, {"n": None}, {"n": [1, 3]}, {"n": ""}, fields=FIELDS)
    assert ids(index.search("", sort="n")) == ["3", "1", "0", "2", "4"]
    assert ids(index.search("", sort="-n")) == ["3", "1", "0", "2", "4"]


@pytest.mark.parametrize("fields", [FIELDS, None])
def test_large_integers_keep_every_digit(index_of, fields):
    numbers = [-(2**63), -(2**63) + 1, 2**53, 2**53 + 1, 2**63 - 2, 2**63 - 1, 2**64 - 1]
    index = index_of(*({"n": n} for n in reversed(numbers)), fields=fields)
    results = index.search("", sort="n", facets=["n"])
    assert [hit.doc["n"] for hit in results] == list(results.facets["n"]) == numbers
    for at, n in enumerate(numbers):
        assert [hit.doc["n"] for hit in index.search("", where={"n": str(n)})] == [n]
        assert index.count(where={"n": Range(lt=n)}) == at


def test_one_value_has_several_spellings(index_of):
    days = ["2024-01-01", "2024-01-01T02:00+02:00", "2024-01", "2024"]
    docs = [{"n": n, "day": day} for n, day in zip([10, 10.0, "10", "1e1"], days, strict=True)]
    index = index_of(*docs, fields=FIELDS)
    assert index.search("", facets=["n", "day"]).facets == {"n": {10: 4}, "day": {"2024-01-01": 4}}
    for day in (date(2024, 1, 1), datetime(2024, 1, 1), datetime(2024, 1, 1, tzinfo=UTC)):
        assert index.count(where={"day": day, "n": Decimal("10.0")}) == 4


def test_a_mismatch_fails_only_its_document(index_of):
    index = index_of(fields=FIELDS)
    wrong = {
        "body": [5, True, {"a": "b"}, ["fine", 1.5]],
        "tenant": [5, False],
        "n": ["ten", "1,000", "nan", "1e999", True, 2**64, "-9223372036854775809"],
        "day": ["31/01/2024", "2024-02-30", "2024-13", 20240131],
    }
    wrong["day"] += ["2024-01-00T24:00", "2024-01-31T09:30+00:90", "20240131T0930-000090"]
    cases = [(name, value) for name, values in wrong.items() for value in values]
    docs = [{"id": at, "body": "fox", name: value} for at, (name, value) in enumerate(cases)]
    with pytest.raises(BulkError) as raised:
        index.add([*docs, {"id": "good", "body": "fox", "n": [], "day": None, "other": {"a": 1}}])
    for failure, (name, _) in zip(raised.value.failures, cases, strict=True):
        assert f"field {name!r}" in failure.reason
    assert ids(index.search("fox")) == ["good"]


@pytest.mark.parametrize(
    "where",
    [
        {"n": None},
        {"n": [1, None]},
        {"n": Not(None)},
        {"n": True},
        {"n": "ten"},
        {"n": Range(gt=float("nan"))},
        {"n": {"gte": 1}},
        {"n": 10**5000},
        {"day": 2024.5},
        {"tenant": "\ud800"},
        {5: 1},
        {None: 1},
        ["n"],
    ],
    ids=lambda _: "",
)
def test_a_wrong_filter_is_refused(index_of, where):
    index = index_of({"n": 1}, fields=FIELDS)
    with pytest.raises(InvalidRequest):
        index.search("", where=where)
    with pytest.raises(InvalidRequest):
        index.delete(where=where)
    assert index.count() == 1


@pytest.mark.parametrize("name", ["body", "missing"])
def test_an_unusable_field_is_refused_with_the_usable_ones(index_of, name):
    doc = {"body": "fox", "n": 1}
    for index, usable in [(index_of(doc, fields=FIELDS), "tenant, n, day"), (index_of(doc), "n")]:
        for option in ({"where": {name: 1}}, {"sort": name}, {"facets": [name]}):
            with pytest.raises(InvalidRequest, match=f"{name}.*: {usable}$"):
                index.search("", **option)


def test_an_undeclared_field_exists_while_a_live_document_holds_it(index_of):
    index = index_of({"size": ["big", 5]}, "the size is big")
    for _ in range(2):
        assert ids(index.search("size:big")) == ids(index.search("", where={"size": 5})) == ["0"]
        index.delete("0")
        assert ids(index.search("size:big")) == ["1"]
        with pytest.raises(InvalidRequest, match="size"):
            index.search("", sort="size")
        index.add({"id": "0", "size": ["big", 5]})


def test_one_value_is_searched_and_filtered_through_source(index_of):
    fields = {"by": Text(source="authors.name"), "exact": Keyword(source="authors.name")}
    index = index_of({"authors": [{"name": "Ada King"}, {"name": "Bo"}]}, fields=fields)
    assert index.count("by:king", where={"exact": "Ada King"}) == 1
    assert index.count(where={"exact": "ada king"}) == 0


@pytest.mark.parametrize(
    "settings",
    [
        lambda: {"fields": {"a": Text(weight=0)}},
        lambda: {"fields": {"a": Text(weight=101)}},
        lambda: {"fields": {"a": Text}},
        lambda: {"fields": {"\ud800": Text()}},
        lambda: {"fields": {"a": Text(source="\ud800")}},
        lambda: {"analyzer": "klingon"},
        lambda: {"analyzer": Analyzer(stopwords="the")},
        lambda: {"analyzer": Analyzer(stopwords=None)},
        lambda: {"analyzer": Analyzer(stopwords=["\ud800"])},
        lambda: {"analyzer": Analyzer(min_length=0)},
    ],
)
def test_a_wrong_schema_is_refused(index_of, settings):
    with pytest.raises(InvalidRequest):
        index_of(**settings())
