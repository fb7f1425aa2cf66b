"""One `Intent` may be used from several threads and event loops. These are the bridges between them."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from threading import Thread
from typing import Any, TypeVar

import anyio.lowlevel

_T = TypeVar("_T")
_loops: dict[tuple[str, int], asyncio.AbstractEventLoop] = {}


def on_this_loop(callback: Callable[[], object]) -> Callable[[], None]:
    """A function that any thread may call to have `callback` run soon in the current event loop.

    anyio's own bridge waits for the callback, which would deadlock two loops that wake each other.
    """
    loop: Any = anyio.lowlevel.current_token().native_token
    schedule = loop.call_soon_threadsafe if isinstance(loop, asyncio.AbstractEventLoop) else loop.run_sync_soon

    def call() -> None:
        with suppress(RuntimeError):  # The loop has closed, and its tasks with it.
            schedule(callback)

    return call


def start_in_background(name: str, work: Coroutine[Any, Any, _T]) -> Future[_T]:
    """Start `work` on the event loop of that name, which runs on a daemon thread from its first use."""
    # By process, since a fork does not take the thread along.
    if (key := (name, os.getpid())) not in _loops:
        loop = asyncio.new_event_loop()
        if _loops.setdefault(key, loop) is loop:
            Thread(target=loop.run_forever, name=f"intent-runtime-{name}", daemon=True).start()
        else:
            loop.close()  # Another thread was first.
    return asyncio.run_coroutine_threadsafe(work, _loops[key])


def has_background_loop(name: str) -> bool:
    return (name, os.getpid()) in _loops


def run_blocking(work: Coroutine[Any, Any, _T]) -> _T:
    """Run `work` and wait for it, also from a thread that runs a loop of its own, as a notebook's does.

    Every call uses the same loop, so an executor's connections outlive the call that opened them.
    """
    future = start_in_background("sync", work)
    try:
        return future.result()
    finally:
        future.cancel()  # After Ctrl-C, the model request must not go on.
