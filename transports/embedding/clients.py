"""Which session a request belongs to, in a server that does not tell us when its clients come and go.

A client is known by the SDK's own object for its connection, never by a header, which a caller could borrow.
Its session ends when the SDK closes or drops that object, or when it has been idle for too long.
"""

import gc
import threading
import weakref
from collections.abc import Hashable
from contextlib import AsyncExitStack
from typing import Any

from ...engine.lifecycle.session import Session
from ...engine.lifecycle.sessions import Sessions
from .endpoint import Context

_SWEEP_SECONDS = 30


class Clients:
    def __init__(self, sessions: Sessions, *, keep_handoffs: bool) -> None:
        self._sessions = sessions
        self._keep_handoffs = keep_handoffs
        self._by_key: dict[Hashable, Session] = {}
        self._lines: dict[Session, weakref.ref[object]] = {}
        self._sweeping = False

    def session_for(self, context: Context) -> Session:
        line, on_close = _line_of(context)
        if line is None or not self._keep_handoffs:
            return self.pool()
        # A client that is not on HTTP cannot vanish unseen, so it is never idle.
        return self.session_of(line, connected=context.request is None, on_close=on_close)

    def session_of(self, line: object, *, connected: bool, on_close: AsyncExitStack | None = None) -> Session:
        """The session that lasts as long as the object `line`."""
        with self._sessions.lock:
            # First, because a new object may have the `id` of one that has gone.
            self._close_dropped()
            if (session := self._live(id(line))) is None:
                session = self._open(id(line), connected=connected)
                self._lines[session] = weakref.ref(line)
                if on_close:
                    on_close.callback(session.close)
            return session

    def owned_by(self, owner: str) -> Session:
        if not self._keep_handoffs:
            return self.pool()
        with self._sessions.lock:
            return self._live(owner) or self._open(owner, connected=False)

    def pool(self) -> Session:
        self._keep_sweeping()
        return self._sessions.pool

    def sweep(self) -> None:
        with self._sessions.lock:
            self._close_dropped()
            self._sessions.sweep()

    def _live(self, key: Hashable) -> Session | None:
        self._sessions.advance()
        return self._by_key.get(key)

    def _open(self, key: Hashable, *, connected: bool) -> Session:
        def forget(session: Session) -> None:
            del self._by_key[key]
            self._lines.pop(session, None)

        if connected and self._sessions.count >= self._sessions.limits.max_sessions:
            # What is left of a client in this process may wait in a cycle of garbage. No remote caller gets here.
            gc.collect()
            self._close_dropped()
        self._keep_sweeping()
        self._by_key[key] = self._sessions.open(connected=connected, on_end=forget)
        return self._by_key[key]

    def _close_dropped(self) -> None:
        for session in [session for session, line in self._lines.items() if line() is None]:
            session.close()

    def _keep_sweeping(self) -> None:
        """The host lends us no task, so a thread frees idle handoffs. It ends with the tools."""
        if self._sweeping:
            return
        self._sweeping = True
        gone, seconds = threading.Event(), min(_SWEEP_SECONDS, self._sessions.ttl)
        weakref.finalize(self, gone.set)
        work = (weakref.ref(self), gone, seconds)
        threading.Thread(target=_sweep_until, args=work, name="intent-runtime-sweeper", daemon=True).start()


def _sweep_until(owner: "weakref.ref[Clients]", gone: threading.Event, seconds: float) -> None:
    while not gone.wait(seconds) and (clients := owner()):
        clients.sweep()
        del clients


def _line_of(context: Context) -> tuple[object | None, AsyncExitStack | None]:
    """The object that lasts as long as the client's connection, if it has one, and the stack that unwinds at its end.

    `context.session` is new on every request, and the SDK has no public way to what lies behind it.
    """
    session: Any = context.session
    connection = session._connection
    if connection.has_standalone_channel:
        # Protocol 2026-07-28 makes a new `connection` for each request, and keeps only the channel.
        shook_hands = context.protocol_version < "2026"
        return connection.outbound, connection.exit_stack if shook_hands else None
    if context.request is None:
        # An in-memory client of 2026-07-28.
        return session._request_outbound._inner.transport, None
    return None, None
