"""`up`, `shard` and `coordinator`. Each option is also a variable: --tls-ca is OSTRACA_TLS_CA."""

import re
import secrets
import socket
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import platformdirs
import typer
from typer.core import TyperCommand

from ostraca_cli.startup import hide_scipy
from ostraca_core.addresses import DEFAULT_ADDRESS, DEFAULT_PORT, split_addresses
from ostraca_core.security import Security


class Level(StrEnum):
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


class ListsCommand(TyperCommand):
    """Takes `--shard A B` as `--shard A --shard B`, and `--etcd` likewise."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled: list[str] = []
        option = ""
        for word in args:
            if word.startswith("-"):
                option = word.partition("=")[0]
            elif option in ("--shard", "--etcd") and spelled[-1] != option:
                spelled.append(option)
            spelled.append(word)
        return super().parse_args(ctx, spelled)


def _setting(name: str, metavar: str | None, help: str, **more: Any) -> Any:
    variable = f"OSTRACA_{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", envvar=variable, metavar=metavar, help=help, **more)


def _data(help: str, **more: Any) -> Any:
    def folder(text: str) -> Path:
        if not text:  # As from an unset variable. Path would take it for the current folder.
            raise typer.BadParameter("it is empty")
        return Path(text)

    return _setting("data", "DIR", help, parser=folder, **more)


def _safety(name: str, metavar: str | None, help: str) -> Any:
    return _setting(name, metavar, help, rich_help_panel="Tokens and TLS")


Listen = Annotated[str, _setting("listen", "ADDR", "HOST:PORT; a port alone is on loopback.")]
Http = Annotated[
    str | None,
    _setting("http", "ADDR", "For the console and JSON API, or off.", show_default="the next port"),
]
Replicas = Annotated[int, _setting("replicas", "R", "Copies of each shard of a new index.", min=1)]
RebuildAfter = Annotated[
    float,
    _setting("rebuild-after", "SECONDS", "Rebuild the copies of a server away so long.", min=0),
]
LogLevel = Annotated[
    Level, _setting("log-level", None, "The least that is logged.", case_sensitive=False)
]
SlowQuery = Annotated[
    float, _setting("slow-query-ms", "MS", "Log the searches that take this long.", min=0)
]
SearchToken = Annotated[str | None, _safety("search-token", "TOKEN", "Lets a caller read.")]
AdminToken = Annotated[str | None, _safety("admin-token", "TOKEN", "Lets a caller do anything.")]
ClusterToken = Annotated[str | None, _safety("cluster-token", "TOKEN", "What servers share.")]
Cert = Annotated[Path | None, _safety("tls-cert", "FILE", "This server's certificate, as PEM.")]
Key = Annotated[Path | None, _safety("tls-key", "FILE", "That certificate's key.")]
Ca = Annotated[Path | None, _safety("tls-ca", "FILE", "What signed the other servers'.")]
Plaintext = Annotated[bool, _safety("plaintext", None, "Use no TLS, even beyond loopback.")]
Supervised = Annotated[bool, typer.Option(hidden=True, help="Stop when standard input closes.")]


def up(
    shards: Annotated[
        int | None,
        _setting(
            "shards",
            "N",
            "Shard servers to run.",
            min=1,
            max=64,
            show_default="a core each, 2 to 8",
        ),
    ] = None,
    replicas: Replicas = 1,
    data: Annotated[
        Path | None,
        _data("Where to keep the indexes.", show_default="your data folder"),
    ] = None,
    port: Annotated[
        int, _setting("port", "P", "The coordinator's port. HTTP is on the next.", min=0, max=65534)
    ] = DEFAULT_PORT,
    rebuild_after: RebuildAfter = 60,
    slow_query_ms: SlowQuery = 1000,
    log_level: LogLevel = Level.WARNING,
    search_token: SearchToken = None,
    admin_token: AdminToken = None,
    cluster_token: ClusterToken = None,
) -> None:
    """Run a cluster on this machine until interrupted: shard servers and a coordinator."""
    from ostraca_cli.launcher import run_cluster

    Security(search_token, admin_token, cluster_token)
    # Behind an open coordinator a token would guard nothing, and keep other servers from joining.
    if admin_token and not cluster_token:
        cluster_token = secrets.token_hex(24)
    if replicas > (shards or 64):
        raise typer.BadParameter(f"{replicas} copies need as many servers", param_hint="--replicas")
    settings = {
        "OSTRACA_REPLICAS": str(replicas),
        "OSTRACA_REBUILD_AFTER": str(rebuild_after),
        "OSTRACA_SLOW_QUERY_MS": str(slow_query_ms),
        "OSTRACA_LOG_LEVEL": log_level,
        "OSTRACA_SEARCH_TOKEN": search_token or "",
        "OSTRACA_ADMIN_TOKEN": admin_token or "",
        "OSTRACA_CLUSTER_TOKEN": cluster_token or "",
    }
    run_cluster(
        data or Path(platformdirs.user_data_dir("ostraca")), shards, replicas, port, settings
    )


def shard(
    data: Annotated[Path, _data("The folder that this server owns.")],
    listen: Listen = "127.0.0.1:7410",
    zone: Annotated[
        str | None,
        _setting("zone", "NAME", "Copies go to different zones.", show_default="the host's name"),
    ] = None,
    log_level: LogLevel = Level.INFO,
    cluster_token: ClusterToken = None,
    tls_cert: Cert = None,
    tls_key: Key = None,
    tls_ca: Ca = None,
    plaintext: Plaintext = False,
    supervised: Supervised = False,
) -> None:
    """Run one shard server."""
    security = Security(None, None, cluster_token, tls_cert, tls_key, tls_ca, plaintext)
    hide_scipy()
    from ostraca_cli.server_process import announce, run_server
    from ostraca_shard.server import serve

    server = serve(listen, data, zone or socket.gethostname(), security, announce)
    run_server(server, log_level, supervised)


def coordinator(
    data: Annotated[Path | None, _data("The folder for the cluster map.")] = None,
    etcd: Annotated[
        list[str] | None, _setting("etcd", "ADDR...", "Keep the map in etcd instead, and share it.")
    ] = None,
    shard: Annotated[list[str] | None, _setting("shard", "ADDR...", "The shard servers.")] = None,
    listen: Listen = DEFAULT_ADDRESS,
    http: Http = None,
    replicas: Replicas = 1,
    rebuild_after: RebuildAfter = 60,
    slow_query_ms: SlowQuery = 1000,
    log_level: LogLevel = Level.INFO,
    search_token: SearchToken = None,
    admin_token: AdminToken = None,
    cluster_token: ClusterToken = None,
    tls_cert: Cert = None,
    tls_key: Key = None,
    tls_ca: Ca = None,
    plaintext: Plaintext = False,
    supervised: Supervised = False,
) -> None:
    """Run one coordinator over some shard servers."""
    if bool(data) == bool(etcd):
        raise typer.BadParameter("give one of --data and --etcd")
    if data and not shard:
        raise typer.BadParameter("give the shard servers' addresses", param_hint="--shard")
    tokens = search_token, admin_token, cluster_token
    security = Security(*tokens, tls_cert, tls_key, tls_ca, plaintext)
    from ostraca_cli.server_process import announce, run_server
    from ostraca_coordinator.server import serve
    from ostraca_coordinator.service import Settings

    # etcd's own tools write its addresses as URLs.
    members = split_addresses(*(re.sub(r"\bhttps?://", "", each) for each in etcd or ()))
    settings = Settings(replicas, slow_query_ms / 1000, rebuild_after)
    servers = split_addresses(*shard or ())
    server = serve(listen, http, data or members, servers, security, settings, announce)
    run_server(server, log_level, supervised)
