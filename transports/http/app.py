"""The ASGI app. It behaves the same on its own and mounted in someone's Starlette or FastAPI application."""

from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager

from starlette.requests import Request
from starlette.routing import Router
from starlette.types import Receive, Scope, Send

from ..tools import IntentTools
from .endpoint import Endpoint, running_endpoint
from .exchange import Exchange, Refusal, decode, read_whole
from .guard import Guard
from .settings import HttpSettings


def http_app(tools: IntentTools, *, public_origin: str | None = None, token: str | None = None) -> "HttpApp":
    """An app that serves `tools` at whatever path is routed to it. The host application must run its `lifespan`.

    It answers to loopback names and to `public_origin`. With a `token`, every request must bear it.
    """
    return HttpApp(tools, Guard(HttpSettings(public_origin=public_origin, token=token)))


class HttpApp:
    def __init__(self, tools: IntentTools, guard: Guard, path: str | None = None) -> None:
        self._tools = tools
        self._guard = guard
        self._path = path
        self._endpoint: Endpoint | None = None

    @asynccontextmanager
    async def lifespan(self, _host: object = None) -> AsyncGenerator[None]:
        """Serves while it is entered. Leaving it closes every session."""
        async with running_endpoint(self._tools) as self._endpoint:
            try:
                yield
            finally:
                self._endpoint = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            # A router with no routes runs the lifespan and turns websockets away.
            await Router(lifespan=self.lifespan)(scope, receive, send)
            return
        try:
            await self._serve(Request(scope, receive), send)
        except Refusal as refusal:
            await refusal.response(scope, receive, send)

    async def _serve(self, request: Request, send: Send) -> None:
        self._guard.check(request)
        if self._path not in (None, request.scope["path"]):
            raise Refusal(404, f"Nothing is served here. The MCP endpoint is {self._path}.")
        body = await read_whole(request)
        if self._endpoint is None:
            raise Refusal(503, "The MCP app is not running. The application that mounts it must run its `lifespan`.")
        await self._endpoint.serve(Exchange(request, body, decode(body)), send)
