"""Folding: the form in which a quote and its source are compared.

It drops what a model changes in copying without changing the words: character width, letter case, white space and the
shape of quotation marks. Each character folds on its own, so a match can be traced back to the source's characters.
"""

import re
import unicodedata
from array import array
from bisect import bisect_left, bisect_right
from functools import lru_cache
from itertools import accumulate

from .edges import INVISIBLE, cuts_character

_QUOTATION_MARKS = dict.fromkeys(map(ord, "'‘’‚‛“”„‟‹›«»「」『』〝〞〟ʼ"), '"')
_SHAPES = _QUOTATION_MARKS | dict.fromkeys(map(ord, INVISIBLE))


def _bare(text: str) -> str:
    """Decomposed, because composing would let one character change its neighbour. Both make the same texts equal."""
    return "".join(unicodedata.normalize("NFKD", text).split()).translate(_SHAPES)


@lru_cache(maxsize=1 << 15)
def _fold_character(character: str) -> str:
    return _bare(unicodedata.normalize("NFKD", character).casefold())


_ASCII = {code: _fold_character(chr(code)) or None for code in range(128)}


def _with_marks_in_order(text: str) -> str:
    """Accents on one letter may be typed in any order. Sorting them is quadratic, so it is done 30 at a time."""
    if unicodedata.is_normalized("NFD", text):
        return text
    return re.sub(r"\W{2,30}", lambda marks: unicodedata.normalize("NFD", marks[0]), text)


def fold(text: str) -> str:
    if text.isascii():
        return text.translate(_ASCII)
    return _with_marks_in_order("".join(map(_fold_character, text)))


def differ_in_case(left: str, right: str) -> bool:
    """Whether two texts that fold alike needed their letter case ignored to do so."""
    if left == right:
        return False
    return _with_marks_in_order("".join(map(_bare, left))) != _with_marks_in_order("".join(map(_bare, right)))


class Offsets:
    """The way back from places in `fold(text)` to places in `text`."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._starts = array("I", accumulate(map(len, map(_fold_character, text)), initial=0))

    def span(self, start: int, end: int) -> tuple[int, int] | None:
        """None where the match takes only part of a character: one `s` of `ß`, or the `e` of `é`."""
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, end)
        if self._starts[first] != start or self._starts[last] != end:
            return None
        return None if cuts_character(self._text, first) or cuts_character(self._text, last) else (first, last)
