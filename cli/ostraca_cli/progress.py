"""A progress bar on standard error, if that is a terminal."""

import contextlib
import sys
from collections.abc import Callable, Iterator

# Takes the work done so far, in the units of the total, and the documents so far.
type Advance = Callable[[int, int], None]


@contextlib.contextmanager
def progress_bar(label: str, total: int | None, counts: bool = True) -> Iterator[Advance]:
    if not sys.stderr.isatty():
        yield lambda done, documents: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        label,
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        "{task.fields[documents]:,} documents" * counts,
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(label, total=total, documents=0)
        yield lambda done, documents: bar.update(task, completed=done, documents=documents)
