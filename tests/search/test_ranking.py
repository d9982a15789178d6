"""Pruned, sharded ranking against the exhaustive reference: the same ids, order and bits."""

import math
from random import Random

import pytest

from generators import FIELDS, SCORERS, word_query, write_history
from ostraca import Client
from processes import Cluster, eventually
from reference import Reference, pairs

SHARD_COUNTS = (1, 2, 3, 7)


def duel(client, seed, size, queries, shard_counts=SHARD_COUNTS, **schema):
    rng, reference = Random(seed), Reference(**schema)
    indexes = [client.create_index(f"on-{n}", shards=n, **schema) for n in shard_counts]
    write_history(rng, [reference, *indexes], size)
    for scorer in SCORERS:
        texts = [word_query(rng) for _ in range(queries)]
        ranked = [reference.search(text, scorer=scorer, limit=None) for text in texts]
        assert any(ranked)
        for index in indexes:
            for limit in (1, 3, 10, 100):
                found = index.search_many(texts, scorer=scorer, limit=limit, docs=False)
                for text, results, expected in zip(texts, found, ranked, strict=True):
                    assert pairs(results) == expected[:limit], (index, scorer, text, limit)
    return indexes


@pytest.mark.parametrize(
    ("seed", "schema"),
    [
        (1, {"fields": FIELDS}),
        (2, {"analyzer": "plain"}),
        (3, {"fields": FIELDS, "analyzer": "plain"}),
    ],
)
def test_tiny_blocks_and_windows_rank_as_the_reference(tiny, local, seed, schema):
    duel(local, seed, size=400, queries=20, **schema)


def test_default_sizes_rank_as_the_reference(local):
    duel(local, 4, size=5000, queries=8, shard_counts=(1, 3), fields=FIELDS)


def test_real_processes_rank_as_the_reference(tiny, tmp_path):
    with Cluster(tmp_path, 3) as cluster, Client(cluster.address) as client:
        duel(client, 5, size=300, queries=10, fields=FIELDS)


def test_search_many_equals_search(tiny, index_of):
    rng, index = Random(6), index_of(fields=FIELDS)
    write_history(rng, [index], 200)
    texts = ["", "???", '"the fox"', "qu* -red", *(word_query(rng) for _ in range(260))]
    options = {"limit": 4, "count": True, "facets": ["tag"]}
    for text, batched in zip(texts, index.search_many(texts, **options), strict=True):
        alone = index.search(text, **options)
        assert list(batched) == list(alone)
        assert (batched.total, batched.facets) == (alone.total, alone.facets)
        assert batched.cursor == alone.cursor


def test_shard_local_idf_would_rank_differently(index_of):
    index = index_of(*["probe"] * 40)
    homes = [[each.id for each in index.term("probe").postings if each.shard == n] for n in (0, 1)]
    # "oak" is the commoner word, but on the second shard it is the rarer.
    texts = [["oak"] * 9 + ["ash"], ["oak", "elm", "elm", "ash"]]
    shards = [
        [{"id": id, "body": text} for id, text in zip(ids, own, strict=False)]
        for ids, own in zip(homes, texts, strict=True)
    ]
    index.delete(map(str, range(40)))
    whole, local_hits = Reference(), []
    for docs in shards:
        part = Reference()
        for each in (index, whole, part):
            each.add(docs)
        local_hits += part.search("oak elm")

    assert pairs(index.search("oak elm")) == whole.search("oak elm")
    assert index.search("oak elm")[0].doc["body"] == "elm"
    assert index.get(max(local_hits, key=lambda hit: hit[1])[0])["body"] == "oak"


def test_seven_tiny_documents_rank_alike_on_one_shard_and_five(index_of):
    texts = ["red fox", "red fox", "fox", "red", "red red hen", "old grey fox", "hen"]
    one, five = (pairs(index_of(*texts, shards=n).search("red fox")) for n in (1, 5))
    assert one == five
    assert [id for id, _ in one] == ["0", "1", "2", "3", "4", "5"]


def test_overwritten_documents_leave_the_statistics_at_once(index_of):
    index = index_of("rare", "old", "old")
    index.add([{"id": "1", "body": "new"}, {"id": "2", "body": "new"}])
    (hit,) = index.search("rare", explain=True)
    assert hit.explanation.terms[0].idf == pytest.approx(0.9808, abs=1e-4)


def test_scores_do_not_depend_on_flushes_or_merges(tiny, index_of):
    rng = Random(7)
    docs = [{"id": str(n), "body": word_query(rng)} for n in range(60)]
    at_once, one_by_one = index_of(*docs, shards=1), index_of(shards=1)
    for doc in reversed(docs):
        one_by_one.add(doc)
    expected = pairs(at_once.search("fox red run", limit=60))
    assert pairs(one_by_one.search("fox red run", limit=60)) == expected
    eventually(lambda: one_by_one.stats().shards[0].segments < 10)
    assert pairs(one_by_one.search("fox red run", limit=60)) == expected


@pytest.mark.parametrize("scorer", SCORERS, ids=str)
def test_a_shard_of_short_documents_beside_one_of_long(index_of, scorer):
    rng, index, reference = Random(8), index_of(*["probe"] * 400), Reference()
    docs = [
        {
            "id": id,
            "body": "fox " * rng.randint(0, 4 + 30 * shard)
            + "hen " * rng.randint(0, 2)
            + "pad " * rng.randint(0, 3 + 300 * shard),
        }
        for id, _, shard in index.term("probe").postings
    ]
    index.add(docs)
    reference.add(docs)
    for query in ("fox", "fox hen"):
        assert pairs(index.search(query, scorer=scorer)) == reference.search(query, scorer=scorer)


def test_the_one_document_with_a_rare_word_wins(index_of):
    index = index_of(*["common"] * 500, "common rare", *["common"] * 200)
    assert [hit.id for hit in index.search("common rare", limit=1)] == ["500"]


@pytest.mark.parametrize("scorer", SCORERS[:4])
def test_empty_indexes_documents_and_shards(index_of, scorer):
    assert index_of().search("fox", scorer=scorer) == []
    blank = index_of("", "?!", {})
    assert blank.search("fox", scorer=scorer) == []
    assert pairs(blank.search("", scorer=scorer)) == [("0", 0.0), ("1", 0.0), ("2", 0.0)]
    (hit,) = index_of("fox", shards=4).search("fox", scorer=scorer)
    assert hit.score == pytest.approx(math.log(4 / 3) / 2.2 if scorer == "bm25" else 0.0)


@pytest.mark.parametrize("query", ["gard*", "garden~"])
def test_an_expansion_that_differs_by_shard_scores_as_on_one(index_of, query):
    texts = ["garden", "gardenia gardenia", "warden", "garde garden", "harden it", "guard", "gard"]
    one, five = (pairs(index_of(*texts, shards=n).search(query)) for n in (1, 5))
    assert one == five
    assert len(one) >= 4


def test_equal_weights_are_added_as_first_typed(index_of):
    (hit,) = index_of("ash elm oak", "other").search("oak +elm (ash -yew) oak^0", explain=True)
    assert [term.term for term in hit.explanation.terms] == ["oak", "elm", "ash"]


def test_equal_scores_are_ordered_by_code_point(index_of):
    ids = ["\0", "\n", "10", "9", "A", "a", "a\0", "a\0\0", "a" * 8, "a" * 9, "é", "\uffff", "🙂"]
    index = index_of(*({"id": id, "body": "same"} for id in reversed(ids)))
    cursor = None
    for id in ids:
        page = index.search("same", limit=1, after=cursor)
        assert [hit.id for hit in page] == [id]
        cursor = page.cursor
