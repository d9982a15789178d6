"""Once the main thread ends, Python's thread pools refuse work. Other threads and `atexit`
handlers may still be using a client."""

import weakref

# This import is itself refused by then, so it cannot wait for first use.
from concurrent.futures import ThreadPoolExecutor


def pools_have_stopped() -> bool:
    try:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(int)
    except RuntimeError:
        return True
    return False


# Unclosed clients are closed by finalizers, whose exit handler is registered along with the first
# of them. Handlers run in reverse, so this puts it after those that the program registers later.
weakref.finalize(pools_have_stopped, int)
