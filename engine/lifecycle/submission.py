"""A candidate on its way through a handoff or a parse: the facts that their guards read, and the turn's base.

The base is what a turn builds on: nothing, the handoff named by `previous`, or a conversation. It is loaded afresh for
each step, and its changes are committed together with the step, so two turns can never both move it on.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..caching import cached_property
from ..contract.errors import IntentError
from ..contract.ids import NewId
from ..contract.model import Usage
from ..contract.request import Request
from ..contract.result import IntentResult
from ..contract.store import Write
from ..contract.wire import WireModel
from ..recognition.recognizer import Recognizer
from . import errors
from .machine import Carried, Transition
from .tables import Row


class TurnLink(WireModel):
    """Which conversation a turn belongs to, and what it read there."""

    name: str
    """Empty for a conversation that has none."""
    id: str
    revision: int
    messages: list[str]
    """The ids of the messages that the turn reads."""
    given: list[str]
    """The options that came with the message and hold from now on, if the turn is accepted."""


class Base:
    """The base of a turn that stands alone, and the interface of the others."""

    current = True
    """False once another turn has moved the base on."""
    newer_id: str | None = None
    """The handoff that did."""
    new_id: NewId | None = None
    """Makes the ids of the turn's new objects, in place of the instance's own maker."""
    steps: Sequence[Transition] = ()
    """The steps that `follow` made the base's own machines take. They are told once they are committed."""

    def refresh(self, request: Request) -> Request:
        """The request with what has happened to the base since it was read."""
        return request

    def conclude(self, recognizer: Recognizer, request: Request, result: IntentResult) -> IntentResult:
        """The result less what has left the base since the request was read."""
        return result

    def follow(self, step: Transition, *, reported: bool = True) -> list[Write]:
        """The writes that must be committed with this step of the turn. `reported`: a caller will learn of it."""
        return []

    def commit(self, writes: Sequence[Write]) -> bool:
        """Make those writes, for a turn whose own record is not in the store. False if the base has changed."""
        return True


@dataclass
class Submission:
    """A guard is worked out only when the table asks for it, so a turn that is over costs no recognition."""

    recognizer: Recognizer
    base: Base
    read_request: Callable[[], Request]
    text: str
    age: float
    submissions_left: bool
    model_calls: int = 0
    usage: Usage | None = None

    @property
    def deadline_passed(self) -> bool:
        return 0 < self.recognizer.config.timeout_ms <= self.age * 1000

    @property
    def base_current(self) -> bool:
        return self.base.current

    @property
    def candidate_valid(self) -> bool:
        return isinstance(self.outcome, IntentResult)

    @cached_property
    def request(self) -> Request:
        return self.base.refresh(self.read_request())

    @cached_property
    def outcome(self) -> IntentResult | IntentError:
        outcome = self.recognizer.attempt(
            self.request, self.text, lambda: self.age, self.model_calls, usage=self.usage, new_id=self.base.new_id
        )
        return (
            outcome if isinstance(outcome, IntentError) else self.base.conclude(self.recognizer, self.request, outcome)
        )

    @property
    def error(self) -> IntentError:
        """Why the candidate is not valid."""
        assert isinstance(self.outcome, IntentError)
        return self.outcome

    def carried(self, row: Row, given: IntentError | None = None) -> Carried:
        """What the step by `row` carries. `given` is the error that came with the trigger, if any did."""
        if row.event == "time_out":
            return {"error": errors.timed_out(self.recognizer.config.timeout_ms)}
        if row.event == "supersede":
            return {"error": errors.superseded(self.base.newer_id)}
        if row.event == "dispose":
            return {"error": errors.disposed()}
        if given or row.event not in ("accept", "reject", "exhaust", "fail"):
            return {"error": given}
        if isinstance(self.outcome, IntentResult):
            return {"request": self.request, "candidate": self.text, "result": self.outcome}
        return {"request": self.request, "candidate": self.text, "error": self.outcome}
