"""`index`, `get` and `delete`."""

import contextlib
import time
from typing import TYPE_CHECKING, Annotated

import typer

from ostraca_cli.commands import options
from ostraca_cli.commands.options import Json, Name, Server, connect
from ostraca_cli.terminal import counted, print_json, report
from ostraca_core.addresses import DEFAULT_ADDRESS
from ostraca_core.errors import AlreadyExists, InvalidRequest, NotFound

if TYPE_CHECKING:
    from ostraca import Client, IndexStats
    from ostraca_core.schema import Schema


def index(
    name: Name,
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH", help="Files, folders, or - for standard input."),
    ],
    fields: options.Fields = None,
    analyzer: options.AnalyzerName = None,
    shards: options.Shards = None,
    replicas: options.Replicas = None,
    id_field: options.IdField = None,
    format: options.Format = None,
    encoding: options.Encoding = None,
    merge: Annotated[
        bool, typer.Option("--merge", help="Replace only the keys that each record has.")
    ] = False,
    server: Server = DEFAULT_ADDRESS,
    as_json: Json = False,
) -> None:
    """Add files or their records to an index, which is created if needed."""
    from ostraca_cli.ingest import Reading, UnseenFields, find_sources, ingest

    started = time.monotonic()
    schema = options.declared_schema(fields, analyzer)
    reading = Reading(id_field, format, encoding)
    sources, passed_over = find_sources(paths)
    with connect(server) as client:
        target = client.index(name)
        if name not in client.list_indexes():
            with contextlib.suppress(AlreadyExists):  # Another `index` came first.
                client.create_index(
                    name,
                    fields=schema.fields,
                    analyzer=schema.analyzer,
                    shards=shards,
                    replicas=replicas,
                )
        existing = target.stats()
        if conflict := _conflict(existing, schema, analyzer, shards):
            raise InvalidRequest(
                f"the index {name!r} exists with {conflict}; "
                "leave the option out, or build a new index and rename it"
            )
        if replicas and replicas != (kept := _replicas_of(client, name)):
            raise InvalidRequest(
                f"the index {name!r} exists with --replicas {kept}, and not {replicas}; "
                "leave the option out, or change it with `ostraca rebalance`"
            )
        unseen = UnseenFields({} if merge else existing.fields)
        outcome = ingest(target, sources, reading, lambda _, docs: unseen.watch(docs), merge)
    seconds = time.monotonic() - started
    outcome.skipped[:0] = passed_over
    outcome.name_problems()
    unseen.warn()
    summary = (
        f"Indexed {counted(outcome.documents, 'document')} from {counted(outcome.files, 'file')} "
        f"into {name} in {seconds:.1f} s"
    )
    for problems, noun in ((outcome.bad_records, "bad record"), (outcome.skipped, "skipped file")):
        summary += f"; {counted(len(problems), noun)}" if problems else ""
    summary += f"; {outcome.replaced:,} replaced by a repeated id" if outcome.replaced else ""
    facts = {"documents": outcome.documents, "files": outcome.files, "seconds": seconds}
    report(as_json, summary, index=name, **facts, replaced=outcome.replaced, **outcome.problems())
    raise typer.Exit(1 if outcome.bad_records else 0)


def _replicas_of(client: Client, name: str) -> int | None:
    return next((each.replicas for each in client.status().indexes if each.name == name), None)


def _conflict(
    existing: IndexStats, wanted: Schema, analyzer: str | None, shards: int | None
) -> str | None:
    """What the index has in place of something that was asked for."""
    from ostraca_cli.syntax import spell_field

    declared = [spell_field(*each) for each in existing.fields.items()]
    for spelled in (spell_field(*each) for each in wanted.fields.items()):
        if spelled not in declared:
            return f"{' '.join(declared) or 'no declared fields'}, and not --field {spelled}"
    if analyzer and existing.analyzer != wanted.analyzer:
        return f"an analyzer other than {analyzer}"
    if shards and shards != len(existing.shards):
        return f"{counted(len(existing.shards), 'shard')}, and not {shards}"
    return None


def get(
    name: Name,
    id: Annotated[str, typer.Argument(metavar="ID")],
    server: Server = DEFAULT_ADDRESS,
    as_json: Json = False,
) -> None:
    """Print one document."""
    with connect(server) as client:
        doc = client.index(name).get(id)
    if doc is None:
        raise NotFound(f"the index {name!r} has no document {id!r}")
    print_json(doc, indent=None if as_json else 2)


def delete(
    name: Name,
    ids: Annotated[list[str] | None, typer.Argument(metavar="ID")] = None,
    where: options.Where = None,
    server: Server = DEFAULT_ADDRESS,
    as_json: Json = False,
) -> None:
    """Delete documents by id, or by filter."""
    from ostraca_cli.syntax import parse_where

    if bool(ids) == bool(where):
        raise typer.BadParameter("give either ids or --where")
    conditions = parse_where(where) if where else None
    with connect(server) as client:
        count = client.index(name).delete(ids or None, where=conditions)
    report(as_json, f"Deleted {counted(count, 'document')}", deleted=count)
