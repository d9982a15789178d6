"""`where`, as a JSON object or as comparisons such as "year>=1960"."""

from typing import Any

from ostraca_core.comparisons import BOUND_BY_SIGN, read_comparison
from ostraca_core.errors import InvalidRequest
from ostraca_protos.ostraca_pb2 import Condition


def conditions(where: dict[str, Any] | list[str]) -> list[Condition]:
    if isinstance(where, dict):
        return [_from_entry(field, entry) for field, entry in where.items()]
    return _from_comparisons(where)


def _from_comparisons(texts: list[str]) -> list[Condition]:
    """A field's `=` values are alternatives, and its bounds are one range. All else must hold."""
    entries: dict[tuple[str, str], Any] = {}
    for field, sign, value in map(read_comparison, texts):
        if sign == "=":
            entries.setdefault((field, sign), []).append(value)
        elif sign == "!=":
            entries.setdefault((field, sign), {"not": []})["not"].append(value)
        else:
            bounds = entries.setdefault((field, "range"), {})
            if bounds.setdefault(BOUND_BY_SIGN[sign], value) != value:
                raise InvalidRequest(f"the filter on {field!r:.80} has {sign} twice")
    return [_from_entry(field, entry) for (field, _), entry in entries.items()]


def _from_entry(field: str, entry: Any) -> Condition:
    negated = isinstance(entry, dict) and entry.keys() == {"not"}
    entry = entry["not"] if negated else entry
    values, ranges = [], []
    for item in entry if isinstance(entry, list) else [entry]:
        if not isinstance(item, dict):
            values.append(_as_text(field, item))
        elif item.keys() <= {*BOUND_BY_SIGN.values()}:
            ranges.append({bound: _as_text(field, value) for bound, value in item.items()})
        else:
            raise InvalidRequest(
                f"an object in the filter on {field!r:.80} has the keys gt, gte, lt and lte, or "
                f'"not" alone; this has {list(item)!r:.80}'
            )
    # Sorted, so that a cursor recognizes its filter in any order.
    return Condition(field=field, values=sorted(values), ranges=ranges, negated=negated)


def _as_text(field: str, value: object) -> str:
    if type(value) not in (str, int, float):
        raise InvalidRequest(f"the filter on {field!r:.80} takes only strings and numbers")
    return str(value)
