"""Host mode: the task goes out, and the caller's model brings a candidate back. One handoff has one result.

A handoff is its record. A `Handoff` object is only a handle on it, so with a store any process can take the next step.
The request and the result are held as JSON text: their size is then known, and no caller can change them through an
object that it was given.
"""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Literal, Protocol, Self

from pydantic import Field, ValidationError
from pydantic_core import from_json

from ..contract.errors import ErrorBody, IntentError
from ..contract.ids import secret_id
from ..contract.model import ModelTask
from ..contract.request import Request
from ..contract.result import IntentResult
from ..contract.store import Write
from ..contract.wire import WireModel
from ..recognition.reading import candidate_text
from ..recognition.recognizer import Recognizer
from . import errors
from .machine import Carried, Clock, Life, OnTransition, Stateful, Transition, decide, tell
from .submission import Base, Submission, TurnLink
from .tables import HANDOFF, Row

CancelStatus = Literal["cancelled", "already_cancelled", "already_completed"]


class HandoffRecord(WireModel):
    """In a store it is three lines: these keys as JSON, then the request, then the outcome."""

    version: Literal[1] = 1
    life: Life
    token: str
    instance: str = ""
    session_id: str | None = None
    previous: str | None = None
    conversation: TurnLink | None = None
    used: float = 0
    """When it was last used, by the server's clock."""
    submissions: int = 0
    accepted_digest: str | None = None
    newer: str | None = None
    """The handoff that was accepted on top of this one."""
    request: bytes = Field(default=b"", exclude=True, repr=False)
    outcome: bytes = Field(default=b"", exclude=True, repr=False)
    """The result once accepted, or the error that ended the handoff."""

    @classmethod
    def new(cls, request: Request, now: float) -> Self:
        life = Life.begin(HANDOFF, secret_id("h"), now)
        return cls(life=life, token=secret_id("t"), request=request.to_json().encode())

    @classmethod
    def decode(cls, data: bytes) -> Self:
        try:
            head, request, outcome = data.split(b"\n")
            return cls.model_validate_json(head).changed(request=request, outcome=outcome)
        except (ValidationError, ValueError):
            raise errors.unreadable("handoff", "prepare the message again.") from None

    def encode(self) -> bytes:
        return b"\n".join((self.to_json().encode(), self.request, self.outcome))

    def changed(self, **keys: object) -> Self:
        return self.model_copy(update=keys)

    @property
    def is_open(self) -> bool:
        return not HANDOFF.is_final(self.life.state)

    def read_request(self) -> Request:
        # `model_validate_json` would keep every other thread waiting several times as long.
        return Request.model_validate(from_json(self.request))

    def read_result(self) -> IntentResult | None:
        return IntentResult.model_validate_json(self.outcome) if self.accepted_digest else None


class Keeper(Protocol):
    """Where one handoff's record is kept."""

    def load(self) -> HandoffRecord: ...
    def base_of(self, record: HandoffRecord) -> Base: ...
    def is_idle(self, record: HandoffRecord) -> bool: ...

    def commit(self, old: HandoffRecord, new: HandoffRecord, writes: Sequence[Write], base: Base) -> bool:
        """Replace the record and make the base's writes, all or none. False if another step came first."""
        ...


class LocalKeeper:
    """Keeps the record of a handoff that Python code holds. It goes when the `Handoff` does."""

    def __init__(self, record: HandoffRecord, load_base: Callable[[], Base] = Base) -> None:
        self._record = record
        self._load_base = load_base
        self._lock = Lock()

    def load(self) -> HandoffRecord:
        return self._record

    def base_of(self, record: HandoffRecord) -> Base:
        return self._load_base()

    def is_idle(self, record: HandoffRecord) -> bool:
        return False

    def commit(self, old: HandoffRecord, new: HandoffRecord, writes: Sequence[Write], base: Base) -> bool:
        with self._lock:
            if committed := self._record is old and base.commit(writes):
                self._record = new
            return committed


@dataclass
class _Facts(Submission):
    idle_too_long: bool = False
    same_candidate: bool = False

    @property
    def mendable(self) -> bool:
        return self.candidate_valid or self.error.fault in ("model", "caller")


class Handoff(Stateful):
    """A prepared recognition. Give `task` to a model, and its answer to `accept`."""

    table = HANDOFF

    def __init__(
        self,
        record: HandoffRecord,
        keeper: Keeper,
        recognizer: Recognizer,
        clock: Clock,
        observers: Sequence[OnTransition],
    ) -> None:
        super().__init__(record.life, clock, record.session_id)
        self.record = record
        """The record as this object last saw it."""
        self.recognizer = recognizer
        self._keeper = keeper
        self._observers = observers

    @property
    def token(self) -> str:
        return self.record.token

    @property
    def previous(self) -> str | None:
        return self.record.previous

    @property
    def request(self) -> Request:
        return self.record.read_request()

    @property
    def task(self) -> ModelTask:
        return self.recognizer.task(self.request)

    @property
    def result(self) -> IntentResult | None:
        result = self.record.read_result()
        return result and self.recognizer.compiled.conceal(result)

    def accept(self, candidate: str | Mapping[str, object]) -> IntentResult:
        """Check a model's answer and return the result. A rejected one changes nothing and may be corrected."""
        step = self.fire("submit", candidate=candidate_text(candidate))
        if step and step.error:
            raise step.error
        if step and (result := step.result or self.result):
            return result
        if self.record.accepted_digest:
            raise errors.conflict("This handoff has accepted another candidate. Prepare a new one to change it.")
        raise ErrorBody.model_validate_json(self.record.outcome).to_error()

    def cancel(self, reason: errors.CancelReason = "cancelled") -> CancelStatus:
        step = self.fire("cancel", error=errors.cancelled(reason))
        if self.state != "cancelled":
            return "already_completed"
        return "cancelled" if step else "already_cancelled"

    def dispose(self) -> None:
        self.fire("dispose", error=errors.disposed())

    def fire(self, trigger: str, *, candidate: str = "", error: IntentError | None = None) -> Transition | None:
        """Take one step, and return it. None if the table has none for this trigger now."""
        digest = hashlib.sha256(candidate.encode(errors="surrogatepass")).hexdigest()
        while True:
            old = self._see(self._keeper.load())
            facts = _Facts(
                self.recognizer,
                self._keeper.base_of(old) if old.is_open else Base(),
                old.read_request,
                candidate,
                self.age,
                submissions_left=old.submissions + 1 < self.recognizer.config.limits.max_submissions,
                idle_too_long=self._keeper.is_idle(old),
                same_candidate=digest == old.accepted_digest,
            )
            if (row := decide(self.table, old.life.state, trigger, facts)) is None:
                return None
            carried = self._carried(row, facts, error)
            new = self._after(old, row, carried, digest)
            step = self.transition(new.life, **carried)
            if self._keeper.commit(old, new, facts.base.follow(step, reported=trigger != "sweep"), facts.base):
                self._see(new)
                tell(self._observers, [step, *facts.base.steps])
                return step

    def _see(self, record: HandoffRecord) -> HandoffRecord:
        # Another thread may meanwhile have shown this object the handoff's end, which nothing can undo.
        if self.record.is_open or not record.is_open:
            self.record, self._life = record, record.life
        return record

    def _carried(self, row: Row, facts: _Facts, given: IntentError | None) -> Carried:
        match row.event:
            case "reclaim" | "evict":
                return {"error": errors.not_found()}
            case "exhaust":
                last = facts.error
                message = f"{last.message} That was the last of maxSubmissions: prepare the message again."
                return facts.carried(row) | {"error": IntentError(last.code, message, last.stage, last.details)}
            case _:
                return facts.carried(row, given)

    def _after(self, old: HandoffRecord, row: Row, carried: Carried, digest: str) -> HandoffRecord:
        result, error = carried.get("result"), carried.get("error")
        new = old.changed(
            life=old.life.after(row, self._clock(), error), submissions=old.submissions + ("candidate" in carried)
        )
        if result:
            return new.changed(outcome=result.to_json().encode(), accepted_digest=digest)
        return new.changed(outcome=error.to_body().to_json().encode()) if error and not new.is_open else new
