"""One way to read a number in a text. Where usage allows several, each is a numeral of its own."""

from fractions import Fraction
from typing import NamedTuple

HALF = Fraction(1, 2)


class Numeral(NamedTuple):
    start: int
    end: int
    value: Fraction | None
    """None for what looks like a number and spells none, so that no piece of it is taken for one."""
    loose: bool = False
    """Whether the word is as often no number at all: `a`, `second`, `一`."""
