"""An index too plain to be wrong: it scores every document, every time, with dicts and loops.

It shares only `idf` and `gain` with the engine, so that scores can be compared bit for bit.
search/test_formulas.py holds those two against the published formulas.
"""

import copy
import operator
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache

from ostraca import Date, Keyword, Not, Number, Range, Text
from ostraca_core.scoring import formula_for, gain, idf
from reference_queries import Context, Group, Meaning, Words
from reference_text import SlowAnalyzer

_BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}


def _leaves(value, path=""):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, path)
    elif value is not None and value != "":
        yield path, value


def read_value(field, value):
    """A keyword, number or date as something that Python compares rightly."""
    if isinstance(field, Date):
        moment = datetime.fromisoformat(str(value))
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if isinstance(field, Keyword) or not isinstance(value, str):
        return value
    return int(value) if value.lstrip("+-").isdigit() else float(value)


class _Document:
    def __init__(self, given, fields, analyzer):
        self.given = given
        self.texts = []  # (field, terms) for each string.
        self.values = {}
        self.tfs = Counter()
        for path, value in _leaves({**given, "id": str(given["id"])}):
            readers = {name: each for name, each in fields.items() if (each.source or name) == path}
            if not fields and path != "id" and not isinstance(value, bool):
                readers = {path: Text() if isinstance(value, str) else Number()}
            for name, field in readers.items():
                if isinstance(field, Text):
                    self.texts.append((name, analyzer.terms(value)))
                    for term in self.texts[-1][1]:
                        self.tfs[term] += field.weight
                else:
                    self.values.setdefault(name, set()).add(read_value(field, value))
        self.length = sum(self.tfs.values())

    def tf(self, term):
        if term.prefix is None and not term.edits:
            return self.tfs[term.word]
        return sum(tf for word, tf in self.tfs.items() if term.covers(word))

    def holds(self, terms, field):
        """Whether the terms stand in a row in one string, of this field if there is one."""
        if len(terms) == 1 and field is None:
            return self.tf(terms[0]) > 0
        return all(map(self.tf, terms)) and any(
            all(term.covers(words[start + at]) for at, term in enumerate(terms))
            for name, words in self.texts
            if field in (None, name)
            for start in range(len(words) - len(terms) + 1)
        )


class Reference:
    """A query is a string of loose words without operators, or a tree from reference_queries."""

    def __init__(self, fields=None, analyzer="english"):
        self._fields = fields or {}
        self._analyzer = SlowAnalyzer(analyzer)
        self._docs = {}

    def __len__(self):
        return len(self._docs)

    def get(self, id):
        return self._docs[str(id)].given if str(id) in self._docs else None

    def add(self, docs, merge=False):
        docs = [docs] if isinstance(docs, Mapping) else list(docs)
        for doc in copy.deepcopy(docs):
            whole = {**(self.get(doc["id"]) or {}), **doc} if merge else doc
            self._docs[str(doc["id"])] = _Document(whole, self._fields, self._analyzer)
        return len(docs)

    def delete(self, ids=None, *, where=None):
        if ids is None:
            ids = [id for id, doc in self._docs.items() if self._passes(doc, where)]
        ids = [ids] if isinstance(ids, str | int) else ids
        return sum(self._docs.pop(str(id), None) is not None for id in ids)

    def search(
        self, query, *, limit=10, scorer="bm25", match="any", where=None, sort=None, offset=0
    ):
        """(id, score) pairs, best first. With `limit=None`, all of them."""
        meaning = self._meaning(query, match)
        score = self._scorer(meaning, str(scorer))
        hits = [
            (id, score(doc))
            for id, doc in sorted(self._docs.items())
            if self._passes(doc, where) and meaning.matches(doc)
        ]
        if not sort:
            hits.sort(key=lambda hit: -hit[1])
        for name in reversed([sort] if isinstance(sort, str) else sort or []):
            hits = self._sorted(hits, name.removeprefix("-"), descending=name.startswith("-"))
        return hits[offset:][:limit]

    def count(self, query="", **options):
        return len(self.search(query, limit=None, **options))

    def facet(self, field, ids):
        """(value, count) pairs over these documents: the most frequent first, then by value."""
        counts = Counter(value for id in ids for value in self._docs[id].values.get(field, ()))
        return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))

    def _meaning(self, query, match):
        if isinstance(query, str):
            query = Group([Words(piece) for piece in query.split()])
        if not query.children:
            return Meaning(lambda doc: True, [])
        for keep_common in (False, True):
            space = all if match == "all" else any
            meaning = query.meaning(Context(self._analyzer, space, keep_common))
            if meaning and any(scores for _, _, scores in meaning.terms):
                break
        return meaning or Meaning(lambda doc: False, [])

    def _scorer(self, meaning, scorer):
        docs = self._docs.values()
        formula = formula_for(scorer, len(docs), sum(doc.length for doc in docs))
        boosts = Counter()
        for term, boost, scores in meaning.terms:
            if scores:
                boosts[term] += boost
        weights = {
            term: boost * idf(formula.kind, len(docs), sum(doc.tf(term) > 0 for doc in docs))
            for term, boost in boosts.items()
        }
        heaviest_first = sorted(weights.items(), key=lambda pair: -pair[1])
        gain_of = cache(lambda tf, length: gain(formula, float(tf), float(length)))

        def score(doc):
            total = 0.0  # Not `sum`, which compensates for rounding.
            for term, weight in heaviest_first:
                if tf := doc.tf(term):
                    total += weight * gain_of(tf, doc.length)
            return total

        return score

    def _sorted(self, hits, field, descending):
        values = {id: self._docs[id].values.get(field) for id, _ in hits}
        pick = max if descending else min
        present = [hit for hit in hits if values[hit[0]]]
        present.sort(key=lambda hit: pick(values[hit[0]]), reverse=descending)
        return present + [hit for hit in hits if not values[hit[0]]]

    def _passes(self, doc, where):
        return all(self._holds(doc, name, entry) for name, entry in (where or {}).items())

    def _holds(self, doc, name, entry):
        field, values = self._fields.get(name), doc.values.get(name, ())
        if isinstance(entry, Not):
            return not self._holds(doc, name, entry.entry)
        if isinstance(entry, list):
            return any(self._holds(doc, name, each) for each in entry)
        if not isinstance(entry, Range):
            return read_value(field, entry) in values
        bounds = [(_BOUNDS[key], bound) for key, bound in vars(entry).items() if bound is not None]
        return any(
            all(compare(value, read_value(field, bound)) for compare, bound in bounds)
            for value in values
        )


def pairs(results):
    """The engine's hits in the form that `Reference.search` returns."""
    return [(hit.id, hit.score) for hit in results]
