"""How requests reach a coordinator, and what is tried when they do not."""

import os
import time
import weakref
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from ostraca._forking import connecting
from ostraca._steps import Pause, Pending, Steps
from ostraca_core.errors import InvalidRequest, Overloaded, Unavailable

SEARCH = "SearchStream"

# How long a write keeps trying a cluster that has stopped answering, as during a restart.
_RETRY_SECONDS = 5.0
_SHARING = "processes share one through `ostraca up` and Client(address)"


class Disconnected(Unavailable):
    """The coordinator itself could not be reached, so another one might be."""


class Withdrawn(Disconnected):
    """The call was not sent, because its connection was being closed for a fork."""


class Connection(Protocol):
    @property
    def broken(self) -> bool: ...

    @property
    def withdrawn(self) -> bool:
        """Closed for a fork, through no fault of its coordinator's."""

    def send(self, method: str, request: Any) -> Pending:
        """Never blocks. For SEARCH the request is Searches, and the answer a list of Results."""

    def close(self, patiently: bool) -> None: ...


class Transport:
    """Opens one connection on first use, and moves to the next address when it breaks."""

    def __init__(
        self, connectors: Sequence[Callable[[float], Connection]], timeout: float, is_local: bool
    ) -> None:
        self.timeout = timeout
        self._is_local = is_local
        self._connectors = connectors
        self._turn = 0
        self._connection: Connection | None = None
        self._release: Callable[[], object] = lambda: None
        self._process = 0
        self._closed = self._has_answered = False

    def __reduce__(self) -> tuple[Any, ...]:
        """For `multiprocessing`: the copy opens a connection of its own."""
        if self._is_local:
            raise InvalidRequest(f"a local client cannot be sent to another process; {_SHARING}")
        return Transport, (self._connectors, self.timeout, False)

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
            except Withdrawn:
                sent = None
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
        with connecting:
            connection, self._connection, self._closed = self._connection, None, True
        if connection and self._process == os.getpid():
            connection.close(patiently=True)

    def _connect(self) -> Connection:
        if self._is_local and self._process not in (0, os.getpid()):
            raise InvalidRequest(
                "this local client was in use before the process forked, and its cluster stayed "
                f"in the parent; {_SHARING}"
            )
        with connecting:
            if self._closed:
                raise InvalidRequest("this client is closed")
            last = self._connection
            if last and not last.broken and self._process == os.getpid():
                return last
            self._release()
            self._turn += bool(last and not last.withdrawn)
            connect = self._connectors[self._turn % len(self._connectors)]
            self._connection = connection = connect(self.timeout)
            self._process = os.getpid()
            self._release = weakref.finalize(self, _abandon, connection, self._process)
            return connection


def _abandon(connection: Connection, process: int) -> None:
    if process == os.getpid():
        connection.close(patiently=False)
