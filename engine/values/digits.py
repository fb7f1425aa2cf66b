"""Numbers in digits. A point, comma or space may group thousands, start the decimals or separate a list's items."""

import re
import unicodedata
from collections.abc import Iterator
from fractions import Fraction

from ..quotes.edges import pattern
from .lines import Amount, Line

_GROUPERS = "'٬\u00a0\u2009\u202f"
_LITERAL = pattern(
    rf"(?:\d++|(?=\.\d))(?:[.,，٫]\d++|[{_GROUPERS}]\d{{3}}(?!\d))*+(?:e[+-]?\d{{1,3}}(?![a-z\d]))?",
)
_SPACED = pattern(r"(?<![\w.,:/])[1-9]\d{0,2}(?: \d{3}){1,5}(?:[.,]\d++)?(?!\d| \d|[-/:.,]\w)")
_PLAIN = pattern(r"(?:0|[1-9]\d*+|\d*+\.\d++)(?:e[+-]?\d++)?")
_COMMA_GROUPED = pattern(r"(?:[1-9]\d{0,2}(?:,\d{3})++|[1-9]\d?(?:,\d\d(?!\d))++,\d{3})(?:\.\d++)?")  # or 1,20,000
_POINT_GROUPED = pattern(r"[1-9]\d{0,2}(?:\.\d{3})++(?:,\d++)?")
_OTHERWISE_GROUPED = pattern(rf"[1-9]\d{{0,2}}(?:[ {_GROUPERS}]\d{{3}})++(?:[.,]\d++)?")
_DECIMAL_COMMA = pattern(r"(?:0|[1-9]\d*+),\d++")
_EITHER = pattern(r"[1-9]\d{0,2}([.,])\d{3}")
# Python refuses to read an integer of more than 4,300 digits.
_MAX_LENGTH = 4000


def read_digits(line: Line, at: int) -> list[Amount]:
    """The readings of the digits that start at `at`. A zero-led code has none."""
    found = _LITERAL.match(line.plain, at)
    assert found
    if found[0].isdecimal() and (spaced := _SPACED.match(line.plain, at)) and not _follows_digits(line, at):
        whole = list(_readings(line, spaced[0], at))
        if " 0" in spaced[0] or line.language.decimal_mark == "," or is_money(line, *spaced.span()):
            return whole
        # In English, "rooms 101 102" are two numbers, and "1 250" may be one.
        return whole + [
            each for part in re.finditer(r"\S+", spaced[0]) for each in _readings(line, part[0], at + part.start())
        ]
    return list(_readings(line, found[0], at))


def currency_before(line: Line, at: int) -> int | None:
    """The start of the currency's symbol or name that stands before `at`."""
    at -= line.plain.endswith(" ", 0, at)
    if at and unicodedata.category(line.plain[at - 1]) == "Sc":
        return at - 1
    found = line.language["currency"].before(line.plain, at - line.plain.endswith(".", 0, at))
    return found.start if found and found.end - found.start <= 3 and line.plain[found.start].isascii() else None


def currency_after(line: Line, at: int) -> int | None:
    """The end of the currency's symbol or name that stands after `at`."""
    at += line.plain.startswith((" ", "\u00a0", "\u202f"), at)
    if at < len(line.plain) and unicodedata.category(line.plain[at]) == "Sc":
        return at + 1
    found = line.language["currency"].at(line.plain, at)
    return found and found.end


def named_currency_after(line: Line, at: int) -> int | None:
    """As `currency_after`, for any currency in use. A code needs its capitals, since TRY and CUP are also words."""
    if (end := currency_after(line, at)) is not None or not line.plain[at : at + 2].strip()[:1].isalpha():
        return end
    found = line.language["any_currency"].after(line.plain, at)
    return found.end if found and (found.sense == "name" or line.cased[found.start : found.end].isupper()) else None


def is_money(line: Line, start: int, end: int) -> bool:
    return currency_before(line, start) is not None or currency_after(line, end) is not None


def _follows_digits(line: Line, at: int) -> bool:
    token = line.token_at(at - 2) if line.plain.endswith(" ", 0, at) else None
    return token is not None and line.plain[token[0] : token[1]].isdecimal()


def _readings(line: Line, written: str, start: int) -> Iterator[Amount]:
    end = start + len(written)
    wholes = _as_one_number(line, written, start) if len(written) <= _MAX_LENGTH else []
    yield from (Amount(start, end, Fraction(int(each)) if each.isdecimal() else Fraction(each)) for each in wholes)
    if separator := _list_separator(written, is_number=bool(wholes)):
        for piece in written.split(separator):
            yield from _readings(line, piece, start)
            start += len(piece) + 1
    elif not wholes:
        yield Amount(start, end, None)


def _as_one_number(line: Line, written: str, start: int) -> list[str]:
    if "，" in written:
        grouped = written.replace("，", ",")
        return [grouped.replace(",", "")] if _COMMA_GROUPED.fullmatch(grouped) else []
    if found := _EITHER.fullmatch(written):
        grouped, decimal = written.replace(found[1], ""), written.replace(",", ".")
        if found[1] != line.language.decimal_mark:
            return [grouped]
        # A price seldom has three decimals, so its writer may follow another country's usage.
        return [decimal, grouped] if is_money(line, start, start + len(written)) else [decimal]
    written = written.replace("٫", ".")
    if _PLAIN.fullmatch(written):
        return [written]
    if _COMMA_GROUPED.fullmatch(written):
        return [written.replace(",", "")]
    if _POINT_GROUPED.fullmatch(written):
        return [written.replace(".", "").replace(",", ".")]
    if _OTHERWISE_GROUPED.fullmatch(written) or _DECIMAL_COMMA.fullmatch(written):
        return [re.sub(r"[^\d.]", "", written.replace(",", "."))]
    return []


def _list_separator(written: str, *, is_number: bool) -> str | None:
    if is_number:
        return "，" if re.match(r"\d{3}，[1-9]", written) else None
    return next((each for each in "，," if each in written), None)
