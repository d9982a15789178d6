"""gRPC does not survive a fork with a channel open, so every fork first closes ours.

Parent and child then each reconnect on their next call.
"""

import contextlib
import os
import threading
import time
from pathlib import Path
from typing import Protocol

from ostraca_core.errors import InvalidRequest

_GRPC_THREADS = ("grpc_", "event_engine", "lifeguard")
_WINDING_DOWN_SECONDS = 2.0


class Channel(Protocol):
    def withdraw(self) -> None:
        """Take no more calls, let those under way finish, and close."""


# Held to open a connection, and across a fork. Reentrant, because the collector may close an
# abandoned scan while its thread is connecting.
connecting = threading.RLock()
_openers: dict[Channel, int] = {}  # The process that opened each.
_has_used_grpc = threading.Event()  # Since the last fork.


def note_opening(channel: Channel) -> None:
    _has_used_grpc.set()
    _openers[channel] = os.getpid()


def note_closed(channel: Channel) -> None:
    _openers.pop(channel, None)


def refuse_inherited_channels() -> None:
    if set(_openers.copy().values()) - {os.getpid()}:
        raise InvalidRequest(
            "a client was connected when the process forked without Python's fork hooks, which "
            "gRPC does not survive; close clients before such a fork"
        )


def _before_fork() -> None:
    connecting.acquire()
    for channel, process in _openers.copy().items():
        if process == os.getpid():
            channel.withdraw()
    # gRPC shuts down in the background. A lock that it holds now would stay held in the child.
    deadline = time.monotonic() + _WINDING_DOWN_SECONDS
    while _has_used_grpc.is_set() and _has_grpc_threads() and time.monotonic() < deadline:
        time.sleep(0.001)
    _has_used_grpc.clear()


def _has_grpc_threads() -> bool:
    try:
        names = [each.read_text() for each in Path("/proc/self/task").glob("*/comm")]
    except OSError:  # One ended meanwhile, so look again.
        return True
    return any(name.startswith(_GRPC_THREADS) for name in names)


def _after_fork() -> None:
    with contextlib.suppress(RuntimeError):  # A server written in C may run only the child's hook.
        connecting.release()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
