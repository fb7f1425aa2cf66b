"""Numbers in words, and the scale words and fractions that follow digits, in the languages that use spaces.

One grammar serves them all, since they all add smaller numbers to larger ones and multiply by a scale that follows.
The longest reading wins, so `twenty-five` spells neither 20 nor 5.
"""

import unicodedata
from fractions import Fraction
from typing import NamedTuple

from ..quotes.edges import pattern
from .digits import read_digits
from .languages import numbers_in
from .lines import Amount, Line

_HALF = Fraction(1, 2)
_NO_CEILING = Fraction(10**15)
_FRACTION = pattern(r" ?([¼-¾⅐-⅞])|[ -]([1-9]|1[135](?=/16))/([2-9]|16)(?![\d/])")
# "10+ million", "**2.5** million" and "5-odd lakh" are scaled all the same.
_BEFORE_SCALE = pattern(r"[\u00a0\u202f]|[*_]{0,2} [*_]{1,2}|[+*_`]{1,2}(?= )|[ -](?:plus|odd)(?= )")
_DOLLARS = pattern(r"(?<![a-z])[$£]$")
_TENTHS = pattern(r" ([1-9])(?![\d/:]|[.,]\d)")
_DIGITS = pattern(r" (\d{1,30})(?![\d/:]|[.,]\d)")


class Term(NamedTuple):
    value: Fraction
    end: int
    is_ordinal: bool = False


def share_of(sign: str) -> Fraction:
    """The value of a character such as ½."""
    return Fraction(unicodedata.numeric(sign)).limit_denominator(10)


def read_words(line: Line, at: int) -> list[Amount]:
    """The readings of the number that starts with the word at `at`; none if that is no number word."""
    language, (word, end) = line.language, line.word(at)
    if (term := below_scale(line, at)) is not None and not (word in language["article"] and term.end == end):
        return _read_counted(line, at, term)
    if word in language["article"]:
        # The German "ein" also ends a verb, as in "schalte das Licht ein".
        if word in language["particle"] and line.word(end)[0] in ("", *language["and"].senses):
            return []
        head = Amount(at, end, Fraction(1), "article")
        if vague := language["vague"].after(line.plain, end):
            return [Amount(at, _scaled(line, Term(Fraction(1), vague.end), _NO_CEILING).end, None)]
        return [] if line.word(end)[0] in language["loose"] else continued(line, head)
    if found := language["loose"].at(line.plain, at):
        return continued(line, Amount(at, found.end, Fraction(found.sense), "loose"))
    if word in language["part"] or (word in language["scale"] and (language.number(word) or word == "dozen")):
        readings = continued(line, Amount(at, at, Fraction(1)))
        return (
            [each._replace(value=None) for each in readings] if language["vague"].before(line.plain, at) else readings
        )
    if (mixed := _mixed_word(line, word)) is not None:
        return continued(line, Amount(at, end, mixed))
    if (
        word == "point"
        and not _DIGITS.match(line.plain, end)
        and (term := _decimals(line, Term(Fraction(0), at))).end > at
    ):
        return continued(line, Amount(at, term.end, term.value))
    return []


def _mixed_word(line: Line, word: str) -> Fraction | None:
    """anderthalb, zweieinhalb."""
    if sense := line.language["fraction"].senses.get(word):
        return Fraction(sense)
    whole = line.language.number(word.removesuffix("einhalb")) if word.endswith("einhalb") else None
    return whole and whole.value + _HALF


def _read_counted(line: Line, at: int, term: Term) -> list[Amount]:
    value, end, is_ordinal = term
    if is_ordinal:
        readings = [Amount(at, end, value, "loose" if value < 3 else "number")]
        if value > 20 and line.plain.endswith("second", at, end):
            # "Thirty second delay" may be no ordinal, and after an article it is none.
            seconds = Amount(at, end - len(" second"), value - 2)
            has_article = line.words_before(at)[-1:] in (["a"], ["an"])
            return [seconds, Amount(seconds.end, end, None)] if has_article else [*readings, seconds]
        return readings
    if line.plain[at:end] == "one" and _is_pronoun(line, at, end):
        return [Amount(at, end, None)]
    readings = continued(line, Amount(at, end, value))
    return (_in_pairs(line, at, term) if readings[0].end == end else None) or readings


def _is_pronoun(line: Line, start: int, end: int) -> bool:
    """The "one" of "the last one" and "a blue one", but not that of "a table for one" or "give the kids one ticket"."""
    language, before = line.language, line.words_before(start)
    if not before or before[-1] in language["count_after"] or line.plain.startswith("-", end):
        return False
    following = line.word(end)[0]
    if following in language["scale"] or following in language["point"] or following in ("person", "ticket", "way"):
        return False
    is_last = not following or following in language["after_pronoun"]
    return before[-1] in language["pronoun_after"] or (
        is_last and any(each in language["determiner"] for each in before)
    )


def _in_pairs(line: Line, at: int, first: Term) -> list[Amount] | None:
    """English says years and prices in pairs of digits: nineteen eighty-six, three fifty, twenty oh five."""
    if line.language.code not in ("en", "zh") or not 0 < first.value < 100:
        return None
    word, after = line.word(first.end)
    second = below_scale(line, after if word == "oh" else first.end)
    if second is None or second.is_ordinal or (second.value < 10) != (word == "oh") or second.value > 99:
        return None
    # "Three ten-minute breaks" and "two twenty dollar bills" are two numbers.
    following = line.word(second.end)[0]
    if line.plain.startswith("-", second.end) or following in ("dollar", "euro", "pound", "minute", "inch", "hour"):
        return None
    if following in line.language["scale"]:
        return continued(line, Amount(at, second.end, first.value * 100 + second.value))
    return [Amount(at, second.end, (first.value * 100 + second.value) / size) for size in (1, 100)]


def below_scale(line: Line, at: int) -> Term | None:
    """The number whose words only add up, as far as the next scale word: twenty-five, trescientos cinco."""
    language, (word, end) = line.language, line.word(at)
    if not word or word in language["scale"] or (number := language.number(word)) is None:
        return None
    value, is_ordinal = number
    while not is_ordinal or language.code in ("es", "pt"):
        word, after = line.word(end)
        joined = word in language["and_units"] or (word in language["and"] and value >= 100)
        if joined:
            word, after = line.word(after)
        number = language.number(word) if word and word not in language["scale"] else None
        if number is None or (is_ordinal and not number.is_ordinal):
            break
        if language.code == "fr" and value % 100 == 4 and number.value == 20 and not joined:
            value += 76
        elif not (is_ordinal and value == 10 > number.value) and not _may_add(
            line, value, number.value, end, after, joined=joined
        ):
            break
        else:
            value += number.value
        end, is_ordinal = after, number.is_ordinal
    return Term(Fraction(value), end, is_ordinal)


def _may_add(line: Line, value: int, more: int, end: int, after: int, *, joined: bool) -> bool:
    tens = value % 100
    if line.language.code == "fr":
        if joined and more not in (1, 11):
            return False
        if (tens in (60, 80) and 10 <= more < 17) or (tens in (10, 70, 90) and 7 <= more <= 9):
            return True
    # "Twenty one-way tickets" are twenty.
    if line.plain[end] == " " and line.plain.startswith("-", after) and line.language.code != "fr":
        following = line.word(after)[0]
        if following and not line.language.number(following):
            return False
    room = 10 if tens >= 20 and value % 10 == 0 else 0 if tens or not value else 100 if value % 1000 else 1000
    return 0 < more < room


def continued(line: Line, head: Amount) -> list[Amount]:
    """The readings of a number with the decimals, fractions and scales that follow it."""
    if head.value is None:
        return [head]
    term, kind = Term(head.value, head.end), head.kind
    if part := _denominator(line, head):
        term, kind = Term(term.value / part.value, part.end), "share"
        of = line.language["of"].after(line.plain, part.end)
        if of and _scale(line, of.end):
            term = term._replace(end=of.end)
        elif not _scale(line, part.end):
            return _share(line, head, term, part)
    elif head.end > head.start and kind != "share":
        term = _and_part(line, term, Fraction(1)) or _decimals(line, term)
    if (scale := _scale(line, term.end)) is None:
        return [head if term.end == head.end else Amount(head.start, term.end, term.value)]
    # "Mil" is a thousand in Spanish, and a million in English slang, as it surely is after a dollar or pound sign.
    is_slang = line.language.code == "en" and _DOLLARS.search(line.plain[max(head.start - 2, 0) : head.start])
    senses = range(len(scale[0]))[-1 if is_slang else 0 :]
    terms = [_scaled(line, term, _NO_CEILING, sense) for sense in senses]
    terms = [_decimals(line, each) if each.value.denominator == 1 else each for each in terms]
    return [Amount(head.start, each.end, each.value, "loose" if kind == "loose" else "number") for each in terms]


def _share(line: Line, head: Amount, share: Term, part: Term) -> list[Amount]:
    language = line.language
    readings = [Amount(head.start, share.end, share.value, "share")]
    of = language["of"].after(line.plain, share.end)
    if not of and line.word(head.end)[0] in language["also_noun"]:
        # "3 quartos" are three rooms, and only in words may they be three quarters.
        count = head._replace(kind="loose") if head.kind == "article" else head
        return [count, Amount(head.end, share.end, None) if line.plain[head.start].isdecimal() else readings[0]]
    if of:
        # The article of "half an hour" is no 1.
        readings.append(Amount(share.end, of.end, None))
    elif part.is_ordinal and head.kind == "article" and line.word(share.end)[0]:
        # "A third ticket".
        readings.append(Amount(head.end + 1, part.end, part.value, "loose"))
    if part.is_ordinal and part.value >= 100 and head.value == 1:
        readings.append(Amount(head.start, part.end, part.value))
    return readings


def _denominator(line: Line, head: Amount) -> Term | None:
    """The `fifths` of `two fifths`. In "2 half bottles" and "two third-class seats" the word is no denominator."""
    language, (word, end) = line.language, line.word(head.end)
    is_plural = word.endswith(("s", "tel"))
    if not word or head.value is None or head.value.denominator != 1 or not (head.value == 1 or is_plural):
        return None
    if sense := language["part"].senses.get(word):
        return Term(Fraction(sense), end)
    number = language.number(word[:-1] if is_plural else word)
    if (
        number is None
        or not number.is_ordinal
        or number.value < 3
        or (not is_plural and line.plain.startswith("-", end))
    ):
        return None
    return Term(Fraction(number.value), end, is_ordinal=True)


def _and_part(line: Line, term: Term, size: Fraction) -> Term | None:
    """`term` with the `and a half` that follows it, which is half of `size`."""
    if (found := and_part(line, term.end)) is None:
        return None
    return Term(term.value + found.value * size, found.end)


def and_part(line: Line, at: int, *, after_unit: bool = False) -> Term | None:
    """The fraction in `and a half`, `y medio`, `buçuk`, `and 3/4` or `½`, at `at`."""
    language, text = line.language, line.plain
    if half := language["and_half"].after(text, at) or (after_unit and language["half"].after(text, at)):
        return Term(_HALF, half.end)
    joint = language["and"].after(text, at)
    if joint:
        at = joint.end
        word, after = line.word(at)
        count = Fraction(1)
        if word in language["article"] or (
            word and (number := language.number(word)) and (count := Fraction(number.value)) < 10
        ):
            at = after
        if (part := _denominator(line, Amount(at, at, count))) and not part.is_ordinal:
            return Term(count / part.value, part.end)
        if part and (count > 1 or not line.word(part.end)[0] or part.value == 3):
            return Term(count / part.value, part.end)
    if found := _FRACTION.match(text, at):
        share = share_of(found[1]) if found[1] else Fraction(int(found[2]), int(found[3]))
        return Term(share, found.end()) if share < 1 else None
    return None


def _decimals(line: Line, whole: Term) -> Term:
    word, at = line.word(whole.end)
    if word not in line.language["point"] or whole.value.denominator != 1:
        return whole
    decimals, end = "", whole.end
    while len(decimals) < 30:
        if found := _DIGITS.match(line.plain, at):
            digits, at = found[1], found.end()
        elif (word := line.word(at))[0] in ("oh", "o"):
            digits, at = "0", word[1]
        elif (term := below_scale(line, at)) and not term.is_ordinal:
            digits, at = str(term.value), term.end
        else:
            break
        decimals, end = decimals + digits, at
        if found and len(digits) > 1:
            break
    return Term(whole.value + Fraction(f"0.{decimals}"), end) if decimals else whole


def _scale(line: Line, at: int) -> tuple[tuple[Fraction, ...], Term] | None:
    """The sizes that the scale word at `at` may have, and the first of them as a term."""
    if gap := _BEFORE_SCALE.match(line.plain, at):
        at = gap.end()
    if found := line.language["scale"].after(line.plain, at):
        sizes = numbers_in(found.sense)
        return sizes, Term(sizes[0], found.end)
    word, end = line.word(at)
    if word.endswith("th") and (sense := line.language["scale"].senses.get(word[:-2])):
        return numbers_in(sense), Term(numbers_in(sense)[0], end, is_ordinal=True)
    # A language without a table may add endings to its scale words: milyona, миллионами.
    may_inflect = len(word) > 5 and not (line.language.has_table and word.isascii())
    if may_inflect and (sense := line.language["scale"].inflected(word, 5)):
        return numbers_in(sense), Term(numbers_in(sense)[0], end)
    return None


def _scaled(line: Line, term: Term, ceiling: Fraction, sense: int = 0) -> Term:
    """`term` times each rising scale below `ceiling` that follows, plus what each scale carries after it."""
    last = Fraction(1)
    while (scale := _scale(line, term.end)) and last < (size := scale[0][min(sense, len(scale[0]) - 1)]) < ceiling:
        term, last = Term(term.value * size, scale[1].end, scale[1].is_ordinal), size
        if term.is_ordinal:
            break
        if with_part := _and_part(line, term, size):
            term = with_part
        elif rest := _remainder(line, term.end, size):
            term = Term(term.value + rest.value, rest.end, rest.is_ordinal)
    return term


def _remainder(line: Line, at: int, scale: Fraction) -> Term | None:
    """The `and five` of `a hundred and five`. In `one hundred and five hundred` it starts another number."""
    language, text = line.language, line.plain
    if scale < 100 or text.endswith(" k", 0, at) or text[at - 2 : at - 1].isdecimal():
        return None
    found = _TENTHS.match(text, at)
    if found and language["before_tenths"].before(text, at) and not _scale(line, found.end()):
        return Term(int(found[1]) * scale / 10, found.end())
    has_comma = scale > 100 and text.startswith(", ", at)
    joint = language["and"].after(text, at + has_comma)
    if joint and language.code in ("fr", "es"):
        return None
    at = joint.end if joint else at + has_comma
    if (first := _first_of_remainder(line, at, scale, is_joined=bool(joint or has_comma))) is None:
        return None
    rest = first if first.is_ordinal else _scaled(line, _decimals(line, first), scale)
    following = next_scale[1].value if (next_scale := _scale(line, rest.end)) else 0
    starts_another = following == scale or (following > scale > 100 and bool(joint) and language.code != "pt")
    return None if starts_another or not 0 < rest.value < scale else rest


def _first_of_remainder(line: Line, at: int, scale: Fraction, *, is_joined: bool) -> Term | None:
    start = at + line.plain.startswith(" ", at)
    if (start > at or is_joined) and line.plain[start : start + 1].isdecimal():
        # "2 million 500 thousand" and "2 mil 500" go on, but "5 thousand 3 times" does not.
        digits = read_digits(line, start)[0]
        if digits.value and (_scale(line, digits.end) or (digits.value * 10 >= scale and not is_joined)):
            return Term(digits.value, digits.end)
        return None
    word = line.word(at)[0]
    if word in line.language["scale"] and line.language.code != "en":
        # The "cent" of "mille cent" has no "un" before it.
        return Term(Fraction(1), at) if numbers_in(line.language["scale"].senses[word])[0] < scale else None
    return below_scale(line, at)
