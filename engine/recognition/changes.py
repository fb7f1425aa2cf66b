"""The turn's change log. It is found by comparing the two states, so it cannot disagree with them."""

from ..contract.plain import same_json
from ..contract.result import Change, Delta, ObjectKind, ObjectTarget
from ..contract.sources import pointer
from ..contract.wire import JsonObject
from .flat_state import FlatState
from .transaction import ObjectEdit, Transaction

_KINDS: tuple[ObjectKind, ...] = ("intent", "constraint", "relation")
_GOAL_KEYS = {"goal", "action", "target", "domain", "optional", "expected_output", "understanding"}


def changes_of(txn: Transaction) -> list[Change]:
    """Additions, then modifications, then decisions. What only corrects history is left out."""
    changes: list[Change] = []
    for object_id, edit in txn.edits.items():
        kind = txn.after.kind_of(object_id)
        if kind is None or not edit.spoken:
            continue
        is_new = txn.before.kind_of(object_id) is None
        deltas = None if is_new else _deltas(txn, object_id, edit)
        if is_new or deltas:
            operation = "add" if is_new else "modify"
            changes.append(
                Change(
                    operation=operation,
                    effect="applied",
                    description=txn.wording.change(operation, "applied", txn.wording.subject(txn.after, object_id)),
                    source_refs=edit.spoken,
                    target=ObjectTarget(kind=kind, id=object_id),
                    deltas=deltas,
                )
            )
    changes.sort(key=lambda change: (change.operation, _KINDS.index(change.target.kind)))
    return changes + txn.decided


def _deltas(txn: Transaction, object_id: str, edit: ObjectEdit) -> list[Delta]:
    old, new = _parts(txn.before, object_id), _parts(txn.after, object_id)
    # An understanding that follows from the open questions is the engine's doing, not the user's.
    left_out = edit.historical if object_id in txn.judged else edit.historical | {"/understanding"}
    deltas: list[Delta] = []
    for path in old | new:
        if path in left_out or (path in old and path in new and same_json(old[path], new[path])):
            continue
        sides = {side: parts[path] for side, parts in (("before", old), ("after", new)) if path in parts}
        deltas.append(Delta(path=path, operation="set" if path in new else "remove", **sides))
    return deltas + _closed_drafts(txn, object_id)


def _closed_drafts(txn: Transaction, object_id: str) -> list[Delta]:
    """A draft that ends in a value shows as that value. One that ends in none would otherwise leave no trace."""
    old, new = txn.before.goals.get(object_id), txn.after.goals.get(object_id)
    if not (old and new and old.drafts):
        return []
    left = {*new.inputs, *(each.field for each in new.drafts)}
    return [
        Delta(path=pointer("drafts", each.field), operation="remove", before=each.to_dict())
        for each in old.drafts
        if each.field not in left
    ]


def _parts(state: FlatState, object_id: str) -> JsonObject:
    """An object's own parts, by their paths in it."""
    goal = state.goals.get(object_id)
    if goal is None:
        other = state.constraints.get(object_id) or state.relations[object_id]
        return {f"/{key}": part for key, part in other.to_dict().items()}
    return {
        **{f"/{key}": part for key, part in goal.model_dump(mode="json", include=_GOAL_KEYS).items()},
        "/parent": state.parents[object_id],
        **{pointer("inputs", name): value for name, value in goal.inputs.items()},
        **{pointer("extensions", name): value for name, value in goal.extensions.items()},
    }
