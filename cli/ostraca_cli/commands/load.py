"""`loadtest` and `generate`."""

import contextlib
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from ostraca_cli.commands.options import Json, Name, Server, check_scorer, connect
from ostraca_cli.progress import progress_bar
from ostraca_cli.terminal import print_json, warn
from ostraca_core import limits
from ostraca_core.addresses import DEFAULT_ADDRESS

_DEFAULT_CONCURRENCY, _DEFAULT_RAMP_START = "32", "100"
_MOST_IN_FLIGHT = 100_000
_HIGHEST_RATE = 10_000_000
_DAY_SECONDS = 86_400
_INTERRUPTED = 130

Seed = Annotated[int, typer.Option(min=0, metavar="N", help="The same seed repeats the choices.")]


def _number(metavar: str, least: float, most: float, help: str) -> Any:
    return typer.Option(metavar=metavar, min=least, max=most, help=help)


def loadtest(
    name: Name,
    queries: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="One a line, or JSON Lines.", show_default="sampled from the index"
        ),
    ] = None,
    concurrency: Annotated[
        str | None,
        typer.Option(
            metavar="N,...",
            help="Keep N requests in flight. A list runs a step for each.",
            show_default=_DEFAULT_CONCURRENCY,
        ),
    ] = None,
    rate: Annotated[
        str | None,
        typer.Option(metavar="N,...", help="Send N requests a second, answered or not."),
    ] = None,
    ramp: Annotated[
        bool, typer.Option("--ramp", help="Find the highest rate within --p99, from --rate or 100.")
    ] = False,
    duration: Annotated[float, _number("SECONDS", 0.1, _DAY_SECONDS, "Of each step.")] = 10,
    warmup: Annotated[float, _number("SECONDS", 0, _DAY_SECONDS, "Unmeasured load first.")] = 2,
    p99: Annotated[float | None, _number("MS", 0.001, 1e7, "Goal: the searches' p99.")] = None,
    min_throughput: Annotated[
        float | None, _number("N", 0, _HIGHEST_RATE, "Goal: answers a second, in the best step.")
    ] = None,
    max_errors: Annotated[float, _number("PERCENT", 0, 100, "Goal: requests that may fail.")] = 0,
    writes: Annotated[
        float, _number("PERCENT", 0, 99, "Requests that add a document to a scratch index.")
    ] = 0,
    processes: Annotated[int, _number("N", 1, 64, "Driver processes that share the load.")] = 1,
    timeout: Annotated[float, _number("SECONDS", 0.01, 3600, "For each request.")] = 5,
    max_in_flight: Annotated[
        int, _number("N", 1, _MOST_IN_FLIGHT, "At a rate, drop arrivals beyond this many.")
    ] = 10_000,
    scorer: Annotated[str, typer.Option(metavar="NAME", help="As for search.")] = "bm25",
    limit: Annotated[int, _number("N", 0, limits.RESULT_WINDOW, "Hits for each search.")] = 10,
    operators: Annotated[bool, typer.Option(help="Obey the query syntax in --queries.")] = True,
    seed: Seed = 0,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write a report with plots.")
    ] = None,
    server: Server = DEFAULT_ADDRESS,
    as_json: Json = False,
) -> None:
    """Measure throughput and latency under load. Exits 1 if a goal is missed."""
    from ostraca_cli.loadtest import html_report, summary
    from ostraca_cli.loadtest.plan import Goal, Load, Plan
    from ostraca_cli.loadtest.run import run_load_test

    check_scorer(scorer)
    if rate is not None or ramp:
        _require(concurrency is None, "--concurrency cannot go with --rate or --ramp")
        rates = _DEFAULT_RAMP_START if rate is None else rate
        loads = [Load(rate=each) for each in _loads("--rate", rates, float, _HIGHEST_RATE)]
    else:
        callers = _DEFAULT_CONCURRENCY if concurrency is None else concurrency
        loads = [Load(each) for each in _loads("--concurrency", callers, int, _MOST_IN_FLIGHT)]
    _require(not ramp or p99 is not None, "--ramp needs a goal, such as --p99 50")
    _require(not ramp or len(loads) == 1, "--ramp starts from one --rate, not a list")
    _require(max_in_flight >= processes, "--max-in-flight must be at least --processes")
    if html:
        _require(os.access(html if html.exists() else html.parent, os.W_OK), f"cannot write {html}")
        _require(not _same_file(html, queries), "--html would overwrite the --queries file")
    plan = Plan(
        server=server,
        index=name,
        query_file=queries,
        loads=loads,
        ramp=ramp,
        goal=Goal(p99, min_throughput, max_errors),
        seconds=duration,
        warmup_seconds=warmup,
        timeout_seconds=timeout,
        max_in_flight=max_in_flight,
        write_percent=writes,
        processes=processes,
        scorer=scorer,
        limit=limit,
        operators=operators,
        seed=seed,
    )
    with connect(server) as client:
        outcome = run_load_test(plan, client)
    if as_json:
        print_json(summary.as_json(outcome))
    else:
        summary.print_outcome(outcome)
    for warning in outcome.warnings:
        warn(f"warning: {warning}")
    if html:
        html.write_text(html_report.render(outcome), encoding="utf-8")
    if outcome.missed:
        raise typer.Exit(_INTERRUPTED if outcome.interrupted else 1)


def generate(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="Where to write; - is standard output.")
    ] = "-",
    count: Annotated[int, typer.Option(min=1, metavar="N", help="Documents.")] = 10_000,
    words: Annotated[int, _number("N", 1, 500_000, "The mean length of a text.")] = 30,
    vocabulary: Annotated[int, _number("N", 1, 20_000_000, "Words to draw from.")] = 1_000_000,
    seed: Seed = 0,
    queries: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write queries that have hits.")
    ] = None,
    query_count: Annotated[int, typer.Option(min=1, metavar="N", help="For --queries.")] = 10_000,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite existing files.")] = False,
) -> None:
    """Write a made-up corpus of any size as JSON Lines, with words that follow Zipf's law."""
    from ostraca_cli.loadtest.corpus import Corpus

    path = None if file == "-" else Path(file)
    _require(not (path and _same_file(path, queries)), "--queries needs a file of its own")
    for each in filter(None, (path, queries)):
        _require(replace or not each.is_file(), f"{each} exists; overwrite it with --replace")
    corpus, done = Corpus(count, words, vocabulary, seed), 0
    with contextlib.ExitStack() as stack:
        output = stack.enter_context(path.open("wb")) if path else sys.stdout.buffer
        if queries:
            with queries.open("w", encoding="utf-8") as query_file:
                query_file.writelines(f"{query}\n" for query in corpus.queries(query_count))
        # In a pipeline, the terminal belongs to whatever reads the documents.
        advance = stack.enter_context(progress_bar("Generating", count)) if path else None
        for lines in corpus.chunks():
            output.write(b"".join(lines))
            done += len(lines)
            if advance:
                advance(done, done)
        output.flush()


def _require(condition: bool, complaint: str) -> None:
    if not condition:
        raise typer.BadParameter(complaint)


def _same_file(path: Path, other: str | Path | None) -> bool:
    return other is not None and os.path.realpath(path) == os.path.realpath(other)


def _loads(option: str, text: str, kind: type, most: int) -> list[Any]:
    with contextlib.suppress(ValueError):
        values = [kind(each) for each in text.split(",")]
        if all(0.01 <= value <= most for value in values):
            return values
    raise typer.BadParameter(
        f"expected positive numbers up to {most}, such as 8 or 1,8,64, not {text!r}",
        param_hint=option,
    )
