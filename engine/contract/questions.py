"""Closing open questions, by the user's answer or by the caller's `dismiss`, and what that does to their goals."""

from collections.abc import Set

from .constraints import Constraint, GoalScope, TargetScope
from .snapshot import Goal, Snapshot


def without_questions(state: Snapshot, messages: Set[str], *, still_unclear: Set[str | None] = frozenset()) -> Snapshot:
    """The state once these entries of `unresolved` are closed.

    A goal becomes clear with the last question that may be about it, and its unresolved references go. The goals in
    `still_unclear` keep their understanding.
    """
    if messages.isdisjoint(state.unresolved):
        return state
    left = [message for message in state.unresolved if message not in messages]
    questions = [each for each in state.questions if each.message not in messages]
    answered = {each.intent_id for each in state.questions if each.message in messages}
    asked = {each.intent_id for each in questions}
    # A state from an earlier release does not say whose a question is, so such a question may be any goal's.
    may_be_anyones = not {each.message for each in questions}.issuperset(left)

    def settled(goal: Goal) -> Goal:
        is_answered = not left or (goal.id in answered and goal.id not in asked and not may_be_anyones)
        is_clear = is_answered and goal.id not in still_unclear
        gone = {
            each.id
            for each in goal.references
            if not each.resolved and (each.description in messages or (is_clear and _is_doubt(each.kind, goal)))
        }
        update = {
            "understanding": "clear" if is_clear else goal.understanding,
            "references": [each for each in goal.references if each.id not in gone],
            "constraints": [_rescoped(each, gone) for each in goal.constraints],
            "children": [settled(child) for child in goal.children],
        }
        return goal.model_copy(update=update)

    update: dict[str, object] = {"unresolved": left, "questions": questions, "intents": [*map(settled, state.intents)]}
    return state.model_copy(update=update if left else update | {"coverage": "complete"})


def _is_doubt(kind: str, goal: Goal) -> bool:
    """A clear goal's unresolved reference to another goal only records that the other has left."""
    return kind != "intent" or goal.understanding != "clear"


def _rescoped(constraint: Constraint, gone: Set[str]) -> Constraint:
    """A constraint on a reference that goes still holds, for the whole goal."""
    scope = constraint.scope
    if isinstance(scope, TargetScope) and scope.reference_id in gone:
        return constraint.model_copy(update={"scope": GoalScope(type="intent", intent_id=scope.intent_id)})
    return constraint
