"""One client's session. Only it can reach its handoffs, and an old answer never overwrites a newer wish."""

import hmac
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from threading import RLock
from typing import Protocol

from ..contract.errors import ErrorDetails, IntentError
from ..contract.request import Request
from ..contract.result import IntentResult
from ..contract.shape import error_at
from . import endings
from .carry import carry, continued
from .handoff import CancelStatus, Handoff
from .intent import Intent
from .machine import Clock, Life, OnTransition, Stateful, Transition
from .shelf import Memory, Shelf
from .tables import SESSION

# How long after its event stream closed a silent client counts as gone.
DEPARTURE_SECONDS = 60


class Registry(Protocol):
    """What a session needs of the `Sessions` that it belongs to."""

    lock: "RLock"
    clock: Clock
    ttl: float
    memory: Memory

    def advance(self) -> None: ...
    def renew(self, session: "Session") -> None: ...
    def release(self, session: "Session") -> None: ...
    def make_room(self, session: "Session", size: int) -> None: ...
    def trim(self, session: "Session") -> None: ...


class Session(Stateful):
    table = SESSION

    def __init__(
        self,
        life: Life,
        registry: Registry,
        observers: Sequence[OnTransition],
        *,
        capacity: int,
        connected: bool,
        on_end: Callable[["Session"], object] | None = None,
    ) -> None:
        super().__init__(life, registry.clock, observers)
        self.shelf = Shelf(capacity, registry.clock, registry.memory)
        self._registry = registry
        self._lock = registry.lock
        self._on_end = on_end
        # A connected client counts as one endless call.
        self._calls = int(connected)
        self._streams = 0
        self._silent_since: float | None = None

    # What the transport reports.

    @property
    def busy(self) -> bool:
        return self._calls > 0

    @property
    def deserted(self) -> bool:
        """Whether the client has evidently left without saying so."""
        if self._silent_since is None or self._streams or self.busy or self.shelf.open_count:
            return False
        return self._clock() - self._silent_since >= DEPARTURE_SECONDS

    @contextmanager
    def call(self) -> Generator[None]:
        """Wraps each request. The session is not idle until it ends. Raises if the session is over."""
        with self._lock:
            self._require_open()
            self._calls += 1
            self._silent_since = None
            self.fire("request")
        try:
            yield
        finally:
            with self._lock:
                self._registry.renew(self)
                self._calls -= 1

    @contextmanager
    def stream(self) -> Generator[None]:
        """Wraps an open event stream, which is no activity but shows that the client is still there."""
        with self._lock:
            self._streams += 1
        try:
            yield
        finally:
            with self._lock:
                self._streams -= 1
                self._silent_since = self._clock()

    def close(self) -> None:
        """The client has left."""
        self.end("leave")

    def end(self, event: str) -> None:
        with self._lock:
            if self.state != "open":
                return
            self.fire(event)
            if event == "reclaim":
                self.shelf.clear("reclaim", endings.not_found())
            else:
                self.shelf.clear("close", endings.cancelled())
            self._registry.release(self)
            if self._on_end:
                self._on_end(self)

    # What the client asks for. Any thread may call these; the lock is not held while a request is read or recognised.

    def prepare(self, intent: Intent, arguments: Mapping[str, object], previous: str | None = None) -> Handoff:
        """Open a handoff for a request given under its wire names, on top of `previous` if there is one."""
        request = intent.read(arguments if previous is None else self._continue(intent, arguments, previous))
        handoff = intent.hand_off(request, keeper=self._follow, lock=self._lock, session_id=self.id, previous=previous)
        with self._lock:
            self._admit(intent, handoff, request)
        return handoff

    def accept(self, request_id: str, token: str, candidate: str | Mapping[str, object]) -> IntentResult:
        handoff = self._find(request_id)
        if not hmac.compare_digest(token.encode(errors="surrogatepass"), handoff.record.token.encode()):
            raise endings.conflict("submissionToken is not this handoff's. Copy it from the task, unchanged.")
        return handoff.accept(candidate)

    def cancel(self, request_id: str, reason: endings.CancelReason = "cancelled") -> CancelStatus:
        return self._find(request_id).cancel(reason)

    def _require_open(self) -> None:
        self._registry.advance()
        if self.state != "open":
            message = f"This session is {self.state}. Connect again, and pass the last `effective` as the baseline."
            raise IntentError("HOST_REQUEST_NOT_FOUND", message, "transport")

    def _find(self, request_id: str, key: str = "requestId") -> Handoff:
        with self._lock:
            self._require_open()
            if not (handoff := self.shelf.use(request_id)):
                raise endings.not_found(key)
            return handoff

    def _latest(self, intent: Intent, previous: str) -> Handoff:
        """The handoff that `previous` names, if a turn may still be built on it."""
        older = self._find(previous, "previous")
        if older.recognizer is not intent.recognizer or older.state != "accepted":
            raise endings.not_found("previous")
        newest = older
        while newest.record.newer and (newer := self.shelf.peek(newest.record.newer)):
            newest = newer
        if older.record.newer:
            raise endings.superseded(newest.record.newer or newest.id)
        return older

    def _continue(self, intent: Intent, arguments: Mapping[str, object], previous: str) -> dict[str, object]:
        if arguments.get("baseline") is not None:
            raise error_at("INPUT_INVALID", "input", "/previous", "stands in place of baseline; give only one of them")
        older = self._latest(intent, previous)
        result = IntentResult.model_validate_json(older.record.outcome)
        return continued(arguments, result.effective, carry(older.request, result), intent.config.limits)

    def _admit(self, intent: Intent, handoff: Handoff, request: Request) -> None:
        self._require_open()
        if handoff.record.previous is not None:
            # Another thread may have had a rival accepted while this request was read.
            self._latest(intent, handoff.record.previous)
        if self.shelf.open_count >= self.shelf.capacity:
            self.shelf.check_deadlines()
            self.shelf.reclaim_open(self._registry.ttl)
        if (allowed := self.shelf.capacity) <= self.shelf.open_count:
            message = f"{allowed} handoffs are already open. Accept or cancel one before preparing another."
            details = ErrorDetails(limit="maxOpenHandoffs", allowed=allowed, unit="calls")
            raise IntentError("RESOURCE_LIMIT", message, "transport", details, retryable=True)
        self._registry.make_room(self, handoff.size)
        if handoff.record.state != "prepared":
            raise endings.disposed()
        self.shelf.add(handoff)
        handoff.announce(request=request)

    def _follow(self, step: Transition) -> None:
        self.shelf.follow(step)
        if step.event == "accept":
            self._registry.trim(self)
