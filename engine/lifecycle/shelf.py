"""The handoffs of one session: the open ones, and the latest finished ones for replay and `previous`.

It only keeps count. The caller holds the sessions' lock.
"""

from collections import OrderedDict
from dataclasses import dataclass

from ..contract.errors import IntentError
from . import endings
from .handoff import Handoff
from .machine import Clock, Transition


@dataclass(slots=True)
class _Held:
    handoff: Handoff
    used: float
    size: int


@dataclass(slots=True)
class Memory:
    """The bytes that several shelves hold together."""

    total: int = 0


class Shelf:
    def __init__(self, capacity: int, clock: Clock, memory: Memory) -> None:
        self.capacity = capacity
        self.size = 0
        self._clock = clock
        self._memory = memory
        # Each is ordered by last use, so the idlest comes first.
        self._open: OrderedDict[str, _Held] = OrderedDict()
        self._finished: OrderedDict[str, _Held] = OrderedDict()
        self._built_on: dict[str, set[Handoff]] = {}

    @property
    def open_count(self) -> int:
        return len(self._open)

    def peek(self, request_id: str) -> Handoff | None:
        held = self._open.get(request_id) or self._finished.get(request_id)
        return held and held.handoff

    def use(self, request_id: str) -> Handoff | None:
        """Find a handoff, and start its idle time again."""
        for row in (self._open, self._finished):
            if held := row.get(request_id):
                held.used = self._clock()
                row.move_to_end(request_id)
                return held.handoff
        return None

    def add(self, handoff: Handoff) -> None:
        self._hold(self._open, handoff)
        if previous := handoff.record.previous:
            self._built_on.setdefault(previous, set()).add(handoff)

    def follow(self, step: Transition) -> None:
        """Move a handoff that has just ended. One that was accepted ends its rivals for the same `previous`."""
        if step.target == "prepared" or not (held := self._open.pop(step.subject.id, None)):
            return
        self._grow(-held.size)
        handoff = held.handoff
        if previous := handoff.record.previous:
            self._leave_previous(handoff, previous, won=step.target == "accepted")
        if step.event not in ("reclaim", "close"):
            self._hold(self._finished, handoff)
            if len(self._finished) > self.capacity:
                self.forget_oldest()

    def forget_oldest(self) -> bool:
        """Drop the idlest finished handoff, if there is one."""
        if not self._finished:
            return False
        self._grow(-self._finished.popitem(last=False)[1].size)
        return True

    def check_deadlines(self) -> None:
        for held in list(self._open.values()):
            held.handoff.check_deadline()

    def reclaim_open(self, idle_seconds: float) -> None:
        while held := self._idlest(self._open, idle_seconds):
            held.handoff.end("reclaim", endings.not_found())

    def reclaim_finished(self, idle_seconds: float) -> None:
        while self._idlest(self._finished, idle_seconds):
            self.forget_oldest()

    def clear(self, event: str, error: IntentError) -> None:
        for held in list(self._open.values()):
            held.handoff.end(event, error)
        while self.forget_oldest():
            pass

    def _hold(self, row: OrderedDict[str, _Held], handoff: Handoff) -> None:
        row[handoff.id] = _Held(handoff, self._clock(), handoff.size)
        self._grow(handoff.size)

    def _grow(self, size: int) -> None:
        self.size += size
        self._memory.total += size

    def _idlest(self, row: OrderedDict[str, _Held], idle_seconds: float) -> _Held | None:
        held = next(iter(row.values()), None)
        return held if held and self._clock() - held.used >= idle_seconds else None

    def _leave_previous(self, handoff: Handoff, previous: str, *, won: bool) -> None:
        rivals = self._built_on[previous]
        rivals.remove(handoff)
        if not rivals:
            del self._built_on[previous]
        if won:
            if older := self.peek(previous):
                older.record.newer = handoff.id
            for rival in list(rivals):
                rival.end("supersede", endings.superseded(handoff.id))
