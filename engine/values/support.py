"""Support: whether the quoted words say what the model wrote.

A real quote beside an invented value looks sound, so each claim is held against each occurrence of the quote, and the
first occurrence that bears them all out is the source. The readers are imported on first use, since compiling their
patterns would slow the start of every program.
"""

from typing import TYPE_CHECKING, Literal, NamedTuple, cast

from pydantic import JsonValue

from ..contract.budgets import Budget
from ..contract.errors import Violations
from ..contract.sources import Place
from ..quotes.material import Citation, Material, Occurrence
from ..schema.business import BusinessSchema
from .claims import Claim, claims_in
from .exact import exact

if TYPE_CHECKING:
    from .cut import Cuts

Role = Literal["value", "addend", "factor"]
"""An addend's sign is the model's reading of "two fewer". A factor is what `times` multiplies by."""


class Support(NamedTuple):
    citation: Citation
    supported: bool
    spellings: dict[Place, str]
    """What to store in place of a scalar that the model wrote, if the schema allows it."""
    lacks_reference_time: bool = False
    """Whether a date is unsupported only because the request does not say what day it is."""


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
    if role == "factor":
        claims = [Claim("factor", place, claim.value, []) for claim in claims]
    # A comparison judges edges for itself, and a clipped value is a question for the user, not a violation.
    is_compared = any(claim.kind in ("string", "number") for claim in claims)
    first: Occurrence | None = None
    lacking: Occurrence | None = None
    for occurrence in material.occurrences(quote):
        if occurrence.inside_word and not is_compared:
            continue
        first = first or occurrence
        if occurrence.passage.kind == "summary":
            continue
        if not claims:
            return Support(occurrence.citation(), True, {})
        from .witness import Witness

        witness = Witness(occurrence, material, _cuts_of(material), any_sign=role == "addend")
        if witness.bears_out(claims):
            if not witness.lacks_reference_time:
                return Support(occurrence.citation(), True, _completed(claims, material) | witness.spellings)
            lacking = lacking or occurrence
    shown = lacking or first
    citation = shown.citation() if shown else material.cite(quote, path, violations)
    return citation and Support(citation, False, _completed(claims, material), lacking is not None)


def spells(text: str, value: JsonValue, budget: Budget, language: str = "en") -> bool:
    """Whether a text spells that string or number, whole. Words such as `a` and `一` do not count here."""
    from .cut import Cuts
    from .languages import language_for
    from .strings import Quoted

    budget.spend(0.25)
    quoted = Quoted(text, 0, len(text), Cuts(language_for(language), budget))
    if isinstance(value, str):
        return any(quoted.places(value, standing=False))
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    amounts = (amount for excerpt in quoted.excerpts for amount in excerpt.amounts(standing=False))
    return exact(value) in {amount.value for amount in amounts if amount.kind not in ("loose", "article")}


def numbers_in_words(text: str, budget: Budget, language: str) -> list[tuple[str, int]]:
    """The whole numbers past two that a text writes out. One and two also stand for "a", "both" and "the other"."""
    from .cut import Cuts
    from .languages import language_for

    return [
        (words, int(amount.value))
        for excerpt in Cuts(language_for(language), budget).excerpts(text, 0, len(text))
        for amount in excerpt.amounts(standing=False)
        if amount.kind == "number" and amount.value and amount.value > 2 and amount.value.denominator == 1
        if not any(map(str.isdecimal, words := excerpt.line.plain[amount.start : amount.end]))
    ]


def _cuts_of(material: Material) -> "Cuts":
    from .cut import Cuts
    from .languages import language_for

    if material.cuts is None:
        material.cuts = Cuts(language_for(material.language), material.budget)
    return cast(Cuts, material.cuts)


def _completed(claims: list[Claim], material: Material) -> dict[Place, str]:
    """Each local time, with the seconds and offset that its schema needs."""
    times = [claim for claim in claims if claim.kind in ("date-time", "time") and claim.setting("x-offset") is None]
    if not times:
        return {}
    from .dates import completed

    written = {claim.place: completed(str(claim.value), claim.kind, material.now) for claim in times}
    return {claim.place: written[claim.place] for claim in times if written[claim.place] != claim.value}
