"""Takes the root of a schema apart into small rules, each of which says whom it constrains and when.

A validator says only that an object is wrong. To blame `discount` and not `isVip`, the condition of a rule has to be
kept apart from its demand.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ..contract.errors import IntentError
from ..contract.plain import json_text
from .dialect import invalid, unsupported
from .formula import ANY_VALUE, Fails, Formula, all_of, any_of, between, fields_of, has, implies, negation, size_of
from .keywords import Node, Schema, with_references
from .subschemas import member_schemas, picks_by_name, unconditional
from .validator import Validator

MAX_RULE_SIZE = 20_000
MAX_NAME_CHECKS = 100_000


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """Whenever `condition` holds, `demand` must."""

    kind: Literal["value", "required", "joint"]
    """A demand on one field's value, for one field's presence, or on several fields together."""
    keyword: str
    condition: Formula
    demand: Formula
    test: int = ANY_VALUE
    """The number of the test that a value rule holds its field to."""

    @property
    def subjects(self) -> frozenset[str]:
        """The fields that it constrains."""
        return fields_of(self.demand)

    @property
    def fields(self) -> frozenset[str]:
        return fields_of(self.condition) | fields_of(self.demand)


def declared_fields(root: Schema) -> list[str]:
    """The names in the `properties` that apply whatever the values are."""
    return list(dict.fromkeys(name for node in unconditional(root) for name in node.get("properties", ())))


class RuleReader:
    """Reads the rules of one schema. Those on a single field that always apply become that field's `own`."""

    def __init__(self, root: Schema, path: str, problems: list[IntentError]) -> None:
        self._path = path
        self._problems = problems
        self._size = 0
        self._names_checked = 0
        self._numbers: dict[tuple[str, str], int] = {}
        self.own: dict[str, list[Schema]] = {field: [] for field in declared_fields(root)}
        self.tests: dict[str, list[Schema]] = {field: [False] for field in self.own}
        self.rules: list[Rule] = []
        for rule in self._read(root, True, top=True):
            if rule.condition is True and rule.demand is False:
                problems.append(invalid(path, 'admits no object; it should have "type": "object" and `properties`'))
            if rule.condition is not False and rule.demand is not True:
                # `then: false` constrains no field, so it forbids its condition.
                forbids = rule.demand is False
                self.rules.append(Rule("joint", "not", True, negation(rule.condition)) if forbids else rule)

    def _read(self, schema: Schema, condition: Formula, *, top: bool = False) -> Iterator[Rule]:
        """`top` is true of the root and its `allOf`, which always apply."""
        if schema is False:
            yield Rule("joint", "false", condition, False)
        if isinstance(schema, bool):
            return
        self._check_support(schema)
        for field, test in self._member_tests(schema):
            if top:
                self.own[field].append(test)
            elif test not in (True, {}):
                number = self._number(field, test)
                yield self._counted(Rule("value", "properties", condition, negation(Fails(field, number)), number))
        for field in schema.get("required", ()):
            rule = Rule("required", "required", condition, has(self._declared(field)))
            yield rule if top else self._counted(rule)
        for keyword, demand in self._joint_demands(schema):
            yield self._counted(Rule("joint", keyword, condition, demand))
        for part in schema.get("allOf", ()):
            yield from self._read(part, condition, top=top)
        for when, branch in self._branches(schema):
            yield from self._read(branch, all_of([condition, when]))

    def _member_tests(self, node: Node) -> Iterator[tuple[str, Schema]]:
        """The fields are a closed set, so the keywords that pick members by name come down to tests on fields."""
        if picks_by_name(node) or "propertyNames" in node:
            self._names_checked += len(self.own) * (1 + len(node.get("patternProperties", ())))
            if self._names_checked > MAX_NAME_CHECKS:
                raise unsupported(self._path, f"needs over {MAX_NAME_CHECKS} checks of its fields' names; split it")
        for field in self.own if picks_by_name(node) else node.get("properties", ()):
            yield from ((field, test) for test in member_schemas(node, field))
        if "propertyNames" in node:
            names = Validator(node["propertyNames"])
            yield from ((field, False) for field in self.own if not names.accepts(field))

    def _joint_demands(self, node: Node) -> Iterator[tuple[str, Formula]]:
        types = node.get("type", "object")
        if "object" not in ([types] if isinstance(types, str) else types):
            yield "type", False
        if "not" in node:
            yield "not", negation(self._formula(node["not"]))
        if "anyOf" in node:
            yield "anyOf", any_of([self._formula(each) for each in node["anyOf"]])
        if "oneOf" in node:
            yield "oneOf", between(1, 1, [self._formula(each) for each in node["oneOf"]])
        if "minProperties" in node:
            yield "minProperties", between(int(node["minProperties"]), len(self.own), map(has, self.own))
        if "maxProperties" in node:
            yield "maxProperties", between(0, int(node["maxProperties"]), map(has, self.own))

    def _branches(self, node: Node) -> Iterator[tuple[Formula, Schema]]:
        if "if" in node:
            when = self._formula(node["if"])
            yield when, node.get("then", True)
            yield negation(when), node.get("else", True)
        for field, needed in node.get("dependentRequired", {}).items():
            yield has(self._declared(field)), {"required": needed}
        for field, branch in node.get("dependentSchemas", {}).items():
            yield has(self._declared(field)), branch

    def _formula(self, schema: Schema) -> Formula:
        return all_of([implies(rule.condition, rule.demand) for rule in self._read(schema, True)])

    def _number(self, field: str, test: Schema) -> int:
        tests = self.tests[field]
        number = self._numbers.setdefault((field, json_text(with_references(test))), len(tests))
        if number == len(tests):
            tests.append(test)
        return number

    def _counted(self, rule: Rule) -> Rule:
        self._size += size_of(rule.condition) + size_of(rule.demand)
        if self._size > MAX_RULE_SIZE:
            raise unsupported(self._path, f"has over {MAX_RULE_SIZE} parts in its rules between fields; split it")
        return rule

    def _declared(self, field: str) -> str:
        if field not in self.own:
            cause = f"has a rule about {field[:80]!r}, which is not a field; add it to the top-level `properties`"
            self._problems.append(unsupported(self._path, cause))
            self.own[field], self.tests[field] = [], [False]
        return field

    def _check_support(self, node: Node) -> None:
        for field in node.get("properties", ()):
            self._declared(field)
        if "const" in node or "enum" in node:
            self._problems.append(unsupported(self._path, "has const or enum for the whole object; put it on fields"))
        # Where every field is declared, nothing is left for it to apply to.
        if "unevaluatedProperties" in node and len(declared_fields(node)) < len(self.own):
            cause = "has unevaluatedProperties on a part that declares only some fields; use additionalProperties"
            self._problems.append(unsupported(self._path, cause))
