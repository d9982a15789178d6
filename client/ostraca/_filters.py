"""`where`: what a caller writes, and the conditions that it travels as."""

import numbers
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import date
from decimal import Decimal

from ostraca_core.errors import InvalidRequest
from ostraca_protos import ostraca_pb2 as pb

Value = str | int | float | Decimal | date
type Where = Mapping[str, object]


@dataclass(frozen=True, kw_only=True)
class Range:
    """Values above `gt` or from `gte`, and below `lt` or up to `lte`. With no bound, any value."""

    gt: Value | None = None
    gte: Value | None = None
    lt: Value | None = None
    lte: Value | None = None


@dataclass(frozen=True)
class Not:
    """The documents that an entry would leave out, those without the field included."""

    entry: object


def conditions(where: Where | None) -> list[pb.Condition]:
    if not isinstance(where, Mapping | None):
        raise InvalidRequest("where maps field names to values, lists, Range(...) or Not(...)")
    try:
        return [_condition(field, entry) for field, entry in (where or {}).items()]
    except ValueError as error:  # Half a surrogate pair, or thousands of digits.
        raise InvalidRequest(f"a filter cannot be written as text: {error}") from None


def _condition(field: str, entry: object) -> pb.Condition:
    if not isinstance(field, str):
        raise InvalidRequest(f"the keys of where are field names, not {field!r:.80}")
    condition = pb.Condition(field=field)
    while isinstance(entry, Not):
        condition.negated, entry = not condition.negated, entry.entry
    for item in entry if isinstance(entry, list | tuple | set | frozenset) else [entry]:
        if isinstance(item, Range):
            bounds = {bound.name: getattr(item, bound.name) for bound in fields(item)}
            spelled = {
                name: _spell(field, each) for name, each in bounds.items() if each is not None
            }
            condition.ranges.add(**spelled)
        else:
            condition.values.append(_spell(field, item))
    # A set's order differs between processes, and a cursor must recognize its filter.
    condition.values.sort()
    return condition


def _spell(field: str, value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, str):
        return value
    if isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool):
        return str(value)
    raise InvalidRequest(
        f"the filter on {field!r} cannot take {value!r:.80}: use a string, number or date"
    )
