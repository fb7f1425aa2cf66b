"""Pairs each of the SDK's sessions with one of the engine's, which alone decides who stays.

The SDK's own cap and idle timeout are off. It has no hooks for a session's start and end, so we read its reply to
`initialize`, and send it a DELETE from inside the process when the engine has ended a session.
"""

from collections.abc import AsyncGenerator, Generator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import anyio
from anyio.abc import TaskGroup
from mcp.server.context import ServerRequestContext
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import BaseModel, ValidationError
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Send

from ...engine.contract.errors import IntentError
from ...engine.lifecycle.session import DEPARTURE_SECONDS, Session
from ...engine.lifecycle.sessions import Sessions
from ...engine.lifecycle.threads import on_this_loop
from ..jsonrpc import MAX_MESSAGE_BYTES
from ..tools import IntentTools
from .exchange import Exchange, Refusal, Reply

SWEEP_SECONDS = 1.0

_SESSION_IN_SCOPE = "intent_runtime.session"


class _Envelope(BaseModel):
    """What we need to know of a JSON-RPC message."""

    id: int | str | None = None
    error: object = None


@dataclass
class _Link:
    session: Session
    in_flight: set[str] = field(default_factory=set[str])


class Endpoint:
    def __init__(self, sessions: Sessions, sdk: StreamableHTTPSessionManager, tasks: TaskGroup) -> None:
        self._sessions = sessions
        self._sdk = sdk.handle_request
        self._tasks = tasks
        self._links: dict[str, _Link] = {}

    async def serve(self, exchange: Exchange, send: Send) -> None:
        request = exchange.request
        version = request.headers.get("mcp-protocol-version")
        # The SDK tells the eras apart by this same test. In the newer one, a session id proves nothing.
        if version is not None and version not in HANDSHAKE_PROTOCOL_VERSIONS:
            with _reported(request, self._sessions.pool):
                reply = await exchange.answer_from(self._sdk)
        elif (sdk_id := request.headers.get(MCP_SESSION_ID_HEADER)) is None:
            reply = await self._initialize(exchange)
        elif (link := self._links.get(sdk_id)) is None:
            raise _gone()
        elif request.method == "GET":
            return await self._stream(exchange, link.session, send)
        else:
            reply = await self._call(exchange, link)
        return await reply(request.scope, exchange.receive, send)

    async def _initialize(self, exchange: Exchange) -> Reply:
        """The engine is asked last, so that a request which fails neither takes a slot nor frees one."""
        request = exchange.request
        reply = await exchange.answer_from(self._sdk)
        headers = MutableHeaders(raw=reply.headers)
        if reply.status != 200:
            del headers[MCP_SESSION_ID_HEADER]
            return reply
        sdk_id, ended = headers[MCP_SESSION_ID_HEADER], anyio.Event()
        self._tasks.start_soon(self._close_when, ended, sdk_id, request.scope.get("user"))
        try:
            if _Envelope.model_validate_json(reply.body).error or await request.is_disconnected():
                del headers[MCP_SESSION_ID_HEADER]
            else:
                self._links[sdk_id] = _Link(self._admit(ended))
        finally:
            if sdk_id not in self._links:
                ended.set()
        return reply

    def _admit(self, ended: anyio.Event) -> Session:
        tell = on_this_loop(ended.set)
        try:
            return self._sessions.open(on_end=lambda _: tell())
        except IntentError as full:
            raise Refusal(503, full.message, {"Retry-After": str(DEPARTURE_SECONDS)}) from None

    async def _close_when(self, ended: anyio.Event, sdk_id: str, user: object) -> None:
        """Where the host application has authenticated a `user`, the SDK lets no other close the session."""
        await ended.wait()
        self._links.pop(sdk_id, None)
        headers = Headers({MCP_SESSION_ID_HEADER: sdk_id}).raw
        scope = {"type": "http", "method": "DELETE", "headers": headers, "user": user}
        await Exchange(Request(scope), b"").answer_from(self._sdk)

    async def _call(self, exchange: Exchange, link: _Link) -> ASGIApp:
        with _reported(exchange.request, link.session), _sole_use_of_id(exchange.document, link.in_flight):
            reply = await exchange.answer_from(self._sdk)
        if reply.status == 500 and link.session.state != "open":
            raise _gone()
        if reply.status == 200 and exchange.request.method == "DELETE":
            link.session.close()
        return reply

    async def _stream(self, exchange: Exchange, session: Session, send: Send) -> None:
        self._sessions.sweep()
        if session.state != "open":
            raise _gone()
        scope = exchange.request.scope
        # No events are stored, and the SDK leaves a request to resume them unanswered.
        del MutableHeaders(scope=scope)["last-event-id"]
        with ExitStack() as streaming:

            async def watch(message: Message) -> None:
                if message.get("status") == 200:
                    streaming.enter_context(session.stream())
                await send(message)

            await self._sdk(scope, exchange.receive, watch)


@asynccontextmanager
async def running_endpoint(tools: IntentTools) -> AsyncGenerator[Endpoint]:
    sdk = StreamableHTTPSessionManager(
        tools.server(_session_of, reported=True),
        # It is faster than events, and the Python client refuses an event over 1 MiB.
        json_response=True,
        json_cancel_on_disconnect=True,
        max_request_body_size=MAX_MESSAGE_BYTES,
        session_idle_timeout=None,
        max_sessions=None,
    )
    # With `identify`, the tools' slots are for owners. Counted there, clients could leave their own owners none.
    sessions = Sessions(tools.sessions.limits, clock=tools.sessions.clock) if tools.identify else tools.sessions
    async with sdk.run(), anyio.create_task_group() as tasks:
        tasks.start_soon(_sweep, sessions)
        try:
            yield Endpoint(sessions, sdk, tasks)
        finally:
            sessions.stop()
            tools.sessions.stop()
            tasks.cancel_scope.cancel()


async def _sweep(sessions: Sessions) -> None:
    while True:
        await anyio.sleep(SWEEP_SECONDS)
        sessions.sweep()


def _session_of(context: ServerRequestContext[Any, Any]) -> Session:
    assert context.request is not None
    return context.request.scope[_SESSION_IN_SCOPE]


@contextmanager
def _reported(request: Request, session: Session) -> Generator[None]:
    """Tell the engine of a request, and the tools whose it is."""
    with ExitStack() as calling:
        try:
            calling.enter_context(session.call())
        except IntentError:
            raise _gone() from None
        request.scope[_SESSION_IN_SCOPE] = session
        yield


@contextmanager
def _sole_use_of_id(document: object, in_flight: set[str]) -> Generator[None]:
    """Given an id twice, the SDK hands one call the other's answer, and leaves the other waiting for ever."""
    ids: set[str] = set()
    with suppress(ValidationError):  # The SDK says what is wrong with it.
        if (request_id := _Envelope.model_validate(document).id) is not None:
            ids.add(str(request_id))
    if ids & in_flight:
        raise Refusal(409, "A request with this JSON-RPC id is still running. Give each request an id of its own.")
    in_flight |= ids
    try:
        yield
    finally:
        in_flight -= ids


def _gone() -> Refusal:
    return Refusal(404, "This session is unknown or has ended. Connect again; pass the last `effective` as baseline.")
