"""In host mode, a well-formed tool call can go straight to the tool. Each transport decides when it may.

The SDK's way, through a session's queues and two rounds of validation, costs as much as the recognition does.
What it adds is not needed here: such a call waits for nothing, so there is nothing to cancel.
"""

from typing import Any

from mcp.server.lowlevel import Server
from mcp_types import SERVER_INFO_META_KEY, RequestId
from opentelemetry import trace
from pydantic import BaseModel, Field
from pydantic_core import to_json

from ..engine.lifecycle.session import Session
from .tools import IntentTools
from .tools.calls import Call, failure


class CallParams(BaseModel, strict=True, extra="forbid"):
    name: str
    arguments: dict[str, Any]
    meta: dict[str, Any] | None = Field(None, alias="_meta")


def needs_the_sdk(tools: IntentTools) -> bool:
    """A parse needs its cancellation, `identify` its request context, and tracing its spans."""
    traced = not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)
    return tools.mode != "host" or tools.identify is not None or traced


def stamp_of(server: Server[Any]) -> dict[str, Any]:
    """What protocol 2026-07-28 adds to every result."""
    return {"resultType": "complete", "_meta": {SERVER_INFO_META_KEY: server.server_info_stamp}}


async def reply_to(
    request_id: RequestId, params: CallParams, tools: IntentTools, session: Session, stamp: dict[str, Any]
) -> bytes:
    """The JSON-RPC response that the SDK would give."""
    try:
        result = await tools.calls[params.name](Call(session, tools.instances, params.arguments))
    except Exception as cause:
        result = failure(cause)
    wire = result.model_dump(include={"content", "is_error"}, by_alias=True, exclude_none=True)
    if not result.is_error:
        wire["structuredContent"] = result.structured_content
    return to_json({"jsonrpc": "2.0", "id": request_id, "result": wire | stamp})
