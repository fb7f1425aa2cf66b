"""On small random schemas, every status equals what listing all the worlds gives."""

from collections import Counter
from contextlib import suppress
from itertools import combinations
from random import Random

from brute_force import KINDS, NoWorldError, Oracle
from field_turns import compiled, outcomes, said, turn

FIELDS = "abcd"
STATUS = {
    "always": "present",
    "sometimes": "unknown FIELD_DEPENDENCY_MISSING",
    "never": "invalid FIELD_VALUE_INVALID",
}
INVALIDATED = "invalidated FIELD_INVALIDATED"
BOUNDS = [{keyword: limit} for keyword in ("minimum", "maximum", "exclusiveMaximum") for limit in (1, 3)]
TESTS = {
    "boolean": [{"const": True}, {"const": False}],
    "enum": [{"const": "x"}, {"enum": ["x", "y"]}, {"not": {"const": "y"}}],
    "integer": [*BOUNDS, {"const": 3}, {"anyOf": [{"maximum": 1}, {"minimum": 3}]}],
    "number": [{"type": "integer"}, {"exclusiveMaximum": 3}, {"const": 3}],
    "string": [{"const": "x"}, {"enum": ["x", "y"]}, {"maxLength": 1}, {"minLength": 3}],
}
SEEDS = 300


class Case:
    """A random schema. In a `layered` one, each rule's condition reads only fields before those that it constrains."""

    def __init__(self, seed, *, layered=False):
        self.random = random = Random(seed)
        self.kinds = {field: random.choice(["boolean", "enum", *KINDS]) for field in FIELDS}
        rules = {"allOf": [self.layer() if layered else self.rule(FIELDS, 2) for _ in range(random.randint(1, 4))]}
        rules["required"] = [field for field in FIELDS if random.random() < 0.1]
        fields = {"properties": {field: KINDS[kind][0] for field, kind in self.kinds.items()}}
        behind_ref = {"$defs": {"root": fields | rules}, "$ref": "#/$defs/root"}
        in_draft_7 = fields | with_draft_7_dependencies(rules)
        self.schema = compiled(random.choice([fields | rules, behind_ref, in_draft_7]))
        self.absent = {field for field in FIELDS if random.random() < 0.08}
        self.oracle = Oracle(rules, self.kinds, self.absent)

    def tests(self, fields, *, required):
        chosen = self.random.sample(fields, min(len(fields), self.random.choice([1, 1, 2])))
        return {
            "properties": {field: self.random.choice(TESTS[self.kinds[field]]) for field in chosen},
            "required": [field for field in chosen if self.random.random() < required],
        }

    def condition(self, fields):
        one, other = self.tests(fields, required=0.8), self.tests(fields, required=0.8)
        present = {"required": [self.random.choice(fields)]}
        return self.random.choice([one, one, one, present, {"not": one}, {"oneOf": [one, other]}])

    def layer(self):
        cut = self.random.randint(1, len(FIELDS) - 1)
        branches = {branch: self.tests(FIELDS[cut:], required=0.15) for branch in ("then", "else")}
        if self.random.random() < 0.5:
            del branches["else"]
        return {"if": self.condition(FIELDS[:cut]), **branches}

    def rule(self, fields, depth):
        def demand():
            nested = depth > 1 and self.random.random() < 0.25
            return self.rule(fields, depth - 1) if nested else self.tests(fields, required=0.2)

        def branches():
            return [self.tests(fields, required=0.6) for _ in range(self.random.randint(2, 3))]

        one, other = self.random.sample(fields, 2)
        return self.random.choice(
            [
                lambda: {"if": self.condition(fields), "then": demand()},
                lambda: {"if": self.condition(fields), "then": demand(), "else": demand()},
                lambda: {"dependentSchemas": {one: demand()}},
                lambda: {"dependentRequired": {one: [other]}},
                lambda: {"not": self.tests(fields, required=1)},
                lambda: {"not": {"required": [one, other]}},
                lambda: {"anyOf": branches()},
                lambda: {"oneOf": branches()},
                lambda: {self.random.choice(["minProperties", "maxProperties"]): self.random.randint(1, 3)},
            ]
        )()

    def values(self, share):
        return {
            field: self.random.choice(self.oracle.domains[field])
            for field in FIELDS
            if field not in self.absent and self.random.random() < share
        }

    def turn(self, given, stored=None):
        return turn(self.schema, given | dict.fromkeys(self.absent, said(state="not_applicable")), stored)

    def expect_gaps(self, found, kept):
        for field in FIELDS:
            if found[field].startswith("not_provided"):
                assert found[field].endswith("MISSING") == self.oracle.requires(field, kept)


def with_draft_7_dependencies(rules):
    renamed = {"dependentSchemas": "dependencies", "dependentRequired": "dependencies"}
    return rules | {"allOf": [{renamed.get(key, key): held for key, held in each.items()} for each in rules["allOf"]]}


def run(check, **options):
    """Checks every seed, and returns how often each outcome was compared."""
    seen = Counter()
    for seed in range(SEEDS):
        try:
            with suppress(NoWorldError):
                seen.update(check(Case(seed, **options)))
        except AssertionError as error:
            raise AssertionError(f"seed {seed}") from error
    return seen


def check_one_value(case):
    field = case.random.choice([field for field in FIELDS if field not in case.absent] or "a")
    given = {} if case.absent >= set(FIELDS) else {field: case.random.choice(case.oracle.domains[field])}
    check = case.turn(given)
    found = outcomes(check)
    assert [found[field] for field in given] == [STATUS[case.oracle.verdict(field, given)] for field in given]
    case.expect_gaps(found, check.values)
    return found.values()


def test_one_value_under_any_rules():
    seen = run(check_one_value)
    assert min(seen[each] for each in (*STATUS.values(), "not_provided FIELD_REQUIRED_MISSING")) >= 5


def check_cascade(case):
    stored = case.turn(case.values(0.9)).values
    given = case.values(0.35)
    known, expected = stored | given, {}
    # A value that was legal in every world can stop being so only through a field that its rules hang on.
    while failing := [field for field in sorted(known) if case.oracle.verdict(field, known) != "always"]:
        field = failing[0]
        expected[field] = STATUS[case.oracle.verdict(field, known)] if field in given else INVALIDATED
        del known[field]
    check = case.turn(given, stored)
    found = outcomes(check)
    assert check.values == known
    assert {field: found[field] for field in (*known, *expected)} == dict.fromkeys(known, "present") | expected
    case.expect_gaps(found, known)
    return found.values()


def test_values_fall_down_a_chain_of_conditions():
    seen = run(check_cascade, layered=True)
    assert min(seen[each] for each in (*STATUS.values(), INVALIDATED)) >= 5


def check_any_turn(case):
    stored = case.turn(case.values(0.7)).values
    given = case.values(0.5)
    check = case.turn(given, stored)
    found, kept, offered = outcomes(check), check.values, stored | given
    for field in kept:
        assert (found[field], case.oracle.verdict(field, kept)) == ("present", "always")
    lost = offered.keys() - kept.keys()
    for field in lost:
        # Values that rule each other out fall together, but this turn's never fall to an inherited one.
        rivals = [each for each in lost - {field} if each in given or field not in given]
        groups = [group for size in range(len(rivals) + 1) for group in combinations(rivals, size)]
        verdicts = {case.oracle.verdict(field, kept | {each: offered[each] for each in (field, *g)}) for g in groups}
        assert found[field] in {STATUS[each] if field in given else INVALIDATED for each in verdicts - {"always"}}
    case.expect_gaps(found, kept)
    return found.values()


def test_what_stays_is_legal_in_every_world_and_what_goes_is_not():
    seen = run(check_any_turn)
    assert min(seen[each] for each in (*STATUS.values(), INVALIDATED)) >= 5
