"""Runs the app on uvicorn until a signal. It says once that it listens, and stopping is no failure."""

import logging
import signal
import socket

import uvicorn

from ...engine.contract.errors import IntentError
from ..stderr import take_over_warnings, write_line
from ..tools import IntentTools
from .app import HttpApp
from .guard import Guard
from .origins import Origin
from .settings import HttpSettings

# How long calls in flight may go on after a signal. `docker stop` kills after 10 seconds.
GRACE_SECONDS = 5
# Longer than clients and proxies keep an idle connection, so that we never close one as they reuse it.
_KEEP_ALIVE_SECONDS = 75


def serve_http(tools: IntentTools, settings: HttpSettings) -> None:
    """Blocks until SIGINT or SIGTERM. Raises IntentError if it cannot listen."""
    take_over_warnings()
    config = uvicorn.Config(
        HttpApp(tools, Guard(settings), settings.path),
        lifespan="on",
        ws="none",
        proxy_headers=False,
        server_header=False,
        log_config=None,
        access_log=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    server = _Server(config, f"Intent MCP listening at {settings.bound}{settings.path}")
    # After it has stopped, uvicorn raises the signal again for the earlier handler, which by default kills us.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, server.handle_exit)
    with _listen(settings.bound) as listener:
        server.run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, greeting: str) -> None:
        super().__init__(config)
        self._greeting = greeting

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        write_line(self._greeting)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # It would print a traceback for each call that outlasts the grace. Those get their own log line.
        logging.getLogger("uvicorn.error").disabled = True
        await super().shutdown(sockets)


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
