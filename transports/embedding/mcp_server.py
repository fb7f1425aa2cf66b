"""The SDK's `MCPServer`. The tools join its own registry, so its middleware and extensions treat them as any other.

Its `add_tool` takes a tool's schemas from a function's signature and rewrites the arguments, so it is passed by.
"""

from functools import partial
from typing import Any

from mcp.server.context import CallNext, HandlerResult
from mcp.server.mcpserver import Context as ToolContext
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.tools import Tool as RegisteredTool
from mcp.server.mcpserver.utilities.func_metadata import ArgModelBase, FuncMetadata
from mcp_types import Tool

from .endpoint import Context, Endpoint, refuse_clash


class _Tool(RegisteredTool):
    async def run(self, arguments: dict[str, Any], context: ToolContext[Any, Any], convert_result: bool = False) -> Any:
        try:
            request = context.request_context
        except ValueError:
            request = None
        return await self.fn(request, self.name, arguments)


def attach_to_mcp_server(endpoint: Endpoint, server: MCPServer[Any]) -> None:
    registry = server._tool_manager._tools  # pyright: ignore[reportPrivateUsage]
    refuse_clash(endpoint, registry)
    registry.update({tool.name: _registered(endpoint, tool) for tool in endpoint.definitions})
    if endpoint.personal:
        server.middleware.append(partial(_personalise, endpoint))


def _registered(endpoint: Endpoint, tool: Tool) -> RegisteredTool:
    return _Tool(
        fn=endpoint.call_tool,
        name=tool.name,
        title=tool.title,
        description=tool.description or "",
        parameters=tool.input_schema,
        fn_metadata=FuncMetadata(arg_model=ArgModelBase, output_schema=tool.output_schema),
        is_async=True,
        context_kwarg=None,
        annotations=tool.annotations,
    )


async def _personalise(endpoint: Endpoint, ctx: Context, call_next: CallNext) -> HandlerResult:
    page = await call_next(ctx)
    if ctx.method != "tools/list" or not isinstance(page, dict):
        return page
    own = {
        tool.name: {"description": tool.description, "inputSchema": tool.input_schema}
        for tool in await endpoint.list_tools(ctx)
    }
    tools = [tool | own.get(tool["name"], {}) for tool in page["tools"] if own or tool["name"] not in endpoint.names]
    return page | {"tools": tools} | ({"cacheScope": "private"} if "cacheScope" in page else {})
