"""Who may call a server, where it may listen, and what a caller presents."""

import hmac
import os
import re
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Self

from ostraca_core.addresses import is_loopback
from ostraca_core.errors import InvalidRequest, Unauthenticated

_TOKEN = re.compile(r"[!-~]{1,1024}")
_SHORTEST_TOKEN = 16


class Need(Enum):
    """The weakest token that a call takes. The admin token may also search."""

    SEARCH = "search"
    ADMIN = "admin"
    CLUSTER = "cluster"


@dataclass(frozen=True)
class Credentials:
    """What one process presents to another, and how it checks who answers."""

    token: str | None = field(default=None, repr=False)
    tls: bool | None = None  # None: beyond loopback only.
    ca: Path | None = None  # None: the public authorities.
    cert: Path | None = None
    key: Path | None = None

    def __post_init__(self) -> None:
        _strip(self, "token")
        if self.token is not None and not _is_token(self.token):
            raise InvalidRequest("a token is a string of ASCII letters, digits and punctuation")

    @classmethod
    def of_client(cls, token: str | None, tls: bool | str | os.PathLike[str] | None) -> Self:
        """A path as `tls` names the authority that signed the server's certificate."""
        if isinstance(tls, str | os.PathLike):
            return cls(token, True, Path(tls).expanduser())
        if not isinstance(tls, bool | None):
            raise InvalidRequest("tls is True, False, or the path of an authority's certificate")
        return cls(token, tls)

    def uses_tls(self, address: str) -> bool:
        return not is_loopback(address) if self.tls is None else self.tls

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        return (("authorization", f"Bearer {self.token}"),) if self.token else ()


@dataclass(frozen=True)
class Security:
    """A server's settings. With none, it answers anyone, and so listens on loopback only."""

    search_token: str | None = field(default=None, repr=False)
    admin_token: str | None = field(default=None, repr=False)
    cluster_token: str | None = field(default=None, repr=False)
    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_ca: Path | None = None
    plaintext: bool = False

    def __post_init__(self) -> None:
        # Before stripping, so that a secret file with only a newline does not open the server.
        given = [need for need in Need if self._token(need)]
        _strip(self, "search_token", "admin_token", "cluster_token")
        tokens = {need: self._token(need) or "" for need in given}
        for need, token in tokens.items():
            if not _is_token(token) or len(token) < _SHORTEST_TOKEN:
                raise InvalidRequest(
                    f"the {need.value} token must have 16 to 1,024 ASCII characters and no "
                    "spaces; `openssl rand -hex 24` makes one"
                )
        if len(set(tokens.values())) < len(tokens):
            raise InvalidRequest("the search, admin and cluster tokens must all differ")
        if self.search_token and not self.admin_token:
            raise InvalidRequest("a search token needs an admin token too, or anyone could write")
        if bool(self.tls_cert) != bool(self.tls_key):
            raise InvalidRequest("give both --tls-cert and --tls-key, or neither")
        if self.plaintext and (self.tls_cert or self.tls_ca):
            raise InvalidRequest("give --plaintext or the --tls options, not both")

    def check_may_listen(self, address: str, guard: Need) -> None:
        """`guard` names the token that protects this kind of server."""
        if is_loopback(address):
            return
        if not self._token(guard):
            raise InvalidRequest(
                f"refusing to listen on {address} without a token: set "
                f"OSTRACA_{guard.name}_TOKEN, or listen on 127.0.0.1"
            )
        if not (self.tls_cert or self.plaintext):
            raise InvalidRequest(
                f"refusing to listen on {address} without TLS: give --tls-cert and --tls-key, "
                "or --plaintext on a network that you trust"
            )

    def refusal(self, need: Need, authorization: str | None) -> Unauthenticated | None:
        """Judge the value of a request's Authorization header."""
        guard = self.cluster_token if need is Need.CLUSTER else self.admin_token
        # Such a server could take calls from its peers, and never make one.
        if need is Need.CLUSTER and authorization and not guard:
            return Unauthenticated("it was started without a cluster token")
        if not guard:
            return None
        scheme, _, given = (authorization or "").partition(" ")
        if scheme.lower() != "bearer" or not given:
            return Unauthenticated(f"this call needs the {need.value} token, and none was given")
        if _matches(given, guard):
            return None
        if need is not Need.CLUSTER and _matches(given, self.search_token):
            weak = Unauthenticated("this call needs the admin token, not the search token")
            return None if need is Need.SEARCH else weak
        return Unauthenticated(f"the token is wrong; this call needs the {need.value} token")

    def for_peers(self) -> Credentials:
        """How this server calls shard servers and etcd."""
        tls = True if self.tls_cert or self.tls_ca else False if self.plaintext else None
        return Credentials(self.cluster_token, tls, self.tls_ca, self.tls_cert, self.tls_key)

    def _token(self, need: Need) -> str | None:
        return {
            Need.SEARCH: self.search_token,
            Need.ADMIN: self.admin_token,
            Need.CLUSTER: self.cluster_token,
        }.get(need)


def _strip(settings: object, *names: str) -> None:
    """A token read from a file usually ends with a newline."""
    for name in names:
        if isinstance(token := getattr(settings, name), str):
            object.__setattr__(settings, name, token.strip())


def _is_token(token: object) -> bool:
    return isinstance(token, str) and bool(_TOKEN.fullmatch(token))


def _matches(given: str, token: str | None) -> bool:
    return token is not None and given.isascii() and hmac.compare_digest(given, token)
