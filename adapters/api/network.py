"""All requests run on one event loop, on a daemon thread of its own.

A connection belongs to the loop that opened it, while callers' loops come and go. Here connections outlive those
loops, so every caller reuses them and none is left open on a closed loop. The slow import of `openai` happens here
too, where it holds up no server.
"""

import atexit
import os
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING, TypeVar

import anyio

from ...engine.lifecycle.threads import has_background_loop, on_this_loop, start_in_background
from .settings import ApiSettings

if TYPE_CHECKING:
    from .connection import Connection

_T = TypeVar("_T")

# Not the loop of `parse_sync`, which a caller's own blocking executor could stall.
_LOOP = "network"
# By process id, because a forked child must not use its parent's sockets.
_open: dict[tuple[int, "Line"], "Connection"] = {}


class Line:
    """An executor's line to its provider, for use from any thread. A call opens it if it is not open."""

    def __init__(self, settings: ApiSettings) -> None:
        self._settings = settings

    async def post(self, body: bytes) -> bytes:
        return await _outcome(start_in_background(_LOOP, self._post(body)))

    async def aclose(self) -> None:
        # Shielded, so that a caller which is being cancelled still closes.
        with anyio.CancelScope(shield=True):
            if closing := self.close_soon():
                await _outcome(closing)

    def close_soon(self) -> Future[None] | None:
        """Close without waiting, as the garbage collector must."""
        return start_in_background(_LOOP, self._close()) if has_background_loop(_LOOP) else None

    async def _post(self, body: bytes) -> bytes:
        from .connection import Connection

        if (key := (os.getpid(), self)) not in _open:
            _open[key] = Connection(self._settings)
        return await _open[key].post(body)

    async def _close(self) -> None:
        if connection := _open.pop((os.getpid(), self), None):
            await connection.aclose()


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
