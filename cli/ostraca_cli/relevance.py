"""Scores rankings against relevance judgments, and writes them as TREC run files."""

import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from ostraca import Index
from ostraca_core.errors import InvalidRequest

MEASURES = ("nDCG@10", "MAP", "MRR", "Recall@100")

type Run = dict[str, dict[str, float]]  # For each query's id, its hits' scores, best first.


def rank(index: Index, queries: Mapping[str, str], scorer: str, depth: int) -> Run:
    # A blank query would match every document, and be credited with whichever came first.
    asked = {id: text for id, text in queries.items() if text.strip()}
    pages = index.search_many(
        asked.values(), scorer=scorer, limit=depth, operators=False, docs=False
    )
    return {id: {hit.id: hit.score for hit in page} for id, page in zip(asked, pages, strict=True)}


def measure(judgments: dict[str, dict[str, int]], run: Run) -> dict[str, float]:
    """The mean over every judged query, so one without hits counts as 0."""
    try:
        from ir_measures import AP, RR, R, iter_calc, nDCG
    except ImportError:
        raise InvalidRequest("evaluate needs an extra: pip install 'ostraca[evaluate]'") from None
    measures = dict(zip(MEASURES, (nDCG @ 10, AP, RR, R @ 100), strict=True))
    answered = {query: hits for query, hits in run.items() if hits and query in judgments}
    sums = dict.fromkeys(measures.values(), 0.0)
    for metric in iter_calc(list(sums), judgments, answered):
        sums[metric.measure] += metric.value
    return {name: sums[each] / len(judgments) for name, each in measures.items()}


def write_run(path: Path, run: Run, scorer: str) -> None:
    with path.open("w", encoding="utf-8") as file:
        for query, hits in run.items():
            for place, (id, score) in enumerate(hits.items(), 1):
                file.write(f"{_word(query)} Q0 {_word(id)} {place} {score!r} {_word(scorer)}\n")


def _word(text: str) -> str:
    return re.sub(r"\s", lambda space: quote(space[0]), text)
