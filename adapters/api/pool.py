"""Open sockets, each lent to one call at a time and closed if that call fails or is cancelled.

httpx has a pool of its own, but a call that is cancelled just as it connects leaves its socket there for good, and
one cancelled in the TLS handshake leaves it to the garbage collector. With deadlines, both are everyday events.
"""

import ssl
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import Any

import httpx

from ...engine.contract.errors import IntentError
from .addresses import is_local
from .settings import ApiSettings

_ONE_SOCKET = httpx.Limits(max_connections=1, keepalive_expiry=30)


class Lane:
    """An httpx client with one socket."""

    def __init__(self, client: httpx.AsyncClient) -> None:
        self._client = client
        self._socket: Any = None

    async def send(self, request: httpx.Request) -> httpx.Response:
        request.extensions["trace"] = self._note_socket
        return await self._client.send(request, stream=True)

    async def aclose(self) -> None:
        await self._client.aclose()
        if self._socket:
            await self._socket.aclose()

    async def _note_socket(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith("connect_tcp.complete"):
            self._socket = info["return_value"]


class Pool:
    """It has no bound: the engine's model slots bound the calls, and a second bound would be a hidden queue."""

    def __init__(self, settings: ApiSettings) -> None:
        self._settings = settings
        self._all: set[Lane] = set()
        self._idle: list[Lane] = []

    @asynccontextmanager
    async def lane(self) -> AsyncGenerator[Lane]:
        lane = self._idle.pop() if self._idle else Lane(_new_client(self._settings))
        self._all.add(lane)
        try:
            yield lane
        except BaseException:
            self._all.discard(lane)
            raise
        finally:
            if lane in self._all:
                self._idle.append(lane)
            else:
                await lane.aclose()

    async def aclose(self) -> None:
        while self._all:
            await self._all.pop().aclose()


def _new_client(settings: ApiSettings) -> httpx.AsyncClient:
    proxy = settings.proxy.get_secret_value() if settings.proxy else None
    # A proxy from the environment could not reach a local server, and would see the key in plain http.
    use_environment = not is_local(settings.base_url)
    # The complaints of httpx quote the proxy's URL, which may hold a password.
    with suppress(ValueError, OSError, httpx.InvalidURL):
        return httpx.AsyncClient(verify=_trusted(), limits=_ONE_SOCKET, proxy=proxy, trust_env=use_environment)
    message = "The proxy or the certificates cannot be used. Check proxy, HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
    raise IntentError("CONFIG_INVALID", message, "config")


@cache
def _trusted() -> ssl.SSLContext:
    return httpx.create_ssl_context()
