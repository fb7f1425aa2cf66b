"""A session's well-formed tool call takes the shortcut. All else is the SDK's to answer."""

from typing import Literal

from mcp.server.streamable_http import MCP_SESSION_ID_HEADER, check_accept_headers
from pydantic import BaseModel
from pydantic_core import from_json
from starlette.responses import Response

from ...engine.lifecycle.session import Session
from ..shortcut import CallParams, needs_the_sdk, reply_to
from ..tools import IntentTools
from .exchange import Exchange


class _ToolCall(BaseModel, strict=True, extra="forbid"):
    jsonrpc: Literal["2.0"]
    id: int | str
    method: Literal["tools/call"]
    params: CallParams


async def answer_directly(exchange: Exchange, tools: IntentTools, session: Session) -> Response | None:
    """The reply that the SDK would give, or None if the request must take the SDK's way."""
    message = None if needs_the_sdk(tools) else _tool_call_in(exchange)
    if not (message and message.params.name in tools.calls):
        return None
    body = await reply_to(message.id, message.params, tools, session)
    headers = {MCP_SESSION_ID_HEADER: exchange.request.headers[MCP_SESSION_ID_HEADER]}
    return Response(body, headers=headers, media_type="application/json")


def _tool_call_in(exchange: Exchange) -> _ToolCall | None:
    request = exchange.request
    sends_json = request.headers.get("content-type", "").partition(";")[0] == "application/json"
    accepts_json, _ = check_accept_headers(request)
    if not (request.method == "POST" and sends_json and accepts_json):
        return None
    try:
        # `model_validate_json` would build the arguments twice.
        return _ToolCall.model_validate(from_json(exchange.body))
    except ValueError:
        return None
