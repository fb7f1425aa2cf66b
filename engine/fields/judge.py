"""Holds the values of one container against its schema: first each alone, then all together."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from pydantic import JsonValue

from ..contract.plain import same_json
from ..contract.proposal import Proposal
from ..schema.business import BusinessSchema
from ..schema.formula import ABSENT, fields_of
from ..schema.validator import Breach, UncheckableError, Validator
from .check_budget import CheckBudget
from .settle import Claim, Rank, Settlement
from .worlds import Doubt, Threat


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

    kind: Literal["list", "illegal", "unsupported", "dependent", "undetermined"]
    grounds: tuple[Ground, ...] = ()


class Judgement:
    """`refused` holds the objections to proposed values, and `fallen` those to stored values that would have stayed."""

    def __init__(
        self,
        schema: BusinessSchema,
        stored: Mapping[str, JsonValue],
        proposals: Mapping[str, Proposal],
        check_budget: CheckBudget,
    ) -> None:
        self._schema = schema
        self._stored = stored
        self._proposals = proposals
        self._check_budget = check_budget
        check_budget.begin_container()
        self.refused: dict[str, Objection] = {}
        self.fallen: dict[str, Objection] = {}
        self._claims: dict[str, Claim] = {}
        self._unsupported: dict[str, Claim] = {}
        for field in stored:
            if field not in proposals or proposals[field].only_appends:
                self._admit_stored(field)
        for proposal in proposals.values():
            if proposal.state is None:
                self._admit_proposed(proposal)
        self._settlement = self._settle_together() if schema.rules else None

    def requires(self, field: str) -> bool:
        """Whether a field that has no value is required in every possible world."""
        if field in self._schema.required:
            return True
        return self._settlement is not None and field in self._schema.links and self._settlement.worlds.requires(field)

    def _admit_stored(self, field: str) -> None:
        outcome = self._alone(field, self._stored[field], Rank.INHERITED)
        if isinstance(outcome, Objection):
            self.fallen[field] = outcome
        elif outcome:
            self._claims[field] = outcome

    def _admit_proposed(self, proposal: Proposal) -> None:
        field = proposal.field
        outcome = self._alone(field, proposal.value, Rank.THIS_TURN if proposal.this_turn else Rank.HISTORY)
        if not proposal.supported:
            self.refused[field] = Objection("unsupported")
        if isinstance(outcome, Objection):
            self.refused[field] = outcome
        elif outcome:
            (self._claims if proposal.supported else self._unsupported)[field] = outcome

    def _alone(self, field: str, value: JsonValue, rank: Rank) -> Objection | Claim | None:
        """An objection from the field's own rules, or else a claim if rules between fields concern it."""
        own, link = self._schema.own[field], self._schema.links.get(field)
        try:
            if isinstance(value, list) and self._schema.outline(field).refuses_lists:
                return Objection("list")
            self._check_budget.spend(own.cost(value))
            if breach := own.breach(value, self._check_budget.spend):
                return Objection("illegal", (Ground(breach),))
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
