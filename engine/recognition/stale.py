"""A goal's text must not keep a value that the user has just replaced: "order 000123" beside `orderId: 000456`."""

from collections.abc import Iterable, Mapping

from ..contract.plain import json_text, strings_and_numbers
from ..contract.proposal import Proposal
from ..values.support import spells
from .transaction import GoalEdit, Transaction

_Scalar = str | int | float


def refuse_stale_texts(txn: Transaction, edit: GoalEdit, goal_id: str, proposals: Mapping[str, Proposal]) -> None:
    old, new = txn.before.goals.get(goal_id), txn.after.goals[goal_id]
    if old is None:
        return
    held = set(strings_and_numbers(new.inputs))
    for name in proposals:
        gone = dict.fromkeys(each for each in strings_and_numbers(old.inputs.get(name)) if each not in held)
        successors = dict.fromkeys(strings_and_numbers(new.inputs.get(name)))
        for key, before, text in (("goal", old.goal, new.goal), ("target", old.target, new.target)):
            if not text or (stale := _first_spelled(txn, text, gone)) is None:
                continue
            # A reworded text may spell the old value in another sense: "3 seats at 2" after "2 seats at 2".
            if text == before or (successors and _first_spelled(txn, text, successors) is None):
                hint = (
                    f"The goal's {key} still spells {json_text(stale)[:80]}, which {name} no longer holds. "
                    f"Reword {key} in this entry, and give the entry a quote from the message."
                )
                txn.violations.add("SEMANTIC_INVARIANT", f"{edit.path}/{key}", hint)


def _first_spelled(txn: Transaction, text: str, scalars: Iterable[_Scalar]) -> _Scalar | None:
    return next((each for each in scalars if spells(text, each, txn.material.budget)), None)
