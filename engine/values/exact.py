"""Numbers that lose no digit, in arithmetic or on their way through a client.

A JSON number stands for its decimal text, never for the float nearest to that. JavaScript reads every number as a
float and so rounds an integer past 2^53. Such an integer is therefore sent to clients as a string of its digits, and a
string of that kind is read back as the integer wherever the schema wants a number and takes no string.
"""

import re
import sys
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from pydantic import JsonValue
from pydantic_core import to_json

from ..contract.request import Request
from ..contract.snapshot import Goal
from ..contract.sources import Place
from ..contract.wire import JsonObject
from ..schema.business import BusinessSchema

_MAX_SAFE_INTEGER = 2**53
_LONG_INTEGER = re.compile(r"-?[1-9][0-9]{15,3999}")
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"000000000")

SchemasOf = Callable[[Goal | None], list[BusinessSchema]]
"""The schemas that declare a goal's fields and labels, or, for None, the facts."""


def exact(number: float) -> Fraction:
    """A number as its JSON text has it: 0.1 is a tenth, and not the float nearest to that."""
    return Fraction(number) if isinstance(number, int) else Fraction(repr(number))


def json_number(number: Fraction) -> int | float | None:
    """The JSON number that is exactly `number`. None if every one would round it, as for a third."""
    if abs(number) > sys.float_info.max:
        return None
    if number.denominator == 1:
        return number.numerator
    return float(number) if exact(float(number)) == number else None


def integers_as_digits(value: Any) -> Any:
    """`value` with each integer that JavaScript would round written as a string. It is copied only if it has one."""
    return _as_digits(value) if _has_long_digits(value) else value


def _has_long_digits(value: object) -> bool:
    """Every reply is searched, and a regular expression would take twenty times as long."""
    return b"0" * 16 in to_json(value).translate(_DIGITS_AS_ZEROS)


def _as_digits(value: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {key: _as_digits(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_digits(item) for item in value]
    return str(value) if isinstance(value, int) and abs(value) > _MAX_SAFE_INTEGER else value


def digits_as_integers(value: JsonValue, place: Place, schema: BusinessSchema) -> JsonValue:
    """Undo `integers_as_digits` in a value that stands at `place`, whose first step is the field."""
    if isinstance(value, dict):
        return {key: digits_as_integers(item, (*place, key), schema) for key, item in value.items()}
    if isinstance(value, list):
        return [digits_as_integers(item, (*place, index), schema) for index, item in enumerate(value)]
    if isinstance(value, str) and _LONG_INTEGER.fullmatch(value) and abs(int(value)) > _MAX_SAFE_INTEGER:
        rules = schema.subschemas(place)
        types = types_of(rules)
        is_listed = any(int(value) in members_of(rule) for rule in rules)
        if "string" not in types and (is_listed or not types.isdisjoint(("integer", "number"))):
            return int(value)
    return value


def types_of(rules: list[JsonObject]) -> set[str]:
    """Every type that one of the rules names."""
    named = (rule["type"] for rule in rules if "type" in rule)
    return {str(name) for each in named for name in (each if isinstance(each, list) else [each])}


def members_of(rule: JsonObject) -> list[JsonValue]:
    """The values that a rule lists in `const` or `enum`."""
    members = [rule["const"]] if "const" in rule else rule.get("enum")
    return members if isinstance(members, list) else []


def with_integers(request: Request, schemas_of: SchemasOf) -> Request:
    """A request with the long integers of its baseline's values and drafts, and of its facts, read back."""
    update: dict[str, object] = {}
    if request.baseline and _has_long_digits(request.baseline.intents):
        goals = [_goal_with_integers(goal, schemas_of) for goal in request.baseline.intents]
        update["baseline"] = request.baseline.model_copy(update={"intents": goals})
    if request.context and request.previous_facts:
        update["context"] = request.context | {"previousFacts": _read_back(request.previous_facts, schemas_of(None))}
    return request.model_copy(update=update) if update else request


def _goal_with_integers(goal: Goal, schemas_of: SchemasOf) -> Goal:
    schemas = schemas_of(goal)
    update: dict[str, object] = {
        "inputs": _read_back(goal.inputs, schemas),
        "extensions": _read_back(goal.extensions, schemas),
        "children": [_goal_with_integers(child, schemas_of) for child in goal.children],
    }
    if goal.drafts:
        update["drafts"] = [
            draft.model_copy(
                update={
                    key: _read_back({draft.field: getattr(draft, key)}, schemas)[draft.field]
                    for key in draft.model_fields_set & {"before", "proposed"}
                }
            )
            for draft in goal.drafts
        ]
    return goal.model_copy(update=update)


def _read_back(values: JsonObject, schemas: list[BusinessSchema]) -> JsonObject:
    def read(field: str, value: JsonValue) -> JsonValue:
        schema = next((each for each in schemas if field in each.fields), None)
        return digits_as_integers(value, (field,), schema) if schema else value

    return {field: read(field, value) for field, value in values.items()}
