"""The state: everything that the user still wants. A result's `effective` is the next request's `baseline`."""

from collections.abc import Iterable, Iterator, Set
from typing import Literal, Self

from .constraints import Constraint, goals_read_by
from .drafts import Draft
from .errors import IntentError
from .shape import error_at
from .sources import SourceRef
from .wire import Extra, Items, JsonObject, Omittable, WireModel

SchemaVersion = Literal["2.0-draft.6"]
SCHEMA_VERSION: SchemaVersion = "2.0-draft.6"

Understanding = Literal["clear", "ambiguous", "incomplete", "conflicted"]
RelationKind = Literal["before", "depends_on", "parallel", "exclusive", "conditional"]
Coverage = Literal["complete", "partial", "unavailable"]


class Reference(WireModel):
    id: str
    kind: Literal["intent", "entity", "source"]
    ref: str | None
    resolved: bool
    description: Omittable[str] = None
    source_refs: Omittable[Items[SourceRef]] = None


class Goal(WireModel):
    """One thing that the user wants done. The wire format calls it an intent."""

    id: str
    domain: str | None
    action: str | None
    target: str | None
    goal: str
    understanding: Understanding
    constraints: Items[Constraint]
    inputs: JsonObject
    references: Items[Reference]
    children: Items["Goal"]
    extensions: JsonObject
    optional: Omittable[bool] = None
    expected_output: Omittable[Items[str]] = None
    drafts: Extra[Draft] = []


class Relation(WireModel):
    id: str
    from_id: str
    to_id: str
    kind: RelationKind
    condition: Omittable[str] = None


class Snapshot(WireModel):
    schema_version: SchemaVersion
    coverage: Coverage
    scope: Literal["current_request", "provided_materials"]
    intents: Items[Goal]
    constraints: Items[Constraint]
    relations: Items[Relation]
    unresolved: Items[str]

    def walk(self) -> Iterator[Goal]:
        """Every goal, each before its children."""
        return (goal for _, goal in self.walk_with_pointers())

    def walk_with_pointers(self) -> Iterator[tuple[str, Goal]]:
        """Every goal as `walk` orders them, with its JSON Pointer in this snapshot."""
        return _with_pointers(self.intents, "/intents")

    def find(self, goal_id: str) -> Goal | None:
        return next((goal for goal in self.walk() if goal.id == goal_id), None)

    def constraints_for(self, goal_id: str) -> list[Constraint]:
        """The constraints in force for a goal: its own, its ancestors' and the global ones, in that order."""
        lineage = _lineage(self.intents, goal_id)
        if not lineage:
            raise _unknown_goal("/goal_id")
        return [constraint for owner in (*lineage, self) for constraint in owner.constraints]

    def without(self, ids: Iterable[str]) -> Self:
        """This snapshot as if those goals had been withdrawn, with all that goes with them.

        Their descendants, constraints and relations go. Nothing that stays points at what went. The open questions
        go with the last goal that was not clear.
        """
        goals = {goal.id: goal for goal in self.walk()}
        gone = {ids} if isinstance(ids, str) else set(ids)
        if not gone <= goals.keys():
            raise _unknown_goal("/done")
        for goal in goals.values():
            if goal.id in gone:
                gone.update(child.id for child in goal.children)
        doubtful = {goal.id for goal in goals.values() if goal.understanding != "clear"}
        update: dict[str, object] = {
            "intents": _surviving(self.intents, gone),
            "constraints": _detached(self.constraints, gone),
            "relations": [each for each in self.relations if gone.isdisjoint((each.from_id, each.to_id))],
        }
        if self.unresolved and doubtful and doubtful <= gone:
            update |= {"unresolved": [], "coverage": "complete"}
        return self.model_copy(update=update)


def _unknown_goal(path: str) -> IntentError:
    return error_at("INPUT_INVALID", "input", path, "names a goal that is not in the state; use an id from its intents")


def _with_pointers(goals: list[Goal], under: str) -> Iterator[tuple[str, Goal]]:
    for index, goal in enumerate(goals):
        yield f"{under}/{index}", goal
        if goal.children:
            yield from _with_pointers(goal.children, f"{under}/{index}/children")


def _lineage(goals: list[Goal], goal_id: str) -> list[Goal]:
    for goal in goals:
        if goal.id == goal_id:
            return [goal]
        if below := _lineage(goal.children, goal_id):
            return [*below, goal]
    return []


def _surviving(goals: list[Goal], gone: Set[str]) -> list[Goal]:
    unresolved = {"ref": None, "resolved": False}
    return [
        goal.model_copy(
            update={
                "children": _surviving(goal.children, gone),
                "constraints": _detached(goal.constraints, gone),
                "references": [
                    each.model_copy(update=unresolved) if each.kind == "intent" and each.ref in gone else each
                    for each in goal.references
                ],
            }
        )
        for goal in goals
        if goal.id not in gone
    ]


def _detached(constraints: list[Constraint], gone: Set[str]) -> list[Constraint]:
    return [
        each if gone.isdisjoint(goals_read_by(each.expression)) else each.model_copy(update={"expression": None})
        for each in constraints
    ]
