"""A bound on the work of checking one candidate's quotes.

Every occurrence of a quote is tried, and a context can hold a million. Work is counted and not timed, so a candidate
gets the same answer on every machine.
"""

from collections.abc import Iterator

from ..contract.errors import ErrorDetails, IntentError

MAX_QUOTE_CHECKS = 20_000
_SEARCHED_PER_CHECK = 4096
_STEPS_PER_CHECK = 32


class Budget:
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
