"""A conversation's state as plain data, which is also its saved form. Whatever is saved must load in every release."""

from typing import Literal

import jiter
from pydantic import ValidationError

from ..contract.errors import ErrorBody, IntentError
from ..contract.integrity import faults_in
from ..contract.request import Request
from ..contract.result import IntentResult
from ..contract.shape import shape_error
from ..contract.wire import JsonObject, Omittable, WireModel


class Message(WireModel):
    """A user's message that has not been applied yet, with its own options."""

    request: Request
    replies: list[str]
    """What the assistant said between the message before and this one."""


class SetAside(WireModel):
    """A message that will not run again, and why."""

    input: str
    error: ErrorBody


class SavedConversation(WireModel):
    format: Literal["intent-runtime/conversation"]
    version: Literal[1]
    id: str
    defaults: JsonObject
    """The options that every message gets, under their wire names."""
    last: Omittable[IntentResult] = None
    carried: JsonObject
    done: list[str]
    replies: list[str]
    pending: list[Message]
    set_aside: list[SetAside]


def read_saved(saved: str | bytes) -> SavedConversation:
    try:
        text = saved.decode() if isinstance(saved, bytes) else saved
        data = jiter.from_json(text.removeprefix("\ufeff").encode(), catch_duplicate_keys=True, allow_inf_nan=False)
        conversation = SavedConversation.model_validate(data, by_name=False)
    except ValidationError as error:
        raise _damaged(shape_error(error, "INPUT_INVALID", "input").message) from None
    except UnicodeError:
        raise _damaged("it is not UTF-8 text.") from None
    except ValueError as error:
        # Only the place is passed on: the cause may name a key, and the keys of a value can be the user's words.
        raise _damaged(f"it is not JSON, or repeats a key, at {str(error).rpartition(' at ')[2]}.") from None
    goals = set[str]()
    if conversation.last:
        goals = {goal.id for goal in conversation.last.walk()}
        if fault := next(faults_in(conversation.last.effective), None):
            raise _damaged(f"last/effective{fault[0]} {fault[1]}.")
    if not goals.issuperset(conversation.done):
        raise _damaged("done names a goal that is not in the state.")
    return conversation


def _damaged(cause: str) -> IntentError:
    message = f"The saved conversation is damaged, or from a newer release: {cause} Load a copy that save() wrote."
    return IntentError("INPUT_INVALID", message, "input")
