"""Judging a tool call against what the user said. Whether the call is authorised stays the application's decision."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, cast

from pydantic_core import to_jsonable_python

from ..contract.constraints import Constraint, Origin
from ..contract.snapshot import Goal, Snapshot
from .matching import forbids_call, spelling


@dataclass(frozen=True, slots=True)
class Verdict:
    kind: Literal["forbidden", "unasked", "unsure", "asked"]
    goal: Goal | None = None
    """The ready goal that asks for the call, if there is one."""
    rule: Constraint | None = None
    """The prohibition that forbids the call, or that leaves it unsure."""

    def __bool__(self) -> bool:
        """True only for `asked`, so that `if result.verdict(...)` cannot let a forbidden call through."""
        return self.kind == "asked"


def judge(state: Snapshot, ready: Sequence[Goal], action: str | None, values: Mapping[str, object]) -> Verdict:
    given: dict[str, Any] = to_jsonable_python(dict(values), fallback=str)
    asking = [goal for goal in ready if goal.action == action and _same(goal.inputs, given)]
    in_force = [(goal, state.constraints_for(goal.id)) for goal in asking]
    held = {rule.id for _, rules in in_force for rule in rules}
    for owner in (state, *state.walk()):
        for rule in (each for each in owner.constraints if each.forbids and _prohibits(each)):
            reaching = beyond(rule, owner) if asking and isinstance(owner, Goal) and rule.id not in held else rule
            if forbids_call(reaching.to_dict(), action, given):
                return Verdict("forbidden", asking[0] if asking else None, rule)
    verdicts = [_unless_unsure(goal, rules) for goal, rules in in_force]
    return next(filter(None, verdicts), verdicts[0] if verdicts else Verdict("unasked"))


def beyond(rule: Constraint, owner: Goal) -> Constraint:
    """A goal's rule as it reaches other goals: "don't cancel it", said of one order, gives way for another order."""
    return rule.model_copy(update={"origin": Origin(intent_id=owner.id, goal=owner.goal, values=owner.inputs)})


def holds_back(rule: Constraint, goal: Goal) -> bool:
    """Whether this is a "not yet" that forbids what the goal would do."""
    applies = rule.not_yet and rule.forbids is not None and _prohibits(rule)
    return applies and forbids_call(rule.to_dict(), goal.action, goal.inputs)


def _prohibits(rule: Constraint) -> bool:
    return rule.kind == "prohibition" and not rule.suspended


def _unless_unsure(goal: Goal, rules: Sequence[Constraint]) -> Verdict:
    unread = next((rule for rule in rules if _prohibits(rule) and not rule.forbids), None)
    return Verdict("unsure" if unread else "asked", goal, unread)


def _same(asked: Any, given: Any) -> bool:
    """A call must add no value and drop none: a refund without its amount is a full refund. Null counts as absent."""
    if isinstance(asked, dict) and isinstance(given, dict):
        left, right = cast(dict[str, Any], asked), cast(dict[str, Any], given)
        return all(_same(left.get(key), right.get(key)) for key in left | right)
    if isinstance(asked, list) and isinstance(given, list):
        items, others = cast(list[Any], asked), cast(list[Any], given)
        return len(items) == len(others) and all(map(_same, items, others))
    if isinstance(asked, str) and isinstance(given, str):
        return asked == given
    return asked is given if asked is None or given is None else spelling(asked) == spelling(given)
