"""Checking a request's filters, sort and facets against the schema, and putting them as terms."""

import asyncio
from collections.abc import Sequence

import xxhash

from ostraca_core import limits, terms
from ostraca_core.errors import InvalidRequest
from ostraca_core.schema import Number, Schema, Text
from ostraca_core.scoring import parse_scorer
from ostraca_core.values import encode_value
from ostraca_protos.cluster_pb2 import Filter, Search, SortField
from ostraca_protos.ostraca_pb2 import Condition, Field, Range, SearchRequest

_DEFAULT_LIMIT = 10
_FIELDS_LISTED = 40
_QUICK_VALUES = 2000


def page_size(request: SearchRequest) -> int:
    return request.limit if request.HasField("limit") else _DEFAULT_LIMIT


async def shard_search(request: SearchRequest, schema: Schema) -> Search:
    """All that the shards need to know, but for the queries."""
    parse_scorer(request.scorer)
    depth = request.offset + page_size(request)
    if depth > limits.RESULT_WINDOW:
        raise InvalidRequest("offset + limit passes the limit of 10,000; go on with after, or scan")
    sort = [
        SortField(field=name.removeprefix("-"), descending=name[:1] == "-") for name in request.sort
    ]
    for name in value_fields(request):
        value_kind(schema, name)
    return Search(
        limit=depth + 1,  # One more shows whether there is a next page.
        filters=await filters_for(request.where, schema),
        sort=sort,
        facets=request.facets,
        count=request.count,
    )


def value_fields(request: SearchRequest) -> list[str]:
    """The fields that a request filters, sorts or facets on."""
    sorted_by = [name.removeprefix("-") for name in request.sort]
    return [*(condition.field for condition in request.where), *sorted_by, *request.facets]


def value_kind(schema: Schema, name: str) -> Field.Kind:
    """Without declared fields, only the shards know whether a field exists."""
    if not schema.fields:
        return Number.kind
    if name not in schema.fields or isinstance(schema.fields[name], Text):
        usable = [each for each, field in schema.fields.items() if not isinstance(field, Text)]
        raise unusable_field(name, usable)
    return schema.fields[name].kind


def unusable_field(name: str, usable: Sequence[str]) -> InvalidRequest:
    listed = ", ".join(usable[:_FIELDS_LISTED]) + ", ..." * (len(usable) > _FIELDS_LISTED)
    return InvalidRequest(
        f"cannot filter, sort or facet on {name!r:.80}, which is not a Keyword, Number or Date "
        f"field; those of this index are: {listed or 'none'}"
    )


async def filters_for(conditions: Sequence[Condition], schema: Schema) -> list[Filter]:
    def convert() -> list[Filter]:
        return [_filter(condition, schema) for condition in conditions]

    is_long = sum(len(each.values) + len(each.ranges) for each in conditions) > _QUICK_VALUES
    return await asyncio.to_thread(convert) if is_long else convert()


def _filter(condition: Condition, schema: Schema) -> Filter:
    kind, prefix = value_kind(schema, condition.field), terms.value_prefix(condition.field)
    try:
        ranges = [_term_range(condition.field, kind, each) for each in condition.ranges]
        for value in condition.values:
            term = prefix + encode_value(kind, value)
            ranges.append((term, term + b"\0"))
    except InvalidRequest as error:
        hint = "" if schema.fields else " (to filter on strings, declare a Keyword field)"
        raise InvalidRequest(f"the filter on {condition.field!r:.80}: {error}{hint}") from None
    lows: list[bytes] = []
    highs: list[bytes] = []
    for low, high in sorted(ranges):
        if highs and low <= highs[-1]:
            highs[-1] = max(highs[-1], high)
        elif low < high:
            lows.append(low)
            highs.append(high)
    made = Filter(lows=lows, highs=highs, negated=condition.negated)
    made.digest = xxhash.xxh3_128_digest(made.SerializeToString())
    return made


def _term_range(field: str, kind: int, bounds: Range) -> tuple[bytes, bytes]:
    low, high = terms.value_range(field)
    for bound, value in bounds.ListFields():
        term = terms.value_prefix(field) + encode_value(kind, value)
        if bound.name in ("gt", "lte"):
            term += b"\0"  # The first byte string after it.
        if bound.name in ("gt", "gte"):
            low = max(low, term)
        else:
            high = min(high, term)
    return low, high
