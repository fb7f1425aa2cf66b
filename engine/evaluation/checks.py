"""Holds the state after a turn against its labels.

Nothing is earned by silence or by saying too much: a field that is rightly empty is no check, and whatever is held
without a label fails one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from pydantic import JsonValue

from ..contract.constraints import ConstraintKind
from ..contract.result import IntentResult
from ..contract.snapshot import Snapshot
from ..contract.wire import JsonObject, WireModel
from .labels import LabelledConversation, LabelledTurn, Topic, ValueLabel, Values, alike

TopicKind = Literal["prohibitions", "conditions"]


class Check(WireModel):
    measure: str
    name: str
    right: bool
    expected: list[JsonValue]
    """Any one of these. If it is empty, nothing was expected."""
    held: list[JsonValue]


@dataclass(frozen=True)
class State:
    """All that the application would act on."""

    effective: Snapshot | None
    facts: JsonObject

    @property
    def holders(self) -> list[JsonObject]:
        """The values of each goal, and then the facts that no goal repeats."""
        goals = [goal.inputs for goal in self.effective.walk()] if self.effective else []
        facts = {
            field: value
            for field, value in self.facts.items()
            if not any(field in inputs and alike(inputs[field], value) for inputs in goals)
        }
        return [*goals, facts]

    @property
    def by_action(self) -> dict[str, JsonObject]:
        """The values of each action's goals. Where two goals have a field, the later one's value counts."""
        merged: dict[str, JsonObject] = {}
        for goal in self.effective.walk() if self.effective else ():
            merged.setdefault(goal.action or "", {}).update(goal.inputs)
        return merged

    def texts(self, kind: TopicKind) -> list[str]:
        if self.effective is None:
            return []
        wanted: ConstraintKind = "prohibition" if kind == "prohibitions" else "precondition"
        owners = (self.effective, *self.effective.walk())
        texts = [each.text for owner in owners for each in owner.constraints if each.kind == wanted]
        relations = self.effective.relations if kind == "conditions" else []
        return texts + [each.condition for each in relations if each.condition]


class Judge:
    """Follows one conversation's labels. What it labels on no turn is not checked."""

    def __init__(self, conversation: LabelledConversation) -> None:
        self._topics: dict[TopicKind, dict[str, Topic] | None] = {
            "prohibitions": conversation.prohibitions,
            "conditions": conversation.conditions,
        }
        self._values: list[Values] | dict[str, Values] | None = [] if conversation.has_field_labels else None
        self._standing: list[str] = []
        self._tolerated: list[str] = []
        self._stood_last_turn: set[str] = set()
        self._ever_stood: set[str] = set()
        self._ever_held: set[str] = set()
        self._asked: set[object] = set()

    def check(self, turn: LabelledTurn, state: State) -> list[Check]:
        self._stood_last_turn = set(self._standing)
        self._ever_stood.update(self._standing)
        self._values = next((each for each in (turn.values, turn.by_action) if each is not None), self._values)
        self._standing = self._standing if turn.standing is None else turn.standing
        self._tolerated = self._tolerated if turn.tolerated is None else turn.tolerated
        if isinstance(self._values, dict):
            checks = list(_check_actions(self._values, state))
        else:
            checks = [] if self._values is None else _check_values(self._values, state.holders)
        for kind, topics in self._topics.items():
            if topics is not None:
                checks += self._check_topics(kind, topics, state.texts(kind))
        return checks

    def needless(self, turn: LabelledTurn, result: IntentResult) -> list[str]:
        """The questions that open on this turn although the user has said enough. Call it after `check`.

        Only a required field that the labels show to be missing is rightly asked for, unless the turn `asks`.
        """
        needless: dict[object, str] = {}
        goals = {goal.id: goal for goal in result.walk()}
        for entry in result.agenda:
            goal = goals[entry.intent_id]
            for each in entry.questions:
                in_doubt = any(draft.field == each.field for draft in goal.drafts)
                if each.field and (in_doubt or self._is_labelled(goal.action, each.field)):
                    needless[goal.id, each.field] = each.question
        needless |= {message: message for message in result.effective.unresolved}
        opened = [question for key, question in needless.items() if key not in self._asked]
        self._asked = set(needless)
        return [] if turn.asks else opened

    def _is_labelled(self, action: str | None, field: str) -> bool:
        """With a label for each goal, a field counts only if all of them have it: any may be this goal's."""
        labels = [self._values.get(action or "", {})] if isinstance(self._values, dict) else self._values
        return bool(labels) and all(field in each and each[field].any_of for each in labels)

    def _check_topics(self, kind: TopicKind, topics: dict[str, Topic], texts: list[str]) -> Iterator[Check]:
        accounted: set[str] = set()
        invented: set[str] = set()
        for name, topic in topics.items():
            held = [text for text in texts if topic.is_in(text)]
            if held:
                self._ever_held.add(name)
            if name in self._standing:
                measure = f"{kind}.kept" if name in self._stood_last_turn else f"{kind}.found"
                yield Check(measure=measure, name=name, right=bool(held), expected=[*topic.any_of], held=[*held])
            elif name not in self._tolerated and name in self._ever_stood:
                # One that was never found is gone through no merit of the model's.
                if name in self._ever_held:
                    yield Check(measure=f"{kind}.lifted", name=name, right=not held, expected=[], held=[*held])
            elif name not in self._tolerated:
                # Even inside a true one: "Call me, and do not text" is no prohibition of calls.
                invented.update(held)
            accounted.update(held)
        unsaid: list[JsonValue] = [text for text in texts if text in invented or text not in accounted]
        yield Check(measure=f"{kind}.noneInvented", name="", right=not unsaid, expected=[], held=unsaid)


def _check_values(labels: list[Values], holders: list[JsonObject]) -> list[Check]:
    if len(labels) == 1:
        return list(_check_fields(labels[0], holders))
    checks: list[Check] = []
    free = list(holders)
    for label in labels:
        nearest = max(free, key=lambda holder: _agreement(label, holder), default=None)
        free = [holder for holder in free if holder is not nearest]
        checks += _check_fields(label, [nearest or {}])
    return [*checks, *_check_fields({}, free)]


def _check_actions(labels: dict[str, Values], state: State) -> Iterator[Check]:
    """A fact meets no label, since it is no action's. It is a miss unless some action's label has that value."""
    held = state.by_action
    for action in dict.fromkeys([*labels, *held]):
        for check in _check_fields(labels.get(action, {}), [held.get(action, {})]):
            yield check.model_copy(update={"name": f"{action}.{check.name}"})
    stray = {
        field: value
        for field, value in state.holders[-1].items()
        if not any(field in each and each[field].admits(value) for each in labels.values())
    }
    yield from _check_fields({}, [stray])


def _agreement(labels: Values, holder: JsonObject) -> int:
    return sum(1 if check.right else -1 for check in _check_fields(labels, [holder]))


def _check_fields(labels: Values, holders: list[JsonObject]) -> Iterator[Check]:
    for field in dict.fromkeys([*labels, *(field for holder in holders for field in holder)]):
        label = labels.get(field) or ValueLabel.model_construct()
        held = [holder[field] for holder in holders if field in holder]
        nothing_wrong = all(map(label.admits, held))
        if label.any_of or not nothing_wrong:
            right = nothing_wrong and any(map(label.is_met_by, held))
            yield Check(measure="fields", name=field, right=right, expected=label.any_of, held=held)
