"""One `Intent` may be used from several threads and event loops. These are the two bridges between them."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import cache
from threading import Lock, Thread
from typing import Any, TypeVar

import anyio.lowlevel

_T = TypeVar("_T")
_starting = Lock()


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


@cache
def _background_loop(process_id: int) -> asyncio.AbstractEventLoop:
    """One for each process, since a fork does not take the thread along."""
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, name=f"intent-runtime-{process_id}", daemon=True).start()
    return loop


def run_blocking(work: Coroutine[Any, Any, _T]) -> _T:
    """Run `work` and wait for it, also from a thread that runs a loop of its own, as a notebook's does.

    Every call uses the same loop, so an executor's connections outlive the call that opened them.
    """
    with _starting:
        loop = _background_loop(os.getpid())
    future = asyncio.run_coroutine_threadsafe(work, loop)
    try:
        return future.result()
    finally:
        future.cancel()  # After Ctrl-C, the model request must not go on.
