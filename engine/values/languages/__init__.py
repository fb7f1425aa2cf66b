"""The words that the readers know, by language.

A language is one table, from a role to the words that play it. An instance reads its own language beside English and
Chinese, and its own sense of a word wins. Cardinals and ordinals come from text2num, and the names of months, days and
units from CLDR through Babel, so a language without a table still has those. Each is loaded when it is first needed.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from ...caching import cached_property
from ...quotes.edges import is_spaced
from ...quotes.folding import plain_form
from . import cldr
from .tables import ANY_LANGUAGE, TABLES

_WITH_NUMBER_WORDS = ("en", "de", "fr", "es", "pt", "it", "nl")
# Spellings that are in use, and that text2num does not read.
_RESPELLINGS = {
    "de": {"fuenf": "fünf", "zwoelf": "zwölf", "einstausend": "eintausend"},
    "it": {"centott": "centoott", "dicotto": "diciotto"},
}
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_LAST_VOWELS = "aeая"
_ARABIC_VOWELS = dict.fromkeys(range(0x64B, 0x653))
# Without a table, we cannot say which of these short English words a language has a use of its own for.
_OFTEN_NOT_ENGLISH = "a, an, no, one, ten, once, pair, grand, am, to, at, by, in, on, of, the, may, mar, sat, sun, oh"


class Found(NamedTuple):
    sense: str
    """What follows the role in the table's key, such as the `1e3` of `scale 1e3`."""
    start: int
    end: int


class Phrases:
    """Words and phrases, found whole in a line's plain form. The longest one wins."""

    def __init__(self, senses: Mapping[str, str]) -> None:
        self.senses = senses
        self._by_first: defaultdict[str, list[str]] = defaultdict(list)
        self._by_last: defaultdict[str, list[str]] = defaultdict(list)
        for phrase in sorted(senses, key=len, reverse=True):
            self._by_first[phrase[:2]].append(phrase)
            self._by_last[phrase[-2:]].append(phrase)

    def __contains__(self, word: str) -> bool:
        return word in self.senses

    def at(self, text: str, at: int) -> Found | None:
        for key in (text[at : at + 2], text[at : at + 1]):
            for phrase in self._by_first.get(key, ()):
                if text.startswith(phrase, at) and not _inside_word(text, at + len(phrase)):
                    return Found(self.senses[phrase], at, at + len(phrase))
        return None

    def after(self, text: str, at: int) -> Found | None:
        """The phrase that follows `at`, directly or after a space or hyphen."""
        return self.at(text, at + text.startswith((" ", "-"), at))

    def before(self, text: str, at: int) -> Found | None:
        """The phrase that ends at `at`, or at a space before it."""
        at -= text.endswith(" ", 0, at)
        for key in (text[max(at - 2, 0) : at], text[max(at - 1, 0) : at]):
            for phrase in self._by_last.get(key, ()):
                if text.endswith(phrase, 0, at) and not _inside_word(text, at - len(phrase)):
                    return Found(self.senses[phrase], at - len(phrase), at)
        return None

    def inflected(self, word: str, shortest: int) -> str | None:
        """The sense of the word, `shortest` letters or longer, that `word` is with an ending or another last vowel."""
        stems = [word[:-1] + vowel for vowel in _LAST_VOWELS] + [word[:-length] for length in (1, 2, 3)]
        return next((self.senses[stem] for stem in stems if len(stem) >= shortest and stem in self.senses), None)

    def within(self, text: str, start: int, end: int) -> Iterator[Found]:
        while start < end:
            if not _inside_word(text, start) and (found := self.at(text, start)):
                yield found
                start = found.end
            else:
                start += 1


def _inside_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and is_spaced(text[at - 1]) and is_spaced(text[at])


class NumberWord(NamedTuple):
    value: int
    is_ordinal: bool


class Language:
    """`language[role]` is the words that play a role. tables.py lists the roles."""

    def __init__(self, tag: str) -> None:
        self.tag, self.code = tag, tag.partition("-")[0].lower()
        self.has_table = self.code in TABLES
        self._codes = list(dict.fromkeys(["en", "zh", self.code]))
        collisions = TABLES[self.code].get("not_english", "") if self.has_table else _OFTEN_NOT_ENGLISH
        self._not_english = frozenset(collisions.split(", "))
        self._roles: dict[str, Phrases] = {}

    def __getitem__(self, role: str) -> Phrases:
        if role not in self._roles:
            senses = dict(_entries(ANY_LANGUAGE, role))
            for code in self._codes:
                tag = self.tag if code == self.code else code
                # The tables have every scale word of their languages, so reading a plain number loads no CLDR.
                known = {} if role == "scale" and code in TABLES else cldr.words(tag, role)
                entries = [*_spelled_every_way(known), *_entries(TABLES.get(code, {}), role)]
                senses |= {word: sense for word, sense in entries if code != "en" or word not in self._not_english}
            self._roles[role] = Phrases(senses)
        return self._roles[role]

    @cached_property
    def decimal_mark(self) -> str:
        return "." if self.tag == "en" or self.code in ("zh", "ja") else cldr.decimal_mark(self.tag)

    def number(self, word: str) -> NumberWord | None:
        """The cardinal or ordinal that one word is, which in German may be a long one."""
        if sense := self["cardinal"].senses.get(word):
            return NumberWord(int(sense), False)
        if sense := self["ordinal"].senses.get(word):
            return NumberWord(int(sense), True)
        if not 2 <= len(word) <= 120 or word in self["no_number"]:
            return None
        own = _number_word(word, self.code) if self.code in _WITH_NUMBER_WORDS else None
        return own or (None if word in self._not_english else _number_word(word, "en"))


class _Token:
    """A lone word, in the shape that text2num reads."""

    def __init__(self, word: str) -> None:
        self._word = word

    def text(self) -> str:
        return self._word

    def nt_separated(self, previous: object) -> bool:
        return False

    def not_a_number_part(self) -> bool:
        return False


def _number_word(word: str, code: str) -> NumberWord | None:
    from text_to_num import find_numbers  # pyright: ignore[reportMissingTypeStubs, reportUnknownVariableType]

    for written, known in _RESPELLINGS.get(code, {}).items():
        word = word.replace(written, known)
    for found in find_numbers([_Token(word)], code, 0):  # pyright: ignore[reportUnknownVariableType]
        value, is_ordinal = float(found.value), bool(found.is_ordinal)  # pyright: ignore[reportUnknownMemberType, reportUnknownArgumentType]
        return NumberWord(int(value), is_ordinal) if value.is_integer() and value < 2**53 else None
    return None


def _entries(table: Mapping[str, str], role: str) -> Iterator[tuple[str, str]]:
    for key, words in table.items():
        name, _, sense = key.partition(" ")
        if name == role:
            yield from _spelled_every_way(dict.fromkeys(words.split(", "), sense))


def _spelled_every_way(senses: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """People leave accents and vowel marks out. In a short word, as in the Vietnamese tỷ, that would make another."""
    for written, sense in senses.items():
        word = plain_form(written)
        if len(word) > 3 and not word.isascii():
            bare = unicodedata.normalize("NFD", word).encode("ascii", "ignore").decode()
            if len(bare) == len(word):
                yield from ((bare, sense), (word.translate(_UMLAUTS), sense))
        if len(unvowelled := word.translate(_ARABIC_VOWELS)) in range(1, len(word)):
            # The mark of the Arabic ending -an is written before its alif or on it.
            yield from ((unvowelled, sense), (word.replace("\u064b\u0627", "\u0627\u064b"), sense))
        if word:
            yield word, sense


@lru_cache(maxsize=64)
def language_for(tag: str) -> Language:
    return Language(tag)


@lru_cache(maxsize=256)
def numbers_in(sense: str) -> tuple[Fraction, ...]:
    """The numbers that a table gives as a word's sense."""
    return tuple(map(Fraction, sense.split()))
