"""All requests run on one event loop, on a daemon thread of its own.

A connection belongs to the loop that opened it, while callers' loops come and go: `parse_sync` runs one for each
call. Here connections outlive those loops, so every caller reuses them and none is left open on a closed loop.
"""

import asyncio
import os
import threading
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

from .settings import Settings

if TYPE_CHECKING:
    from .connection import Connection

_T = TypeVar("_T")

# By process id, because a forked child has its parent's loop and sockets but not its thread.
_loops: dict[int, asyncio.AbstractEventLoop] = {}


class Line:
    """An executor's line to its provider, for use from any thread. It opens at the first call, or after closing."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._connections: dict[int, Connection] = {}

    async def post(self, body: bytes) -> bytes:
        return await _on_network_loop(self._post(body))

    async def aclose(self) -> None:
        if os.getpid() in self._connections:
            await _on_network_loop(self._close())

    def close_soon(self) -> None:
        """Close without waiting, as the garbage collector must."""
        if os.getpid() in self._connections:
            asyncio.run_coroutine_threadsafe(self._close(), _network_loop())

    async def _post(self, body: bytes) -> bytes:
        from .connection import Connection

        if (pid := os.getpid()) not in self._connections:
            self._connections[pid] = Connection(self._settings)
        return await self._connections[pid].post(body)

    async def _close(self) -> None:
        if connection := self._connections.pop(os.getpid(), None):
            await connection.aclose()


async def _on_network_loop(call: Coroutine[Any, Any, _T]) -> _T:
    """Cancelling the caller cancels `call`."""
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call, _network_loop()))


def _network_loop() -> asyncio.AbstractEventLoop:
    if (pid := os.getpid()) not in _loops:
        loop = asyncio.new_event_loop()
        if _loops.setdefault(pid, loop) is loop:
            threading.Thread(target=loop.run_forever, name="intent-runtime-network", daemon=True).start()
        else:
            loop.close()  # Another thread was first.
    return _loops[pid]
