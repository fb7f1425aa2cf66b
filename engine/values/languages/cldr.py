"""Words from the Unicode CLDR, read through Babel and put in the form of our own tables."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, cast

from ..units import RARE_UNITS, UNITS
from .tables import WITH_TIME_WORDS

if TYPE_CHECKING:
    from babel import Locale

# One count for each plural form that a language may have.
_COUNTS = (1, 2, 3, 5, 11, 1.5)
_WIDTHS = ("long", "short")
_MEASURES = ("duration", "length", "mass", "volume", "area", "speed", "digital", "temperature")
# The hours that a part of the day may cover. They are wider than CLDR's own, which differ by language.
_DAY_PERIODS = {"morning": "P0,13", "afternoon": "P11,20", "evening": "P16,25", "night": "P17,30"}
_NUMBER = re.compile(r"\d[\d.,٫]*")


def words(tag: str, role: str) -> dict[str, str]:
    """Each word that CLDR has for a role, with its sense."""
    sources = {
        "scale": _scales,
        "unit": _units,
        "other_unit": _other_units,
        "any_currency": _currencies,
        "time": _times,
    }
    source = sources.get(role)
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
    for name, unit in (RARE_UNITS | UNITS).items():
        key = f"{'duration' if unit.dimension == 'months' else unit.dimension}-{name}"
        yield from ((word, name) for word in _unit_names(locale, key, _WIDTHS if name in UNITS else ("long",)))


def _other_units(locale: "Locale") -> Iterator[tuple[str, str]]:
    """A single letter is too often a word."""
    for key in cast(dict[str, object], locale.unit_display_names):
        if key.startswith(_MEASURES):
            names = (word.strip().rstrip(".") for word in _unit_names(locale, key, _WIDTHS))
            yield from ((word, "") for word in names if len(word) > 1 or not word.isascii())


def _unit_names(locale: "Locale", key: str, widths: Sequence[Literal["long", "short"]]) -> Iterator[str]:
    from babel.units import UnknownUnitError, format_unit

    for width in widths:
        for count in _COUNTS:
            # Not every language has a name for every unit.
            with suppress(UnknownUnitError):
                written = format_unit(count, key, width, locale=locale)
                # Arabic has one word for "two hours", which is no name of a unit.
                if found := _NUMBER.match(written):
                    yield written[found.end() :]


def _currencies(locale: "Locale") -> Iterator[tuple[str, str]]:
    """The last word of each name, as "Thai baht" is said, and the codes."""
    from babel.core import get_global
    from babel.numbers import get_currency_name, get_territory_currencies

    for territory in get_global("territory_currencies"):
        for code in get_territory_currencies(territory):
            yield code, "code"
            yield from ((get_currency_name(code, count, locale).split()[-1], "name") for count in (1, 2, 5))


def _times(locale: "Locale") -> Iterator[tuple[str, str]]:
    from babel.dates import format_timedelta, get_day_names, get_month_names, get_relative_name

    yield from () if locale.language in WITH_TIME_WORDS else _day_periods(locale)
    for context in ("format", "stand-alone"):
        for month, name in cast(dict[int, str], get_month_names("abbreviated", context, locale)).items():
            if not _NUMBER.search(name):
                yield name, f"?M{month}"
    for context in ("format", "stand-alone"):
        for month, name in cast(dict[int, str], get_month_names("wide", context, locale)).items():
            # Chinese, Japanese and Korean months are numbered, and are read as numbers. "Tháng 3" is a name.
            if not _NUMBER.match(name) and not name.endswith("月"):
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


def _day_periods(locale: "Locale") -> Iterator[tuple[str, str]]:
    from babel.dates import get_period_names

    for width in ("abbreviated", "wide"):
        periods = cast(dict[str, str], get_period_names(width, "format", locale))
        yield from ((periods[key], _DAY_PERIODS[key[:-1]]) for key in periods if key[:-1] in _DAY_PERIODS)
