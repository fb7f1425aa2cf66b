"""Decides which values stand, when the fall of one can take others with it.

A value that is not accepted leaves its field unknown, which changes the worlds of the rest. So values fall from the
conditions downwards, and the rest are judged again, until all that remain stand. Where values rule each other out, the
older gives way.
"""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from enum import IntEnum

from ..contract.budgets import CheckBudget
from ..schema.business import BusinessSchema
from ..schema.formula import Failed
from .worlds import Doubt, Worlds


class Rank(IntEnum):
    """The lower gives way. A value from a document in the context never pushes out what the user has settled."""

    HISTORY = 0
    INHERITED = 1
    THIS_TURN = 2


@dataclass(frozen=True, slots=True)
class Claim:
    """A value that meets its field's own rules, and has yet to stand beside the others."""

    failed: Failed
    rank: Rank
    fallback: "Claim | None" = None
    """The list as it was, if this is an append."""


@dataclass(frozen=True, slots=True)
class Fall:
    field: str
    claim: Claim
    doubt: Doubt


class Settlement:
    """`changed` names the fields of which this turn says something new; `absent` those that do not apply."""

    def __init__(
        self,
        schema: BusinessSchema,
        claims: Mapping[str, Claim],
        absent: Set[str],
        changed: Set[str],
        check_budget: CheckBudget,
    ) -> None:
        self._schema = schema
        self._claims = dict(claims)
        self._absent = absent
        self._changed = set(changed)
        self._check_budget = check_budget
        self.falls: list[Fall] = []
        self.worlds = self._worlds_without(())
        while doubts := self._doubts(self._claims, self.worlds):
            for field, doubt in self._first_to_fall(doubts).items():
                self._drop(field, doubt)
            self.worlds = self._worlds_without(())
        self.falls = [self._in_hindsight(fall) for fall in self.falls]

    @property
    def known(self) -> dict[str, Failed]:
        """The class of each value that stands."""
        return {field: claim.failed for field, claim in self._claims.items()}

    def _in_hindsight(self, fall: Fall) -> Fall:
        """A doubt as it looks beside the values that stand, which may rule out what the others left open."""
        if fall.doubt.kind == "illegal" or fall.claim.rank == Rank.INHERITED:
            return fall
        known = {field: claim.failed for field, claim in {**self._claims, fall.field: fall.claim}.items()}
        doubt = Worlds(self._schema, known, self._absent, self._check_budget).doubt(fall.field)
        return Fall(fall.field, fall.claim, doubt or fall.doubt)

    def _drop(self, field: str, doubt: Doubt) -> None:
        claim = self._claims.pop(field)
        self.falls.append(Fall(field, claim, doubt))
        if claim.fallback:
            self._claims[field] = claim.fallback
            self._changed.discard(field)
        else:
            self._changed.add(field)

    def _worlds_without(self, fields: Iterable[str]) -> Worlds:
        self._check_budget.spend(1 + len(self._claims) // 4)
        left_out = set(fields)
        known = {field: claim.failed for field, claim in self._claims.items() if field not in left_out}
        return Worlds(self._schema, known, self._absent, self._check_budget)

    def _doubts(self, fields: Iterable[str], worlds: Worlds) -> dict[str, Doubt]:
        doubts = {field: doubt for field in fields if (doubt := worlds.doubt(field))}
        return {field: doubt for field, doubt in doubts.items() if self._counts(field, doubt)}

    def _counts(self, field: str, doubt: Doubt) -> bool:
        """Whether a doubt brings a value down.

        An inherited value may have been accepted on the strength of a field that was not stored. So one that is only
        possibly illegal stands, unless this turn changed a field that it depends on.
        """
        if doubt.kind == "illegal" or self._claims[field].rank != Rank.INHERITED:
            return True
        return not self._changed.isdisjoint(self._hangs_on(doubt, lambda each: each not in self._claims))

    def _hangs_on(self, doubt: Doubt, passes_on: Callable[[str], bool]) -> set[str]:
        """The fields that the threatening rules read, and so on through the rules on each field that `passes_on`."""
        found: set[str] = set()
        rules = [threat.rule for threat in doubt.threats]
        while rules:
            self._check_budget.spend(1)
            for field in rules.pop().fields - found:
                found.add(field)
                if passes_on(field):
                    rules.extend(self._schema.links[field].rules)
        return found

    def _first_to_fall(self, doubts: dict[str, Doubt]) -> dict[str, Doubt]:
        """Those whose doubt does not rest on another value that may itself fall."""
        if len(doubts) == 1:
            return doubts
        above = {
            field: self._hangs_on(doubt, lambda each, field=field: each != field).intersection(doubts) - {field}
            for field, doubt in doubts.items()
        }
        if independent := {field: doubt for field, doubt in doubts.items() if not above[field]}:
            return independent
        topmost = [field for field in doubts if all(field in above[other] for other in above[field])]
        circle = {field: doubts[field] for field in topmost} or doubts
        return self._illegal_alone(circle) or self._giving_way(circle, [])

    def _illegal_alone(self, circle: dict[str, Doubt]) -> dict[str, Doubt]:
        doubts = {field: self._worlds_without(circle.keys() - {field}).doubt(field) for field in circle}
        return {field: doubt for field, doubt in doubts.items() if doubt and doubt.kind == "illegal"}

    def _giving_way(self, circle: dict[str, Doubt], gone: list[str]) -> dict[str, Doubt]:
        """The lowest in rank, unless their going would not save the others: then they are not lost for nothing."""
        lowest = min(self._claims[field].rank for field in circle)
        yielding = {field: doubt for field, doubt in circle.items() if self._claims[field].rank == lowest}
        gone = [*gone, *yielding]
        unsaved = self._doubts([field for field in circle if field not in yielding], self._worlds_without(gone))
        return self._giving_way(unsaved, gone) if unsaved else yielding
