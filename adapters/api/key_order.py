"""The candidate's schema, with its keys in the order that the instructions' examples have.

llama.cpp, Ollama and vLLM turn a schema into a grammar that takes keys in one order only, in llama.cpp the required
ones first. A model copies the examples, so if they had `value` before `quote` and the schema the reverse, it could
never write its quote.
"""

from itertools import takewhile

from .strict import Schema

_FIRST_KEYS = {
    "ValueEntry": ("field", "at", "value", "add", "state", "quote"),
    "ConstraintEntry": ("id", "kind", "quote"),
    "DecisionEntry": ("op", "id", "quote"),
}


def ordered_schema(schema: Schema) -> Schema:
    ordered = {name: _ordered(schema["$defs"][name], keys) for name, keys in _FIRST_KEYS.items()}
    return schema | {"$defs": schema["$defs"] | ordered}


def _ordered(entry: Schema, first_keys: tuple[str, ...]) -> Schema:
    properties: Schema = dict.fromkeys(first_keys) | entry["properties"]
    # A required key would jump ahead of an optional one. The engine asks for it all the same.
    required = list(takewhile(lambda key: key in entry.get("required", ()), properties))
    return entry | {"properties": properties, "required": required}
