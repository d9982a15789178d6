"""What people type, and text that other engines get wrong."""

import pytest

from ostraca import Analyzer, Client, Unavailable
from ostraca_core.analysis import analyzer as analysis
from reference import pairs

TEXTS = {
    "note": "a note about foo and bar",
    "url": "see https://example.org/a",
    "tcp": "the TCP/IP stack",
    "fox": "one red fox",
    "monitor": 'a 27" monitor',
    "portland": "Portland, Oregon",
    "smith": "Anna Smith-Jones",
    "jones": "Jones met Smith",
    "sku": "part SKU-42",
    "c": "programming in C",
    "cpp": "programming in C++",
    "sharp": "programming in C#",
    "who": "The Who",
    "hamlet": "to be or not to be",
    "redis": "我们用redis做缓存",
    "work": "काम",
    "less": "कम",
    "izmir": "İzmir",
    "composed": "caf\u00e9",
    "decomposed": "cafe\u0301",
    "driver": "the driver's seat",
    "long": "x" * 40_000 + " hello",
    "wide": "ＦＵＬＬ ﬁnal Straße",
}
FOUND = {
    "note:": "note",
    "foo:bar": "note",
    "https://example.org/a": "url",
    "tcp/ip": "tcp",
    '"red fox': "fox",
    '27" monitor': "monitor",
    "fox { b": "fox",
    "a { b": "",
    "portland OR": "portland",
    ")(": "",
    "???": "",
    "smith-jones": "smith jones",
    "+smith-jones": "smith",
    "smith -anna": "jones",
    "smith - anna": "smith jones",
    "SKU-42": "sku",
    "c++": "cpp",
    "C#": "sharp",
    "c": "c",
    "the who": "who tcp driver",
    '"the who"': "who",
    "“red fox”": "fox",
    "„fox red“": "",
    '"to be or not to be"': "hamlet",
    "缓存": "redis",
    "缓": "redis",
    "redis": "redis",
    '"我们用redis做缓存"': "redis",
    "存缓": "",
    "काम": "work",
    "izmir": "izmir",
    "cafe": "composed decomposed",
    "cafe\u0301": "composed decomposed",
    "driver’s": "driver",
    "hello": "long",
    '"full final STRASSE"': "wide",
}


@pytest.fixture
def index(index_of):
    return index_of(*({"id": id, "body": text} for id, text in TEXTS.items()))


def test_each_query_finds_its_documents(index):
    found = {query: {hit.id for hit in index.search(query)} for query in FOUND}
    assert found == {query: set(ids.split()) for query, ids in FOUND.items()}


def test_the_closest_document_is_first(index):
    assert index.search("c++ programming")[0].id == "cpp"
    assert index.search("the who")[0].id == "who"


def test_without_operators_all_is_words(index):
    typed = index.search('-smith AND "fox red" body:(anna*)^3', operators=False)
    assert pairs(typed) == pairs(index.search("smith fox red body anna"))


@pytest.mark.parametrize("match", ["any", "all"])
@pytest.mark.parametrize("rest", ["anna", "anna OR fox", "anna AND met", "(-anna)", "anna-smith"])
def test_not_after_a_word_is_a_minus(index, rest, match):
    assert index.search(f"smith NOT {rest}", match=match) == index.search(
        f"smith -{rest}", match=match
    )


def test_a_phrase_stays_within_one_string(index_of):
    index = index_of({"title": "red", "body": "fox"}, {"body": ["red", "fox"]}, "red, fox")
    assert [hit.id for hit in index.search('"red fox"')] == ["2"]


def test_stopwords_and_short_words_do_not_count(index_of):
    index = index_of("The ox and a FOX", analyzer=Analyzer(stopwords=["THE", "and"], min_length=3))
    assert index.stats().words == 1
    assert index.search("the ox") == []
    assert len(index.search('"a fox"')) == 1


SENTENCES = {
    "english": ("The children were reading old letters.", "letter"),
    "french": ("L’homme qu'elle attendait a perdu ses clés à l'école.", "ecoles"),
    "german": ("Die Häuser an der Straße sind größer.", "Haus"),
    "russian": ("Ёжик читает новые книги.", "книга"),
    "arabic": ("قرأ الطالب الكتاب في المساء.", "كتاب"),
    "hindi": ("लड़के बाज़ार से किताबें लाए।", "किताब"),
    "chinese": ("小猫在花园里睡觉。", "花园"),
    "japanese": ("駅前でコーヒーを飲みました。", "ｺｰﾋｰ"),
}


@pytest.mark.parametrize("language", SENTENCES)
def test_a_sentence_is_found_by_its_own_words(index_of, language):
    sentence, variant = SENTENCES[language]
    unspaced = language in ("chinese", "japanese")
    words = list(sentence[:-1]) if unspaced else sentence.split()
    for analyzer in ("english", "plain", "plain" if unspaced else language):
        index = index_of(*(text for text, _ in SENTENCES.values()), analyzer=analyzer)
        for query in (sentence, f'"{sentence}"', *words, *map(str.upper, words)):
            assert sentence in [hit.doc["body"] for hit in index.search(query)], (analyzer, query)
    assert [hit.doc["body"] for hit in index.search(variant)] == [sentence]


@pytest.mark.parametrize("analyzer", ["english", "plain", "french"])
def test_an_elided_article_does_not_hide_its_word(index_of, analyzer):
    index = index_of("les droits de l’homme", "un homme", "dell'arte", "O'Hara", analyzer=analyzer)
    assert index.count("homme") == index.count("L'homme") == 2
    assert (index.count("arte"), index.count("o'hara"), index.count("hara")) == (1, 1, 0)


def test_another_analysis_version_is_refused_instead_of_missing_matches(tmp_path, monkeypatch):
    with Client.local(tmp_path) as client:
        client.create_index("old").add({"id": "1", "body": "fox"})
    monkeypatch.setattr(analysis, "_RULES_VERSION", "next")
    with Client.local(tmp_path) as client, pytest.raises(Unavailable, match="analysis version"):
        client.index("old").search("fox")
