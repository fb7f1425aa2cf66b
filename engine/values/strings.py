"""Whether a quote contains a string, whole. A piece of a word or of a number is another value than the one meant."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from ..quotes.budget import Budget
from ..quotes.edges import INVISIBLE, is_cased, neighbours
from ..quotes.folding import Offsets, fold

# Searched for in the text around a cut, which "|" marks.
_INSIDE_NUMBER = (
    r"\d\|\.\d|\d\.\|\d|\d\|[¼-¾⅐-⅞]"
    # A comma may separate ids, but not in 1,200 or 250,000.
    r"|(?<![\d,])\d\d?(?:,\d{3})*(?:\|,|,\|)\d{3}(?!\d)|\d(?:\|,|,\|)000(?!\d)"
    r"|(?<![周期拜])[二三四五六七八九]\|十|十\|[一二三四五六七八九]"
)
_ORDINAL_ENDING = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b")
_MIN_GROUPED_DIGITS = 6
"""People write a phone number or a code in groups. Fewer digits with a space between them are two numbers."""


class Quoted:
    """The quoted part of a text."""

    def __init__(self, text: str, start: int, end: int, budget: Budget) -> None:
        self._text, self._start, self._budget = text, start, budget
        self._words = text[start:end]

    @cached_property
    def _folded(self) -> tuple[str, Offsets]:
        self._budget.spend(len(self._words) / 128)
        return fold(self._words), Offsets(self._words)

    def spellings(self, value: str) -> Iterator[str]:
        """The source's characters, at each place where they are `value`, whole."""
        for start, end in self._spans(value):
            written = self._words[start:end]
            if _is_whole(self._text, self._start + start, self._start + end) and (
                written == value or self._same_words(written, value)
            ):
                yield written

    def _spans(self, value: str) -> Iterator[tuple[int, int]]:
        if value == self._words:
            yield 0, len(value)
            return
        needle, (folded, offsets) = fold(value), self._folded
        for found in self._budget.search(needle, folded):
            if span := offsets.span(found, found + len(needle)):
                yield span

    def _same_words(self, written: str, value: str) -> bool:
        self._budget.spend(len(written) / 8)
        return _words(written) == _words(value)


def _is_whole(text: str, start: int, end: int) -> bool:
    # The 8th may be given as "8", but never as "th".
    return not (_cuts(text, start) or _cuts(text, end) or _ORDINAL_ENDING.match(text, start))


def _cuts(text: str, at: int) -> bool:
    before, after = neighbours(text, at)
    if (before.isdigit() and after.isdigit()) or (is_cased(before) and is_cased(after)):
        return True
    if not (before.isnumeric() or after.isnumeric()):
        return False
    left, right = text[max(at - 16, 0) : at], text[at : at + 5]
    around = f"{left.replace('|', ' ')}|{right.replace('|', ' ')}".replace("．", ".")
    return re.search(_INSIDE_NUMBER, around) is not None


def _words(text: str) -> list[str]:
    """The runs of cased letters and of digits, which folding runs together: `no table` is not `notable`."""
    bases = "".join(each for each in text if each not in INVISIBLE and not unicodedata.combining(each))
    grouped = re.sub(r"\d+(?:\s\d+)+", _joined_if_long, bases)
    runs = ((kind, "".join(run)) for kind, run in groupby(grouped, _kind))
    return ["".join(each for each in fold(run) if each.isalnum()) for kind, run in runs if kind]


def _joined_if_long(groups: re.Match[str]) -> str:
    digits = "".join(groups[0].split())
    return digits if len(digits) >= _MIN_GROUPED_DIGITS else groups[0]


def _kind(character: str) -> str | None:
    if character.isdecimal():
        return "digit"
    # Kept apart from digits, so that 10² is not 102.
    if character.isdigit():
        return "raised digit"
    return "letter" if is_cased(character) else None
