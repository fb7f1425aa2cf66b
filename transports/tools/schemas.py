"""The tools' JSON Schemas.

Input schemas are written out flat and small, since clients rewrite a `$ref` or a top-level `anyOf`, and Codex trims
a schema of 5,000 bytes. Output schemas admit the error too, since Gemini CLI validates an error's text against them.
"""

from collections.abc import Collection
from typing import Any, get_args

from ...engine.contract.config import OutputOptions
from ...engine.contract.plain import json_size
from ...engine.contract.result import result_schema
from ...engine.lifecycle.endings import CancelReason
from ...engine.lifecycle.handoff import CancelStatus

Schema = dict[str, Any]

_MAX_ENUM_BYTES = 2500


def _of(kind: str, description: str = "", **keywords: Any) -> Schema:
    return {"type": kind, **({"description": description} if description else {}), **keywords}


def _object(required: Schema, optional: Schema | None = None) -> Schema:
    return _of("object", properties=required | (optional or {}), required=list(required), additionalProperties=False)


_TEXT = _of("string")
_ANY_OBJECT = _of("object", additionalProperties=True)
_REQUEST_ID = {"requestId": _of("string", "The task's requestId.")}
_MESSAGE = {"input": _of("string", "The user's message, exactly as written: not translated, shortened or corrected.")}
_PREVIOUS = {"previous": _of("string", "The requestId of the last accepted turn. Leave it out on the first.")}
_OPTIONS = {
    "fields": {
        "description": 'The names of the business fields to extract, or "all". Needed on every turn.',
        "anyOf": [_of("array", items=_TEXT), _of("string", enum=["all"])],
    },
    "done": _of("array", "The ids of goals that have been carried out. They leave the state.", items=_TEXT),
    "context": _ANY_OBJECT | {"description": "Data that the message may refer to, such as what the user was shown."},
    "baseline": _ANY_OBJECT | {"description": "The state to build on: an earlier result's `effective`, unchanged."},
    "referenceTime": _of("string", "The time now, for words like tomorrow. Such as 2026-03-01T10:00:00+08:00."),
    "output": _of(
        "object",
        "Optional parts of the result to switch on or off.",
        properties={part: _of("boolean") for part in OutputOptions.model_fields},
        additionalProperties=False,
    ),
}

ACCEPT_INPUT = _object(
    _REQUEST_ID
    | {
        "submissionToken": _of("string", "The task's submissionToken."),
        "candidateText": _of("string", "Your answer to the task: one JSON object, as text."),
    }
)
CANCEL_INPUT = _object(
    _REQUEST_ID,
    {"reason": _of("string", "refusal: you decline. incomplete: you were cut short.", enum=[*get_args(CancelReason)])},
)


def request_input(instances: Collection[str], *, previous: bool) -> Schema:
    instance = _of("string", "Which of the listed instances to use.")
    if instances and json_size(names := list(instances)) <= _MAX_ENUM_BYTES:
        instance["enum"] = names
    required, optional = dict(_MESSAGE), _PREVIOUS | _OPTIONS if previous else dict(_OPTIONS)
    (required if len(instances) > 1 else optional)["instance"] = instance
    return _object(required, optional)


def _or_error(success: Schema) -> Schema:
    error = _object({"name": _TEXT, "code": _TEXT, "message": _TEXT, "stage": _TEXT}, {"details": _ANY_OBJECT})
    return _of("object", anyOf=[success, _object({"error": error})])


TASK_OUTPUT = _or_error(
    _object(
        {"kind": _of("string", enum=["model_task"])}
        | dict.fromkeys(["requestId", "submissionToken", "instructions"], _TEXT)
        | dict.fromkeys(["input", "outputSchema"], _ANY_OBJECT)
    )
)
CANCEL_OUTPUT = _or_error(_object({"requestId": _TEXT, "status": _of("string", enum=[*get_args(CancelStatus)])}))


def result_output() -> Schema:
    result = dict(result_schema())
    # pydantic writes "any value" as an empty schema, which strict clients take for a mistake.
    any_value = {"anyOf": [_of(kind) for kind in ("string", "number", "boolean", "null", "array", "object")]}
    definitions = result.pop("$defs") | {"JsonValue": any_value}
    return _or_error(result) | {"$defs": definitions}
