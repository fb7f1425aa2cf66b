"""What most tests of the engine share: two schemas, a clock that stands still, and one turn in one call."""

import pytest

from intent_runtime import Intent, IntentError

ORDER = {"type": "object", "properties": {"orderId": {"type": "string", "pattern": "^[0-9]+$"}}}
DISCOUNT = {
    "type": "object",
    "properties": {"orderId": {"type": "string"}, "isVip": {"type": "boolean"}, "discount": {"type": "number"}},
    "if": {"properties": {"isVip": {"const": True}}, "required": ["isVip"]},
    "then": {"properties": {"discount": {"maximum": 20}}},
    "else": {"properties": {"discount": {"maximum": 10}}},
}
STATEMENT = {"kind": "statement"}


class Clock:
    def __init__(self):
        self.now = 1000.0

    def __call__(self):
        return self.now


def goal(text, **keys):
    return {"quote": text, "goal": text, **keys}


def request_for(text, **keys):
    return {"kind": "request", "goals": [goal(text, **keys)]}


def value(field, given, quote=None):
    return {"field": field, "value": given, "quote": quote or str(given)}


def turn(message, candidate, after=None, intent=None, **options):
    """The result of one handoff, on top of the result `after`."""
    baseline = {"baseline": after.effective} if after else {}
    return (intent or Intent()).prepare(message, **baseline, **options).accept(candidate)


def error_of(function, *arguments, **options):
    with pytest.raises(IntentError) as caught:
        function(*arguments, **options)
    return caught.value


def violations_of(*arguments, **options):
    return {(each.rule, each.path) for each in error_of(turn, *arguments, **options).violations}
