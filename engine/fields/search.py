"""Looks for a world in which some formulas all hold, and for the values to blame where there is none.

Listing every world would double the work with each unknown field. The search starts from the world in which all are
absent, and gives a value only to a field that some formula is waiting for.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from ..contract.budgets import CheckBudget
from ..schema.business import Link
from ..schema.formula import Count, Failed, Formula, Open, World, fields_of, given, size_of

_State = tuple[list[Open], dict[str, Failed]]
"""What is still to be met, and the classes chosen so far."""


class TooManyWorldsError(Exception):
    """The question could not be answered within `maxValidationChecks` worlds."""


class Search:
    """The searches that answer one question. They share one budget of worlds."""

    def __init__(self, links: Mapping[str, Link], check_budget: CheckBudget) -> None:
        self._links = links
        self._check_budget = check_budget
        self._worlds_left = check_budget.max_checks

    def find(self, formulas: Sequence[Formula]) -> dict[str, Failed] | None:
        """A world, in which the fields left out are absent, or None if there is none."""
        if False in formulas:
            self._count_world()
            return None
        start: _State = ([each for each in formulas if not isinstance(each, bool)], {})
        # A stack of its own, since a schema may have more fields than Python has frames.
        choices: list[Iterator[_State]] = [iter([start])]
        while choices:
            if (state := next(choices[-1], None)) is None:
                choices.pop()
                continue
            pending, world = state
            self._check_budget.spend(1 + len(pending) // 8)
            unmet = [each for each in pending if not each.holds_if_absent]
            if not unmet:
                self._count_world()
                return world
            choices.append(self._choices(min(unmet, key=lambda each: len(each.fields)), pending, world))
        return None

    def _choices(self, unmet: Open, pending: list[Open], world: dict[str, Failed]) -> Iterator[_State]:
        """The ways to go on: each class of one field that `unmet` waits for, unless a formula rules it out."""
        field = _awaited(unmet)
        touched = [unmet, *(each for each in pending if field in each.fields and each is not unmet)]
        untouched = [each for each in pending if field not in each.fields]
        dead_end = True
        for failed in self._links[field].classes:
            if (rest := self._narrowed(touched, {field: failed})) is not None:
                dead_end = False
                yield rest + untouched, {**world, field: failed}
        if dead_end:
            self._count_world()

    def _narrowed(self, formulas: list[Open], choice: dict[str, Failed]) -> list[Open] | None:
        if not self._check_budget.may_search:
            raise TooManyWorldsError
        rest: list[Open] = []
        for formula in formulas:
            self._check_budget.spend(formula.size)
            if (left := given(formula, choice)) is False:
                return None
            if left is not True:
                rest.append(left)
        return rest

    def _count_world(self) -> None:
        self._worlds_left -= 1
        if self._worlds_left < 0:
            raise TooManyWorldsError


def _awaited(formula: Open) -> str:
    """A field that has to be given if the formula is to come out otherwise than with all of them absent."""
    while isinstance(formula, Count):
        needs_fewer = formula.low > 0 if formula.holds_if_absent else formula.holding_if_absent > formula.high
        formula = next(part for part in formula.parts if part.holds_if_absent == needs_fewer)
    return formula.field


class Conflicts:
    """Finds the values to blame when a rule that names no single field (`not`, `anyOf`, `oneOf`...) cannot be met.

    A field that is not given yet can still take whatever the rule needs, so only known values are ever in conflict.
    """

    def __init__(self, links: Mapping[str, Link], known: World, check_budget: CheckBudget) -> None:
        self._links = links
        self._known = known
        self._check_budget = check_budget

    def among(self, demand: Formula) -> frozenset[str] | None:
        """The members of the smallest sets of known values that rule a demand out, or None if it can be met.

        Raises `TooManyWorldsError`.
        """
        suspects = fields_of(demand).intersection(self._known)
        if self._can_hold(demand, suspects):
            return None
        core = frozenset(field for field in suspects if self._can_hold(demand, suspects - {field}))
        tried = 0
        for size in range(0 if core else 1, len(suspects - core)):
            groups: list[frozenset[str]] = []
            for extra in combinations(suspects - core, size):
                if (tried := tried + 1) > self._check_budget.max_checks:
                    return suspects
                groups.append(core.union(extra))
            if conflicts := [group for group in groups if not self._can_hold(demand, group)]:
                return core.union(*conflicts)
        return suspects

    def _can_hold(self, demand: Formula, kept: frozenset[str]) -> bool:
        self._check_budget.spend(size_of(demand))
        left = given(demand, {field: self._known[field] for field in kept})
        return left if isinstance(left, bool) else Search(self._links, self._check_budget).find([left]) is not None
