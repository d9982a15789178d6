"""The `ostraca` command: its list of subcommands, and how a failure is shown."""

import gc
import io
import sys

import typer

from ostraca_cli.commands import (
    documents,
    evaluation,
    indexes,
    inspection,
    load,
    probing,
    resizing,
    safekeeping,
    searching,
    servers,
    status,
)
from ostraca_cli.terminal import warn
from ostraca_core.errors import OstracaError

app = typer.Typer(
    help="A distributed full-text search cluster that ranks exactly as one index would.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (searching.find, searching.search):
    app.command(rich_help_panel="Search", cls=searching.QueryCommand)(command)
for command in (documents.index, documents.get, documents.delete):
    app.command(rich_help_panel="Documents")(command)
for command in (indexes.create, indexes.drop, indexes.rename):
    app.command(rich_help_panel="Indexes")(command)
for command in (inspection.inspect, status.status, evaluation.evaluate):
    app.command(rich_help_panel="Look inside")(command)
for command in (load.loadtest, load.generate):
    app.command(rich_help_panel="Test under load")(command)
for command in (safekeeping.backup, safekeeping.restore, safekeeping.check):
    app.command(rich_help_panel="Keep data safe")(command)
for command in (servers.up, servers.shard, servers.coordinator, probing.health):
    app.command(rich_help_panel="Run servers", cls=servers.ListsCommand)(command)
for command in (resizing.rebalance, resizing.join, resizing.drain):
    app.command(rich_help_panel="Change size")(command)


def main() -> None:
    # Imports and batches of documents make many objects, and next to no cycles.
    gc.set_threshold(20_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="ostraca")
    except OstracaError as error:
        warn(str(error))
    except OSError as error:
        warn(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    finally:
        gc.freeze()  # Spares the exit a last walk over everything that Numba loaded.
    sys.exit(1)
