"""Numbers in English words. The longest reading wins, so `twenty-five` spells neither 20 nor 5."""

import re
from fractions import Fraction

from .numeral import HALF, Numeral


def _counted(words: str, first: int, step: int = 1) -> dict[str, int]:
    return {word: first + index * step for index, word in enumerate(words.split())}


_CARDINALS = (
    _counted("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen", 0)
    | _counted("sixteen seventeen eighteen nineteen", 16)
    | _counted("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
)
_ORDINALS = (
    _counted("zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth", 0)
    | _counted("fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth", 14)
    | _counted("twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth", 20, 10)
)
_SMALL = _CARDINALS | _ORDINALS
SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SCALES = SCALES | {f"{word}th": scale for word, scale in SCALES.items()}
_PARTS = {"half": 2, "halves": 2, "quarter": 4, "quarters": 4} | {
    f"{word}s": size for word, size in _ORDINALS.items() if size > 2
}
_LOOSE = {"a": 1, "an": 1, "another": 1, "single": 1, "once": 1, "twice": 2, "both": 2, "couple": 2, "pair": 2}
_SUFFIXES = {"k": 1000, "grand": 1000, "w": 10**4, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}

LETTER = "[a-zß-öø-ɏ\u0300-\u036f]"
FIRST_WORD = rf"(?<!{LETTER})(?:{'|'.join([*_SMALL, *_SCALES, *_LOOSE, 'half', 'quarter'])})(?!{LETTER})"

_WORD = re.compile(rf"(?:\s{{1,8}}|-)?({LETTER}+)")
_AND = re.compile(r",?\s+and(?=\s)|-and(?=-)|,(?=\s)")
_AND_PART = re.compile(rf"[\s-]and[\s-](?:(?:a|one)[\s-](half|quarter)|three[\s-]quarters)(?!{LETTER})")
# "Twenty one-way tickets" are twenty.
_COMPOUND = re.compile(rf" {LETTER}+-(?!{'|'.join(SCALES)}){LETTER}")
_MEASURE = re.compile(r" (?:minute|hour|day|week|month|year|mile|kilo|met(?:er|re)|lit(?:er|re)|pound|cup|inch)e?s?")
_OF_A = re.compile(rf"(?:\s+of)?\s+an?(?!{LETTER})")
_NOT_ONE = re.compile(rf"\s+(?:few|lot|little|bit|couple|number of)(?!{LETTER})|(?!\s)")


def read_english(text: str, at: int) -> list[Numeral]:
    """The readings of the words that start at `at` with a `FIRST_WORD`."""
    word, end = _word(text, at)
    if word in ("half", "quarter"):
        return _continued(text, Numeral(at, at, Fraction(1)))
    if word in _LOOSE:
        numerals = _continued(text, Numeral(at, end, Fraction(_LOOSE[word]), loose=True))
        vague = word in ("a", "an") and numerals[0].end == end and _NOT_ONE.match(text, end)
        return [Numeral(at, end, None)] if vague else numerals
    value, end = _small(text, at) or (1, at)
    if text.endswith("second", at, end) and value > 20:
        # "A thirty second delay" is no ordinal.
        return [Numeral(at, end, Fraction(value)), Numeral(at, _word(text, at)[1], Fraction(value - 2))]
    if _is_ordinal(text, end) and end > at:
        return [Numeral(at, end, Fraction(value), loose=word in ("first", "second"))]
    return continue_in_english(text, Numeral(at, *_with_decimals(text, end, value)))


def continue_in_english(text: str, head: Numeral) -> list[Numeral]:
    """The readings of a number with what follows them: `1.5k`, `1.5 million`, `2 and a half`."""
    word, end = _word(text, head.end)
    is_unit = word in ("w", "m", "b") and (end > head.end + 1 or text.startswith(("²", "³", "2", "3", "/s"), end))
    if word in _SUFFIXES and head.value is not None and not is_unit:
        scaled = Numeral(head.start, end, head.value * _SUFFIXES[word])
        # These are also watts, metres, a seat and a piano.
        return [scaled, head] if word in ("w", "m", "b", "grand") else [scaled]
    return _continued(text, head)


def _word(text: str, at: int) -> tuple[str, int]:
    found = _WORD.match(text, at)
    return (found[1], found.end()) if found else ("", at)


def _is_ordinal(text: str, end: int) -> bool:
    """Whether the number word that ends at `end` is an ordinal, which nothing continues."""
    return text.endswith(("th", "first", "second", "third"), 0, end)


def _small(text: str, at: int) -> tuple[int, int] | None:
    """A number below a hundred, and its end."""
    word, end = _word(text, at)
    if word not in _SMALL:
        return None
    ones, further = _word(text, end)
    if _CARDINALS.get(word, 0) >= 20 and 0 < _SMALL.get(ones, 0) < 10 and not _COMPOUND.match(text, end):
        return _SMALL[word] + _SMALL[ones], further
    return _SMALL[word], end


def _with_decimals(text: str, end: int, whole: int) -> tuple[int, Fraction]:
    word, at = _word(text, end)
    decimals = ""
    while word == "point" and len(decimals) < 30 and (digit := _small(text, at) or _oh(text, at)):
        decimals += str(digit[0])
        end = at = digit[1]
    return end, Fraction(f"{whole}.{decimals}") if decimals else Fraction(whole)


def _oh(text: str, at: int) -> tuple[int, int] | None:
    word, end = _word(text, at)
    return (0, end) if word == "oh" else None


def _continued(text: str, head: Numeral) -> list[Numeral]:
    """`head`, with the fractions and scales that follow it."""
    value, end = head.value, head.end
    word, after = _word(text, end)
    if value is None or not word:
        return [head]
    # In "2 half bottles" the half is a size.
    if word in _PARTS and (value == 1 or word.endswith("s")):
        value, end = value / _PARTS[word], found.end() if (found := _OF_A.match(text, after)) else after
        if _word(text, end)[0] not in _SCALES:
            return [Numeral(head.start, after, value), Numeral(after, end, None)]
    elif found := _AND_PART.match(text, after if _MEASURE.fullmatch(text, end, after) else end):
        value, end = value + _part(found), found.end()
    value, end = _scaled(text, value, end, below=10**15)
    if end > head.end and value.denominator == 1:
        end, value = _with_decimals(text, end, value.numerator)
    return [head if end == head.end else Numeral(head.start, end, value)]


def _part(found: re.Match[str]) -> Fraction:
    return {"half": HALF, "quarter": HALF / 2, None: HALF * 3 / 2}[found[1]]


def _scaled(text: str, value: Fraction, end: int, below: int) -> tuple[Fraction, int]:
    """`value` times each rising scale that follows, plus what each scale carries after it."""
    scale = 1
    while scale < _SCALES.get((following := _word(text, end))[0], 0) < below:
        scale, end = _SCALES[following[0]], following[1]
        value *= scale
        if _is_ordinal(text, end):
            break
        if found := _AND_PART.match(text, end):
            value, end = value + _part(found) * scale, found.end()
        elif rest := _remainder(text, end, scale):
            value, end = value + rest[0], rest[1]
    return value, end


def _remainder(text: str, at: int, scale: int) -> tuple[Fraction, int] | None:
    """The `and five` of `a hundred and five`. In `one hundred and five hundred` it starts another number."""
    joint = _AND.match(text, at)
    if scale < 100 or (joint and scale == 100 and "," in joint[0]):
        return None
    if (small := _small(text, joint.end() if joint else at)) is None:
        return None
    end, value = _with_decimals(text, small[1], small[0])
    if not _is_ordinal(text, end):
        value, end = _scaled(text, value, end, below=scale)
    following = _SCALES.get(_word(text, end)[0], 0)
    starts_another = following >= scale and not scale == 100 < following
    return None if starts_another or value >= scale else (value, end)
