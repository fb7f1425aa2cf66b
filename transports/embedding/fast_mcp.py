"""fastmcp's `FastMCP`. The tools become its own, so its middleware, authorisation and mounting apply to them."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, cast

from fastmcp import FastMCP
from fastmcp.server.dependencies import fastmcp_request_ctx
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
from fastmcp.tools import Tool, ToolResult
from mcp_types import CallToolResult, ListToolsRequest
from pydantic import Field

from .endpoint import Context, Endpoint, at_once, refuse_clash


class _Tool(Tool):
    call: Callable[[dict[str, Any]], Awaitable[CallToolResult]] = Field(exclude=True)

    async def run(self, arguments: dict[str, Any]) -> ToolResult:
        return ToolResult.from_mcp_result(await self.call(arguments))


class _Personalise(Middleware):
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint

    async def on_list_tools(
        self, context: MiddlewareContext[ListToolsRequest], call_next: CallNext[ListToolsRequest, Sequence[Tool]]
    ) -> Sequence[Tool]:
        own = {
            tool.name: {"description": tool.description, "parameters": tool.input_schema}
            for tool in await self._endpoint.list_tools(_request("tools/list"))
        }
        listed = [tool for tool in await call_next(context) if own or tool.name not in self._endpoint.names]
        return [tool.model_copy(update=own[tool.name]) if tool.name in own else tool for tool in listed]


def attach_to_fastmcp(endpoint: Endpoint, server: FastMCP[Any]) -> None:
    refuse_clash(endpoint, (tool.name for tool in at_once(server.local_provider.list_tools) or ()))
    for tool in endpoint.definitions:
        server.add_tool(
            _Tool(
                call=partial(_call, endpoint, tool.name),
                name=tool.name,
                title=tool.title,
                description=tool.description,
                parameters=tool.input_schema,
                output_schema=tool.output_schema,
                annotations=tool.annotations,
            )
        )
    if endpoint.personal:
        server.add_middleware(_Personalise(endpoint))


async def _call(endpoint: Endpoint, name: str, arguments: dict[str, Any]) -> CallToolResult:
    return await endpoint.call_tool(_request("tools/call", {"name": name, "arguments": arguments}), name, arguments)


def _request(method: str, params: dict[str, Any] | None = None) -> Context | None:
    """fastmcp keeps the SDK's context to itself, so `identify` is given one made from what fastmcp does show."""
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
