"""A baseline is used only if its ids hold: none repeats, and each points at something.

Edits find their objects by id, so a repeated or dangling one would send an edit to the wrong place.
"""

from collections.abc import Iterator, Set

from .constraints import Constraint, GlobalScope, TargetScope, goals_read_by
from .snapshot import Goal, Snapshot

_NO_GOAL = "names a goal that is not in the snapshot"


def faults_in(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    """Each fault, as its place in the snapshot and its cause."""
    places = list(snapshot.walk_with_pointers())
    seen: set[str] = set()
    for place, each in _ids(snapshot, places):
        if not each.strip() or each in seen:
            yield f"{place}/id", "is blank or repeats another id"
        seen.add(each)
    goals = {goal.id for _, goal in places}
    yield from _constraint_faults("", snapshot.constraints, None, goals)
    for place, goal in places:
        yield from _constraint_faults(place, goal.constraints, goal, goals)
        for index, reference in enumerate(goal.references):
            if reference.kind == "intent" and reference.resolved and reference.ref not in goals:
                yield f"{place}/references/{index}/ref", _NO_GOAL
    yield from _relation_faults(snapshot, goals)


def _ids(snapshot: Snapshot, places: list[tuple[str, Goal]]) -> Iterator[tuple[str, str]]:
    for place, goal in places:
        yield place, goal.id
        yield from ((f"{place}/constraints/{index}", each.id) for index, each in enumerate(goal.constraints))
        yield from ((f"{place}/references/{index}", each.id) for index, each in enumerate(goal.references))
    yield from ((f"/constraints/{index}", each.id) for index, each in enumerate(snapshot.constraints))
    yield from ((f"/relations/{index}", each.id) for index, each in enumerate(snapshot.relations))


def _constraint_faults(
    under: str, constraints: list[Constraint], owner: Goal | None, goals: Set[str]
) -> Iterator[tuple[str, str]]:
    references = {each.id for each in owner.references} if owner else set[str]()
    for index, constraint in enumerate(constraints):
        place, scope = f"{under}/constraints/{index}", constraint.scope
        if isinstance(scope, GlobalScope):
            if owner:
                yield f"{place}/scope", "is global, so the constraint belongs in the snapshot's own constraints"
        elif not owner or scope.intent_id != owner.id:
            yield f"{place}/scope/intentId", "does not name the goal that holds the constraint"
        elif isinstance(scope, TargetScope) and scope.reference_id not in references:
            yield f"{place}/scope/referenceId", "names a reference that its goal does not have"
        if any(each not in goals for each in goals_read_by(constraint.expression)):
            yield f"{place}/expression", _NO_GOAL


def _relation_faults(snapshot: Snapshot, goals: Set[str]) -> Iterator[tuple[str, str]]:
    for index, relation in enumerate(snapshot.relations):
        for key, end in (("fromId", relation.from_id), ("toId", relation.to_id)):
            if end not in goals:
                yield f"/relations/{index}/{key}", _NO_GOAL
        if (relation.kind == "conditional") != (relation.condition is not None):
            yield f"/relations/{index}/condition", "belongs on every conditional relation and on no other"
