"""Every route. Each that holds data is a thin reading of one call of the public service."""

import asyncio
from collections.abc import Awaitable, Callable
from importlib import resources
from typing import Any
from urllib.parse import unquote_to_bytes

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from ostraca_coordinator.web import answers, guard, parameters, scrape
from ostraca_core import limits
from ostraca_core.errors import InvalidRequest, NotFound, OstracaError
from ostraca_core.security import Security
from ostraca_protos import ostraca_pb2 as pb

type Call = Callable[[str, Any, float | None], Awaitable[Any]]

# Well within Prometheus's usual 10 seconds, even while a shard server is frozen.
_SCRAPE_SECONDS = 3.0
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def application(call: Call, security: Security) -> web.Application:
    open_routes = {"/healthz": _fixed(b"ok\n", "text/plain"), **_console()}
    app = web.Application(
        middlewares=[guard.middleware(security, open_routes)], client_max_size=guard.BODY_BYTES
    )
    api = _Api(call)
    app.add_routes(
        [
            *(web.get(path, handler) for path, handler in open_routes.items()),
            web.get("/metrics", api.metrics),
            web.get("/api/status", api.status),
            web.get("/api/indexes", api.indexes),
            web.get("/api/indexes/{index}", api.stats),
            web.get("/api/indexes/{index}/search", api.search),
            web.post("/api/indexes/{index}/search", api.search),
            web.get("/api/indexes/{index}/docs", api.get),
            web.get(r"/api/indexes/{index}/docs/{id:[\s\S]+}", api.get),
        ]
    )
    return app


def _console() -> dict[str, Handler]:
    """Read once, each under a route of its own, so that no request ever names a file."""
    routes = {}
    for file in (resources.files(__package__) / "static").iterdir():
        if content_type := _TYPES.get(file.name.rpartition(".")[2]):
            path = "/" if file.name == "index.html" else f"/{file.name}"
            routes[path] = _fixed(file.read_bytes(), content_type)
    return routes


def _fixed(body: bytes, content_type: str) -> Handler:
    async def handle(_: web.Request) -> web.Response:
        return web.Response(body=body, content_type=content_type, charset="utf-8")

    return handle


class _Api:
    def __init__(self, call: Call) -> None:
        self._call = call

    async def search(self, request: web.Request) -> web.Response:
        asked = await _read(parameters.Search, request)
        found = await self._call("Search", asked.request(_index(request)), asked.timeout)
        return guard.json_response(answers.search(found), pretty=asked.pretty)

    async def get(self, request: web.Request) -> web.Response:
        asked, index = await _read(parameters.Get, request), _index(request)
        id = _document_id(request, asked.id)
        found = await self._call("Get", pb.GetRequest(index=index, id=id), asked.timeout)
        if not found.HasField("doc_json"):
            raise NotFound(f"the index {index!r} has no document {id!r:.200}")
        return guard.json_response(msgspec.Raw(found.doc_json), pretty=asked.pretty)

    async def stats(self, request: web.Request) -> web.Response:
        asked = await _read(parameters.Common, request)
        found = await self._call("Stats", pb.IndexName(index=_index(request)), asked.timeout)
        return guard.json_response(answers.stats(found), pretty=asked.pretty)

    async def indexes(self, request: web.Request) -> web.Response:
        return await self._report("ListIndexes", request)

    async def status(self, request: web.Request) -> web.Response:
        return await self._report("Status", request)

    async def metrics(self, _: web.Request) -> web.Response:
        try:
            status = await self._call("Status", pb.Empty(), _SCRAPE_SECONDS)
        except OstracaError:
            status = None
        # Thousands of shards take long enough to hold up searches.
        body = await asyncio.to_thread(scrape.render, status)
        return web.Response(body=body, headers={"Content-Type": scrape.CONTENT_TYPE})

    async def _report(self, method: str, request: web.Request) -> web.Response:
        asked = await _read(parameters.Common, request)
        found = await self._call(method, pb.Empty(), asked.timeout)
        return guard.json_response(answers.plain(found), pretty=asked.pretty)


async def _read[Kind: parameters.Common](kind: type[Kind], request: web.Request) -> Kind:
    try:
        body = await request.read() if request.body_exists else b""
    except web.RequestPayloadError:
        raise InvalidRequest("the body is cut short or wrongly framed") from None
    return parameters.read(kind, request.rel_url.raw_query_string, body)


def _index(request: web.Request) -> str:
    limits.check_index_name(name := request.match_info["index"])
    return name


def _document_id(request: web.Request, id: str | None) -> str:
    if (id is None) != ("id" in request.match_info):
        raise InvalidRequest("give the id once: as docs/ID, or as docs?id=ID")
    if id is None:
        # The router leaves an escape that is not UTF-8 as it is, which would name another id.
        escaped = request.rel_url.raw_path.split("/", 5)[-1]
        try:
            id = unquote_to_bytes(escaped).decode()
        except UnicodeError:
            raise InvalidRequest("the id is not UTF-8") from None
    limits.check_id(id)
    return id
