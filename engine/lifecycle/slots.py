"""A fair queue for a fixed number of slots. Unlike anyio's limiter, it can be shared by several event loops."""

from collections import deque
from threading import Lock
from types import TracebackType

import anyio

from .threads import on_this_loop


class Slots:
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._lock = Lock()
        self._holders: set[Ticket] = set()
        self._waiting: deque[Ticket] = deque()

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def join(self, ticket: "Ticket") -> None:
        with self._lock:
            if len(self._holders) < self._capacity:
                self._holders.add(ticket)
                ticket.granted.set()
            else:
                self._waiting.append(ticket)

    def leave(self, ticket: "Ticket") -> None:
        with self._lock:
            if ticket not in self._holders:
                self._waiting.remove(ticket)
                return
            self._holders.remove(ticket)
            if self._waiting:
                self._holders.add(successor := self._waiting.popleft())
                successor.wake()


class Ticket:
    """A place in the queue, taken on entering without any wait, so that callers are served in the order they came."""

    def __init__(self, slots: Slots) -> None:
        self._slots = slots
        self.granted = anyio.Event()
        self.wake = on_this_loop(self.granted.set)

    def __enter__(self) -> "Ticket":
        self._slots.join(self)
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        self._slots.leave(self)
