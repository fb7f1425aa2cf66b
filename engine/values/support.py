"""Support: whether the quoted words say what the model wrote.

A real quote beside an invented value looks sound, so each claim is held against each occurrence of the quote, and the
first occurrence that bears them all out is the source.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple

import jiter
from pydantic import JsonValue

from ..contract.errors import Violations
from ..contract.plain import strings_and_numbers
from ..quotes.budget import Budget
from ..quotes.edges import neighbours
from ..quotes.folding import differ_in_case, fold
from ..quotes.material import Citation, Material, Occurrence
from ..schema.business import BusinessSchema
from .exact import exact
from .readings import Claim, Place, claims_in
from .strings import Quoted

_CHINESE_DIGITS = [str.maketrans("0123456789", f"{zero}一二三四五六七八九") for zero in "〇零"]


class Support(NamedTuple):
    citation: Citation
    supported: bool
    spellings: dict[Place, str]
    """What to store in place of a scalar that the model wrote, if the schema allows it."""
    lacks_reference_time: bool = False
    """Whether a date is unsupported only because the request does not say what day it is."""


Role = Literal["value", "addend", "factor"]


def hold_value(
    value: JsonValue,
    place: Place,
    quote: str,
    path: str,
    *,
    role: Role = "value",
    schema: BusinessSchema | None,
    material: Material,
    violations: Violations,
) -> Support | None:
    """Hold a value against its quote. None, with a violation at `path`, if the quote itself is no good."""
    claims = claims_in(value, place, schema, material.budget) if schema else []
    return hold(claims, quote, path, any_sign=role == "addend", material=material, violations=violations)


def hold(
    claims: Sequence[Claim], quote: str, path: str, *, any_sign: bool, material: Material, violations: Violations
) -> Support | None:
    """Hold claims against their quote. None, with a violation at `path`, if the quote itself is no good."""
    spelled = [claim for claim in claims if claim.needs == "spelling"]
    first: Occurrence | None = None
    for occurrence in material.occurrences(quote):
        # A comparison judges edges for itself, and a clipped value is a question for the user, not a violation.
        if not spelled and occurrence.inside_word:
            continue
        first = first or occurrence
        if occurrence.passage.kind == "summary":
            continue
        spellings = _Witness(occurrence, material.budget, any_sign=any_sign).spellings(spelled)
        if spellings is not None:
            dates = {str(claim.value)[:10] for claim in claims if claim.needs == "year"}
            return Support(occurrence.citation(), all(_year_is_known(date, material) for date in dates), spellings)
    citation = first.citation() if first else material.cite(quote, path, violations)
    return citation and Support(citation, False, {})


def spells(text: str, value: JsonValue, budget: Budget) -> bool:
    """Whether a text spells that string or number, whole. Words such as `a` and `一` do not count here."""
    budget.spend(0.25)
    if isinstance(value, str):
        return bool(fold(value)) and any(Quoted(text, 0, len(text), budget).spellings(value))
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    return exact(value) in _numbers(text, 0, len(text), budget, loose=False)


def _numbers(text: str, start: int, end: int, budget: Budget, *, loose: bool) -> set[Fraction | None]:
    # Imported here, because compiling its patterns would slow the start of every program.
    from .numerals.spelling import numerals_in

    return {numeral.value for numeral in numerals_in(text, start, end, budget) if loose or not numeral.loose}


class _Witness:
    """What one occurrence of a quote can vouch for."""

    def __init__(self, occurrence: Occurrence, budget: Budget, *, any_sign: bool) -> None:
        self._passage, self._budget, self._any_sign = occurrence.passage, budget, any_sign
        self._span = occurrence.passage.text, occurrence.start, occurrence.end
        self._quoted = Quoted(*self._span, budget)

    def spellings(self, claims: Sequence[Claim]) -> dict[Place, str] | None:
        """None unless every claim is borne out."""
        spellings: dict[Place, str] = {}
        for _, place, value in claims:
            self._budget.spend(0.25)
            if not isinstance(value, str):
                if not self._has_number(exact(value)):
                    return None
            elif (spelling := self._spelling(value)) is None:
                return None
            elif spelling != value:
                spellings[place] = spelling
        return spellings

    def _spelling(self, value: str) -> str | None:
        if self._data and value in self._data:
            return value
        first = None
        for written in self._quoted.spellings(value):
            if not differ_in_case(written, value):
                return value
            first = first or written
        return first

    def _has_number(self, number: Fraction) -> bool:
        numbers = self._data or self._spelled_numbers
        return number in numbers or (self._any_sign and -number in numbers)

    @cached_property
    def _spelled_numbers(self) -> set[Fraction | None]:
        return _numbers(*self._span, self._budget, loose=True)

    @cached_property
    def _data(self) -> set[str | Fraction] | None:
        """The scalars of a passage that is JSON text. Read as prose, `[1,200]` would be one number."""
        if self._passage.kind not in ("scalar", "offer"):
            return None
        text, start, end = self._span
        self._budget.spend(len(text) / 32)
        try:
            data = jiter.from_json(text.encode(), allow_inf_nan=False)
            scalars = {each if isinstance(each, str) else exact(each) for each in strings_and_numbers(data)}
        except ValueError:
            return None
        # An offered list or object is adopted by quoting any of it. A number must be quoted whole.
        return scalars if isinstance(data, dict | list) or end - start == len(text) else None


def _year_is_known(date: str, material: Material) -> bool:
    """Without a reference time or a written year, the model could only have guessed which year is meant."""
    if material.request.reference_time is not None:
        return True
    forms = (date[:4], date.replace("-", ""), *(date[:4].translate(digits) for digits in _CHINESE_DIGITS))
    return any(
        passage.kind != "summary"
        and not neighbours(passage.text, start)[0].isdigit()
        and not neighbours(passage.text, end)[1].isdigit()
        for form in forms
        for _, passage, start, end in material.occurrences(form)
    )
