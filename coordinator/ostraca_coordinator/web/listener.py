"""The HTTP port: listening, answering what cannot be parsed, and draining."""

import asyncio
import contextlib
import logging
import socket
from collections.abc import AsyncIterator
from typing import Any

from aiohttp import web
from aiohttp.http_exceptions import HttpProcessingError, LineTooLong

from ostraca_coordinator.web import guard, routes
from ostraca_core import limits, tls
from ostraca_core.addresses import bind, parse_address
from ostraca_core.security import Security
from ostraca_core.serving import GRACE_SECONDS

_CONNECTION: dict[str, Any] = {
    "access_log": None,
    "auto_decompress": False,
    # The longest query with every byte percent-encoded, and room for its options.
    "max_line_size": 4 * limits.QUERY_BYTES,
}


@contextlib.asynccontextmanager
async def listening(address: str, call: routes.Call, security: Security) -> AsyncIterator[str]:
    """Serve while the context lasts, then let requests finish. Yields the URL that it got."""
    cert, key = security.tls_cert, security.tls_key
    context = tls.server_context(cert, key) if cert and key else None
    host, _ = parse_address(address)
    runner = web.AppRunner(
        routes.application(call, security),
        handler_cancellation=True,
        shutdown_timeout=GRACE_SECONDS,
    )
    await runner.setup()
    manager, loop = runner.server, asyncio.get_running_loop()
    assert manager
    server = await loop.create_server(
        lambda: _Connection(manager, loop=loop, **_CONNECTION),
        sock=bind(address),
        ssl=context,
        backlog=socket.SOMAXCONN,
    )
    address = f"{host}:{server.sockets[0].getsockname()[1]}"
    facts = {"service": "http", "address": address, "tls": bool(context)}
    logging.getLogger("ostraca").info("listening", extra=facts)
    try:
        yield f"{'https' if context else 'http'}://{address}"
    finally:
        server.close()
        await runner.cleanup()


class _Connection(web.RequestHandler):
    def handle_error(
        self,
        request: web.BaseRequest,
        status: int = 500,
        exc: BaseException | None = None,
        message: str | None = None,
    ) -> web.StreamResponse:
        """aiohttp would log the line that it could not parse, which may hold a token."""
        if not isinstance(exc, HttpProcessingError):
            return super().handle_error(request, status, exc, message)
        reason = "the request is not valid HTTP; a URL must be percent-encoded"
        if isinstance(exc, LineTooLong):
            reason = "the URL passes the limit of 256 KiB, or a header that of 8 KiB"
        response = guard.failure(400, "InvalidRequest", reason)
        response.headers.update(guard.HEADERS)
        response.force_close()
        return response
