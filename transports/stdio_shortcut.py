"""On stdio, the SDK judges a client's first tool call. Later ones that make the same claims take the shortcut.

So the handshake, the protocol's version and the client's capabilities stay the SDK's to check.
"""

from collections.abc import Mapping
from typing import Any

from mcp.server.context import ServerRequestContext
from mcp_types import JSONRPCRequest, RequestId
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import ValidationError

from ..engine.lifecycle.session import Session
from .shortcut import CallParams, needs_the_sdk, reply_to, stamp_of
from .tools import IntentTools


class StdioShortcut:
    def __init__(self, tools: IntentTools, session: Session) -> None:
        self._tools = tools
        self._session = session
        self._admitted: dict[str, Any] | None = None
        self._stamp: dict[str, Any] = {}
        self.server = tools.server(self._note_admitted)

    def take(self, request: JSONRPCRequest) -> CallParams | None:
        """The call, or None if the request must take the SDK's way."""
        if request.method != "tools/call" or needs_the_sdk(self._tools):
            return None
        try:
            params = CallParams.model_validate(request.params)
        except ValidationError:
            return None
        return params if params.name in self._tools.calls and _claims(params.meta) == self._admitted else None

    async def answer(self, request_id: RequestId, params: CallParams) -> bytes:
        with self._session.call():
            return await reply_to(request_id, params, self._tools, self._session, self._stamp)

    def _note_admitted(self, context: ServerRequestContext[Any, Any]) -> Session:
        self._admitted = _claims((context.params or {}).get("_meta"))
        if context.protocol_version not in HANDSHAKE_PROTOCOL_VERSIONS:
            self._stamp = stamp_of(self.server)
        return self._session


def _claims(meta: Mapping[str, Any] | None) -> dict[str, Any]:
    """What a request says of its protocol and its client. Before 2026-07-28, that is nothing."""
    return {key: part for key, part in (meta or {}).items() if key.startswith("io.modelcontextprotocol/")}
