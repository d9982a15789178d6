"""Random query trees, filters, sorts, facets and pages against the reference."""

from random import Random
from typing import NamedTuple

import pytest

import generators
from generators import FIELDS, SCORERS, VALUES
from ostraca import Analyzer, Not
from reference import Reference, pairs, read_value
from reference_queries import Group

SCHEMAS = {
    "declared": {"fields": FIELDS},
    "undeclared": {},
    "plain": {"fields": FIELDS, "analyzer": "plain"},
    "stopwords": {"fields": FIELDS, "analyzer": Analyzer("english", ["the", "red"], min_length=2)},
}


class Duel(NamedTuple):
    rng: Random
    reference: Reference
    indexes: list
    text_fields: list
    value_fields: list

    def query(self):
        tree = generators.query_tree(self.rng, self.text_fields)
        options = {
            "scorer": self.rng.choice(SCORERS),
            "match": self.rng.choice(["any", "any", "all"]),
        }
        return tree, options


@pytest.fixture(params=SCHEMAS)
def duel(request, tiny, index_of):
    rng, schema = Random(request.node.name), SCHEMAS[request.param]
    reference, indexes = Reference(**schema), [index_of(shards=n, **schema) for n in (1, 3)]
    generators.write_history(rng, [reference, *indexes], 220)
    if schema:
        return Duel(rng, reference, indexes, ["title", "body", "note"], list(VALUES))
    return Duel(rng, reference, indexes, ["title", "body", "meta.note"], ["size", "meta.rank"])


def test_query_trees(duel):
    answered = 0
    for _ in range(250):
        tree, options = duel.query()
        expected = duel.reference.search(tree, limit=None, **options)
        answered += bool(expected)
        for index in duel.indexes:
            for limit in (duel.rng.choice([1, 3, 10]), 1000):
                found = index.search(tree.typed, limit=limit, docs=False, **options)
                assert pairs(found) == expected[:limit], (tree.typed, options, limit)
    assert answered > 125


def test_filters_sorts_facets_and_pages(duel):
    rng, reference = duel.rng, duel.reference
    for _ in range(60):
        tree, options = duel.query()
        tree = rng.choice([tree, tree, Group([])])
        options["where"] = generators.where(rng, duel.value_fields)
        options["sort"] = generators.sort(rng, duel.value_fields)
        expected = reference.search(tree, limit=None, **options)
        ids, facet = [id for id, _ in expected], rng.choice(duel.value_fields)
        offset, limit = rng.randint(0, 12), rng.choice([0, 1, 7, 50])
        for index in duel.indexes:
            case = (index, tree.typed, options)
            page = index.search(
                tree.typed, offset=offset, limit=limit, count=True, facets=[facet], **options
            )
            assert pairs(page) == expected[offset:][:limit], case
            assert [hit.doc for hit in page] == [reference.get(hit.id) for hit in page]
            assert page.total == len(expected), case
            counts = [(read_value(FIELDS[facet], v), n) for v, n in page.facets[facet].items()]
            assert counts == reference.facet(facet, ids), case

            paged, cursor = [], None
            while cursor or not paged:
                size = rng.choice([1, 2, 9, 60])
                page = index.search(tree.typed, limit=size, after=cursor, docs=False, **options)
                paged.append(pairs(page))
                cursor = page.cursor
            assert [hit for page in paged for hit in page] == expected, case
            assert paged[-1] or not expected, "the last page must not have a cursor"

            scan = index.scan(tree.typed, where=options["where"], match=options["match"])
            assert sorted(hit.id for hit in scan) == sorted(ids), case


def test_deleting_by_filter(duel):
    for _ in range(8):
        where = {"meta.rank": duel.rng.choice([1, 2]), "size": duel.rng.sample(VALUES["size"], 4)}
        where["size"] = duel.rng.choice([where["size"], Not(where["size"])])
        deleted = duel.reference.delete(where=where)
        for index in duel.indexes:
            assert index.delete(where=where) == deleted
            assert pairs(index.search("fox run")) == duel.reference.search("fox run")


def test_explanations_add_up_and_snippets_highlight_the_query(duel):
    explained = 0
    for _ in range(40):
        tree, options = duel.query()
        one, several = (
            index.search(tree.typed, explain=True, snippets=True, **options)
            for index in duel.indexes
        )
        for hit, twin in zip(several, one, strict=True):
            total = 0.0
            for term in hit.explanation.terms:
                total += term.score
            assert total == hit.score
            assert hit.explanation.documents == len(duel.reference)
            assert (hit.explanation.terms, hit.snippet) == (twin.explanation.terms, twin.snippet)
            assert bool(hit.snippet.highlights) == bool(hit.explanation.terms), tree.typed
            explained += total > 0
    assert explained > 50


def test_query_trees_and_filters_at_default_sizes(index_of):
    rng, reference, index = Random(1), Reference(FIELDS), index_of(fields=FIELDS)
    generators.write_history(rng, [reference, index], 4000)
    for _ in range(60):
        tree = generators.query_tree(rng, ["title", "body"])
        options = {"scorer": rng.choice(SCORERS), "where": generators.where(rng, list(VALUES))}
        found = index.search(tree.typed, **options)
        assert pairs(found) == reference.search(tree, **options), (tree.typed, options)
