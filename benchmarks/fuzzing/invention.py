"""Schemas, and turns that fit a state, made from nothing. They reach what damage to the cases seldom does."""

from collections.abc import Callable
from random import Random
from typing import Any

from intent_runtime import Snapshot

from .damage import number

FIELDS = ["a", "b", "c/~"]
MESSAGE = "Alpha beta gamma 0 1 2 15"
CONTEXT = {"document": "delta 7"}
_WORDS = ["alpha", "beta", "gamma"]
_VALUES = [0, 1, 2, 15, 7, "ALPHA", "beta", "delta", True, None, [], [1, 2], ["beta"], {"a": 1}, {"b": [2]}]
_TYPES = ["number", "integer", "string", "boolean", "null", "array", "object"]
_PATTERNS = ["^a", "^[A-Z]+$", "(?=a)", "(a+)+\\1b", "\\p{L}", "[", "a{99999}"]


def schema(random: Random) -> dict[str, Any]:
    return {**_rules(random, 3, whole=True), "properties": {name: _rules(random, 2) for name in FIELDS}}


def _rules(random: Random, depth: int, *, whole: bool = False) -> dict[str, Any]:
    """A few keywords: on the `whole` set of fields, or on one value."""
    pick = random.choice

    def same() -> dict[str, Any]:
        return _rules(random, depth - 1, whole=whole)

    def part() -> dict[str, Any] | bool:
        return _rules(random, depth - 1) if random.random() < 0.9 else pick([True, False])

    makers: list[Callable[[], dict[str, Any]]] = [
        lambda: {"required": [pick(FIELDS)]},
        lambda: {"properties": {pick(FIELDS): part()}},
        lambda: {pick(["allOf", "anyOf", "oneOf"]): [same(), same()]},
        lambda: {"not": same()},
        lambda: {"if": same(), "then": same(), "else": same()},
        lambda: {"dependentSchemas": {pick(FIELDS): same()}},
        lambda: {"dependentRequired": {pick(FIELDS): [pick(FIELDS)]}},
        lambda: {pick(["minProperties", "maxProperties"]): pick([0, 1, 2.0, 2**64])},
        lambda: {pick(["additionalProperties", "unevaluatedProperties", "propertyNames"]): part()},
        lambda: {"patternProperties": {pick(_PATTERNS): part()}},
    ]
    on_value: list[Callable[[], dict[str, Any]]] = [
        lambda: {"type": pick([pick(_TYPES), random.sample(_TYPES, 3)])},
        lambda: pick([{"enum": random.sample(_VALUES, 4)}, {"const": pick([*_VALUES, number(random)])}]),
        lambda: {pick(["minimum", "exclusiveMaximum", "multipleOf"]): pick([1, 2, 10, number(random)])},
        lambda: {pick(["minLength", "maxLength", "minItems", "maxItems", "maxContains"]): pick([0, 1, 4.0, 2**64])},
        lambda: pick([{"pattern": pick(_PATTERNS)}, {"format": pick(["date", "email", "regex"])}]),
        lambda: pick([{pick(["items", "contains", "unevaluatedItems"]): part()}, {"prefixItems": [part()]}]),
        lambda: pick([{"uniqueItems": True}, {"x-derived": True}, {"$ref": "#/properties/a"}]),
    ]
    chosen = random.sample(makers if whole else makers + on_value * 3, random.randint(1, 2) if depth > 0 else 0)
    return {keyword: held for make in chosen for keyword, held in make().items()}


def candidate(random: Random, state: Snapshot | None) -> dict[str, Any]:
    """A candidate for `MESSAGE` and `CONTEXT` that is often valid."""
    pick = random.choice

    def some(items: Any, share: float = 0.15) -> list[Any]:
        return [each for each in items if random.random() < share]

    def quoted(**keys: Any) -> dict[str, Any]:
        return {"quote": pick([*_WORDS * 9, "delta"]), **keys}

    def rules(owner: Any) -> list[dict[str, Any]]:
        old = [quoted(id=each.id, text=pick(_WORDS)) for each in some(owner.constraints if owner else ())]
        return old + [quoted(kind=kind) for kind in some(["prohibition", "prohibition", "preference"])]

    def values(share: float) -> list[dict[str, Any]]:
        return [{"field": field, **_value(random)} for field in some(FIELDS, share)]

    old = {goal.id: goal for goal in state.walk()} if state else {}
    new = some(["new1", "new2"], 0.2 if old else 0.9)
    goals = [*old, *new]
    others = [each.id for at in (state, *old.values()) for each in at.constraints] if state else []
    others += [each.id for each in state.relations] if state else []
    questions = [f"q{n + 1}" for n in range(len(state.unresolved) if state else 0)]
    pairs = [random.sample(goals, 2) for _ in some(range(3), 0.3) if len(goals) > 1]
    return {
        "kind": pick(["mixed", "answer"]),
        "goals": [
            quoted(id=each, goal=f"{pick(_WORDS)}{random.random()}", constraints=rules(old.get(each)))
            | {"values": values(0.5), "parent": pick([*some(other for other in goals if other != each), None])}
            for each in [*some(old, 0.5), *new]
        ],
        "constraints": rules(state),
        "facts": values(0.2),
        "relations": [quoted(kind=pick(["before", "depends_on"]), to=end) | {"from": start} for start, end in pairs],
        "decisions": [
            *(
                quoted(op=pick(["withdraw", "reject", "confirm"]), id=each)
                for each in some([*old, *others, None], 0.07)
            ),
            *(quoted(op="resolve", id=each) for each in some(questions, 0.5)),
        ],
        "issues": [
            {"code": code, "message": pick(_WORDS), "goal": pick([*goals, None]), "options": ["beta"], "guess": "x"}
            for code in some(["AMBIGUOUS_REFERENCE", "CONTEXT_CONFLICT"])
        ],
    }


def _value(random: Random) -> dict[str, Any]:
    given = random.choice(_VALUES)
    quote = str(given) if given in (7, "delta") else random.choice([MESSAGE] * 5 + _WORDS)
    state = random.choice(["unknown", "not_applicable", "removed", "invalid"])
    edit = random.choice([{"value": given}] * 10 + [{"add": given}, {"state": state}, {"state": state}])
    return {"quote": quote, "at": random.choice([None] * 30 + ["/0", "/a"]), **edit}
