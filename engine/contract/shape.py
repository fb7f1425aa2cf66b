"""Turns pydantic's complaint about a caller's data into our error: one place, one cause, and none of the data."""

from pydantic import ValidationError
from pydantic_core import ErrorDetails as Complaint

from .errors import ErrorCode, ErrorDetails, IntentError, Stage
from .pointers import pointer

_CAUSES = {
    "missing": "is missing",
    "extra_forbidden": "is not a known key; remove it or correct its spelling",
    "model_type": "should be an object",
    "model_attributes_type": "should be an object",
    "dict_type": "should be an object",
    "list_type": "should be an array",
    "union_tag_invalid": "has a `type` that is not known",
    "union_tag_not_found": "has no `type`",
}
_MAX_PATH_IN_MESSAGE = 200


def cause_of(complaint: Complaint) -> str:
    """What is wrong, as the end of a sentence whose subject is the place."""
    return _CAUSES.get(complaint["type"]) or complaint["msg"].removeprefix("Input ").removeprefix("Value error, ")


def place_of(complaint: Complaint) -> str:
    """Where it is wrong. Pydantic lists the tag of a tagged union as a step, which it is not in the data."""
    return pointer(*(step for step in complaint["loc"] if not str(step).startswith("<type ")))


def error_at(code: ErrorCode, stage: Stage, path: str, cause: str) -> IntentError:
    place = path.removeprefix("/")[:_MAX_PATH_IN_MESSAGE] or "The value"
    return IntentError(code, f"{place} {cause}.", stage, ErrorDetails(path=path))


def shape_error(error: ValidationError, code: ErrorCode, stage: Stage, under: str = "") -> IntentError:
    first = error.errors(include_url=False, include_input=False)[0]
    return error_at(code, stage, under + place_of(first), cause_of(first))
