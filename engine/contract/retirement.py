"""What the caller takes out of the state with `done` and `dismiss`. All that leaves is listed, so nothing vanishes."""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from .constraints import Constraint, GoalScope, TargetScope
from .errors import error_at
from .result import Retired, Unread, question_label
from .snapshot import Goal, Snapshot

_NOT_DISMISSIBLE = "is not the id of an open question, a precondition, a prohibition or an unread message"


class Retirement(NamedTuple):
    state: Snapshot | None
    retired: list[Retired]
    unread: list[Unread]
    """The messages that are still held."""


def retire(
    state: Snapshot | None, done: Sequence[str] = (), dismiss: Sequence[str] = (), unread: Sequence[Unread] = ()
) -> Retirement:
    """The state less the goals that are done and what is dismissed. An id that is neither raises `INPUT_INVALID`."""
    if not (done or dismiss):
        return Retirement(state, [], list(unread))
    check_ids(state, done, dismiss, unread)
    dismissed = set(dismiss)
    held = [each for each in unread if each.id not in dismissed]
    messages = [Retired(kind="message", id=each.id, text=each.text) for each in unread if each.id in dismissed]
    if state is None:
        return Retirement(None, messages, held)
    left = _dismissed(state, dismissed) if dismiss else state
    if done:
        left = left.without(done)
        # A condition that hung on a finished goal is a precondition now, and may be met already.
        if conditions := dismissed.intersection(each.id for each in state.relations):
            left = _dismissed(left, conditions)
    return Retirement(left, [*_left_out(state, left), *messages], held)


def check_ids(state: Snapshot | None, done: Sequence[str], dismiss: Sequence[str], unread: Sequence[Unread]) -> None:
    goals = {goal.id for goal in state.walk()} if state and done else set[str]()
    known = {
        *(dismissible(state, goals.intersection(done)) if state and dismiss else ()),
        *(each.id for each in unread),
    }
    for key, given, ids, cause in (
        ("done", done, goals, "is not the id of a goal in the baseline"),
        ("dismiss", dismiss, known, _NOT_DISMISSIBLE),
    ):
        for index, each in enumerate(given):
            if each not in ids:
                raise error_at("INPUT_INVALID", "input", f"/{key}/{index}", cause)


def dismissible(state: Snapshot, done: Set[str]) -> Iterator[str]:
    yield from map(question_label, range(len(state.unresolved)))
    yield from (draft.id for goal in state.walk() for draft in goal.drafts)
    constraints = (*state.all_constraints(), *(state.without(done).all_constraints() if done else ()))
    yield from (each.id for each in constraints if each.kind in ("precondition", "prohibition"))


def _dismissed(state: Snapshot, ids: Set[str]) -> Snapshot:
    def cleared(goal: Goal) -> Goal:
        update = {
            "constraints": [each for each in goal.constraints if each.id not in ids],
            "drafts": [each for each in goal.drafts if each.id not in ids],
            "children": [*map(cleared, goal.children)],
        }
        return goal.model_copy(update=update)

    closed = {message for index, message in enumerate(state.unresolved) if question_label(index) in ids}
    kept = [each for each in state.constraints if each.id not in ids]
    left = state.model_copy(update={"intents": [*map(cleared, state.intents)], "constraints": kept})
    return without_questions(left, closed)


def _left_out(before: Snapshot, after: Snapshot) -> Iterator[Retired]:
    """Found by comparing the two states, so that the list cannot disagree with them."""
    goals = {goal.id: goal.goal for goal in before.walk()}
    kept = {each.id for goal in after.walk() for each in (goal, *goal.drafts)}
    kept.update(each.id for each in (*after.all_constraints(), *after.relations))
    yield from (Retired(kind="intent", id=each, text=text) for each, text in goals.items() if each not in kept)
    for constraint in before.all_constraints():
        if constraint.id not in kept:
            yield Retired(kind="constraint", id=constraint.id, text=constraint.text)
    for relation in before.relations:
        if relation.id not in kept:
            text = f"{goals[relation.from_id]} {relation.kind} {goals[relation.to_id]}"
            yield Retired(kind="relation", id=relation.id, text=text)
    for draft in (draft for goal in before.walk() for draft in goal.drafts if draft.id not in kept):
        yield Retired(kind="question", id=draft.id, text=draft.question)
    still_open = set(after.unresolved)
    for index, message in enumerate(before.unresolved):
        if message not in still_open:
            yield Retired(kind="question", id=question_label(index), text=message)


# Closing open questions, by the user's answer or by the caller's `dismiss`, and what that does to their goals.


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
