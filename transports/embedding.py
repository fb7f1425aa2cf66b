"""Our tools inside someone else's MCP server, which keeps its own tools, transport and authentication."""

import sys
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from inspect import Parameter, Signature
from typing import TYPE_CHECKING, Annotated, Any, Protocol, TypeVar, cast

from mcp import MCPError
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.lowlevel.server import HandlerEntry
from mcp.server.mcpserver import Context as ToolContext
from mcp.server.mcpserver import MCPServer
from mcp_types import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    CallToolRequestParams,
    CallToolResult,
    ErrorData,
    ListToolsResult,
    PaginatedRequestParams,
    Tool,
)
from pydantic import SkipValidation

from ..engine.contract.errors import IntentError

if TYPE_CHECKING:
    from fastmcp import FastMCP

_T = TypeVar("_T")
Context = ServerRequestContext[Any, Any]
# `MCPServer` reads a string as JSON unless the parameter is a `str`. With validation skipped, any value passes.
_UNTOUCHED = Annotated[str, SkipValidation]


class ToolSet(Protocol):
    """What the three kinds of server need of the tools."""

    names: tuple[str, ...]
    personal: bool
    """Whether each caller is shown definitions of its own."""

    @property
    def definitions(self) -> list[Tool]: ...
    async def list_tools(self, context: Context | None) -> list[Tool]: ...
    async def call_tool(
        self, context: Context | None, name: str, arguments: Mapping[str, object] | None
    ) -> CallToolResult: ...


def attach(ours: ToolSet, server: object) -> None:
    if isinstance(server, Server):
        _attach_to_low_level(ours, cast("Server[Any]", server))
    elif isinstance(server, MCPServer):
        _attach_to_mcp_server(ours, cast("MCPServer[Any]", server))
    # fastmcp is no dependency of ours. Whoever has such a server has imported it.
    elif (fastmcp := sys.modules.get("fastmcp")) and isinstance(server, fastmcp.FastMCP):
        _attach_to_fastmcp(ours, cast(Any, server))
    else:
        message = f"attach takes an MCPServer, a low-level Server or a FastMCP, not {type(server).__name__}."
        raise IntentError("CONFIG_INVALID", f"{message} For any other server, use definitions and connect().", "config")


def _attach_to_low_level(ours: ToolSet, server: Server[Any]) -> None:
    """Its two tool handlers are wrapped, and keep whatever is not ours."""
    lister, caller = server.get_request_handler("tools/list"), server.get_request_handler("tools/call")
    _refuse_clash(ours, _known_names(lister))
    if look_up := server.get_tool_input_schema:

        def input_schema(name: str) -> Mapping[str, Any] | None:
            """None says that there is no header to validate, and our arguments never travel in one."""
            return None if name in ours.names else look_up(name)

        server.get_tool_input_schema = input_schema

    async def call_tool(context: Context, params: CallToolRequestParams) -> HandlerResult:
        if params.name in ours.names:
            return await ours.call_tool(context, params.name, params.arguments)
        if caller is None:
            raise MCPError(INVALID_PARAMS, f"Unknown tool: {params.name[:128]!r}")
        return await caller.handler(context, params)

    list_type = cast(type[PaginatedRequestParams], lister.params_type) if lister else PaginatedRequestParams
    call_type = cast(type[CallToolRequestParams], caller.params_type) if caller else CallToolRequestParams
    server.add_request_handler("tools/list", list_type, _Lister(ours, lister))
    server.add_request_handler("tools/call", call_type, call_tool)


@dataclass(frozen=True)
class _Lister:
    ours: ToolSet
    inner: HandlerEntry[Any] | None

    async def __call__(self, context: Context, params: PaginatedRequestParams) -> HandlerResult:
        page = await _page(self.inner, context, params)
        try:
            _refuse_clash(self.ours, (tool.name for tool in page.tools))
        except IntentError as error:
            raise MCPError(INTERNAL_ERROR, error.message) from None
        if params.cursor:
            return page
        private = {"cache_scope": "private"} if self.ours.personal else {}
        return page.model_copy(update={"tools": [*page.tools, *await self.ours.list_tools(context)], **private})


async def _page(entry: HandlerEntry[Any] | None, context: Any, params: PaginatedRequestParams) -> ListToolsResult:
    page = await entry.handler(context, params) if entry else ListToolsResult(tools=[])
    if isinstance(page, ErrorData):
        raise MCPError.from_error_data(page)
    return ListToolsResult.model_validate(page)


def _known_names(entry: HandlerEntry[Any] | None) -> Iterator[str]:
    """The names that can be learnt with no request. A list that depends on one is checked whenever it is made."""
    while entry and isinstance(entry.handler, _Lister):
        yield from entry.handler.ours.names
        entry = entry.handler.inner
    if page := _at_once(lambda: _page(entry, None, PaginatedRequestParams())):
        yield from (tool.name for tool in page.tools)


def _attach_to_mcp_server(ours: ToolSet, server: MCPServer[Any]) -> None:
    """The tools join its own registry, so its middleware and extensions treat them as any other.

    Its `add_tool` takes a tool's schemas from a function's signature, so a middleware lists the real ones instead.
    """
    _refuse_clash(ours, (tool.name for tool in _at_once(server.list_tools) or ()))
    for tool in ours.definitions:
        _add_to_mcp_server(ours, server, tool)
    server.middleware.append(partial(_list_real_schemas, ours))


def _add_to_mcp_server(ours: ToolSet, server: MCPServer[Any], tool: Tool) -> None:
    async def call(ctx: ToolContext[Any, Any], **declared: object) -> CallToolResult:
        try:
            request = ctx.request_context
        except ValueError:  # The host's own code calls the tool, outside any request.
            request = None
        # The SDK drops an argument that is not declared. A client's are taken as sent, so a misspelt one is refused.
        if request and request.params and request.params.get("name") == tool.name:
            return await ours.call_tool(request, tool.name, request.params.get("arguments"))
        given = {name: value for name, value in declared.items() if value is not None}
        return await ours.call_tool(request, tool.name, given)

    parameters = [Parameter("ctx", Parameter.KEYWORD_ONLY, annotation=ToolContext)]
    parameters += [
        Parameter(name, Parameter.KEYWORD_ONLY, annotation=_UNTOUCHED, default=None)
        for name in tool.input_schema["properties"]
    ]
    call.__signature__ = Signature(parameters)  # pyright: ignore[reportFunctionMemberAccess]
    server.add_tool(call, tool.name, tool.title, tool.description, tool.annotations, structured_output=False)


async def _list_real_schemas(ours: ToolSet, ctx: Context, call_next: CallNext) -> HandlerResult:
    page = await call_next(ctx)
    if ctx.method != "tools/list" or not isinstance(page, dict):
        return page
    shown = {"description", "input_schema", "output_schema"}
    own = {
        tool.name: tool.model_dump(include=shown, by_alias=True, exclude_none=True)
        for tool in await ours.list_tools(ctx)
    }
    tools = [tool | own.get(tool["name"], {}) for tool in page["tools"] if own or tool["name"] not in ours.names]
    return page | {"tools": tools} | ({"cacheScope": "private"} if ours.personal and "cacheScope" in page else {})


def _attach_to_fastmcp(ours: ToolSet, server: "FastMCP[Any]") -> None:
    """The tools become its own, so its middleware, authorisation and mounting apply to them."""
    from fastmcp.server.middleware import Middleware
    from fastmcp.tools import Tool as FastTool
    from fastmcp.tools import ToolResult

    class IntentTool(FastTool):
        async def run(self, arguments: dict[str, Any]) -> ToolResult:
            request = _fastmcp_request("tools/call", {"name": self.name, "arguments": arguments})
            return ToolResult.from_mcp_result(await ours.call_tool(request, self.name, arguments))

    class Personalise(Middleware):
        async def on_list_tools(self, context: Any, call_next: Any) -> Sequence[FastTool]:
            own = {
                tool.name: {"description": tool.description, "parameters": tool.input_schema}
                for tool in await ours.list_tools(_fastmcp_request("tools/list"))
            }
            listed = [tool for tool in await call_next(context) if own or tool.name not in ours.names]
            return [tool.model_copy(update=own[tool.name]) if tool.name in own else tool for tool in listed]

    _refuse_clash(ours, (tool.name for tool in _at_once(server.local_provider.list_tools) or ()))
    for tool in ours.definitions:
        server.add_tool(
            IntentTool(
                name=tool.name,
                title=tool.title,
                description=tool.description,
                parameters=tool.input_schema,
                output_schema=tool.output_schema,
                annotations=tool.annotations,
            )
        )
    if ours.personal:
        server.add_middleware(Personalise())


def _fastmcp_request(method: str, params: dict[str, Any] | None = None) -> Context | None:
    """fastmcp keeps the SDK's context to itself, so `identify` is given one made from what fastmcp does show."""
    from fastmcp.server.dependencies import fastmcp_request_ctx

    if (shown := fastmcp_request_ctx.get()) is None:
        return None
    return Context(
        session=shown.session,
        lifespan_context=shown.lifespan_context,
        protocol_version=shown.protocol_version,
        method=method,
        params=params,
        request_id=shown.request_id,
        meta=cast(Any, shown.meta),
        request=shown.request,
    )


def _refuse_clash(ours: ToolSet, taken: Iterable[str]) -> None:
    if clashing := sorted(set(taken).intersection(ours.names)):
        message = f"The server already has a tool named {clashing[0]}. Give IntentTools another tool_prefix."
        raise IntentError("CONFIG_INVALID", message, "config")


def _at_once(ask: Callable[[], Awaitable[_T]]) -> _T | None:
    """The answer of a coroutine that needs no wait, else None. Servers list their tools only through coroutines."""
    try:
        with closing(cast(Coroutine[Any, Any, _T], ask())) as coroutine:
            coroutine.send(None)
    except StopIteration as stop:
        return stop.value
    except Exception:
        return None
    return None
