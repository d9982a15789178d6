"""How requests reach a coordinator, and what is tried when they do not."""

import os
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from ostraca._steps import Pause, Pending, Steps
from ostraca_core.errors import InvalidRequest, Overloaded, Unavailable

SEARCH = "SearchStream"

# How long a write keeps trying a cluster that has stopped answering, as during a restart.
_RETRY_SECONDS = 5.0
_FORKING_ADVICE = 'close clients before forking, or use the "spawn" start method'

# The process that opened each gRPC connection. A child that inherits an open one crashes now and
# then, even on a channel of its own.
_grpc_users: dict["Connection", int] = {}


class Disconnected(Unavailable):
    """The coordinator itself could not be reached, so another one might be."""


class Connection(Protocol):
    @property
    def broken(self) -> bool: ...

    def send(self, method: str, request: Any) -> Pending:
        """Never blocks. For SEARCH the request is Searches, and the answer a list of Results."""

    def close(self, patiently: bool) -> None: ...


class Transport:
    """Opens one connection on first use, and moves to the next address when it breaks."""

    def __init__(
        self, connectors: Sequence[Callable[[float], Connection]], timeout: float, uses_grpc: bool
    ) -> None:
        self.timeout = timeout
        self._uses_grpc = uses_grpc
        self._connectors = connectors
        self._turn = 0
        self._connection: Connection | None = None
        self._release: Callable[[], object] = lambda: None
        # The collector may close an abandoned scan while this thread is connecting.
        self._lock = threading.RLock()
        self._process = 0
        self._closed = self._has_answered = False

    def send(self, method: str, request: object) -> Pending:
        connection = self._connection
        if connection is None or connection.broken or self._process != os.getpid():
            connection = self._connect()
        return connection.send(method, request)

    def call(self, method: str, request: object, sent: Pending | None = None) -> Steps[Any]:
        """Wait for a request's answer, trying each coordinator once."""
        tries = len(self._connectors) + self._has_answered
        failures: list[str] = []
        while True:
            try:
                response = yield sent or self.send(method, request)
            except Disconnected as error:
                tries, sent = tries - 1, None
                failures.append(str(error))
                if not tries:
                    latest = failures[-len(self._connectors) :]
                    raise Unavailable("; ".join(dict.fromkeys(latest))) from None
            else:
                self._has_answered = True
                return response

    def write(self, method: str, request: object, sent: Pending | None = None) -> Steps[Any]:
        """Like `call`, for a request with an id, which makes it safe to repeat."""
        return self.insist(method, request, sent, _RETRY_SECONDS)

    def insist(
        self, method: str, request: object, sent: Pending | None, outage_seconds: float
    ) -> Steps[Any]:
        """Like `call`, but waits out an overload, and an outage of up to so long."""
        started, delay = time.monotonic(), 0.02
        while True:
            try:
                return (yield from self.call(method, request, sent))
            except (Unavailable, Overloaded) as error:
                patience = self.timeout if isinstance(error, Overloaded) else outage_seconds
                late = time.monotonic() + delay - started > min(patience, self.timeout)
                if late or not (self._has_answered or isinstance(error, Overloaded)):
                    raise
            yield Pause(delay)
            sent, delay = None, min(2 * delay, 0.5)

    def close(self) -> None:
        with self._lock:
            connection, self._connection, self._closed = self._connection, None, True
        if connection and self._process == os.getpid():
            connection.close(patiently=True)
            _grpc_users.pop(connection, None)

    def _connect(self) -> Connection:
        if self._process not in (0, os.getpid()):
            raise InvalidRequest(
                f"this client was in use before the process forked; {_FORKING_ADVICE}"
            )
        if self._uses_grpc and set(_grpc_users.values()) - {os.getpid()}:
            raise InvalidRequest(
                "another client was connected when the process forked, which gRPC does not "
                f"survive; {_FORKING_ADVICE}"
            )
        with self._lock:
            if self._closed:
                raise InvalidRequest("this client is closed")
            if self._connection is None or self._connection.broken:
                self._release()
                self._connection = self._connectors[self._turn % len(self._connectors)](
                    self.timeout
                )
                self._turn, self._process = self._turn + 1, os.getpid()
                if self._uses_grpc:
                    _grpc_users[self._connection] = self._process
                self._release = weakref.finalize(self, _abandon, self._connection, self._process)
            return self._connection


def _abandon(connection: Connection, process: int) -> None:
    if process == os.getpid():
        connection.close(patiently=False)
        _grpc_users.pop(connection, None)
