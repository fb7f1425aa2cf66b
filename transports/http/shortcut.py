"""A tool's result goes to the wire as the tools built it.

The SDK would dump it, validate it and dump it again. That takes a tenth of a handoff's time, and for a result of
ours it changes nothing. Protocol 2026-07-28 does add to a result, so it keeps the long way.
"""

from typing import Any, cast

from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server
from mcp_types import CallToolResult
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS


def with_shortcut(server: Server[Any]) -> Server[Any]:
    entry = server.get_request_handler("tools/call")
    assert entry is not None

    async def shortcut(ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
        if ctx.method != "tools/call" or ctx.protocol_version not in HANDSHAKE_PROTOCOL_VERSIONS:
            return await call_next(ctx)
        params = entry.params_type.model_validate(ctx.params or {}, by_name=False)
        result = cast(CallToolResult, await entry.handler(ctx, params))
        wire = result.model_dump(include={"content", "is_error"}, by_alias=True, exclude_none=True)
        return wire if result.is_error else wire | {"structuredContent": result.structured_content}

    server.middleware.append(shortcut)
    return server
