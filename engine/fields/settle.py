"""Decides which values stand, when the fall of one can take others with it.

A value that is not accepted leaves its field unknown, which changes the worlds of the rest. So values fall from the
conditions downwards, and the rest are judged again, until all that remain stand. Where values rule each other out, the
older gives way.
"""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from enum import IntEnum

from ..schema.business import BusinessSchema
from ..schema.formula import Failed
from .effort import Effort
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
    rank: Rank
    doubt: Doubt


class Settlement:
    """`changed` names the fields of which this turn says something new; `absent` those that do not apply."""

    def __init__(
        self, schema: BusinessSchema, claims: Mapping[str, Claim], absent: Set[str], changed: Set[str], effort: Effort
    ) -> None:
        self._schema = schema
        self._claims = dict(claims)
        self._absent = absent
        self._changed = set(changed)
        self._effort = effort
        self.falls: list[Fall] = []
        self.worlds = self._worlds_without(())
        while doubts := self._doubts(self._claims, self.worlds):
            for field in self._first_to_fall(doubts):
                self._drop(field, doubts[field])
            self.worlds = self._worlds_without(())

    def _drop(self, field: str, doubt: Doubt) -> None:
        claim = self._claims.pop(field)
        self.falls.append(Fall(field, claim.rank, doubt))
        if claim.fallback:
            self._claims[field] = claim.fallback
            self._changed.discard(field)
        else:
            self._changed.add(field)

    def _worlds_without(self, fields: Iterable[str]) -> Worlds:
        self._effort.spend(1 + len(self._claims) // 4)
        left_out = set(fields)
        known = {field: claim.failed for field, claim in self._claims.items() if field not in left_out}
        return Worlds(self._schema, known, self._absent, self._effort)

    def _doubts(self, fields: Iterable[str], worlds: Worlds) -> dict[str, Doubt]:
        doubts = {field: doubt for field in fields if (doubt := worlds.doubt(field))}
        return {field: doubt for field, doubt in doubts.items() if self._counts(field, doubt)}

    def _counts(self, field: str, doubt: Doubt) -> bool:
        """An inherited value was once accepted, perhaps on a fact that was not stored. Only news can unsettle it."""
        if doubt.kind == "illegal" or self._claims[field].rank != Rank.INHERITED:
            return True
        return not self._changed.isdisjoint(self._hangs_on(doubt, lambda each: each not in self._claims))

    def _hangs_on(self, doubt: Doubt, passes_on: Callable[[str], bool]) -> set[str]:
        """The fields that the threatening rules read, and so on through the rules on each field that `passes_on`."""
        found: set[str] = set()
        rules = [threat.rule for threat in doubt.threats]
        while rules:
            self._effort.spend(1)
            for field in rules.pop().fields - found:
                found.add(field)
                if passes_on(field):
                    rules.extend(self._schema.links[field].rules)
        return found

    def _first_to_fall(self, doubts: dict[str, Doubt]) -> list[str]:
        """Those whose doubt does not rest on another value that may itself fall."""
        if len(doubts) == 1:
            return list(doubts)
        above = {
            field: self._hangs_on(doubt, lambda each, field=field: each != field).intersection(doubts) - {field}
            for field, doubt in doubts.items()
        }
        if independent := [field for field in doubts if not above[field]]:
            return independent
        circle = [field for field in doubts if all(field in above[other] for other in above[field])] or list(doubts)
        return [field for field in circle if self._illegal_alone(field, circle)] or self._giving_way(circle, [])

    def _illegal_alone(self, field: str, circle: list[str]) -> bool:
        doubt = self._worlds_without(each for each in circle if each != field).doubt(field)
        return doubt is not None and doubt.kind == "illegal"

    def _giving_way(self, circle: list[str], gone: list[str]) -> list[str]:
        """The lowest in rank, unless their going would not save the others: then they are not lost for nothing."""
        lowest = min(self._claims[field].rank for field in circle)
        yielding = [field for field in circle if self._claims[field].rank == lowest]
        others = [field for field in circle if field not in yielding]
        unsaved = self._doubts(others, self._worlds_without([*gone, *yielding]))
        return self._giving_way(list(unsaved), [*gone, *yielding]) if unsaved else yielding
