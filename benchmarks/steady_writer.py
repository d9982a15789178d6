"""Another process that adds new documents at a steady rate while searches are timed."""

import contextlib
import multiprocessing
import sys
import time
import uuid
from itertools import cycle, islice

from benchmarks.corpus import INDEX
from ostraca import Client

_START_SECONDS = 60


def new_documents(corpus):
    """The corpus's own text under ids that no index holds yet, without end."""
    prefix = uuid.uuid4().hex[:8]
    for number, document in enumerate(cycle(corpus.documents())):
        yield {**document, "id": f"{prefix}-{number}"}


@contextlib.contextmanager
def steady_writes(address, corpus, rate, batch):
    """Yields a function that tells how many documents have been acknowledged so far."""
    context = multiprocessing.get_context("spawn")
    written, stop = context.Value("q", 0), context.Event()
    writer = context.Process(target=_write, args=(address, corpus, rate, batch, written, stop))
    writer.start()
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not written.value and writer.is_alive() and time.monotonic() < deadline:
            time.sleep(0.02)
        yield lambda: written.value
    finally:
        stop.set()
        writer.join()
    if writer.exitcode or not written.value:
        sys.exit("the writing process failed")


def _write(address, corpus, rate, batch, written, stop):
    """One add at a time, so the rate falls short if an add takes longer than its interval."""
    documents, parent = new_documents(corpus), multiprocessing.parent_process()
    with Client(address) as client:
        index, due = client.index(INDEX), time.monotonic()
        while not stop.is_set() and parent.is_alive():
            written.value += index.add(islice(documents, batch))
            # A late add is made up for, but never by a long burst.
            due = max(due + batch / rate, time.monotonic() - 0.5)
            time.sleep(max(due - time.monotonic(), 0))
