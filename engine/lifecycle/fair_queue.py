"""A queue for a fixed number of slots, in which a flood from one caller cannot starve another.

Each caller's requests are served in the order they came, and the callers take turns. Unlike anyio's limiter, the queue
can be shared by several event loops.
"""

from collections import deque
from collections.abc import Generator, Hashable
from contextlib import contextmanager
from threading import Lock

import anyio

from .threads import on_this_loop, reset_after_fork


class _Waiter:
    def __init__(self) -> None:
        self.granted = anyio.Event()
        self.wake = on_this_loop(self.granted.set)


class FairQueue:
    def __init__(self, slots: int) -> None:
        self._slots = slots
        self.reset()
        reset_after_fork(self)

    def reset(self) -> None:
        """Forget every holder and waiter. After a fork they are the parent's, and would never leave."""
        self._lock = Lock()
        self._holders: set[_Waiter] = set()
        # The caller whose turn is next comes first.
        self._lines: dict[Hashable, deque[_Waiter]] = {}

    def waiting(self, caller: Hashable) -> tuple[int, int]:
        """How many wait for this caller, and how many in all."""
        with self._lock:
            return len(self._lines.get(caller, ())), sum(map(len, self._lines.values()))

    @contextmanager
    def join(self, caller: Hashable = None) -> Generator[anyio.Event]:
        """Take a place at once, with no wait. The event is set when the slot is granted."""
        waiter = _Waiter()
        with self._lock:
            if len(self._holders) < self._slots:
                self._holders.add(waiter)
                waiter.granted.set()
            else:
                self._lines.setdefault(caller, deque()).append(waiter)
        try:
            yield waiter.granted
        finally:
            with self._lock:
                self._leave(caller, waiter)

    def _leave(self, caller: Hashable, waiter: _Waiter) -> None:
        if waiter in self._holders:
            self._holders.remove(waiter)
            self._grant_next()
        elif waiter in (line := self._lines.get(caller, deque[_Waiter]())):
            line.remove(waiter)
            if not line:
                del self._lines[caller]

    def _grant_next(self) -> None:
        if not self._lines:
            return
        line = self._lines.pop(caller := next(iter(self._lines)))
        self._holders.add(successor := line.popleft())
        successor.wake()
        if line:
            self._lines[caller] = line
