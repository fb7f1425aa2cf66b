"""Pairs each of the SDK's sessions with one of the engine's, which alone decides who stays.

The SDK's own cap and idle timeout are off. It has no hooks for a session's start and end, so we read its reply to
`initialize`, and send it a DELETE from inside the process when the engine has ended a session.
"""

import json
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import anyio
import anyio.to_thread
from anyio.abc import TaskGroup
from mcp import MCPError
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser, AuthorizationContext, authorization_context
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp_types import CONNECTION_CLOSED
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import BaseModel, ValidationError
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Send

from ...engine.contract.errors import IntentError
from ...engine.lifecycle.sessions import RETRY_SECONDS, Session, Sessions
from ...engine.lifecycle.threads import on_this_loop
from ..jsonrpc import BATCH_VERSION, MAX_MESSAGE_BYTES, UnreadableError, is_batch, join_batch, split_batch
from ..tools import IntentTools
from .exchange import Exchange, Refusal, Reply

SWEEP_SECONDS = 1.0

_SESSION_IN_SCOPE = "intent_runtime.session"
_CANCEL_IN_SCOPE = "intent_runtime.cancel"

_Call = Callable[[Exchange], Awaitable[Reply]]


class _Envelope(BaseModel):
    """What we need to know of a JSON-RPC message."""

    id: int | str | None = None
    result: dict[str, Any] | None = None


@dataclass
class _Link:
    """One of the SDK's sessions."""

    session: Session
    user: AuthorizationContext | None
    has_batches: bool
    in_flight: set[str] = field(default_factory=set[str])


class Endpoint:
    def __init__(self, sessions: Sessions, sdk: StreamableHTTPSessionManager, tasks: TaskGroup, parses: bool) -> None:
        self.tasks = tasks
        self._sessions = sessions
        self._sdk = sdk.handle_request
        self._stateless = sdk.stateless
        self._parses = parses
        self._links: dict[str, _Link] = {}

    async def serve(self, exchange: Exchange, send: Send) -> None:
        request = exchange.request
        version = request.headers.get("mcp-protocol-version")
        # The SDK tells the eras apart by this same test. In the newer one, a session id proves nothing.
        if version is not None and version not in HANDSHAKE_PROTOCOL_VERSIONS:
            reply = await self._call_without_session(exchange)
        elif self._stateless:
            # A client that names no version is taken to speak the one with batches, as the protocol says.
            reply = await self._answer(exchange, self._call_without_session, version in (None, BATCH_VERSION))
        elif (sdk_id := request.headers.get(MCP_SESSION_ID_HEADER)) is None:
            reply = await self._initialize(exchange)
        # The SDK refuses another user too, but by then the request would have renewed the session.
        elif (link := self._links.get(sdk_id)) is None or link.user != _user_of(request):
            raise _gone()
        elif request.method == "GET":
            return await self._stream(exchange, link.session, send)
        else:
            reply = await self._answer(exchange, partial(self._call, link), link.has_batches)
        return await reply(request.scope, exchange.receive, send)

    async def _answer(self, exchange: Exchange, call: _Call, has_batches: bool) -> ASGIApp:
        """Answer a request of the 2025 protocols, which may be a batch."""
        if not (has_batches and exchange.request.method == "POST" and is_batch(exchange.body)):
            with self._dropped_on_hang_up(exchange, [exchange]):
                return await call(exchange)
        try:
            parts = [exchange.part(each) for each in split_batch(exchange.body)]
        except UnreadableError as error:
            raise Refusal(400, error.reply.error.message) from None
        with self._dropped_on_hang_up(exchange, parts):
            return await _answer_batch(parts, call)

    @contextmanager
    def _dropped_on_hang_up(self, exchange: Exchange, parts: list[Exchange]) -> Generator[None]:
        """No reply is stored for a client to fetch later, so a parse whose caller has gone would only cost tokens.

        The SDK sees to this itself only on the 2026 protocol.
        """
        if not self._parses:
            yield
            return
        watching, calls = anyio.CancelScope(), [anyio.CancelScope() for _ in parts]
        for part, call in zip(parts, calls, strict=True):
            part.request.scope[_CANCEL_IN_SCOPE] = call

        async def watch() -> None:
            with watching:
                await exchange.hung_up()
                for call in calls:
                    call.cancel()

        self.tasks.start_soon(watch)
        try:
            yield
        finally:
            watching.cancel()

    async def _call_without_session(self, exchange: Exchange) -> Reply:
        # Nothing has checked such an id, and the tools would charge the call to the session that it names.
        del MutableHeaders(scope=exchange.request.scope)[MCP_SESSION_ID_HEADER]
        return await exchange.answer_from(self._sdk)

    async def _initialize(self, exchange: Exchange) -> Reply:
        """The engine is asked last, so that a request which fails neither takes a slot nor frees one."""
        request = exchange.request
        reply = await exchange.answer_from(self._sdk)
        headers = MutableHeaders(raw=reply.headers)
        if reply.status != 200:
            del headers[MCP_SESSION_ID_HEADER]
            return reply
        sdk_id, ended = headers[MCP_SESSION_ID_HEADER], anyio.Event()
        self.tasks.start_soon(self._close_when, ended, sdk_id, request.scope.get("user"))
        try:
            agreed = _Envelope.model_validate_json(reply.body).result
            if agreed is None or await request.is_disconnected():
                del headers[MCP_SESSION_ID_HEADER]
            else:
                has_batches = agreed.get("protocolVersion") == BATCH_VERSION
                self._links[sdk_id] = _Link(self._admit(ended), _user_of(request), has_batches)
        finally:
            if sdk_id not in self._links:
                ended.set()
        return reply

    def _admit(self, ended: anyio.Event) -> Session:
        tell = on_this_loop(ended.set)
        try:
            return self._sessions.open(on_end=lambda _: tell())
        except IntentError as full:
            raise Refusal(503, full.message, {"Retry-After": str(RETRY_SECONDS)}) from None

    async def _close_when(self, ended: anyio.Event, sdk_id: str, user: object) -> None:
        """Where the host application has authenticated a `user`, the SDK lets no other close the session."""
        await ended.wait()
        self._links.pop(sdk_id, None)
        headers = Headers({MCP_SESSION_ID_HEADER: sdk_id}).raw
        scope = {"type": "http", "method": "DELETE", "headers": headers, "user": user}
        await Exchange(Request(scope), b"").answer_from(self._sdk)

    async def _call(self, link: _Link, exchange: Exchange) -> Reply:
        with _reported(exchange.request, link.session), _sole_use_of_id(_id_of(exchange), link.in_flight):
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
async def running_endpoint(tools: IntentTools, *, stateless: bool) -> AsyncGenerator[Endpoint]:
    server = tools.server(_session_of, reported=True)
    if parses := tools.mode == "executor":
        server.middleware.append(_until_hang_up)
    sdk = StreamableHTTPSessionManager(
        server,
        stateless=stateless,
        # It is faster than events, and the Python client refuses an event over 1 MiB.
        json_response=True,
        json_cancel_on_disconnect=True,
        max_request_body_size=MAX_MESSAGE_BYTES,
        session_idle_timeout=None,
        max_sessions=None,
    )
    async with sdk.run(), anyio.create_task_group() as tasks:
        tasks.start_soon(_sweep, tools.sessions)
        try:
            yield Endpoint(tools.sessions, sdk, tasks, parses)
        finally:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(tools.stop)
            tasks.cancel_scope.cancel()


async def _sweep(sessions: Sessions) -> None:
    while True:
        await anyio.sleep(SWEEP_SECONDS)
        sessions.sweep()


async def _until_hang_up(ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
    if ctx.method != "tools/call" or ctx.request is None or _CANCEL_IN_SCOPE not in ctx.request.scope:
        return await call_next(ctx)
    with ctx.request.scope[_CANCEL_IN_SCOPE]:
        return await call_next(ctx)
    raise MCPError(CONNECTION_CLOSED, "The client closed its connection, so the call was cancelled.")


async def _answer_batch(parts: list[Exchange], call: _Call) -> ASGIApp:
    replies = [Reply() for _ in parts]

    async def answer(part: Exchange, index: int) -> None:
        try:
            replies[index] = await call(part)
        except Refusal as refusal:
            replies[index] = await part.answer_from(refusal.response)

    async with anyio.create_task_group() as tasks:
        for index, part in enumerate(parts):
            tasks.start_soon(answer, part, index)
    # A bad header or an ended session refuses every part alike, and then the client needs that status.
    if {reply.status for reply in replies} == {replies[0].status} and replies[0].status not in (200, 400):
        return replies[0]
    bodies = [
        reply.body if reply.status == 200 else json.dumps(json.loads(reply.body) | {"id": _id_of(part)}).encode()
        for part, reply in zip(parts, replies, strict=True)
        if reply.body
    ]
    return Response(join_batch(bodies), media_type="application/json")


def _user_of(request: Request) -> AuthorizationContext | None:
    """Whom the host application has authenticated, in the terms by which the SDK tells users apart."""
    user = request.scope.get("user")
    return authorization_context(user) if isinstance(user, AuthenticatedUser) else None


def _id_of(exchange: Exchange) -> int | str | None:
    with suppress(ValidationError):  # The SDK says what is wrong with it.
        return _Envelope.model_validate(exchange.document).id
    return None


def _session_of(context: ServerRequestContext[Any, Any]) -> Session | None:
    assert context.request is not None
    return context.request.scope.get(_SESSION_IN_SCOPE)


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
def _sole_use_of_id(request_id: int | str | None, in_flight: set[str]) -> Generator[None]:
    """Given an id twice, the SDK hands one call the other's answer, and leaves the other waiting for ever."""
    ids = set[str]() if request_id is None else {str(request_id)}
    if ids & in_flight:
        raise Refusal(409, "A request with this JSON-RPC id is still running. Give each request an id of its own.")
    in_flight |= ids
    try:
        yield
    finally:
        in_flight -= ids


def _gone() -> Refusal:
    return Refusal(404, "This session is unknown or has ended. Connect again: handoffs and conversations are kept.")
