"""A filter as people type it, on a command line or in a URL: "year>=1960"."""

import re

from ostraca_core.errors import InvalidRequest

BOUND_BY_SIGN = {">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}
_COMPARISON = re.compile(r"([^=<>]+?)(!=|>=|<=|==?|>|<)(.+)", re.DOTALL)


def read_comparison(text: str) -> tuple[str, str, str]:
    """Return the field, the sign and the value."""
    if not (found := _COMPARISON.fullmatch(text)):
        raise InvalidRequest(f"write NAME=VALUE, or use != < <= > >=, and not {text!r:.80}")
    return found[1].strip(), found[2].replace("==", "="), found[3].strip()
