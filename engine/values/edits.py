"""Part edits: `at`, `add` and `times` change a stored value without retyping the rest, which the model could get wrong.

Every place is resolved against the stored value before any edit is applied, so their order never matters.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from pydantic import JsonValue

from ..contract.candidate import ValueEntry
from ..contract.errors import Rule
from ..contract.sources import Place, pointer_steps
from ..schema.business import BusinessSchema
from .exact import digits_as_integers, exact, json_number


class EditError(Exception):
    """An entry that cannot be applied. `key` is the entry's key that is at fault."""

    def __init__(self, rule: Rule, key: str, hint: str) -> None:
        super().__init__(hint)
        self.rule: Rule = rule
        self.key, self.hint = key, hint


class ValueEdit(NamedTuple):
    operation: Literal["set", "sum", "product", "append", "remove"]
    place: Place
    """The field, then the steps into its stored value. For an append, the place of the list."""
    value: JsonValue
    """What the place becomes, or the item to append."""
    length: int = 0
    """Of the stored list that is appended to."""


def resolve(entry: ValueEntry, stored: Mapping[str, JsonValue], schema: BusinessSchema) -> ValueEdit:
    place, exists, current = _locate(entry, stored)
    if entry.add is not None:
        return _addition(digits_as_integers(entry.add, place, schema), place, current, schema)
    if entry.times is not None:
        if isinstance(current, bool) or not isinstance(current, int | float):
            raise EditError("REFERENCE_NOT_FOUND", "times", "No number is stored to multiply. Give the `value` itself.")
        return ValueEdit("product", place, _number(exact(current) * exact(entry.times), "times"))
    if entry.state is None:
        return ValueEdit("set", place, digits_as_integers(entry.value, place, schema))
    if entry.at and entry.state != "removed":
        raise EditError("STRUCTURE", "at", "Only the state removed applies to a part. Use that, or leave `at` out.")
    if entry.at and not exists:
        raise EditError("REFERENCE_NOT_FOUND", "at", "The stored value has no such part to remove.")
    return ValueEdit("remove", place, None)


def _locate(entry: ValueEntry, stored: Mapping[str, JsonValue]) -> tuple[Place, bool, JsonValue]:
    """The entry's place, whether anything is there, and what."""
    place: Place = (entry.field,)
    exists, current = entry.field in stored, stored.get(entry.field)
    if entry.at and (not entry.at.startswith("/") or re.search("~(?![01])", entry.at)):
        raise EditError("STRUCTURE", "at", "`at` is a JSON Pointer into the stored value, such as /0/quantity.")
    for step in pointer_steps(entry.at or ""):
        if isinstance(current, dict):
            place, exists, current = (*place, step), step in current, current.get(step)
        elif isinstance(current, list) and re.fullmatch("0|[1-9][0-9]{0,8}", step) and int(step) < len(current):
            place, current = (*place, int(step)), current[int(step)]
        else:
            hint = (
                "The stored value has no such part. Indexes start at 0. Append with `add`, or give the whole `value`."
            )
            raise EditError("REFERENCE_NOT_FOUND", "at", hint)
    return place, exists, current


def _addition(added: JsonValue, place: Place, current: JsonValue, schema: BusinessSchema) -> ValueEdit:
    if isinstance(added, int | float) and not isinstance(added, bool):
        if isinstance(current, int | float) and not isinstance(current, bool):
            return ValueEdit("sum", place, _number(exact(current) + exact(added), "add"))
        if current is None and not _holds_list(schema, place):
            raise EditError("REFERENCE_NOT_FOUND", "add", "No number is stored to add to. Give the `value` itself.")
    if current is None or isinstance(current, list):
        length = len(current or ())
        return ValueEdit("append", place, digits_as_integers(added, (*place, length), schema), length)
    hint = "`add` needs a stored list to append to, or a stored number and a number. Give the whole `value`."
    raise EditError("REFERENCE_NOT_FOUND", "add", hint)


def _holds_list(schema: BusinessSchema, place: Place) -> bool:
    return any("array" in str(rule.get("type")) or "items" in rule for rule in schema.subschemas(place))


def _number(result: Fraction, key: str) -> float:
    if (number := json_number(result)) is None:
        raise EditError("STRUCTURE", key, "No JSON number holds the result exactly. Give the `value` itself.")
    return number


def clashes(edits: Sequence[ValueEdit]) -> set[int]:
    """The indexes of the edits whose place another one sets, or sets a part of. Appends get in nobody's way."""
    setters: dict[Place, int] = {}
    for index, edit in enumerate(edits):
        if edit.operation != "append":
            setters.setdefault(edit.place, index)
    return {
        max(index, other)
        for index, edit in enumerate(edits)
        for depth in range(1, len(edit.place) + 1)
        if (other := setters.get(edit.place[:depth], index)) != index
    }


def apply(value: JsonValue, edits: Sequence[ValueEdit], depth: int = 1) -> JsonValue:
    """`value` after edits that do not clash, `depth` steps along their places. Only what changes is copied."""
    below: defaultdict[str | int, list[ValueEdit]] = defaultdict(list)
    appended: list[JsonValue] = []
    for edit in edits:
        if len(edit.place) > depth:
            below[edit.place[depth]].append(edit)
        elif edit.operation == "append":
            appended.append(edit.value)
        else:
            return edit.value
    parts: Any = value.copy() if isinstance(value, dict | list) else []
    # From a list's end, so that a deletion moves no index that is still to come.
    for step, inner in sorted(below.items(), reverse=True) if isinstance(value, list) else below.items():
        if inner[0].operation == "remove" and len(inner[0].place) == depth + 1:
            del parts[step]
        else:
            parts[step] = apply(parts.get(step) if isinstance(value, dict) else parts[step], inner, depth + 1)
    return parts + appended if appended else parts
