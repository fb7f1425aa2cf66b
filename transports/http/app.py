"""The ASGI app, which decides who gets in. It behaves the same on its own and mounted in Starlette or FastAPI."""

import hmac
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from functools import lru_cache

import anyio
import anyio.to_thread
from anyio.abc import TaskGroup
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Router
from starlette.types import Receive, Scope, Send

from ...adapters.stores import is_shared_by_replicas
from ...engine.contract.store import Store
from ..tools import IntentTools
from .endpoint import Endpoint, running_endpoint
from .exchange import Exchange, Refusal, decode, read_whole
from .settings import HEALTH_PATH, HttpSettings, Origin

HEALTH_SECONDS = 2
"""A store that takes longer than this to answer a health check counts as down."""
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def http_app(
    tools: IntentTools, *, public_origin: str | None = None, token: str | None = None, stateless: bool = False
) -> "HttpApp":
    """An app that serves `tools` at whatever path is routed to it. The host application must run its `lifespan`.

    It answers to loopback names and to `public_origin`. With a `token`, every request must bear it. With `stateless`
    or a Redis store it keeps no sessions. A GET of a path that ends in `/healthz` is a health check, open to anyone.
    """
    return HttpApp(tools, HttpSettings(public_origin=public_origin, token=token, stateless=stateless), any_path=True)


class HttpApp:
    def __init__(self, tools: IntentTools, settings: HttpSettings, *, any_path: bool = False) -> None:
        self._tools = tools
        self._guard = Guard(settings)
        self._path = None if any_path else settings.path
        self._stateless = settings.stateless or is_shared_by_replicas(tools.store)
        self._endpoint: Endpoint | None = None
        self._health: _Health | None = None

    @asynccontextmanager
    async def lifespan(self, _host: object = None) -> AsyncGenerator[None]:
        """Serves while it is entered. Leaving it closes every session."""
        async with running_endpoint(self._tools, stateless=self._stateless) as self._endpoint:
            self._health = _Health(self._tools.store, self._endpoint.tasks)
            try:
                yield
            finally:
                self._endpoint = self._health = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            # A router with no routes runs the lifespan and turns websockets away.
            await Router(lifespan=self.lifespan)(scope, receive, send)
        elif self._is_health_check(scope):
            # A load balancer knows neither our public name nor the token, so the answer is only a status.
            healthy = self._health is not None and await self._health.check()
            await Response(None, 200 if healthy else 503, {"Cache-Control": "no-store"})(scope, receive, send)
        else:
            try:
                await self._serve(Request(scope, receive), send)
            except Refusal as refusal:
                await refusal.response(scope, receive, send)

    def _is_health_check(self, scope: Scope) -> bool:
        path: str = scope["path"]
        at_its_path = path.endswith(HEALTH_PATH) if self._path is None else path == HEALTH_PATH
        return at_its_path and scope["method"] in ("GET", "HEAD")

    async def _serve(self, request: Request, send: Send) -> None:
        self._guard.check(request)
        if self._path not in (None, request.scope["path"]):
            raise Refusal(404, f"Nothing is served here. The MCP endpoint is {self._path}.")
        body = await read_whole(request)
        if self._endpoint is None:
            raise Refusal(503, "The MCP app is not running. The application that mounts it must run its `lifespan`.")
        await self._endpoint.serve(Exchange(request, body, decode(body)), send)


class _Health:
    """Checks that arrive together share one ping, so that callers with no token cannot load the store."""

    def __init__(self, store: Store | None, tasks: TaskGroup) -> None:
        self._store = store
        self._tasks = tasks
        self._pinged: anyio.Event | None = None
        self._reachable = False

    async def check(self) -> bool:
        if self._store is None:
            return True
        if self._pinged is None or self._pinged.is_set():
            self._pinged = anyio.Event()
            self._tasks.start_soon(self._ping, self._store, self._pinged)
        with anyio.move_on_after(HEALTH_SECONDS):
            await self._pinged.wait()
            return self._reachable
        return False

    async def _ping(self, store: Store, pinged: anyio.Event) -> None:
        try:
            # With a limiter of its own, the ping does not queue behind the calls that are using the shared threads.
            await anyio.to_thread.run_sync(store.ping, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1))
            self._reachable = True
        except Exception:  # Whatever a store raises, it must not end the server's task group.
            self._reachable = False
        finally:
            pinged.set()


class Guard:
    """Who may talk to the server at all. It never reads `X-Forwarded-*`.

    A web page can make a browser call any address, and can point its own name at ours (DNS rebinding).
    It cannot forge Host or Origin, so both must name this server.
    """

    def __init__(self, settings: HttpSettings) -> None:
        self._local_names = (*_LOOPBACK, settings.bound.host)
        self._public = settings.public
        self._token = (settings.token or "").strip().encode()

    def check(self, request: Request) -> None:
        # The connection knows the port, also where someone else's server has mounted us.
        _, port = request.scope.get("server") or (None, None)
        allowed = _allowed(self._local_names, request.scope.get("scheme", "http"), port, self._public)
        origins = allowed.get(_header(request, "host").lower())
        if origins is None:
            message = "The Host header does not name this server. Set its public origin to the address that you use."
            raise Refusal(403, message)
        if "origin" in request.headers and _header(request, "origin").lower() not in origins:
            raise Refusal(403, "The Origin header is not this server's own. Pages of other sites may not call it.")
        if self._token and not hmac.compare_digest(_bearer_token(request), self._token):
            message = "This server needs its token. Send the header `Authorization: Bearer TOKEN`."
            raise Refusal(401, message, {"WWW-Authenticate": "Bearer"})


@lru_cache
def _allowed(names: tuple[str, ...], scheme: str, port: int | None, public: Origin | None) -> dict[str, set[str]]:
    """Each Host header that names this server, with the Origin headers that go with it."""
    allowed: dict[str, set[str]] = {}
    for origin in [*(Origin(scheme, name, port) for name in names), *([public] if public else [])]:
        for host in origin.authorities:
            allowed.setdefault(host, set()).update(f"{origin.scheme}://{each}" for each in origin.authorities)
    return allowed


def _header(request: Request, name: str) -> str:
    """A header that is sent twice matches nothing."""
    return ",".join(request.headers.getlist(name))


def _bearer_token(request: Request) -> bytes:
    scheme, _, token = _header(request, "authorization").partition(" ")
    return token.strip().encode() if scheme.lower() == "bearer" else b""
