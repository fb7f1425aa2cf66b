"""Adding and editing constraints.

Only the message can loosen or reword one, and a prohibition only with the user's permission. History may add a
prohibition or a precondition, which can only make an application do less.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from ..contract.candidate import ConstraintEntry
from ..contract.constraints import Constraint, Forbids, GlobalScope, GoalScope, Scope, wording_of
from ..contract.sources import SourceRef
from ..quotes.material import Citation
from ..rules.permission import adds_from, only_permits, subject, weakens
from .flat_state import owner_of
from .goals import refuse_in_statement
from .lifting import ask_whether_it_holds, forbids_anew, permitted, refuse_pasted, suspend
from .transaction import ObjectEdit, Transaction, in_message


@dataclass(frozen=True, slots=True)
class _Placed:
    entry: ConstraintEntry
    path: str
    id: str | None
    owner: str | None
    spoken: list[SourceRef]


def edit_constraints(txn: Transaction) -> None:
    new: list[_Placed] = []
    for each in list(_place(txn)):
        txn.require_text(each.path, text=each.entry.text)
        if each.id not in txn.before.constraints:
            new.append(each)
        elif beside := _change(txn, each, txn.before.constraints[each.id]):
            new.append(beside)
    # New ones come second, so that each is compared with the others as this turn leaves them.
    alike: dict[Hashable, list[str]] = defaultdict(list)
    for constraint in txn.after.constraints.values() if new else ():
        # A rule that came with another goal's values does not reach as far as the same words said now.
        if constraint.id not in txn.removed and not (constraint.origin and constraint.origin.values):
            alike[_meaning(constraint)].append(constraint.id)
    for each in new:
        _add(txn, each, alike)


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


def _meaning(constraint: Constraint) -> Hashable:
    return constraint.kind, wording_of(constraint.text), constraint.scope.type, owner_of(constraint)


def _add(txn: Transaction, placed: _Placed, alike: dict[Hashable, list[str]]) -> None:
    entry, path = placed.entry, placed.path
    citation = txn.cite(entry.quote, f"{path}/quote")
    if placed.id is None:
        return
    txn.require_keys(path, "constraint", {"quote": entry.quote, "kind": entry.kind})
    if citation is None or entry.kind is None:
        return
    edit = ObjectEdit(citation.ref, in_message(citation) or placed.spoken)
    if not edit.spoken and entry.kind not in ("prohibition", "precondition"):
        txn.require_message(entry.quote, citation, f"{path}/quote", f"add a {entry.kind}")
    # A rule is shown to people as the user's own, so a wording that permits gives way to the user's words.
    is_reversed = entry.kind == "prohibition" and only_permits(entry.text or "")
    new = Constraint(
        id=placed.id,
        kind=entry.kind,
        text=citation.words if is_reversed else entry.text or citation.words,
        scope=_scope(placed.owner, entry.phase),
        forbids=_forbids(txn, placed, entry.kind),
    )
    txn.count(new)
    twins = [txn.after.constraints[each] for each in alike[_meaning(new)]]
    twin = next((each for each in twins if new.forbids in (None, each.forbids) or not each.forbids), None)
    if twin is None:
        alike[_meaning(new)].append(new.id)
        txn.after.constraints[new.id], txn.edits[new.id] = new, edit
        return
    # Saying a thing again adds nothing, though the message may give a rule the `forbids` that it lacked.
    txn.names.redirect(entry.id, "constraint", twin.id)
    gains = new.forbids and not twin.forbids and citation.in_input
    if gains:
        txn.after.constraints[twin.id] = twin.model_copy(update={"forbids": new.forbids})
    if gains or (twin.id in txn.edits and not txn.edits[twin.id].spoken):
        txn.edits[twin.id] = edit


def _change(txn: Transaction, placed: _Placed, old: Constraint) -> _Placed | None:
    """Edit a constraint by its id. Returns the entry as a new one, if it is to stand beside the old."""
    entry, path = placed.entry, placed.path
    citation = txn.cite_message(entry.quote, f"{path}/quote", "change this constraint")
    if (owner := owner_of(old)) != placed.owner:
        place = f"in the entry of the goal {owner}" if owner else "in the top-level constraints"
        hint = f"Edit this constraint {place}. To move it, withdraw it and add a new one."
        txn.violations.add("REFERENCE_NOT_FOUND", f"{path}/id", hint)
    if not (txn.survives(old.id, f"{path}/id") and citation):
        return None
    new = _edited(txn, placed, old, citation)
    if new != old:
        refuse_in_statement(txn, path, "reword a constraint")
        if old.kind == "precondition":
            refuse_pasted(txn, citation.words, f"{path}/quote")
    if old.kind == "prohibition":
        restated = forbids_anew(txn, citation.words)
        # Added words may narrow a rule ("on Fridays"), so they must be the user's.
        if _is_weaker(old, new, restated=restated) or not (restated or adds_from(citation.words, old.text, new.text)):
            return _weaken(txn, placed, old, new, citation)
        new = new.model_copy(update={"forbids": _joined(old.forbids, new.forbids)})
        if old.origin and set(subject(new.text)).difference(subject(old.text)):
            # "Don't cancel it or any other order" is no longer about the one order that it came with.
            new = new.model_copy(update={"origin": old.origin.model_copy(update={"values": None})})
    txn.after.constraints[old.id], txn.edits[old.id] = new, ObjectEdit(citation.ref, [citation.ref])
    return None


def _edited(txn: Transaction, placed: _Placed, old: Constraint, citation: Citation) -> Constraint:
    entry = placed.entry
    kind, text = entry.kind or old.kind, entry.text or citation.words
    keys: dict[str, object] = {"kind": kind, "forbids": _forbids(txn, placed, kind) or old.forbids}
    if kind != "prohibition":
        keys |= {"forbids": None, "origin": None}
    if text != old.text:
        keys |= {"text": text, "expression": None}
    if entry.phase is not None and entry.phase != (old.scope.type == "phase"):
        keys["scope"] = _scope(owner_of(old), entry.phase)
    return old.model_copy(update=keys)


def _is_weaker(old: Constraint, new: Constraint, *, restated: bool) -> bool:
    if new.kind != old.kind or (new.not_yet and not old.not_yet) or weakens(old.text, new.text):
        return True
    if new.forbids is None or new.forbids == old.forbids:
        return False
    if old.forbids is None:
        # A rule without `forbids` makes every call unsure, so giving it one lets calls through.
        return not restated
    calls = (new.forbids.action, new.forbids.values)
    return (
        any(calls)
        and calls != (old.forbids.action, old.forbids.values)
        and bool(old.forbids.action or old.forbids.values)
    )


def _weaken(txn: Transaction, placed: _Placed, old: Constraint, new: Constraint, citation: Citation) -> _Placed | None:
    sign = permitted(txn, old, citation.words)
    citation = txn.material.cite(citation.words, placed.path, txn.violations) or citation
    if sign == "lasting":
        txn.after.constraints[old.id], txn.edits[old.id] = new, ObjectEdit(citation.ref, [citation.ref])
    elif sign == "once":
        suspend(txn, old, citation.ref)
    else:
        ask_whether_it_holds(txn, old, citation.ref)
    if sign == "lasting" or not forbids_anew(txn, citation.words):
        return None
    # The clause was accounted for by this entry, so it must not be lost with the edit.
    text = placed.entry.text if new.kind == "prohibition" else None
    entry = placed.entry.model_copy(update={"id": None, "kind": "prohibition", "text": text})
    return replace(placed, entry=entry, id=txn.names.fresh("constraint"))


def _forbids(txn: Transaction, placed: _Placed, kind: str) -> Forbids | None:
    """The entry's `forbids` without its empty keys, which a model that must write every key fills in."""
    # A part that can match nothing must go too, or the rule would look enforced and stop no call.
    written = placed.entry.forbids or Forbids()
    parts: dict[str, Any] = {
        "action": written.action,
        "values": {key: each for key, each in (written.values or {}).items() if each not in ([], {})},
        "paths": [each for each in written.paths or () if each.strip()],
        "commands": [each for each in written.commands or () if each.strip()],
    }
    given = {key: part for key, part in parts.items() if part}
    if given and kind != "prohibition":
        hint = "Only a prohibition takes forbids. Leave it out, or make this a prohibition."
        txn.violations.add("SEMANTIC_INVARIANT", f"{placed.path}/forbids", hint)
    return Forbids(**given) if given else None


def _joined(old: Forbids | None, new: Forbids | None) -> Forbids | None:
    """A prohibition that is not weakened goes on ruling out all that it did."""
    if not (old and new):
        return old or new
    return Forbids(
        action=old.action or new.action,
        values=old.values or new.values,
        paths=[*dict.fromkeys((*(old.paths or ()), *(new.paths or ())))] or None,
        commands=[*dict.fromkeys((*(old.commands or ()), *(new.commands or ())))] or None,
    )


def _scope(owner: str | None, phase: bool | None) -> Scope:
    if owner is None:
        return GlobalScope(type="global")
    return GoalScope(type="phase" if phase else "intent", intent_id=owner)
