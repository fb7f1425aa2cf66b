"""A request is read whole before it meets a session, and a reply is complete before it is sent.

So a slow or vanished client can hold up only its own connection, never a session or a slot.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import anyio
import jiter
from mcp_types import INTERNAL_ERROR, INVALID_REQUEST
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...engine.contract.config import MIB
from ..jsonrpc import MAX_MESSAGE_BYTES

BODY_SECONDS = 60
# Decoding a body is one step that nothing can interrupt. A context of 1 MiB has fewer, even if it is all brackets.
MAX_BRACKETS = 600_000


class Refusal(Exception):
    """Ends a request with an HTTP status and a JSON-RPC error. The message repeats nothing that the client sent."""

    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        error = {"code": INVALID_REQUEST if status < 500 else INTERNAL_ERROR, "message": message}
        self.response = JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, status, headers)


@dataclass
class Exchange:
    """A request whose body has arrived."""

    request: Request
    body: bytes
    document: Any = None
    """The body as JSON. None if it is not JSON: the SDK says what is wrong with it."""
    _replayed: bool = False

    def part(self, body: bytes) -> "Exchange":
        """One message of this batch, as a request of its own with the same headers and user."""
        return Exchange(Request(dict(self.request.scope), self.request.receive), body, decode(body))

    async def hung_up(self) -> None:
        """Returns when the client has closed its connection."""
        while (await self.request.receive())["type"] != "http.disconnect":
            pass

    async def receive(self) -> Message:
        """The body once more, for the SDK, and then whatever the connection says."""
        if self._replayed:
            return await self.request.receive()
        self._replayed = True
        return {"type": "http.request", "body": self.body}

    async def answer_from(self, app: ASGIApp) -> "Reply":
        reply = Reply()
        await app(self.request.scope, self.receive, reply.record)
        return reply


@dataclass
class Reply:
    """A response that is held back until we have acted on it."""

    status: int = 0
    headers: list[tuple[bytes, bytes]] = field(default_factory=list[tuple[bytes, bytes]])
    body: bytes = b""

    async def record(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status, self.headers = message["status"], message["headers"]
        else:
            self.body += message["body"]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": self.status, "headers": self.headers})
        await send({"type": "http.response.body", "body": self.body})


async def read_whole(request: Request) -> bytes:
    declared = request.headers.get("content-length", "")
    _check_size(int(declared) if declared.isdecimal() else 0)
    body = bytearray()
    try:
        with anyio.fail_after(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body))
    except (TimeoutError, ClientDisconnect):
        raise Refusal(408, f"The body did not arrive in {BODY_SECONDS} seconds.", {"Connection": "close"}) from None
    return bytes(body)


def decode(body: bytes) -> Any:
    """Refuses a repeated key. The SDK would keep the last, and so could lose a baseline's constraints unseen."""
    if body.count(b"[") + body.count(b"{") > MAX_BRACKETS:
        raise Refusal(413, f"The body has over {MAX_BRACKETS:,} opening brackets. Send fewer arrays and objects.")
    try:
        return jiter.from_json(body, catch_duplicate_keys=True)
    except ValueError as fault:
        if str(fault).startswith("Detected duplicate key"):
            raise Refusal(400, "The message repeats a key in one object.") from None
        return None


def _check_size(size: int) -> None:
    if size > MAX_MESSAGE_BYTES:
        raise Refusal(413, f"The body is over {MAX_MESSAGE_BYTES // MIB} MiB. Send a smaller context or baseline.")
