"""Finds the values to blame when a rule that names no single field (`not`, `anyOf`, `oneOf`...) cannot be met.

A field that is not given yet can still take whatever the rule needs, so only known values are ever in conflict.
"""

from collections.abc import Mapping
from itertools import combinations

from ..schema.business import Link
from ..schema.formula import Formula, World, fields_of, given, size_of
from .check_budget import CheckBudget
from .search import Search


class Conflicts:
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
