"""The SDK's `MCPServer`. The tools join its own registry, so its middleware and extensions treat them as any other.

Its `add_tool` takes a tool's schemas from a function's signature, so a middleware lists the real ones in their place.
"""

from functools import partial
from inspect import Parameter, Signature
from typing import Annotated, Any

from mcp.server.context import CallNext, HandlerResult
from mcp.server.mcpserver import Context as ToolContext
from mcp.server.mcpserver import MCPServer
from mcp_types import CallToolResult, Tool
from pydantic import SkipValidation

from .endpoint import Context, Endpoint, at_once, refuse_clash

# The SDK reads a string as JSON unless the parameter is a `str`. With validation skipped, any value passes unchanged.
_UNTOUCHED = Annotated[str, SkipValidation]


def attach_to_mcp_server(endpoint: Endpoint, server: MCPServer[Any]) -> None:
    refuse_clash(endpoint, (tool.name for tool in at_once(server.list_tools) or ()))
    for tool in endpoint.definitions:
        _add(endpoint, server, tool)
    server.middleware.append(partial(_list_real_schemas, endpoint))


def _add(endpoint: Endpoint, server: MCPServer[Any], tool: Tool) -> None:
    async def call(ctx: ToolContext[Any, Any], **declared: object) -> CallToolResult:
        try:
            request = ctx.request_context
        except ValueError:  # The host's own code calls the tool, outside any request.
            request = None
        # The SDK drops an argument that is not declared. A client's are taken as sent, so a misspelt one is refused.
        if request and request.params and request.params.get("name") == tool.name:
            return await endpoint.call_tool(request, tool.name, request.params.get("arguments"))
        given = {name: value for name, value in declared.items() if value is not None}
        return await endpoint.call_tool(request, tool.name, given)

    parameters = [Parameter("ctx", Parameter.KEYWORD_ONLY, annotation=ToolContext)]
    parameters += [
        Parameter(name, Parameter.KEYWORD_ONLY, annotation=_UNTOUCHED, default=None)
        for name in tool.input_schema["properties"]
    ]
    call.__signature__ = Signature(parameters)  # pyright: ignore[reportFunctionMemberAccess]
    server.add_tool(call, tool.name, tool.title, tool.description, tool.annotations, structured_output=False)


async def _list_real_schemas(endpoint: Endpoint, ctx: Context, call_next: CallNext) -> HandlerResult:
    page = await call_next(ctx)
    if ctx.method != "tools/list" or not isinstance(page, dict):
        return page
    shown = {"description", "input_schema", "output_schema"}
    own = {
        tool.name: tool.model_dump(include=shown, by_alias=True, exclude_none=True)
        for tool in await endpoint.list_tools(ctx)
    }
    tools = [tool | own.get(tool["name"], {}) for tool in page["tools"] if own or tool["name"] not in endpoint.names]
    return page | {"tools": tools} | ({"cacheScope": "private"} if endpoint.personal and "cacheScope" in page else {})
