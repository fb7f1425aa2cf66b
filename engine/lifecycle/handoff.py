"""Host mode: the task goes out, and the caller's model brings a candidate back. One handoff has one result.

The request and the result are held as JSON text. So a handoff's memory is known to the byte, no caller can change
it through an object that it was given, and its record could live in a shared store.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from threading import RLock
from typing import Literal

from pydantic_core import from_json

from ..contract.errors import ErrorBody, IntentError
from ..contract.model import ModelTask
from ..contract.request import Request
from ..contract.result import IntentResult
from ..recognition.reading import candidate_text
from ..recognition.recognizer import Recognizer
from . import endings
from .machine import Clock, Life, OnTransition, Stateful
from .tables import HANDOFF

CancelStatus = Literal["cancelled", "already_cancelled", "already_completed"]

# The objects and the longest history around the JSON text.
_OVERHEAD_BYTES = 4096


@dataclass(slots=True, kw_only=True)
class HandoffRecord(Life):
    request: bytes
    token: str
    session_id: str | None = None
    previous: str | None = None
    submissions: int = 0
    accepted_digest: str | None = None
    outcome: bytes = b""
    """The result once accepted, or the error that ended the handoff."""
    newer: str | None = None
    """The handoff that was accepted on top of this one."""


class Handoff(Stateful):
    """A prepared recognition. Give `task` to a model, and its answer to `accept`."""

    table = HANDOFF

    def __init__(
        self,
        record: HandoffRecord,
        recognizer: Recognizer,
        clock: Clock,
        observers: Sequence[OnTransition],
        lock: "RLock",
    ) -> None:
        super().__init__(record, clock, observers)
        self.record = record
        self.recognizer = recognizer
        # Handoffs that can end one another share their keeper's lock. It is never held during a recognition.
        self._lock = lock

    @property
    def state(self) -> str:
        self.check_deadline()
        return self.record.state

    @property
    def session_id(self) -> str | None:
        return self.record.session_id

    @property
    def request(self) -> Request:
        # `model_validate_json` would keep every other thread waiting several times as long.
        return Request.model_validate(from_json(self.record.request))

    @property
    def task(self) -> ModelTask:
        return self.recognizer.task(self.request)

    @property
    def result(self) -> IntentResult | None:
        return IntentResult.model_validate_json(self.record.outcome) if self.record.accepted_digest else None

    @property
    def size(self) -> int:
        """The bytes of memory that it holds."""
        return len(self.record.request) + len(self.record.outcome) + _OVERHEAD_BYTES

    def accept(self, candidate: str | Mapping[str, object]) -> IntentResult:
        """Check a model's answer and return the result. A rejected one changes nothing and may be corrected."""
        text = candidate_text(candidate)
        digest = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
        if self.state == "prepared":
            outcome = self.recognizer.attempt(self.request, text, elapsed=lambda: self.age, model_calls=0)
            with self._lock:
                # Another thread may have ended the handoff meanwhile.
                if self.state == "prepared":
                    return self._settle(outcome, text, digest)
        return self._answer_again(digest)

    def cancel(self, reason: endings.CancelReason = "cancelled") -> CancelStatus:
        if self.end("cancel", endings.cancelled(reason)):
            return "cancelled"
        return "already_cancelled" if self.record.state == "cancelled" else "already_completed"

    def end(self, event: str, error: IntentError) -> bool:
        """End the handoff if it is still open; `accept` raises `error` from then on. Says whether it was open."""
        with self._lock:
            if self.state != "prepared":
                return False
            self._fail(event, error)
            return True

    def dispose(self) -> None:
        self.end("dispose", endings.disposed())

    def check_deadline(self) -> None:
        timeout_ms = self.recognizer.config.timeout_ms
        if timeout_ms and self.age * 1000 >= timeout_ms:
            with self._lock:
                if self.record.state == "prepared":
                    self._fail("time_out", endings.timed_out(timeout_ms))

    def _settle(self, outcome: IntentResult | IntentError, text: str, digest: str) -> IntentResult:
        self.record.submissions += 1
        if isinstance(outcome, IntentResult):
            self.record.outcome, self.record.accepted_digest = outcome.to_json().encode(), digest
            self.fire("accept", candidate=text, result=outcome)
            return outcome
        if outcome.fault == "runtime":
            self._fail("fail", outcome, text)
        elif self.record.submissions < self.recognizer.config.limits.max_submissions:
            self.fire("reject", candidate=text, error=outcome)
        else:
            message = f"{outcome.message} That was the last of maxSubmissions: prepare the message again."
            outcome = IntentError(outcome.code, message, outcome.stage, outcome.details)
            self._fail("exhaust", outcome, text)
        raise outcome

    def _fail(self, event: str, error: IntentError, candidate: str | None = None) -> None:
        self.record.outcome = error.to_body().to_json().encode()
        self.fire(event, candidate=candidate, error=error)

    def _answer_again(self, digest: str) -> IntentResult:
        result = self.result
        if result is None:
            raise ErrorBody.model_validate_json(self.record.outcome).to_error()
        if digest != self.record.accepted_digest:
            raise endings.conflict("This handoff has accepted another candidate. Prepare a new one to change it.")
        with self._lock:
            self.fire("replay")
        return result
