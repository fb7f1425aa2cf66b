"""`IntentTools`: instances served as MCP tools. Each way in differs only in how it learns who is calling."""

import logging
import threading
import time
import weakref
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from contextlib import nullcontext, suppress
from importlib.metadata import version
from typing import Any, Self

from mcp.server.lowlevel import Server
from mcp_types import CallToolResult, Tool

from ...engine.contract.config import Mode, check_names
from ...engine.contract.errors import IntentError, error_at
from ...engine.contract.sources import pointer
from ...engine.contract.store import NOBODY, Store
from ...engine.lifecycle.conversation_store import RETENTION_SECONDS, check_store
from ...engine.lifecycle.intent import Intent
from ...engine.lifecycle.machine import Clock, OnTransition
from ...engine.lifecycle.quota import Party
from ...engine.lifecycle.sessions import Session, SessionLimits, Sessions
from ...engine.lifecycle.tickets import Access, Tickets
from ..embedding import attach
from ..operations import count_session, count_store_error
from .callers import Caller, Context, Identify, access_of, checked, identified, owned_by
from .calls import Call, failure
from .definitions import define_tools
from .descriptions import server_instructions

_Arguments = Mapping[str, object] | None
_SessionFor = Callable[[Context], Session | None]
_Calls = dict[str, Callable[[Call], Awaitable[CallToolResult]]]

_CALLS: dict[str, _Calls] = {
    "host": {"intent_prepare": Call.prepare, "intent_accept": Call.accept, "intent_cancel": Call.cancel},
    "executor": {"intent_parse": Call.parse},
}
_CALLS_WITH_A_STORE: _Calls = {"intent_record": Call.record, "intent_state": Call.state}
_SWEEP_SECONDS = 5

_log = logging.getLogger("intent_runtime")


class IntentTools:
    """The tools for these instances. They and the store stay the caller's: nothing here closes them.

    `on_transition` sees the steps of the sessions. `clock` is there for tests to replace.
    """

    def __init__(
        self,
        instances: Mapping[str, Intent],
        *,
        mode: Mode = "host",
        tool_prefix: str = "",
        identify: Identify | None = None,
        store: Store | None = None,
        conversation_ttl: float = RETENTION_SECONDS,
        limits: SessionLimits | None = None,
        clock: Clock = time.time,
        on_transition: OnTransition | None = None,
    ) -> None:
        _check(instances, mode, tool_prefix)
        self.instances = dict(instances)
        self.mode: Mode = mode
        self.tool_prefix = tool_prefix
        self.identify = identify
        self.store = None if store is None else check_store(store)
        self.sessions = Sessions(limits, clock=clock, on_transition=on_transition)
        self.sessions.observers.append(count_session)
        self.tickets = Tickets(self.instances, self.store, self.sessions.limits, clock, conversation_ttl)
        calls = _CALLS[mode] | ({} if store is None else _CALLS_WITH_A_STORE)
        self.calls = {tool_prefix + name: call for name, call in calls.items()}
        self.dropped = deque[tuple[Session, Party]]()
        self._sweeper: threading.Thread | None = None

    @property
    def definitions(self) -> list[Tool]:
        """The tools, for `tools/list`. With `identify` they name no instance, since those depend on who asks."""
        return self.definitions_for({} if self.identify else self.instances)

    @property
    def instructions(self) -> str:
        """What a server with these tools should say of them in its own `instructions`."""
        return server_instructions(self.mode, self.tool_prefix, stored=self.store is not None)

    def connect(self, caller: Caller | None = None) -> "Connection":
        """A session for one client whose requests you route yourself. Raises `RESOURCE_LIMIT` if no slot is free.

        With no `caller` it belongs to nobody, as an HTTP client that has not signed in does.
        """
        self.close_dropped()
        return Connection(self, checked(caller))

    def attach(self, server: object) -> None:
        """Add the tools to an `MCPServer`, a low-level `Server` or a `FastMCP`, after its own."""
        attach(_Endpoint(self, lambda _: None), server)

    def server(self, session_for: _SessionFor, *, reported: bool = False) -> Server[Any]:
        """A server with these tools alone. `reported`: the transport wraps each request in `session.call()` itself."""
        server = Server[Any](
            "intent-runtime",
            version=version("intent-runtime"),
            instructions=self.instructions,
            get_tool_input_schema=lambda _: None,
        )
        attach(_Endpoint(self, session_for, reported), server)
        return server

    def sweep(self) -> None:
        """End the sessions and handoffs that have run out of time. A thread does this, so nobody else need."""
        self.close_dropped()
        self.sessions.sweep()
        self.tickets.sweep()
        # This also lets a store free what has expired.
        self.tickets.store.ping()

    def stop(self) -> None:
        """The server stops. It may wait for the store."""
        self.sessions.stop()
        self.tickets.stop()

    # What the connections and endpoints call.

    def close_dropped(self) -> None:
        """End the connections that were closed or collected. A finalizer may take no lock, so it only lists them."""
        with suppress(IndexError):
            while True:
                session, party = self.dropped.popleft()
                session.close()
                self.tickets.release(party)

    def definitions_for(self, instances: Mapping[str, Intent]) -> list[Tool]:
        return define_tools(self.mode, self.tool_prefix, instances, stored=self.store is not None)

    async def call(self, access: Access, name: str, arguments: _Arguments) -> CallToolResult:
        # The host lends us no task. A fork leaves the thread behind, so each process starts its own.
        if not (self._sweeper and self._sweeper.is_alive()):
            self._sweeper = _start_sweeper(self)
        return await self.calls[name](Call(self.tickets, access, arguments or {}))


class Connection:
    """One client's session, open until `close`."""

    def __init__(self, tools: IntentTools, caller: Caller | None) -> None:
        self._tools = tools
        owned = caller and owned_by(caller, tools.instances)
        self._session = tools.sessions.open(connected=True)
        party = Party(self._session.id, connected=True)
        self._access = owned or Access(NOBODY, party, tools.instances, session_id=self._session.id)
        self._finalizer = weakref.finalize(self, tools.dropped.append, (self._session, party))

    async def call_tool(self, name: str, arguments: _Arguments = None) -> CallToolResult | None:
        """The tool's result, also on failure. None if the tool is not one of ours."""
        if name not in self._tools.calls:
            return None
        try:
            with self._session.call():
                return await self._tools.call(self._access, name, arguments)
        except Exception as cause:
            return failure(cause)

    def close(self) -> None:
        """Free the slot. The handoffs stay until they have been idle for too long."""
        self._finalizer()
        self._tools.close_dropped()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Endpoint:
    """The tools as one server offers them."""

    def __init__(self, tools: IntentTools, session_for: _SessionFor, reported: bool = False) -> None:
        self._tools = tools
        self._session_for = session_for
        self._reported = reported
        self.names = tuple(tools.calls)
        self.personal = tools.identify is not None

    @property
    def definitions(self) -> list[Tool]:
        return self._tools.definitions

    async def list_tools(self, context: Context | None) -> list[Tool]:
        try:
            return self._tools.definitions_for((await self._access(context, None)).instances)
        except IntentError:
            return []

    async def call_tool(self, context: Context | None, name: str, arguments: _Arguments) -> CallToolResult:
        try:
            session = context and self._session_for(context)
            access = await self._access(context, session)
            with session.call() if session and not self._reported else nullcontext():
                return await self._tools.call(access, name, arguments)
        except Exception as cause:
            return failure(cause)

    async def _access(self, context: Context | None, session: Session | None) -> Access:
        tools = self._tools
        if tools.identify:
            return owned_by(await identified(tools.identify, context), tools.instances, session and session.id)
        return access_of(context, session, tools.instances)


def _start_sweeper(tools: IntentTools) -> threading.Thread:
    """The thread holds the tools only while it sweeps, and ends with them."""
    gone, reference = threading.Event(), weakref.ref(tools)
    seconds = min(_SWEEP_SECONDS, tools.sessions.limits.ttl_seconds)
    weakref.finalize(tools, gone.set)

    def sweep_until_gone() -> None:
        while not gone.wait(seconds) and (held := reference()):
            try:
                held.sweep()
            except IntentError as error:
                # Calls report a store that fails, and the next sweep tries again.
                count_store_error(error)
                _log.debug("The sweep failed: %s", error)
            del held

    thread = threading.Thread(target=sweep_until_gone, name="intent-runtime-sweeper", daemon=True)
    thread.start()
    return thread


def _check(instances: Mapping[str, object], mode: str, tool_prefix: str) -> None:
    if mode not in _CALLS:
        raise error_at("CONFIG_INVALID", "config", "/mode", 'should be "host" or "executor"')
    if not isinstance(instances, Mapping):  # pyright: ignore[reportUnnecessaryIsInstance]
        raise error_at("CONFIG_INVALID", "config", "/instances", 'should be a dict, such as {"main": Intent()}')
    check_names(instances, tool_prefix)
    for name, intent in instances.items():
        if not isinstance(intent, Intent):
            raise error_at("CONFIG_INVALID", "config", pointer("instances", name), "should be an Intent")
        if mode == "executor" and intent.config.executor is None:
            cause = 'has no executor; give it one, or use mode="host"'
            raise error_at("EXECUTOR_NOT_CONFIGURED", "config", pointer("instances", name), cause)
