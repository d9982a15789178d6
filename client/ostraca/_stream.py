"""The stream that all of a client's searches share. Those that wait together travel as one call."""

import contextlib
import itertools
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import grpc

from ostraca._searching import Searches, read_reply
from ostraca._steps import Pending
from ostraca_core import rpc
from ostraca_core.errors import DeadlineExceeded, InvalidRequest, OstracaError
from ostraca_core.query.company import ALONE, BATCH_QUERIES, company_of
from ostraca_protos.ostraca_pb2 import SearchCalls, SearchReplies

# A small message costs nearly as much as a large one, so fewer searches than this wait for the
# answer to the last message.
_WORTH_A_MESSAGE = 32
_ENDING_SECONDS = 1.0


class _Ticket(NamedTuple):
    number: int
    searches: Searches
    company: int


class SearchStream:
    """One thread writes, one reads, and one enforces deadlines."""

    def __init__(
        self,
        open_stream: Callable[..., Any],
        timeout: float,
        peer: str,
        on_end: Callable[[Any], OstracaError],
    ) -> None:
        """`on_end` gets the failed call, or None, and returns the error for those still waiting."""
        self._open, self._timeout, self._peer, self._on_end = open_stream, timeout, peer, on_end
        self._numbers = itertools.count(1)
        self._waiting: dict[int, tuple[Pending, float]] = {}
        self._outgoing: queue.SimpleQueue[_Ticket | None] = queue.SimpleQueue()
        self._sent: dict[int, list[_Ticket]] = {}
        self._holding = threading.Lock()  # From sending a message until it is worth sending more.
        self._not_started = threading.Lock()
        self._ended = threading.Event()
        self._failure: OstracaError | None = None
        self._threads_in_grpc: list[threading.Thread] = []

    def send(self, searches: Searches) -> Pending:
        pending, number, queries = Pending(), next(self._numbers), searches.queries
        self._waiting[number] = pending, time.monotonic() + self._timeout
        company = company_of(queries[0]) if len(queries) == 1 else ALONE
        self._outgoing.put(_Ticket(number, searches, company))
        if len(queries) + self._outgoing.qsize() > _WORTH_A_MESSAGE:
            self._stop_holding()
        if self._not_started.acquire(blocking=False):
            for work in (self._read, self._keep_deadlines):
                threading.Thread(target=work, name="ostraca-client", daemon=True).start()
        if self._failure:
            self._fail(number, self._failure)
        return pending

    @property
    def is_busy(self) -> bool:
        return bool(self._waiting)

    def close(self) -> None:
        self._outgoing.put(None)

    def wait_until_ended(self) -> None:
        for thread in self._threads_in_grpc:
            thread.join(_ENDING_SECONDS)

    def _messages(self) -> Iterator[SearchCalls]:
        self._threads_in_grpc.append(threading.current_thread())
        backlog: deque[SearchCalls.Call] = deque()
        while True:
            if not backlog and self._outgoing.qsize() < _WORTH_A_MESSAGE:
                self._holding.acquire(timeout=rpc.LONGEST_HOLD_SECONDS)
            while not backlog:
                tickets = [self._outgoing.get()]
                # Two messages keep the servers and this process busy at the same time.
                half = max(_WORTH_A_MESSAGE, len(self._waiting) // 2)
                more = min(self._outgoing.qsize(), half - 1)
                tickets += [self._outgoing.get() for _ in range(more)]
                if None in tickets:
                    return
                backlog += self._calls(
                    [each for each in tickets if each and each.number in self._waiting]
                )
            self._holding.acquire(blocking=False)
            yield SearchCalls(items=rpc.take_batch(backlog))

    def _stop_holding(self) -> None:
        with contextlib.suppress(RuntimeError):  # Another thread was first.
            if self._holding.locked():
                self._holding.release()

    def _calls(self, tickets: list[_Ticket]) -> Iterator[SearchCalls.Call]:
        groups: dict[object, list[_Ticket]] = {}
        for ticket in tickets:
            number, searches, company = ticket
            groups.setdefault(
                number if company == ALONE else (searches.options, company), []
            ).append(ticket)
        for group in groups.values():
            for first in range(0, len(group), BATCH_QUERIES):
                tag = group[first].number
                share = self._sent[tag] = group[first : first + BATCH_QUERIES]
                yield SearchCalls.Call(
                    tag=tag,
                    timeout_seconds=self._timeout,
                    request=share[0].searches.options,
                    queries=[query for ticket in share for query in ticket.searches.queries],
                )

    def _read(self) -> None:
        self._threads_in_grpc.append(threading.current_thread())
        failed_call = None
        try:
            for message in self._open(self._messages()):
                self._stop_holding()
                for reply in message.items:
                    self._deliver(reply)
        except grpc.RpcError as error:
            failed_call = error
        except ValueError:
            pass  # The channel was closed before the stream opened.
        finally:
            self._failure = self._on_end(failed_call)
            self._ended.set()
            self.close()
            for number in list(self._waiting):
                self._fail(number, self._failure)

    def _deliver(self, reply: SearchReplies.Reply) -> None:
        tickets, outcome = self._sent.pop(reply.tag), read_reply(reply)
        for at, ticket in enumerate(tickets):
            if isinstance(outcome, list):
                if waiting := self._waiting.pop(ticket.number, None):
                    waiting[0].settle(outcome if len(tickets) == 1 else outcome[at : at + 1])
            elif isinstance(outcome, InvalidRequest) and len(tickets) > 1:
                # One caller's mistake must not fail the others.
                self._outgoing.put(ticket._replace(company=ALONE))
            else:
                self._fail(ticket.number, outcome)

    def _keep_deadlines(self) -> None:
        """All have the same timeout, so a search sent during the wait is due only after it."""
        late = DeadlineExceeded(f"{self._peer} did not answer in time")
        pause = 0.0
        while not self._ended.wait(pause):
            now, pause = time.monotonic(), self._timeout
            for number, (_, deadline) in self._waiting.copy().items():
                if deadline > now:
                    pause = max(deadline - now, self._timeout / 100)
                    break
                self._fail(number, late)

    def _fail(self, number: int, error: OstracaError) -> None:
        if waiting := self._waiting.pop(number, None):
            waiting[0].settle(type(error)(str(error)))
