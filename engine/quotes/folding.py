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

_QUOTATION_MARK = re.compile("['‘’‚‛“”„‟‹›«»「」『』〝〞〟ʼ]")
_IGNORED = re.compile(rf"[\s{INVISIBLE}]+")


def _decomposed(text: str) -> str:
    """Not composed, which would let one character change its neighbour. Both forms make the same texts equal."""
    # Sorting a letter's accents is quadratic, so an endless run of them is broken up by spaces, which folding drops.
    bounded = re.sub(r"[\W\uff9e\uff9f]{30}", r"\g<0> ", text) if len(text) > 256 else text
    return unicodedata.normalize("NFKD", bounded)


def _bare(text: str) -> str:
    return _QUOTATION_MARK.sub('"', _IGNORED.sub("", text.replace(" ", "")))


def fold(text: str) -> str:
    if text.isascii():
        return text.translate(_ASCII)
    return _bare(_decomposed(text).casefold())


def differ_in_case(left: str, right: str) -> bool:
    """Whether two texts that fold alike needed their letter case ignored to do so."""
    return left != right and _bare(_decomposed(left)) != _bare(_decomposed(right))


@lru_cache(maxsize=1 << 14)
def _folded_length(character: str) -> int:
    is_plain = character.isalnum() and unicodedata.is_normalized("NFKD", character)
    return len(character.casefold() if is_plain else fold(character))


_ASCII = {code: _bare(chr(code).lower()) or None for code in range(128)}


class Offsets:
    """The way back from places in `fold(text)` to places in `text`."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._starts = array("I", accumulate(map(_folded_length, text), initial=0))

    def span(self, start: int, end: int) -> tuple[int, int] | None:
        """None where the match takes only part of a character: one `s` of `ß`, or the `e` of `é`."""
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, end)
        if self._starts[first] != start or self._starts[last] != end:
            return None
        return None if cuts_character(self._text, first) or cuts_character(self._text, last) else (first, last)
