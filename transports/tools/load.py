"""Where a call runs. Heavy work goes to a thread, so that one client cannot hold up the event loop of the others.

Light work stays in place, since the trip to a thread would cost more than the work.
"""

from collections.abc import Callable
from typing import TypeVar

import anyio
import anyio.to_thread
from anyio.lowlevel import RunVar

from ...engine.contract.plain import json_size
from ...engine.lifecycle.handoff import Handoff

_T = TypeVar("_T")

_LIGHT_BYTES = 32 * 1024
# Threads share one interpreter lock. More of them would finish no sooner, and leave the event loop fewer turns.
_THREADS = 2
_limiter = RunVar[anyio.CapacityLimiter]("intent_runtime.limiter")


def is_heavy(arguments: object, handoff: Handoff | None) -> bool:
    """Work grows with the bytes to read, and again with each rule between fields that values are tried against."""
    try:
        size = json_size(arguments)
    except ValueError:
        return True
    if handoff is None:
        return size > _LIGHT_BYTES
    schema = handoff.recognizer.setting.schema
    return (size + handoff.size) * (1 + len(schema.rules if schema else ())) > _LIGHT_BYTES


async def in_thread(work: Callable[[], _T]) -> _T:
    if (limiter := _limiter.get(None)) is None:
        _limiter.set(limiter := anyio.CapacityLimiter(_THREADS))
    return await anyio.to_thread.run_sync(work, limiter=limiter)
