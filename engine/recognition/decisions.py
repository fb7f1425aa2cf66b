"""What the user decided about things already said. Every decision needs the words of the current message.

This is the only way in which a candidate takes a goal, constraint or relation out of the state, and each object that
goes gets a change of its own.
"""

from collections import defaultdict

from ..contract.candidate import DecisionEntry
from ..contract.errors import over_limit
from ..contract.result import Change, Effect, ObjectTarget, Operation, UnresolvedTarget
from ..quotes.material import Citation
from .draft import Draft, owner_of
from .names import Named
from .work import Work


def _removes(decision: DecisionEntry) -> bool:
    return decision.op in ("withdraw", "reject") and decision.if_ is None


def find_removals(work: Work) -> None:
    """Note the goals and constraints that go, so that the steps after this one can refuse to build on them."""
    removals = [(index, each) for index, each in enumerate(work.candidate.decisions) if _removes(each)]
    # Sorted, so that where two decisions remove one object, their order does not choose between them.
    for index, decision in sorted(removals, key=lambda pair: (pair[1].op, pair[1].quote or "")):
        if decision.id is not None and work.before.kind_of(decision.id):
            work.removed.setdefault(decision.id, index)
    if not work.removed:
        return
    for level in work.after.levels():
        for goal_id in level:
            _goes_with(work, goal_id, work.after.parents[goal_id])
    for constraint in work.after.constraints.values():
        _goes_with(work, constraint.id, owner_of(constraint))
    for edit in work.goal_edits:
        work.survives(edit.goal_id, edit.path)


def read_decisions(work: Work) -> None:
    # Relations go only now, since the candidate may have turned one away from a goal that goes.
    for relation in work.after.relations.values():
        _goes_with(work, relation.id, relation.from_id)
        _goes_with(work, relation.id, relation.to_id)
    taken: dict[int, list[str]] = defaultdict(list)
    for object_id, index in work.removed.items():
        taken[index].append(object_id)
    for index, decision in enumerate(work.candidate.decisions):
        path = f"/decisions/{index}"
        citation = work.cite_message(decision.quote, f"{path}/quote", f"{decision.op} something")
        if decision.op == "resolve":
            _resolve(work, decision, path)
        else:
            _decide(work, decision, decision.op, path, citation, taken[index])


def remove_withdrawn(work: Work) -> None:
    """Take out what goes, once the candidate is known to be valid."""
    # Checked before any tree is built, which would recurse as deep as the goals are nested.
    max_depth = work.setting.config.limits.max_depth
    if len(work.after.goals) > max_depth and len(work.after.levels()) > max_depth:
        raise over_limit("The new state", "maxDepth", max_depth, None, "depth", "output")
    for object_id in work.removed:
        work.after.constraints.pop(object_id, None)
        work.after.relations.pop(object_id, None)
    if goals := work.removed.keys() & work.after.goals.keys():
        work.after = Draft.of(work.after.to_snapshot().without(goals))


def _goes_with(work: Work, object_id: str, goal_id: str | None) -> None:
    if goal_id in work.removed:
        work.removed.setdefault(object_id, work.removed[goal_id])


def _resolve(work: Work, decision: DecisionEntry, path: str) -> None:
    if decision.id in work.questions:
        work.resolved.add(work.questions[decision.id])
    else:
        hint = "resolve takes an id from state.questions (q1...). A question about a field needs only the value."
        work.violations.add("MISSING_REQUIRED" if decision.id is None else "REFERENCE_NOT_FOUND", f"{path}/id", hint)
    if decision.if_ is not None:
        work.violations.add("SEMANTIC_INVARIANT", f"{path}/if", "A question is resolved outright. Leave `if` out.")


def _decide(
    work: Work, decision: DecisionEntry, operation: Operation, path: str, citation: Citation | None, taken: list[str]
) -> None:
    condition = None if decision.if_ is None else work.names.resolve(decision.if_, "constraint", f"{path}/if")
    if condition:
        work.survives(condition.id, f"{path}/if")
    named = None if decision.id is None else _target(work, decision, decision.id, path)
    if citation is None:
        return

    def record(effect: Effect, target: ObjectTarget | UnresolvedTarget, subject: str) -> None:
        change = Change(
            operation=operation,
            effect=effect,
            description=work.wording.change(operation, effect, subject),
            source_refs=[citation.ref],
            target=target,
            condition_id=condition.id if condition else None,
        )
        work.count(change)
        work.decided.append(change)

    if decision.id is None:
        record("unresolved", UnresolvedTarget(kind="unresolved", description=citation.words), citation.words)
    elif named:
        for object_id in taken if _removes(decision) else [named.id]:
            if kind := work.after.kind_of(object_id):
                target = ObjectTarget(kind=kind, id=object_id)
                record("conditional" if condition else "applied", target, work.wording.subject(work.after, object_id))


def _target(work: Work, decision: DecisionEntry, written: str, path: str) -> Named | None:
    named = work.names.resolve(written, None, f"{path}/id")
    if named is None:
        return None
    if _removes(decision):
        if not work.before.kind_of(written):
            hint = "This candidate creates that object. Leave out both its entry and this decision."
            work.violations.add("SEMANTIC_INVARIANT", f"{path}/id", hint)
    elif decision.op == "modify" and decision.if_ is None:
        hint = "To change an object, give an entry with its id and the new keys. modify is only for a change with `if`."
        work.violations.add("SEMANTIC_INVARIANT", path, hint)
    elif work.survives(named.id, f"{path}/id") and named.kind == "intent":
        work.touched[named.id] = None
    return named
