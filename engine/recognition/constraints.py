"""Adding and editing constraints.

Only the message can loosen or reword one. History may add a prohibition or a precondition, which can only make an
application do less.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from ..contract.candidate import ConstraintEntry
from ..contract.constraints import Constraint, GlobalScope, GoalScope, Scope
from ..contract.sources import SourceRef
from .flat_state import owner_of
from .repeats import Repeats
from .transaction import ObjectEdit, Transaction, in_message


@dataclass(frozen=True, slots=True)
class _Placed:
    entry: ConstraintEntry
    path: str
    id: str | None
    owner: str | None
    spoken: list[SourceRef]


def edit_constraints(txn: Transaction) -> None:
    placed = list(_place(txn))
    for each in placed:
        txn.require_text(each.path, text=each.entry.text)
        if each.id in txn.before.constraints:
            _change(txn, each, txn.before.constraints[each.id])
    # New ones come second, so that each is compared with the others as this turn leaves them.
    if new := [each for each in placed if each.id not in txn.before.constraints]:
        repeats = Repeats(txn, "constraint", txn.after.constraints, lambda each: (each.kind, each.text, each.scope))
        for each in new:
            _add(txn, each, repeats)


def _place(txn: Transaction) -> Iterator[_Placed]:
    for goal in txn.goal_edits:
        for index, entry in enumerate(goal.entry.constraints):
            path = f"{goal.path}/constraints/{index}"
            constraint_id = txn.names.declare(entry.id, "constraint", path)
            yield _Placed(entry, path, goal.goal_id and constraint_id, goal.goal_id, goal.spoken)
    for index, entry in enumerate(txn.candidate.constraints):
        path = f"/constraints/{index}"
        if entry.phase:
            hint = "A global constraint has no phase. Put it under its goal, or leave phase out."
            txn.violations.add("SEMANTIC_INVARIANT", f"{path}/phase", hint)
        yield _Placed(entry, path, txn.names.declare(entry.id, "constraint", path), None, [])


def _add(txn: Transaction, placed: _Placed, repeats: Repeats[Constraint]) -> None:
    entry, path = placed.entry, placed.path
    citation = txn.cite(entry.quote, f"{path}/quote")
    if placed.id is None:
        return
    txn.require_keys(path, "constraint", {"quote": entry.quote, "kind": entry.kind})
    if citation is None or entry.kind is None:
        return
    spoken = in_message(citation) or placed.spoken
    if not spoken and entry.kind not in ("prohibition", "precondition"):
        txn.require_message(entry.quote, citation, f"{path}/quote", f"add a {entry.kind}")
    scope = _scope(placed.owner, entry.phase)
    constraint = Constraint(id=placed.id, kind=entry.kind, text=entry.text or citation.words, scope=scope)
    txn.count(constraint)
    repeats.add(constraint, entry.id, ObjectEdit(citation.ref, spoken))


def _change(txn: Transaction, placed: _Placed, old: Constraint) -> None:
    entry, path = placed.entry, placed.path
    citation = txn.cite_message(entry.quote, f"{path}/quote", "change this constraint")
    if (owner := owner_of(old)) != placed.owner:
        place = f"in the entry of the goal {owner}" if owner else "in the top-level constraints"
        hint = f"Edit this constraint {place}. To move it, withdraw it and add a new one."
        txn.violations.add("REFERENCE_NOT_FOUND", f"{path}/id", hint)
    if not (txn.survives(old.id, f"{path}/id") and citation):
        return
    keys: dict[str, object] = {"kind": entry.kind or old.kind}
    if entry.text not in (None, old.text):
        keys |= {"text": entry.text, "expression": None}
    if entry.phase is not None and entry.phase != (old.scope.type == "phase"):
        keys["scope"] = _scope(owner, entry.phase)
    txn.after.constraints[old.id] = old.model_copy(update=keys)
    txn.edits[old.id] = ObjectEdit(citation.ref, [citation.ref])


def _scope(owner: str | None, phase: bool | None) -> Scope:
    if owner is None:
        return GlobalScope(type="global")
    return GoalScope(type="phase" if phase else "intent", intent_id=owner)
