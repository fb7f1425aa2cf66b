"""What counts as material, and in which order.

A carried guess counts only while the user is answering, so that carrying it along never makes it a fact.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from pydantic import JsonValue

from ..contract.constraints import Constraint
from ..contract.plain import json_text
from ..contract.request import Request
from ..contract.snapshot import Goal
from ..contract.sources import pointer
from ..contract.wire import JsonObject

Kind = Literal["text", "scalar", "offer", "summary"]
"""`scalar`: a number or Boolean as JSON text. `offer`: an option or guess. `summary`: a model's text in the state."""

Trail = str | tuple["Trail", str | int]
"""A pointer, or a step from a trail. Writing out every pointer of a deep context would take many times its size."""


class Passage(NamedTuple):
    text: str
    kind: Kind
    trail: Trail

    @property
    def pointer(self) -> str:
        trail, steps = self.trail, list[str | int]()
        while not isinstance(trail, str):
            trail, step = trail
            steps.append(step)
        return trail + pointer(*reversed(steps))


class Passages:
    """Passages in order, one list for each column: a context can hold 200,000, and few of them are ever looked at."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self._kinds: list[Kind] = []
        self._parents: list[Trail] = []
        self._steps: list[str | int | None] = []

    def __getitem__(self, index: int) -> Passage:
        parent, step = self._parents[index], self._steps[index]
        return Passage(self.texts[index], self._kinds[index], parent if step is None else (parent, step))

    def add(self, value: JsonValue, kind: Kind, parent: Trail, step: str | int | None = None) -> None:
        """Add each scalar of `value`, which is at `step` from `parent`."""
        if isinstance(value, dict | list):
            trail = parent if step is None else (parent, step)
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                self.add(item, kind, trail, key)
        elif value is not None:
            self.texts.append(value if isinstance(value, str) else json_text(value))
            self._kinds.append(kind if isinstance(value, str) else "scalar")
            self._parents.append(parent)
            self._steps.append(step)


def input_passages(request: Request) -> Passages:
    passages = Passages()
    passages.add(request.input, "text", "")
    return passages


def context_passages(context: JsonObject, heard: Sequence[str], *, answering: bool) -> Passages:
    """`heard` is the unread messages that the candidate answers."""
    passages = Passages()
    passages.add([*heard], "text", "/unread")
    for key, value in context.items():
        if key in ("previousIssues", "previousInferences"):
            for trail, offer in _offers(key, value) if answering else ():
                passages.add(offer, "offer", trail)
        elif key == "previousMessages" and isinstance(value, list):
            for index, message in enumerate(value):
                passages.add(_without_role(message), "text", "/previousMessages", index)
        elif key == "previousGoals":
            for index, goal in _objects_in(value):
                _add_previous_goal(passages, goal, f"/previousGoals/{index}")
        else:
            passages.add(value, "text", "", key)
    return passages


def _add_previous_goal(passages: Passages, goal: JsonObject, place: str) -> None:
    passages.add(goal.get("values"), "text", place, "values")
    passages.add(goal.get("goal"), "summary", place, "goal")
    for index, constraint in _objects_in(goal.get("constraints")):
        passages.add(constraint.get("text"), "summary", f"{place}/constraints/{index}/text")


def _without_role(message: JsonValue) -> JsonValue:
    return message | {"role": None} if isinstance(message, dict) else message


def _offers(key: str, carried: JsonValue) -> Iterator[tuple[str, JsonValue]]:
    for index, item in _objects_in(carried):
        if key == "previousInferences":
            yield f"/{key}/{index}/candidate", item.get("candidate")
        else:
            for position, option in _objects_in(item.get("candidates")):
                yield f"/{key}/{index}/candidates/{position}/description", option.get("description")


def _objects_in(items: JsonValue) -> list[tuple[int, JsonObject]]:
    """The caller may put anything under a carried key."""
    listed = items if isinstance(items, list) else []
    return [(index, item) for index, item in enumerate(listed) if isinstance(item, dict)]


def baseline_passages(request: Request, *, answering: bool) -> Passages:
    """What is left of the baseline when the turn starts, each passage with its place in it as it was given."""
    passages = Passages()
    if request.baseline is None or (state := request.starting_state()) is None:
        return passages
    live = {each.id for goal in state.walk() for each in (goal, *goal.constraints)}
    live.update(constraint.id for constraint in state.constraints)
    for place, goal in request.baseline.walk_with_pointers():
        if goal.id in live:
            _add_goal(passages, goal, place, answering=answering)
        _add_constraints(passages, goal.constraints, place, live)
    _add_constraints(passages, request.baseline.constraints, "", live)
    still_open = {question.message for question in state.questions}
    for index, question in enumerate(request.baseline.questions if answering else ()):
        if question.message in still_open:
            passages.add([*question.options], "offer", f"/questions/{index}/options")
    return passages


def _add_goal(passages: Passages, goal: Goal, place: str, *, answering: bool) -> None:
    written: JsonObject = {"goal": goal.goal, "target": goal.target, "expectedOutput": [*(goal.expected_output or ())]}
    passages.add(written, "summary", place)
    passages.add({"inputs": goal.inputs, "extensions": goal.extensions}, "text", place)
    for index, draft in enumerate(goal.drafts if answering else ()):
        passages.add([*draft.options], "offer", f"{place}/drafts/{index}/options")


def _add_constraints(passages: Passages, constraints: Sequence[Constraint], place: str, live: set[str]) -> None:
    for index, constraint in enumerate(constraints):
        if constraint.id in live:
            passages.add(constraint.text, "summary", f"{place}/constraints/{index}/text")
