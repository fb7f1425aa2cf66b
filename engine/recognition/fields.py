"""Values on their way into the state: held against their quotes (`values/`), then against the schema (`fields/`)."""

from collections.abc import Mapping, Sequence
from functools import partial

from pydantic import JsonValue

from ..contract.candidate import Proposal, ValueEntry
from ..contract.plain import json_text, same_json
from ..contract.snapshot import Goal
from ..contract.sources import SourceRef, pointer, pointer_steps
from ..fields.asking import Asking
from ..fields.check import FieldCheck, check_fields
from ..fields.parts import digest, leaves, members, unconfirmed_leaves
from ..fields.reports import Holder, Reports
from ..fields.wording import Wording
from ..rules.clauses import negates, says_another
from ..schema.business import BusinessSchema
from ..schema.keywords import descendants
from ..values.edits import EditError
from ..values.propose import Owner, Proposing, propose
from ..values.units import Unit, unit_named
from .texts import refuse_stale_texts
from .transaction import GoalEdit, Transaction

_MAX_DECLINED = 64
_GUESSES = ("previousIssues", "previousInferences")


def settle_fields(txn: Transaction) -> None:
    turn = Proposing(
        answering=txn.answering,
        rejecting=txn.candidate.kind == "rejection",
        material=txn.material,
        violations=txn.violations,
        check_budget=txn.check_budget,
        declined=set(txn.declined),
        secret=txn.compiled.secret,
        copy=partial(_copy, txn),
    )
    edits = {edit.goal_id: edit for edit in txn.goal_edits}
    proposed = {edit.goal_id: _propose_for_goal(txn, edit, turn) for edit in txn.goal_edits}
    for goal_id in txn.touched:
        proposals = proposed.get(goal_id, {})
        _settle_goal(txn, txn.after.goals[goal_id], proposals)
        if proposals:
            _note_sources(txn, goal_id, proposals)
            refuse_stale_texts(txn, edits[goal_id], goal_id, proposals)
    if txn.compiled.schema or txn.compiled.labels:
        for goal in [each for each in txn.after.goals.values() if each.id not in txn.touched]:
            _check_untouched(txn, goal)
    if txn.candidate.facts:
        _settle_facts(txn, turn)
    txn.declined = dict.fromkeys(list(txn.declined)[-_MAX_DECLINED:])


def _propose_for_goal(txn: Transaction, edit: GoalEdit, turn: Proposing) -> dict[str, Proposal]:
    if not edit.entry.values or txn.compiled.undeclared(edit.entry.action):
        return {}
    goal = txn.after.goals.get(edit.goal_id or "")
    owner = Owner(
        kind="goal",
        schema=txn.compiled.schema_for(goal.action) if goal else txn.compiled.schema,
        labels=txn.compiled.labels,
        stored=goal.inputs | goal.extensions if goal else {},
        drafts={each.field: each for each in goal.drafts} if goal else {},
        quote=edit.spoken[0].quote if edit.spoken else None,
    )
    return _noted(txn, edit.goal_id, propose(edit.entry.values, f"{edit.path}/values", owner, turn))


def _noted(txn: Transaction, goal_id: str | None, proposals: dict[str, Proposal]) -> dict[str, Proposal]:
    for proposal in proposals.values():
        txn.draw_on(proposal.sources)
        txn.proposed.add((goal_id, proposal.field))
    return proposals


def _copy(txn: Transaction, entry: ValueEntry) -> tuple[JsonValue, SourceRef]:
    """What `from` names: a place in the context, or the same place in a goal, which may have left the state."""
    origin, steps = entry.from_ or "", [entry.field, *pointer_steps(entry.at or "")]
    baseline, context = txn.request.baseline, txn.request.context or {}
    if any(edit.goal_id == origin and _speaks_of(edit, entry.field) for edit in txn.goal_edits):
        raise EditError(
            "SEMANTIC_INVARIANT", "from", "This candidate edits that goal's field. Give the `value` itself."
        )
    if baseline and (goal := baseline.find(origin)):
        source = SourceRef(root="baseline", pointer=txn.places[origin] + pointer("inputs", *steps))
        found = _looked_up(goal.inputs, steps)
    else:
        past = (index for index, each in members(context.get("previousGoals")) if _looked_up(each, ["id"]) == [origin])
        if (index := next(past, None)) is not None:
            origin = pointer("context", "previousGoals", index, "values", *steps)
        source = SourceRef(root="context", pointer=origin.removeprefix("/context"))
        steps = pointer_steps(source.pointer) if origin.startswith("/context/") else []
        found = _looked_up(context, steps) if steps and steps[0] not in _GUESSES else []
    if not found:
        hint = "`from` is the id of a goal that holds this field, or a pointer such as /context/lastAddress."
        raise EditError("REFERENCE_NOT_FOUND", "from", hint)
    return found[0], source


def _looked_up(value: JsonValue, steps: Sequence[str]) -> list[JsonValue]:
    """The part at the steps of a JSON Pointer, in a list that is empty if there is none."""
    found = [value]
    for written in steps:
        found = [part for each in found for step, part in members(each) if str(step) == written]
    return found


def _speaks_of(edit: GoalEdit, field: str) -> bool:
    return any(entry.field == field for entry in edit.entry.values)


def _settle_goal(txn: Transaction, goal: Goal, proposals: Mapping[str, Proposal]) -> None:
    compiled, old = txn.compiled, txn.before.goals.get(goal.id)
    schema = compiled.schema_for(goal.action)
    has_new_schema = old is not None and schema is not compiled.schema_for(old.action)
    asked_again: dict[str, Proposal] = {}
    if has_new_schema:
        own = schema.own if schema else {}
        earlier = compiled.schema_for(old.action) if old else None
        # A bare number means something else under another unit: 5 kilograms are not 5 grams.
        kept = {field for field in own if not _changes_unit(field, earlier, schema)}
        inputs = {field: value for field, value in goal.inputs.items() if field in kept}
        txn.after.update_goal(goal.id, inputs=inputs, drafts=[each for each in goal.drafts if each.field in kept])
        given = (*goal.inputs, *(each.field for each in goal.drafts))
        asked_again = {field: Proposal(field, "unknown") for field in given if field in own and field not in kept}
    if schema:
        selected = [*compiled.goal_fields(txn.request, goal.action), *asked_again]
        proposals = {**asked_again, **proposals}
        _settle_inputs(txn, goal.id, schema, proposals, selected, has_new_schema=has_new_schema)
    if compiled.labels:
        _settle_labels(txn, goal, compiled.labels, proposals, txn.selected_labels)


def _changes_unit(field: str, old: BusinessSchema | None, new: BusinessSchema | None) -> bool:
    before, after = _units(old, field), _units(new, field)
    return bool(before and after) and before != after


def _units(schema: BusinessSchema | None, field: str) -> set[Unit | None]:
    nodes = (node for each in (schema.subschemas([field]) if schema else ()) for node in descendants(each))
    return {unit_named(str(node["x-unit"])) for node in nodes if "x-unit" in node}


def _check_untouched(txn: Transaction, goal: Goal) -> None:
    """The schema may have changed since a goal was stored. Such a goal is reported only if it loses something."""
    if goal.id in txn.removed:
        return
    schema, labels = txn.compiled.schema_for(goal.action), txn.compiled.labels
    if schema and ((judgement := txn.judgements.of(schema, goal.inputs, goal.drafts)).fallen or judgement.wanted):
        _settle_inputs(txn, goal.id, schema, {}, ())
    if labels and goal.extensions and txn.judgements.of(labels, goal.extensions, ()).fallen:
        _settle_labels(txn, goal, labels, {}, ())


def _settle_inputs(
    txn: Transaction,
    goal_id: str,
    schema: BusinessSchema,
    proposals: Mapping[str, Proposal],
    selected: Sequence[str],
    *,
    has_new_schema: bool = False,
) -> None:
    goal = txn.after.goals[goal_id]
    holder = Holder("inputs", goal_id, goal.inputs, {each.field: each for each in goal.drafts}, _place(txn, goal_id))
    check = _check(txn, schema, holder, proposals, selected, has_new_schema=has_new_schema)
    txn.after.update_goal(goal_id, inputs=check.values, drafts=check.drafts)
    _note_declined(txn, holder, proposals, check)


def _settle_labels(
    txn: Transaction, goal: Goal, labels: BusinessSchema, proposals: Mapping[str, Proposal], selected: Sequence[str]
) -> None:
    """A label is the model's reading and not something that the user gives, so it has no draft."""
    holder = Holder("extensions", goal.id, goal.extensions, {}, _place(txn, goal.id))
    txn.after.update_goal(goal.id, extensions=_check(txn, labels, holder, proposals, selected).values)


def _place(txn: Transaction, goal_id: str) -> str:
    return txn.places.get(goal_id, "")


def _settle_facts(txn: Transaction, turn: Proposing) -> None:
    schema, known = txn.compiled.schema, txn.request.previous_facts
    proposals = _noted(txn, None, propose(txn.candidate.facts, "/facts", Owner("facts", schema, None, known, {}), turn))
    if schema:
        holder = Holder("facts", None, known, {})
        check = _check(txn, schema, holder, proposals, txn.selected_fields)
        txn.facts = check.values
        _note_declined(txn, holder, proposals, check)
    _refuse_misfiled_corrections(txn, proposals)


def _refuse_misfiled_corrections(txn: Transaction, proposals: Mapping[str, Proposal]) -> None:
    """A correction that goes to the facts would leave its goal looking ready with the old value."""
    if says_another(txn.request.input) and not negates(txn.request.input):
        return
    known = txn.request.previous_facts
    for field, proposal in proposals.items():
        if not proposal.this_turn or (proposal.state and field not in known):
            continue
        holders = [goal for goal in txn.after.goals.values() if field in goal.inputs and goal.id not in txn.removed]
        if proposal.state:
            holders = [goal for goal in holders if same_json(goal.inputs[field], known[field])]
        is_placed = not proposal.state and any(same_json(goal.inputs[field], proposal.value) for goal in holders)
        if holders and not is_placed and not any(_speaks_of(edit, field) for edit in txn.goal_edits):
            index = next(index for index, entry in enumerate(txn.candidate.facts) if entry.field == field)
            hint = (
                f"The goal {holders[0].id} holds {json_text(field)[:80]}. If this corrects it, give this entry under "
                "that goal. If it is about something else, restate the goal's own value there."
            )
            txn.violations.add("SEMANTIC_INVARIANT", f"/facts/{index}", hint)


def _check(
    txn: Transaction,
    schema: BusinessSchema,
    holder: Holder,
    proposals: Mapping[str, Proposal],
    selected: Sequence[str],
    *,
    has_new_schema: bool = False,
) -> FieldCheck:
    out = Reports(holder, Wording(schema, txn.compiled.config.chinese), Asking(schema, txn.asks_in_chinese), txn.new_id)
    own = {field: proposal for field, proposal in proposals.items() if field in schema.own}
    check = check_fields(schema, holder, own, selected, out, txn.check_budget, has_new_schema=has_new_schema)
    for each in (*check.reports, *check.issues):
        txn.count(each)
        txn.uses_context |= any(source.root == "context" for source in each.source_refs or ())
    txn.field_results += check.reports
    txn.issues += check.issues
    return check


def _note_declined(txn: Transaction, holder: Holder, proposals: Mapping[str, Proposal], check: FieldCheck) -> None:
    """Remember what the user removed or refused, and forget it once they give it again."""
    drafted = {each.field for each in check.drafts}
    for field in proposals.keys() - drafted:
        draft, proposal = holder.drafts.get(field), proposals[field]
        earlier = [holder.stored[field]] if field in holder.stored else []
        if draft:
            earlier += draft.model_dump(include={"before", "proposed"}).values()
        if not earlier and not txn.declined:
            continue
        held = [leaf for _, leaf in leaves(check.values[field])] if field in check.values else []
        gone = unconfirmed_leaves(draft) if draft else []
        for parts in ([leaf for _, leaf in leaves(each)] for each in earlier):
            # A value that was replaced, and not rejected, may be wanted again: "no, the first address after all".
            if proposal.state or len(held) < len(parts) or txn.candidate.kind == "rejection":
                gone += parts
        kept = {digest(field, leaf, txn.compiled.secret) for leaf in held} if gone or txn.declined else set[str]()
        declined = [*txn.declined, *(digest(field, leaf, txn.compiled.secret) for leaf in gone)]
        txn.declined = dict.fromkeys(each for each in declined if each not in kept)


def _note_sources(txn: Transaction, goal_id: str, proposals: Mapping[str, Proposal]) -> None:
    """The words of the message that changed an existing goal's values are the sources of its change."""
    edit = txn.edits[goal_id]
    for proposal in proposals.values() if goal_id in txn.before.goals else ():
        edit.spoken += [each for each in proposal.sources if each.root == "input" and each not in edit.spoken]
