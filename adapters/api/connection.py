"""The executor's own `openai` client, with its defaults undone: no retry, redirect, `OPENAI_*` header or endless reply.

Importing this module takes a second, so it is imported on the network thread, at the first call.
"""

import platform
import ssl
from collections.abc import AsyncGenerator
from contextlib import aclosing, asynccontextmanager, suppress
from functools import cache
from typing import Any, cast
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx
import openai

from ...engine.contract.errors import IntentError
from .calls import read_body
from .settings import ApiSettings, is_local

SILENCE_SECONDS = 600
_CONNECT_SECONDS = 30
_ONE_SOCKET = httpx.Limits(max_connections=1, keepalive_expiry=30)
_HEADERS = {
    "accept": "application/json",
    "accept-encoding": "identity",
    "content-type": "application/json",
    "user-agent": "intent-runtime",
}


def open_client(settings: ApiSettings) -> openai.AsyncOpenAI:
    """A client that belongs to the event loop that first uses it.

    It is never given the key, so neither its logs nor its exceptions can show it.
    """
    # `openai` would first work this out on a worker thread, under a lock that a fork could copy while it is held.
    platform.platform()
    return openai.AsyncOpenAI(
        api_key="unused",
        base_url=settings.base_url,
        max_retries=0,
        timeout=openai.Timeout(SILENCE_SECONDS, connect=_CONNECT_SECONDS),
        http_client=cast(Any, _GuardedClient(settings)),
    )


class _GuardedClient(httpx.AsyncClient):
    """Takes no header from `openai`, and hands it only whole replies within the byte limit, error replies included."""

    def __init__(self, settings: ApiSettings) -> None:
        super().__init__(transport=httpx.AsyncBaseTransport())  # Never used: the pool does the sending.
        self._pool = Pool(settings)
        self._own_headers = _HEADERS | settings.own_headers
        self._max_bytes = settings.max_response_bytes

    async def send(self, request: httpx.Request, **_: Any) -> httpx.Response:
        ours = httpx.Request(
            "POST", request.url, headers=self._own_headers, content=request.content, extensions=request.extensions
        )
        try:
            async with self._pool.socket() as socket, aclosing(await socket.send(ours)) as response:
                body = await read_body(response, self._max_bytes)
        except (IntentError, httpx.RequestError):
            raise
        except Exception as failure:  # httpx lets the errors of ssl and socksio through unwrapped.
            raise httpx.TransportError(type(failure).__name__) from failure
        kept = [(name, value) for name, value in response.headers.raw if name.lower().startswith(b"retry-after")]
        return httpx.Response(response.status_code, headers=kept, content=body, request=request)

    async def aclose(self) -> None:
        await self._pool.aclose()


class _Socket:
    """An httpx transport with one socket."""

    def __init__(self, transport: httpx.AsyncHTTPTransport) -> None:
        self._transport = transport
        self._stream: Any = None

    async def send(self, request: httpx.Request) -> httpx.Response:
        request.extensions["trace"] = self._note_stream
        return await self._transport.handle_async_request(request)

    async def aclose(self) -> None:
        await self._transport.aclose()
        if self._stream:
            await self._stream.aclose()

    async def _note_stream(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith("connect_tcp.complete"):
            self._stream = info["return_value"]


class Pool:
    """Open sockets, each lent to one call at a time and closed if that call fails or is cancelled.

    httpx has a pool of its own, but a call that is cancelled just as it connects leaves its socket there for good, and
    one cancelled in the TLS handshake leaves it to the garbage collector. With deadlines, both are everyday events.
    This pool has no bound: the engine already limits the calls, and a second limit would be a hidden queue.
    """

    def __init__(self, settings: ApiSettings) -> None:
        self._settings = settings
        self._all: set[_Socket] = set()
        self._idle: list[_Socket] = []

    @asynccontextmanager
    async def socket(self) -> AsyncGenerator[_Socket]:
        socket = self._idle.pop() if self._idle else _Socket(_new_transport(self._settings))
        self._all.add(socket)
        try:
            yield socket
        except BaseException:
            self._all.discard(socket)
            raise
        finally:
            if socket in self._all:
                self._idle.append(socket)
            else:
                await socket.aclose()

    async def aclose(self) -> None:
        while self._all:
            await self._all.pop().aclose()


def _new_transport(settings: ApiSettings) -> httpx.AsyncHTTPTransport:
    # The complaints of httpx quote the proxy's URL, which may hold a password.
    with suppress(ValueError, OSError, httpx.InvalidURL):
        return httpx.AsyncHTTPTransport(verify=_trusted(), limits=_ONE_SOCKET, proxy=proxy_for(settings))
    message = "The proxy or the certificates cannot be used. Check proxy, HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
    raise IntentError("CONFIG_INVALID", message, "config")


def proxy_for(settings: ApiSettings) -> str | None:
    if settings.proxy:
        return settings.proxy.get_secret_value()
    address = urlsplit(settings.base_url)
    # A proxy from the environment could not reach a local server, and would see the key in plain http.
    if is_local(settings.base_url) or proxy_bypass(address.netloc):
        return None
    proxies = getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    return proxy if not proxy or "://" in proxy else f"http://{proxy}"


@cache
def _trusted() -> ssl.SSLContext:
    return httpx.create_ssl_context()
