import pytest

from ostraca import Keyword, Text


def marked(snippet):
    return [snippet.text[start:end] for start, end in snippet.highlights]


@pytest.mark.parametrize("padding", ["", "ünrelated 🙂 filler, " * 40], ids=["short", "long"])
@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        ("🙂 Größe İzmir fox", "fox", ["fox"]),
        ("🙂 Größe İzmir fox", "grosse izmir", ["Größe", "İzmir"]),
        ("She runs; he was Running.", "run", ["runs", "Running"]),
        ("cafe\u0301 or ＣＡＦＥ", "café", ["cafe\u0301", "ＣＡＦＥ"]),
        ("我们用redis做缓存服务", "缓存服务", ["缓存服务"]),
        ("我们用redis做缓存", "redis 我", ["我", "redis"]),
        ("Quickly, quicksand, quit", "quic*", ["Quickly", "quicksand"]),
        ("a quick quack", "quikc~", ["quick"]),
        ("the fox and the hen", '"the fox"', ["the", "fox", "the"]),
        ("the fox and the hen", "the fox", ["fox"]),
        ("the fox and the hen", "fox -(hen AND owl)", ["fox"]),
        ("w" * 255, "w" * 255, ["w" * 255]),
        ("<b>fox</b> \x1b[31m", "fox", ["fox"]),
    ],
)
def test_highlights_slice_out_the_matches(index_of, padding, text, query, expected):
    body = f"{padding} {text} {padding}"
    (hit,) = index_of(body).search(query, snippets=True)
    assert marked(hit.snippet) == expected
    assert hit.snippet.text in body


def test_the_best_passage_of_a_very_long_document(index_of):
    filler = "nothing to see here, " * 50_000
    (hit,) = index_of(f"red red red {filler} fox {filler} a red fox ran {filler}").search(
        "red fox", snippets=True, docs=False
    )
    assert "a red fox ran" in hit.snippet.text
    assert marked(hit.snippet) == ["red", "fox"]
    assert len(hit.snippet.text) <= 240


def test_the_snippet_is_of_the_text_that_matches(index_of):
    fields = {"title": Text(), "body": Text(), "tag": Keyword()}
    doc = {"tag": "fox", "stored": "fox", "title": "Hens", "body": ["An owl", "A fox"]}
    index = index_of(doc, {"tag": "bare"}, fields=fields)
    snippet = index.search("fox", snippets=True)[0].snippet
    assert (snippet.field, snippet.text, snippet.highlights) == ("body", "A fox", [(2, 5)])
    assert [hit.snippet.text for hit in index.search("", snippets=True)] == ["An owl", ""]


@pytest.mark.parametrize("body", ["🙂" * 500 + "a", "!" * 500, "é" * 500, "字" * 500])
def test_without_a_match_the_snippet_is_the_beginning(index_of, body):
    (hit,) = index_of(body).search("", snippets=True)
    assert hit.snippet.text
    assert body.startswith(hit.snippet.text)
    assert hit.snippet.highlights == []
