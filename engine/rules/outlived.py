"""Which of the prohibitions that outlived their goals a model is shown. All of them stay in force, shown or not."""

from collections import Counter
from functools import lru_cache
from heapq import nlargest

from ..contract.constraints import Constraint
from ..contract.plain import json_text
from ..contract.snapshot import Snapshot
from .permission import terms

MAX_SHOWN = 12
_PIECE = 300
_MAX_READ = 3000


def shown_constraints(state: Snapshot, message: str = "") -> tuple[list[Constraint], int]:
    """The global constraints to show, in the state's order, and how many are left out.

    Of those with an `origin`, the ones that the message speaks of come first, so that each can be lifted by naming it.
    The latest fill the remaining places.
    """
    outlived = [each for each in state.constraints if each.origin]
    if len(outlived) <= MAX_SHOWN:
        return state.constraints, 0
    # A long message is read at both its ends, where people write around what they paste.
    text = message if len(message) <= 2 * _MAX_READ else f"{message[:_MAX_READ]}\n{message[-_MAX_READ:]}"
    said = {term for at in range(0, len(text), _PIECE) for term in terms(text[at : at + _PIECE + 80])}
    shared = [said & _terms_of(_described(each)) for each in outlived]
    # A word that few rules share with the message, such as an order's number, says most about which one is meant.
    uses = Counter(term for each in shared for term in each)
    best = nlargest(
        MAX_SHOWN, range(len(outlived)), key=lambda at: (sum(1 / uses[term] for term in sorted(shared[at])), at)
    )
    shown = {outlived[at].id for at in best}
    return [each for each in state.constraints if not each.origin or each.id in shown], len(outlived) - MAX_SHOWN


def _described(rule: Constraint) -> tuple[str, ...]:
    values = rule.origin.values if rule.origin and rule.origin.values else {}
    written = (each if isinstance(each, str) else json_text(each) for each in values.values())
    return rule.text[:_PIECE], rule.origin.goal if rule.origin else "", *written


@lru_cache(maxsize=4096)
def _terms_of(texts: tuple[str, ...]) -> frozenset[str]:
    return frozenset(term for text in texts for term in terms(text))
