"""Adding and editing the relations between goals. Only the message can do either."""

from collections.abc import Hashable

from ..contract.candidate import RelationEntry
from ..contract.snapshot import Relation
from .repeats import Repeats
from .work import Edit, Work


def edit_relations(work: Work) -> None:
    new: list[tuple[Relation, str | None, Edit]] = []
    for index, entry in enumerate(work.candidate.relations):
        path = f"/relations/{index}"
        relation_id = work.names.declare(entry.id, "relation", path)
        citation = work.cite_message(entry.quote, f"{path}/quote", "relate these goals")
        relation = relation_id and _build(work, entry, path, relation_id)
        if relation and citation:
            edit = Edit(citation.ref, [citation.ref])
            if relation.id in work.before.relations:
                work.after.relations[relation.id], work.edits[relation.id] = relation, edit
            else:
                new.append((relation, entry.id, edit))
    if new:
        repeats = Repeats(work, "relation", work.after.relations, _meaning)
        for relation, label, edit in new:
            repeats.add(relation, label, edit)


def _meaning(relation: Relation) -> Hashable:
    ends = (relation.from_id, relation.to_id)
    return relation.kind, relation.condition, frozenset(ends) if relation.kind in ("parallel", "exclusive") else ends


def _build(work: Work, entry: RelationEntry, path: str, relation_id: str) -> Relation | None:
    old = work.before.relations.get(relation_id)
    if old is None:
        work.require_keys(path, "relation", {"kind": entry.kind, "from": entry.from_, "to": entry.to})
    work.survives(relation_id, f"{path}/id")
    work.require_text(path, condition=entry.condition)
    kind = entry.kind or (old.kind if old else None)
    from_id = _end(work, entry.from_, old.from_id if old else None, f"{path}/from")
    to_id = _end(work, entry.to, old.to_id if old else None, f"{path}/to")
    if not (kind and from_id and to_id):
        return None
    if from_id == to_id:
        work.violations.add("SEMANTIC_INVARIANT", path, "A relation joins two different goals.")
    condition = entry.condition or (old.condition if old and kind == "conditional" else None)
    if (kind == "conditional") != (condition is not None):
        hint = "A conditional relation needs its condition, and no other kind takes one."
        work.violations.add("SEMANTIC_INVARIANT", f"{path}/condition", hint)
    return Relation(id=relation_id, from_id=from_id, to_id=to_id, kind=kind, condition=condition)


def _end(work: Work, written: str | None, current: str | None, path: str) -> str | None:
    if written is not None:
        named = work.names.resolve(written, "intent", path)
        current = named.id if named else None
    return current if work.survives(current, path) else None
