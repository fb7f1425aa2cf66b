"""Runs the tables. `Stateful.fire` is the only place where a state changes, so observers miss nothing.

Each table has one `transitions.Machine` that all its objects share: one per object would cost more than a recognition.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import ClassVar, TypedDict, Unpack

from transitions import Machine, MachineError

from ..contract.errors import IntentError
from ..contract.request import Request
from ..contract.result import IntentResult
from .tables import TABLES, Table

MAX_HISTORY = 32

Clock = Callable[[], float]
"""Seconds that never run backwards."""

_log = logging.getLogger("intent_runtime")


@dataclass(frozen=True, slots=True)
class Step:
    """One entry of a history. `source` is None for the step that created the object."""

    event: str
    source: str | None
    target: str
    time: float
    reason: str
    """An error's code, or empty. Never the user's text."""


@dataclass(frozen=True, slots=True)
class Transition(Step):
    """A step as an observer sees it, with what the event carried. These parts hold the user's text."""

    subject: "Stateful" = field(repr=False)
    request: Request | None = field(default=None, repr=False)
    candidate: str | None = field(default=None, repr=False)
    result: IntentResult | None = field(default=None, repr=False)
    error: IntentError | None = field(default=None, repr=False)

    @property
    def machine(self) -> str:
        return self.subject.table.name


class Carried(TypedDict, total=False):
    request: Request
    candidate: str | None
    result: IntentResult
    error: IntentError


OnTransition = Callable[[Transition], object]


@dataclass(slots=True)
class Life:
    """The plain data behind a stateful object."""

    id: str
    state: str
    born: float
    history: list[Step] = field(default_factory=list[Step])


@cache
def _machine(name: str) -> Machine:
    table = next(table for table in TABLES if table.name == name)
    rows = [[row.event, row.source, row.target] for row in table.rows]
    # auto_transitions would add a `to_<state>` event that bypasses the table.
    return Machine(model=None, states=table.states, initial=table.initial, transitions=rows, auto_transitions=False)


class Stateful:
    table: ClassVar[Table]

    def __init__(self, life: Life, clock: Clock, observers: Sequence[OnTransition]) -> None:
        self._life = life
        self._clock = clock
        self._observers = observers

    @property
    def id(self) -> str:
        return self._life.id

    @property
    def state(self) -> str:
        return self._life.state

    @property
    def history(self) -> list[Step]:
        """The latest steps, oldest first."""
        return list(self._life.history)

    @property
    def age(self) -> float:
        """Seconds since the object was created."""
        return self._clock() - self._life.born

    def announce(self, **carried: Unpack[Carried]) -> None:
        """Record the step that created the object."""
        self._record(self.table.birth, None, carried)

    def fire(self, event: str, **carried: Unpack[Carried]) -> None:
        source = self._life.state
        try:
            _machine(self.table.name).events[event].trigger(self._life)
        except (KeyError, MachineError):
            message = f"A {self.table.name} that is {source} cannot take the event {event}."
            raise IntentError("INTERNAL_PROCESSING_FAILED", message, "validation") from None
        self._record(event, source, carried)

    def _record(self, event: str, source: str | None, carried: Carried) -> None:
        reason = carried["error"].code if "error" in carried else ""
        step = (event, source, self._life.state, self._clock(), reason)
        self._life.history.append(Step(*step))
        del self._life.history[:-MAX_HISTORY]
        transition = Transition(*step, self, **carried)
        for observer in self._observers:
            try:
                observer(transition)
            except Exception:
                # The state has already changed, and the caller must still get its answer.
                _log.exception("An on_transition callback failed.")
