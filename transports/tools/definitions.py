"""The tools as `tools/list` gives them.

Input schemas are written out flat and small, since clients rewrite a `$ref` or a top-level `anyOf`, and Codex trims
a schema of 5,000 bytes. Output schemas admit the error too, since Gemini CLI validates an error's text against them.
"""

from collections.abc import Collection, Mapping
from typing import Any, get_args

from mcp_types import Tool, ToolAnnotations

from ...engine.contract.config import Mode, OutputOptions
from ...engine.contract.plain import json_size
from ...engine.contract.result import result_schema
from ...engine.lifecycle.errors import CancelReason
from ...engine.lifecycle.handoff import CancelStatus
from ...engine.lifecycle.intent import Intent
from .descriptions import describe

Schema = dict[str, Any]

_MAX_ENUM_BYTES = 2500


def define_tools(mode: Mode, prefix: str, instances: Mapping[str, Intent], *, stored: bool) -> list[Tool]:
    def tool(name: str, title: str, takes: Schema, gives: Schema | None) -> Tool:
        # A recognition changes only the server's own bookkeeping, so a client need not ask the user each time.
        hints = ToolAnnotations(
            read_only_hint=name != "intent_record", destructive_hint=False, open_world_hint=name == "intent_parse"
        )
        return Tool(
            name=prefix + name,
            title=title,
            description=describe(name, prefix, instances, stored=stored),
            input_schema=takes,
            output_schema=gives,
            annotations=hints,
        )

    instance = _instance(instances)
    # A named conversation remembers its instance.
    required, optional = (instance, {}) if len(instances) > 1 and not stored else ({}, instance)
    optional |= _OPTIONS | (_CONVERSATION if stored else {})
    if mode == "executor":
        tools = [tool("intent_parse", "Recognise intent", _object(_MESSAGE | required, optional), _result_output())]
    else:
        prepare = _object(_MESSAGE | required, _HOST_OPTIONS | optional)
        tools = [
            tool("intent_prepare", "Start recognising intent", prepare, _TASK_OUTPUT),
            tool("intent_accept", "Check the reading and get the intent", _ACCEPT_INPUT, _result_output()),
            tool("intent_cancel", "Give up a recognition", _CANCEL_INPUT, _CANCEL_OUTPUT),
        ]
    if stored:
        tools.append(
            tool("intent_record", "Record a message", _object(_CONVERSATION, _RECORD_OPTIONS | instance), None)
        )
        tools.append(tool("intent_state", "Show a conversation's state", _object({}, _STATE_OPTIONS | instance), None))
    return tools


def _of(kind: str, description: str = "", **keywords: Any) -> Schema:
    return {"type": kind, **({"description": description} if description else {}), **keywords}


def _object(required: Schema, optional: Schema | None = None) -> Schema:
    return _of("object", properties=required | (optional or {}), required=list(required), additionalProperties=False)


_TEXT = _of("string")
_ANY_OBJECT = _of("object", additionalProperties=True)
_REQUEST_ID = {"requestId": _of("string", "The task's requestId.")}
_MESSAGE = {"input": _of("string", "The user's message, exactly as written: not translated, shortened or corrected.")}
_HOST_OPTIONS = {
    "previous": _of("string", "The requestId of the last accepted turn. Leave it out on the first."),
    "known": _of("string", "The digest of an earlier task whose instructions you still have."),
}
_CONVERSATION = {"conversation": _of("string", 'The name of the conversation, or "new" to get one.')}
_OPTIONS = {
    "fields": {
        "description": 'The names of the business fields to extract, or "all".',
        "anyOf": [_of("array", items=_TEXT), _of("string", enum=["all"])],
    },
    "done": _of("array", "The ids of goals that have been carried out. They leave the state.", items=_TEXT),
    "dismiss": _of("array", "The ids of questions, met preconditions or unread messages to drop.", items=_TEXT),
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
_RECORD_OPTIONS = {
    **_MESSAGE,
    "candidate": _ANY_OBJECT | {"description": "Your reading of the message: kind, goals, constraints, decisions."},
    "revision": _of("integer", "The revision that you last saw. With it, a repeated call counts once."),
    **{key: _OPTIONS[key] for key in ("done", "dismiss", "context", "referenceTime")},
}
_STATE_OPTIONS = {
    "conversation": _of("string", "The name of the conversation."),
    "format": _of("string", enum=["text", "json"]),
    "rules": _of("boolean", "Also say how to write a candidate."),
}
_ACCEPT_INPUT = _object(
    _REQUEST_ID
    | {
        "submissionToken": _of("string", "The task's submissionToken."),
        "candidateText": _of("string", "Your answer to the task: one JSON object, as text."),
    }
)
_CANCEL_INPUT = _object(
    _REQUEST_ID,
    {"reason": _of("string", "refusal: you decline. incomplete: you were cut short.", enum=[*get_args(CancelReason)])},
)


def _instance(names: Collection[str]) -> Schema:
    listed = {"enum": list(names)} if names and json_size(list(names)) <= _MAX_ENUM_BYTES else {}
    return {"instance": _of("string", "Which of the listed instances to use.", **listed)}


def _or_error(success: Schema) -> Schema:
    error = _object(
        {"name": _TEXT, "code": _TEXT, "message": _TEXT, "stage": _TEXT},
        {"details": _ANY_OBJECT, "retryable": _of("boolean")},
    )
    return _of("object", anyOf=[success, _object({"error": error})])


_TASK_OUTPUT = _or_error(
    _object(
        {"kind": _of("string", enum=["model_task"])}
        | dict.fromkeys(["requestId", "submissionToken", "digest"], _TEXT)
        | {"input": _ANY_OBJECT},
        {"conversation": _TEXT, "instructions": _TEXT, "outputSchema": _ANY_OBJECT},
    )
)
_CANCEL_OUTPUT = _or_error(_object({"requestId": _TEXT, "status": _of("string", enum=[*get_args(CancelStatus)])}))


def _result_output() -> Schema:
    result = dict(result_schema())
    # pydantic writes "any value" as an empty schema, which strict clients take for a mistake.
    any_value = {"anyOf": [_of(kind) for kind in ("string", "number", "boolean", "null", "array", "object")]}
    definitions = result.pop("$defs") | {"JsonValue": any_value}
    result["properties"] = result["properties"] | {"conversation": _TEXT}
    return _or_error(result) | {"$defs": definitions}
