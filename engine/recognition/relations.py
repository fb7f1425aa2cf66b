"""Adding and editing the relations between goals. Only the message can do either."""

from collections.abc import Hashable

from ..contract.candidate import RelationEntry
from ..contract.snapshot import Relation
from .transaction import ObjectEdit, Transaction


def edit_relations(txn: Transaction) -> None:
    new: list[tuple[Relation, str | None, ObjectEdit]] = []
    for index, entry in enumerate(txn.candidate.relations):
        path = f"/relations/{index}"
        relation_id = txn.names.declare(entry.id, "relation", path)
        citation = txn.cite_message(entry.quote, f"{path}/quote", "relate these goals")
        relation = relation_id and _build(txn, entry, path, relation_id)
        if relation and citation:
            edit = ObjectEdit(citation.ref, [citation.ref])
            if relation.id in txn.before.relations:
                txn.after.relations[relation.id], txn.edits[relation.id] = relation, edit
            else:
                new.append((relation, entry.id, edit))
    # Saying a thing again adds nothing: a new relation equal to one that stays is dropped.
    ids = {_meaning(each): each.id for each in txn.after.relations.values() if new and each.id not in txn.removed}
    for relation, label, edit in new:
        if (kept := ids.setdefault(_meaning(relation), relation.id)) == relation.id:
            txn.after.relations[kept], txn.edits[kept] = relation, edit
        else:
            txn.names.redirect(label, "relation", kept)


def _meaning(relation: Relation) -> Hashable:
    ends = (relation.from_id, relation.to_id)
    return relation.kind, relation.condition, frozenset(ends) if relation.kind in ("parallel", "exclusive") else ends


def _build(txn: Transaction, entry: RelationEntry, path: str, relation_id: str) -> Relation | None:
    old = txn.before.relations.get(relation_id)
    if old is None:
        txn.require_keys(path, "relation", {"kind": entry.kind, "from": entry.from_, "to": entry.to})
    txn.survives(relation_id, f"{path}/id")
    txn.require_text(path, condition=entry.condition)
    kind = entry.kind or (old.kind if old else None)
    from_id = _end(txn, entry.from_, old.from_id if old else None, f"{path}/from")
    to_id = _end(txn, entry.to, old.to_id if old else None, f"{path}/to")
    if not (kind and from_id and to_id):
        return None
    if from_id == to_id:
        txn.violations.add("SEMANTIC_INVARIANT", path, "A relation joins two different goals.")
    condition = entry.condition or (old.condition if old and kind == "conditional" else None)
    if (kind == "conditional") != (condition is not None):
        hint = "A conditional relation needs its condition, and no other kind takes one."
        txn.violations.add("SEMANTIC_INVARIANT", f"{path}/condition", hint)
    return Relation(id=relation_id, from_id=from_id, to_id=to_id, kind=kind, condition=condition)


def _end(txn: Transaction, written: str | None, current: str | None, path: str) -> str | None:
    if written is not None:
        named = txn.names.resolve(written, "intent", path)
        current = named.id if named else None
    return current if txn.survives(current, path) else None
