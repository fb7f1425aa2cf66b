"""A tool's arguments, as clients really send them: null for one that is unused, and JSON text for an object or array.

The SDK checks no argument. Those of the request itself are left to the engine.
"""

from collections.abc import Mapping
from typing import Any, TypeVar

import jiter
from pydantic import ValidationError

from ...engine.contract.shape import error_at, shape_error
from ...engine.contract.wire import WireModel
from ...engine.lifecycle.endings import CancelReason
from ...engine.lifecycle.intent import Intent

_Shape = TypeVar("_Shape", bound=WireModel)

_STRUCTURED = ("fields", "context", "baseline", "done", "output")
_MAX_NAMES_IN_MESSAGE = 400


class Submission(WireModel):
    request_id: str
    submission_token: str
    candidate_text: Any


class Cancellation(WireModel):
    request_id: str
    reason: CancelReason = "cancelled"


def read_as(shape: type[_Shape], arguments: Mapping[str, object]) -> _Shape:
    try:
        return shape.model_validate({key: part for key, part in arguments.items() if part is not None}, by_name=False)
    except ValidationError as error:
        raise shape_error(error, "INPUT_INVALID", "input") from None


def request_in(arguments: Mapping[str, object], *, apart_from: tuple[str, ...]) -> dict[str, object]:
    return {key: _decoded(key, part) for key, part in arguments.items() if key not in apart_from}


def text_in(arguments: Mapping[str, object], key: str) -> str | None:
    if (text := arguments.get(key)) is None or isinstance(text, str):
        return text
    raise error_at("INPUT_INVALID", "input", f"/{key}", "should be a string")


def instance_in(arguments: Mapping[str, object], instances: Mapping[str, Intent]) -> Intent:
    name = text_in(arguments, "instance")
    if name is None and len(instances) == 1:
        (name,) = instances
    if name is not None and name in instances:
        return instances[name]
    problem = "is missing" if name is None else "is not known"
    choices = ", ".join(instances)[:_MAX_NAMES_IN_MESSAGE]
    raise error_at("INPUT_INVALID", "input", "/instance", f"{problem}; give one of: {choices}")


def _decoded(key: str, part: object) -> object:
    if key not in _STRUCTURED or not isinstance(part, str):
        return part
    try:
        return jiter.from_json(part.encode(errors="surrogatepass"), catch_duplicate_keys=True, allow_inf_nan=False)
    except ValueError:
        if part.lstrip().startswith(("{", "[")):
            cause = "is JSON text that is broken, repeats a key or nests too deeply; send it as an object or array"
            raise error_at("INPUT_INVALID", "input", f"/{key}", cause) from None
        return part
