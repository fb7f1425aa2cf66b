"""Adding and editing constraints.

Only the message can loosen or reword one. History may add a prohibition or a precondition, which can only make an
application do less.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from ..contract.candidate import ConstraintEntry
from ..contract.constraints import Constraint, GlobalScope, GoalScope, Scope
from ..contract.sources import SourceRef
from .draft import owner_of
from .repeats import Repeats
from .work import Edit, Work, in_message


@dataclass(frozen=True, slots=True)
class _Placed:
    entry: ConstraintEntry
    path: str
    id: str | None
    owner: str | None
    spoken: list[SourceRef]


def edit_constraints(work: Work) -> None:
    placed = list(_place(work))
    for each in placed:
        work.require_text(each.path, text=each.entry.text)
        if each.id in work.before.constraints:
            _change(work, each, work.before.constraints[each.id])
    # New ones come second, so that each is compared with the others as this turn leaves them.
    if new := [each for each in placed if each.id not in work.before.constraints]:
        repeats = Repeats(work, "constraint", work.after.constraints, lambda each: (each.kind, each.text, each.scope))
        for each in new:
            _add(work, each, repeats)


def _place(work: Work) -> Iterator[_Placed]:
    for goal in work.goal_edits:
        for index, entry in enumerate(goal.entry.constraints):
            path = f"{goal.path}/constraints/{index}"
            constraint_id = work.names.declare(entry.id, "constraint", path)
            yield _Placed(entry, path, goal.goal_id and constraint_id, goal.goal_id, goal.spoken)
    for index, entry in enumerate(work.candidate.constraints):
        path = f"/constraints/{index}"
        if entry.phase:
            hint = "A global constraint has no phase. Put it under its goal, or leave phase out."
            work.violations.add("SEMANTIC_INVARIANT", f"{path}/phase", hint)
        yield _Placed(entry, path, work.names.declare(entry.id, "constraint", path), None, [])


def _add(work: Work, placed: _Placed, repeats: Repeats[Constraint]) -> None:
    entry, path = placed.entry, placed.path
    citation = work.cite(entry.quote, f"{path}/quote")
    if placed.id is None:
        return
    work.require_keys(path, "constraint", {"quote": entry.quote, "kind": entry.kind})
    if citation is None or entry.kind is None:
        return
    spoken = in_message(citation) or placed.spoken
    if not spoken and entry.kind not in ("prohibition", "precondition"):
        work.require_message(entry.quote, citation, f"{path}/quote", f"add a {entry.kind}")
    scope = _scope(placed.owner, entry.phase)
    constraint = Constraint(id=placed.id, kind=entry.kind, text=entry.text or citation.words, scope=scope)
    work.count(constraint)
    repeats.add(constraint, entry.id, Edit(citation.ref, spoken))


def _change(work: Work, placed: _Placed, old: Constraint) -> None:
    entry, path = placed.entry, placed.path
    citation = work.cite_message(entry.quote, f"{path}/quote", "change this constraint")
    if (owner := owner_of(old)) != placed.owner:
        place = f"in the entry of the goal {owner}" if owner else "in the top-level constraints"
        hint = f"Edit this constraint {place}. To move it, withdraw it and add a new one."
        work.violations.add("REFERENCE_NOT_FOUND", f"{path}/id", hint)
    if not (work.survives(old.id, f"{path}/id") and citation):
        return
    keys: dict[str, object] = {"kind": entry.kind or old.kind}
    if entry.text not in (None, old.text):
        keys |= {"text": entry.text, "expression": None}
    if entry.phase is not None and entry.phase != (old.scope.type == "phase"):
        keys["scope"] = _scope(owner, entry.phase)
    work.after.constraints[old.id] = old.model_copy(update=keys)
    work.edits[old.id] = Edit(citation.ref, [citation.ref])


def _scope(owner: str | None, phase: bool | None) -> Scope:
    if owner is None:
        return GlobalScope(type="global")
    return GoalScope(type="phase" if phase else "intent", intent_id=owner)
