"""`health`."""

from typing import Annotated

import typer

from ostraca_cli.connection import access_from_environment
from ostraca_cli.terminal import say
from ostraca_core.addresses import DEFAULT_ADDRESS, parse_address

_TIMEOUT_SECONDS = 3.0


def health(
    server: Annotated[
        str,
        typer.Option(
            envvar=["OSTRACA_SERVER", "OSTRACA_LISTEN"], metavar="ADDR", help="Either kind."
        ),
    ] = DEFAULT_ADDRESS,
) -> None:
    """Exit with 0 if one server is answering. It needs no token, so it suits a health check."""
    import grpc
    from grpc_health.v1 import health_pb2, health_pb2_grpc

    from ostraca_core import rpc
    from ostraca_core.errors import Unavailable
    from ostraca_core.security import Credentials

    host, port = parse_address(server)
    address = f"{'localhost' if host in ('0.0.0.0', '[::]') else host}:{port}"
    credentials = Credentials.of_client(None, access_from_environment()["tls"])
    with rpc.dialer(credentials, grpc)(address) as channel:
        try:
            check = health_pb2_grpc.HealthStub(channel).Check
            answer = check(health_pb2.HealthCheckRequest(), timeout=_TIMEOUT_SECONDS)
        except grpc.RpcError as error:
            raise rpc.error_from_rpc(error, f"the server at {address}") from None
    if answer.status != answer.SERVING:
        raise Unavailable(f"the server at {address} is stopping")
    say(f"{address} is serving")
