"""Words from the Unicode CLDR, read through Babel and put in the form of our own tables."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, Any, cast

from ..units import UNITS

if TYPE_CHECKING:
    from babel import Locale

# One count for each plural form that a language may have.
_COUNTS = (1, 2, 3, 5, 11, 1.5)
_WIDTHS = ("long", "short")
_NUMBER = re.compile(r"\d[\d.,٫]*")


def words(tag: str, role: str) -> dict[str, str]:
    """Each word that CLDR has for a role, with its sense."""
    source = {"scale": _scales, "unit": _units, "time": _times}.get(role)
    if source is None or (locale := _locale(tag)) is None:
        return {}
    return {word.strip(" .\u00a0\u202f\u200f"): sense for word, sense in source(locale)}


def decimal_mark(tag: str) -> str:
    from babel.numbers import get_decimal_symbol

    return get_decimal_symbol(locale) if (locale := _locale(tag)) else "."


@lru_cache(maxsize=64)
def _locale(tag: str) -> "Locale | None":
    from babel import Locale, UnknownLocaleError

    for each in (tag, tag.partition("-")[0]):
        with suppress(UnknownLocaleError, ValueError):
            return Locale.parse(each, sep="-")
    return None


def _scales(locale: "Locale") -> Iterator[tuple[str, str]]:
    for width in _WIDTHS:
        for patterns in cast(Any, locale.compact_decimal_formats).get(width, {}).values():
            for size, pattern in patterns.items():
                # A single letter is too often a unit.
                if (found := re.fullmatch(r"\u200f?0\s?([^\s0]{2,})", pattern.pattern.replace("'.'", ""))) is not None:
                    yield found[1], size


def _units(locale: "Locale") -> Iterator[tuple[str, str]]:
    from babel.units import format_unit

    for name, unit in UNITS.items():
        key = f"{'duration' if unit.dimension == 'months' else unit.dimension}-{name}"
        for width in _WIDTHS:
            for count in _COUNTS:
                written = format_unit(count, key, width, locale=locale)
                # Arabic has one word for "two hours", which is no name of a unit.
                if found := _NUMBER.match(written):
                    yield written[found.end() :], name


def _times(locale: "Locale") -> Iterator[tuple[str, str]]:
    from babel.dates import format_timedelta, get_day_names, get_month_names, get_relative_name

    for context in ("format", "stand-alone"):
        for month, name in cast(dict[int, str], get_month_names("abbreviated", context, locale)).items():
            if not _NUMBER.search(name):
                yield name, f"?M{month}"
    for context in ("format", "stand-alone"):
        for month, name in cast(dict[int, str], get_month_names("wide", context, locale)).items():
            # Chinese, Japanese and Korean months are numbered, and are read as numbers.
            if not _NUMBER.search(name) and not name.endswith("月"):
                yield name, f"M{month}"
        yield from (
            (name, f"W{day}") for day, name in cast(dict[int, str], get_day_names("wide", context, locale)).items()
        )
    for field, symbol in (("week", "k"), ("month", "m"), ("year", "y")):
        yield from (
            (name, f"X{n} {symbol}") for n in (-1, 0, 1) if (name := get_relative_name(field, n, locale=locale))
        )
    days = {n: name for n in range(-2, 3) if (name := get_relative_name("day", n, locale=locale))}
    # The Hindi कल is both yesterday and tomorrow.
    yield from ((name, "R" + ",".join(str(n) for n in days if days[n] == name)) for name in days.values())
    for seconds, symbol in ((86_400, "I"), (-86_400, "A")):
        written = format_timedelta(timedelta(seconds=3 * seconds), add_direction=True, locale=locale)
        if (found := _NUMBER.search(written)) and found.start():
            yield written[: found.start()], symbol
