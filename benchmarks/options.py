"""The command line that every benchmark shares."""

import argparse
import contextlib
import signal
import sys
import tempfile
from pathlib import Path


def existing_file(text):
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"{text} is not a file")
    return Path(text)


def positive(kind):
    def number(text):
        if not kind(text) > 0:
            raise argparse.ArgumentTypeError(f"{text} is not above zero")
        return kind(text)

    return number


class Options(argparse.ArgumentParser):
    def __init__(self, description, rows):
        super().__init__(
            description=description,
            epilog=f"rows: {', '.join(rows)}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        add = self.add_argument
        add("corpus", type=existing_file, help="JSON Lines with id, title, text, source and words")
        self.query_files("--queries", "keyword queries, one a line", required=True)
        add("--rows", nargs="+", choices=rows, default=rows, metavar="ROW", help="only these rows")
        add("--documents", type=positive(int), help="use only the first so many documents")
        add("--json", type=Path, metavar="FILE", help="also write the figures here")
        add("--scratch", type=Path, metavar="DIR", help="where temporary folders go")

    def query_files(self, name, help, required=False):
        self.add_argument(
            name, nargs="+", type=existing_file, metavar="FILE", help=help, required=required
        )

    def amount(self, name, default, help):
        """A size or a duration, of its default's type."""
        help = f"{help} (default: {default})"
        self.add_argument(name, type=positive(type(default)), default=default, help=help)

    def reusable_data(self):
        self.add_argument(
            "--data", type=Path, metavar="DIR", help="keep indexes here, and reuse those it holds"
        )


@contextlib.contextmanager
def scratch_folder(options):
    # Unwind on SIGTERM as on Ctrl-C, so that neither servers nor folders are left behind.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with tempfile.TemporaryDirectory(prefix="ostraca-benchmark-", dir=options.scratch) as folder:
        yield Path(folder)
