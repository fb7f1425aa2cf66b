"""What the three kinds of server need of the tools, and the rule that they share: no name stands for two tools."""

from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping
from contextlib import closing
from typing import Any, Protocol, TypeVar, cast

from mcp.server.context import ServerRequestContext
from mcp_types import CallToolResult, Tool

from ...engine.contract.errors import IntentError

_T = TypeVar("_T")

Context = ServerRequestContext[Any, Any]


class Endpoint(Protocol):
    names: tuple[str, ...]
    personal: bool
    """Whether each caller is shown definitions of its own."""

    @property
    def definitions(self) -> list[Tool]: ...
    async def list_tools(self, context: Context | None) -> list[Tool]: ...
    async def call_tool(
        self, context: Context | None, name: str, arguments: Mapping[str, object] | None
    ) -> CallToolResult: ...


def refuse_clash(endpoint: Endpoint, taken: Iterable[str]) -> None:
    if clashing := sorted(set(taken).intersection(endpoint.names)):
        message = f"The server already has a tool named {clashing[0]}. Give IntentTools another tool_prefix."
        raise IntentError("CONFIG_INVALID", message, "config")


def at_once(ask: Callable[[], Awaitable[_T]]) -> _T | None:
    """The answer of a coroutine that needs no wait, else None. Servers list their tools only through coroutines."""
    try:
        with closing(cast(Coroutine[Any, Any, _T], ask())) as coroutine:
            coroutine.send(None)
    except StopIteration as stop:
        return stop.value
    except Exception:
        return None
    return None
