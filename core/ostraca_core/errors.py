"""The one tree of errors, and the gRPC status code that each travels as."""

import logging
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from ostraca_protos.ostraca_pb2 import Error

# gRPC replaces a status whose details pass 8 to 16 KiB, and escapes each non-ASCII byte as three.
_MAX_MESSAGE_BYTES = 2000


class OstracaError(Exception):
    """The base of every error that Ostraca raises."""

    code: ClassVar[int] = 13

    def to_wire(self) -> Error:
        text = str(self).encode(errors="replace")[:_MAX_MESSAGE_BYTES]
        return Error(code=self.code, message=text.decode(errors="ignore"))


class InvalidRequest(OstracaError):
    """The request is wrong, or past a limit. Repeating it will not help."""

    code = 3


class DeadlineExceeded(OstracaError):
    """No answer came in time. A write may or may not have been applied."""

    code = 4


class NotFound(OstracaError):
    """There is no such index."""

    code = 5


class AlreadyExists(OstracaError):
    """An index has that name already."""

    code = 6


class Overloaded(OstracaError):
    """The cluster has too much work queued. Try again later."""

    code = 8


class Unavailable(OstracaError):
    """A server, or the data it holds, cannot be reached or used."""

    code = 14


class Unauthenticated(OstracaError):
    """The server wants a token, or a stronger one."""

    code = 16


class Damaged(Unavailable):
    """A stored file fails its checks, or is from a newer release. The message names it."""


class NotReady(Unavailable):
    """A copy cannot answer until a failover or a split is over, so a coordinator tries again."""


class Failure(NamedTuple):
    """A document that `add` refused, and its place among those given, from 0."""

    position: int
    id: str | None
    reason: str


class BulkError(OstracaError):
    """Some documents were refused. The others are stored."""

    def __init__(self, added: int, failures: Sequence[Failure]) -> None:
        super().__init__(added, failures)
        self.added = added
        self.failures = list(failures)

    def __str__(self) -> str:
        position, id, reason = self.failures[0]
        return (
            f"{self.added} added, {len(self.failures)} refused; "
            f"the first at position {position} (id {id!r}): {reason}"
        )


_BY_CODE = {kind.code: kind for kind in OstracaError.__subclasses__() if kind is not BulkError}


def error_from_wire(code: int, message: str) -> OstracaError:
    return _BY_CODE.get(code, OstracaError)(message)


def as_ostraca_error(error: Exception) -> OstracaError:
    """Turn whatever a server caught into what its caller should see."""
    if isinstance(error, OstracaError):
        return error
    if isinstance(error, OSError):
        return Unavailable(str(error))
    logging.getLogger("ostraca").error("a request failed unexpectedly", exc_info=error)
    return OstracaError(f"internal error: {error!r}")
