"""A connection to a coordinator over gRPC. Its threads serve blocking and async callers alike."""

import contextlib
import itertools
import queue
import threading
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

import grpc

from ostraca._steps import Pending
from ostraca._transport import SEARCH, Disconnected
from ostraca_core import rpc
from ostraca_core.errors import OstracaError, Unavailable
from ostraca_protos import ostraca_pb2 as pb

_METHODS = pb.DESCRIPTOR.services_by_name["Ostraca"].methods_by_name
_MESSAGES_IN_FLIGHT = 2


class RemoteConnection:
    def __init__(self, address: str) -> None:
        self.broken = False
        self._peer = f"the coordinator at {address}"
        self._channel = grpc.insecure_channel(address, rpc.CHANNEL_OPTIONS)
        self._methods = {name: rpc.bind(self._channel, method) for name, method in _METHODS.items()}
        self._tags = itertools.count(1)
        self._waiting: dict[int, Pending] = {}
        self._outgoing: queue.SimpleQueue[pb.SearchCalls.Call | None] = queue.SimpleQueue()
        self._reader = threading.Thread(
            target=self._read_stream, name="ostraca-client", daemon=True
        )
        # Messages sent since the last answer. Without a limit, a busy coordinator would get ever
        # more small ones, each costing as much as a large one.
        self._unanswered = 0
        self._answered = threading.Lock()
        self._not_started = threading.Lock()
        self._failure: OstracaError = Disconnected(f"{self._peer} closed the connection")

    def send(self, method: str, request: Any, timeout: float) -> Pending:
        if method == SEARCH:
            return self._search(request, timeout)
        pending = Pending(None)

        def finish(call: Any) -> None:
            pending.settle(
                call.result() if call.code() == grpc.StatusCode.OK else self._translate(call)
            )

        try:
            call = self._methods[method].future(request, timeout=timeout)
        except ValueError:  # Another thread has just closed the channel.
            pending.settle(self._failure)
        else:
            call.add_done_callback(finish)
        return pending

    def close(self, patiently: bool) -> None:
        self.broken = True
        self._outgoing.put(None)
        if patiently:
            self._channel.close()
        else:
            # The collector may run this on one of gRPC's own threads, which closing waits for.
            with contextlib.suppress(RuntimeError):
                threading.Thread(target=self._channel.close, daemon=True).start()

    def _search(self, call: pb.SearchCalls.Call, timeout: float) -> Pending:
        """Searches share one stream, and those that wait for the same message share its cost."""
        call.tag, call.timeout_seconds = next(self._tags), timeout
        pending = self._waiting[call.tag] = Pending(time.monotonic() + timeout, self._peer)
        self._outgoing.put(call)
        if self._not_started.acquire(blocking=False):
            self._reader.start()
        if self.broken:
            self._fail_waiting()
        return pending

    def _batches(self) -> Iterator[pb.SearchCalls]:
        backlog: deque[pb.SearchCalls.Call] = deque()
        while True:
            if self._unanswered >= _MESSAGES_IN_FLIGHT:
                self._answered.acquire(timeout=rpc.LONGEST_HOLD_SECONDS)
            while not backlog or not self._outgoing.empty():
                if (call := self._outgoing.get()) is None:
                    return
                backlog.append(call)
            self._answered.acquire(blocking=False)
            self._unanswered += 1
            yield pb.SearchCalls(items=rpc.take_batch(backlog))

    def _read_stream(self) -> None:
        try:
            for batch in self._methods[SEARCH](self._batches()):
                self._unanswered = 0
                if self._answered.locked():
                    self._answered.release()
                for reply in batch.items:
                    if pending := self._waiting.pop(reply.tag, None):
                        pending.settle(reply)
        except grpc.RpcError as error:
            self._failure = self._translate(error)
        except ValueError:
            pass  # The channel was closed before the stream opened.
        finally:
            self.broken = True
            self._outgoing.put(None)
            self._fail_waiting()

    def _fail_waiting(self) -> None:
        for tag in list(self._waiting):
            if pending := self._waiting.pop(tag, None):
                pending.settle(type(self._failure)(str(self._failure)))

    def _translate(self, call: Any) -> OstracaError:
        error = rpc.error_from_rpc(call, self._peer)
        if isinstance(error, Unavailable) and not rpc.is_our_status(call):
            self.broken = True
            return Disconnected(str(error))
        return error
