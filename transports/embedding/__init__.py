"""Our tools inside someone else's MCP server, which keeps its own tools, transport and authentication."""

import sys
from typing import Any, cast

from mcp.server.lowlevel import Server
from mcp.server.mcpserver import MCPServer

from ...engine.contract.errors import IntentError
from .clients import Clients
from .endpoint import Endpoint
from .low_level import attach_to_low_level
from .mcp_server import attach_to_mcp_server

__all__ = ["Clients", "attach"]


def attach(endpoint: Endpoint, server: object) -> None:
    if isinstance(server, Server):
        attach_to_low_level(endpoint, cast("Server[Any]", server))
    elif isinstance(server, MCPServer):
        attach_to_mcp_server(endpoint, cast("MCPServer[Any]", server))
    # fastmcp is no dependency of ours. Whoever has such a server has imported it.
    elif (fastmcp := sys.modules.get("fastmcp")) and isinstance(server, fastmcp.FastMCP):
        from .fast_mcp import attach_to_fastmcp

        attach_to_fastmcp(endpoint, cast(Any, server))
    else:
        message = f"attach takes an MCPServer, a low-level Server or a FastMCP, not {type(server).__name__}."
        raise IntentError("CONFIG_INVALID", f"{message} For any other server, use definitions and connect().", "config")
