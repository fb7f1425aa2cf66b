"""Judges known values against every way in which the unknown fields may turn out.

A world gives each unknown field a legal value or leaves it absent. It is possible if it breaks no rule that an unknown
field would be blamed for: the user could not take the conversation there. A value is legal in a world if no rule that
constrains it is broken there.
"""

from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from typing import Literal

from ..caching import cached_property
from ..contract.budgets import CheckBudget
from ..schema.business import BusinessSchema
from ..schema.formula import ABSENT, Formula, World, any_of, fields_of, given, has, implies, negation, size_of
from ..schema.rules import Rule
from .search import Conflicts, Search, TooManyWorldsError


@dataclass(frozen=True, slots=True)
class Threat:
    """A rule that a known value breaks in the worlds where `when` holds."""

    rule: Rule
    when: Formula
    rivals: frozenset[str] = frozenset()
    """All the known values that a joint rule sets against each other."""
    proven: bool = True


@dataclass(frozen=True, slots=True)
class Doubt:
    """Why a value is not legal in every world."""

    kind: Literal["illegal", "dependent", "undetermined"]
    threats: list[Threat]


@dataclass(slots=True)
class _Region:
    """What a possible world asks of some unknown fields that rules tie together, and one such world."""

    demands: list[Formula] = field(default_factory=list[Formula])
    example: World | None = None


class Worlds:
    def __init__(self, schema: BusinessSchema, known: World, absent: Set[str], check_budget: CheckBudget) -> None:
        self._schema = schema
        self._known = known
        self._settled = {**dict.fromkeys(absent, ABSENT), **known}
        self._check_budget = check_budget
        # Absence is left out, because a missing field is never the fault of another.
        self._conflicts = Conflicts(schema.links, known, check_budget)
        self._joint: dict[Rule, Threat | None] = {}
        self._regions: dict[str, _Region] = {}

    def doubt(self, name: str) -> Doubt | None:
        """None if a known value is legal in every world."""
        rules = self._schema.links[name].rules
        self._check_budget.spend(len(rules))
        threats = [threat for rule in rules if (threat := self._threat(rule, name))]
        if certain := [threat for threat in threats if threat.when is True and threat.proven]:
            return Doubt("illegal", certain[:1])
        if not threats:
            return None
        broken = any_of([threat.when for threat in threats])
        possible = self._demands_on(fields_of(broken))
        search = Search(self._schema.links, self._check_budget)
        try:
            if search.find([broken, *possible]) is None:
                return None
            if not all(threat.proven for threat in threats):
                return Doubt("undetermined", threats)
            return Doubt("illegal" if search.find([negation(broken), *possible]) is None else "dependent", threats)
        except TooManyWorldsError:
            return Doubt("undetermined", threats)

    def requires(self, name: str) -> bool:
        """Whether an unknown field is shown to have a value in every world."""
        rules = self._schema.links[name].rules
        demanded = any_of([self._left(rule.condition) for rule in rules if rule.kind == "required"])
        if demanded is True:
            return True
        example = self._region(name).example
        if example is not None and not example.get(name):
            return False
        without = [negation(has(name)), negation(demanded), *self._demands_on({name} | fields_of(demanded))]
        try:
            return Search(self._schema.links, self._check_budget).find(without) is None
        except TooManyWorldsError:
            return False

    def _left(self, formula: Formula) -> Formula:
        self._check_budget.spend(size_of(formula))
        return given(formula, self._settled)

    def _threat(self, rule: Rule, name: str) -> Threat | None:
        if rule.kind == "joint":
            threat = self._joint_threat(rule)
            return threat if threat and name in threat.rivals else None
        if self._left(rule.demand) is True or (when := self._left(rule.condition)) is False:
            return None
        return Threat(rule, when)

    def _joint_threat(self, rule: Rule) -> Threat | None:
        if rule not in self._joint:
            when = self._left(rule.condition)
            try:
                rivals = None if when is False else self._conflicts.among(rule.demand)
                self._joint[rule] = Threat(rule, when, rivals) if rivals else None
            except TooManyWorldsError:
                self._joint[rule] = Threat(rule, when, rule.subjects.intersection(self._known), proven=False)
        return self._joint[rule]

    @cached_property
    def _demands(self) -> dict[str, list[tuple[Rule, Formula]]]:
        """What is left of each rule that an unknown field would be blamed for, under every field that it reads."""
        demands: dict[str, list[tuple[Rule, Formula]]] = {}
        self._check_budget.spend(len(self._schema.rules))
        for rule in self._schema.rules:
            if rule.subjects <= self._settled.keys() or (when := self._left(rule.condition)) is False:
                continue
            demand = self._left(rule.demand)
            if rule.kind == "joint" and not self._can_be_met(demand):
                continue
            left = implies(when, demand)
            for name in fields_of(left):
                demands.setdefault(name, []).append((rule, left))
        return demands

    def _can_be_met(self, demand: Formula) -> bool:
        try:
            return Search(self._schema.links, self._check_budget).find([demand]) is not None
        except TooManyWorldsError:
            return False

    def _demands_on(self, names: Iterable[str]) -> list[Formula]:
        regions = {id(region): region for region in map(self._region, sorted(names))}
        return [demand for region in regions.values() for demand in region.demands]

    def _region(self, name: str) -> _Region:
        if name in self._regions:
            return self._regions[name]
        region = _Region()
        rules: dict[Rule, Formula] = {}
        waiting = [name]
        while waiting:
            self._regions[each := waiting.pop()] = region
            for rule, left in self._demands.get(each, ()):
                if rule not in rules:
                    rules[rule] = left
                    waiting.extend(sorted(fields_of(left) - self._regions.keys()))
        region.demands = list(rules.values())
        try:
            region.example = Search(self._schema.links, self._check_budget).find(region.demands)
        except TooManyWorldsError:
            region.example = None
        if region.example is None:
            # With no world at all, anything would be legal in every one. Leaving all absent meets the value rules.
            region.demands = [left for rule, left in rules.items() if rule.kind == "value"]
        return region
