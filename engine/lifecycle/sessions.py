"""Who is admitted and who is reclaimed. A live session is never evicted for a newcomer.

Transports only report events here and act on the outcome.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from threading import RLock

from cachetools import TTLCache

from ..contract.config import MIB
from ..contract.errors import ErrorDetails, IntentError
from ..contract.ids import NewId, random_id
from .machine import Clock, Life, OnTransition
from .session import Session
from .shelf import Memory
from .tables import SESSION

# The share of the memory that the session which holds most may fill. The rest keeps the others working.
_GREEDY_SHARE = 7 / 8


@dataclass(frozen=True)
class SessionLimits:
    max_sessions: int = 128
    ttl_seconds: float = 1800
    handoffs_per_session: int = 32
    """How many may be open, and how many finished ones are kept."""
    handoffs_in_pool: int = 4096
    max_bytes: int = 256 * MIB


class Sessions:
    def __init__(
        self,
        limits: SessionLimits | None = None,
        *,
        clock: Clock = time.monotonic,
        new_id: NewId = random_id,
        on_transition: OnTransition | None = None,
    ) -> None:
        self.limits = limits or SessionLimits()
        self.ttl = self.limits.ttl_seconds
        self.clock = clock
        self.lock = RLock()
        self.memory = Memory()
        self._new_id = new_id
        self._observers = [on_transition] if on_transition else []
        # The cache's time moves only in `advance`, so it can never drop a session where we would not see it.
        self._now = clock()
        self._cache = TTLCache[str, Session, float](math.inf, self.ttl, timer=lambda: self._now)
        self._pool: Session | None = None

    @property
    def count(self) -> int:
        """How many sessions hold a slot."""
        with self.lock:
            self.advance()
            return len(self._cache)

    @property
    def pool(self) -> Session:
        """Where clients with no session keep their handoffs. It takes no slot, and each handoff idles on its own."""
        with self.lock:
            if self._pool is None:
                self._pool = self._create(self.limits.handoffs_in_pool, connected=True)
            return self._pool

    def open(self, *, connected: bool = False, on_end: Callable[[Session], object] | None = None) -> Session:
        """Admit a client, or raise `RESOURCE_LIMIT`. A `connected` one is never idle.

        `on_end` is called once, under the lock and from any thread, when the session closes or is reclaimed.
        """
        with self.lock:
            if self.count >= self.limits.max_sessions:
                self._evict_deserted()
            session = self._create(self.limits.handoffs_per_session, connected=connected, on_end=on_end)
            self._cache[session.id] = session
            return session

    def sweep(self) -> None:
        """End whatever has run out of time. Call it now and then, so that memory is freed with no request coming."""
        with self.lock:
            self.advance()
            for session in self._all():
                session.shelf.check_deadlines()

    def stop(self) -> None:
        """The server stops: close every session."""
        with self.lock:
            for session in self._all():
                session.end("stop")

    # What sessions call, holding the lock.

    def advance(self) -> None:
        self._now = self.clock()
        for _, session in self._cache.expire():
            if session.busy:
                self._cache[session.id] = session
            else:
                session.end("reclaim")
        if self._pool:
            self._pool.shelf.reclaim_open(self.ttl)
            self._pool.shelf.reclaim_finished(self.ttl)

    def renew(self, session: Session) -> None:
        self.advance()
        if session.id in self._cache:
            self._cache[session.id] = session

    def release(self, session: Session) -> None:
        self._cache.pop(session.id, None)
        if session is self._pool:
            self._pool = None

    def make_room(self, session: Session, size: int) -> None:
        """Make room for `size` more bytes in `session`, or raise `RESOURCE_LIMIT`."""
        total, most = self._shed(size), self.limits.max_bytes
        if total <= most * _GREEDY_SHARE:
            return
        if total > most or all(other.shelf.size <= session.shelf.size + size for other in self._all()):
            message = "The server's memory for handoffs is full. Accept or cancel open ones, then try again."
            details = ErrorDetails(limit="maxHandoffBytes", allowed=most, observed=total, unit="bytes")
            raise IntentError("RESOURCE_LIMIT", message, "transport", details, retryable=True)

    def trim(self, session: Session) -> None:
        """Get back under the cap after a result has been stored in `session`."""
        self._shed(0)
        while self.memory.total > self.limits.max_bytes and session.shelf.forget_oldest():
            pass

    def _shed(self, needed: int) -> int:
        """Drop finished handoffs of whoever holds most while memory is short. Returns the bytes then needed in all."""
        while (total := self.memory.total + needed) > self.limits.max_bytes * _GREEDY_SHARE:
            if not max(self._all(), key=lambda session: session.shelf.size).shelf.forget_oldest():
                break
        return total

    def _all(self) -> list[Session]:
        return [*self._cache.values(), *([self._pool] if self._pool else [])]

    def _create(self, capacity: int, *, connected: bool, on_end: Callable[[Session], object] | None = None) -> Session:
        life = Life(self._new_id("s"), SESSION.initial, self.clock())
        session = Session(life, self, self._observers, capacity=capacity, connected=connected, on_end=on_end)
        session.announce()
        return session

    def _evict_deserted(self) -> None:
        if deserted := next((session for session in self._cache.values() if session.deserted), None):
            deserted.close()
            return
        allowed = self.limits.max_sessions
        message = f"All {allowed} sessions are in use. Try again later, or raise --max-sessions."
        details = ErrorDetails(limit="maxSessions", allowed=allowed, unit="calls")
        raise IntentError("RESOURCE_LIMIT", message, "transport", details, retryable=True)
