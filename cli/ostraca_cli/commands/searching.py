"""`search` and `find`, which take the same query and flags."""

import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from ostraca_cli.commands import options
from ostraca_cli.commands.options import Json, Name, Server, connect
from ostraca_cli.startup import hide_scipy
from ostraca_cli.terminal import print_json
from ostraca_core.addresses import DEFAULT_ADDRESS

if TYPE_CHECKING:
    from ostraca import Index, Results

_PANEL = "Search options"


def _flag(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel=_PANEL, **settings)


class QueryCommand(TyperCommand):
    """Takes `-word` as part of the query, while a mistyped `--option` is still refused."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.ignore_unknown_options = True
        as_typed = args[args.index("--") :] if "--" in args else []
        rest = super().parse_args(ctx, args)
        for word in ctx.params["query"] or ():
            if (re.match(r"--\w", word) or word == "-h") and word not in as_typed:
                ctx.fail(f"No such option: {word!r}")
        return rest


class Match(StrEnum):
    ANY = "any"
    ALL = "all"


@dataclass(kw_only=True)
class Search:
    query: Annotated[
        list[str], typer.Argument(metavar="QUERY", help="The words; '' matches everything.")
    ]
    scorer: Annotated[
        str,
        _flag(metavar="NAME", help="bm25:k1=0.9,b=0.4, tfidf, tfidf-unnormalized, tfidf-linear."),
    ] = "bm25"
    limit: Annotated[int, _flag(min=0, metavar="N", help="Hits to show.")] = 10
    offset: Annotated[int, _flag(min=0, metavar="N", help="Hits to pass over.")] = 0
    after: Annotated[
        str | None, _flag(metavar="CURSOR", help="Go on from the cursor that --json printed.")
    ] = None
    match: Annotated[Match, _flag(help="Whether a hit needs any word, or all.")] = Match.ANY
    no_operators: Annotated[bool, _flag("--no-operators", help="Take it all as words.")] = False
    where: options.Where = None
    sort: Annotated[
        list[str] | None, _flag(metavar="FIELD", help="year, or -year to descend. Repeatable.")
    ] = None
    facet: Annotated[
        list[str] | None, _flag(metavar="FIELD", help="Count matches by value. Repeatable.")
    ] = None
    count: Annotated[bool, _flag("--count", help="Count all the matches.")] = False
    explain: Annotated[bool, _flag("--explain", help="Show how each score adds up.")] = False
    no_snippets: Annotated[bool, _flag("--no-snippets", help="Leave snippets out.")] = False
    no_docs: Annotated[bool, _flag("--no-docs", help="Leave documents out of --json.")] = False
    allow_partial: Annotated[
        bool, _flag("--allow-partial", help="Answer without any shards that are down.")
    ] = False
    as_json: Json = False

    def __post_init__(self) -> None:
        from ostraca_cli.syntax import parse_where

        options.check_scorer(self.scorer)
        self._conditions = parse_where(self.where or ())

    def run(self, index: Index) -> Results:
        return index.search(
            " ".join(self.query),
            scorer=self.scorer,
            limit=self.limit,
            offset=self.offset,
            after=self.after,
            match=self.match.value,
            operators=not self.no_operators,
            where=self._conditions,
            sort=self.sort,
            facets=self.facet or (),
            count=self.count,
            explain=self.explain,
            snippets=not self.no_snippets,
            docs=self.as_json and not self.no_docs,
            allow_partial=self.allow_partial,
        )


def _takes_search(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `Search` in place of a command's first parameter."""
    _, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(Search).parameters

    @functools.wraps(command)
    def run(**given: Any) -> None:
        command(Search(**{name: given.pop(name) for name in shared}), **given)

    parameters = [*own, *shared.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


@_takes_search
def search(asked: Search, name: Name, server: Server = DEFAULT_ADDRESS) -> None:
    """Search an index, and print ranked hits."""
    from ostraca_cli.hits import print_results, results_as_json

    with connect(server) as client:
        results = asked.run(client.index(name))
    if asked.as_json:
        print_json(results_as_json(results))
    else:
        print_results(results, asked.offset + 1)


@_takes_search
def find(
    asked: Search,
    path: Annotated[
        str, typer.Argument(metavar="PATH", help="A folder, a file, or - for standard input.")
    ],
    fields: options.Fields = None,
    analyzer: options.AnalyzerName = None,
    id_field: options.IdField = None,
    format: options.Format = None,
    encoding: options.Encoding = None,
) -> None:
    """Search a folder or a file, with no server. A repeat run reads only what changed."""
    from ostraca_cli.find_cache import FindCache
    from ostraca_cli.hits import print_results, results_as_json
    from ostraca_cli.ingest import Reading

    hide_scipy()
    schema = options.declared_schema(fields, analyzer)
    cache = FindCache(path, schema, Reading(id_field, format, encoding))
    results, outcome = cache.search(asked.run)
    files = list(map(cache.untag, results))
    outcome.name_problems()
    if asked.as_json:
        page = results_as_json(results)
        for hit, file in zip(page["hits"], files, strict=True):
            hit["file"] = file
        print_json({**page, "files_read": outcome.files, **outcome.problems()})
    else:
        print_results(results, asked.offset + 1, files)
    raise typer.Exit(1 if outcome.bad_records else 0)
