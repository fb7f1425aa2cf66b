"""In host mode, a session's well-formed tool call goes straight to the tool. All else is the SDK's to answer.

The SDK's way, through a session's queues and two rounds of validation, costs as much as the recognition does.
What it adds is not needed here: such a call waits for nothing, so there is nothing to cancel.
"""

from typing import Any, Literal

from mcp.server.streamable_http import MCP_SESSION_ID_HEADER, check_accept_headers
from opentelemetry import trace
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import to_json
from starlette.responses import Response

from ...engine.lifecycle.session import Session
from ..tools import IntentTools
from ..tools.calls import Call, failure
from .exchange import Exchange


class _Params(BaseModel, strict=True, extra="forbid"):
    name: str
    arguments: dict[str, Any]
    meta: dict[str, Any] | None = Field(None, alias="_meta")


class _ToolCall(BaseModel, strict=True, extra="forbid"):
    jsonrpc: Literal["2.0"]
    id: int | str
    method: Literal["tools/call"]
    params: _Params


async def answer_directly(exchange: Exchange, tools: IntentTools, session: Session) -> Response | None:
    """The reply that the SDK would give, or None if the request must take the SDK's way."""
    message = None if _needs_the_sdk(tools) else _tool_call_in(exchange)
    if not (message and (call := tools.calls.get(message.params.name))):
        return None
    try:
        result = await call(Call(session, tools.instances, message.params.arguments))
    except Exception as cause:
        result = failure(cause)
    wire = result.model_dump(include={"content", "is_error"}, by_alias=True, exclude_none=True)
    if not result.is_error:
        wire["structuredContent"] = result.structured_content
    body = to_json({"jsonrpc": "2.0", "id": message.id, "result": wire})
    headers = {MCP_SESSION_ID_HEADER: exchange.request.headers[MCP_SESSION_ID_HEADER]}
    return Response(body, headers=headers, media_type="application/json")


def _needs_the_sdk(tools: IntentTools) -> bool:
    """A parse needs its cancellation, `identify` its request context, and tracing its spans."""
    traced = not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)
    return tools.mode != "host" or tools.identify is not None or traced


def _tool_call_in(exchange: Exchange) -> _ToolCall | None:
    request = exchange.request
    sends_json = request.headers.get("content-type", "").partition(";")[0] == "application/json"
    accepts_json, _ = check_accept_headers(request)
    if not (request.method == "POST" and sends_json and accepts_json):
        return None
    try:
        return _ToolCall.model_validate_json(exchange.body)
    except ValidationError:
        return None
