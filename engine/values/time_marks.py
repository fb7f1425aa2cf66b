"""What a line says of a date or time, as marks. Each mark tests one thing: the month, the weekday, the hour.

The line is first rewritten with one symbol for each word or number, which makes it the same in every language. A
handful of patterns then read the symbols. The languages' tables give these, some with a number after them:

    M month   W weekday   R day from today   X next, this or last, of a W or of k week, m month, y year
    Y O D     the 年, 月 and 日 after a number     P part of the day, as its hours   N noon or midnight   Z time zone
    H o'clock   u minutes   s seconds   h half   g German halb   q quarter   p past   t to   & and   c less   @ at
    I in   A ago   w within (before a length of time)   l later   a ago   v within   f after   b before   r from
    + days after   - between two times (-1: alternatives, -2: a dash)   _ filler   C another calendar
    F for, before a count   L any other word of time   G an era such as 令和, as the year before its first
    ? before a symbol: only if the words around it agree, as for "may" and "sat"

The line itself gives n, a number below 100; o, an ordinal; J, a year; K, another number; E, a date in digits; T, a time
in digits; e, two numbers that may be either; Q, a length of time from now; S, one from another time; and `.`, the rest.
"""

import re
from calendar import monthrange
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import Any, Literal, NamedTuple

from .time_symbols import Symbol

Slot = Literal["year", "month", "week", "day", "weekday", "clock", "period"]
Test = Callable[[datetime, datetime], bool]
"""Takes the time in question and the reference time, both as the user's clock shows them."""

DAY, HALF_DAY = 86_400, 43_200


class Mark(NamedTuple):
    first: int
    last: int
    """The indexes of its first and last symbols."""
    slot: Slot
    test: Test
    is_relative: bool = False


_Part = tuple[Slot, Test] | tuple[Slot, Test, Literal[True]]
"""A slot and its test, and True if that counts from the reference time."""
_Read = Callable[[Sequence[Symbol]], Sequence[_Part]]


def _values(symbols: Sequence[Symbol], kinds: str) -> list[Any]:
    return [each.value for each in symbols if each.kind in kinds]


class Clock(NamedTuple):
    """The test of a time of day. It is no mere function, since one end of a range settles the other."""

    seconds: int
    cycle: int
    """Half a day, where it may be before or after noon."""

    def __call__(self, time: datetime, _: datetime) -> bool:
        return (time.hour * 3600 + time.minute * 60 + time.second) % self.cycle == self.seconds


def _clock(hour: int, minute: int = 0, second: int = 0, *, is_24h: bool = False) -> list[_Part]:
    """Without a part of the day, 3:30 may be either. `minute` may be negative, for ten to five."""
    if hour > 24 or abs(minute) > 59:
        return []
    cycle = DAY if is_24h or not 0 < hour <= 12 else HALF_DAY
    return [("clock", Clock((hour * 3600 + minute * 60 + second) % cycle, cycle))]


def _hour_with(symbol: Symbol, minute: int = 0, second: int = 0) -> list[_Part]:
    if symbol.kind in "JK":
        return _clock(*divmod(symbol.value, 100))
    return _clock(symbol.value, minute, second, is_24h=symbol.kind == "N")


def _minutes(symbol: Symbol) -> int:
    return 30 if symbol.kind == "h" else 15 * (symbol.value or 1) if symbol.kind == "q" else symbol.value


def _minutes_then_hour(symbols: Sequence[Symbol]) -> list[_Part]:
    """Ten past five, fünf vor halb drei, 差十分三点. In digits, "5 to 6" is a range."""
    kinds = "".join(each.kind for each in symbols)
    is_range = symbols[0].is_digits and "@" not in kinds
    if kinds.startswith("nt") and (is_range or symbols[0].value not in (5, 10, 20, 25)):
        return []
    minutes = _minutes(symbols[kinds[0] == "c"]) * (1 if re.search("[pf]", kinds) else -1)
    return _hour_with([each for each in symbols if each.kind in "nN"][-1], minutes - 30 * ("g" in kinds))


def _hour_then_minutes(symbols: Sequence[Symbol]) -> list[_Part]:
    """5 Uhr 30, las tres y media, 三点差五分, seven thirty."""
    hour, *rest = (each for each in symbols if each.kind in "nNJKhq")
    sign = -1 if any(each.kind == "c" for each in symbols) else 1
    if rest and rest[0].kind == "n" and rest[0].value < 10 and symbols[-1].kind == "n" and not rest[0].is_padded:
        # The 4 of "15 Uhr 4 Personen" is no minute.
        rest = rest if any(each.kind in "&c" for each in symbols) else []
    return _hour_with(hour, *(sign * _minutes(each) for each in rest))


def _minutes_before(symbols: Sequence[Symbol]) -> list[_Part]:
    """In Japanese, 3時10分前 is ten to three. In Chinese it is "before 3:10"."""
    return [] if symbols[-1].is_chinese else _clock(symbols[0].value, -symbols[2].value)


def _date(year: int | None, month: int | None, day: int | None) -> list[_Part]:
    if (month or 1) > 12 or (day or 1) > 31 or 0 in (month, day):
        return []
    parts: list[_Part] = []
    if day:
        parts.append(("day", lambda time, _: time.day == day))
    if month:
        parts.append(("month", lambda time, _: time.month == month))
    if year is not None:
        parts.append(("year", lambda time, _: _is_year(time, year)))
    return parts


def _is_year(time: datetime, year: int) -> bool:
    return time.year == year or (year < 100 and time.year in (1900 + year, 2000 + year))


def _either_date(readings: Sequence[tuple[int | None, int, int]]) -> list[_Part]:
    """3/4 is the third of April or the fourth of March."""
    valid = [(year, month, day) for year, month, day in readings if 0 < month <= 12 and 0 < day <= 31]

    def test(time: datetime, _: datetime) -> bool:
        return any((time.month, time.day) == (m, d) and (y is None or _is_year(time, y)) for y, m, d in valid)

    slots: list[Slot] = ["day", "month"] if not valid or valid[0][0] is None else ["day", "month", "year"]
    return [(slot, test) for slot in slots] if valid else []


def _pair(first: int, second: int) -> list[_Part]:
    return _either_date([(None, first, second), (None, second, first)])


def _named_date(symbols: Sequence[Symbol]) -> list[_Part]:
    return _date(*(next(iter(_values(symbols, kinds)), None) for kinds in ("J", "M", "no")))


def _dashed_date(symbols: Sequence[Symbol]) -> list[_Part]:
    """9-Apr-27."""
    day, *year = _values(symbols, "nJ")
    return _date(year[0] if year else None, _values(symbols, "M")[0], day)


def _numbered_date(symbols: Sequence[Symbol]) -> list[_Part]:
    """2027年4月9日, in which the last 日 may be left out."""
    kinds = [each.kind for each in symbols] + ["D"]
    parts = {kinds[at + 1]: each.value for at, each in enumerate(symbols) if each.kind in "nJ"}
    return _date(parts.get("Y"), parts.get("O"), parts.get("D"))


def _days_from_now(*days: int) -> list[_Part]:
    return [("day", lambda time, now: (time.date() - now.date()).days in days, True)]


def _weekday(day: int) -> list[_Part]:
    return [("weekday", lambda time, _: time.weekday() == day)]


def _nth_weekday(symbols: Sequence[Symbol]) -> list[_Part]:
    """The second Tuesday of a month. "The last Friday of March" is not last Friday."""
    which, weekday = symbols[0], _weekday(symbols[1].value)
    if which.kind == "o":
        # After a comma, as in "the 5th, Friday", the ordinal is the day of the month.
        is_count = which.value <= 5 and symbols[1].start - which.end <= 1
        return [*weekday, ("week", lambda time, _: (time.day + 6) // 7 == which.value)] if is_count else []
    if which.value == -1:
        return [*weekday, ("week", lambda time, _: time.day + 7 > monthrange(time.year, time.month)[1])]
    return weekday


def _shifted_weekday(symbols: Sequence[Symbol]) -> list[_Part]:
    """ "Next Friday" is the one that comes first, or the one of next week."""
    (shift,), (day,) = _values(symbols, "X"), _values(symbols, "W")
    low, high = {-1: (-13, -1), 0: (-6, 7), 1: (1, 13), 2: (8, 20)}[shift]
    return [*_weekday(day), ("week", lambda time, now: low <= (time.date() - now.date()).days <= high, True)]


def _shifted_period(symbols: Sequence[Symbol]) -> list[_Part]:
    (shift,), kinds = _values(symbols, "X"), {each.kind for each in symbols}
    if "y" in kinds:
        return [("year", lambda time, now: time.year - now.year == shift, True)]
    if "m" in kinds:
        return [("month", lambda time, now: _months_between(time, now) == shift, True)]
    # A Chinese week starts on Monday. Elsewhere some start it on Sunday.
    starts = (1,) if symbols[0].is_chinese else (1, 0)
    return [("week", lambda time, now: any(_week(time, each) - _week(now, each) == shift for each in starts), True)]


def _week(day: date, start: int) -> int:
    return (day.toordinal() - start) // 7


def _months_between(time: date, now: date) -> int:
    return (time.year - now.year) * 12 + time.month - now.month


def _from_now(symbols: Sequence[Symbol]) -> list[_Part]:
    """In 10 days, 两周后, within an hour."""
    seconds, months, is_within = symbols[0].value
    if is_within:
        limit = seconds + months * 31 * 86_400
        return [
            (
                "week",
                lambda time, now: 0 <= (time.date() - now.date()).days <= limit // 86_400 + (limit % 86_400 > 0),
                True,
            )
        ]
    if months:
        return [("month", lambda time, now: abs((time - now).days - months * 30.44) <= 4, True)]
    if seconds % 86_400 == 0:
        return _days_from_now(seconds // 86_400)

    def is_clock(time: datetime, now: datetime) -> bool:
        return ((time - now).total_seconds() - seconds + 60) % 86_400 <= 120

    return [
        ("day", lambda time, now: time.date() == (now + timedelta(seconds=seconds)).date(), True),
        ("clock", is_clock, True),
    ]


def _period(symbols: Sequence[Symbol]) -> list[_Part]:
    low, high = symbols[0].value
    return [("period", lambda time, _: low <= time.hour < high or time.hour + 24 < high)]


def _weeks_then_weekday(symbols: Sequence[Symbol]) -> list[_Part]:
    """Friday in two weeks is in the week that is two weeks away."""
    ((seconds, months, is_within),), (day,) = _values(symbols, "Q"), _values(symbols, "W")
    if months or is_within or seconds % 604_800:
        return []
    return [*_weekday(day), ("week", lambda time, now: abs((time - now).days - seconds // 86_400) <= 7, True)]


_PATTERNS: list[tuple[re.Pattern[str], _Read]] = [
    (re.compile(pattern), read)
    for pattern, read in list[tuple[str, _Read]](
        [
            ("G[nK]Y", lambda s: _date(s[0].value + s[1].value, None, None)),
            ("E", lambda s: _either_date(s[0].value)),
            ("TH?", lambda s: _clock(*s[0].value, is_24h=s[0].is_padded)),
            ("(?<=[@P])e|e(?=[HP])", lambda s: _clock(*s[0].value)),
            ("e", lambda s: _pair(*s[0].value) or _clock(*s[0].value)),
            ("[nJ]YnO(?:nD?(?!H))?|JY|nO(?:nD?(?!H))?|nD", _numbered_date),
            ("(?:(?<!F)nu?|[hq])(?:[pfbA]|t@?)g?[nN]H?|c(?:nu?|q)nH", _minutes_then_hour),
            ("gq?nH?", lambda s: _clock(_values(s, "n")[0], -15 if s[1].kind == "q" else -30)),
            ("hn(?![.u])", lambda s: _clock(s[1].value, 30)),
            ("[nN]H?[&c](?:[hq]|nu)|(?:nH|N|(?<=@)n)[&c]n(?![.M])", _hour_then_minutes),
            ("nHnua", _minutes_before),
            ("nH(?:[hq]|nu(?:ns)?|n(?![MOD]))?|[JK](?=[HP])|(?<=@)K|N", _hour_then_minutes),
            ("(?<!M)nn(?=P)|(?<=[@P])nn(?![.M])", _hour_then_minutes),
            ("n-M(?:-[Jn])?|M-n-J", _dashed_date),
            ("M[no](?![HP])J?|[no]M(?![no](?![HPn]))J?|MJ?", _named_date),
            (
                "[no](?=[-t][no]M)|(?<=M[no][-t])[no](?![HPM])|n(?=-nD)|(?<=On-)n",
                lambda s: _date(None, None, s[0].value),
            ),
            (
                "(?<!F)n(?=[-t]@?(?:n[HP]|[TN]))|n(?=P)|(?<=@)n(?![MOD])|(?<=@n[-t])n"
                "|(?:(?<=P)|(?<=[nT]P[-t])|(?<=N[-t]))n(?![.MOD])",
                _hour_then_minutes,
            ),
            ("n-n(?![-.n])", lambda s: _pair(s[0].value, s[2].value)),
            ("o(?![WkL])|(?<=W)n(?![.HP])", lambda s: _date(None, None, s[0].value)),
            ("J", lambda s: _date(s[0].value, None, None)),
            ("[oX]W(?=I?(?:M|X?m))", _nth_weekday),
            ("XW|WX(?![kmy])", _shifted_weekday),
            ("X[kmy](?!I?M|m)|kX", _shifted_period),
            ("XP", lambda s: _days_from_now(s[0].value) + _period(s[1:])),
            ("WQ|QW", _weeks_then_weekday),
            ("W", lambda s: _weekday(s[0].value)),
            ("R", lambda s: _days_from_now(*s[0].value)),
            ("Q", _from_now),
            ("P", _period),
        ]
    )
]


def read_marks(symbols: Sequence[Symbol]) -> Iterator[Mark]:
    kinds, at = "".join(each.kind for each in symbols), 0
    while at < len(kinds):
        end = at + 1
        for pattern, read in _PATTERNS if kinds[at] != "." else ():
            if (found := pattern.match(kinds, at)) and (parts := read(symbols[at : found.end()])):
                end = found.end()
                yield from (Mark(at, end - 1, part[0], part[1], is_relative=len(part) > 2) for part in parts)
                break
        at = end
