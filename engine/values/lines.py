"""A line of text in the forms that the readers work on, and its tokens. Nothing they read runs across a line end.

A token is an address, path, version, code or plain word. It is never cut at `. _ / @`, at a hyphen if it holds a digit,
or between a digit and a letter. A sentence's punctuation around it is no part of it, but the symbols of `C++`, `C#`,
`--force` and `*.log` are.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from fractions import Fraction
from typing import Literal, NamedTuple

import regex

from ..caching import cached_property
from ..quotes.edges import INVISIBLE, pattern
from ..quotes.folding import lowered, narrowed
from .languages import Language, language_for
from .units import Unit
from .word_edges import chinese_edges

Span = tuple[int, int]

_UNTIDY = pattern(f"[{INVISIBLE}]|[ \t\u3000]{{2}}")
_CHARACTER = pattern(f"[ \t\u3000]+|[^{INVISIBLE}][\u0300-\u036f\u1160-\u11ff\u3099\u309a]{{0,4}}", re.DOTALL)
_KANA = pattern("[ぁ-ゖァ-ヺ]")

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
LETTER = rf"[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]"
_INNER = rf"[[\p{{L}}\p{{M}}\p{{Nd}}\p{{No}}]--[{_UNSPACED}]]"
_WORD = regex.compile(rf"[ -]?({LETTER}+)", regex.V1)
_TOKEN = regex.compile(
    rf"""
    (?: [./\\~*_-]{{1,6}}+ | (?<=\p{{L}})@ | \$(?=[A-Z_]) )? (?: {_INNER}++ | (?<=[/\\])[{_UNSPACED}]++(?=[/\\]) )
    (?: (?: :[/\\]{{1,3}} | (?<=\d):(?=\d) | :(?=latest\b|v?\d++\.\d++\.\d) | (?<=\d),(?=\d{{3}}(?!\d))
          | [+'](?=[\w.+'-]{{1,64}}@) | (?!\.\.\.|--\p{{L}})[._/@\\*-]{{1,6}}+ )
        (?: {_INNER}++ | (?<=[/\\])[{_UNSPACED}]++(?=[/\\.]) | (?<=[/\\][^/\\]{{1,64}}[/\\])[{_UNSPACED}] )
    )*+
    (?: (?: \+\+?|\#|[/\\][*/\\]*+(?:\.\*)?|\.?\*++|_++ )(?![\w$€£¥(]) | \+\+ | (?<=\b[A-Z]{{1,2}})-(?!\S) )?
    """,
    regex.V1 | regex.VERBOSE,
)
_URL_REST = pattern(r"[!#-&(-;=?-~]*")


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
        self.cased = text.replace("\t", " ") if text.isascii() else narrowed(text)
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
        tokens: list[Span] = []
        at = 0
        while found := _TOKEN.search(self.cased, at):
            start, at = found.span()
            if "://" in found[0] and (rest := _URL_REST.match(self.cased, at)):
                at += len(rest[0].rstrip(".,;:!?)]}" if "(" not in rest[0] else ".,;:!?"))
            tokens.extend(self._trimmed(start, at))
        return tokens

    def token_at(self, at: int) -> Span | None:
        """The token that holds the character at `at`."""
        index = bisect_right(self.tokens, (at, len(self.plain))) - 1
        return self.tokens[index] if index >= 0 and at < self.tokens[index][1] else None

    def _trimmed(self, start: int, end: int) -> Iterator[Span]:
        token = self.cased[start:end]
        if token.isalnum():
            yield start, end
            return
        # Emphasis, an ellipsis, "about" and a dash between two words are the sentence's.
        if found := re.match(r"\*+(?=\w)|_(?=[^_]+_$)|\.{3,}|~(?=\w)", token):
            start += found.end()
            end -= len(token) - len(token.rstrip(token[0]))
        elif token[0] == "-" and self.cased[start - 1 : start].isalnum() and token.lstrip("-")[:1].isalpha():
            start += len(token) - len(token.lstrip("-"))
        token = self.cased[start:end]
        if (found := re.fullmatch(r"[^\W_]+\.([A-Z][a-z]*)", token)) and found[1].lower() in self.language["opener"]:
            # A sentence may follow a full stop with no space between them.
            yield from ((start, start + found.start(1) - 1), (start + found.start(1), end))
        elif re.search(r"^-|[\d._/@\\]", token):
            yield start, end
        else:
            yield from ((start + each.start(), start + each.end()) for each in re.finditer("[^-]+(?:-$)?", token))
