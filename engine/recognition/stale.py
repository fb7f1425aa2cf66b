"""A goal's text must not keep a value that the user has just replaced: "order 000123" beside `orderId: 000456`."""

from collections.abc import Iterator, Mapping
from itertools import islice

from pydantic import JsonValue

from ..contract.plain import json_text
from ..values.proposal import Proposal
from ..values.support import spells
from .work import GoalEdit, Work

# Each costs a search of the text, and a replaced list may be very long.
_MAX_SCALARS = 64


def refuse_stale_texts(work: Work, edit: GoalEdit, goal_id: str, proposals: Mapping[str, Proposal]) -> None:
    old, new = work.before.goals.get(goal_id), work.after.goals[goal_id]
    if old is None:
        return
    held = set(_scalars(new.inputs))
    for name in proposals:
        gone = list(islice((each for each in _scalars(old.inputs.get(name)) if each not in held), _MAX_SCALARS))
        successors = list(islice(_scalars(new.inputs.get(name)), _MAX_SCALARS))
        for key, before, text in (("goal", old.goal, new.goal), ("target", old.target, new.target)):
            stale = next((each for each in gone if text and spells(text, each)), None)
            if text and stale is not None and (text == before or _ignores(text, successors)):
                hint = (
                    f"The goal's {key} still spells {json_text(stale)[:80]}, which {name} no longer holds. "
                    f"Reword {key} in this entry, and give the entry a quote from the message."
                )
                work.violations.add("SEMANTIC_INVARIANT", f"{edit.path}/{key}", hint)


def _ignores(text: str, successors: list[str | int | float]) -> bool:
    """Whether a reworded text overlooks the new value. "3 seats at 2" may well follow "2 seats at 2"."""
    return bool(successors) and not any(spells(text, each) for each in successors)


def _scalars(value: JsonValue) -> Iterator[str | int | float]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _scalars(part)
    elif value is not None and not isinstance(value, bool):
        yield value
