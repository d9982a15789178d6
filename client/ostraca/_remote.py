"""A connection to a coordinator over gRPC. Its threads serve blocking and async callers alike."""

import contextlib
import threading
import time
from functools import partial
from typing import Any

import grpc

from ostraca import _forking
from ostraca._steps import Pending
from ostraca._stream import SearchStream
from ostraca._transport import SEARCH, Disconnected, Withdrawn
from ostraca_core import rpc
from ostraca_core.addresses import DEFAULT_ADDRESS
from ostraca_core.errors import OstracaError, Unavailable
from ostraca_core.security import Credentials
from ostraca_protos import ostraca_pb2 as pb

_METHODS = pb.DESCRIPTOR.services_by_name["Ostraca"].methods_by_name
# How long a silent coordinator is waited for, with and without another to turn to.
_HASTY_SECONDS, _PATIENT_SECONDS = 2.0, 10.0
_POLL_SECONDS = 0.001


class RemoteConnection:
    def __init__(
        self, address: str, credentials: Credentials, has_spare: bool, timeout: float
    ) -> None:
        _forking.refuse_inherited_channels()
        self.broken = self.withdrawn = False
        self._under_way: set[Pending] = set()  # Calls other than searches.
        self._peer = f"the coordinator at {address}"
        self._is_default = address == DEFAULT_ADDRESS and not has_spare
        self._channel = rpc.dialer(
            credentials, grpc, _HASTY_SECONDS if has_spare else _PATIENT_SECONDS
        )(address)
        self._metadata = credentials.metadata
        self._methods = {name: rpc.bind(self._channel, method) for name, method in _METHODS.items()}
        self._timeout = timeout
        self._stream = SearchStream(
            partial(self._methods[SEARCH], metadata=self._metadata), timeout, self._peer, self._end
        )
        _forking.note_opening(self)

    def send(self, method: str, request: Any) -> Pending:
        if method == SEARCH:
            return self._stream.send(request)
        pending = Pending()

        def finish(call: Any) -> None:
            pending.settle(
                call.result() if call.code() == grpc.StatusCode.OK else self._translate(call)
            )
            self._under_way.discard(pending)

        # In this order, either `withdraw` sees the call, or the call sees that it is too late.
        self._under_way.add(pending)
        if not self.withdrawn:
            with contextlib.suppress(ValueError):  # Another thread has just closed the channel.
                call = self._methods[method].future(request, self._timeout, self._metadata)
                call.add_done_callback(finish)
                return pending
        self._under_way.discard(pending)
        pending.settle(self._end(None))
        return pending

    def close(self, patiently: bool) -> None:
        self.broken = True
        self._stream.close()
        if patiently:
            self._channel.close()
            _forking.note_closed(self)
        elif not self.withdrawn:
            # The collector may run this on one of gRPC's own threads, which closing waits for.
            with contextlib.suppress(RuntimeError):
                threading.Thread(target=self.close, args=[True], daemon=True).start()

    def withdraw(self) -> None:
        self.withdrawn, self.broken = not self.broken, True
        deadline = time.monotonic() + self._timeout
        while (self._under_way or self._stream.is_busy) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        self.close(patiently=True)
        self._stream.wait_until_ended()

    def _end(self, failed_call: Any) -> OstracaError:
        self.broken = True
        if self.withdrawn:
            return Withdrawn("the process forked")
        if failed_call is None:
            return Disconnected(f"{self._peer} closed the connection")
        return self._translate(failed_call)

    def _translate(self, call: Any) -> OstracaError:
        error = rpc.error_from_rpc(call, self._peer)
        if isinstance(error, Unavailable) and not rpc.is_our_status(call):
            self.broken = True
            is_absent = self._is_default and "refused" in str(error)
            return Disconnected(f"{error}; `ostraca up` starts one" if is_absent else str(error))
        return error
