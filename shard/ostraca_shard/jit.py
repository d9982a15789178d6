"""How kernels are declared, compiled once per install, and loaded from the cache afterwards.

Kernels run without the GIL, allocate nothing and check no bounds. Python calls a `@kernel`, whose
one signature comes from its annotations; only compiled code calls a `@helper`.
"""

import contextlib
import fcntl
import functools
import os
import sys
import tempfile
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import xxhash
from numba import types
from numba.core.caching import UserProvidedCacheLocator
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import register_jitable
from numpy.typing import NDArray

from ostraca_core import limits, scoring
from ostraca_core.analysis import splitting
from ostraca_core.local_layout import cache_folder
from ostraca_core.query import program

Bytes = NDArray[np.uint8]  # Read-only to a kernel, so that it takes `bytes` and mapped files too.
Buffer = typing.Annotated[NDArray[np.uint8], "writable"]
U32 = NDArray[np.uint32]
Offsets = typing.Annotated[NDArray[np.uint32], "read-only"]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Table = typing.Annotated[NDArray[np.int64], "two dimensions"]

CHECKED = bool(numba.config.BOUNDSCHECK)

_TYPES: dict[object, Any] = {
    int: types.int64,
    float: types.float64,
    bool: types.boolean,
    Bytes: types.Array(types.uint8, 1, "C", readonly=True),
    Buffer: types.uint8[::1],
    U32: types.uint32[::1],
    Offsets: types.Array(types.uint32, 1, "C", readonly=True),
    Ints: types.int64[::1],
    Floats: types.float64[::1],
    Table: types.int64[:, ::1],
}
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_kernels: list[Any] = []


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Let compiled code call a function, which stays plain Python to everyone else."""
    register_jitable(**_OPTIONS, no_cpython_wrapper=True)(function)
    return function


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A helper for inner loops."""
    register_jitable(**_OPTIONS, no_cpython_wrapper=True, forceinline=True)(function)
    return function


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    _kernels.append(dispatcher)
    return typing.cast(Function, dispatcher)


def load_kernels() -> None:
    """Make every kernel ready. Processes that start together share the compiling."""
    with global_compiler_lock:
        _load_once()


@functools.cache
def _load_once() -> None:
    folder = _kernel_folder()
    _use_cache(folder)
    if not (folder / "complete").exists():
        _compile_in_turns(folder)
        (folder / "complete").touch()
    for dispatcher in _kernels:
        dispatcher.compile(_signature(dispatcher.py_func))
        dispatcher.disable_compile()


def _compile_in_turns(folder: Path) -> None:
    """Take each module that no other process has taken, and then wait for the rest."""
    modules: dict[str, list[Any]] = {}
    for dispatcher in _kernels:
        modules.setdefault(dispatcher.py_func.__module__, []).append(dispatcher)
    with (folder / "lock").open("ab") as first:
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(first, fcntl.LOCK_EX | fcntl.LOCK_NB)
            print("Compiling Ostraca's kernels, once per install (up to 30 s)...", file=sys.stderr)
        for patience in (fcntl.LOCK_NB, 0):
            # Backwards, since ranking takes longest and is imported late.
            for module in reversed(modules):
                with (folder / module).open("ab") as lock, contextlib.suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | patience)
                    try:
                        for dispatcher in modules[module]:
                            dispatcher.compile(_signature(dispatcher.py_func))
                    finally:  # Closing would not do, if a fork meanwhile has shared the file.
                        fcntl.flock(lock, fcntl.LOCK_UN)


class _Locator(UserProvidedCacheLocator):  # type: ignore[misc]
    """Numba's own would pass over a folder that it can only read, as in a container image."""

    def ensure_cache_path(self) -> None:
        with contextlib.suppress(OSError):
            super().ensure_cache_path()


def _use_cache(folder: Path) -> None:
    # The settings are process-wide, and the process may have Numba code of its own.
    config = numba.config
    previous = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(folder), f"{__name__}._Locator"
    try:
        for dispatcher in _kernels:
            dispatcher.enable_caching()
    finally:
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = previous


def _signature(function: Callable[..., Any]) -> tuple[Any, ...]:
    return tuple(_type(hint) for name, hint in function.__annotations__.items() if name != "return")


def _type(hint: Any) -> Any:
    if hint in _TYPES:
        return _TYPES[hint]
    return types.BaseTuple.from_types([_type(each) for each in hint.__annotations__.values()], hint)


def _kernel_folder() -> Path:
    """Numba watches only a kernel's own file, so the folder's name covers all the others."""
    package = Path(__file__).parent
    shared = [Path(str(module.__file__)) for module in (scoring, splitting, program, limits)]
    own = sorted([*package.glob("index/*.py"), *package.glob("search/*.py")])
    sources = [Path(__file__), package / "memory.py", *shared, *own]
    # The CPU that Numba compiles for: this one, unless NUMBA_CPU_NAME names another.
    cpu = cpu_target.target_context.codegen().magic_tuple()
    machine = (sys.version, numba.__version__, cpu, CHECKED)
    digest = xxhash.xxh3_64(repr(machine).encode())
    for source in sources:
        digest.update(os.fsencode(source) + source.read_bytes())
    root = cache_folder()
    folder = root / "kernels" / digest.hexdigest()
    try:
        if (folder / "complete").exists():
            return folder  # It need not be writable.
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "lock").open("ab").close()
    except OSError:
        return Path(tempfile.mkdtemp(prefix="ostraca-kernels-"))
    return folder


inlined(scoring.gain)
helper(scoring.ln)
helper(scoring.idf)
inlined(splitting.read_character)
inlined(splitting.read_class)
helper(splitting.split_words)
inlined(program.is_target)
helper(program.is_sound)
