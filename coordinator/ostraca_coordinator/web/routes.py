"""Every route, each a thin reading of one call of the public service."""

from collections.abc import Awaitable, Callable
from typing import Any

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from ostraca_coordinator import metrics
from ostraca_coordinator.web import guard
from ostraca_core.security import Security

Call = Callable[[str, Any, float | None], Awaitable[Any]]


def application(call: Call, security: Security) -> web.Application:
    app = web.Application(middlewares=[guard.middleware(security, {"/healthz"})])
    app.router.add_get("/healthz", _healthz)
    app.router.add_get("/metrics", _metrics)
    return app


async def _healthz(_: web.Request) -> web.Response:
    return web.Response(text="ok\n")


async def _metrics(_: web.Request) -> web.Response:
    body = generate_latest(metrics.REGISTRY)
    return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})
