"""Each kind of search, as Ostraca and OpenSearch would each naturally be asked for it."""

from collections import Counter
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from ostraca import Range

COMBINED = "all"  # The peer's one field for title and text.
_PREFIX_LETTERS = 4


class Search(NamedTuple):
    text: str
    options: dict
    body: dict | None  # OpenSearch's request, if its mapping allows one.
    pages: int = 1


class Feature(NamedTuple):
    measure: str
    make: Callable[[list[str]], Search | None]  # From a query's words; None if they do not suit.
    # What the two sides should agree on: a key of the documents, or None for how many match.
    compared: str | None = "id"
    note: str = ""

    def searches(self, queries, excluding=()):
        """Distinct queries can make the same search, as when cut to a prefix."""
        made = filter(None, (self.make(query.split()) for query in queries))
        distinct = {search.text: search for search in made}
        for search in excluding:
            distinct.pop(search.text, None)
        return list(distinct.values())


def _match(words, kind="match", **more):
    return {kind: {COMBINED: {"query": " ".join(words), **more}}}


def _with(options, pages=1, **body):
    """Any of the words, with further options."""
    return lambda words: Search(" ".join(words), options, {"query": _match(words), **body}, pages)


def _filtered(where, condition):
    def make(words):
        query = {"bool": {"must": _match(words), "filter": condition}}
        return Search(" ".join(words), {"where": where}, {"query": query})

    return make


def _phrase(words):
    """Whole queries hardly ever occur as phrases, so this takes the first two words."""
    if len(words) < 2:
        return None
    return Search(f'"{words[0]} {words[1]}"', {}, {"query": _match(words[:2], "match_phrase")})


def _all_words(words):
    if len(words) < 2:
        return None
    return Search(" AND ".join(words), {}, {"query": _match(words, operator="and")})


def _boolean(words):
    if len(words) < 3:
        return None
    *wanted, unwanted = words
    query = {"bool": {"must": _match(wanted), "must_not": _match([unwanted])}}
    return Search(f"({' OR '.join(wanted)}) AND NOT {unwanted}", {}, {"query": query})


def _in_title(words):
    return Search(" ".join(f"title:{word}" for word in words), {}, None)


def _prefix(words):
    """As someone types: the last word is unfinished."""
    if len(words[-1]) < _PREFIX_LETTERS:
        return None
    typed = [*words[:-1], words[-1][:_PREFIX_LETTERS]]
    return Search(" ".join(typed) + "*", {}, {"query": _match(typed, "match_bool_prefix")})


def _fuzzy(words):
    """The longest word may be misspelt."""
    *others, longest = sorted(words, key=len)
    if len(longest) < 4:
        return None
    clauses = [{"fuzzy": {COMBINED: {"value": longest, "fuzziness": "AUTO:3,6"}}}]
    clauses += [_match(others)] if others else []
    return Search(" ".join([*others, longest + "~"]), {}, {"query": {"bool": {"should": clauses}}})


TOP_TEN = Feature("Top 10 with documents", _with({}))
_HIGHLIGHT = {
    "require_field_match": False,
    "fields": {"text": {"number_of_fragments": 1, "fragment_size": 240}},
}
_FACET = {"source": {"terms": {"field": "source", "size": 100}}}
_LENGTHS = {"gte": 20, "lt": 40}


def features(source):
    """`source` is the keyword to filter on."""
    by_source = _filtered({"source": source}, {"term": {"source": source}})
    by_length = _filtered({"words": Range(**_LENGTHS)}, {"range": {"words": _LENGTHS}})
    return {
        "phrase": Feature("Two-word phrase", _phrase),
        "and": Feature("All of the words", _all_words),
        "not": Feature("(a OR b) AND NOT c", _boolean),
        "field": Feature("Words in the title", _in_title, note="the peer has one combined field"),
        "keyword": Feature("Filtered by a keyword", by_source),
        "range": Feature("Filtered by a number range", by_length),
        "count": Feature("With an exact count", _with({"count": True}, track_total_hits=True)),
        "facets": Feature("With a keyword facet", _with({"facets": ["source"]}, aggs=_FACET)),
        "sort": Feature(
            "Sorted by a number",
            _with({"sort": "-words"}, sort=[{"words": "desc"}]),
            compared="words",
            note="by sort key, as ties break differently",
        ),
        "prefix": Feature(
            "Last word a prefix",
            _prefix,
            None,
            "by match count: the peer gives a prefix a constant score",
        ),
        "fuzzy": Feature(
            "Longest word fuzzy",
            _fuzzy,
            None,
            "by match count: the peer expands to 50 words at most",
        ),
        "snippets": Feature("With snippets", _with({"snippets": True}, highlight=_HIGHLIGHT)),
        "explain": Feature("With explanations", _with({"explain": True}, explain=True)),
        "cursor": Feature("Three pages by cursor", _with({}, pages=3, sort=["_score", "_doc"])),
        "top-1000": Feature("Top 1,000 with documents", _with({"limit": 1000}, size=1000)),
    }


def commonest_source(corpus):
    sample = islice(corpus.documents(), 10_000)
    return Counter(document["source"] for document in sample).most_common(1)[0][0]
