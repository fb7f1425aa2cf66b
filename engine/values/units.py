"""The units that `x-unit` may name, with their exact sizes. The words for them in each language come from CLDR."""

from fractions import Fraction
from functools import lru_cache
from typing import Literal, NamedTuple

Dimension = Literal["duration", "months", "length", "mass"]
"""A month has no fixed number of days, so months and years convert only into each other."""


class Unit(NamedTuple):
    dimension: Dimension
    size: Fraction
    """In seconds, months, metres or grams."""


def _sized(dimension: Dimension, **sizes: int | str) -> dict[str, Unit]:
    return {name: Unit(dimension, Fraction(size)) for name, size in sizes.items()}


UNITS = (
    _sized("duration", millisecond="0.001", second=1, minute=60, hour=3600, day=86_400, week=604_800)
    | _sized("months", month=1, year=12)
    | _sized("length", millimeter="0.001", centimeter="0.01", meter=1, kilometer=1000)
    | _sized("length", inch="0.0254", foot="0.3048", yard="0.9144", mile="1609.344")
    | _sized("mass", milligram="0.001", gram=1, kilogram=1000, tonne=10**6)
    | _sized("mass", ounce="28.349523125", pound="453.59237", stone="6350.29318")
)
RARE_UNITS = (
    _sized("duration", microsecond="0.000001")
    | _sized("months", decade=120, century=1200)
    | _sized("length", micrometer="0.000001", decimeter="0.1", **{"nautical-mile": 1852})
    | _sized("mass", microgram="0.000001", ton="907184.74")
)
"""Read only by their full names, since symbols such as `c` and `dec` mostly mean something else."""
_ALL_UNITS = RARE_UNITS | UNITS
SYMBOLS = {
    **{"ms": "millisecond", "s": "second", "sec": "second", "min": "minute", "h": "hour", "hr": "hour", "d": "day"},
    **{"mm": "millimeter", "cm": "centimeter", "m": "meter", "km": "kilometer"},
    **{"in": "inch", "ft": "foot", "yd": "yard", "mi": "mile"},
    **{"mg": "milligram", "g": "gram", "kg": "kilogram", "t": "tonne", "oz": "ounce", "lb": "pound"},
}


def unit_named(name: str) -> Unit | None:
    """The unit for an `x-unit`: its name in the singular or plural, in either spelling, or its symbol."""
    name = SYMBOLS.get(name, name).replace("metre", "meter").replace("feet", "foot").replace("inches", "inch")
    return UNITS.get(name) or UNITS.get(name.removesuffix("s"))


@lru_cache(maxsize=256)
def units_in(sense: str) -> tuple[Unit, ...]:
    """The units that a language's table gives as a word's sense, such as `minute meter` or `500 gram`."""
    names = sense.split()
    count = int(names.pop(0)) if sense[:1].isdecimal() else 1
    return tuple(Unit(_ALL_UNITS[name].dimension, _ALL_UNITS[name].size * count) for name in names)


def converts_to(quantity: Fraction, value: Fraction) -> bool:
    """Whether `value` is `quantity`. One that takes over five digits to write may be rounded to three or more."""
    if value == quantity:
        return True
    if not 1e-300 < abs(quantity) < 1e300 or Fraction(f"{float(quantity):.5g}") == quantity:
        return False
    return any(value == Fraction(f"{float(quantity):.{digits}g}") for digits in range(3, 18))
