"""Servers' addresses: reading them, and whether one can be listened on."""

import ipaddress
import re
import socket

from ostraca_core.errors import InvalidRequest, Unavailable

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 7400
DEFAULT_ADDRESS = f"{DEFAULT_HOST}:{DEFAULT_PORT}"

_ADDRESS = re.compile(r"(?:(\[[0-9A-Fa-f:.]+\]|[\w.-]+)?:)?([0-9]{1,5})", re.ASCII)


def parse_address(address: str) -> tuple[str, int]:
    """Read HOST:PORT. A port alone means loopback."""
    match = _ADDRESS.fullmatch(str(address))
    if not match or int(match[2]) > 65535:
        raise InvalidRequest(f"{address!r:.80} is not an address such as {DEFAULT_ADDRESS}")
    return match[1] or DEFAULT_HOST, int(match[2])


def normalize_address(address: str) -> str:
    host, port = parse_address(address)
    return f"{host}:{port}"


def split_addresses(*texts: str) -> list[str]:
    """Read addresses that commas or spaces separate."""
    return [normalize_address(each) for text in texts for each in text.replace(",", " ").split()]


def is_loopback(address: str) -> bool:
    """By its spelling alone: any other name may resolve to anything."""
    host, _ = parse_address(address)
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def bind(address: str) -> socket.socket:
    """One socket, so one port. Like gRPC, it takes "[::]" to include IPv4."""
    host, port = parse_address(address)
    family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
    try:
        return socket.create_server(
            (host.strip("[]"), port), family=family, dualstack_ipv6=host == "[::]"
        )
    except OSError as error:
        reason = str(error.strerror).partition(" (while")[0]
        raise Unavailable(f"cannot listen on {host}:{port}: {reason}") from None


def check_can_listen(address: str) -> None:
    """gRPC would only log why it cannot bind, so ask the system first."""
    bind(address).close()
