"""A well-formed tool call takes the shortcut. All else is the SDK's to answer."""

from typing import Any, Literal

from mcp.server.streamable_http import MCP_SESSION_ID_HEADER, check_accept_headers
from mcp.shared.inbound import InboundModernRoute, classify_inbound_request, find_duplicated_routing_header
from mcp_types.methods import validate_client_request
from pydantic import BaseModel
from starlette.datastructures import Headers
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


async def answer_directly(
    exchange: Exchange, tools: IntentTools, session: Session, stamp: dict[str, Any] | None = None
) -> Response | None:
    """The reply that the SDK would give, or None if the request must take the SDK's way. `stamp` is for 2026-07-28."""
    message = None if needs_the_sdk(tools) else _tool_call_in(exchange, sessionless=stamp is not None)
    if not (message and message.params.name in tools.calls):
        return None
    body = await reply_to(message.id, message.params, tools, session, stamp or {})
    headers = None if stamp else {MCP_SESSION_ID_HEADER: exchange.request.headers[MCP_SESSION_ID_HEADER]}
    return Response(body, headers=headers, media_type="application/json")


def _tool_call_in(exchange: Exchange, *, sessionless: bool) -> _ToolCall | None:
    request = exchange.request
    sends_json = request.headers.get("content-type", "").partition(";")[0] == "application/json"
    accepts_json, _ = check_accept_headers(request)
    if not (request.method == "POST" and sends_json and accepts_json):
        return None
    try:
        message = _ToolCall.model_validate(exchange.document)
    except ValueError:
        return None
    return message if not sessionless or _is_routable(exchange.document, request.headers) else None


def _is_routable(document: dict[str, Any], headers: Headers) -> bool:
    """The SDK's own tests of a request that has no session: its version, and that its headers agree with its body."""
    verdict = classify_inbound_request(document, headers=headers)
    if not isinstance(verdict, InboundModernRoute) or find_duplicated_routing_header(headers.items()):
        return False
    try:
        validate_client_request("tools/call", verdict.protocol_version, document["params"])
    except ValueError:
        return False
    return True
