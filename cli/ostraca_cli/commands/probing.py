"""`health`."""

import os
from typing import Annotated

import typer

from ostraca_cli.commands.options import read_addresses
from ostraca_cli.connection import access_from_environment
from ostraca_cli.terminal import say
from ostraca_core.addresses import DEFAULT_ADDRESS, parse_address

_TIMEOUT_SECONDS = 3.0


def health(
    server: Annotated[
        str,
        typer.Option(
            envvar=["OSTRACA_LISTEN", "OSTRACA_SERVER"],
            metavar="ADDR",
            help="A coordinator or a shard server, or several with commas.",
        ),
    ] = DEFAULT_ADDRESS,
) -> None:
    """Exit with 0 if the server is answering. It needs no token, so it suits a health check."""
    for address in read_addresses(server):
        _check(address)


def _check(server: str) -> None:
    import grpc
    from grpc_health.v1 import health_pb2, health_pb2_grpc

    from ostraca_core import rpc
    from ostraca_core.errors import Unavailable
    from ostraca_core.security import Credentials

    host, port = parse_address(server)
    address = f"{'localhost' if host in ('0.0.0.0', '[::]') else host}:{port}"
    tls = access_from_environment()["tls"]
    if tls is None and os.environ.get("OSTRACA_TLS_CERT"):
        tls = True  # Beside a server that has a certificate, even loopback takes TLS.
    credentials = Credentials.of_client(None, tls)
    with rpc.dialer(credentials, grpc)(address) as channel:
        try:
            check = health_pb2_grpc.HealthStub(channel).Check
            answer = check(health_pb2.HealthCheckRequest(), timeout=_TIMEOUT_SECONDS)
        except grpc.RpcError as error:
            raise rpc.error_from_rpc(error, f"the server at {address}") from None
    if answer.status != answer.SERVING:
        raise Unavailable(f"the server at {address} is stopping")
    say(f"{address} is serving")
