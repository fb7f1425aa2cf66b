"""The state laid out flat, by id, so that an edit finds its object at once and the order of edits does not matter."""

from collections import defaultdict
from dataclasses import dataclass, field
from operator import is_
from typing import Self

from ..contract.constraints import Constraint, GlobalScope
from ..contract.result import ObjectKind
from ..contract.snapshot import SCHEMA_VERSION, Goal, Relation, Snapshot


def owner_of(constraint: Constraint) -> str | None:
    """The id of the goal that holds a constraint; None for a global one."""
    return None if isinstance(constraint.scope, GlobalScope) else constraint.scope.intent_id


def _holding(goal: Goal, children: list[Goal], constraints: list[Constraint]) -> Goal:
    """A turn leaves most goals as they were, and those need no copy."""
    old, new = [*goal.children, *goal.constraints], [*children, *constraints]
    if len(old) == len(new) and all(map(is_, old, new)):
        return goal
    return goal.model_copy(update={"children": children, "constraints": constraints})


@dataclass
class FlatState:
    """A goal's own `children` and `constraints` are out of date here: `parents` and `constraints` decide."""

    goals: dict[str, Goal] = field(default_factory=dict[str, Goal])
    parents: dict[str, str | None] = field(default_factory=dict[str, str | None])
    constraints: dict[str, Constraint] = field(default_factory=dict[str, Constraint])
    relations: dict[str, Relation] = field(default_factory=dict[str, Relation])
    questions: list[str] = field(default_factory=list[str])

    @classmethod
    def of(cls, state: Snapshot | None) -> Self:
        if state is None:
            return cls()
        goals = {goal.id: goal for goal in state.walk()}
        return cls(
            goals,
            dict.fromkeys(goals) | {child.id: goal.id for goal in goals.values() for child in goal.children},
            {each.id: each for owner in (*goals.values(), state) for each in owner.constraints},
            {each.id: each for each in state.relations},
            list(state.unresolved),
        )

    def copy(self) -> "FlatState":
        return FlatState({**self.goals}, {**self.parents}, {**self.constraints}, {**self.relations}, [*self.questions])

    def kind_of(self, object_id: str) -> ObjectKind | None:
        if object_id in self.goals:
            return "intent"
        if object_id in self.constraints:
            return "constraint"
        return "relation" if object_id in self.relations else None

    def update_goal(self, goal_id: str, **keys: object) -> None:
        self.goals[goal_id] = self.goals[goal_id].model_copy(update=keys)

    def children(self) -> dict[str | None, list[str]]:
        """The ids under each goal's id, and the top-level ones under None."""
        children: dict[str | None, list[str]] = defaultdict(list)
        for goal_id, parent in self.parents.items():
            children[parent].append(goal_id)
        return children

    def levels(self) -> list[list[str]]:
        """The goals, from the top level down. One in a loop of parents is in no level."""
        children = self.children()
        levels = [children[None]]
        while below := [child for goal_id in levels[-1] for child in children[goal_id]]:
            levels.append(below)
        return levels

    def to_snapshot(self) -> Snapshot:
        """The tree. Its coverage and scope are the report's to decide."""
        children = self.children()
        owned: dict[str | None, list[Constraint]] = defaultdict(list)
        for constraint in self.constraints.values():
            owned[owner_of(constraint)].append(constraint)

        def under(parent: str | None) -> list[Goal]:
            return [_holding(self.goals[each], under(each), owned[each]) for each in children[parent]]

        return Snapshot(
            schema_version=SCHEMA_VERSION,
            coverage="complete",
            scope="current_request",
            intents=under(None),
            constraints=owned[None],
            relations=list(self.relations.values()),
            unresolved=self.questions,
        )
