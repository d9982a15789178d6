"""What a request asks for, from its URL or its JSON body. The names are the Python client's."""

from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl

import msgspec

from ostraca_coordinator.web import filters
from ostraca_core import limits
from ostraca_core.errors import InvalidRequest
from ostraca_protos.ostraca_pb2 import SearchRequest

_Count = Annotated[int, msgspec.Meta(ge=0)]
_REPEATABLE = ("where", "sort", "facets")


class Common(msgspec.Struct):
    timeout: Annotated[float, msgspec.Meta(gt=0, le=3600)] | None = None
    pretty: bool = False


class Get(Common):
    id: str | None = None


class Search(Common):
    q: str = ""
    limit: _Count = 10
    offset: _Count = 0
    after: str | None = None
    scorer: str = "bm25"
    match: Literal["any", "all"] = "any"
    operators: bool = True
    where: dict[str, Any] | list[str] | None = None
    sort: str | list[str] | None = None
    facets: str | list[str] | None = None
    count: bool = False
    docs: bool = True
    snippets: bool = False
    explain: bool = False
    allow_partial: bool = False

    def request(self, index: str) -> SearchRequest:
        limits.check_query_size(self.q)
        # Far enough past the limit to be refused by name, and small enough to travel.
        too_deep = limits.RESULT_WINDOW + 1
        return SearchRequest(
            index=index,
            query=self.q,
            limit=min(self.limit, too_deep),
            offset=min(self.offset, too_deep),
            after=self.after,
            scorer=self.scorer,
            match_all=self.match == "all",
            no_operators=not self.operators,
            where=filters.conditions(self.where or {}),
            sort=_listed(self.sort),
            facets=_listed(self.facets),
            count=self.count,
            no_docs=not self.docs,
            snippets=self.snippets,
            explain=self.explain,
            allow_partial=self.allow_partial,
        )


def read[Kind: Common](kind: type[Kind], query_string: str, body: bytes = b"") -> Kind:
    given, posted = _from_url(kind, query_string), _from_body(body)
    if twice := given.keys() & posted.keys():
        raise InvalidRequest(f"{min(twice)!r:.80} is in both the URL and the body")
    given |= posted
    if unknown := given.keys() - kind.__struct_fields__:
        valid = ", ".join(sorted(kind.__struct_fields__))
        raise InvalidRequest(f"unknown parameter {min(unknown)!r:.80}; choose from {valid}")
    if given.get("match", "any") not in ("any", "all"):
        raise InvalidRequest(f'match is "any" or "all", not {given["match"]!r:.80}')
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).rpartition(" - at `$.")
        raise InvalidRequest(f"the parameter {place.rstrip('`')} is wrong: {problem}") from None


def _from_url(kind: type[Common], query_string: str) -> dict[str, Any]:
    try:
        query_string.encode()  # Bytes that were sent unescaped must be UTF-8 too.
        pairs = parse_qsl(query_string, keep_blank_values=True, errors="strict")
    except UnicodeError:
        raise InvalidRequest("the URL's parameters are not UTF-8") from None
    given: dict[str, Any] = {}
    for name, value in pairs:
        if name in _REPEATABLE:
            given.setdefault(name, []).append(value)
        elif name in given:
            raise InvalidRequest(f"the parameter {name!r:.80} is given twice")
        else:
            given[name] = value
    if bare := [name for name, value in given.items() if value == ""]:
        defaults = msgspec.structs.asdict(kind())
        given |= {name: True for name in bare if isinstance(defaults.get(name), bool)}
    return given


def _from_body(body: bytes) -> dict[str, Any]:
    try:
        return msgspec.json.decode(body, type=dict[str, Any]) if body else {}
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InvalidRequest(
            f'the body must be a JSON object such as {{"q": "fox"}}: {error}'
        ) from None


def _listed(names: str | list[str] | None) -> list[str] | None:
    return [names] if isinstance(names, str) else names
