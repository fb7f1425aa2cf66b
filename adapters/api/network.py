"""All requests run on one event loop, on a daemon thread of its own.

A connection belongs to the loop that opened it, while callers' loops come and go. Here connections outlive those
loops, so every caller reuses them and none is left open on a closed loop. The slow import of `openai` happens here
too, where it holds up no server.
"""

import asyncio
import atexit
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING, Any, TypeVar

import anyio

from ...engine.lifecycle.threads import on_this_loop
from .settings import Settings

if TYPE_CHECKING:
    from .connection import Connection

_T = TypeVar("_T")

# Both are kept by process id, because a forked child has its parent's loop and sockets but not its thread.
_loops: dict[int, asyncio.AbstractEventLoop] = {}
_open: dict[tuple[int, "Line"], "Connection"] = {}


class Line:
    """An executor's line to its provider, for use from any thread. A call opens it if it is not open."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    async def post(self, body: bytes) -> bytes:
        return await _outcome(_start(self._post(body)))

    async def aclose(self) -> None:
        # Shielded, so that a caller which is being cancelled still closes.
        with anyio.CancelScope(shield=True):
            if closing := self.close_soon():
                await _outcome(closing)

    def close_soon(self) -> Future[None] | None:
        """Close without waiting, as the garbage collector must."""
        return _start(self._close()) if os.getpid() in _loops else None

    async def _post(self, body: bytes) -> bytes:
        from .connection import Connection

        if (key := (os.getpid(), self)) not in _open:
            _open[key] = Connection(self._settings)
        return await _open[key].post(body)

    async def _close(self) -> None:
        if connection := _open.pop((os.getpid(), self), None):
            await connection.aclose()


def _start(work: Coroutine[Any, Any, _T]) -> Future[_T]:
    if (pid := os.getpid()) not in _loops:
        loop = asyncio.new_event_loop()
        if _loops.setdefault(pid, loop) is loop:
            threading.Thread(target=loop.run_forever, name="intent-runtime-network", daemon=True).start()
        else:
            loop.close()  # Another thread was first.
    return asyncio.run_coroutine_threadsafe(work, _loops[pid])


async def _outcome(future: Future[_T]) -> _T:
    """Wait in the caller's loop, be it asyncio's or trio's. Cancelling the caller cancels the work."""
    done = anyio.Event()
    wake = on_this_loop(done.set)
    future.add_done_callback(lambda _: wake())
    try:
        await done.wait()
    finally:
        future.cancel()
    return future.result()


@atexit.register
def _close_all() -> None:
    """Most programs never close their executor, and should not be warned of its sockets as they end."""
    wait([closing for _, line in list(_open) if (closing := line.close_soon())], timeout=1)
