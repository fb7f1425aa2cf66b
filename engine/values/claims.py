"""What each scalar of a value needs of its quote. The schema says which reader applies.

No text can be compared with `true` for "I'm a VIP", or with anything under `x-derived`. Those are the model's reading,
and need only that the quote exists.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from pydantic import JsonValue

from ..contract.budgets import Budget
from ..contract.plain import same_json
from ..contract.sources import Place
from ..contract.wire import JsonObject
from ..quotes.folding import fold
from ..schema.business import BusinessSchema
from ..schema.subschemas import inside
from .exact import members_of

Scalar = str | int | float

_CLOCK = r"(?P<clock>\d\d?:\d\d)(?P<seconds>:\d\d(?:\.\d+)?)?(?P<offset>[Zz]|[+-]\d\d:?\d\d)?"
_COUNT = r"(?:(\d{{1,12}}(?:[.,]\d{{1,9}})?){})?".format
SHAPES = {
    "date": r"(?a)\d{4}-\d\d-\d\d",
    "date-time": rf"(?a)(?P<date>\d{{4}}-\d\d-\d\d)[Tt ]{_CLOCK}",
    "time": f"(?a){_CLOCK}",
    "duration": f"(?a)P(?=.){''.join(map(_COUNT, 'YMWD'))}(?:T(?=.){''.join(map(_COUNT, 'HMS'))})?",
    "decimal": r"(?a)[+-]?(?:\d{1,400}\.?\d{0,400}|\.\d{1,400})(?:[eE][+-]?\d{1,3})?",
}
"""A field may take one of these formats or any other text. The other text must be spelled like any string."""


class Claim(NamedTuple):
    """A scalar that needs more than that its quote exists."""

    kind: Literal["string", "number", "member", "date", "date-time", "time", "duration", "factor"]
    place: Place
    value: Scalar
    rules: list[JsonObject]
    """The subschemas that may apply to it."""

    def setting(self, keyword: str) -> JsonValue:
        return next((rule[keyword] for rule in self.rules if keyword in rule), None)

    def has_format(self, name: str) -> bool:
        return any(rule.get("format") == name for rule in self.rules)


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
    if value is None or _is_derived(rules):
        return
    is_listed = any(_lists(rule, value, budget) for rule in rules)
    if isinstance(value, dict | list):
        for step, item in () if is_listed else value.items() if isinstance(value, dict) else enumerate(value):
            if _may_claim(item):
                yield from _claims(item, (*place, step), inside(rules, step, budget.spend_steps), budget)
    elif is_listed:
        yield Claim("member", place, value, rules)
    elif not isinstance(value, str):
        yield Claim("number", place, value, rules)
    elif fold(value):
        claim = Claim("string", place, value, rules)
        shaped = (name for name, shape in SHAPES.items() if claim.has_format(name) and re.fullmatch(shape, value))
        name = next(shaped, "string")
        yield claim._replace(kind="number" if name == "decimal" else name)


def _may_claim(value: JsonValue) -> bool:
    return value is not None and not isinstance(value, bool)


def _is_derived(rules: list[JsonObject]) -> bool:
    return any(rule.get("x-derived") is True for rule in rules)


def _lists(rule: JsonObject, value: JsonValue, budget: Budget) -> bool:
    members = members_of(rule)
    budget.spend(len(members) / 1024)
    return value in members and any(same_json(member, value) for member in members if member == value)
