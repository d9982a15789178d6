import json
from urllib.parse import quote, urlencode

import pytest

from ostraca import Not, Range
from ostraca_cli.hits import results_as_json
from web.helpers import BOOKS, HUGE, MARKUP, ODD_IDS

BOOKS_AT = "/api/indexes/books"
SEARCH = f"{BOOKS_AT}/search"


def as_json(results):
    return json.loads(json.dumps(results_as_json(results)))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"limit": 3, "offset": 2, "count": True},
        {"scorer": "tfidf", "docs": False},
        {"scorer": "bm25:k1=0.9,b=0.4", "explain": True, "snippets": True},
        {"match": "all", "limit": 30},
        {"operators": False, "limit": 30},
        {"sort": ["genre", "-year"], "facets": ["genre", "year", "added"]},
    ],
)
def test_get_and_post_answer_as_the_client_does(http, books, options):
    query = "desert moon -title:7"
    expected = as_json(books.search(query, **options))
    assert expected["hits"]
    assert http(SEARCH, {"q": query, **options}).json == expected
    assert http(f"{SEARCH}?{urlencode({'q': query, **options}, doseq=True)}").json == expected


@pytest.mark.parametrize(
    ("in_url", "in_body", "where"),
    [
        (["genre == saga "], {"genre": "saga"}, {"genre": "saga"}),
        (["year=1951", "year=1955"], {"year": [1951, 1955.0]}, {"year": [1951, 1955]}),
        (["genre!=saga"], {"genre": {"not": "saga"}}, {"genre": Not("saga")}),
        (
            ["year>1952", "year<=1970", "added<2020-01-09"],
            {"year": {"gt": 1952, "lte": 1970}, "added": {"lt": "2020-01-09"}},
            {"year": Range(gt=1952, lte=1970), "added": Range(lt="2020-01-09")},
        ),
    ],
)
def test_filters(http, books, in_url, in_body, where):
    expected = as_json(books.search("", where=where, count=True))
    assert 0 < expected["total"] < len(BOOKS)
    by_url = http(f"{SEARCH}?count&{urlencode({'where': in_url}, doseq=True)}").json
    assert by_url == http(SEARCH, {"where": in_body, "count": True}).json == expected


def test_a_cursor_visits_each_document_once(http):
    pages = [http(SEARCH).json]
    while cursor := pages[-1]["cursor"]:
        pages.append(http(f"{SEARCH}?after={cursor}").json)
    assert [hit["id"] for page in pages for hit in page["hits"]] == sorted(b["id"] for b in BOOKS)


@pytest.mark.parametrize("id", ODD_IDS)
def test_any_id_can_be_got(http, id):
    for rest in (f"/{quote(id)}", f"/{quote(id, safe='')}", f"?id={quote(id)}"):
        assert http(f"{BOOKS_AT}/docs{rest}").json == {"id": id, "body": "odd"}


def test_large_integers_keep_every_digit(http):
    for pretty in ("false", "true"):
        assert http(f"{SEARCH}?q=vixen&pretty={pretty}").json["hits"][0]["doc"]["n"] == HUGE
        assert http(f"{BOOKS_AT}/docs/{quote(MARKUP)}?pretty={pretty}").json["n"] == HUGE


def test_the_longest_query_works_and_a_longer_one_names_the_limit(http):
    longest = "vixen " + "…" * 21_843 + "?"
    assert len(longest.encode()) == 64 * 1024
    for ask in (lambda q: http(f"{SEARCH}?q={quote(q)}"), lambda q: http(SEARCH, {"q": q})):
        assert [hit["id"] for hit in ask(longest).json["hits"]] == [MARKUP]
        assert "64 KiB" in ask(longest + "?").json["message"]


def test_list_stats_and_status(http, books, library):
    assert http("/api/indexes").json == {"indexes": ["books", "empty"]}
    stats = http(BOOKS_AT).json
    assert (stats["documents"], stats["words"]) == (len(BOOKS), books.stats().words)
    assert stats["fields"]["title"] == {"type": "text", "source": "title", "weight": 2}
    assert stats["analyzer"]["language"] == "english"
    status = http("/api/status").json
    assert {s["address"]: s["pid"] for s in status["servers"]} == {
        shard.address: shard.process.pid for shard in library.shards
    }
    low, high = status["indexes"][0]["layout"]
    assert (low["first_hash"], high["last_hash"]) == ("0" * 16, "f" * 16)
    assert low["documents"] + high["documents"] == len(BOOKS)


MISTAKES = [
    (f"{SEARCH}?query=x", None, 400, "'query'; choose from after, allow_partial,"),
    (SEARCH, {"size": 1}, 400, "'size'; choose from"),
    ("/api/status?q=x", None, 400, "choose from pretty, timeout"),
    (f"{SEARCH}?q=a&q=b", None, 400, "twice"),
    (f"{SEARCH}?q=a", {"q": "b"}, 400, "both"),
    (f"{SEARCH}?limit=-1", None, 400, "limit is wrong"),
    (f"{SEARCH}?limit=ten", None, 400, "limit is wrong"),
    (f"{SEARCH}?limit={10**15}", None, 400, "10,000"),
    (f"{SEARCH}?timeout=nan", None, 400, "timeout is wrong"),
    (f"{SEARCH}?match=some", None, 400, '"any" or "all"'),
    (f"{SEARCH}?scorer=best", None, 400, "bm25"),
    (f"{SEARCH}?after=x", None, 400, "cursor"),
    (f"{SEARCH}?q=%FF", None, 400, "UTF-8"),
    (f"{SEARCH}?where=year", None, 400, "NAME=VALUE"),
    (f"{SEARCH}?where=year=soon", None, 400, "not a number"),
    (f"{SEARCH}?q={'x' * 270_000}", None, 400, "256 KiB"),
    (SEARCH, {"where": {"year": None}}, 400, "strings and numbers"),
    (SEARCH, {"where": {"year": {"from": 1}}}, 400, "gt, gte"),
    (SEARCH, {"q": "\ud800"}, 400, "JSON object"),
    (SEARCH, "[1]", 400, "JSON object"),
    (SEARCH, '{"where":' + "[" * 100_000, 400, "JSON object"),
    (SEARCH, " " * (5 << 20), 413, "4 MiB"),
    ("/api/indexes/none/search", None, 404, "'none'"),
    ("/api/indexes/a%20b", None, 400, "index name"),
    (f"{BOOKS_AT}/docs/none", None, 404, "no document 'none'"),
    (f"{BOOKS_AT}/docs/%FF", None, 400, "UTF-8"),
    (f"{BOOKS_AT}/docs/{'x' * 1025}", None, 400, "1,024 bytes"),
    (f"{BOOKS_AT}/docs", None, 400, "docs?id=ID"),
    ("/search", None, 404, "/api/indexes/{index}/search"),
    ("/../routes.py", None, 404, "no such route"),
    (f"{BOOKS_AT}/docs/a", {"id": "a"}, 405, "only reads"),
]


@pytest.mark.parametrize(("path", "body", "status", "cause"), MISTAKES, ids=range(len(MISTAKES)))
def test_a_mistake_is_named(http, path, body, status, cause):
    answer = http(path, body)
    assert answer.status == status
    assert cause in answer.json["message"]
