"""Turns a pydantic model class into a JSON Schema, or refuses it if a rule would be lost on the way.

Only the JSON Schema is checked, shown to the model and recorded. A rule that lives in Python would be skipped.
"""

from typing import Any

from pydantic import BaseModel, PydanticUndefinedAnnotation, PydanticUserError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, JsonSchemaWarningKind
from pydantic_core import core_schema

from .dialect import DRAFT_2020, unsupported
from .keywords import Node

_FUNCTIONS = ("function-before", "function-after", "function-wrap", "function-plain")
_MOMENTS = ("date", "time", "datetime", "timedelta")
_MOMENT_RULES = ("gt", "ge", "lt", "le", "now_op")


class _LostRuleError(Exception):
    """The text names a rule that JSON Schema cannot state."""


class _Faithful(GenerateJsonSchema):
    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        if schema["type"] in _FUNCTIONS and not _is_stated(schema):
            raise _LostRuleError(f"a validator function{_named(schema['function']['function'])}")
        if schema["type"] in _MOMENTS and any(rule in schema for rule in _MOMENT_RULES):
            raise _LostRuleError("a bound on a date or time")
        return super().generate_inner(schema)

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> JsonSchemaValue:
        """A number only: pydantic also admits a string, which no bound would apply to."""
        written = next(each for each in super().decimal_schema(schema)["anyOf"] if each["type"] == "number")
        places, digits = schema.get("decimal_places"), schema.get("max_digits")
        if places is None:
            if digits is not None:
                raise _LostRuleError("max_digits without decimal_places")
            return written
        size: Node = {"multipleOf": float(f"1e-{places}")}
        if digits is not None:
            size |= {"exclusiveMinimum": -(10 ** (digits - places)), "exclusiveMaximum": 10 ** (digits - places)}
        return written | {"allOf": [size]}

    def emit_warning(self, kind: JsonSchemaWarningKind, detail: str) -> None:
        """Pydantic warns of defaults that it cannot write, and a default never fills a value here."""


def _named(function: object) -> str:
    name = getattr(function, "__qualname__", None)
    return f" ({name.rpartition('<locals>.')[2]})" if name else ""


def _is_stated(schema: Any) -> bool:
    """Whether a function is pydantic's own, behind a type or constraint that it also writes into the JSON Schema."""
    function = schema["function"]["function"]
    function = getattr(function, "func", function)
    module: str = getattr(function, "__module__", None) or ""
    # The functions of that module wrap the caller's `Predicate`.
    return module.startswith("pydantic.") and not module.endswith("_known_annotated_metadata")


def model_document(model: type[BaseModel], root: str) -> Node:
    try:
        return {"$schema": DRAFT_2020} | model.model_json_schema(schema_generator=_Faithful)
    except _LostRuleError as lost:
        advice = "use a rule that it can, such as a pattern or a numeric bound, or check this one after parsing"
        raise unsupported(root, f"has {lost}, which JSON Schema cannot express; {advice}") from None
    except (PydanticUserError, PydanticUndefinedAnnotation) as error:
        raise unsupported(root, f"has no JSON Schema: {error.message.splitlines()[0].rstrip('.')}") from None
