"""gRPC as every part uses it: its settings, its errors, and batches on a stream."""

from collections import deque
from typing import Any, TypeVar

import grpc
from google.protobuf import message_factory
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message

from ostraca_core import limits
from ostraca_core.errors import (
    DeadlineExceeded,
    InvalidRequest,
    OstracaError,
    Unavailable,
    error_from_wire,
)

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
    # Finds a peer that froze or vanished without closing its connection.
    ("grpc.keepalive_time_ms", 5000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
]
SERVER_OPTIONS = [
    *_SIZES,
    ("grpc.so_reuseport", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 2000),
    ("grpc.keepalive_permit_without_calls", 1),
]

Item = TypeVar("Item", bound=Message)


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
    if is_our_status(error):
        return error_from_wire(code.value[0], details)
    if code == grpc.StatusCode.DEADLINE_EXCEEDED:
        return DeadlineExceeded(f"{peer} did not answer in time")
    if code == grpc.StatusCode.RESOURCE_EXHAUSTED and "larger than max" in details:
        return InvalidRequest("the message would pass the limit of 256 MiB")
    if code == grpc.StatusCode.UNIMPLEMENTED:
        return Unavailable(f"{peer} is another kind of server")
    return Unavailable(f"{peer} cannot be reached ({details.rpartition(': ')[2] or code.name})")


def take_batch(queue: deque[Item]) -> list[Item]:
    """Everything that is waiting, up to a size that will not hold up what comes next."""
    batch = [queue.popleft()]
    # Measuring costs as much as serializing, so a lone item is not measured.
    size = batch[0].ByteSize() if queue else 0
    while queue and (size := size + queue[0].ByteSize()) < _BATCH_BYTES:
        batch.append(queue.popleft())
    return batch
