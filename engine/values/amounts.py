"""The amounts of a line: each number whole, with its sign, scale, fraction and minor units.

The line is read once, from left to right, and the longest reading wins. So a piece of a number is never a number: `150`
does not spell 15, nor `5 lakh` 5, nor `7 dollars 25 cents` 7. Digits inside a code or a time are no amount at all.
"""

import re
import unicodedata
from collections.abc import Iterator
from fractions import Fraction

import regex

from ..caching import cached_property
from ..quotes.edges import is_spaced, pattern
from .digits import currency_after, currency_before, named_currency_after, read_digits
from .han_numerals import FIRST_CHARACTER, UNITS, HanReader
from .languages import numbers_in
from .lines import Amount, Line
from .measures import compound, unit_and_part, units_of
from .number_words import below_scale, continued, read_words, share_of
from .tokens import LETTER
from .word_edges import HAN

_START = regex.compile(
    rf"(?P<digits>\d|(?<![\w.])\.\d)|(?P<han>{FIRST_CHARACTER})|(?P<sign>[¼-¾⅐-⅞①-⒛Ⅰ-Ⅻⅰ-ⅻ❶-❿])"
    rf"|(?P<word>{LETTER}+)|[没不无ひふみよいむなやこゼ]",
    regex.V1,
)
_POWER = pattern(r"[⁰¹²³⁴-⁹⁻]+|\^-?\d+")
_OVER = pattern(r"/([1-9]\d{0,3})(?![\d/]|\.\d)")
_TYPED_UNIT = pattern(r"([kw])(\d)(?![a-z\d])")
_LETTER_SCALES = {"m": 10**6, "mm": 10**6, "b": 10**9, "t": 10**12, "l": 10**5, "w": 10**4, "к": 1000, "кк": 10**6}
_NUMBER = r"(?:0|[1-9]\d*+)(?:,\d{3})*(?:[.,]\d++)?"
# What may share a token with an amount: a sign, a label, a unit, the other end of a range or the other sides of a size.
_LEFT = pattern(rf"(?:~?[-.]?(?:{_NUMBER}[^\W\d]{{0,6}}[-x*]){{0,2}}|(?:no|nr|qty|ca|max|min|approx)\.?|x|\.-)")
_RIGHT = pattern(
    rf"((?=x\d)|[^\W\d_]*+[²³]?|:00(?:[ap]m)?)(?:-{_NUMBER}[^\W\d_]*+|(?:[x*]{_NUMBER}){{1,2}}[^\W\d_]*+)?(?:[-/][^\W\d_]++)*+[+/]?"
)
_SHORT_YEAR = pattern(r"(?<!\w)'\d\d(?![\w'])")
_WHICH_DOLLAR = pattern(r"(?:us|hk|nt|[acr])\$$")
_DEGREES = pattern(r" ?(?:°[cf]?|(?:degr|gra[du]|градус|stopni)\w*+(?: celsius| fahrenheit| [cf]\b)?)")
_UPPER_CASE_UNITS = pattern("[KMGT]?(?:B|W|WH|V|HZ|G|M|L)|K|X|[AP]M|TH|ST|ND|RD|PCS|LBS?|OZ|CM|MM|ML|FT|MINS?")


def read_amounts(line: Line) -> list[Amount]:
    """In the order of their starts."""
    return _Reader(line).read()


class _Reader:
    def __init__(self, line: Line) -> None:
        self._line, self._text, self._language = line, line.plain, line.language
        self._han = HanReader(line)
        self._numbers: dict[int, list[Amount]] = {}

    def read(self) -> list[Amount]:
        amounts: list[Amount] = []
        at = 0
        while found := _START.search(self._han.text, at):
            numbers = self._number(found.start())
            readings = [each for number in numbers for each in self._joined(number)]
            # In "2m 30s" the m is no million.
            readings = [each for each in readings if each.unit] or readings
            at = max((each.end for each in readings), default=found.end())
            at = max(self._below_zero(at) or at, found.start() + 1) if readings else at
            for reading in readings:
                if reading.value is not None and not self._is_in_code(reading):
                    amounts += self._signed(reading, list(self._meanings(reading, reading.value)), amounts)
        return sorted(amounts, key=lambda each: each.start)

    def _number(self, at: int) -> list[Amount]:
        """The readings of the number at `at`, before its sign and minor units. Looking ahead reads nothing twice."""
        if at not in self._numbers:
            found = _START.match(self._han.text, at)
            self._numbers[at] = self._read_number(at, found.lastgroup) if found else []
        return self._numbers[at]

    def _read_number(self, at: int, kind: str | None) -> list[Amount]:
        line = self._line
        if kind == "digits":
            return [each for digits in read_digits(line, at) for each in self._after_digits(digits)]
        if kind == "han":
            return self._han.read(at)
        if kind == "sign":
            value = unicodedata.numeric(self._text[at])
            share = Amount(at, at + 1, share_of(self._text[at]), "share") if value < 1 else None
            return continued(line, share) if share else [Amount(at, at + 1, Fraction(int(value)))]
        if kind != "word" and (found := self._language["loose"].at(self._text, at)):
            return [Amount(at, found.end, Fraction(found.sense), "loose")]
        if kind != "word":
            return self._none(at)
        return read_words(line, at) or ([measure] if (measure := unit_and_part(line, at)) else self._none(at))

    def _none(self, at: int) -> list[Amount]:
        """ "No kids" is 0, but "no, two" and "no thanks" are not."""
        language, text = self._language, self._text
        found = language["none"].at(text, at)
        if found is None or language["not_a_noun"].after(text, found.end):
            return []
        noun = found.end + text.startswith(" ", found.end)
        if not text[noun : noun + 1].isalpha() or below_scale(self._line, noun):
            return []
        return [Amount(at, found.end, Fraction(0), "loose")]

    def _after_digits(self, head: Amount) -> list[Amount]:
        text, (start, end, value) = self._text, head[:3]
        power = _POWER.match(text, end)
        if power or value is None:
            return [Amount(start, power.end() if power else end, None)]
        if not self._han.text[end : end + 2].isascii() and (readings := self._han.continued(head)):
            return readings
        if found := _TYPED_UNIT.match(text, end):
            # 1w5 is how 1万5 is typed.
            size = 1000 if found[1] == "k" else 10**4
            return [Amount(start, found.end(), (value + Fraction(found[2]) / 10) * size)]
        if (found := _OVER.match(text, end)) and text[start - 1 : start] != "/":
            return continued(self._line, Amount(start, found.end(), value / int(found[1]), "share"))
        if start and _SHORT_YEAR.match(text, start - 1) and end - start == 2:
            return [Amount(start, end, value + century) for century in (1900, 2000)]
        if part := self._language["part_before"].before(text, start):
            return continued(self._line, Amount(part.start, end, value + Fraction(part.sense)))
        return self._with_letter(head, value) or continued(self._line, head)

    def _with_letter(self, head: Amount, value: Fraction) -> list[Amount]:
        """M, B and their like are scales beside a currency. Elsewhere they are also metres, seats and watts."""
        line = self._line
        letter, end = line.word(head.end)
        if letter not in _LETTER_SCALES or re.match("[²³23']|/s|-[a-z]", self._text[end : end + 2]):
            return []
        scaled = Amount(head.start, end, value * _LETTER_SCALES[letter])
        is_joined, is_upper = end - len(letter) == head.end, line.cased[end - 1].isupper()
        if not letter.isascii():
            # Apart from its number, the Russian к is a preposition.
            return [scaled] if is_joined else []
        is_money = currency_before(line, head.start) is not None or named_currency_after(line, end) is not None
        if (is_money and (is_joined or is_upper or letter in ("m", "mm"))) or (letter == "mm" and is_upper):
            return [scaled]
        # Chinese types w for 万, unless it speaks of power.
        around = self._text[max(head.start - 8, 0) : end + 8]
        if letter == "w" and HAN.search(around) and not re.search("[瓦灯燈泡率充电電]", around):
            return [scaled]
        return [scaled, head] if letter in ("m", "b", "w") and (is_joined or is_upper) else []

    def _joined(self, head: Amount) -> list[Amount]:
        """`head` with the minor units that follow it."""
        if head.value is None or self._is_loose_word(head) or head.end >= len(self._text):
            return [head]
        return self._money(head, head.value) or [compound(self._line, head, self._readings_at) or head]

    def _money(self, head: Amount, value: Fraction) -> list[Amount]:
        line, text, language = self._line, self._text, self._language
        if (end := self._cents_end(head)) is not None:
            return [Amount(head.start, head.end, value / 100), head._replace(kind="cents"), Amount(head.end, end, None)]
        main_end = currency_after(line, head.end)
        is_common = main_end is not None
        if not is_common and self._has_cents:
            main_end = named_currency_after(line, head.end)
        if value.denominator != 1 or (main_end is None and currency_before(line, head.start) is None):
            return []
        at = head.end if main_end is None else main_end
        joint = language["with"].after(text, at) or language["and"].after(text, at)
        at = joint.end if joint else at + text.startswith(", ", at)
        minor = self._next(at)
        if minor is None or minor.value is None or minor.value >= 100 or minor.value.denominator != 1:
            return []
        joined = [Amount(head.start, minor.end, value + minor.value / 100)]
        if self._cents_end(minor) is not None or language["minor"].after(text, minor.end):
            return joined
        # With no word for cents, only two digits directly after the currency are cents: 14€90, 32 euros con 75.
        is_direct = at == main_end or bool(joint and text[joint.start : joint.end] in language["with"])
        if not is_common or not is_direct or (minor.value < 10 and text[minor.start] != "0"):
            return []
        is_another = currency_after(line, minor.end) or language["between"].before(text, head.start)
        is_counted = any(language[role].after(text, minor.end) for role in ("times", "percent", "unit"))
        return (
            [] if is_another or is_counted or re.match(r"[:/.,]\d|[a-z]", text[minor.end : minor.end + 2]) else joined
        )

    @cached_property
    def _has_cents(self) -> bool:
        """Whether a minor unit is named in the line. Only then are the names of all currencies loaded."""
        language, text = self._language, self._text
        ends = (found.end() for found in re.finditer(r"\d(?!\d)", text))
        return any(language[role].after(text, end) for end in ends for role in ("cent", "minor"))

    def _cents_end(self, amount: Amount) -> int | None:
        if found := self._language["cent"].after(self._text, amount.end):
            return found.end
        letter, end = self._line.word(amount.end)
        is_pence = letter in ("p", "c") and self._line.cased[amount.end].islower() and (amount.value or 0) < 100
        return end if is_pence else None

    def _next(self, at: int) -> Amount | None:
        return next(iter(self._readings_at(at)), None)

    def _readings_at(self, at: int) -> list[Amount]:
        """The number that starts at `at` or after a space there. As minor units, 05 is 5."""
        at += self._text.startswith(" ", at)
        if found := re.match(r"0\d(?!\d)", self._text[at : at + 3]):
            return [Amount(at, at + 2, Fraction(int(found[0])))]
        readings = self._number(at)
        return readings if readings and not self._is_loose_word(readings[0]) else []

    def _is_loose_word(self, amount: Amount) -> bool:
        """ "First" and "both" are never part of a longer amount, but 一 may be."""
        return amount.kind == "loose" and self._text[amount.start] not in "一半"

    def _is_in_code(self, amount: Amount) -> bool:
        """Whether the amount is a piece of an identifier, a date or a time."""
        line, text = self._line, self._text
        first, last = line.token_at(amount.start), line.token_at(amount.end - 1)
        left = text[first[0] : amount.start] if first and amount.start - first[0] < 64 else "?" if first else ""
        right = text[amount.end : last[1]] if last and last[1] - amount.end < 64 else "?" if last else ""
        if left and (currency := currency_before(line, amount.start)) is not None and first:
            left = text[first[0] : currency]
        if not text[amount.start].isdecimal() and re.fullmatch(r"(?:[^\W\d_]+-)*", left):
            left = ""
        if not left and not right:
            return False
        found = _RIGHT.fullmatch(right)
        if found is None or not _LEFT.fullmatch(left):
            return True
        # Three numbers between dashes are a date or a telephone number.
        if len(re.findall(r"\d[^\W\d]*-", left)) + bool(re.search(r"-\d", right)) > 1:
            return True
        return not self._is_unit(line.cased[amount.end : amount.end + len(found[1])])

    def _is_unit(self, suffix: str) -> bool:
        """The `kg` of `5kg`, but not the `B` of seat `12B` or the `fa` of `12fa`."""
        if not suffix.isalpha() or suffix.lower() in self._language["currency"]:
            return True
        if suffix.isascii() and suffix.isupper():
            return suffix != "B" and _UPPER_CASE_UNITS.fullmatch(suffix) is not None
        return suffix in ("d", "c", "e") or not re.fullmatch("[a-f]+", suffix)

    def _meanings(self, amount: Amount, value: Fraction) -> Iterator[Amount]:
        """What an amount means, given the percent sign, discount or range after it."""
        text, end = self._text, amount.end
        if share := self._language["percent"].after(text, end):
            yield from (amount, amount._replace(value=value / int(share.sense), kind="share"))
        elif text.startswith(("折", " 折"), end) and 10 < value < 100:
            yield from (amount._replace(value=value / 10), amount._replace(value=value / 100, kind="share"))
            yield from [amount] if text[amount.start].isdecimal() else []
        elif text.startswith(("折", " 折", "成", "割"), end) and value <= 10:
            yield from (amount, amount._replace(value=value / 10, kind="share"))
        else:
            yield from self._in_range(amount, value) or [amount]

    def _in_range(self, amount: Amount, value: Fraction) -> list[Amount]:
        """In 3-5万 the 3 is 30,000, and in 2 to 3 hours the 2 is hours. In 8000-1万 the 8000 is only itself."""
        line, text = self._line, self._text
        link = self._language["to"].at(text, amount.end + text.startswith(" ", amount.end))
        if link is None or amount.kind != "number":
            return []
        at = link.end + text.startswith(" ", link.end)
        upper = self._next(at + (at < len(text) and unicodedata.category(text[at]) == "Sc"))
        if upper is None or upper.value is None or upper.value <= value:
            return []
        if share := self._language["percent"].after(text, upper.end):
            return [amount, amount._replace(value=value / int(share.sense), kind="share")]
        scale = self._scale_of(upper)
        if scale and value * scale < upper.value:
            return [amount._replace(value=value * scale)]
        units = units_of(line, upper)[0] if text[upper.end : upper.end + 2].strip()[:1].isalpha() else ()
        return [amount._replace(unit=unit) for unit in units]

    def _scale_of(self, amount: Amount) -> Fraction | None:
        """The scale that an amount ends in."""
        if found := self._language["scale"].before(self._text, amount.end):
            return numbers_in(found.sense)[0]
        if found := re.search("[百千]?[万亿]$|[百千]$", self._han.text[amount.start : amount.end]):
            return Fraction(UNITS[found[0][0]] * UNITS.get(found[0][1:], 1))
        letters = re.search(r"(?<=\d) ?([a-zк]{1,2})$", self._text[amount.start : amount.end])
        return Fraction(_LETTER_SCALES[letters[1]]) if letters and letters[1] in _LETTER_SCALES else None

    def _signed(self, amount: Amount, meanings: list[Amount], earlier: list[Amount]) -> list[Amount]:
        signs, start = self._signs(amount, earlier[-1] if earlier else None)
        if signs == (1,):
            return meanings
        length = amount.start - start if signs == (-1,) else 0
        return [each._replace(value=sign * (each.value or 0), sign=length) for sign in signs for each in meanings]

    def _signs(self, amount: Amount, previous: Amount | None) -> tuple[tuple[int, ...], int]:
        """The signs that an amount may have, and where its sign starts."""
        text, language, at = self._text, self._language, amount.start
        if self._below_zero(amount.end):
            return (-1,), at
        if (currency := currency_before(self._line, at)) is not None:
            dollar = _WHICH_DOLLAR.search(text, max(currency - 2, 0), currency + 1)
            at = dollar.start() if dollar else currency
        if text.endswith(("-", "–"), 0, at) and not language["minus"].before(text, at - 1):
            return self._dash_signs(at - 1, amount, previous), at - 1
        word = language["minus"].before(text, at - text.endswith("-", 0, at))
        start = word.start if word else None
        if start is None or language["not_minus"].before(text, at):
            return (1,), at
        # "10 minus 5" takes 5 away.
        return ((1, -1) if previous and 0 <= start - previous.end <= 1 else (-1,)), start

    def _below_zero(self, at: int) -> int | None:
        """The end of the "degrees below zero" at `at`."""
        words, degrees = self._language["below_zero"], _DEGREES.match(self._text, at)
        found = words.after(self._text, at) or (degrees and words.after(self._text, degrees.end()))
        return found.end if found and not found.sense else None

    def _dash_signs(self, dash: int, amount: Amount, previous: Amount | None) -> tuple[int, ...]:
        """A dash is a sign, unless it joins a range or a word."""
        text = self._text
        last = text[dash - 1 : dash]
        if last == "-":
            return (1, -1)
        if re.search(r"(?:[\d%°)]|\d[\"'$€£])$", text[max(dash - 2, 0) : dash]) or is_spaced(last):
            return (1,)
        if previous is None or not 0 <= dash - previous.end <= 4:
            return (-1,)
        # Chinese has no spaces to tell 3元-5元 from 3号改为-5, so the units must.
        unit = text[previous.end : dash].strip()
        if previous.end == dash or (unit and text[amount.end : amount.end + 5].lstrip().startswith(unit)):
            return (1,)
        could_be_range = not unit or (
            len(unit) < 3 and unit.isalpha() and not unit.isascii() and unit[-1] not in "为是成到至了加减à"
        )
        return (1, -1) if could_be_range else (-1,)
