"""Runs the tables. `decide` is the only place where a next state is chosen.

A step has four parts, always in this order: load the object's record, let the table decide, commit the new record, and
tell the observers. No lock is held while they are told, so an observer sees what was committed and may call back in.

Each table has one `transitions.Machine` that all its objects share: one per object would cost more than a recognition.
"""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar, TypedDict, Unpack, cast

import transitions

from ..contract.errors import IntentError
from ..contract.request import Request
from ..contract.result import IntentResult
from .tables import Row, Table

MAX_HISTORY = 32

Clock = Callable[[], float]
"""Seconds since the epoch, so that a time means the same in every process."""

_log = logging.getLogger("intent_runtime")


class _Decision:
    """The model that `transitions` works on. It lives for one trigger, so a decision changes nothing by itself."""

    def __init__(self, state: str, facts: object) -> None:
        self.state = state
        self.row: Row | None = None
        self._facts = facts

    def __getattr__(self, guard: str) -> object:
        return getattr(self._facts, guard)


class _State(transitions.State):
    """It has no callbacks, and so leaves out the lines that `transitions` would log about them at INFO."""

    def enter(self, event_data: transitions.EventData) -> None: ...
    def exit(self, event_data: transitions.EventData) -> None: ...


class _Edge(transitions.Transition):
    """One row of a table. Its guard is its condition."""

    def __init__(self, *arguments: Any, row: Row, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._row = row

    def execute(self, event_data: transitions.EventData) -> bool:
        if taken := super().execute(event_data):
            cast(_Decision, event_data.model).row = self._row
        return taken


class _Machine(transitions.Machine):
    state_cls = _State
    transition_cls = _Edge


@cache
def _machine(table: Table) -> _Machine:
    # auto_transitions would add a `to_<state>` trigger that bypasses the table.
    machine = _Machine(model=None, states=table.states, initial=table.initial, auto_transitions=False)
    for row in table.rows:
        fact = row.guard.removeprefix("not ")
        guard: dict[str, Any] = {("conditions" if fact == row.guard else "unless"): fact} if fact else {}
        for trigger in row.triggers:
            machine.add_transition(trigger, row.source, row.target, row=row, **guard)
    return machine


def decide(table: Table, state: str, trigger: str, facts: object = None) -> Row | None:
    """The row that `trigger` takes from `state`, or None if it has no effect there. Guards read `facts` by name."""
    decision = _Decision(state, facts)
    try:
        _machine(table).events[trigger].trigger(decision)
    except transitions.MachineError:
        return None
    return decision.row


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
class Life:
    """What every stateful object has: an id, a time of birth, and its latest steps, of which the last is its state."""

    id: str
    born: float
    history: tuple[Step, ...]

    @classmethod
    def begin(cls, table: Table, id: str, now: float) -> "Life":
        return cls(id, now, (Step(table.birth, None, table.initial, now, ""),))

    @property
    def state(self) -> str:
        return self.history[-1].target

    def after(self, row: Row, now: float, error: IntentError | None = None) -> "Life":
        step = Step(row.event, row.source, row.target, now, error.code if error else "")
        return Life(self.id, self.born, (*self.history, step)[-MAX_HISTORY:])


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
    request: Request | None
    candidate: str | None
    result: IntentResult | None
    error: IntentError | None


OnTransition = Callable[[Transition], object]


class Stateful:
    """An object of one of the machines. Reading any of its properties changes nothing."""

    table: ClassVar[Table]

    def __init__(self, life: Life, clock: Clock, session_id: str | None = None) -> None:
        self.session_id = session_id
        """The session or conversation that it belongs to, for logs and traces."""
        self._life = life
        self._clock = clock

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
        return max(self._clock() - self._life.born, 0)

    def transition(self, life: Life | None = None, **carried: Unpack[Carried]) -> Transition:
        """The last step of `life`, by default the object's own, for the observers."""
        step = (life or self._life).history[-1]
        return Transition(step.event, step.source, step.target, step.time, step.reason, self, **carried)


def tell(observers: Sequence[OnTransition], steps: Iterable[Transition]) -> None:
    for step in steps:
        for observer in observers:
            try:
                observer(step)
            except Exception:
                # The step is already committed, and the caller must still get its answer.
                _log.exception("An on_transition callback failed.")
