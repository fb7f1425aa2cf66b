"""A deadline on a request's headers and a cap on connections, for the server that we run ourselves.

uvicorn waits for headers for ever. Its own cap counts idle connections and refuses whoever comes last, so one client
that opens many and says nothing would lock all others out.
"""

import asyncio
import sys
from contextlib import suppress
from typing import Any

from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

HEADER_SECONDS = 10
KEEP_ALIVE_SECONDS = 75
"""Longer than clients and proxies keep an idle connection, so that we never close one as they reuse it."""

_FIRST_REQUEST_SECONDS_AT_STOP = 1
# Open files that are left for the store, the model's connections and the trace.
_SPARE_FILES = 256
_IN_STATE = "intent_runtime.connection"
_FULL = b"HTTP/1.1 503 Service Unavailable\r\nRetry-After: 1\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"


def limited_protocol(most: int) -> type[asyncio.Protocol]:
    """The class that one uvicorn server makes its connections from. Its app must be wrapped in `reporting_requests`."""
    return type("Connection", (_Connection,), {"table": _Table(_within_open_files(most))})


def reporting_requests(app: ASGIApp) -> ASGIApp:
    """Tells a connection when its request's headers are whole, and when that request has been answered."""

    async def report(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        connection: _Connection = scope["state"][_IN_STATE]
        connection.begin_request()
        try:
            return await app(scope, receive, send)
        finally:
            connection.end_request()

    return report


class _Table:
    """The open connections by peer address, each peer's in the order in which they were last used."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._count = 0
        self._by_peer: dict[str, dict[_Connection, None]] = {}

    def add(self, connection: "_Connection") -> None:
        """Past the cap, the peer with most connections loses the one idle longest, or if none is idle its latest."""
        self._by_peer.setdefault(connection.peer, {})[connection] = None
        self._count += 1
        if self._count > self._most:
            crowd = max(self._by_peer[connection.peer], *self._by_peer.values(), key=len)
            loser = next((each for each in crowd if not each.requests), None) or next(reversed(crowd))
            self.remove(loser)
            loser.turn_away(is_newcomer=loser is connection)

    def touch(self, connection: "_Connection") -> None:
        if connection in (crowd := self._by_peer.get(connection.peer, {})):
            crowd[connection] = crowd.pop(connection)

    def remove(self, connection: "_Connection") -> None:
        if connection in (crowd := self._by_peer.get(connection.peer, {})):
            del crowd[connection]
            self._count -= 1
            if not crowd:
                del self._by_peer[connection.peer]


class _Connection(H11Protocol):
    table: _Table

    def __init__(self, *arguments: Any, app_state: dict[str, Any], **options: Any) -> None:
        # uvicorn copies this state into the scope of each request, which is how the app finds its connection.
        super().__init__(*arguments, app_state=app_state | {_IN_STATE: self}, **options)
        self.peer = ""
        self.requests = 0
        self._is_new = True
        self._awaits_headers = True
        self._is_stopping = False
        self._timer: asyncio.TimerHandle | None = None
        self._wire: asyncio.Transport | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        super().connection_made(transport)
        self._wire = transport
        self.peer = (transport.get_extra_info("peername") or ("",))[0]
        self._close_in(HEADER_SECONDS)
        self.table.add(self)

    def data_received(self, data: bytes) -> None:
        # The deadline runs from a request's first byte. Later bytes do not renew it.
        if not (self.requests or self._awaits_headers):
            self._awaits_headers = True
            self._close_in(HEADER_SECONDS)
        super().data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._close_in(None)
        self._wire = None
        self.table.remove(self)
        super().connection_lost(exc)

    def shutdown(self) -> None:
        """The server stops. A connection that has just been made is about to bring a request, which is still served."""
        if self._is_new:
            self._is_stopping = True
            self._close_in(_FIRST_REQUEST_SECONDS_AT_STOP)
        else:
            super().shutdown()

    def begin_request(self) -> None:
        self.requests += 1
        self._is_new = self._awaits_headers = False
        self._close_in(None)
        if self._is_stopping:
            self.shutdown()

    def end_request(self) -> None:
        self.requests -= 1
        self.table.touch(self)
        if not self.requests:
            # uvicorn closes an idle connection too, but then waits for ever if the client does not read its reply.
            self._close_in(KEEP_ALIVE_SECONDS + 1)

    def turn_away(self, *, is_newcomer: bool) -> None:
        if self._wire:
            if is_newcomer:
                self._wire.write(_FULL)
            self._wire.abort()

    def _close_in(self, seconds: float | None) -> None:
        if self._timer:
            self._timer.cancel()
        if seconds is not None and self._wire:
            self._timer = asyncio.get_running_loop().call_later(seconds, self._wire.abort)


def _within_open_files(connections: int) -> int:
    """Raise this process's limit on open files to fit the connections, and say how many do fit."""
    if sys.platform == "win32":
        return connections
    import resource

    # asyncio accepts a whole burst before the cap can close any of it, so there is room for as many again.
    wanted = 2 * connections + _SPARE_FILES
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return connections
    with suppress(ValueError, OSError):
        allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
        soft = allowed
    return min(connections, max(soft - _SPARE_FILES, soft // 2))
