"""Bounds on the work of one turn. Work is counted and not timed, so the answer is the same on every machine."""

from collections.abc import Iterator

from .errors import ErrorDetails, IntentError, over_limit

MAX_QUOTE_CHECKS = 20_000
_SEARCHED_PER_CHECK = 4096
_STEPS_PER_CHECK = 32


class Budget:
    """The work of checking a candidate's quotes. Every occurrence is tried, and a context can hold a million."""

    def __init__(self) -> None:
        self._left: float = MAX_QUOTE_CHECKS

    def spend(self, checks: float = 1) -> None:
        self._left -= checks
        if self._left < 0:
            message = (
                f"Checking the candidate's quotes is past the fixed limit of {MAX_QUOTE_CHECKS} checks. "
                "Use fewer or more distinctive quotes, or a smaller context."
            )
            details = ErrorDetails(limit="maxQuoteChecks", allowed=MAX_QUOTE_CHECKS, unit="calls")
            raise IntentError("RESOURCE_LIMIT", message, "validation", details)

    def spend_steps(self, steps: int) -> None:
        """For work on a schema, which is counted in smaller units."""
        self.spend(steps / _STEPS_PER_CHECK)

    def search(self, needle: str, text: str) -> Iterator[int]:
        """Every place where `needle` starts in `text`, overlapping ones too."""
        start = 0
        while (found := text.find(needle, start)) >= 0:
            # A long needle is compared, copied and read again at each place.
            self.spend(1 + (found - start) / _SEARCHED_PER_CHECK + len(needle) / 128)
            yield found
            start = found + 1
        self.spend((len(text) - start) / _SEARCHED_PER_CHECK)


_STEPS_PER_WORLD = 1_500
# Lowering the budget of worlds should make values undetermined, not refuse ordinary turns.
_LEAST_CHECKS = 256


class CheckBudget:
    """The work that one turn may spend on checking fields. All its `check_fields` calls share one.

    Each value has its budget of worlds, but hundreds of goals times dozens of rules would still take minutes. One
    container's searches may use a third of the steps, and then leave its values undetermined. Past the whole, the turn
    is refused: to skip the last goals would leave their stale values looking valid.
    """

    def __init__(self, max_checks: int) -> None:
        self.max_checks = max_checks
        self._allowed = max(max_checks, _LEAST_CHECKS) * _STEPS_PER_WORLD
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
