"""`up`, `shard` and `coordinator`."""

import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Coroutine
from pathlib import Path
from typing import Annotated, Any

import platformdirs
import typer

from ostraca_cli.startup import hide_scipy, recycle_memory
from ostraca_core.addresses import DEFAULT_ADDRESS, DEFAULT_PORT

_ORPHAN_GRACE_SECONDS = 10.0

Listen = Annotated[
    str, typer.Option(metavar="ADDR", help="HOST:PORT; a port alone is on loopback.")
]
Data = Annotated[Path, typer.Option(metavar="DIR", help="The folder that this server owns.")]
Supervised = Annotated[bool, typer.Option(hidden=True, help="Stop when standard input closes.")]


def up(
    shards: Annotated[
        int | None,
        typer.Option(
            min=1, max=64, help="Shard servers to run.", show_default="one per core, 2 to 8"
        ),
    ] = None,
    replicas: Annotated[int, typer.Option(min=1, max=1, help="Copies of each shard.")] = 1,
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Where to keep the indexes.", show_default="your data folder"
        ),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The coordinator's port.")
    ] = DEFAULT_PORT,
) -> None:
    """Run a cluster on this machine until interrupted: shard servers and a coordinator."""
    from ostraca_cli.launcher import run_cluster

    run_cluster(data or Path(platformdirs.user_data_dir("ostraca")), shards, port)


def shard(data: Data, listen: Listen = "127.0.0.1:7410", supervised: Supervised = False) -> None:
    """Run one shard server."""
    hide_scipy()
    from ostraca_shard.server import serve

    _run(serve(listen, data, _announce), supervised)


def coordinator(
    data: Data,
    shard: Annotated[list[str], typer.Option(metavar="ADDR", help="A shard server; one or more.")],
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    listen: Listen = DEFAULT_ADDRESS,
    supervised: Supervised = False,
) -> None:
    """Run one coordinator over some shard servers."""
    from ostraca_coordinator.server import serve

    _run(serve(listen, data, [*shard, *(more or ())], _announce), supervised)


def _announce(address: str) -> None:
    # What start-up loaded lives for good, so the collector need not keep walking it.
    gc.freeze()
    print(f"Listening on {address}", flush=True)


def _run(server: Coroutine[Any, Any, None], supervised: bool) -> None:
    import uvloop

    logging.basicConfig(format="%(asctime)s %(name)s %(levelname)s: %(message)s")
    # A search should not wait the default 5 ms for a thread that is parsing documents.
    sys.setswitchinterval(0.0005)
    recycle_memory()
    if supervised:
        threading.Thread(target=_follow_supervisor, daemon=True).start()
    uvloop.run(server)


def _follow_supervisor() -> None:
    """However the supervisor ends, its end of the pipe closes."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_ORPHAN_GRACE_SECONDS)
    os._exit(1)
