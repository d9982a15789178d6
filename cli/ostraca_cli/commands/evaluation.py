"""`evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from ostraca_cli.commands.options import Json, Name, Server, check_scorer, connect
from ostraca_cli.terminal import print_json, print_table, warn
from ostraca_core import limits
from ostraca_core.addresses import DEFAULT_ADDRESS
from ostraca_core.errors import InvalidRequest


def evaluate(
    name: Name,
    queries: Annotated[
        str,
        typer.Option(metavar="FILE", help="BEIR's queries.jsonl, TREC topics, or ID TEXT lines."),
    ],
    qrels: Annotated[str, typer.Option(metavar="FILE", help="BEIR or TREC judgments.")],
    scorer: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Repeat it to compare scorers.", show_default="bm25"),
    ] = None,
    depth: Annotated[
        int, typer.Option(min=100, max=limits.RESULT_WINDOW, help="Hits to rank for each query.")
    ] = 1000,
    run: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a TREC run; with several scorers, FILE.SCORER."),
    ] = None,
    server: Server = DEFAULT_ADDRESS,
    as_json: Json = False,
) -> None:
    """Measure relevance against judgments: nDCG@10, MAP, MRR and recall."""
    from ostraca_cli import relevance
    from ostraca_cli.judgments import read_judgments, read_queries

    scorers = list(dict.fromkeys(scorer or ["bm25"]))
    for each in scorers:
        check_scorer(each)
    if run and run.resolve() in (Path(queries).resolve(), Path(qrels).resolve()):
        raise typer.BadParameter("it would overwrite an input", param_hint="--run")
    if run and not run.parent.is_dir():
        raise InvalidRequest(f"the folder {run.parent} does not exist")
    texts, all_judgments = read_queries(queries), read_judgments(qrels)
    judgments = {query: grades for query, grades in all_judgments.items() if query in texts}
    if not judgments:
        raise InvalidRequest(
            f"no query in {queries} has judgments in {qrels}: the first query id is "
            f"{next(iter(texts))!r} in one and {next(iter(all_judgments))!r} in the other"
        )
    if absent := [query for query in all_judgments if query not in texts]:
        warn(
            f"warning: {queries} lacks {len(absent):,} of the judged queries, "
            f"such as {absent[0]!r}; the means leave them out"
        )
    asked = texts if run else {query: texts[query] for query in judgments}
    scores = {}
    with connect(server) as client:
        for each in scorers:
            ranked = relevance.rank(client.index(name), asked, each, depth)
            scores[each] = relevance.measure(judgments, ranked)
            if run:
                relevance.write_run(Path(f"{run}.{each}") if scorers[1:] else run, ranked, each)
    if not any(each["MRR"] for each in scores.values()):
        warn("warning: no hit is judged relevant; do the index and the judgments use the same ids?")
    if as_json:
        print_json({"index": name, "queries": len(judgments), "scorers": scores})
    else:
        rows = ((each, len(judgments), *values.values()) for each, values in scores.items())
        print_table(["scorer", "queries", *relevance.MEASURES], rows)
