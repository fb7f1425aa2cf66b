"""Every number that a text spells.

The text is read from left to right, and each number is taken whole, with its scale and its sign. So a piece of a
number is never a number: `150` does not spell 15, `2万` does not spell 2, and `-5` does not spell 5.
"""

import re
import unicodedata
from collections.abc import Iterator
from fractions import Fraction

from ...quotes.budget import Budget
from ...quotes.edges import INVISIBLE
from .chinese import FIRST_CHARACTER, UNITS, VARIANTS, continue_in_chinese, read_chinese
from .digits import Digits, read_digits
from .english import FIRST_WORD, LETTER, SCALES, continue_in_english, read_english
from .numeral import Numeral
from .signs import signs_of

# Not NFKC, which would turn 10² into 102 and 1½ into 11⁄2. A wide comma stays, since it may separate a list.
_WIDE = {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F) if chr(code) != "，"}
_PLAIN_FORMS = str.maketrans(
    _WIDE | VARIANTS | {"\u3000": " ", "￥": "¥", "￡": "£", "﹣": "-", "⁄": "/"} | dict.fromkeys(INVISIBLE)
)
_FRACTION_SIGN = "[¼-¾⅐-⅞]"
_START = re.compile(
    rf"(?P<digits>\d|(?<![\w.])\.\d)|(?P<chinese>{FIRST_CHARACTER})|(?P<sign>{_FRACTION_SIGN}|[①-⒛Ⅰ-Ⅻⅰ-ⅻ❶-❿])"
    rf"|(?=[a-z]){FIRST_WORD}"
)
_POWER = re.compile(r"[⁰¹²³⁴-⁹⁻]+|\^-?\d+")
_AND_FRACTION = re.compile(rf" ?({_FRACTION_SIGN})| ([1-9])/([2-9]|16)(?![\d/])")
_OVER = re.compile(r"/([1-9]\d{0,3})(?![\d/]|\.\d)")
_SHARE = re.compile(rf" ?(?:(‰)|%|个百分点|(?:per ?cent|pct)(?!{LETTER}))")
_RANGE_SCALES = SCALES | UNITS | {"k": 1000, "w": 10**4, "%": Fraction(1, 100)}
_RANGE = re.compile(
    r" ?(?:[-–—~到至]|to|or|and) ?[$€£¥]?(\d{1,4}(?:\.\d+)?|[一二两三四五六七八九十]{1,3}?|[a-z]+ ) ?"
    rf"({'|'.join(name for name in _RANGE_SCALES if name != '十')})(万?)(?!{LETTER})"
)
_REACH = 64


def numerals_in(text: str, start: int, end: int, budget: Budget) -> Iterator[Numeral]:
    """The numbers that stand within `text[start:end]`, read with what surrounds them."""
    # Most occurrences of a short number are inside longer ones, and need no reading.
    if text[start:end].isdecimal() and (text[start - 1 : start].isdecimal() or text[end : end + 1].isdecimal()):
        return
    budget.spend(1 + (end - start) / 12)
    before, quoted = _plain(text[max(start - _REACH, 0) : start]), _plain(text[start:end])
    window = before + quoted + _plain(text[end : end + _REACH])
    if "k" in window or "w" in window:
        # 1w5 is how 1万5 is typed.
        window = re.sub(r"(?<=\d)[kw](?=\d(?![a-z\d]))", lambda unit: "千" if unit[0] == "k" else "万", window)
    start, end, at = len(before), len(before) + len(quoted), 0
    while (found := _START.search(window, at)) and found.start() < end:
        for numeral in _read(window, found):
            budget.spend(0.5 + (numeral.end - numeral.start) / 12)
            at = max(at, numeral.end)
            if start <= numeral.start and numeral.end <= end:
                for value in _meanings(window, numeral):
                    yield numeral._replace(value=value)


def _plain(text: str) -> str:
    if text.isascii():
        return text.lower()
    # Between wide digits, a wide comma is only as wide as they are.
    return re.sub("(?<=[０-９])，(?=[０-９])", ",", text).translate(_PLAIN_FORMS).lower()


def _read(text: str, found: re.Match[str]) -> Iterator[Numeral]:
    at = found.start()
    if found["digits"]:
        for digits in read_digits(text, at):
            yield from _continued(text, digits)
    elif found["chinese"]:
        yield from read_chinese(text, at)
    elif found["sign"]:
        yield Numeral(at, at + 1, _sign_value(found[0]))
    else:
        yield from read_english(text, at)


def _sign_value(character: str) -> Fraction:
    return Fraction(unicodedata.numeric(character)).limit_denominator(10)


def _continued(text: str, digits: Digits) -> list[Numeral]:
    start, end, plain = digits
    power = _POWER.match(text, end)
    if power or plain is None:
        return [Numeral(start, power.end() if power else end, None)]
    value = Fraction(int(plain)) if plain.isdecimal() else Fraction(plain)
    head = Numeral(start, end, value)
    if not text[end : end + 2].isascii() and (numerals := continue_in_chinese(text, head, plain)):
        return numerals
    if found := _AND_FRACTION.match(text, end):
        part = _sign_value(found[1]) if found[1] else Fraction(int(found[2]), int(found[3]))
        return continue_in_english(text, Numeral(start, found.end(), value + part))
    if (found := _OVER.match(text, end)) and text[start - 1 : start] != "/":
        # 3/4 is a fraction, or a date.
        lower = Fraction(found[1])
        return [Numeral(start, found.end(), value / lower), head, Numeral(*found.span(1), lower)]
    return continue_in_english(text, head)


def _meanings(text: str, numeral: Numeral) -> list[Fraction]:
    """What a numeral means, given the sign before it and the percent sign, discount or range after it."""
    start, end, value, _ = numeral
    if value is None:
        return []
    values = [value]
    if share := _SHARE.match(text, end):
        values.append(value / (1000 if share[1] else 100))
    elif text.startswith(("折", " 折"), end) and 10 < value < 100:
        values = [value / 10, value / 100, *(values if text[start].isdecimal() else ())]
    elif text.startswith(("折", " 折", "成"), end) and value <= 10:
        values.append(value / 10)
    elif (lower := _with_scale_of_range(text, end, value)) is not None:
        values.append(lower)
    return [each if sign > 0 else -each for sign in signs_of(text, start, end) for each in values]


def _with_scale_of_range(text: str, end: int, value: Fraction) -> Fraction | None:
    """In 3-5万 the 3 is 30,000 too. In 8000-1万 the 8000 is only itself."""
    shared = _RANGE.match(text, end)
    if shared is None or (found := _START.match(text, shared.start(1))) is None:
        return None
    scaled = value * _RANGE_SCALES[shared[2]] * UNITS.get(shared[3], 1)
    upper = next(_read(text, found)).value
    return scaled if upper is not None and max(value, scaled) < upper else None
