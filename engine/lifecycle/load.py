"""Where work runs. Heavy work goes to a thread, so that one request cannot hold up the event loop of the others.

Light work stays in place, since the trip to a thread would cost more than the work. Huge work queues apart from the
rest, so that a request near the size limits never makes an ordinary one wait for a thread.
"""

from collections.abc import Callable, Mapping
from typing import TypeVar, cast

import anyio
import anyio.to_thread
from anyio.lowlevel import RunVar

from ..contract.config import KIB
from ..recognition.compiled_config import CompiledConfig

_T = TypeVar("_T")

_LIGHT, _HUGE = 32 * KIB, 256 * KIB
# Trying a rule takes time however short the request is.
_LEAST_BYTES = 4 * KIB


class _Lane:
    """Threads share one interpreter lock. More of them would finish no sooner, and leave the event loop fewer turns."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._limiter = RunVar[anyio.CapacityLimiter]("intent_runtime.lane")

    async def run(self, work: Callable[[], _T]) -> _T:
        if (limiter := self._limiter.get(None)) is None:
            self._limiter.set(limiter := anyio.CapacityLimiter(self._threads))
        return await anyio.to_thread.run_sync(work, limiter=limiter)


_heavy_lane, _huge_lane = _Lane(threads=2), _Lane(threads=1)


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


async def run_by_size(work: Callable[[], _T], size: int, compiled: CompiledConfig | None = None) -> _T:
    """Work grows with the `size` bytes that it reads, and again with each rule between the fields of `setting`."""
    rules = len(compiled.schema.rules) if compiled and compiled.schema else 0
    if max(size, _LEAST_BYTES) * (1 + rules) <= _LIGHT:
        return work()
    return await (_heavy_lane if size <= _HUGE else _huge_lane).run(work)
