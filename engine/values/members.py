"""Which members of an enum a quote spells.

A member is the model's reading (`rail` for "by train"), unless the quote spells only other members. People do not write
a member as a schema does, so `inProgress` is also "in progress", and `256 GB` also "256GB".
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..contract.budgets import Budget
from ..quotes.edges import pattern
from ..quotes.folding import differ_in_case, fold
from .claims import Scalar
from .exact import exact
from .strings import Quoted

_BETWEEN_WORDS = pattern(r"(?<=[^\W_])[ _-](?=[^\W_])|(?<=[a-z\d])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])")
_LETTERS = pattern("[A-Za-z]+")


class _Mention(NamedTuple):
    member: Scalar
    start: int
    end: int
    stands: bool
    """Whether the user has not taken it back."""

    def is_within(self, other: "_Mention") -> bool:
        return other.start <= self.start and self.end <= other.end and other[1:3] != self[1:3]


def allows_member(value: Scalar, members: Sequence[Scalar], quoted: Quoted, budget: Budget) -> bool:
    budget.spend(len(members) / 256)
    names = [each for each in members if isinstance(each, str)]
    mentions = [each for name in names for each in _as_words(name, quoted)]
    mentions += _in_amounts([each for each in members if not isinstance(each, bool)], quoted, budget)
    budget.spend(len(mentions) ** 2 / 256)
    # "Premium economy" does not spell `economy`.
    whole = [each for each in mentions if not any(each.is_within(other) for other in mentions)]
    is_named = any(each.member == value and each.stands for each in whole)
    return is_named or all(not each.stands and each.member != value for each in whole)


@lru_cache(maxsize=1 << 12)
def _forms(name: str) -> dict[str, str]:
    """The ways to write a member, each with its folded form."""
    words = _BETWEEN_WORDS.split(name)
    forms = {name, " ".join(words), "-".join(words)}
    # Without its separator, the range 1-2 would be twelve.
    forms |= set() if re.search(r"\d[ _-]\d", name) else {"".join(words)}
    forms |= {f"{form}s" for form in forms if re.search("[A-Za-z]{4}$", form)}
    return {form: folded for form in forms if (folded := fold(form))}


def _as_words(name: str, quoted: Quoted) -> Iterator[_Mention]:
    for form, folded in _forms(name).items():
        if folded in quoted.folded:
            standing = set(quoted.places(form))
            for start, end in quoted.places(form, standing=False):
                # The "in" of "in Ohio" is not Indiana.
                written = quoted.text[start:end]
                if len(form) > 2 or not differ_in_case(written, form) or written == quoted.words:
                    yield _Mention(name, start, end, (start, end) in standing)


def _in_amounts(members: Sequence[Scalar], quoted: Quoted, budget: Budget) -> Iterator[_Mention]:
    """The members that are numbers, and those that share a token with one, as the currency of 20USD does."""
    numbers = {exact(each): each for each in members if not isinstance(each, str)}
    if not numbers and not re.search(r"\d[a-z]|[a-z]\d", quoted.folded):
        return
    names = {each.lower() if len(each) > 2 else each: each for each in members if isinstance(each, str)}
    for excerpt in quoted.excerpts:
        line = excerpt.line
        for amount in excerpt.amounts(standing=False):
            found: list[tuple[Scalar, int, int]] = []
            if amount.kind not in ("loose", "article") and amount.value is not None and amount.value in numbers:
                found.append((numbers[amount.value], amount.start, amount.end))
            budget.spend(1 / 64)
            for word in _LETTERS.finditer(line.cased, max(amount.start - 16, excerpt.start), amount.end + 16):
                name = names.get(word[0].lower() if len(word[0]) > 2 else word[0])
                if name and word.end() <= excerpt.end and (word.end() == amount.start or word.start() == amount.end):
                    found.append((name, *word.span()))
            for member, *span in found:
                start, end = (excerpt.cut.offset + line.origin(at) for at in span)
                yield _Mention(member, start, end, excerpt.stands(amount[:2]))
