"""The strict form of the candidate, for providers that enforce a schema only if every key is required and typed.

A candidate already takes a null for a key left out, so little has to change. A value entry becomes three shapes,
with `value`, `add` or `state`, so that a null `value` always means the value null. An object can have any keys,
which the strict form cannot say, so it travels as JSON text. Turning a reply back splices that text in and touches
nothing else: a repeated key or a long number reaches the engine as the model wrote it.
"""

import re
from typing import Any

import jiter

Schema = dict[str, Any]

STRICT_NOTE = """\
The response format differs from the examples above in three ways.
- Every key must be written. Write null for each key that you would have left out. Never write "", false or [] in \
its place: those are edits.
- An entry of `values` or `facts` has only one of `value`, `add` and `state`. A null `value` is the value null, so \
write no entry for a field that the user did not speak of.
- In `value` and `add`, write an object, or an array that holds objects or arrays, as {"jsonText": "<its JSON>"}. \
Example: {"jsonText": "[{\\"sku\\":\\"A1\\",\\"count\\":2}]"}. Write everything else as it is."""

_NULL: Schema = {"type": "null"}
_SCALARS: list[Schema] = [{"type": "string"}, {"type": "number"}, {"type": "boolean"}]
# Inside a JSON string every quotation mark is escaped, so this cannot match a user's words.
_WRAPPED = re.compile(r'"(value|add)"\s*+:\s*+\{\s*+"jsonText"\s*+:\s*+("(?:[^"\\]|\\.)*+")\s*+\}')


def strict_schema(schema: Schema) -> Schema:
    """`schema`, which is the candidate's, in the strict form."""
    definitions = dict(schema["$defs"])
    entry = definitions.pop("ValueEntry")
    del definitions["JsonValue"]
    strict = {name: _strict(definition) for name, definition in definitions.items()}
    return _strict(schema) | {"$defs": strict | {"ValueEntry": _value_entry(entry)}}


def plain_text(reply: str) -> str:
    """A reply in the strict form, as the text of a plain candidate."""
    return _WRAPPED.sub(_unwrapped, reply)


def _strict(schema: Schema) -> Schema:
    if "enum" in schema:
        return {"type": "string", "enum": schema["enum"]}
    if "items" in schema:
        return {"type": "array", "items": _strict(schema["items"])}
    if "properties" in schema:
        return _closed(_properties(schema))
    return schema


def _properties(schema: Schema) -> dict[str, Schema]:
    required = schema.get("required", ())
    parts = {name: _strict(part) for name, part in schema["properties"].items()}
    return {name: part if name in required else {"anyOf": [part, _NULL]} for name, part in parts.items()}


def _closed(properties: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _value_entry(entry: Schema) -> Schema:
    flat_array = {"type": "array", "items": {"anyOf": [*_SCALARS, _NULL]}}
    anything = [*_SCALARS, flat_array, _closed({"jsonText": {"type": "string"}})]
    edits = {
        "value": {"anyOf": [*anything, _NULL]},
        "add": {"anyOf": anything},
        "state": _strict(entry["properties"]["state"]),
    }
    common = {name: part for name, part in _properties(entry).items() if name not in edits}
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
