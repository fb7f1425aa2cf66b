"""Quantities: the unit that follows an amount, and amounts that go on in a smaller unit, as in `1 hour 30 minutes`."""

import re
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise

from ..quotes.edges import pattern
from .lines import Amount, Line
from .number_words import and_part
from .units import Unit, units_in

NumberAt = Callable[[int], list[Amount]]
"""The readings of the number that starts at a place, or after a space there."""

_UNIT_AND_HALF = pattern(r"([^\d零一二三四五六七八九十百两个]{1,2})半$")
_UNIT_THEN_MORE = pattern(
    r"[ -]?(?:[^\W\d]+?\.?|['\"]),? ?(?=\d|[¼-¾零又一二三四五六七八九十两半])|[ -]?[^\W\d]+,? (?=\w)"
)
# "2+ hours", "**2** hours" and "two (2) hours" are hours all the same.
_BEFORE_UNIT = pattern(r"[个\u00a0\u202f]|(?:[+*_)]{1,2}| \(\w{1,20}\))(?= ?[^\W\d])")
# The point of "1 hr. 30 min." ends no sentence.
_COMMA_OR_POINT = pattern(r", |(?:(?<=[\d ][a-z]{2})|(?<=[\d ](?:hrs|min|lbs|std)))\. ?(?=\d)")
_NEXT_SMALLER = {
    units_in(larger)[0]: units_in(smaller)[0]
    for larger, smaller in [
        *[("hour", "minute"), ("minute", "second"), ("foot", "inch")],
        *[("meter", "centimeter"), ("stone", "pound"), ("pound", "ounce")],
    ]
}
# People write "2 days, 3 hours" for one quantity, but not "3 days, 5 minutes" or "2 kg, 500 g".
_ACROSS_COMMA = {
    (units_in(larger)[0], units_in(smaller)[0])
    for names in ("week day hour minute second", "year month", "foot inch", "stone pound ounce")
    for larger, smaller in pairwise(names.split())
}


def units_of(line: Line, amount: Amount) -> tuple[tuple[Unit, ...], int]:
    """The units that an amount may be in (`5m` has two), and where their word ends."""
    if amount.unit:
        return (amount.unit,), amount.end
    text, language = line.plain, line.language
    if half := _UNIT_AND_HALF.search(text[amount.start : amount.end]):
        return units_in(language["unit"].senses.get(half[1], "")), amount.end
    at = _before_unit(line, amount)
    found = language["unit"].after(text, at)
    # The "s" of "5 s'il vous plaît" is no second, nor the "in" of "5 in the morning" an inch.
    if found is None or re.fullmatch("[a-z]'[a-z]", text[found.start : found.end + 2]):
        return (), amount.end
    if text[found.start : found.end] == "in" and found.start > at and line.word(found.end)[0]:
        return (), amount.end
    return units_in(found.sense), found.end


def _before_unit(line: Line, amount: Amount) -> int:
    """The end of the words after an amount that leave its unit as it is, as in "2 more hours" and 两个多小时."""
    text, language, at = line.plain, line.language, amount.end
    if amount.kind in ("share", "loose") and (of := language["of"].after(text, at)):
        at = of.end
    at = gap.end() if (gap := _BEFORE_UNIT.match(text, at)) else at
    for _ in range(2):
        at = found.end if (found := language["before_unit"].after(text, at)) else at
    return at


def may_be_in(line: Line, amount: Amount, unit: Unit) -> bool:
    """Whether an amount with no unit that we can convert may be in `unit`.

    "2 litres" are no grams. "3 business days" are days, but we cannot tell how many hours. A preposition or determiner
    is no adjective, so "45 per day" and "45 this week" may be minutes. Outside English, any short word counts as one.
    """
    text, language, at = line.plain, line.language, _before_unit(line, amount)
    for skipped in range(3):
        word, end = line.word(at)
        if word in language["no_unit"] or not text[at : at + 2].lstrip(" -")[:1].isalpha():
            break
        if skipped and (found := language["unit"].after(text, at)):
            return unit in units_in(found.sense)
        if language["workday"].after(text, at):
            return unit in units_in("day")
        if language["other_unit"].after(text, at):
            return False
        if not word or (len(word) <= 3 and language.code != "en"):
            break
        at = end
    return True


def compound(line: Line, head: Amount, number_at: NumberAt) -> Amount | None:
    """`1 hour 30 minutes`, `5 ft 10` and `two hours and a half` are each one amount, in their first unit."""
    if head.value is None or not _may_go_on(line, head, number_at):
        return None
    units, at = units_of(line, head)
    if units and (part := and_part(line, at, after_unit=True)):
        return Amount(head.start, part.end, head.value + part.value, unit=units[-1])
    # What follows shows whether the m of 2m30 is metres or minutes.
    for main in reversed(units):
        if rest := _smaller_parts(line, main, at, number_at):
            return Amount(head.start, rest[1], head.value + rest[0] / main.size, unit=main)
    return None


def unit_and_part(line: Line, at: int) -> Amount | None:
    """One of a unit may go unsaid before a fraction: "hour and a half", "kilo y medio"."""
    word, end = line.word(at)
    if word.endswith("s") or not line.language["and"].after(line.plain, end) or not (part := and_part(line, end)):
        return None
    units = units_in(line.language["unit"].senses.get(word, "")) if len(word) > 2 else ()
    return Amount(at, part.end, 1 + part.value, unit=units[-1]) if units else None


def _may_go_on(line: Line, head: Amount, number_at: NumberAt) -> bool:
    """Whether a number or a fraction may follow the unit. Only then are the names of units loaded."""
    text, language, start = line.plain, line.language, _before_unit(line, head)
    ahead = text[start : start + 24]
    if not ahead.isascii() and any(word in ahead for role in ("and_half", "half") for word in language[role].senses):
        return True
    if (found := _UNIT_THEN_MORE.match(ahead)) is None:
        return False
    at = start + found.end()
    return any(language[role].at(text, at) for role in ("and", "plus", "and_half")) or bool(number_at(at))


def _smaller_parts(line: Line, main: Unit, at: int, number_at: NumberAt) -> tuple[Fraction, int] | None:
    """The size and the end of the parts in ever smaller units that follow a unit's word."""
    text, language = line.plain, line.language
    size, smallest, end = Fraction(0), main, None
    while True:
        has_comma = _COMMA_OR_POINT.match(text, at) is not None
        joint = language["and"].after(text, at + has_comma) or language["plus"].after(text, at)
        readings = number_at(joint.end if joint else at + has_comma)
        # The shortest reading of 30m is the one in which m is no million.
        minor = min(readings, key=lambda each: each.end, default=None)
        if minor is None or minor.value is None:
            break
        units, after = units_of(line, minor)
        unit = next((each for each in units if each.dimension == main.dimension), None)
        if not units and not joint and not has_comma and minor.kind == "number":
            unit = _unsaid_unit(text, smallest, minor, at)
        if unit is None or not 0 <= minor.value * unit.size < smallest.size or unit.size >= smallest.size:
            break
        # "5 days, 2 hours each" are two quantities.
        if has_comma and ((smallest, unit) not in _ACROSS_COMMA or language["per"].after(text, after)):
            break
        size, smallest, at, end = size + minor.value * unit.size, unit, after, minor.end
    return None if end is None else (size, end)


def _unsaid_unit(text: str, main: Unit, minor: Amount, unit_end: int) -> Unit | None:
    """The minutes of `1h30`, the inches of `5 foot 10` and the centimetres of `1m80`. The st of `1st` is no stone."""
    word_or_more = r"[^\W\d]|[:/.,]\d" if minor.start == unit_end else r" ?[^\W\d]|[:/.,]\d"
    if re.match(word_or_more, text[minor.end : minor.end + 2]) or text.endswith("1st", 0, unit_end):
        return None
    return _NEXT_SMALLER.get(main)
