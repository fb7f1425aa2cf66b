"""Adding and editing goals. Only the message can add or rewrite one; history may only correct its outputs."""

from ..contract.candidate import GoalEntry
from ..contract.snapshot import Goal
from ..quotes.material import Citation
from ..rules.clauses import Spans, forbidding_clauses
from .transaction import GoalEdit, ObjectEdit, Transaction, in_message

_OWN_KEYS = ("goal", "action", "target", "domain", "optional", "understanding")
_WORDING = {"goal", "action", "target"}


def edit_goals(txn: Transaction) -> None:
    entries = [(entry, f"/goals/{index}") for index, entry in enumerate(txn.candidate.goals)]
    # All are named first, so that an entry may name a parent that comes after it.
    ids = [txn.names.declare(entry.id, "intent", path) for entry, path in entries]
    for (entry, path), goal_id in zip(entries, ids, strict=True):
        _prefer_unforbidden(txn, entry.quote)
        citation = txn.cite(entry.quote, f"{path}/quote")
        txn.require_text(path, goal=entry.goal, action=entry.action, target=entry.target, domain=entry.domain)
        if hint := txn.compiled.undeclared(entry.action):
            txn.violations.add("REFERENCE_NOT_FOUND", f"{path}/action", hint)
        txn.goal_edits.append(GoalEdit(entry, path, goal_id, in_message(citation)))
        if goal_id is not None:
            txn.touched[goal_id] = None
            txn.edits[goal_id] = ObjectEdit(citation and citation.ref, in_message(citation))
            (_change if goal_id in txn.before.goals else _add)(txn, entry, path, goal_id, citation)
    _refuse_loops(txn)


def _prefer_unforbidden(txn: Transaction, quote: str | None) -> None:
    """In "don't cancel A1, cancel B2", a goal that quotes "cancel" rests on the second."""
    if quote and (clauses := forbidding_clauses(txn.request.input)) and len(places := txn.material.places(quote)) > 1:
        txn.material.budget.spend(len(clauses) / 256)
        forbidden = Spans(each.reach for each in clauses)
        txn.material.prefer(quote, min(places, key=lambda place: forbidden.touch(place[0], place[0] + 1)))


def refuse_in_statement(txn: Transaction, path: str, edit: str) -> None:
    """A turn that asks for nothing, or that was not understood, may change values and facts but no more."""
    if txn.candidate.kind in ("statement", "unclear"):
        hint = (
            f"A turn of kind {txn.candidate.kind} cannot {edit}. Leave this out, or use amendment if the user asks it."
        )
        txn.violations.add("SEMANTIC_INVARIANT", path, hint)


def _add(txn: Transaction, entry: GoalEntry, path: str, goal_id: str, citation: Citation | None) -> None:
    txn.require_message(entry.quote, citation, f"{path}/quote", "ask for a new goal")
    txn.require_keys(path, "goal", {"goal": entry.goal})
    if txn.candidate.kind == "statement":
        hint = "A statement asks for nothing. Use the kind request or mixed, or give its values as facts."
        txn.violations.add("SEMANTIC_INVARIANT", path, hint)
    txn.after.parents[goal_id] = _parent(txn, entry, path, None)
    txn.after.goals[goal_id] = Goal(
        id=goal_id,
        domain=entry.domain,
        action=entry.action,
        target=entry.target,
        goal=entry.goal or "",
        understanding=entry.understanding or "clear",
        constraints=[],
        inputs={},
        references=[],
        children=[],
        extensions={},
        optional=entry.optional,
        expected_output=entry.outputs or None,
    )


def _change(txn: Transaction, entry: GoalEntry, path: str, goal_id: str, citation: Citation | None) -> None:
    goal, old_parent = txn.before.goals[goal_id], txn.before.parents[goal_id]
    given = {key: value for key in _OWN_KEYS if (value := getattr(entry, key)) is not None}
    given |= {key: None for key in entry.clear if key != "parent"}
    # `or None`: false and "not given" say the same of `optional`.
    keys: dict[str, object] = {k: v for k, v in given.items() if (v or None) != (getattr(goal, k) or None)}
    txn.after.parents[goal_id] = parent = _parent(txn, entry, path, old_parent)
    if keys or parent != old_parent:
        txn.require_message(entry.quote, citation, f"{path}/quote", "change this goal")
    if not _WORDING.isdisjoint(keys):
        refuse_in_statement(txn, path, "reword a goal")
    if entry.outputs is not None and entry.outputs != (goal.expected_output or []):
        keys["expected_output"] = entry.outputs or None
        if entry.quote is None:
            txn.violations.add("MISSING_REQUIRED", f"{path}/quote", "Quote the words that change the outputs.")
        elif not in_message(citation):
            txn.edits[goal_id].historical.add("/expectedOutput")
    txn.after.update_goal(goal_id, **keys)


def _parent(txn: Transaction, entry: GoalEntry, path: str, current: str | None) -> str | None:
    for key in entry.clear:
        if getattr(entry, key) is not None:
            txn.violations.add("SEMANTIC_INVARIANT", f"{path}/clear", f"Either set {key} or clear it, not both.")
    if entry.parent is None:
        return None if "parent" in entry.clear else current
    named = txn.names.resolve(entry.parent, "intent", f"{path}/parent")
    return named.id if named else current


def _refuse_loops(txn: Transaction) -> None:
    placed = [edit for edit in txn.goal_edits if edit.goal_id and edit.entry.parent is not None]
    rooted = {goal_id for level in txn.after.levels() for goal_id in level} if placed else set[str]()
    for edit in placed:
        if edit.goal_id not in rooted:
            hint = "These parents form a loop. A goal cannot be part of itself."
            txn.violations.add("SEMANTIC_INVARIANT", f"{edit.path}/parent", hint)
