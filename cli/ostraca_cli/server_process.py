"""A process that is one server: its log, its event loop, and following its supervisor."""

import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Coroutine
from typing import Any

import uvloop
from pythonjsonlogger.json import JsonFormatter

from ostraca_cli.startup import recycle_memory

_ORPHAN_GRACE_SECONDS = 10.0


def run_server(server: Coroutine[Any, Any, None], log_level: str, supervised: bool) -> None:
    handler = logging.StreamHandler()
    names = {"levelname": "level", "name": "logger", "process": "pid"}
    handler.setFormatter(JsonFormatter([*names, "message"], rename_fields=names, timestamp="time"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("ostraca").setLevel(log_level.upper())
    # A search should not wait the default 5 ms for a thread that is parsing documents.
    sys.setswitchinterval(0.0005)
    recycle_memory()
    if supervised:
        threading.Thread(target=_follow_supervisor, daemon=True).start()
    uvloop.run(server)


def announce(where: str) -> None:
    """The line ends with the gRPC address. A coordinator's HTTP URL comes before it."""
    # What start-up loaded lives for good, so the collector need not keep walking it.
    gc.freeze()
    print(f"Listening on {where}", flush=True)


def _follow_supervisor() -> None:
    """However the supervisor ends, its end of the pipe closes."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_ORPHAN_GRACE_SECONDS)
    os._exit(1)
