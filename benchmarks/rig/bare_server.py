"""The floor: the least that an SDK server can do to list our tools and return our two payloads.

    python bare_server.py ANSWERS.json [--port PORT]

It reads no argument, builds its results once, logs nothing and has even the SDK's default middleware removed.
"""

import json
import sys
from pathlib import Path
from typing import Any

import anyio
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp_types import CallToolResult, ListToolsResult


def build(answers: dict[str, Any]) -> Server:
    listing = ListToolsResult.model_validate(answers.pop("tools/list"))
    results = {tool: CallToolResult.model_validate(result) for tool, result in answers.items()}

    async def list_tools(_context: object, _params: object) -> ListToolsResult:
        return listing

    async def call_tool(_context: object, params: Any) -> CallToolResult:
        return results[params.name]

    server = Server("bare", on_list_tools=list_tools, on_call_tool=call_tool, get_tool_input_schema=lambda _: None)
    server.middleware.clear()
    return server


async def serve_stdio(server: Server) -> None:
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


def serve_http(server: Server, port: int) -> None:
    import uvicorn

    app = server.streamable_http_app(json_response=True, session_idle_timeout=None, max_sessions=None)
    lean: dict[str, Any] = {"log_config": None, "access_log": False, "proxy_headers": False, "server_header": False}
    uvicorn.run(app, port=port, timeout_keep_alive=75, **lean)


if __name__ == "__main__":
    bare = build(json.loads(Path(sys.argv[1]).read_bytes()))
    if "--port" in sys.argv:
        serve_http(bare, int(sys.argv[-1]))
    else:
        anyio.run(serve_stdio, bare)
