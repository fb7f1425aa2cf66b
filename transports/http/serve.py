"""Runs the app on uvicorn until a signal. It says once that it listens, and stopping is no failure."""

import asyncio
import logging
import selectors
import signal
import socket
import time

import uvicorn

from ...engine.contract.errors import IntentError
from ..stderr import take_over_warnings, write_line
from ..tools import IntentTools
from .app import HttpApp
from .connections import KEEP_ALIVE_SECONDS, limited_protocol, reporting_requests
from .settings import HttpSettings, Origin

# asyncio takes this many turns of its loop to hand a connection that it has accepted to uvicorn.
_TURNS_TO_ACCEPT = 3
_LULL_SECONDS = 1


def serve_http(tools: IntentTools, settings: HttpSettings) -> None:
    """Blocks until SIGINT or SIGTERM. Raises IntentError if it cannot listen."""
    take_over_warnings()
    config = uvicorn.Config(
        reporting_requests(HttpApp(tools, settings)),
        http=limited_protocol(settings.max_connections),
        interface="asgi3",
        lifespan="on",
        ws="none",
        proxy_headers=False,
        server_header=False,
        log_config=None,
        access_log=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=settings.stop_timeout,  # pyright: ignore[reportArgumentType]
    )
    server = _Server(config, tools, f"Intent MCP listening at {settings.bound}{settings.path}")
    # After it has stopped, uvicorn raises the signal again for the earlier handler, which by default kills us.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, server.handle_exit)
    with _listen(settings.bound) as listener:
        server.run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, tools: IntentTools, greeting: str) -> None:
        super().__init__(config)
        self._tools, self._greeting = tools, greeting

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        write_line(self._greeting)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # It would print a traceback for each call that outlasts the grace. Those get their own log line.
        logging.getLogger("uvicorn.error").disabled = True
        self._tools.tickets.stopping = True
        await _lull(sockets or [])
        await super().shutdown(sockets)


async def _lull(listeners: list[socket.socket]) -> None:
    """Wait briefly for a moment at which no connection is on its way in.

    Closing the listener resets such a connection, and a proxy cannot tell whether its request has run. One that is
    refused after the close is safe to send to another replica.
    """
    deadline, quiet_turns = time.monotonic() + _LULL_SECONDS, 0
    with selectors.DefaultSelector() as arrivals:
        for listener in listeners:
            arrivals.register(listener, selectors.EVENT_READ)
        while quiet_turns <= _TURNS_TO_ACCEPT and time.monotonic() < deadline:
            await asyncio.sleep(0)
            quiet_turns = 0 if arrivals.select(0) else quiet_turns + 1


def _listen(address: Origin) -> socket.socket:
    """uvicorn would end the process itself when it cannot bind, with a status of its own."""
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    both_families = address.host == "::" and socket.has_dualstack_ipv6()
    try:
        listener = socket.create_server((address.host, address.port), family=family, dualstack_ipv6=both_families)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        message = f"Cannot listen at {address}: {cause}. Choose another --port or --host."
        raise IntentError("CONFIG_INVALID", message, "transport") from error
    # Connections inherit both. asyncio sets the first only on sockets of its own, and without it a reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    return listener
