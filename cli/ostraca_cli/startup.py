"""What a process that is ours alone can do to load and run the engine faster."""

import ctypes
import platform
import sys
import threading
import time

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_TRIM_SECONDS = 2.0
# A busy process would only take its memory again, a page fault at a time.
_BUSY_SHARE = 0.5
_LONGEST_BUSY_ROUNDS = 10


def hide_scipy() -> None:
    """Numba spends a quarter of a second on SciPy's BLAS if it is installed. No kernel uses it."""
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]


def recycle_memory() -> None:
    """Have glibc keep freed buffers for reuse, and hand them back when quiet, or every 20 s.

    By default it returns each large one at once, and a server then spends an eighth of its
    indexing time on page faults; while what it frees in small pieces is never returned.
    """
    if platform.libc_ver()[0] != "glibc":
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(_M_TRIM_THRESHOLD, 256 << 20)
    libc.mallopt(_M_ARENA_MAX, 1)

    def trim() -> None:
        while True:
            for _ in range(_LONGEST_BUSY_ROUNDS):
                used = time.process_time()
                time.sleep(_TRIM_SECONDS)
                if time.process_time() - used < _BUSY_SHARE * _TRIM_SECONDS:
                    break
            libc.malloc_trim(0)

    threading.Thread(target=trim, name="trim", daemon=True).start()
