"""Who is calling, by the word of the host's `identify`. Whoever it does not vouch for may use nothing."""

import inspect
import logging
from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import Any, NamedTuple

from mcp.server.context import ServerRequestContext

from ...engine.contract.errors import IntentError
from ...engine.lifecycle.intent import Intent

_log = logging.getLogger("intent_runtime")


class Caller(NamedTuple):
    """`owner` holds the handoffs and the quota. `instances` names those that it may use; None means all."""

    owner: str
    instances: Collection[str] | None = None


_Answer = Caller | tuple[str, Collection[str] | None] | None
Identify = Callable[[ServerRequestContext[Any, Any]], _Answer | Awaitable[_Answer]]


async def identified(
    identify: Identify, context: ServerRequestContext[Any, Any] | None, instances: Mapping[str, Intent]
) -> tuple[str, dict[str, Intent]]:
    """The caller's owner, and the instances that it may use. Raises if there are none."""
    try:
        answer = None if context is None else identify(context)
        caller = _checked(await answer if inspect.isawaitable(answer) else answer)
    except IntentError:
        raise
    except Exception as fault:
        # Its text may hold a credential, so the client learns only the type.
        _log.exception("identify failed.")
        message = f"The server's identify function failed with {type(fault).__name__}. Its log has the cause."
        raise IntentError("CONFIG_INVALID", message, "config") from fault
    if caller:
        names = instances if caller.instances is None else caller.instances
        if allowed := {name: intent for name, intent in instances.items() if name in names}:
            return caller.owner, allowed
    raise IntentError("INPUT_INVALID", "This caller may use no instance. Check its credentials.", "transport")


def _checked(answer: object) -> Caller | None:
    match answer:
        case None:
            return None
        # One name as a bare string would admit every instance whose name is a part of it.
        case (str() as owner, None | Collection() as names) if owner and not isinstance(names, str):  # pyright: ignore[reportUnknownVariableType]
            return Caller(owner, names)  # pyright: ignore[reportUnknownArgumentType]
        case _:
            raise TypeError("identify should return None or Caller(owner, instances): a string and a list of names.")
