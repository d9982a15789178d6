"""How fields and filters are written on a command line."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import typer

from ostraca import Not, Range, Text
from ostraca_core.comparisons import BOUND_BY_SIGN, read_comparison
from ostraca_core.errors import InvalidRequest
from ostraca_core.schema import FIELD_TYPES, Field

_TYPE_BY_NAME = {kind.__name__.lower(): kind for kind in FIELD_TYPES.values()}
_FIELD = re.compile(rf"(.+?):({'|'.join(_TYPE_BY_NAME)})(?::(.+))?", re.IGNORECASE)
_SETTING = re.compile(r"(weight)=([0-9]{1,9})|(source)=(.+)")


def parse_fields(texts: Iterable[str]) -> dict[str, Field]:
    fields: dict[str, Field] = {}
    for text in texts:
        try:
            name, field = _parse_field(text)
            if fields.setdefault(name, field) != field:
                raise InvalidRequest("another field has that name; rename one, and give its source")
        except InvalidRequest as error:
            raise typer.BadParameter(f"{text!r}: {error}", param_hint="--field") from None
    return fields


def _parse_field(text: str) -> tuple[str, Field]:
    if not (found := _FIELD.fullmatch(text)):
        raise InvalidRequest(f"write NAME:TYPE, where TYPE is one of {', '.join(_TYPE_BY_NAME)}")
    kind = _TYPE_BY_NAME[found[2].lower()]
    settings: dict[str, Any] = {}
    for setting in re.split(r",(?=\w+=)", found[3]) if found[3] else ():
        if not (given := _SETTING.fullmatch(setting)):
            raise InvalidRequest("write settings as in title:text:weight=2,source=book.title")
        if given[1] and kind is not Text:
            raise InvalidRequest("only a text field has a weight")
        settings[given[1] or given[3]] = given[4] or int(given[2])
    return found[1], kind(**settings)


def spell_field(name: str, field: Field) -> str:
    """The text that `parse_fields` reads as this field."""
    settings = [f"weight={field.weight}"] if isinstance(field, Text) and field.weight > 1 else []
    if field.source not in (None, name):
        settings.append(f"source={field.source}")
    return ":".join(filter(None, [name, type(field).__name__.lower(), ",".join(settings)]))


def parse_where(texts: Iterable[str]) -> dict[str, object]:
    """Values stay strings: the index knows each field's type."""
    conditions = defaultdict(list)
    for text in texts:
        try:
            name, sign, value = read_comparison(text)
        except InvalidRequest as error:
            hint = f"{error}; quote it for the shell"
            raise typer.BadParameter(hint, param_hint="--where") from None
        conditions[name].append((sign, value))
    return {name: _entry(name, pairs) for name, pairs in conditions.items()}


def _entry(name: str, pairs: list[tuple[str, str]]) -> object:
    operators, values = {operator for operator, _ in pairs}, [value for _, value in pairs]
    if operators == {"="}:
        return values
    if operators == {"!="}:
        return Not(values)
    if operators <= BOUND_BY_SIGN.keys() and len(operators) == len(pairs):
        return Range(**{BOUND_BY_SIGN[operator]: value for operator, value in pairs})
    raise typer.BadParameter(
        f"{name!r} can take values (=), exclusions (!=) or one range, but not a mix",
        param_hint="--where",
    )
