"""The work that one turn may spend on checking fields, counted in steps so that the outcome never hangs on the clock.

Each rule has its own budget of worlds, but hundreds of goals times dozens of rules would still take minutes.
"""

from ..contract.errors import over_limit

_STEPS_PER_CHECK = 2_000
# Lowering the worlds per rule should make values undetermined, not refuse ordinary turns.
_LEAST_STEPS = 512_000


class Effort:
    """Share one between all the `check_fields` calls of a turn."""

    def __init__(self, max_checks: int) -> None:
        self.max_checks = max_checks
        self._left = max(max_checks * _STEPS_PER_CHECK, _LEAST_STEPS)

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            what = "The work of checking this turn's fields"
            raise over_limit(what, "maxValidationChecks", self.max_checks, None, None, "validation")
