"""What one occurrence of a quote can vouch for. Each kind of claim has its reader here."""

import re
from collections.abc import Iterator, Sequence
from decimal import Context, Decimal
from fractions import Fraction

import jiter

from ..caching import cached_property
from ..contract.plain import strings_and_numbers
from ..contract.sources import Place
from ..quotes.edges import neighbours, pattern
from ..quotes.material import Material, Occurrence
from .claims import Claim, Scalar
from .cut import Cuts, Excerpt
from .exact import exact, members_of
from .lines import Amount
from .measures import may_be_in, units_of
from .members import allows_member
from .strings import Quoted
from .units import Unit, converts_to, unit_named

_CHINESE_DIGITS = [str.maketrans("0123456789", f"{zero}一二三四五六七八九") for zero in "〇零"]
_IN_CENTS = pattern(r"(?:(?<![a-zA-Z])[cC]|(?<=[a-z])C)ents\b|(?i:\bpence\b|minor.?unit)")


class Witness:
    def __init__(self, occurrence: Occurrence, material: Material, cuts: Cuts, *, any_sign: bool) -> None:
        self._occurrence, self._material, self._any_sign = occurrence, material, any_sign
        self._quoted = Quoted(occurrence.passage.text, occurrence.start, occurrence.end, cuts)
        self.spellings: dict[Place, str] = {}
        self.lacks_reference_time = False

    def bears_out(self, claims: Sequence[Claim]) -> bool:
        readers = {"string": self._string, "number": self._number, "member": self._member, "factor": self._factor}
        for claim in claims:
            self._material.budget.spend(0.25)
            if claim.kind != "factor" and self._is_in_data(claim.value):
                continue
            if not readers.get(claim.kind, self._time)(claim):
                return False
        return True

    @cached_property
    def _data(self) -> set[str | Fraction] | None:
        """The scalars of a passage that is JSON text. Read as prose, `[1,200]` would be one number."""
        _, passage, start, end = self._occurrence
        if passage.kind not in ("scalar", "offer"):
            return None
        self._material.budget.spend(len(passage.text) / 32)
        try:
            data = jiter.from_json(passage.text.encode(), allow_inf_nan=False)
            scalars = {each if isinstance(each, str) else exact(each) for each in strings_and_numbers(data)}
        except ValueError:
            return None
        # An offered list or object is adopted by quoting any of it. A number must be quoted whole.
        return scalars if isinstance(data, dict | list) or end - start == len(passage.text) else None

    def _is_in_data(self, value: Scalar) -> bool:
        """Whether it is the very value that was offered, or that the context holds as a number."""
        if (
            self._occurrence.passage.kind == "offer"
            and value == self._occurrence.passage.text == self._occurrence.words
        ):
            return True
        if not self._data:
            return False
        wanted = value if isinstance(value, str) else exact(value)
        return wanted in self._data or (self._any_sign and not isinstance(wanted, str) and -wanted in self._data)

    def _string(self, claim: Claim) -> bool:
        value = str(claim.value)
        spelling = self._quoted.spelling(value)
        if re.fullmatch(r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?", value):
            from .dates import is_other_half_of_day, spells_clock

            if spelling is None:
                return spells_clock(value, self._quoted.excerpts)
            if is_other_half_of_day(value, self._quoted.excerpts):
                return False
        if spelling is not None:
            if spelling != value:
                self.spellings[claim.place] = spelling
            return True
        return self._quoted.joins(value, has_form=bool(claim.setting("pattern") or claim.setting("format")))

    def _number(self, claim: Claim) -> bool:
        wanted = Fraction(Decimal(claim.value)) if isinstance(claim.value, str) else exact(claim.value)
        if self._data:
            return wanted in self._data
        unit = unit_named(str(claim.setting("x-unit")))
        for excerpt, amount in self._amounts:
            if amount.kind == "cents" and not _counts_cents(claim):
                continue
            for quantity, is_converted in _quantities(excerpt, amount, unit):
                quantity = -quantity if self._any_sign and quantity * wanted < 0 else quantity
                is_same = converts_to(quantity, wanted) if is_converted else quantity == wanted
                digits = None if is_same else _lost_digits(claim, quantity)
                if (is_same or digits) and excerpt.stands(amount[:2]):
                    self.spellings |= {claim.place: digits} if digits else {}
                    return True
        return False

    @cached_property
    def _all_amounts(self) -> list[tuple[Excerpt, Amount]]:
        """An article is 1 only if the quote has no other number."""
        found = [(excerpt, amount) for excerpt in self._quoted.excerpts for amount in excerpt.amounts(standing=False)]
        return [each for each in found if each[1].kind != "article"] or found

    @property
    def _amounts(self) -> list[tuple[Excerpt, Amount]]:
        self._material.budget.spend(len(self._all_amounts) / 128)
        return self._all_amounts

    def _member(self, claim: Claim) -> bool:
        members = [each for rule in claim.rules for each in members_of(rule) if isinstance(each, str | int | float)]
        return allows_member(claim.value, members, self._quoted, self._material.budget)

    def _factor(self, claim: Claim) -> bool:
        wanted = Fraction(Decimal(claim.value)) if isinstance(claim.value, str) else exact(claim.value)
        return any(wanted == factor for excerpt in self._quoted.excerpts for factor in _factors(excerpt))

    def _time(self, claim: Claim) -> bool:
        from .dates import completed, judge, lasts

        value, now = str(claim.value), self._material.now
        if claim.kind == "duration":
            return lasts(value, self._quoted.excerpts)
        needs_offset = claim.kind != "date" and claim.setting("x-offset") is None
        # A local time is judged with the offset that it will be stored with, which is wrong for "3pm EST".
        stored = completed(value, claim.kind, now) if needs_offset else value
        verdict = judge(stored, claim.kind, self._quoted.excerpts, now)
        if verdict == "lacks year":
            verdict = "agrees" if self._has_year(value) else "differs" if now else "lacks reference time"
        is_local = re.search(r":\d\d(?:\.\d+)?(?:[Zz]|[+-][\d:]+)$", value) is None
        self.lacks_reference_time |= verdict == "lacks reference time" or (now is None and needs_offset and is_local)
        return verdict != "differs"

    def _has_year(self, date: str) -> bool:
        """Whether the year is written anywhere in the material. If not, the model could only have guessed it."""
        forms = (date[:4], date[:10].replace("-", ""), *(date[:4].translate(digits) for digits in _CHINESE_DIGITS))
        return any(
            passage.kind != "summary"
            and not neighbours(passage.text, start)[0].isdigit()
            and not neighbours(passage.text, end)[1].isdigit()
            for form in forms
            for _, passage, start, end in self._material.occurrences(form)
        )


def _quantities(excerpt: Excerpt, amount: Amount, unit: Unit | None) -> Iterator[tuple[Fraction, bool]]:
    """An amount in the field's unit, and whether it had to be converted. One with no unit is in the field's own."""
    units = units_of(excerpt.line, amount)[0] if unit else ()
    value = amount.value or Fraction(0)
    if unit is None or not units:
        if unit is None or may_be_in(excerpt.line, amount, unit):
            yield value, amount.unit is not None and value.denominator > 1
    else:
        yield from (
            (value * each.size / unit.size, each != unit or bool(amount.unit))
            for each in units
            if each.dimension == unit.dimension
        )


def _counts_cents(claim: Claim) -> bool:
    """Whether the field says that it is in minor units, as `amountCents` does."""
    names = (str(claim.place[-1]), str(claim.setting("title")), str(claim.setting("description")))
    return any(_IN_CENTS.search(name) for name in names)


def _lost_digits(claim: Claim, quantity: Fraction) -> str | None:
    """The user's own digits, where a decimal field was given the float that they round to."""
    if not isinstance(claim.value, float) or not claim.has_format("decimal") or abs(quantity) > 10**300:
        return None
    digits = Context(prec=400).divide(quantity.numerator, quantity.denominator)
    return f"{digits:f}" if float(quantity) == claim.value and Fraction(digits) == quantity else None


def _factors(excerpt: Excerpt) -> Iterator[Fraction]:
    """The factors that an excerpt spells: double, 翻倍, three times, a third, 80%. "10% more" is not a tenth."""
    text, language = excerpt.line.plain, excerpt.line.language
    excerpt.budget.spend((excerpt.end - excerpt.start) / 64)
    words, amounts = list(language["factor"].within(text, excerpt.start, excerpt.end)), list(excerpt.amounts())
    # Neither the "half" of "one and a half times" nor the 两 of 翻两番 is a factor of its own.
    in_amounts = {at for each in amounts if each.kind != "share" for at in range(each.start + 1, each.end)}
    in_words = {at for word in words for at in range(word.start + 1, word.end)}
    for word in words:
        if word.start not in in_amounts and not _describes(excerpt, word.end) and excerpt.stands(word[1:]):
            yield Fraction(word.sense)
    is_difference = any(language["by"].within(text, max(excerpt.start - 12, 0), min(excerpt.end + 8, len(text))))
    for amount in amounts:
        if not (value := amount.value) or amount.start in in_words:
            continue
        times = language["times"].after(text, amount.end) or text.endswith("倍半", 0, amount.end)
        is_share = amount.kind == "share" and not _describes(excerpt, amount.end)
        if language["divide"].before(text, amount.start):
            yield 1 / value
        elif times and is_difference and not text[amount.end - 1 : amount.end + 1].isascii():
            # 增加两倍 makes three times as much.
            yield value + 1
        elif times or language["multiply"].before(text, amount.start) or (is_share and not is_difference):
            yield value


def _describes(excerpt: Excerpt, end: int) -> bool:
    """Whether the word that ends there describes the next, as in "double-check" and "a double room"."""
    line = excerpt.line
    return line.plain.startswith("-", end) or line.language["described"].after(line.plain, end) is not None
