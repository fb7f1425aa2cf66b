"""The intent tools in the SDK's low-level `Server`, which keeps its own handlers. Running this file serves stdio."""

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from intent_runtime import Intent
from intent_runtime.transports import IntentTools


async def list_tools(context: ServerRequestContext, params: types.PaginatedRequestParams) -> types.ListToolsResult:
    arguments = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
    return types.ListToolsResult(tools=[types.Tool(name="order_status", input_schema=arguments)])


async def call_tool(context: ServerRequestContext, params: types.CallToolRequestParams) -> types.CallToolResult:
    order_id = (params.arguments or {})["order_id"]
    return types.CallToolResult(content=[types.TextContent(text=f"Order {order_id} has shipped.")])


server = Server("shop", on_list_tools=list_tools, on_call_tool=call_tool)
orders = Intent(schema={"type": "object", "properties": {"orderId": {"type": "string"}}})
IntentTools({"orders": orders}).attach(server)


async def main() -> None:
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


if __name__ == "__main__":
    anyio.run(main)
