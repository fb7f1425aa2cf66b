"""`IntentTools`: instances served as MCP tools. Each way in differs only in how it finds a request's session."""

import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from importlib.metadata import version
from typing import Any, Self

from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp_types import CallToolResult, Tool

from ...engine.contract.errors import IntentError
from ...engine.contract.pointers import pointer
from ...engine.contract.serving import Mode, check_names
from ...engine.contract.shape import error_at
from ...engine.lifecycle.intent import Intent
from ...engine.lifecycle.machine import Clock, OnTransition
from ...engine.lifecycle.session import Session
from ...engine.lifecycle.sessions import SessionLimits, Sessions
from ..embedding import Clients, attach
from .callers import Identify, identified
from .calls import Call, failure
from .definitions import define_tools

_Context = ServerRequestContext[Any, Any]
_Arguments = Mapping[str, object] | None

_CALLS = {
    "host": {"intent_prepare": Call.prepare, "intent_accept": Call.accept, "intent_cancel": Call.cancel},
    "executor": {"intent_parse": Call.parse},
}


class IntentTools:
    """The tools for these instances. They stay the caller's: nothing here disposes of them.

    `on_transition` sees the steps of the sessions. `clock` is there for tests to replace.
    """

    def __init__(
        self,
        instances: Mapping[str, Intent],
        *,
        mode: Mode = "host",
        tool_prefix: str = "",
        identify: Identify | None = None,
        limits: SessionLimits | None = None,
        clock: Clock = time.monotonic,
        on_transition: OnTransition | None = None,
    ) -> None:
        _check(instances, mode, tool_prefix)
        self.instances = dict(instances)
        self.mode: Mode = mode
        self.tool_prefix = tool_prefix
        self.identify = identify
        self.sessions = Sessions(limits, clock=clock, on_transition=on_transition)
        self.clients = Clients(self.sessions, keep_handoffs=mode == "host")
        self.calls = {tool_prefix + name: call for name, call in _CALLS[mode].items()}

    @property
    def definitions(self) -> list[Tool]:
        """The tools, for `tools/list`. With `identify` they name no instance, since those depend on who asks."""
        return define_tools(self.mode, self.tool_prefix, {} if self.identify else self.instances)

    def connect(self) -> "Connection":
        """A session for one client whose requests you route yourself. Raises `RESOURCE_LIMIT` if no slot is free."""
        return Connection(self)

    def attach(self, server: object) -> None:
        """Add the tools to an `MCPServer`, a low-level `Server` or a `FastMCP`, after its own."""
        attach(_Endpoint(self, self.clients.session_for), server)

    def server(self, session_for: Callable[[_Context], Session], *, reported: bool = False) -> Server[Any]:
        """A server with these tools alone. `reported`: the transport wraps each request in `session.call()` itself."""
        server = Server[Any]("intent-runtime", version=version("intent-runtime"), get_tool_input_schema=lambda _: None)
        attach(_Endpoint(self, session_for, reported), server)
        return server


class Connection:
    """One client's session, open until `close`."""

    def __init__(self, tools: IntentTools) -> None:
        self._tools = tools
        self._session = tools.clients.session_of(self, connected=True)

    async def call_tool(self, name: str, arguments: _Arguments = None) -> CallToolResult | None:
        """The tool's result, also on failure. None if the tool is not one of ours."""
        if not (call := self._tools.calls.get(name)):
            return None
        try:
            with self._session.call():
                return await call(Call(self._session, self._tools.instances, arguments or {}))
        except Exception as cause:
            return failure(cause)

    def close(self) -> None:
        """Cancel the open handoffs and free the slot."""
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Endpoint:
    """The tools as one server offers them."""

    def __init__(self, tools: IntentTools, session_for: Callable[[_Context], Session], reported: bool = False) -> None:
        self._tools = tools
        self._session_for = session_for
        self._reported = reported and not tools.identify
        self.names = tuple(tools.calls)
        self.personal = tools.identify is not None

    @property
    def definitions(self) -> list[Tool]:
        return self._tools.definitions

    async def list_tools(self, context: _Context | None) -> list[Tool]:
        tools = self._tools
        if not tools.identify:
            return tools.definitions
        try:
            _, instances = await identified(tools.identify, context, tools.instances)
        except IntentError:
            return []
        return define_tools(tools.mode, tools.tool_prefix, instances)

    async def call_tool(self, context: _Context | None, name: str, arguments: _Arguments) -> CallToolResult:
        try:
            session, instances = await self._admit(context)
            with nullcontext() if self._reported else session.call():
                return await self._tools.calls[name](Call(session, instances, arguments or {}))
        except Exception as cause:
            return failure(cause)

    async def _admit(self, context: _Context | None) -> tuple[Session, Mapping[str, Intent]]:
        tools = self._tools
        if tools.identify:
            owner, instances = await identified(tools.identify, context, tools.instances)
            return tools.clients.owned_by(owner), instances
        # The host's own code may call a tool outside any request.
        return tools.clients.pool() if context is None else self._session_for(context), tools.instances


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
