"""Shows a page of hits, to a person or as JSON."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import typer

from ostraca import Explanation, Hit, Results, Snippet
from ostraca_cli.terminal import as_text, counted, print_table, say, warn

_INDENT = " " * 5
_SPACES = re.compile(r"\s+")


def results_as_json(results: Results) -> dict[str, Any]:
    return {
        "hits": list(map(_hit_as_json, results)),
        "total": results.total,
        "facets": results.facets,
        "cursor": results.cursor,
        "failed_shards": results.failed_shards,
    }


def _hit_as_json(hit: Hit) -> dict[str, Any]:
    parts = {
        "id": hit.id,
        "score": hit.score,
        "snippet": hit.snippet and asdict(hit.snippet),
        "explanation": hit.explanation and asdict(hit.explanation),
        "doc": hit.doc,
    }
    return {name: part for name, part in parts.items() if part is not None}


def print_results(results: Results, first_rank: int, files: Sequence[str] = ()) -> None:
    """With `files`, each hit whose id does not tell its file names it."""
    for at, hit in enumerate(results):
        line = f"{first_rank + at:>3}. {hit.score:.4f}  {typer.style(as_text(hit.id), bold=True)}"
        if files and not f"{hit.id}/".startswith(f"{files[at]}/"):
            line += f"  (in {as_text(files[at])})"
        typer.echo(line)
        if hit.snippet and hit.snippet.text.strip():
            typer.echo(_INDENT + _highlighted(hit.snippet))
        if hit.explanation:
            _print_explanation(hit.explanation)
    if results.total is not None:
        say(f"{counted(results.total, 'matching document')}")
    elif not results:
        warn("no hits" if first_rank == 1 else "no hits on this page")
    for field, counts in results.facets.items():
        say("")
        print_table([as_text(field), "documents"], ((str(v), n) for v, n in counts.items()))
    if results.failed_shards:
        warn(f"partial results, without shard {', '.join(map(str, results.failed_shards))}")


def _highlighted(snippet: Snippet) -> str:
    edges = [0, *(edge for pair in snippet.highlights for edge in pair), len(snippet.text)]
    pieces = []
    for number in range(len(edges) - 1):
        text = as_text(_SPACES.sub(" ", snippet.text[edges[number] : edges[number + 1]]))
        pieces.append(typer.style(text, fg="yellow", bold=True) if number % 2 else text)
    return "".join(pieces).strip()


def _print_explanation(why: Explanation) -> None:
    say(
        f"{_INDENT}N {why.documents:,}, len {why.length:,}, "
        f"avg {why.average_length:.2f}, shard {why.shard}"
    )
    rows = [(t.term, t.tf, t.df, t.idf, t.boost, t.score) for t in why.terms]
    print_table(["term", "tf", "df", "idf", "boost", "score"], rows, _INDENT)
