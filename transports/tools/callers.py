"""Who is calling: whose handoffs and conversations a request may reach, and who is charged for it.

The owner is the one that the host's `identify` names, else the user that its authentication found, else nobody. A
header never makes an owner, since a caller could borrow it.
"""

import inspect
import logging
from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import Any, NamedTuple

from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser, authorization_context
from mcp.server.context import ServerRequestContext
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.requests import HTTPConnection

from ...engine.contract.errors import IntentError
from ...engine.contract.plain import has_surrogate, json_text
from ...engine.contract.store import LOCAL_USER, NOBODY, RESERVED_OWNERS
from ...engine.lifecycle.intent import Intent
from ...engine.lifecycle.quota import Party
from ...engine.lifecycle.sessions import Session
from ...engine.lifecycle.tickets import Access

Context = ServerRequestContext[Any, Any]

_log = logging.getLogger("intent_runtime")


class Caller(NamedTuple):
    """`owner` holds the handoffs, the conversations and the quota. `instances` names those it may use; None is all."""

    owner: str
    instances: Collection[str] | None = None


_Answer = Caller | tuple[str, Collection[str] | None] | None
Identify = Callable[[Context], _Answer | Awaitable[_Answer]]


def access_of(context: Context | None, session: Session | None, instances: Mapping[str, Intent]) -> Access:
    """The caller, where there is no `identify`. `session` is the engine's, if one of our transports keeps one."""
    session_id = session and session.id
    if context is None:
        # The host's own code calls a tool, perhaps for a stranger.
        return Access(NOBODY, Party("host", pooled=True), instances)
    if context.request is None:
        # On stdio or in memory, the client runs as the local user and cannot vanish unseen.
        party = Party(session_id or LOCAL_USER, pooled=session is None, connected=True)
        return Access(LOCAL_USER, party, instances, personal=True, session_id=session_id)
    request: HTTPConnection = context.request
    owner = NOBODY
    if isinstance(user := request.scope.get("user"), AuthenticatedUser):
        found = authorization_context(user)
        owner = RESERVED_OWNERS + json_text([found["client_id"], found["issuer"], found["subject"]])
        # With no subject, the token names only an application, which many people share.
        if found["subject"]:
            return Access(owner, Party(owner, owner, pooled=True), instances, personal=True, session_id=session_id)
    address = request.client.host if request.client else ""
    has_sessions = context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS
    name = session_id or (request.headers.get(MCP_SESSION_ID_HEADER) if has_sessions else None)
    return Access(owner, Party(name or address, address, pooled=not name), instances, session_id=session_id)


def owned_by(caller: Caller, instances: Mapping[str, Intent], session_id: str | None = None) -> Access:
    """The access of a caller that the host vouches for. Raises if it may use no instance."""
    names = instances if caller.instances is None else caller.instances
    if allowed := {name: intent for name, intent in instances.items() if name in names}:
        return Access(caller.owner, Party(caller.owner, caller.owner), allowed, personal=True, session_id=session_id)
    raise _no_instance()


async def identified(identify: Identify, context: Context | None) -> Caller:
    try:
        answer = None if context is None else identify(context)
        caller = checked(await answer if inspect.isawaitable(answer) else answer)
    except IntentError:
        raise
    except Exception as fault:
        # Its text may hold a credential, so the client learns only the type.
        _log.exception("identify failed.")
        message = f"The server's identify function failed with {type(fault).__name__}. Its log has the cause."
        raise IntentError("CONFIG_INVALID", message, "config") from fault
    if caller is None:
        raise _no_instance()
    return caller


def checked(answer: object) -> Caller | None:
    match answer:
        case None:
            return None
        # One name as a bare string would admit every instance whose name is a part of it.
        case (str() as owner, None | Collection() as names) if owner and not isinstance(names, str):  # pyright: ignore[reportUnknownVariableType]
            if owner.startswith(RESERVED_OWNERS) or has_surrogate(owner):
                raise ValueError(f"An owner is plain text that does not begin with {RESERVED_OWNERS!r}.")
            return Caller(owner, names)  # pyright: ignore[reportUnknownArgumentType]
        case _:
            raise TypeError("identify should return None or Caller(owner, instances): a string and a list of names.")


def _no_instance() -> IntentError:
    return IntentError("INPUT_INVALID", "This caller may use no instance. Check its credentials.", "transport")
