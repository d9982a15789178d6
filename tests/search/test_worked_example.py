"""The example that docs/ranking.md works by hand, read from the page."""

import math
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "ranking.md"


def tables(heading):
    section = PAGE.read_text("utf-8").split(f"## {heading}")[1].split("\n## ")[0]
    return [
        [[cell.strip(" `") for cell in row.split("|")[1:-1]] for row in block.splitlines()[2:]]
        for block in section.split("\n\n")
        if block.startswith("|")
    ]


def test_a_cluster_gives_the_pages_numbers(index_of):
    documents, words, ranking = tables("TF-IDF by hand")
    index = index_of(*({"id": id, "text": text} for id, _, text, _ in documents), shards=2)

    for word, first, second, df, idf in words:
        term = index.term(word)
        assert (term.shard_dfs, term.df) == ([int(first), int(second)], int(df))
        assert f"{math.log(term.documents / term.df):.4f}" == idf

    hits = index.search("red fox", scorer="tfidf", explain=True)
    assert [(hit.id, f"{hit.score:.4f}") for hit in hits] == [(row[1], row[3]) for row in ranking]
    assert {hit.id: (hit.explanation.shard, hit.explanation.length) for hit in hits} == {
        id: (int(shard), int(length)) for id, shard, _, length in documents
    }
    for _, _, working, score in ranking:
        by_hand = eval(working, {"ln": math.log, "sqrt": math.sqrt})
        assert by_hand == pytest.approx(float(score), abs=1e-4)
