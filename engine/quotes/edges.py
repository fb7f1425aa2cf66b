"""Where a text may be cut. Folding drops white space, so every edge is judged in the source's own characters."""

import re
import unicodedata
from functools import lru_cache
from itertools import takewhile
from typing import Any, cast

INVISIBLE = "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufe0e\ufe0f\ufeff"
"""Soft hyphens, zero-width spaces, direction marks and emoji styles. They separate nothing that a reader sees."""

# Korean has spaces, but writes a particle on to its noun, so a quote may well end inside one of its words.
_UNSPACED = (
    *("CJK", "IDEOGRAPHIC", "BOPOMOFO", "HIRAGANA", "KATAKANA", "HALFWIDTH", "HANGUL"),
    *("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"),
)
_JOINER = "\u200d"
# No real character has this many marks, nor a real message this many flags in a row.
_REACH = 32


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(re.compile(self._source, self._flags), name))
        return found


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """A regular expression that is compiled when it is first used. Most messages need few of the readers' patterns."""
    return cast(re.Pattern[str], _LazyPattern(source, flags))


def _extends(character: str) -> bool:
    """Whether it belongs to the character before it: an accent, a skin tone, the rest of a Korean syllable."""
    return character >= "\u0300" and (
        unicodedata.category(character).startswith("M")
        or character in "\u200d\uff9e\uff9f"
        or "\u1160" <= character <= "\u11ff"
        or "\U0001f3fb" <= character <= "\U0001f3ff"
    )


def _is_flag_half(character: str) -> bool:
    return "\U0001f1e6" <= character <= "\U0001f1ff"


def cuts_character(text: str, at: int) -> bool:
    """Whether `at` is inside what a reader sees as one character."""
    after = text[at : at + _REACH].lstrip(INVISIBLE)[:1]
    if at == 0 or not after or text[at - 1].isspace():
        return False
    if _is_flag_half(after):
        halves = takewhile(_is_flag_half, reversed(text[max(at - _REACH, 0) : at]))
        return len(list(halves)) % 2 == 1
    return _extends(after) or text[at - 1] == _JOINER


def neighbours(text: str, at: int) -> tuple[str, str]:
    """The characters that meet at `at`, without their accents; "" at an end of the text."""
    before, after = text[max(at - _REACH, 0) : at], text[at : at + _REACH]
    if before.isascii() and after.isascii():
        return before[-1:], after[:1]
    bases = (each for each in reversed(before) if each not in INVISIBLE and not _extends(each))
    return next(bases, ""), after.lstrip(INVISIBLE)[:1]


@lru_cache(maxsize=1 << 12)
def is_spaced(character: str) -> bool:
    """Whether it is a letter or mark of a script in which a space or punctuation ends each word."""
    if not character or unicodedata.category(character)[0] not in "LM":
        return False
    return not unicodedata.name(character, "").startswith(_UNSPACED)


def cuts_word(text: str, at: int) -> bool:
    before, after = neighbours(text, at)
    return is_spaced(before) and is_spaced(after)
