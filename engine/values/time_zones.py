"""The time zones that a line names. "3pm EST" is not 15:00 on the user's own clock."""

from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import NamedTuple

from ..quotes.edges import pattern
from .lines import Line

Zones = tuple[tzinfo, ...]
"""Each zone that a name may mean. Empty for one whose clock we do not know."""

_OFFSET = pattern(r" ?([+-])(\d\d?)(?::?(\d\d))?(?!\d)")
_WITH_CITIES = ("Africa/", "America/", "Asia/", "Australia/", "Europe/", "Pacific/Auckland", "Pacific/Honolulu")
_NO_NOUN = ("after_zone", "no_unit", "not_a_noun", "opener", "time")
_TIME = pattern(r" (?:standard |daylight |summer )?time\b")
_PLACE_THEN_TIME = pattern(r"([a-z]{2,20}+(?: [a-z]{2,20})??) time\b")


def offset_at(text: str, at: int) -> tuple[Zones, int]:
    """The zone of the `+05:30` at `at`, or UTC if there is none, and its end."""
    found = _OFFSET.match(text, at)
    offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0)) * int(f"{found[1]}1") if found else timedelta()
    return (timezone(offset),) if abs(offset) < timedelta(days=1) else (), found.end() if found else at


class Named(NamedTuple):
    zones: Zones
    end: int
    is_sure: bool = True
    """False where the name may as well be an ordinary word, as in "9am CT scan" and "fly to IST"."""


def zone_at(line: Line, at: int, before: str, *, is_adjacent: bool) -> Named | None:
    """The zone whose name starts at `at`. `before` is the kind of the symbol before it, as in time_marks.py."""
    text, language = line.plain, line.language
    after_number, after_clock = before in "neKTHPN", before in "THPN" and is_adjacent
    if found := language["zone"].at(text, at):
        name, time = line.cased[at : found.end], _TIME.match(text, found.end)
        if time or not name.isascii():
            return Named(_zones(found.sense), time.end() if time else found.end)
        ends_clause = not text[found.end : found.end + 2].lstrip()[:1].isalpha()
        ends_phrase = ends_clause or any(language[role].after(text, found.end) for role in _NO_NOUN)
        if len(name) in (3, 4) and (name.isupper() or (after_clock and language.code == "en")):
            return Named(_zones(found.sense), found.end, after_clock or (ends_phrase and before not in "tr@"))
        # "Est" and "ist" are words of other languages, and "3pm Central Park" and "3pm Mt Hood" name places.
        starts_name = not ends_phrase and line.cased[found.end : found.end + 3].lstrip().istitle()
        follows_time = after_number or (before in "RWE" and name.isupper())
        is_placed = after_clock or (follows_time and (ends_clause or (ends_phrase and is_adjacent)))
        if is_placed and (name.isupper() or (language.code == "en" and not starts_name)):
            return Named(_zones(found.sense), found.end, ends_phrase and before not in "neK")
    if (place := _PLACE_THEN_TIME.match(text, at)) is None:
        return None
    if key := _cities().get(place[1]):
        return Named(_zones(key), place.end())
    is_place = after_number and line.cased[at : place.end(1)].istitle() and not language["time"].at(text, at)
    return Named((), place.end()) if is_place and place[1] not in ("local", "my", "your", "our") else None


def on_clock(time: datetime, zone: tzinfo, season: datetime) -> datetime:
    """What the zone's clocks show at `time`, as they are set at `season`."""
    offset = season.astimezone(zone).utcoffset() or timedelta()
    return time.astimezone(timezone(offset)).replace(tzinfo=None)


@cache
def _zones(sense: str) -> Zones:
    from babel.dates import get_timezone

    zones: list[tzinfo] = []
    for name in sense.split():
        # A system may have no database of time zones.
        with suppress(LookupError):
            zones += offset_at(name, 0)[0] if name[0] in "+-" else [get_timezone(name)]
    return tuple(zones)


@cache
def _cities() -> dict[str, str]:
    """The cities that the IANA zones are named after, as CLDR lists them. Islands such as Wake are left out."""
    from babel.core import get_global

    keys = (key for key in get_global("zone_territories") if key.startswith(_WITH_CITIES))
    return {key.rpartition("/")[2].replace("_", " ").lower(): key for key in keys}
