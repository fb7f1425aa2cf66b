"""Whether a number is negative. A dash is a sign, unless it joins a range or a word."""

import re

from ...quotes.edges import is_cased

_POSITIVE, _NEGATIVE, _EITHER = (1,), (-1,), (1, -1)
_CURRENCY = r"(?:(?:us|hk|nt|[acr])?[$€£¥₹₩₽] ?|(?:usd|eur|gbp|cny|rmb|jpy) ?)?"
_SIGN = re.compile(rf"(?:([-‐‑–])|− ?|负的? ?|零下 ?|\b(?:minus|negative)[\s-]){_CURRENCY}\Z")
_NUMERAL = r"[\d一二两三四五六七八九十百千万]"
_NUMBER_AND_UNIT = re.compile(rf"{_NUMERAL} ?([^\W\d]{{0,3}}) ?\Z")
_REACH = 24


def signs_of(text: str, start: int, end: int) -> tuple[int, ...]:
    """The signs that the number from `start` to `end` may have."""
    sign = _SIGN.search(text, max(start - _REACH, 0), start)
    if sign is None:
        return _NEGATIVE if text.startswith(" below zero", end) else _POSITIVE
    before = text[max(sign.start() - _REACH, 0) : sign.start()]
    if sign[1]:
        return _dash_signs(before, text[end : end + _REACH].lstrip())
    # "10 minus 5" takes 5 away.
    return _EITHER if sign[0].startswith(("minus", "−")) and before.rstrip()[-1:].isdigit() else _NEGATIVE


def _dash_signs(before: str, after: str) -> tuple[int, ...]:
    last = before[-1:]
    if is_cased(last) or re.search(rf"(?:[%°)]|\d[\"'$€£]|{_NUMERAL})\Z", before):
        return _POSITIVE
    if last == "-":
        return _EITHER
    found = _NUMBER_AND_UNIT.search(before)
    if found is None:
        return _NEGATIVE
    # Chinese has no spaces to tell 3元-5元 from 3号改为-5, so the units must.
    unit = found[1]
    if unit and after.startswith(unit):
        return _POSITIVE
    could_be_range = not unit or (len(unit) < 3 and not unit.isascii() and unit[-1] not in "为是成到至了加减")
    return _EITHER if could_be_range else _NEGATIVE
