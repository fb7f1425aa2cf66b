"""A line rewritten as symbols of time, one for each word or number. time_marks.py explains the symbols."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..quotes.edges import pattern
from .han_numerals import HanReader
from .languages.tables import WITH_TIME_WORDS
from .lines import Amount, Line
from .measures import units_of
from .number_words import below_scale
from .time_zones import offset_at, zone_at

_PIECE = pattern(r"\d|[^\s,，.()'·]")
_DIGITS = pattern(
    r"(?P<year>\d{4})(?:([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)|(?P<packed>[01]\d[0-3]\d))(?![\d]|[-/.]\d)t?(?<![a-z](?=[a-z]))"
    r"|(?P<first>\d\d?)([-/.]) ?(?P<second>\d\d?)\7 ?(?P<third>\d{4}|\d\d)(?![\d:]|[-/.]\d)"
    r"|(?P<hour>\d\d?)(?::|h ?)(?P<minute>\d\d)(?::(?P<seconds>\d\d)(?:\.\d+)?)?(?!\d)"
    r"(?P<zone>z\b|(?<=:\d\d:\d\d)[+-]\d\d:\d\d)?"
    r"|(?P<left>\d\d?)(?P<mark>[/.])(?P<right>\d\d?)(?![\d/]|\.\d)"
    r"|(?P<number>\d++(?:[.,/-]\d++){2,}+|\d++(?:,\d{3}|\.\d++)?)(?P<ordinal>(?:st|nd|rd|th|er|e|ème|º|ª)\b|\.?º)?"
)
_HAN_NUMBER = pattern("[零一二三四五六七八九十两廿卅]+")
# Hebrew and Arabic write "in", "the" and "and" on to the next word.
_PREFIXES = "בלהומوبل"
_DAY_ARTICLES = ("le", "el", "dia", "día", "am", "den", "zum", "the")


class Symbol(NamedTuple):
    kind: str
    start: int
    end: int
    value: Any = None
    is_digits: bool = False
    is_padded: bool = False
    """Whether it starts with a zero, as 03:30 does."""
    is_chinese: bool = False


def read_symbols(line: Line, amounts: Sequence[Amount]) -> list[Symbol]:
    starting = {each.start: each for each in reversed(amounts)}
    symbols: list[Symbol] = []
    han, at = HanReader(line), 0
    while found := _PIECE.search(line.plain, at):
        start = found.start()
        read = (
            (start in starting and _length_of_time(line, starting[start], symbols))
            or (found[0].isdecimal() and _digits(line, start))
            or _zone(line, start, symbols)
            or _phrase(line, start, symbols)
            or _number(line, han, start, symbols)
            or _inflected(line, start)
            or [Symbol(".", start, max(line.word(start)[1], start + 1))]
        )
        symbols += read
        at = read[-1].end
    kept = [each for each in symbols if each.kind != "_"]
    return [_settled(line, kept, index) if each.kind[0] == "?" else each for index, each in enumerate(kept)]


def _length_of_time(line: Line, amount: Amount, earlier: list[Symbol]) -> list[Symbol]:
    """A length of time that is counted from now or from another time. It takes the word before it along."""
    units, end = units_of(line, amount)
    unit = next((each for each in units if each.dimension in ("duration", "months")), None)
    before = earlier[-1].kind if earlier else "."
    if (
        unit is None
        or amount.value is None
        or abs(amount.value) >= 1000
        or before in "HO"
        or line.plain[amount.end : end] == "月"
    ):
        return []
    length = amount.value * unit.size
    after = line.language["time"].after(line.plain, end)
    kind = before if before in ("I", "A", "w") else after.sense if after else ""
    is_shift = kind in ("f", "b", "r") and unit.size > 60 and line.words_before(amount.start)[-1:] != ["for"]
    if kind not in ("I", "A", "w", "l", "a", "v") and not is_shift:
        return []
    length = -length if kind in "Aab" else length
    seconds, months = (0, float(length)) if unit.dimension == "months" else (int(length), 0)
    start, end = (earlier.pop().start, end) if kind == before else (amount.start, after.end if after else end)
    if is_shift:
        return [Symbol("C", start, end) if months else Symbol("S", start, end, seconds)]
    return [Symbol("Q", start, end, (seconds, months, kind in "wv"))]


def _digits(line: Line, at: int) -> list[Symbol]:
    found = _DIGITS.match(line.plain, at)
    assert found
    end = found.end()
    if line.cased[at - 1 : at].isascii() and line.plain[at - 1 : at].isalpha() and line.plain[at - 1] != "t":
        return [Symbol(".", at, (line.token_at(at) or found.span())[1])]
    token = line.token_at(at) if line.plain.endswith(":", 0, at) else None
    if token and token[0] < at:
        # The end of a MAC address is no time.
        return [Symbol(".", at, token[1])]
    if found["number"]:
        return [_numbered(line, at, end, found["number"], is_ordinal=bool(found["ordinal"]))]
    number = {name: int(text) for name, text in found.groupdict().items() if text and text.isdecimal()}
    if found["year"]:
        month, day = divmod(number["packed"], 100) if found["packed"] else (number["month"], number["day"])
        return [Symbol("E", at, end, [(number["year"], month, day)])]
    if found["first"]:
        first, second, third = number["first"], number["second"], number["third"]
        year_first = [(first, second, third)] if third < 100 and line.language.code in ("zh", "ja", "ko") else []
        return [Symbol("E", at, end, [(third, first, second), (third, second, first), *year_first])]
    if found["hour"]:
        clock = (number["hour"], number["minute"], number.get("seconds", 0))
        is_24h = found["hour"][0] == "0" or "h" in found[0] or line.plain[at - 1 : at] == "t"
        zone = [Symbol("Z", found.start("zone"), end, offset_at(found["zone"], 0)[0])] if found["zone"] else []
        return [Symbol("T", at, end, clock, is_padded=is_24h), *zone]
    left, right = number["left"], number["right"]
    if found["mark"] == "/" or line.plain.startswith(". ", end) or len(found["right"]) == 1:
        return [Symbol("E", at, end, [(None, left, right), (None, right, left)])]
    return [Symbol("e", at, end, (left, right))]


def _numbered(line: Line, start: int, end: int, digits: str, *, is_ordinal: bool) -> Symbol:
    if not digits.isdecimal() or len(digits) > 4:
        return Symbol(".", start, end)
    value = int(digits)
    if len(digits) > 2:
        return Symbol("J" if 1900 <= value <= 2100 else "K", start, end, value, is_digits=True)
    if line.plain[start - 1 : start] == "'" and len(digits) == 2:
        return Symbol("J", start, end, value)
    is_ordinal = is_ordinal or any(word in _DAY_ARTICLES for word in line.words_before(start)[-1:])
    return Symbol("o" if is_ordinal else "n", start, end, value, is_digits=True, is_padded=digits[0] == "0")


def _zone(line: Line, at: int, earlier: list[Symbol]) -> list[Symbol]:
    """A name that may be an ordinary word is one, with the zones that it may also mean as its value."""
    last = earlier[-1] if earlier else Symbol(".", at, at)
    # "At 9" is a time of day, as "9am" is.
    before = "T" if last.kind in "neK" and earlier[-2:-1] and earlier[-2].kind == "@" else last.kind[-1]
    found = zone_at(line, at, before, is_adjacent=not line.plain[last.end : at].strip(" ("))
    return [Symbol("Z" if found.is_sure else ".", at, found.end, found.zones)] if found else []


def _inflected(line: Line, at: int) -> list[Symbol]:
    """A weekday, month or day with an ending or a prefix, in a language for which we have only CLDR's forms."""
    if line.language.code in WITH_TIME_WORDS:
        return []
    phrases, (word, end) = line.language["time"], line.word(at)
    if line.plain[at] in _PREFIXES and (found := phrases.at(line.plain, at + 1)):
        sense, end = found.sense, found.end
    else:
        # A month with an ending may be a name, so it needs a day beside it.
        sense = re.sub("^M", "?M", phrases.inflected(word, 4) or "")
    is_date = sense.startswith(("W", "M", "?M", "R"))
    return [Symbol(kind, at, end, value) for kind, value in _senses(sense)] if is_date else []


def _phrase(line: Line, at: int, earlier: list[Symbol]) -> list[Symbol]:
    found = line.language["time"].at(line.plain, at)
    if found is None:
        return []
    # The French "sept" is September only after a day.
    if found.sense[0] == "?" and below_scale(line, at) and not (earlier and earlier[-1].kind in "no"):
        return []
    if found.sense == "Z0":
        zones, end = offset_at(line.plain, found.end)
        return [Symbol("Z", at, end, zones)]
    if line.plain[at : found.end] == "time" and re.search(r"\b[A-Z]\w+ $", line.cased[max(at - 20, 1) : at]):
        return [Symbol("Z", at, found.end)]
    is_chinese = not line.plain[at].isascii() and line.language.code in ("en", "zh")
    return [Symbol(kind, at, found.end, value, is_chinese=is_chinese) for kind, value in _senses(found.sense)]


def _senses(sense: str) -> Iterator[tuple[str, Any]]:
    for symbol in sense.split():
        kind = symbol[:2] if symbol[0] == "?" else symbol[0]
        numbers = tuple(int(each) for each in symbol[len(kind) :].split(",") if each)
        if kind == "+":
            yield "S", numbers[0] * 86_400
        else:
            yield kind, numbers if kind[-1] in "RP" else numbers[0] if numbers else None


def _number(line: Line, han: HanReader, at: int, earlier: list[Symbol]) -> list[Symbol]:
    text = line.plain
    if found := _HAN_NUMBER.match(text, at):
        value = han.value(found[0])
        # 早一点 is "a little earlier".
        is_a_little = (
            text.startswith("一点", at)
            and found[0] == "一"
            and not re.match("[半钟整一二三四五十零\\d]", text[at + 2 : at + 3])
        )
        if value is None or (is_a_little and earlier and earlier[-1].kind == "."):
            return [Symbol(".", at, found.end())]
        # The 零 of 两点零五 pads the minutes, as a zero would.
        digits = f"{int(value):02}" if found[0][0] == "零" else str(value)
        return [_numbered(line, at, found.end(), digits, is_ordinal=False)]
    word, end = line.word(at)
    is_padded = word == "oh"
    if not word or text[at] == "-" or (term := below_scale(line, end if is_padded else at)) is None or term.value > 99:
        return []
    # "The first train" is no date, but "the first of May" is.
    following = line.word(term.end)[0]
    if (
        term.is_ordinal
        and following
        and not line.language["time"].after(text, term.end)
        and not (earlier and "M" in earlier[-1].kind)
    ):
        return [Symbol(".", at, term.end)]
    return [Symbol("o" if term.is_ordinal else "n", at, term.end, int(term.value), is_padded=is_padded)]


def _settled(line: Line, symbols: list[Symbol], index: int) -> Symbol:
    """A word such as "may", "sat" or "am" is a word of time only beside another, or with a capital letter."""
    symbol = symbols[index]
    before = symbols[index - 1].kind if index else ""
    after = symbols[index + 1].kind if index + 1 < len(symbols) else ""
    if symbol.kind == "?P":
        is_time = before in ("n", "T", "e", "K", "H")
    elif symbol.kind == "?F":
        is_time = after == "n"
    else:
        is_named = len(symbols) == 1 or (index > 0 and line.cased[symbol.start].isupper())
        is_time = is_named or before in tuple("noXIL") or after in tuple("noJTEMP@")
    return symbol._replace(kind=symbol.kind[1]) if is_time else Symbol(".", symbol.start, symbol.end)
