"""The state: everything that the user still wants. A result's `effective` is the next request's `baseline`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Literal, Self

from ..rules.matching import contradicts
from .constraints import Constraint, Forbids, GlobalScope, GoalScope, Origin, goals_read_by, wording_of
from .drafts import Draft, OpenQuestion
from .errors import IntentError, error_at
from .plain import json_size
from .sources import SourceRef
from .wire import Extra, Items, JsonObject, Omittable, WireModel

SchemaVersion = Literal["2.0-draft.6"]
SCHEMA_VERSION: SchemaVersion = "2.0-draft.6"

Understanding = Literal["clear", "ambiguous", "incomplete", "conflicted"]
RelationKind = Literal["before", "depends_on", "parallel", "exclusive", "conditional"]
Coverage = Literal["complete", "partial", "unavailable"]

# An origin is kept short, so that a thousand prohibitions fit in a baseline.
_MAX_ORIGIN_CHARACTERS = 80
_MAX_ORIGIN_BYTES = 320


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

    @property
    def order(self) -> tuple[str, str] | None:
        """The ids of the earlier goal and the later one, if one must wait for the other."""
        if self.kind in ("before", "conditional"):
            return self.from_id, self.to_id
        return (self.to_id, self.from_id) if self.kind == "depends_on" else None


class Snapshot(WireModel):
    schema_version: SchemaVersion
    coverage: Coverage
    scope: Literal["current_request", "provided_materials"]
    intents: Items[Goal]
    constraints: Items[Constraint]
    relations: Items[Relation]
    unresolved: Items[str]
    questions: Extra[OpenQuestion] = []
    """The wording, goal and options of each message in `unresolved`."""
    declined: Extra[str] = []
    """Digests of the values that the user removed or refused, which history must not bring back."""

    def walk(self) -> Iterator[Goal]:
        """Every goal, each before its children."""
        return (goal for _, goal in self.walk_with_pointers())

    def walk_with_pointers(self) -> Iterator[tuple[str, Goal]]:
        """Every goal as `walk` orders them, with its JSON Pointer in this snapshot."""
        return _with_pointers(self.intents, "/intents")

    def find(self, goal_id: str) -> Goal | None:
        return next((goal for goal in self.walk() if goal.id == goal_id), None)

    def all_constraints(self) -> Iterator[Constraint]:
        """Every constraint, in force or not: those of the goals, then the global ones."""
        return (constraint for owner in (*self.walk(), self) for constraint in owner.constraints)

    def constraints_for(self, goal_id: str) -> list[Constraint]:
        """The constraints in force for a goal: its own, its ancestors' and the global ones, in that order.

        A suspended prohibition is not in force, nor is one that came with other values than this goal has.
        """
        lineage = _lineage(self.intents, goal_id)
        if not lineage:
            raise _unknown_goal("/goal_id")
        return [
            each
            for owner in (*lineage, self)
            for each in owner.constraints
            if not each.suspended and _reaches(each, lineage[0].inputs)
        ]

    def without(self, ids: Iterable[str]) -> Self:
        """This snapshot once those goals are done.

        Their descendants, relations, questions and constraints go, but for the prohibitions, which become global with
        an `origin`. A goal that hung on a condition of theirs keeps it as a precondition. Nothing that stays points at
        what went.
        """
        goals = {goal.id: goal for goal in self.walk()}
        gone = {ids} if isinstance(ids, str) else set(ids)
        if not gone <= goals.keys():
            raise _unknown_goal("/done")
        for goal in goals.values():
            if goal.id in gone:
                gone.update(child.id for child in goal.children)
        outliving = [each for goal in goals.values() if goal.id in gone for each in _outliving(goal)]
        conditions: dict[str, list[Constraint]] = defaultdict(list)
        for each in self.relations:
            if each.condition is not None and each.from_id in gone:
                scope = GoalScope(type="intent", intent_id=each.to_id)
                conditions[each.to_id].append(
                    Constraint(id=each.id, kind="precondition", text=each.condition, scope=scope)
                )
        update: dict[str, object] = {
            "intents": _surviving(self.intents, gone, conditions),
            "constraints": _detached(_merged(self.constraints, outliving), gone),
            "relations": [each for each in self.relations if gone.isdisjoint((each.from_id, each.to_id))],
        }
        staying = [each for each in self.questions if each.intent_id not in gone]
        closed = {each.message for each in self.questions} - {each.message for each in staying}
        doubtful = {goal.id for goal in goals.values() if goal.understanding != "clear"}
        if doubtful and doubtful <= gone:
            # A state from an earlier release does not say whose a question is. Such ones go with the last unclear goal.
            closed |= set(self.unresolved) - {each.message for each in self.questions}
        left = [each for each in self.unresolved if each not in closed]
        update |= {"unresolved": left, "questions": staying}
        if closed and not left:
            update["coverage"] = "complete"
        return self.model_copy(update=update)

    def resumed(self) -> Self:
        """This snapshot with its suspended prohibitions in force again, as the next message finds it."""
        if not any(each.suspended for each in self.all_constraints()):
            return self
        return self.model_copy(update={"intents": _resumed(self.intents), "constraints": _in_force(self.constraints)})


def _reaches(constraint: Constraint, inputs: JsonObject) -> bool:
    if constraint.origin is None or not constraint.origin.values:
        return True
    forbids = constraint.forbids or Forbids()
    # A value that the rule names itself says more than the goal that the rule came with.
    named = forbids.values or {}
    known = {key: inputs.get(key) if key in named else each for key, each in constraint.origin.values.items()}
    return bool(forbids.paths or forbids.commands) or not contradicts(known, inputs)


def _outliving(goal: Goal) -> list[Constraint]:
    """A finished goal's prohibitions, as global ones."""
    rules = [each for each in goal.constraints if each.kind == "prohibition"]
    values = _identifying_values(goal) if rules else {}
    origin = Origin(intent_id=goal.id, goal=goal.goal[:_MAX_ORIGIN_CHARACTERS], values=values or None)
    not_yet, scope = origin.model_copy(update={"phase": True}), GlobalScope(type="global")
    return [each.model_copy(update={"scope": scope, "origin": not_yet if each.not_yet else origin}) for each in rules]


def _identifying_values(goal: Goal) -> JsonObject:
    """The goal's short values, less those that a goal under it contradicts. Leaving one out only widens the rule."""
    below = [each.inputs for _, each in _with_pointers(goal.children, "")]
    values: JsonObject = {}
    for key, value in sorted(goal.inputs.items(), key=lambda pair: json_size(pair[1])):
        fits = json_size(values | {key: value}) <= _MAX_ORIGIN_BYTES
        if fits and not any(contradicts({key: value}, inputs) for inputs in below):
            values[key] = value
    return values


def _merged(held: list[Constraint], new: list[Constraint]) -> list[Constraint]:
    """The global constraints, with each new prohibition that no other already covers."""
    by_text: dict[str, list[Constraint]] = {wording_of(each.text): [] for each in new}
    for each in held if new else ():
        if each.kind == "prohibition" and (alike := by_text.get(wording_of(each.text))) is not None:
            alike.append(each)
    merged = list(held)
    for each in new:
        alike = by_text[wording_of(each.text)]
        if not any(_covers(other, each) for other in alike):
            alike.append(each)
            merged.append(each)
    return merged


def _covers(held: Constraint, new: Constraint) -> bool:
    """Of two prohibitions in the same words: "don't cancel it" is two rules if it was said of two orders."""
    values, others = (each.origin and each.origin.values for each in (held, new))
    same_reach = (not values or values == others) and new.forbids in (None, held.forbids)
    return same_reach and (held.not_yet or not new.not_yet) and bool(new.suspended or not held.suspended)


def _resumed(goals: list[Goal]) -> list[Goal]:
    return [
        goal.model_copy(update={"children": _resumed(goal.children), "constraints": _in_force(goal.constraints)})
        for goal in goals
    ]


def _in_force(constraints: list[Constraint]) -> list[Constraint]:
    return [each.model_copy(update={"suspended": None}) if each.suspended else each for each in constraints]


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


def _surviving(goals: list[Goal], gone: Set[str], conditions: Mapping[str, list[Constraint]]) -> list[Goal]:
    unresolved = {"ref": None, "resolved": False}
    return [
        goal.model_copy(
            update={
                "children": _surviving(goal.children, gone, conditions),
                "constraints": [*_detached(goal.constraints, gone), *conditions.get(goal.id, ())],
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
        each.model_copy(update={"expression": None})
        if each.expression and not gone.isdisjoint(goals_read_by(each.expression))
        else each
        for each in constraints
    ]
