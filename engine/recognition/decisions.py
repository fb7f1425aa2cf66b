"""What the user decided about things already said. Every decision needs the words of the current message.

This is the only way in which a candidate takes a goal, constraint or relation out of the state, and each object that
goes gets a change of its own.
"""

from collections import defaultdict

from ..contract.candidate import DecisionEntry
from ..contract.constraints import Constraint
from ..contract.errors import over_limit
from ..contract.result import Change, Effect, ObjectTarget, Operation, UnresolvedTarget
from ..quotes.material import Citation
from .flat_state import FlatState, owner_of
from .goals import refuse_in_statement
from .lifting import ask_whether_it_holds, close_questions, hand_down, permitted, refuse_pasted, suspend
from .names import Named
from .relations import bridge_withdrawn
from .transaction import Transaction


def _removes(decision: DecisionEntry) -> bool:
    return decision.op in ("withdraw", "reject") and decision.if_ is None


def find_removals(txn: Transaction) -> None:
    """Note the goals and constraints that go, so that the steps after this one can refuse to build on them."""
    removals = [(index, each) for index, each in enumerate(txn.candidate.decisions) if _removes(each)]
    # Sorted, so that where two decisions remove one object, their order does not choose between them.
    removals.sort(key=lambda pair: (pair[1].op, pair[1].quote or ""))
    lifts: list[tuple[int, Constraint]] = []
    for index, decision in removals:
        rule = txn.before.constraints.get(decision.id or "")
        if rule and rule.kind == "prohibition":
            lifts.append((index, rule))
        elif decision.id is not None and txn.before.kind_of(decision.id):
            txn.removed.setdefault(decision.id, index)
    for level in txn.after.levels() if txn.removed else ():
        for goal_id in level:
            _goes_with(txn, goal_id, txn.after.parents[goal_id])
    for index, rule in lifts:
        _lift(txn, index, rule)
    if not txn.removed:
        return
    for constraint in txn.after.constraints.values():
        _goes_with(txn, constraint.id, owner_of(constraint))
    for edit in txn.goal_edits:
        txn.survives(edit.goal_id, edit.path)


def _lift(txn: Transaction, index: int, rule: Constraint) -> None:
    quote = txn.candidate.decisions[index].quote
    citation = txn.material.cite(quote, f"/decisions/{index}/quote", txn.violations) if quote else None
    if not (quote and citation and citation.in_input):
        return
    sign = permitted(txn, rule, quote)
    if sign == "lasting":
        txn.removed.setdefault(rule.id, index)
    # A withdrawn goal takes its prohibitions along, so there is nothing to suspend or to ask about.
    elif owner_of(rule) not in txn.removed:
        (suspend if sign else ask_whether_it_holds)(txn, rule, citation.ref)


def read_decisions(txn: Transaction) -> None:
    hand_down(txn)
    # Relations go only now, since the candidate may have turned one away from a goal that goes.
    for relation in txn.after.relations.values():
        _goes_with(txn, relation.id, relation.from_id)
        _goes_with(txn, relation.id, relation.to_id)
    taken: dict[int, list[str]] = defaultdict(list)
    for object_id, index in txn.removed.items():
        taken[index].append(object_id)
    for index, decision in enumerate(txn.candidate.decisions):
        path = f"/decisions/{index}"
        citation = txn.cite_message(decision.quote, f"{path}/quote", f"{decision.op} something")
        if decision.op == "resolve":
            _resolve(txn, decision, path)
        else:
            _decide(txn, decision, decision.op, path, citation, taken[index])
    close_questions(txn)


def remove_withdrawn(txn: Transaction) -> None:
    """Take out what goes, once the candidate is known to be valid."""
    # Checked before any tree is built, which would recurse as deep as the goals are nested.
    max_depth = txn.compiled.config.limits.max_depth
    if len(txn.after.goals) > max_depth and len(txn.after.levels()) > max_depth:
        raise over_limit("The new state", "maxDepth", max_depth, None, "depth", "output")
    bridge_withdrawn(txn)
    for object_id in txn.removed:
        txn.after.constraints.pop(object_id, None)
        txn.after.relations.pop(object_id, None)
    if goals := txn.removed.keys() & txn.after.goals.keys():
        txn.after = FlatState.of(txn.after.to_snapshot().without(goals))


def _goes_with(txn: Transaction, object_id: str, goal_id: str | None) -> None:
    if goal_id in txn.removed:
        txn.removed.setdefault(object_id, txn.removed[goal_id])


def _resolve(txn: Transaction, decision: DecisionEntry, path: str) -> None:
    if decision.id in txn.questions:
        txn.resolved.add(txn.questions[decision.id])
    elif decision.id not in txn.unread:
        hint = "resolve takes an id from state.questions (q1...). A question about a field needs only the value."
        txn.violations.add("MISSING_REQUIRED" if decision.id is None else "REFERENCE_NOT_FOUND", f"{path}/id", hint)
    if decision.if_ is not None:
        txn.violations.add("SEMANTIC_INVARIANT", f"{path}/if", "A question is resolved outright. Leave `if` out.")


def _decide(
    txn: Transaction,
    decision: DecisionEntry,
    operation: Operation,
    path: str,
    citation: Citation | None,
    taken: list[str],
) -> None:
    condition = None if decision.if_ is None else txn.names.resolve(decision.if_, "constraint", f"{path}/if")
    if condition:
        txn.survives(condition.id, f"{path}/if")
    named = None if decision.id is None else _target(txn, decision, decision.id, path)
    if citation is None:
        return
    if named and named.kind != "relation" and operation != "confirm":
        refuse_in_statement(txn, path, f"{operation} a goal or a constraint")
    # Pasted words lift no prohibition, so they cannot take away a goal or a precondition either.
    constraint = txn.before.constraints.get(named.id) if named else None
    if named and taken and (named.kind == "intent" or (constraint and constraint.kind == "precondition")):
        refuse_pasted(txn, citation.words, f"{path}/quote")

    def record(effect: Effect, target: ObjectTarget | UnresolvedTarget, subject: str) -> None:
        change = Change(
            operation=operation,
            effect=effect,
            description=txn.wording.change(operation, effect, subject),
            source_refs=[citation.ref],
            target=target,
            condition_id=condition.id if condition else None,
        )
        txn.count(change)
        txn.decided.append(change)

    if decision.id is None:
        record("unresolved", UnresolvedTarget(kind="unresolved", description=citation.words), citation.words)
    elif named:
        for object_id in taken if _removes(decision) else [named.id]:
            if kind := txn.after.kind_of(object_id):
                target = ObjectTarget(kind=kind, id=object_id)
                record("conditional" if condition else "applied", target, txn.wording.subject(txn.after, object_id))


def _target(txn: Transaction, decision: DecisionEntry, written: str, path: str) -> Named | None:
    named = txn.names.resolve(written, None, f"{path}/id")
    if named is None:
        return None
    if _removes(decision):
        if not txn.before.kind_of(written):
            hint = "This candidate creates that object. Leave out both its entry and this decision."
            txn.violations.add("SEMANTIC_INVARIANT", f"{path}/id", hint)
    elif decision.op == "modify" and decision.if_ is None:
        hint = "To change an object, give an entry with its id and the new keys. modify is only for a change with `if`."
        txn.violations.add("SEMANTIC_INVARIANT", path, hint)
    elif txn.survives(named.id, f"{path}/id") and named.kind == "intent":
        txn.touched[named.id] = None
    return named
