"""Two times that share one "pm". The 3 of "3-5pm" is 15:00, the 9 of "9-5pm" is 9:00, and the 6 of "6 or 5pm" 18:00.

In a line that moves something, "10am to 9:30" is no range. There, and between alternatives, a time settles only one
that is near it.
"""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from .lines import Line
from .time_marks import DAY, HALF_DAY, Clock, Mark, Test
from .time_symbols import Symbol

_LINK = re.compile("P?Z?([-t])@?P?")
_ALTERNATIVE = 1
_NEAR = 2 * 3600


def settle_ranges(found: Iterable[Mark], symbols: Sequence[Symbol], line: Line) -> list[Mark]:
    """The marks, with each time that has no part of the day held to the half that the time linked to it gives it."""
    marks, kinds = list(found), "".join(each.kind for each in symbols)
    periods = {mark.first: mark.test for mark in marks if mark.slot == "period"}

    def periods_of(mark: Mark) -> list[Test]:
        if kinds[mark.first] == "N":
            # Noon and midnight need no other word to place them.
            return [mark.test]
        before = mark.first - 1 - kinds.endswith("@", 0, mark.first)
        return [periods[at] for at in (before, mark.last + 1) if at in periods]

    clocks = [(index, mark.test) for index, mark in enumerate(marks) if isinstance(mark.test, Clock)]
    for (left, start), (right, end) in pairwise(clocks):
        if (link := _LINK.fullmatch(kinds, marks[left].last + 1, marks[right].first)) is None:
            continue
        ahead = _reach(symbols[link.start(1)], line)
        before, after = periods_of(marks[left]), periods_of(marks[right])
        if after and not before:
            marks[left] = marks[left]._replace(test=_settled(start, end, after, ahead, direction=-1))
        elif before and not after:
            marks[right] = marks[right]._replace(test=_settled(end, start, before, ahead, direction=1))
    return marks


def _reach(link: Symbol, line: Line) -> int:
    """How far the second time may be ahead of the first. Alternatives mostly rise."""
    if link.value == _ALTERNATIVE:
        return HALF_DAY // 2
    is_move = link.value is None and any(line.language["move"].within(line.plain, max(link.start - 60, 0), link.start))
    return _NEAR if is_move else HALF_DAY


def _settled(bare: Clock, other: Clock, periods: list[Test], ahead: int, *, direction: int) -> Clock:
    """The sense of `bare` that the other time gives it. In a range it lies in `direction` from that time."""
    for seconds in range(other.seconds, DAY, other.cycle) if bare.cycle == HALF_DAY else ():
        time = datetime.min + timedelta(seconds=seconds)
        if all(test(time, time) for test in periods):
            length = direction * (bare.seconds - seconds) % HALF_DAY or HALF_DAY
            length -= HALF_DAY if length > ahead else 0
            return Clock((seconds + direction * length) % DAY, DAY) if length >= -_NEAR else bare
    return bare
