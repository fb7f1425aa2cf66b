"""A text cut once into whole tokens, amounts and times. Only a whole one supports a value.

A line is cut when a quote first touches it, and each reader runs when it is first asked, so a plain string never loads
a calendar and a large context costs only the lines that are quoted.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from ..caching import cached_property
from ..contract.budgets import Budget
from ..quotes.edges import pattern
from .amounts import read_amounts
from .corrections import is_taken_back
from .languages import Language
from .lines import Amount, Line
from .spoken import Run, read_runs
from .tokens import Span

if TYPE_CHECKING:
    from .time_marks import Mark
    from .time_symbols import Symbol

_BREAK = "\n\r\v\f\x85\u2028\u2029"
# A long line is read in pieces that end with a sentence. One that has no such end is parted at a space.
_LINE = pattern(
    rf"[^{_BREAK}]{{1,256}}+(?:[^{_BREAK}]{{0,70000}}?(?:[。！？；]|[!?;] |[a-z]{{5}}\. (?=[A-Z])|\","
    rf"|(?=[{_BREAK}])|\Z)"
    rf"|[^{_BREAK}]{{70000}}\S*+)"
)
_CHARACTERS_PER_CHECK = 16


class Cut:
    """One line, with what the readers find in it."""

    def __init__(self, text: str, start: int, end: int, language: Language) -> None:
        self.text, self.offset = text, start
        self.line = Line(text[start:end], language)

    @cached_property
    def _numbers(self) -> list[Amount]:
        return read_amounts(self.line)

    @cached_property
    def runs(self) -> list[Run]:
        """Those that are no piece of an amount, as the digits after "three point" are."""
        runs = read_runs(self.line)
        inside = _insides(self.line, [each[:2] for each in self._numbers]) if runs else b""
        return [run for run in runs if not (inside[run.start] or inside[run.end])]

    @cached_property
    def amounts(self) -> list[Amount]:
        """The digits of a telephone number or of a dictated code are one amount, not several."""
        runs = [run for run in self.runs if run.is_one]
        if not runs:
            return self._numbers
        inside = _insides(self.line, [run[:2] for run in runs])
        joined = [
            Amount(run.start, run.end, Fraction(run.joined)) for run in runs if re.fullmatch(r"[1-9]\d*", run.joined)
        ]
        apart = [each for each in self._numbers if not (inside[each.start] or inside[each.end])]
        return sorted(apart + joined, key=lambda each: each.start)

    @cached_property
    def inside(self) -> bytearray:
        """For each place in the line, whether it is inside a token, an amount or a run that is one thing."""
        inside = _insides(self.line, [(each.start - each.sign, each.end) for each in self._numbers])
        for each in self._numbers:
            # Where a number has two readings, the edges of either will do.
            inside[each.start - each.sign] = inside[each.end] = 0
        for start, end in (*self.line.tokens, *(run[:2] for run in self.runs if run.is_one)):
            inside[start + 1 : end] = b"\1" * (end - start - 1)
        return inside

    @cached_property
    def symbols(self) -> "list[Symbol]":
        from .time_symbols import read_symbols

        return read_symbols(self.line, self.amounts)

    @cached_property
    def marks(self) -> "list[Mark]":
        from .time_marks import read_marks
        from .time_ranges import settle_ranges

        return settle_ranges(read_marks(self.symbols), self.symbols, self.line)


def _insides(line: Line, spans: list[Span]) -> bytearray:
    inside = bytearray(len(line.plain) + 1)
    for start, end in spans:
        inside[start + 1 : end] = b"\1" * max(end - start - 1, 0)
    return inside


class Excerpt(NamedTuple):
    """The part of one line that a quote takes."""

    cut: Cut
    start: int
    end: int
    budget: Budget

    @property
    def line(self) -> Line:
        return self.cut.line

    def stands(self, span: Span) -> bool:
        """Whether the user has not taken back the words at `span`."""
        line, cut = self.line, self.cut
        first = bisect_left(cut.amounts, span[0], key=lambda each: each.start)
        is_number = any(each.start < span[1] for each in cut.amounts[first : first + 1])
        is_number = is_number or any(map(str.isdecimal, line.plain[span[0] : span[1]]))
        self.budget.spend(1 / 16)
        return not is_taken_back(cut.text, cut.offset + line.origin(span[1]), line.language, is_number=is_number)

    def amounts(self, *, standing: bool = True) -> Iterator[Amount]:
        """The amounts that lie wholly in the excerpt; unless told otherwise, only those that are not taken back."""
        amounts = self.cut.amounts
        first, last = (bisect_left(amounts, at, key=lambda each: each.start) for at in (self.start, self.end))
        self.budget.spend((last - first) / 64)
        for amount in amounts[first:last]:
            if amount.end <= self.end and (not standing or self.stands(amount[:2])):
                yield amount


class Cuts:
    """The lines that one candidate has quoted. It pays for each out of the candidate's budget."""

    def __init__(self, language: Language, budget: Budget) -> None:
        self.language, self.budget = language, budget
        self._lines: dict[str, list[Span]] = {}
        self._cuts: dict[tuple[str, int], Cut] = {}

    def excerpts(self, text: str, start: int, end: int) -> list[Excerpt]:
        """`text[start:end]`, line by line."""
        if text not in self._lines:
            self.budget.spend(len(text) / 1024)
            is_one_line = len(text) <= 256 and text.isprintable()
            self._lines[text] = [(0, len(text))] if is_one_line else [found.span() for found in _LINE.finditer(text)]
        lines, excerpts = self._lines[text], list[Excerpt]()
        for index in range(bisect_right(lines, start, key=lambda line: line[1]), len(lines)):
            first, last = lines[index]
            if first >= end:
                break
            if (text, first) not in self._cuts:
                self.budget.spend((last - first) / _CHARACTERS_PER_CHECK + 1 / 8)
                self._cuts[text, first] = Cut(text, first, last, self.language)
            cut = self._cuts[text, first]
            span = (cut.line.index(max(start, first) - first), cut.line.index(min(end, last) - first))
            excerpts.append(Excerpt(cut, *span, self.budget))
        return excerpts
