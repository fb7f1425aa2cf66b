"""What a model is sent for a task. All but the user's message is the same on every call, so that it can be cached.

Some providers enforce a schema only if every key is required and typed. They get the candidate's **strict form**.
A candidate already takes a null for a key left out, so little has to change. A value entry becomes one shape
for each kind of edit, so that a null `value` always means the value null. An object can have any keys,
which the strict form cannot say, so it travels as JSON text. Turning a reply back splices that text in and touches
nothing else: a repeated key or a long number reaches the engine as the model wrote it.
"""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import jiter

from ...engine.contract.model import ModelTask
from ...engine.contract.plain import json_text

Schema = dict[str, Any]

# `json_object` is refused unless a message holds the word "JSON".
_SCHEMA_NOTE = "Answer with one JSON object and nothing else. Its JSON Schema:"
STRICT_NOTE = """\
The response format differs from the examples above in three ways.
- Every key must be written. Write null for each key that you would have left out. Never write "", false or [] in \
its place: those are edits.
- An entry of `values` or `facts` has only the key of its one edit, such as `value` or `state`. A null `value` is \
the value null, so write no entry for a field that the user did not speak of.
- In `value`, `add` and `forbids.values`, write an object, or an array that holds objects or arrays, as \
{"jsonText": "<its JSON>"}. \
Example: {"jsonText": "[{\\"sku\\":\\"A1\\",\\"count\\":2}]"}. Write everything else as it is."""

_NULL: Schema = {"type": "null"}
_SCALARS: list[Schema] = [{"type": "string"}, {"type": "number"}, {"type": "boolean"}]
_JSON_TEXT: Schema = {
    "type": "object",
    "properties": {"jsonText": {"type": "string"}},
    "required": ["jsonText"],
    "additionalProperties": False,
}
_ANY_VALUE: list[Schema] = [*_SCALARS, {"type": "array", "items": {"anyOf": [*_SCALARS, _NULL]}}, _JSON_TEXT]
_ANY_REFERENCE = "#/$defs/JsonValue"
# The keys of a value entry that exclude each other.
_EDITS = ("value", "add", "times", "from", "state")
# OpenAI takes 1,000 enum values in all, and limits their total length once one enum has more than 250.
_MAX_ENUM = 250
# Inside a JSON string every quotation mark is escaped, so this cannot match a user's words.
_WRAPPED = re.compile(r'"(\w++)"\s*+:\s*+\{\s*+"jsonText"\s*+:\s*+("(?:[^"\\]|\\.)*+")\s*+\}')


class Prompt(NamedTuple):
    system: str
    user: str
    schema: Schema
    max_tokens: int | None = None


def prompt_for(task: ModelTask, *, strict: bool) -> Prompt:
    schema_text = json_text(task.output_schema)
    # Only a strict provider is sure to show its model the schema. Others enforce it unseen, or not at all.
    if strict:
        return Prompt(f"{task.instructions}\n\n{STRICT_NOTE}", task.input_text, _strict_form_of(schema_text))
    return Prompt(f"{task.instructions}\n\n{_SCHEMA_NOTE}\n{schema_text}", task.input_text, task.output_schema)


@lru_cache(maxsize=64)
def _strict_form_of(schema_text: str) -> Schema:
    return strict_schema(jiter.from_json(schema_text.encode()))


def strict_schema(schema: Schema) -> Schema:
    """A task's output schema in the strict form. A rule that the form cannot state is left to the engine."""
    definitions = {
        name: _one_edit(definition) if name == "ValueEntry" else _strict(definition)
        for name, definition in schema.get("$defs", {}).items()
        if name != "JsonValue"
    }
    return _strict(schema) | ({"$defs": definitions} if definitions else {})


def plain_text(reply: str) -> str:
    """A reply in the strict form, as the text of a plain candidate."""
    return _WRAPPED.sub(_unwrapped, reply)


def _strict(schema: Schema) -> Schema:
    match schema:
        case {"$ref": reference} if reference != _ANY_REFERENCE:
            return {"$ref": reference}
        case {"anyOf": branches} | {"oneOf": branches}:
            return _any_of(*map(_strict, branches))
        case {"enum": members} if all(isinstance(member, str) for member in members):
            return {"type": "string"} | ({"enum": members} if 0 < len(members) <= _MAX_ENUM else {})
        case {"const": str(member)}:
            return {"type": "string", "enum": [member]}
        case {"items": items}:
            return {"type": "array", "items": _strict(items)}
        case {"properties": _}:
            return _closed(_properties(schema))
        case {"type": "object" | "array"}:
            return _JSON_TEXT
        case {"type": str(kind)}:
            return {"type": kind}
        case _:
            return _any_of(*_ANY_VALUE)


def _any_of(*schemas: Schema) -> Schema:
    branches = [branch for schema in schemas for branch in schema.get("anyOf", [schema])]
    return {"anyOf": [branch for index, branch in enumerate(branches) if branch not in branches[:index]]}


def _properties(schema: Schema) -> dict[str, Schema]:
    required = schema.get("required", ())
    parts = {name: _strict(part) for name, part in schema["properties"].items()}
    return {name: part if name in required else _any_of(part, _NULL) for name, part in parts.items()}


def _closed(properties: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _one_edit(entry: Schema) -> Schema:
    """A value entry as one shape for each kind of edit. Only `value` may be null."""
    parts = _properties(entry)
    common = {name: part for name, part in parts.items() if name not in _EDITS}
    edits = {
        name: parts[name] if name == "value" else _strict(entry["properties"][name]) for name in _EDITS if name in parts
    }
    # OpenAI refuses an `anyOf` of objects that begin with the same key, so the edit comes first.
    return {"anyOf": [_closed({name: part} | common) for name, part in edits.items()]}


def _unwrapped(match: re.Match[str]) -> str:
    key, literal = match.groups()
    try:
        text = jiter.from_json(literal.encode())
        jiter.from_json(text.encode())
    except ValueError:
        # No candidate has this key, so the engine rejects the reply, and the violation's path says why.
        return f'"{key} (whose jsonText is not one JSON value)":{literal}'
    return f'"{key}":{text}'
