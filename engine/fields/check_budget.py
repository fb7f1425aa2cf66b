"""The work that one turn may spend on checking fields, counted in steps so that the outcome never hangs on the clock.

Each value has its budget of worlds, but hundreds of goals times dozens of rules would still take minutes. One
container's searches may use a third of the steps, and then leave its values undetermined. Past the whole, the turn is
refused: to skip the last goals would leave their stale values looking valid.
"""

from ..contract.errors import over_limit

_STEPS_PER_CHECK = 1_500
# Lowering the budget of worlds should make values undetermined, not refuse ordinary turns.
_LEAST_CHECKS = 256


class CheckBudget:
    """Share one between all the `check_fields` calls of a turn."""

    def __init__(self, max_checks: int) -> None:
        self.max_checks = max_checks
        self._allowed = max(max_checks, _LEAST_CHECKS) * _STEPS_PER_CHECK
        self._spent = 0
        self._container_began = 0

    def begin_container(self) -> None:
        self._container_began = self._spent

    @property
    def may_search(self) -> bool:
        return self._spent - self._container_began < self._allowed // 3

    def spend(self, steps: int) -> None:
        self._spent += steps
        if self._spent > self._allowed:
            what = "The work of checking this turn's fields"
            raise over_limit(what, "maxValidationChecks", self.max_checks, None, None, "validation")
