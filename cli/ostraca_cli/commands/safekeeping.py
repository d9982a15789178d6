"""`backup`, `restore` and `check`."""

import contextlib
import signal
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from ostraca_cli.commands import options
from ostraca_cli.commands.options import Json, Name, Server, connect
from ostraca_cli.progress import progress_bar
from ostraca_cli.terminal import counted, print_json, report, say
from ostraca_core import limits
from ostraca_core.addresses import DEFAULT_ADDRESS
from ostraca_core.errors import AlreadyExists, OstracaError

_DOCUMENTS_PER_UPDATE = 1000

File = Annotated[Path, typer.Argument(metavar="FILE", help="The backup.")]


def backup(name: Name, file: File, server: Server = DEFAULT_ADDRESS, as_json: Json = False) -> None:
    """Save an index's schema and documents. FILE is replaced only once they are all written."""
    from ostraca_cli.backup_file import write_backup
    from ostraca_core.schema import Schema

    if str(file) == "-":
        raise typer.BadParameter("a backup goes to a file, not to standard output")
    count = 0

    def docs() -> Iterator[dict[str, Any]]:
        nonlocal count
        with progress_bar("Backing up", stats.documents) as advance:
            for count, hit in enumerate(index.scan(), 1):
                if count % _DOCUMENTS_PER_UPDATE == 0:
                    advance(count, count)
                yield hit.doc

    _clean_up_when_terminated()
    with connect(server) as client:
        index = client.index(name)
        stats = index.stats()
        write_backup(file, name, Schema(stats.fields, stats.analyzer), docs())
    message = f"Backed up {counted(count, 'document')} of {name} to {file}"
    report(as_json, message, index=name, documents=count, file=str(file))


def restore(
    file: File,
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="By default, the name in the backup.")
    ] = None,
    shards: options.Shards = None,
    replicas: options.Replicas = None,
    replace: options.Replace = False,
    server: Server = DEFAULT_ADDRESS,
    as_json: Json = False,
) -> None:
    """Build an index from a backup. It appears only once it is whole."""
    from ostraca_cli.backup_file import BackupReader

    def docs() -> Iterator[dict[str, Any]]:
        sent = 0
        with progress_bar("Restoring", file.stat().st_size or None) as advance:
            for batch in saved.batches():
                yield from batch
                sent += len(batch)
                advance(saved.bytes_read, sent)

    _clean_up_when_terminated()
    with file.open("rb") as stream, connect(server) as client:
        saved = BackupReader(stream)
        name = saved.name if name is None else name
        limits.check_index_name(name)
        if not replace and name in client.list_indexes():
            raise AlreadyExists(f"the index {name!r} exists; give another NAME, or --replace")
        staging = f"{name}{limits.STAGING_MARK}{uuid.uuid4().hex}"
        try:
            index = client.create_index(
                staging,
                fields=saved.schema.fields,
                analyzer=saved.schema.analyzer,
                shards=shards,
                replicas=replicas,
            )
            count = index.add(docs())
            client.rename_index(staging, name, replace=replace)
        except BaseException:
            # Should this fail too, the next restore to the same name drops it.
            with contextlib.suppress(OstracaError):
                client.drop_index(staging)
            raise
    message = f"Restored {counted(count, 'document')} into {name}"
    report(as_json, message, index=name, documents=count)


def _clean_up_when_terminated() -> None:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:  # As under nohup.
            signal.signal(ending, lambda number, _: sys.exit(128 + number))


def check(
    folder: Annotated[
        Path,
        typer.Argument(metavar="DIR", help="The --data of up, a shard server or a coordinator."),
    ],
    as_json: Json = False,
) -> None:
    """Verify the data folder of stopped servers, without changing it."""
    from ostraca_cli.checking import check_data

    findings = check_data(folder)
    problems = [finding.problem for finding in findings if finding.problem]
    sound = [finding.subject for finding in findings if not finding.problem]
    if as_json:
        print_json({"ok": not problems, "sound": sound, "problems": problems})
    else:
        for line in [*(f"ok   {each}" for each in sound), *(f"BAD  {each}" for each in problems)]:
            say(line)
        say(f"Found {counted(len(problems), 'problem')}" if problems else "Found no problems")
    raise typer.Exit(1 if problems else 0)
