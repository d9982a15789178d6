"""`status`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from ostraca_cli.commands.options import Json, Server, connect
from ostraca_cli.terminal import print_json, print_table, say
from ostraca_core.addresses import DEFAULT_ADDRESS

if TYPE_CHECKING:
    from ostraca import CopyStatus, IndexStatus, ServerStatus

# With more, only the indexes that need attention are laid out.
_MOST_SHARDS_SHOWN = 32


def status(
    everything: Annotated[bool, typer.Option("--all", help="List every shard.")] = False,
    server: Server = DEFAULT_ADDRESS,
    as_json: Json = False,
) -> None:
    """Show the cluster's health, its servers and indexes, and each shard's copies."""
    with connect(server) as client:
        cluster = client.status()
    if as_json:
        print_json(asdict(cluster))
        return
    say("; ".join([f"The cluster is {cluster.health}", *cluster.problems]))
    say("")
    print_table(
        ["server", "zone", "pid", "state"],
        ((s.address, s.zone or "-", str(s.pid or "-"), _state(s)) for s in cluster.servers),
    )
    say("")
    if not cluster.indexes:
        say("No indexes")
    print_table(
        ["index", "shards", "copies", "documents", "health"],
        ((i.name, i.shards, i.replicas, i.documents, _health(i)) for i in cluster.indexes),
    )
    everything |= sum(index.shards for index in cluster.indexes) <= _MOST_SHARDS_SHOWN
    if rows := [
        (
            index.name,
            shard.shard,
            f"{shard.first_hash[:8]}-{shard.last_hash[:8]}",
            shard.documents,
            copy.server,
            _role(copy),
            f"{copy.lag:,}" if copy.up else "-",
        )
        for index in cluster.indexes
        if everything or index.health != "healthy"
        for shard in index.layout
        for copy in shard.copies
    ]:
        say("")
        print_table(["index", "shard", "hashes", "documents", "server", "role", "lag"], rows)


def _state(server: ServerStatus) -> str:
    return "; ".join(
        ["up" if server.up else "down", *["draining"] * server.draining, *server.problems]
    )


def _health(index: IndexStatus) -> str:
    if index.failed_shards:
        return f"{index.health} (failed shards: {', '.join(map(str, index.failed_shards))})"
    return (
        index.health if index.progress == 1 else f"{index.health} ({index.progress:.0%} in place)"
    )


def _role(copy: CopyStatus) -> str:
    if copy.role == "filling":
        return f"filling {copy.progress:.0%}"
    return copy.role if copy.up or copy.role == "missing" else f"{copy.role} (down)"
