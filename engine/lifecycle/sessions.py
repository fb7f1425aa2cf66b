"""Which clients are connected. Transports only report events here, and act on the outcome.

A session holds nothing but its slot: handoffs and conversations are in the store, and outlive it. So a full server can
give a newcomer the slot of the session that has been idle longest, and nothing is lost.
"""

import time
from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from threading import Lock

from cachetools import TTLCache

from ..contract.config import MIB
from ..contract.errors import ErrorDetails, IntentError
from ..contract.ids import NewId, random_id
from .machine import Clock, Life, OnTransition, Stateful, decide, tell
from .tables import SESSION

RETRY_SECONDS = 60
"""How long a client that found no slot is told to wait."""


@dataclass(frozen=True)
class SessionLimits:
    max_sessions: int = 128
    ttl_seconds: float = 1800
    """How long a session, or a handoff, may be idle."""
    handoffs_per_session: int = 32
    """How many may be open for a session, or for an owner that `identify` names."""
    handoffs_in_pool: int = 4096
    """The same for any other caller, behind which there may be many people."""
    max_bytes: int = 256 * MIB


class Session(Stateful):
    table = SESSION

    def __init__(
        self, life: Life, sessions: "Sessions", *, connected: bool, on_end: Callable[["Session"], object] | None
    ) -> None:
        super().__init__(life, sessions.clock)
        self.connected = connected
        """Whether the client is there for as long as the session is open, as on stdio. Then it is never idle."""
        self.on_end = on_end
        self.calls = self.streams = 0
        self.last_active = life.born
        self._sessions = sessions

    @property
    def busy(self) -> bool:
        return self.connected or self.calls > 0

    @property
    def in_use(self) -> bool:
        return self.busy or self.streams > 0

    @contextmanager
    def call(self) -> Generator[None]:
        """Wraps each request. The session is not idle until it ends. Raises if the session is over."""
        with self._sessions.change():
            if not self._sessions.fire(self, "request"):
                raise IntentError("HOST_REQUEST_NOT_FOUND", "This session has ended. Connect again.", "transport")
            self.calls += 1
        try:
            yield
        finally:
            with self._sessions.change():
                self._sessions.renew(self)
                self.calls -= 1

    @contextmanager
    def stream(self) -> Generator[None]:
        """Wraps an open event stream, which is no activity but shows that the client is still there."""
        with self._sessions.change():
            self.streams += 1
        try:
            yield
        finally:
            with self._sessions.change():
                self.streams -= 1

    def close(self) -> None:
        """The client has left."""
        with self._sessions.change():
            self._sessions.fire(self, "leave")

    def take(self, trigger: str) -> bool:
        """Let the table decide. Only `Sessions.fire` calls this, under the lock."""
        if row := decide(self.table, self.state, trigger, self):
            self._life = self._life.after(row, self._clock())
        return row is not None


class Sessions:
    def __init__(
        self,
        limits: SessionLimits | None = None,
        *,
        clock: Clock = time.time,
        new_id: NewId = random_id,
        on_transition: OnTransition | None = None,
    ) -> None:
        self.limits = limits or SessionLimits()
        self.clock = clock
        self.observers = [on_transition] if on_transition else []
        self._new_id = new_id
        self._lock = Lock()
        self._after_unlock: list[Callable[[], object]] = []
        # The cache's time moves only in `change`, so it can never drop a session where we would not see it.
        self._now = clock()
        self._cache = TTLCache[str, Session, float](
            self.limits.max_sessions, self.limits.ttl_seconds, timer=lambda: self._now
        )

    @property
    def count(self) -> int:
        """How many sessions hold a slot."""
        with self._lock:
            return len(self._cache)

    def open(self, *, connected: bool = False, on_end: Callable[[Session], object] | None = None) -> Session:
        """Admit a client, or raise `RESOURCE_LIMIT`. `on_end` is called once, from any thread, at its end."""
        with self.change():
            if len(self._cache) >= self.limits.max_sessions:
                self._free_a_slot()
            life = Life.begin(SESSION, self._new_id("s"), self._now)
            session = self._cache[life.id] = Session(life, self, connected=connected, on_end=on_end)
            self._after_unlock.append(partial(tell, self.observers, [session.transition()]))
            return session

    def sweep(self) -> None:
        """Reclaim the idle sessions. Call it now and then, so that they end with no request coming."""
        with self.change():
            pass

    def stop(self) -> None:
        """The server stops: close every session."""
        with self.change():
            for session in list(self._cache.values()):
                self.fire(session, "stop")

    # What a `Session` calls.

    @contextmanager
    def change(self) -> Generator[None]:
        """Holds the lock, after reclaiming what is overdue. Observers hear of the steps once it is released."""
        due: list[Callable[[], object]] = []
        try:
            with self._lock:
                self._after_unlock = due
                self._now = max(self._now, self.clock())
                for _, session in self._cache.expire():
                    if not self.fire(session, "reclaim"):
                        self._cache[session.id] = session
                yield
        finally:
            for callback in due:
                callback()

    def fire(self, session: Session, trigger: str) -> bool:
        """Says whether the session took a step."""
        if not session.take(trigger):
            return False
        self._after_unlock.append(partial(tell, self.observers, [session.transition()]))
        if SESSION.is_final(session.state):
            self._cache.pop(session.id, None)
            if session.on_end:
                self._after_unlock.append(partial(session.on_end, session))
        return True

    def renew(self, session: Session) -> None:
        if session.id in self._cache:
            self._cache[session.id], session.last_active = session, self._now

    def _free_a_slot(self) -> None:
        idlest_first = sorted(self._cache.values(), key=lambda session: session.last_active)
        if not any(self.fire(session, "evict") for session in idlest_first):
            allowed = self.limits.max_sessions
            message = f"All {allowed} sessions are in use. Try again later, or raise --max-sessions."
            details = ErrorDetails(limit="maxSessions", allowed=allowed, unit="calls")
            raise IntentError("RESOURCE_LIMIT", message, "transport", details, retryable=True)
