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
# Not NFKC, which would turn 10² into 102 and 1½ into 11⁄2. A wide comma stays, since it may separate a list.
_NARROW = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F) if chr(code) != "，"} | str.maketrans(
    "\u3000\t￥￡﹣‐‑⁄’“”", '  ¥£---/\'""'
)
_SIMPLER = str.maketrans(
    "〇壹壱贰貳弐叁參肆伍陆陸柒捌玖拾佰仟萬億兩點個塊負時間鐘後週禮號這過對錯說寫為雙幣İ",
    "零一一二二二三三四五六六七八九十百千万亿两点个块负时间钟后周礼号这过对错说写为双币i",
)
"""Bankers', traditional and Japanese forms of the characters that the readers know."""
_FOREIGN_DIGIT = re.compile(r"(?![0-9])\d")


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
    # Turkish pairs İ with i and I with ı. All four fold alike, so that a quote is found in any language.
    return _bare(_decomposed(text.replace("İ", "i")).casefold().replace("ı", "i"))


def differ_in_case(left: str, right: str) -> bool:
    """Whether two texts that fold alike needed their letter case ignored to do so."""
    return left != right and _bare(_decomposed(left)) != _bare(_decomposed(right))


@lru_cache(maxsize=1 << 14)
def _folded_length(character: str) -> int:
    is_plain = character.isalnum() and unicodedata.is_normalized("NFKD", character)
    return len(character.casefold() if is_plain else fold(character))


_ASCII = {code: _bare(chr(code).lower()) or None for code in range(128)}


def plain_form(text: str) -> str:
    """A word or phrase in the form that the value readers look it up in."""
    if text.isascii():
        return text.lower()
    return lowered(narrowed(" ".join(unicodedata.normalize("NFC", text).split())))


def narrowed(text: str) -> str:
    """As long as `text`, with narrow characters and ASCII digits."""
    # Between wide digits, a wide comma is only as wide as they are.
    text = re.sub("(?<=[０-９])，(?=[０-９])", ",", text).translate(_NARROW)
    return _FOREIGN_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), text)


def lowered(text: str) -> str:
    """As long as `text`, in lower case and with one form of each Chinese character that the readers know."""
    return text.translate(_SIMPLER).lower()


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
