"""Adding and editing the relations between goals. Only the message can do either."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from ..contract.candidate import RelationEntry
from ..contract.result import ObjectTarget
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


def bridge_withdrawn(txn: Transaction) -> None:
    """Keep the order of the goals around one that goes: with the test withdrawn, the deploy still follows the build."""
    decisions, later = txn.candidate.decisions, defaultdict[str, list[str]](list)
    for relation in txn.after.relations.values():
        is_named = relation.id in txn.removed and decisions[txn.removed[relation.id]].id == relation.id
        if (edge := relation.order) and not is_named:
            later[edge[0]].append(edge[1])
    withdrawals = {each.target.id: each.source_refs for each in txn.decided if isinstance(each.target, ObjectTarget)}
    through_withdrawn: _Graph = defaultdict(list, {each: later[each] for each in txn.removed if each in later})
    for first in [each for each in later if each not in txn.removed]:
        seen = {first, *(each for each in later[first] if each not in txn.removed)}
        for gone in (each for each in later[first] if each in txn.removed):
            for then in _depth_first(through_withdrawn, gone, seen):
                txn.material.budget.spend(1 / 8)
                if then not in txn.removed:
                    bridge = Relation(id=txn.names.fresh("relation"), from_id=first, to_id=then, kind="before")
                    txn.count(bridge)
                    sources = withdrawals[gone]
                    txn.after.relations[bridge.id], txn.edits[bridge.id] = bridge, ObjectEdit(sources[0], [*sources])


# Goals that each have to come before the other. Such a loop is the user's own contradiction, so it is kept.

_Edge = tuple[str, str]
_Graph = dict[str, list[str]]


def closed_cycles(before: Iterable[Relation], after: Iterable[Relation]) -> Iterator[tuple[Relation, list[str]]]:
    """Each loop that is new in `after`, as a relation that closes it and the ids of its goals."""
    old = {relation.order for relation in before}
    edges = {edge: relation for relation in after if (edge := relation.order)}
    if not (new := [edge for edge in edges if edge not in old]):
        return
    group_of = _strong_groups(edges)
    closing = {group_of[first]: edges[first, then] for first, then in new if group_of[first] == group_of[then]}
    members: _Graph = defaultdict(list)
    for goal_id, group in group_of.items():
        members[group].append(goal_id)
    for group, relation in closing.items():
        yield relation, members[group]


def _strong_groups(edges: Iterable[_Edge]) -> dict[str, str]:
    """For each goal, one that stands for all those with which it shares a loop (Kosaraju's algorithm)."""
    forward: _Graph = defaultdict(list)
    backward: _Graph = defaultdict(list)
    for first, then in edges:
        forward[first].append(then)
        backward[then].append(first)
    seen: set[str] = set()
    finished = [goal_id for start in list(forward) for goal_id in _depth_first(forward, start, seen)]
    seen.clear()
    return {goal_id: start for start in reversed(finished) for goal_id in _depth_first(backward, start, seen)}


def _depth_first(graph: _Graph, start: str, seen: set[str]) -> Iterator[str]:
    """What `start` reaches and is not `seen`, each after all that it leads to. No recursion: a chain can be long."""
    stack = [] if start in seen else [(start, iter(graph[start]))]
    seen.add(start)
    while stack:
        step = next((each for each in stack[-1][1] if each not in seen), None)
        if step is None:
            yield stack.pop()[0]
        else:
            seen.add(step)
            stack.append((step, iter(graph[step])))
