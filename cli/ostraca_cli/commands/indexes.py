"""`create`, `drop` and `rename`."""

from typing import Annotated

import typer

from ostraca_cli.commands import options
from ostraca_cli.commands.options import Json, Name, Server, connect
from ostraca_cli.terminal import report
from ostraca_core.addresses import DEFAULT_ADDRESS


def create(
    name: Name,
    fields: options.Fields = None,
    analyzer: options.AnalyzerName = None,
    shards: options.Shards = None,
    replicas: options.Replicas = None,
    server: Server = DEFAULT_ADDRESS,
    as_json: Json = False,
) -> None:
    """Create an empty index."""
    schema = options.declared_schema(fields, analyzer)
    with connect(server) as client:
        client.create_index(
            name, fields=schema.fields, analyzer=schema.analyzer, shards=shards, replicas=replicas
        )
    report(as_json, f"Created {name}", created=name)


def drop(name: Name, server: Server = DEFAULT_ADDRESS, as_json: Json = False) -> None:
    """Delete an index and all its documents."""
    with connect(server) as client:
        client.drop_index(name)
    report(as_json, f"Dropped {name}", dropped=name)


def rename(
    old: Annotated[str, typer.Argument(metavar="OLD")],
    new: Annotated[str, typer.Argument(metavar="NEW")],
    replace: options.Replace = False,
    server: Server = DEFAULT_ADDRESS,
    as_json: Json = False,
) -> None:
    """Rename an index in one step."""
    with connect(server) as client:
        client.rename_index(old, new, replace=replace)
    report(as_json, f"Renamed {old} to {new}", renamed=old, to=new)
