"""A line of text in the forms that the readers work on. Nothing they read runs across a line end."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from fractions import Fraction
from typing import Literal, NamedTuple

import regex

from ..caching import cached_property
from ..quotes.edges import INVISIBLE, pattern
from ..quotes.folding import lowered, narrowed
from .languages import Language, language_for
from .tokens import LETTER, Span, read_tokens
from .units import Unit
from .word_edges import chinese_edges

_UNTIDY = pattern(f"[{INVISIBLE}]|[ \t\u3000]{{2}}")
_CHARACTER = pattern(f"[ \t\u3000]+|[^{INVISIBLE}][\u0300-\u036f\u1160-\u11ff\u3099\u309a]{{0,4}}", re.DOTALL)
_KANA = pattern("[ぁ-ゖァ-ヺ]")
# A Japanese keyboard types the long-vowel mark for a hyphen. Between Latin letters or digits it can be nothing else.
_TYPED_HYPHEN = pattern("(?<=[A-Za-z0-9])[ーｰ](?=[A-Za-z0-9])")
_WORD = regex.compile(rf"[ -]?({LETTER}+)", regex.V1)


class Amount(NamedTuple):
    """One way to read a number in a line. Where usage allows several, each is an amount of its own."""

    start: int
    end: int
    value: Fraction | None
    """None for what looks like a number and spells none, so that no piece of it is taken for one."""
    kind: Literal["number", "loose", "article", "share", "cents"] = "number"
    """`loose`: as often no number (second, 一). `share`: a fraction or percentage. `cents`: the 50 of 50 cents."""
    unit: Unit | None = None
    """Set where the amount joins several units, as in 1 hour 30. Otherwise its unit is the word after it."""
    sign: int = 0
    """How many characters before `start` its sign takes."""


class Line:
    """`cased` has narrow characters, ASCII digits and single spaces. `plain` is as long, and also in lower case."""

    def __init__(self, text: str, language: Language) -> None:
        # English is the default, so it may only mean that no language was set. Kana show that a line is Japanese.
        self.language = language_for("ja") if language.code == "en" and _KANA.search(text) else language
        self.is_japanese = self.language.code == "ja"
        self._origins: list[int] | None = None
        if _UNTIDY.search(text) or not unicodedata.is_normalized("NFC", text):
            characters = list(_CHARACTER.finditer(text))
            self._origins = [each.start() for each in characters] + [len(text)]
            text = "".join(unicodedata.normalize("NFC", each[0])[0] for each in characters)
        self.cased = text.replace("\t", " ") if text.isascii() else _TYPED_HYPHEN.sub("-", narrowed(text))
        self.plain = self.cased.lower() if text.isascii() else lowered(self.cased)

    def index(self, at: int) -> int:
        """The place in `cased` and `plain` of a place in the text as it was given."""
        return at if self._origins is None else bisect_left(self._origins, at)

    def origin(self, index: int) -> int:
        """The reverse of `index`."""
        return index if self._origins is None else self._origins[index]

    @cached_property
    def chinese_edges(self) -> set[int]:
        return chinese_edges(self.cased)

    def word(self, at: int) -> tuple[str, int]:
        """The word at `at`, or after one space or hyphen there, and its end. "" if there is none."""
        found = _WORD.match(self.plain, at)
        return (found[1], found.end()) if found else ("", at)

    def words_before(self, at: int) -> list[str]:
        """The last few words of the clause before `at`."""
        return re.split(r"[^\w' -]", self.plain[max(at - 40, 0) : at])[-1].split()[-3:]

    @cached_property
    def tokens(self) -> list[Span]:
        return read_tokens(self.cased, self.language)

    def token_at(self, at: int) -> Span | None:
        """The token that holds the character at `at`."""
        index = bisect_right(self.tokens, (at, len(self.plain))) - 1
        return self.tokens[index] if index >= 0 and at < self.tokens[index][1] else None
