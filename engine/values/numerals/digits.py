"""Numbers in digits. A point or comma may group thousands, start the decimals or separate the items of a list."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_NARROW_SPACES = "\u00a0\u2009\u202f"
_LITERAL = re.compile(
    # A plain space separates two numbers, unless what follows could not stand alone.
    rf"[1-9]\d{{0,2}}(?:(?: \d{{3}}){{0,4}} 000|(?:[{_NARROW_SPACES}]\d{{3}})+)(?:[.,]\d+)?(?!\d)"
    r"|(?:\d+|(?<![\w.])(?=\.\d))(?:[.,，]\d+|['’]\d{3}(?!\d))*(?:e[+-]?\d{1,3}(?![a-z\d]))?"
)
_PLAIN = re.compile(r"(?:\d+|\d*\.\d+)(?:e[+-]?\d+)?")
_GROUPED = re.compile(
    rf"(?:[1-9]\d{{0,2}}(?:[,，'’ {_NARROW_SPACES}]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})(?:\.\d+)?"  # 1,200 or 1,20,000
)
_DECIMAL_COMMA = re.compile(rf"[1-9]\d{{0,2}}(?:[. {_NARROW_SPACES}]\d{{3}})+(?:,\d+)?")
_SHORT_DECIMAL_COMMA = re.compile(r"\d+,\d+")
# Python refuses to read an integer of more than 4,300 digits.
_MAX_LENGTH = 4000


class Digits(NamedTuple):
    start: int
    end: int
    plain: str | None
    """As Python writes numbers. None when there are too many digits."""


def read_digits(text: str, at: int) -> list[Digits]:
    """The readings of the digits that start at `at`."""
    found = _LITERAL.match(text, at)
    return list(_readings(found[0], at)) if found else []


def _readings(written: str, start: int) -> Iterator[Digits]:
    wholes = _as_one_number(written)
    for plain in wholes:
        yield Digits(start, start + len(written), plain if len(plain) <= _MAX_LENGTH else None)
    if separator := _list_separator(written, is_number=bool(wholes)):
        for piece in written.split(separator):
            yield from _readings(piece, start)
            start += len(piece) + 1
    elif not wholes:
        yield Digits(start, start + len(written), None)


def _as_one_number(written: str) -> list[str]:
    if _GROUPED.fullmatch(written):
        return [re.sub(r"[^\d.]", "", written)]
    plain = [written] if _PLAIN.fullmatch(written) else []
    if _DECIMAL_COMMA.fullmatch(written) or _SHORT_DECIMAL_COMMA.fullmatch(written):
        plain.append(re.sub(r"[^\d,]", "", written).replace(",", "."))
    return plain


def _list_separator(written: str, *, is_number: bool) -> str | None:
    if not is_number:
        return next((each for each in "，,." if each in written), None)
    if "，" in written:
        return None if "，0" in written else "，"
    could_be_pair = _SHORT_DECIMAL_COMMA.fullmatch(written) and not _GROUPED.fullmatch(written)
    return "," if could_be_pair and ",0" not in written else None
