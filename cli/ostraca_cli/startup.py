"""What a process that is ours alone can do to load the engine sooner."""

import sys


def hide_scipy() -> None:
    """Numba spends a quarter of a second on SciPy's BLAS if it is installed. No kernel uses it."""
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]
