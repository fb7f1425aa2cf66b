"""The requests of an executor's own client all run on one event loop, on a daemon thread of its own.

A connection belongs to the loop that opened it, while callers' loops come and go. Here connections outlive those
loops, so every caller reuses them and none is left open on a closed loop. The slow import of `openai` happens here
too, where it holds up no server.
"""

import atexit
import os
from concurrent.futures import Future, wait
from importlib import import_module
from threading import Event, Lock
from typing import TYPE_CHECKING, TypeVar

import anyio

from ...engine.contract.model import ModelReply
from ...engine.lifecycle.threads import has_background_loop, on_this_loop, start_in_background
from .prompts import Prompt
from .settings import ApiSettings

if TYPE_CHECKING:
    from openai import AsyncOpenAI

_T = TypeVar("_T")

# Not the loop of `parse_sync`, which a caller's own blocking executor could stall.
_LOOP = "network"
# By process id, because a forked child must not use its parent's sockets.
_open: dict[tuple[int, "OwnClient"], "AsyncOpenAI"] = {}
_forking = Lock()
_PAUSE_SECONDS = 30


class OwnClient:
    """The client that an executor makes for itself, for use from any thread. A call opens it if it is not open."""

    def __init__(self, settings: ApiSettings) -> None:
        self._settings = settings

    async def ask(self, prompt: Prompt) -> ModelReply:
        return await _outcome(start_in_background(_LOOP, self._ask(prompt)))

    async def aclose(self) -> None:
        # Shielded, so that a caller which is being cancelled still closes.
        with anyio.CancelScope(shield=True):
            if closing := self.close_soon():
                await _outcome(closing)

    def close_soon(self) -> Future[None] | None:
        """Close without waiting, as the garbage collector must."""
        return start_in_background(_LOOP, self._close()) if has_background_loop(_LOOP) else None

    async def _ask(self, prompt: Prompt) -> ModelReply:
        from .calls import call
        from .connection import open_client

        if (key := (os.getpid(), self)) not in _open:
            _open[key] = open_client(self._settings)
        return await call(_open[key], self._settings, prompt, {})

    async def _close(self) -> None:
        if client := _open.pop((os.getpid(), self), None):
            await client.close()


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
    wait([closing for _, client in list(_open) if (closing := client.close_soon())], timeout=1)


def _pause_for_fork() -> None:
    """Hold the network thread between two steps until the fork is over.

    A child inherits every lock that another thread holds, and nobody to release it. This thread holds those of the
    modules that it is importing, so a child that was forked during the first call would wait for them for good.
    """

    async def pause() -> None:
        paused.set()
        with _forking:
            pass

    _forking.acquire()
    if has_background_loop(_LOOP):
        paused = Event()
        start_in_background(_LOOP, pause())
        paused.wait(_PAUSE_SECONDS)


if hasattr(os, "register_at_fork"):
    # It has fork hooks of its own, which would be run only in part if the network thread imported it during ours.
    import_module("concurrent.futures.thread")
    os.register_at_fork(before=_pause_for_fork, after_in_parent=_forking.release, after_in_child=_forking.release)
