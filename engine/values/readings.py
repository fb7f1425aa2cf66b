"""Which scalars a quote must spell, and which are the model's reading of it.

No text can be compared with `rail` for 高铁, or with `true` for "I'm a VIP". The schema says where that is so.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

from pydantic import JsonValue

from ..contract.plain import same_json
from ..contract.pointers import Place
from ..contract.wire import JsonObject
from ..quotes.budget import Budget
from ..quotes.folding import fold
from ..schema.business import BusinessSchema
from ..schema.subschemas import inside

_DATE = r"\d{4}-\d\d-\d\d"
_TIME = r"\d\d:\d\d[\d:.+\-Zz]*"
# A field may take a date or any other text. The other text is no date, and must be spelled.
_SHAPES = {"date": _DATE, "date-time": f"{_DATE}[Tt ]{_TIME}", "time": _TIME, "duration": r"P[\dYMWDTHS.,]+"}


class Claim(NamedTuple):
    """A scalar that needs more than that its quote exists."""

    needs: Literal["spelling", "year"]
    place: Place
    """Where it is, with the field first."""
    value: str | int | float


def claims_in(value: JsonValue, place: Place, schema: BusinessSchema, budget: Budget) -> list[Claim]:
    """The claims of a `value` that is to stand at `place`."""
    if not _may_claim(value) or _is_derived([schema.document]):
        return []
    rules = schema.subschemas(place[:1])
    for step in place[1:]:
        if _is_derived(rules):
            return []
        rules = inside(rules, step, budget.spend_steps)
    budget.spend_steps(len(rules))
    return list(_claims(value, place, rules, budget))


def _claims(value: JsonValue, place: Place, rules: list[JsonObject], budget: Budget) -> Iterator[Claim]:
    budget.spend(len(place) / 4)
    if _is_derived(rules) or any(_lists(rule, value, budget) for rule in rules):
        return
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            if _may_claim(item):
                yield from _claims(item, (*place, step), inside(rules, step, budget.spend_steps), budget)
    elif not isinstance(value, str):
        yield Claim("spelling", place, cast(float, value))
    elif any(_is_time(rule, value) for rule in rules):
        if re.match(_DATE, value):
            yield Claim("year", place, value)
    elif fold(value):
        yield Claim("spelling", place, value)


def _may_claim(value: JsonValue) -> bool:
    return value is not None and not isinstance(value, bool)


def _is_derived(rules: list[JsonObject]) -> bool:
    return any(rule.get("x-derived") is True for rule in rules)


def _is_time(rule: JsonObject, value: str) -> bool:
    shape = _SHAPES.get(str(rule.get("format")))
    return shape is not None and re.fullmatch(shape, value) is not None


def _lists(rule: JsonObject, value: JsonValue, budget: Budget) -> bool:
    members = [rule["const"]] if "const" in rule else cast(list[JsonValue], rule.get("enum", []))
    budget.spend(len(members) / 1024)
    return value in members and any(same_json(member, value) for member in members if member == value)
