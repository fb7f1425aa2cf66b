"""Whether a date, time or duration agrees with what its quote writes.

The engine does not work a date out. It tests the model's against each mark of the quote, so a phrase that leaves room
("the end of March") leaves that much to the model, and no more.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import Literal, NamedTuple, get_args

from ..quotes.edges import pattern
from .claims import SHAPES
from .cut import Excerpt
from .languages.tables import WITH_TIME_WORDS
from .measures import units_of
from .time_marks import Mark, Slot
from .time_symbols import Symbol
from .time_zones import Zones, on_clock
from .tokens import Span
from .units import UNITS

Verdict = Literal["agrees", "lacks year", "lacks reference time", "differs"]
"""From best to worst."""

_DURATION_UNITS = [UNITS[name] for name in ("year", "month", "week", "day", "hour", "minute", "second")]
_DATE_SLOTS: set[Slot] = {"year", "month", "week", "day", "weekday"}
_WORDS_OF_TIME = set("LCSZkmy")
_UNKNOWN_SCRIPT = pattern(r"[^\W\d\u0000-\u024f\u3000-\u9fff]")
# Stands in where no mark needs the reference time, and for the date of a time of day.
_ANY_DAY = datetime(2000, 1, 3)


@dataclass(slots=True)
class _Moment:
    """Marks that speak of one time. "From Monday to Friday" has two."""

    marks: list[Mark] = field(default_factory=list[Mark])
    shift: timedelta = timedelta()
    """The two days of "two days after Friday"."""
    is_quoted: bool = False

    @property
    def slots(self) -> set[Slot]:
        return {mark.slot for mark in self.marks}


class _Said(NamedTuple):
    moments: list[_Moment]
    zones: list[Zones | None]
    """Each time zone that the quote's lines name. None for a mere mention of one, as in "local time"."""
    is_loose: bool
    """Whether it has a word of time that no mark tests."""
    possible_zones: Zones = ()
    """Those whose names may be ordinary words. The model may read them either way."""


def completed(value: str, form: str, now: datetime | None) -> str:
    """A local time with the seconds and the offset that RFC 3339 requires."""
    found = re.fullmatch(SHAPES[form], value)
    if form == "date" or found is None:
        return value
    day = f"{found['date']}T" if form == "date-time" else ""
    offset = found["offset"] or (now.isoformat(timespec="seconds")[19:25] if now else "")
    return f"{day}{found['clock'].zfill(5)}{found['seconds'] or ':00'}{offset}"


def judge(value: str, form: str, excerpts: Sequence[Excerpt], now: datetime | None) -> Verdict:
    """How a value of that shape stands to the quoted words."""
    time = _parsed(value, form)
    if time is None:
        return "differs"
    said = _said(excerpts)
    verdicts: set[Verdict] = {
        _judge(each, form, said, excerpts, now) for each in _on_users_clock(time, form, said, now)
    }
    return _best(verdicts)


def spells_clock(value: str, excerpts: Sequence[Excerpt]) -> bool:
    """Whether the quote gives this very time of day, as a plain string's HH:MM needs."""
    time = _parsed(value, "time")
    timed = (each for each in _said(excerpts).moments if "clock" in each.slots and not each.shift)
    return time is not None and any(
        all(not mark.is_relative and mark.test(time, time) for mark in each.marks if mark.slot not in _DATE_SLOTS)
        for each in timed
    )


def is_other_half_of_day(value: str, excerpts: Sequence[Excerpt]) -> bool:
    """Whether an HH:MM is twelve hours from the time that the quote gives, as 11:30 is from "11:30 pm"."""
    hour, _, rest = value.partition(":")
    return spells_clock(f"{(int(hour) + 12) % 24}:{rest}", excerpts) and not spells_clock(value, excerpts)


def lasts(value: str, excerpts: Sequence[Excerpt]) -> bool:
    """Whether an ISO duration is a length of time that the quote gives, or the quote gives one only loosely."""
    found = re.fullmatch(SHAPES["duration"], value)
    counts = [Fraction((each or "0").replace(",", ".")) for each in found.groups()] if found else []
    wanted = {"months": Fraction(0), "duration": Fraction(0)}
    for count, unit in zip(counts, _DURATION_UNITS, strict=True):
        wanted[unit.dimension] += count * unit.size
    lengths: list[dict[str, Fraction]] = []
    bare: set[Fraction] = set()
    for excerpt in excerpts:
        for amount in excerpt.amounts():
            units = units_of(excerpt.line, amount)[0]
            bare |= set() if units or amount.kind == "article" else {amount.value or Fraction(0)}
            lengths += [
                dict.fromkeys(wanted, Fraction(0)) | {unit.dimension: (amount.value or 0) * unit.size}
                for unit in units
                if unit.dimension in wanted
            ]
    if lengths:
        return wanted in lengths
    said = _said(excerpts)
    written = any(excerpt.line.cased[excerpt.start : excerpt.end].find(value) >= 0 for excerpt in excerpts)
    return written or said.is_loose or bool(said.moments) or (len(set(counts) - {0}) == 1 and max(counts) in bare)


def _best(verdicts: set[Verdict]) -> Verdict:
    ranked: tuple[Verdict, ...] = get_args(Verdict)
    return min(verdicts, key=ranked.index) if verdicts else "differs"


def _parsed(value: str, form: str) -> datetime | None:
    written = completed(value, form, None).upper()
    try:
        return datetime.fromisoformat(f"{_ANY_DAY.date()}T{written}" if form == "time" else written)
    except ValueError:
        return None


def _on_users_clock(time: datetime, form: str, said: _Said, now: datetime | None) -> Iterator[datetime]:
    """The time as the user would have said it. "3pm" at +01:00 is 14:00Z, and not 15:00Z."""
    offset, as_written = time.utcoffset(), time.replace(tzinfo=None)
    # At the two ends of the calendar, another clock may show no date at all.
    if offset is None or not all(1 < each.year < 9999 for each in (time, now or time)):
        yield as_written
        return
    zones = [zone for each in said.zones for zone in each or ()]
    # A time of day has no date to say whether it is summer time, so today's stands in, or else both seasons.
    seasons = [time] if form == "date-time" else [now] if now else [time, time.replace(month=7)]
    yield from (on_clock(time, zone, season) for zone in zones or said.possible_zones for season in seasons)
    if zones:
        return
    if said.zones or now is None:
        # We cannot tell that a place whose clock we do not know keeps the user's own.
        if now is None or () not in said.zones or offset != now.utcoffset():
            yield as_written
    else:
        yield on_clock(time, now.tzinfo or UTC, now)
        # The clocks may change between now and a time that is some days away.
        is_far = form == "date-time" and abs((time - now).days) >= 7
        if is_far and abs(offset - (now.utcoffset() or timedelta())) == timedelta(hours=1):
            yield as_written


def _judge(time: datetime, form: str, said: _Said, excerpts: Sequence[Excerpt], now: datetime | None) -> Verdict:
    today = now.replace(tzinfo=None) if now else None
    dated = [each for each in said.moments if each.slots & _DATE_SLOTS]
    timed = [each for each in said.moments if each.slots - _DATE_SLOTS]
    timed = [each for each in timed if "clock" in each.slots] or timed
    if not said.moments or (form == "time" and not timed):
        if not said.is_loose and not _is_bare_number(time, form, excerpts):
            return "differs"
        return "agrees" if now or form == "time" else "lacks reference time"
    if form == "date" and not dated and not said.is_loose:
        return "lacks reference time" if today is None else "agrees" if time.date() == today.date() else "differs"
    if form != "date" and timed:
        timed = [each for each in timed if _holds(each, time, today, lambda slot: slot not in _DATE_SLOTS)]
        if not timed:
            return "differs"
        # "Monday at 3 or Tuesday at 5" does not give Monday at 5.
        dated = timed if all(each.slots & _DATE_SLOTS for each in timed) else dated
    if form == "time":
        is_relative = all(any(mark.is_relative and mark.slot == "clock" for mark in each.marks) for each in timed)
        return "lacks reference time" if is_relative and now is None else "agrees"
    fits_month = _fits_month(time, said)
    verdicts: set[Verdict] = {
        _judge_date(each, time, today, said, fits_month=fits_month) for each in dated or [_Moment()]
    }
    return _best(verdicts)


def _fits_month(time: datetime, said: _Said) -> bool:
    """The 5 of "March 3 to 5" is in a month that the quote names, or early in the month after."""
    months = [mark for each in said.moments for mark in each.marks if mark.slot == "month" and not mark.is_relative]
    earlier = _ANY_DAY.replace(month=(time.month - 2) % 12 + 1)
    return not months or any(mark.test(time, time) or (time.day < 15 and mark.test(earlier, time)) for mark in months)


def _holds(moment: _Moment, time: datetime, today: datetime | None, wants: Callable[[Slot], bool]) -> bool:
    """Whether the marks in some slots hold. Those that count from now cannot fail without a reference time."""
    try:
        time -= moment.shift
        marks = (mark for mark in moment.marks if wants(mark.slot) and (today or not mark.is_relative))
        return all(mark.test(time, today or _ANY_DAY) for mark in marks)
    except OverflowError:
        return False


def _judge_date(moment: _Moment, time: datetime, today: datetime | None, said: _Said, *, fits_month: bool) -> Verdict:
    slots = moment.slots & _DATE_SLOTS
    # One o'clock tonight, and midnight on Friday, are on the next day's date.
    is_late = (
        time.hour < 6 and time.year > 1 and _holds(moment, time.replace(hour=23), today, lambda slot: slot == "period")
    )
    is_late = is_late and ("period" in moment.slots or ("clock" in moment.slots and time.hour == time.minute == 0))
    days = [time, time - timedelta(days=1)] if is_late and "clock" in moment.slots else [time]
    if not any(_holds(moment, day, today, _DATE_SLOTS.__contains__) for day in days):
        return "differs"
    if slots == {"day"} and not fits_month and not any(mark.is_relative for mark in moment.marks):
        return "differs"
    if today is None:
        is_relative = any(mark.is_relative for mark in moment.marks) or not slots & {"day", "month", "year"}
        return "lacks reference time" if is_relative else "agrees" if "year" in slots else "lacks year"
    if slots == {"weekday"} and (moment.shift or not said.is_loose):
        days_ahead = (time.date() - today.date()).days - moment.shift.days
        return "agrees" if (0 if moment.shift else -7) <= days_ahead <= 14 else "differs"
    is_anchored = "year" in slots or any(mark.is_relative for mark in moment.marks)
    return "agrees" if is_anchored or abs(time.year - today.year) <= 1 else "lacks year"


def _is_bare_number(time: datetime, form: str, excerpts: Sequence[Excerpt]) -> bool:
    """Whether the quote is a number alone, such as the "7" that answers "At what time?", and is the hour or the day."""
    (excerpt, *others), hour = excerpts, time.hour % 12 * 100 + time.minute
    symbols = excerpt.cut.symbols
    indexes = [at for at, each in enumerate(symbols) if each.end > excerpt.start and each.start < excerpt.end]
    kinds = "".join(symbols[at].kind for at in indexes)
    if others or not re.fullmatch(r"[^nK]{0,2}(?:nn?|K)", kinds) or excerpt.line.word(symbols[indexes[-1]].end)[0]:
        return False
    if indexes[0] and symbols[indexes[0] - 1].kind in "n-":
        return False
    numbers = [symbols[at].value for at in indexes if symbols[at].kind in "nK"]
    written = numbers[0] if kinds[-1] == "K" else numbers[0] * 100 + sum(numbers[1:])
    is_hour = written in (time.hour * 100 + time.minute, hour, hour + 1200 * (hour < 100))
    return (form != "time" and numbers == [time.day]) or (form != "date" and is_hour)


def _said(excerpts: Sequence[Excerpt]) -> _Said:
    moments: list[_Moment] = []
    zones: list[Zones | None] = []
    is_loose = False
    for excerpt in excerpts:
        line, symbols = excerpt.line, excerpt.cut.symbols
        quoted = [each for each in symbols if each.end > excerpt.start and each.start < excerpt.end]
        zones += [each.value for each in symbols if each.kind == "Z"]
        if any(each.kind == "C" for each in quoted):
            # The third month of the lunar calendar is not March.
            return _Said([], zones, True)
        moments += _moments(excerpt, symbols)
        is_loose = is_loose or any(each.kind in _WORDS_OF_TIME and excerpt.stands(each[1:3]) for each in quoted)
        is_loose = is_loose or _has_unit_of_time(excerpt, quoted)
        is_known = line.language.code in WITH_TIME_WORDS and not _UNKNOWN_SCRIPT.search(
            line.plain, excerpt.start, excerpt.end
        )
        is_loose = is_loose or (not is_known and any(each.kind == "." for each in quoted))
    # "In two hours" is the same in every zone.
    from_now = [mark.is_relative for each in moments for mark in each.marks if mark.slot == "clock"]
    if from_now and all(from_now):
        return _Said(moments, [], is_loose)
    words = (each for excerpt in excerpts for each in excerpt.cut.symbols if each.kind == ".")
    return _Said(moments, zones, is_loose, tuple({zone for each in words for zone in each.value or ()}))


def _has_unit_of_time(excerpt: Excerpt, quoted: Sequence[Symbol]) -> bool:
    """The "month" of "the end of the month". One letter, as in "it's" or 天津, does not show that."""
    text, units = excerpt.line.plain, excerpt.line.language["unit"]
    for symbol in quoted:
        found = units.at(text, symbol.start) if symbol.kind in ".uYOD" else None
        if found and re.search("minute|hour|day|week|month|year", found.sense):
            follows_count = re.match(r"[\d一二两三四五六七八九十几个半这那每]", text[symbol.start - 1 : symbol.start])
            if found.end - found.start > 1 or follows_count:
                return True
    return False


def _moments(excerpt: Excerpt, symbols: Sequence[Symbol]) -> list[_Moment]:
    """The moments that the quote touches. A mark next to a quoted one counts too, so a quote cannot clip a date."""
    moments: list[_Moment] = []
    last: Mark | None = None
    taken_back: int | None = None
    for mark in excerpt.cut.marks:
        span: Span = (symbols[mark.first].start, symbols[mark.last].end)
        # The "am" of "11am, sorry, 1pm" goes with its hour.
        if not excerpt.stands(span) or (mark.slot == "period" and mark.first - 1 == taken_back):
            taken_back = mark.last if mark.slot == "clock" else None
            continue
        is_quoted = span[1] > excerpt.start and span[0] < excerpt.end
        between = "".join(each.kind for each in symbols[last.last + 1 : mark.first]) if last else "-"
        if last is None or not _goes_on(moments[-1], last, mark, between, is_quoted=is_quoted):
            shift = symbols[mark.first - 1] if mark.first else None
            moments.append(_Moment(shift=timedelta(seconds=shift.value if shift and shift.kind == "S" else 0)))
        moments[-1].marks.append(mark)
        moments[-1].is_quoted |= is_quoted
        last = mark
    return [moment for moment in moments if moment.is_quoted]


def _goes_on(moment: _Moment, last: Mark, mark: Mark, between: str, *, is_quoted: bool) -> bool:
    if mark.first == last.first:
        return True
    if mark.slot in moment.slots or re.search("[-tS]", between):
        return False
    if not between.strip("@I"):
        return True
    # Across other words, "today" and "Friday" are two days.
    is_relative = any(each.is_relative and each.slot == "day" for each in (mark, *moment.marks))
    return (
        is_quoted and moment.is_quoted and not (is_relative and mark.slot in _DATE_SLOTS and moment.slots & _DATE_SLOTS)
    )
