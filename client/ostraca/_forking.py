"""gRPC does not survive a fork with a channel open, so every fork first closes ours.

Parent and child then each reconnect on their next call.
"""

import contextlib
import os
import threading
from typing import Protocol

from ostraca_core.errors import InvalidRequest


class Channel(Protocol):
    def withdraw(self) -> None:
        """Take no more calls, let those under way finish, and close."""


# Held to open a connection, and across a fork. Reentrant, because the collector may close an
# abandoned scan while its thread is connecting.
connecting = threading.RLock()
_openers: dict[Channel, int] = {}  # The process that opened each.


def note_opening(channel: Channel) -> None:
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


def _after_fork() -> None:
    with contextlib.suppress(RuntimeError):  # A server written in C may run only the child's hook.
        connecting.release()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
