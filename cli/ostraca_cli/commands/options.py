"""The arguments and options that several commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

from ostraca_cli.connection import access_from_environment
from ostraca_core.addresses import normalize_address, split_addresses
from ostraca_core.errors import InvalidRequest

if TYPE_CHECKING:
    from ostraca import Client
    from ostraca_core.schema import Schema

Name = Annotated[str, typer.Argument(metavar="NAME", help="The index.")]
Server = Annotated[
    str,
    typer.Option(
        envvar="OSTRACA_SERVER", metavar="ADDR", help="A coordinator, or several with commas."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Replace = Annotated[bool, typer.Option("--replace", help="Drop any index that has the name.")]
Shards = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Shards of the new index.", show_default="one a server"),
]
Replicas = Annotated[
    int | None,
    typer.Option(min=1, metavar="R", help="Copies of each shard.", show_default="the cluster's"),
]
Fields = Annotated[
    list[str] | None,
    typer.Option(
        "--field",
        metavar="NAME:TYPE",
        help="A text, keyword, number or date field, such as year:number or "
        "title:text:weight=2,source=book.title. Repeatable. Other keys are then only stored.",
    ),
]
AnalyzerName = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A language to stem in, or plain.", show_default="english"),
]
IdField = Annotated[
    str | None,
    typer.Option(metavar="KEY", help="The key that holds a record's id.", show_default="id, _id"),
]
Format = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="jsonl, json, csv, tsv, text, html or pdf.",
        show_default="by extension",
    ),
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="Such as cp1252.", show_default="detected")
]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="FILTER", help="genre=crime, genre!=crime or 'year>=1960'. Repeatable."),
]


def read_addresses(server: str) -> list[str]:
    try:
        return split_addresses(server) or [normalize_address(server)]
    except InvalidRequest as error:
        raise typer.BadParameter(str(error), param_hint="--server") from None


def connect(server: str) -> Client:
    from ostraca import Client

    return Client(read_addresses(server), **access_from_environment())


def declared_schema(fields: list[str] | None, analyzer: str | None) -> Schema:
    from ostraca_cli.syntax import parse_fields
    from ostraca_core.schema import Schema

    try:
        return Schema.declare(parse_fields(fields or ()), analyzer or "english")
    except InvalidRequest as error:
        raise typer.BadParameter(str(error)) from None


def check_scorer(scorer: str) -> None:
    from ostraca_core.scoring import parse_scorer

    try:
        parse_scorer(scorer)
    except InvalidRequest as error:
        raise typer.BadParameter(str(error), param_hint="--scorer") from None
