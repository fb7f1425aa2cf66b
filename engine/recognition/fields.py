"""Values on their way into the state: held against their quotes (`values/`), then against the schema (`fields/`)."""

from collections.abc import Mapping, Sequence

from ..contract.candidate import ValueEntry
from ..contract.pointers import pointer
from ..contract.proposal import Proposal
from ..contract.result import Container
from ..contract.sources import SourceRef, SourceRoot
from ..contract.wire import JsonObject
from ..fields.check import Stored, check_fields
from ..schema.business import BusinessSchema
from ..values.propose import propose
from .stale import refuse_stale_texts
from .transaction import GoalEdit, Transaction


def settle_fields(txn: Transaction) -> None:
    edits = {edit.goal_id: edit for edit in txn.goal_edits}
    proposed = {edit.goal_id: _propose_for_goal(txn, edit) for edit in txn.goal_edits}
    baseline = txn.request.baseline
    # The places of the request's own baseline, in which goals that are done still count.
    places = {goal.id: place for place, goal in baseline.walk_with_pointers()} if baseline and txn.touched else {}
    for goal_id in txn.touched:
        proposals = proposed.get(goal_id, {})
        _settle_goal(txn, goal_id, proposals, places.get(goal_id, ""))
        if proposals:
            _note_sources(txn, goal_id, proposals)
            refuse_stale_texts(txn, edits[goal_id], goal_id, proposals)
    if txn.candidate.facts:
        _settle_facts(txn)


def _propose_for_goal(txn: Transaction, edit: GoalEdit) -> dict[str, Proposal]:
    if not edit.entry.values:
        return {}
    goal = txn.before.goals.get(edit.goal_id or "")
    stored = goal.inputs | goal.extensions if goal else {}
    return _propose(txn, edit.entry.values, f"{edit.path}/values", stored, edit)


def _propose(
    txn: Transaction, entries: Sequence[ValueEntry], path: str, stored: JsonObject, goal: GoalEdit | None
) -> dict[str, Proposal]:
    proposals = propose(
        entries,
        path,
        schema=txn.compiled.schema,
        labels=txn.compiled.labels if goal else None,
        stored=stored,
        material=txn.material,
        owner="goal" if goal else "facts",
        goal_quotes_input=bool(goal and goal.spoken),
        violations=txn.violations,
        check_budget=txn.check_budget,
    )
    for proposal in proposals.values():
        txn.draw_on(proposal.sources)
        txn.proposed.add((goal.goal_id if goal else None, proposal.field))
    return proposals


def _settle_goal(txn: Transaction, goal_id: str, proposals: Mapping[str, Proposal], place: str) -> None:
    goal, compiled = txn.after.goals[goal_id], txn.compiled
    containers: list[tuple[Container, BusinessSchema | None, JsonObject, tuple[str, ...]]] = [
        ("inputs", compiled.schema, goal.inputs, txn.selected_fields),
        ("extensions", compiled.labels, goal.extensions, txn.selected_labels),
    ]
    for container, schema, values, selected in containers:
        if schema:
            stored = _stored(values, "baseline", f"{place}/{container}")
            checked = _check(txn, schema, container, goal_id, stored, proposals, selected)
            txn.after.update_goal(goal_id, **{container: checked})


def _settle_facts(txn: Transaction) -> None:
    known = txn.request.previous_facts
    proposals = _propose(txn, txn.candidate.facts, "/facts", known, None)
    if schema := txn.compiled.schema:
        stored = _stored(known, "context", "/previousFacts")
        txn.facts = _check(txn, schema, "facts", None, stored, proposals, txn.selected_fields)


def _stored(values: JsonObject, root: SourceRoot, under: str) -> dict[str, Stored]:
    return {name: Stored(value, SourceRef(root=root, pointer=under + pointer(name))) for name, value in values.items()}


def _check(
    txn: Transaction,
    schema: BusinessSchema,
    container: Container,
    goal_id: str | None,
    stored: Mapping[str, Stored],
    proposals: Mapping[str, Proposal],
    selected: Sequence[str],
) -> JsonObject:
    check = check_fields(
        schema,
        container=container,
        goal_id=goal_id,
        stored=stored,
        proposals={name: proposal for name, proposal in proposals.items() if name in schema.fields},
        selected=selected,
        chinese=txn.compiled.config.chinese,
        check_budget=txn.check_budget,
        new_id=txn.new_id,
    )
    for each in (*check.reports, *check.issues):
        txn.count(each)
        txn.uses_context |= any(source.root == "context" for source in each.source_refs or ())
    txn.field_results += check.reports
    txn.issues += check.issues
    return check.values


def _note_sources(txn: Transaction, goal_id: str, proposals: Mapping[str, Proposal]) -> None:
    """Record which of a goal's values the message changed, and which history only filled in."""
    edit = txn.edits[goal_id]
    for name, proposal in proposals.items():
        container = "inputs" if name in txn.compiled.fields else "extensions"
        if not proposal.this_turn:
            edit.historical.add(pointer(container, name))
        elif goal_id in txn.before.goals:
            edit.spoken += [each for each in proposal.sources if each.root == "input" and each not in edit.spoken]
