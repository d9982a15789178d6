"""Writing to standard output and error. Whatever a document or a file name holds stays text."""

import json
import re
import sys
from collections.abc import Iterable, Sequence

import typer

# Control characters, halves of surrogate pairs, and the marks that reverse the rest of a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def as_text(value: object) -> str:
    """Spell out whatever a terminal would obey, line breaks included."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(value))


def say(message: str) -> None:
    typer.echo(as_text(message))


def warn(message: str) -> None:
    print(f"ostraca: {as_text(message)}", file=sys.stderr)


def print_json(value: object, indent: int | None = None) -> None:
    """JSON is UTF-8 in any locale."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    text = _UNSAFE.sub(lambda found: "\n" if found[0] == "\n" else f"\\u{ord(found[0]):04x}", text)
    typer.echo(text.encode())


def report(as_json: bool, message: str, **facts: object) -> None:
    """Tell what a command did: a sentence for people, or the same facts for programs."""
    if as_json:
        print_json(facts)
    else:
        say(message)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], indent: str = "") -> None:
    """Numbers align right. Nothing is wrapped or cut, so an id can be copied whole."""
    from rich.cells import cell_len

    values = list(rows)
    if not values:
        return
    lines = [list(header), *([_cell(value) for value in row] for row in values)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    numeric = [not isinstance(value, str) for value in values[0]]
    for number, line in enumerate(lines):
        cells = []
        for cell, width, right in zip(line, widths, numeric, strict=True):
            padding = " " * (width - cell_len(cell))
            cells.append(padding + cell if right else cell + padding)
        text = indent + "  ".join(cells).rstrip()
        typer.echo(text if number else typer.style(text, bold=True))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    return f"{value:,}" if isinstance(value, int) else as_text(value)
