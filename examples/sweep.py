"""Which k1 and b suit a judged collection? It needs no server, but `pip install ir-measures`.

python examples/sweep.py FOLDER

FOLDER has BEIR's corpus.jsonl, queries.jsonl and qrels.tsv (there, one of the files in qrels/).
"""

import csv
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import ir_measures

from ostraca import BM25, Client, Index, Text

GRID = [BM25(k1, b) for k1 in (0.6, 0.9, 1.2, 1.6, 2.0) for b in (0.0, 0.4, 0.75, 1.0)]
DEFAULT = BM25()

Judgments = dict[str, dict[str, int]]


def read_records(path: Path) -> Iterator[dict]:
    with path.open(encoding="utf-8") as lines:
        for line in filter(str.strip, lines):
            record = json.loads(line)
            yield record | {"id": str(record["_id"])}


def read_judgments(path: Path) -> Judgments:
    judgments: Judgments = {}
    with path.open(encoding="utf-8") as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            judgments.setdefault(row["query-id"], {})[row["corpus-id"]] = int(row["score"])
    return judgments


def ndcg(index: Index, queries: dict[str, str], judgments: Judgments, scorer: BM25) -> list[float]:
    """Each query's nDCG@10. The scorer is an option of the search, so nothing is indexed again."""
    pages = index.search_many(queries.values(), scorer=scorer, operators=False, docs=False)
    run = {id: {hit.id: hit.score for hit in page} for id, page in zip(queries, pages, strict=True)}
    measured = ir_measures.iter_calc([ir_measures.nDCG @ 10], judgments, run)
    values = {each.query_id: each.value for each in measured}
    return [values.get(id, 0.0) for id in queries]


def main(folder: Path) -> None:
    judgments = read_judgments(folder / "qrels.tsv")
    asked = read_records(folder / "queries.jsonl")
    queries = {each["id"]: each["text"] for each in asked if each["id"] in judgments}
    with Client.local() as client:
        index = client.create_index("study", fields={"title": Text(), "text": Text()})
        index.add(read_records(folder / "corpus.jsonl"))
        scores = {scorer: ndcg(index, queries, judgments, scorer) for scorer in GRID}

    print(f"  k1     b  nDCG@10 over {len(queries)} queries")
    for scorer, values in scores.items():
        print(f"{scorer.k1:4.1f}  {scorer.b:4.2f}  {mean(values):.4f}")
    # The best of a grid flatters itself, so choose on half of the queries and test on the rest.
    best = max(GRID, key=lambda scorer: mean(scores[scorer][::2]))
    print(
        f"Chosen on half of the queries: k1={best.k1}, b={best.b}. On the other half it scores "
        f"{mean(scores[best][1::2]):.4f}, and the default {mean(scores[DEFAULT][1::2]):.4f}."
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
