"""The `ostraca` command: its list of subcommands, and how a failure is shown."""

import sys

import typer

from ostraca_cli.commands import servers
from ostraca_core.errors import OstracaError

app = typer.Typer(
    help="A distributed full-text search cluster that ranks exactly as one index would.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (servers.up, servers.shard, servers.coordinator):
    app.command(rich_help_panel="Run servers")(command)


def main() -> None:
    try:
        app(prog_name="ostraca")
    except (OstracaError, OSError) as error:
        sys.exit(f"ostraca: {error}")
