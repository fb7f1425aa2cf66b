"""Holds the values of one container against its schema: each alone, then together, then before its class."""

import re
from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Literal

from pydantic import JsonValue

from ..contract.budgets import CheckBudget
from ..contract.candidate import Proposal
from ..contract.plain import same_json
from ..schema.business import BusinessSchema
from ..schema.formula import ABSENT, fields_of, given, implies
from ..schema.keywords import Steps
from ..schema.validator import Breach, UncheckableError, Validator
from .settle import Claim, Rank, Settlement
from .worlds import Doubt, Threat

_DOUBTS = ("unknown", "invalid")
_WORD = re.compile(r"[a-z0-9]+|[^\W_a-z0-9]")


@dataclass(frozen=True, slots=True)
class Ground:
    """One rule that speaks against a value."""

    broken: Breach | str
    """What the value itself breaks, or the keyword of a rule on several fields."""
    beside: tuple[str, ...] = ()
    """The known fields that make the rule bite."""
    awaited: tuple[str, ...] = ()
    """The unknown fields that decide whether it does."""


@dataclass(frozen=True, slots=True)
class Objection:
    """Why a value is not accepted."""

    kind: Literal["list", "illegal", "incomplete", "unsupported", "dependent", "undetermined"]
    grounds: tuple[Ground, ...] = ()
    missing: tuple[Steps, ...] = ()
    """The required keys that the value lacks, where nothing else makes it illegal."""

    def breach(self, value: JsonValue) -> Breach:
        """The first rule that `value` itself breaks, or else a breach of the whole value that names no rule."""
        breaches = (ground.broken for ground in self.grounds if isinstance(ground.broken, Breach))
        return next(breaches, None) or Breach((), value, "unexplained", None)

    @property
    def awaited(self) -> list[str]:
        return list(dict.fromkeys(field for ground in self.grounds for field in ground.awaited))


class Judgement:
    """`refused` holds the objections to proposed values, and `fallen` those to stored values that would have stayed.

    `wanted` holds what a class's validator says of a field that has no value. It runs on a whole only if that can be
    complete, which a set of facts never is, nor a goal with a draft that this turn leaves open.
    """

    def __init__(
        self,
        schema: BusinessSchema,
        stored: Mapping[str, JsonValue],
        proposals: Mapping[str, Proposal],
        check_budget: CheckBudget,
        *,
        may_be_complete: bool,
    ) -> None:
        self._schema = schema
        self._stored = stored
        self._proposals = proposals
        self._check_budget = check_budget
        check_budget.begin_container()
        self.refused: dict[str, Objection] = {}
        self.fallen: dict[str, Objection] = {}
        self.wanted: dict[str, Objection] = {}
        self._claims: dict[str, Claim] = {}
        self._unsupported: dict[str, Claim] = {}
        for field in stored:
            if field not in proposals or proposals[field].only_appends:
                self._admit_stored(field)
        for proposal in proposals.values():
            if proposal.state is None:
                self._admit_proposed(proposal)
        self._settlement = self._settle_together() if schema.rules else None
        if schema.model:
            unsettled = self.refused or self.fallen or any(each.state in _DOUBTS for each in proposals.values())
            self._ask_class(complete=may_be_complete and not unsettled)

    def requires(self, field: str) -> bool:
        """Whether a field that has no value is required in every possible world."""
        if field in self._schema.required:
            return True
        return self._settlement is not None and field in self._schema.links and self._settlement.worlds.requires(field)

    def alternatives(self, selected: Set[str]) -> list[str]:
        """Selected fields of which a rule needs some, though no one of them is required: an email or a phone."""
        if self._settlement is None:
            return []
        known = self._settlement.known
        world = dict.fromkeys(self._schema.links, ABSENT) | known
        for rule in self._schema.rules:
            self._check_budget.spend(1)
            if rule.kind == "value" or given(implies(rule.condition, rule.demand), world) is not False:
                continue
            # Where a field is required only if another stays unknown, that other is the one to ask for.
            for fields in (fields_of(rule.condition), rule.subjects):
                if lacking := [each for each in self._in_order(fields) if each in selected and each not in known]:
                    return lacking
        return []

    def _admit_stored(self, field: str) -> None:
        outcome = self._alone(field, self._stored[field], Rank.INHERITED)
        if isinstance(outcome, Objection):
            self.fallen[field] = outcome
        elif outcome:
            self._claims[field] = outcome

    def _admit_proposed(self, proposal: Proposal) -> None:
        field = proposal.field
        outcome = self._alone(field, proposal.value, Rank.THIS_TURN if proposal.this_turn else Rank.HISTORY)
        if isinstance(outcome, Objection):
            is_offered = proposal.unconfirmed and outcome.kind == "incomplete"
            self.refused[field] = Objection("unsupported", missing=outcome.missing) if is_offered else outcome
            return
        if proposal.unconfirmed:
            self.refused[field] = Objection("unsupported")
        if outcome:
            (self._unsupported if proposal.unconfirmed else self._claims)[field] = outcome

    def _alone(self, field: str, value: JsonValue, rank: Rank) -> Objection | Claim | None:
        """An objection from the field's own rules, or else a claim if rules between fields concern it."""
        own, link = self._schema.own[field], self._schema.links.get(field)
        try:
            if isinstance(value, list) and self._schema.outline(field).refuses_lists:
                return Objection("list")
            self._check_budget.spend(own.cost(value))
            if breach := own.breach(value, self._check_budget.spend):
                missing = tuple(own.missing(value, self._check_budget.spend) or ())
                return Objection("incomplete" if missing else "illegal", (Ground(breach),), missing)
            if link is None:
                return None
            failed = ABSENT.union(number for number, test in enumerate(link.tests) if not self._passes(test, value))
        except UncheckableError:
            return Objection("undetermined")
        return Claim(failed, rank, fallback=self._claims.get(field))

    def _passes(self, test: Validator, value: JsonValue) -> bool:
        self._check_budget.spend(test.cost(value))
        return test.accepts(value)

    def _settle_together(self) -> Settlement:
        settlement = self._settle(self._claims)
        for fall in settlement.falls:
            inherited = fall.claim.rank == Rank.INHERITED
            value = self._stored[fall.field] if inherited else self._proposals[fall.field].value
            (self.fallen if inherited else self.refused)[fall.field] = self._objection(fall.field, value, fall.doubt)
        for field, claim in self._unsupported.items():
            # It would be no use to offer the user a value that a "yes" could not adopt.
            falls = self._settle({**self._claims, field: claim}).falls
            doubt = next((fall.doubt for fall in falls if fall.claim is claim), None)
            if doubt and doubt.kind == "illegal":
                self.refused[field] = self._objection(field, self._proposals[field].value, doubt)
        return settlement

    def _settle(self, claims: Mapping[str, Claim]) -> Settlement:
        absent = {field for field, proposal in self._proposals.items() if proposal.state == "not_applicable"}
        changed = {field for field in (*self._proposals, *self.fallen) if self._has_changed(field, claims.get(field))}
        return Settlement(self._schema, claims, absent, changed, self._check_budget)

    def _ask_class(self, *, complete: bool) -> None:
        """Run the validators that read several fields, until the values that are left pass them."""
        values = {field: value for field, value in self._stored.items() if field not in self._proposals}
        values |= {field: each.value for field, each in self._proposals.items() if each.state is None}
        values = {field: value for field, value in values.items() if field not in self.refused | self.fallen}
        while failures := self._schema.failures(values, complete=complete):
            field = failures[0].field or self._blamed(failures[0].message, values)
            breach = Breach((), values.get(field), "validator", failures[0].message)
            verdicts = self.wanted if field not in values else self.refused if field in self._proposals else self.fallen
            verdicts[field] = Objection("illegal", (Ground(breach),))
            if field not in values:
                return
            del values[field]
            complete = False

    def _blamed(self, message: str, values: Mapping[str, JsonValue]) -> str:
        """The field to ask about when a class objects to the whole: one that its message names, and the newest."""
        fields = self._schema.fields
        words = f" {' '.join(_WORD.findall(message.lower()))} "
        named = [field for field in fields if f" {' '.join(_WORD.findall(field.lower()))} " in words]
        empty = [field for field in named or fields if field not in values]
        proposed = [field for field in reversed(named or fields) if field in values and field in self._proposals]
        return (*(empty + proposed if named else proposed + empty), *reversed(named or fields), "")[0]

    def _has_changed(self, field: str, claim: Claim | None) -> bool:
        if claim is None or field not in self._stored:
            return True
        return claim.rank != Rank.INHERITED and not same_json(self._stored[field], self._proposals[field].value)

    def _objection(self, field: str, value: JsonValue, doubt: Doubt) -> Objection:
        return Objection(doubt.kind, tuple(self._ground(field, value, threat) for threat in doubt.threats))

    def _ground(self, field: str, value: JsonValue, threat: Threat) -> Ground:
        rule = threat.rule
        awaited = fields_of(threat.when)
        beside = (threat.rivals | fields_of(rule.condition)) - awaited - {field}
        test = self._schema.links[field].tests[rule.test]
        breach = test.breach(value, self._check_budget.spend) if rule.kind == "value" else None
        return Ground(breach or rule.keyword, self._in_order(beside), self._in_order(awaited))

    def _in_order(self, fields: frozenset[str]) -> tuple[str, ...]:
        return tuple(field for field in self._schema.links if field in fields)
