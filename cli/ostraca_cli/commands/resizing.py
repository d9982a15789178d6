"""`rebalance`, `join` and `drain`."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from ostraca_cli.commands.options import Json, Name, Server, connect
from ostraca_cli.terminal import counted, report, warn
from ostraca_core.addresses import DEFAULT_ADDRESS, normalize_address
from ostraca_core.errors import InvalidRequest, NotFound, Unavailable

if TYPE_CHECKING:
    from ostraca import Client, ClusterStatus

Address = Annotated[str, typer.Argument(metavar="ADDR", help="The shard server's address.")]
Wait = Annotated[bool, typer.Option(help="Stay until it is done. It goes on either way.")]

_POLL_SECONDS = 0.25
_QUIET_SECONDS = 2.0
# Long enough for a server to restart, or for its copies to be given to others.
_LONGEST_STALL_SECONDS = 90.0


def rebalance(
    name: Name,
    shards: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Shards.", show_default="as now")
    ] = None,
    replicas: Annotated[
        int | None, typer.Option(min=1, metavar="R", help="Copies of each.", show_default="as now")
    ] = None,
    wait: Wait = True,
    server: Server = DEFAULT_ADDRESS,
    as_json: Json = False,
) -> None:
    """Spread an index evenly over the servers, in as many shards and copies, while it is in use."""

    def progress(status: ClusterStatus) -> float:
        if not (found := [index.progress for index in status.indexes if index.name == name]):
            raise NotFound(f"the index {name!r} was dropped or renamed meanwhile")
        return found[0]

    with connect(server) as client:
        client.rebalance(name, shards=shards, replicas=replicas)
        if not wait:
            report(as_json, f"Rebalancing {name}; `ostraca status` shows how far", done=False)
            return
        (index,) = [
            each for each in _follow(client, "Rebalancing", progress).indexes if each.name == name
        ]
    copies = f"{index.replicas} cop{'y' if index.replicas == 1 else 'ies'}"
    message = f"{name} has {counted(index.shards, 'shard')}, with {copies} of each"
    report(as_json, message, done=True, shards=index.shards, replicas=index.replicas)


def join(address: Address, server: Server = DEFAULT_ADDRESS, as_json: Json = False) -> None:
    """Add a running shard server to the cluster. `rebalance` then moves an index onto it."""
    with connect(server) as client:
        client.join(address)
    message = f"Joined {address}; `ostraca rebalance NAME` spreads an index onto it"
    report(as_json, message, joined=address)


def drain(
    address: Address, wait: Wait = True, server: Server = DEFAULT_ADDRESS, as_json: Json = False
) -> None:
    """Move every shard off a server, and take it out of the cluster. `join` takes it back."""
    address = normalize_address(address)

    def progress(status: ClusterStatus) -> float:
        if not (listed := [each for each in status.servers if each.address == address]):
            return 1.0
        if not listed[0].draining:
            raise InvalidRequest(f"{address} was joined again meanwhile, and is in use")
        shares = [index.progress for index in status.indexes]
        return min(sum(shares) / max(len(shares), 1), 0.99)

    with connect(server) as client:
        client.drain(address)
        if wait:
            _follow(client, "Draining", progress)
    message = (
        f"{address} has left the cluster, and may be stopped" if wait else f"Draining {address}"
    )
    report(as_json, message, done=wait)


def _follow(
    client: Client, label: str, progress: Callable[[ClusterStatus], float]
) -> ClusterStatus:
    """Wait for as long as the move advances or nothing is wrong. Say what holds it up."""
    from ostraca_cli.progress import progress_bar

    share, last_good, told = 0.0, time.monotonic(), set()
    try:
        with progress_bar(label, total=1000, counts=False) as advance:
            while True:
                before = share
                try:
                    status = client.status()
                except Unavailable as error:
                    troubles = [str(error)]
                else:
                    if (share := progress(status)) == 1:
                        return status
                    advance(int(1000 * share), 0)
                    troubles = _troubles(status)
                if share > before or not troubles:
                    last_good = time.monotonic()
                stalled = time.monotonic() - last_good
                if stalled > _LONGEST_STALL_SECONDS:
                    raise Unavailable(f"{troubles[0]}; the move goes on once that is mended")
                for trouble in troubles if stalled > _QUIET_SECONDS else ():
                    if trouble not in told:
                        told.add(trouble)
                        warn(f"still waiting; {trouble}")
                time.sleep(_POLL_SECONDS)
    except KeyboardInterrupt:
        warn("the move goes on; `ostraca status` shows how far")
        raise


def _troubles(status: ClusterStatus) -> list[str]:
    """What may keep the indexes that are on the move from getting there."""
    moving = [index for index in status.indexes if index.progress < 1]
    involved = {copy.server for index in moving for shard in index.layout for copy in shard.copies}
    return [
        *status.problems,
        *(
            f"shard {shard} of {index.name!r} has no in-sync copy that can answer"
            for index in moving
            for shard in index.failed_shards[:1]
        ),
        *(
            f"the shard server {server.address}: {problem}"
            for server in status.servers
            if server.address in involved
            for problem in server.problems
        ),
    ]
