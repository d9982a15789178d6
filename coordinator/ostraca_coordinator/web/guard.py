"""What stands before every route: who may ask, and how a failure is answered."""

import re
from collections.abc import Container

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from ostraca_core import errors
from ostraca_core.addresses import is_loopback
from ostraca_core.security import Need, Security

BODY_BYTES = 4 << 20
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Server": "Ostraca",
}

_STATUS_BY_CODE = {
    errors.InvalidRequest.code: 400,
    errors.Unauthenticated.code: 401,
    errors.NotFound.code: 404,
    errors.Overloaded.code: 429,
    errors.Unavailable.code: 503,
    errors.DeadlineExceeded.code: 504,
}
_ADVICE = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}
_PORT = re.compile(r":[0-9]*\Z")


def json_response(value: object, status: int = 200, pretty: bool = False) -> web.Response:
    body = msgspec.json.encode(value)
    if pretty:
        body = msgspec.json.format(body)
    return web.Response(body=body + b"\n", status=status, content_type="application/json")


def failure(status: int, kind: str, message: str) -> web.Response:
    # A message may quote half a surrogate pair, which UTF-8 cannot carry.
    message = message.encode(errors="replace").decode()
    response = json_response({"error": kind, "message": message}, status)
    response.headers.update(_ADVICE.get(status, {}))
    return response


def middleware(security: Security, open_paths: Container[str]) -> Middleware:
    """Every path but the open ones, present or future, takes the search token."""

    async def answer(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path not in open_paths:
            if reason := _foreignness(request, has_token=bool(security.admin_token)):
                return failure(403, "Forbidden", reason)
            if refusal := security.refusal(Need.SEARCH, request.headers.get("Authorization")):
                raise refusal
        return await handler(request)

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            response = await answer(request, handler)
        except web.HTTPException as error:
            response = _refused_by_aiohttp(request, error)
        except Exception as error:
            cause = errors.as_ostraca_error(error)
            status = _STATUS_BY_CODE.get(cause.code, 500)
            response = failure(status, type(cause).__name__, cause.to_wire().message)
        response.headers.update(HEADERS)
        return response

    return guard


def _foreignness(request: web.Request, has_token: bool) -> str | None:
    """Why this request may come from another site's page in the user's browser."""
    host, origin = request.headers.get("Host", "localhost"), request.headers.get("Origin")
    # A site can point its own name at 127.0.0.1, but cannot learn a token that way.
    if not has_token and not _names_loopback(host):
        return "without a token, the Host must be localhost or a loopback address"
    if site := request.headers.get("Sec-Fetch-Site"):
        # This holds behind a proxy that rewrites the Host, where the Origin would not match.
        is_ours = site in ("same-origin", "none")
    else:
        is_ours = origin is None or origin.partition("://")[2].lower() == host.lower()
    return None if is_ours else "a page of another site may not call this API"


def _names_loopback(host: str) -> bool:
    try:
        return is_loopback(f"{_PORT.sub('', host) or '?'}:0")
    except errors.InvalidRequest:
        return False


def _refused_by_aiohttp(request: web.Request, error: web.HTTPException) -> web.Response:
    if isinstance(error, web.HTTPNotFound):
        paths = {each.canonical for each in request.app.router.resources()}
        listed = ", ".join(sorted(path for path in paths if "." not in path))
        return failure(404, "NotFound", f"there is no such route; the routes are {listed}")
    if isinstance(error, web.HTTPMethodNotAllowed):
        allowed = ", ".join(sorted(error.allowed_methods))
        response = failure(405, "InvalidRequest", f"HTTP only reads; this route takes {allowed}")
        response.headers["Allow"] = allowed
        return response
    if isinstance(error, web.HTTPRequestEntityTooLarge):
        return failure(413, "InvalidRequest", "the body is larger than the limit of 4 MiB")
    return failure(error.status, "InvalidRequest", error.reason)
