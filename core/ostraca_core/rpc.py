"""gRPC as every part uses it: its settings, its errors, and batches on a stream."""

import os
from collections import deque
from collections.abc import Callable
from functools import cache, partial
from types import ModuleType
from typing import Any

import grpc
from google.protobuf import message_factory
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message

from ostraca_core import limits, tls
from ostraca_core.errors import (
    DeadlineExceeded,
    InvalidRequest,
    OstracaError,
    Unavailable,
    error_from_wire,
)
from ostraca_core.security import Credentials

# gRPC would print each failed handshake, amid a user's terminal or a server's JSON log. It reads
# this when the first channel or server is made.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")

# Searches wait for those in flight, to share a message; but no longer than this for a slow one.
LONGEST_HOLD_SECONDS = 0.01

_MESSAGE_BYTES = limits.RESPONSE_BYTES + 32 * limits.MIB
_BATCH_BYTES = 2 * limits.MIB
# Set on every status that we raise ourselves, to tell it from one that the transport made up.
OUR_STATUS = (("ostraca-error", "1"),)

_SIZES = [
    ("grpc.max_receive_message_length", _MESSAGE_BYTES),
    ("grpc.max_send_message_length", _MESSAGE_BYTES),
]
CHANNEL_OPTIONS = [
    *_SIZES,
    ("grpc.enable_http_proxy", 0),
    ("grpc.enable_retries", 0),
    # A peer that comes back must be noticed soon, whatever other channels have learnt about it.
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 300),
    ("grpc.http2.max_pings_without_data", 0),
    # A peer that restarts may have another IP address.
    ("grpc.dns_min_time_between_resolutions_ms", 500),
    ("grpc.service_config_disable_resolution", 1),
]
SERVER_OPTIONS = [
    *_SIZES,
    ("grpc.so_reuseport", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 500),
    ("grpc.keepalive_permit_without_calls", 1),
]

_TLS_FAILURES = {
    "WRONG_VERSION_NUMBER": "it does not use TLS; ask for plaintext if you trust the network",
    "certificate has expired": "its certificate has expired",
    "certificate is not yet valid": "its certificate is not valid yet; check the clocks",
    "CERTIFICATE_VERIFY_FAILED": "its certificate is not signed by an authority trusted here",
    "Hostname Verification": "its certificate is for another name",
    "Socket closed": "it closed the connection: it may have stopped, or may want TLS",
}


def dialer(
    credentials: Credentials, api: ModuleType, patience_seconds: float = 10.0
) -> Callable[[str], Any]:
    """Return what opens channels of `grpc` or `grpc.aio`.

    A peer that froze or vanished without closing its connection is given up after so long.
    """
    patience = int(1000 * patience_seconds)
    options = [
        *CHANNEL_OPTIONS,
        ("grpc.keepalive_time_ms", patience // 2),
        ("grpc.keepalive_timeout_ms", patience),
        ("grpc.http2.ping_timeout_ms", patience),
        ("grpc.min_reconnect_backoff_ms", patience),  # Despite its name, the time to connect.
    ]
    secured = cache(partial(tls.channel_credentials, credentials))
    if credentials.tls:
        secured()  # A bad file is reported now, and not at the first call.

    def dial(address: str) -> Any:
        # Without the scheme, a host called "unix" would name a socket file.
        if credentials.uses_tls(address):
            return api.secure_channel(f"dns:///{address}", secured(), options)
        return api.insecure_channel(f"dns:///{address}", options)

    return dial


def message_types(method: MethodDescriptor) -> tuple[type[Message], type[Message]]:
    of = message_factory.GetMessageClass
    return of(method.input_type), of(method.output_type)


def bind(channel: grpc.Channel | grpc.aio.Channel, method: MethodDescriptor) -> Any:
    """Make the callable for one method of a service."""
    request, response = message_types(method)
    make: Any = channel.stream_stream if method.client_streaming else channel.unary_unary
    path = f"/{method.containing_service.full_name}/{method.name}"
    return make(path, request.SerializeToString, response.FromString, _registered_method=True)


def is_our_status(error: Any) -> bool:
    return any(key == OUR_STATUS[0][0] for key, _ in error.trailing_metadata() or ())


def error_from_rpc(error: Any, peer: str) -> OstracaError:
    """Translate a failed call, so that no gRPC type reaches a caller."""
    code, details = error.code(), error.details() or ""
    if code == grpc.StatusCode.UNAUTHENTICATED and "cluster token" in details:
        # This may be passed on to a client, whose own token is not at fault.
        return Unavailable(f"{peer} refused the call: all servers need the same cluster token")
    if is_our_status(error):
        return error_from_wire(code.value[0], details)
    if code == grpc.StatusCode.DEADLINE_EXCEEDED:
        return DeadlineExceeded(f"{peer} did not answer in time")
    if code == grpc.StatusCode.RESOURCE_EXHAUSTED and "larger than max" in details:
        return InvalidRequest("the message would pass the limit of 256 MiB")
    if code == grpc.StatusCode.UNIMPLEMENTED:
        return Unavailable(f"{peer} is another kind of server")
    reason = next((why for sign, why in _TLS_FAILURES.items() if sign in details), None)
    reason = reason or details.rpartition(": ")[2] or code.name
    return Unavailable(f"{peer} cannot be reached ({reason})")


def take_batch[Item: Message](queue: deque[Item]) -> list[Item]:
    """Everything that is waiting, up to a size that will not hold up what comes next."""
    batch = [queue.popleft()]
    # Measuring costs as much as serializing, so a lone item is not measured.
    size = batch[0].ByteSize() if queue else 0
    while queue and (size := size + queue[0].ByteSize()) < _BATCH_BYTES:
        batch.append(queue.popleft())
    return batch
