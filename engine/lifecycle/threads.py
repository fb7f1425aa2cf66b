"""Where work runs. One `Intent` may be used from several threads, event loops and forked processes.

Heavy work goes to a thread, so that one request cannot hold up the event loop of the others. Light work stays in place,
since the trip to a thread would cost more than the work, unless it has to wait for a store. Huge work queues apart from
the rest, so that a request near the size limits never makes an ordinary one wait for a thread.
"""

import asyncio
import os
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import Future
from contextlib import suppress
from threading import Thread
from typing import Any, Protocol, TypeVar, cast
from weakref import WeakSet

import anyio
import anyio.lowlevel
import anyio.to_thread

from ..contract.config import KIB

_T = TypeVar("_T")

_LIGHT, _HUGE = 32 * KIB, 256 * KIB
# Trying a rule takes time however short the request is.
_LEAST_BYTES = 4 * KIB

_loops: dict[tuple[str, int], asyncio.AbstractEventLoop] = {}


class _Pool:
    """A share of anyio's worker threads."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._limiter = anyio.lowlevel.RunVar[anyio.CapacityLimiter]("intent_runtime.pool")

    async def run(self, work: Callable[[], _T]) -> _T:
        if (limiter := self._limiter.get(None)) is None:
            self._limiter.set(limiter := anyio.CapacityLimiter(self._threads))
        return await anyio.to_thread.run_sync(work, limiter=limiter)


# Threads share one interpreter lock. More of them would compute no sooner, and leave the event loop fewer turns.
_waiting_pool, _heavy_pool, _huge_pool = _Pool(threads=16), _Pool(threads=2), _Pool(threads=1)


async def run_by_size(work: Callable[[], _T], size: int = 0, rules: int = 0, *, blocks: bool = False) -> _T:
    """Run work that reads `size` bytes, checks them against `rules` between fields, and perhaps `blocks` on a store."""
    if max(size, _LEAST_BYTES) * (1 + rules) <= _LIGHT:
        return await _waiting_pool.run(work) if blocks else work()
    return await (_heavy_pool if size <= _HUGE else _huge_pool).run(work)


def rough_size(value: object) -> int:
    """About the length of `value` as JSON. It stops once that is huge: to weigh all of it would hold up the loop."""
    size, unread = 0, [value]
    while unread and size <= _HUGE:
        part = unread.pop()
        if isinstance(part, str):
            size += len(part)
        elif isinstance(part, list | tuple):
            items = cast(list[object], part)
            size += 2 * len(items)
            unread += items
        elif isinstance(part, Mapping):
            members = cast(Mapping[object, object], part)
            size += 4 * len(members)
            unread += members
            unread += members.values()
    return size


class _Resettable(Protocol):
    def reset(self) -> None: ...


_resettable = WeakSet[_Resettable]()


def reset_after_fork(holder: _Resettable) -> None:
    """Have `holder.reset()` called in a forked child, where the threads that held its locks and slots do not exist."""
    _resettable.add(holder)


def _reset_all() -> None:
    for holder in list(_resettable):
        holder.reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_all)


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
