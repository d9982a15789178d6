"""A connection to a coordinator over gRPC. Its threads serve blocking and async callers alike."""

import contextlib
import threading
from functools import partial
from typing import Any

import grpc

from ostraca._steps import Pending
from ostraca._stream import SearchStream
from ostraca._transport import SEARCH, Disconnected
from ostraca_core import rpc
from ostraca_core.addresses import DEFAULT_ADDRESS
from ostraca_core.errors import OstracaError, Unavailable
from ostraca_core.security import Credentials
from ostraca_protos import ostraca_pb2 as pb

_METHODS = pb.DESCRIPTOR.services_by_name["Ostraca"].methods_by_name
# How long a silent coordinator is waited for, with and without another to turn to.
_HASTY_SECONDS, _PATIENT_SECONDS = 2.0, 10.0


class RemoteConnection:
    def __init__(
        self, address: str, credentials: Credentials, has_spare: bool, timeout: float
    ) -> None:
        self.broken = False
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

    def send(self, method: str, request: Any) -> Pending:
        if method == SEARCH:
            return self._stream.send(request)
        pending = Pending()

        def finish(call: Any) -> None:
            pending.settle(
                call.result() if call.code() == grpc.StatusCode.OK else self._translate(call)
            )

        try:
            call = self._methods[method].future(request, self._timeout, self._metadata)
        except ValueError:  # Another thread has just closed the channel.
            pending.settle(self._end(None))
        else:
            call.add_done_callback(finish)
        return pending

    def close(self, patiently: bool) -> None:
        self.broken = True
        self._stream.close()
        if patiently:
            self._channel.close()
        else:
            # The collector may run this on one of gRPC's own threads, which closing waits for.
            with contextlib.suppress(RuntimeError):
                threading.Thread(target=self._channel.close, daemon=True).start()

    def _end(self, failed_call: Any) -> OstracaError:
        self.broken = True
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
