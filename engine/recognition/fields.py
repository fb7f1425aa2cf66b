"""Values on their way into the state: held against their quotes (`values/`), then against the schema (`fields/`)."""

from collections.abc import Mapping, Sequence

from ..contract.candidate import ValueEntry
from ..contract.pointers import pointer
from ..contract.result import Container
from ..contract.sources import SourceRef, SourceRoot
from ..contract.wire import JsonObject
from ..fields.check import Stored, check_fields
from ..schema.business import BusinessSchema
from ..values.proposal import Proposal
from ..values.propose import propose
from .stale import refuse_stale_texts
from .work import GoalEdit, Work


def settle_fields(work: Work) -> None:
    edits = {edit.goal_id: edit for edit in work.goal_edits}
    proposed = {edit.goal_id: _propose_for_goal(work, edit) for edit in work.goal_edits}
    baseline = work.request.baseline
    # The places of the request's own baseline, in which goals that are done still count.
    places = {goal.id: place for place, goal in baseline.places()} if baseline and work.touched else {}
    for goal_id in work.touched:
        proposals = proposed.get(goal_id, {})
        _settle_goal(work, goal_id, proposals, places.get(goal_id, ""))
        if proposals:
            _note_sources(work, goal_id, proposals)
            refuse_stale_texts(work, edits[goal_id], goal_id, proposals)
    if work.candidate.facts:
        _settle_facts(work)


def _propose_for_goal(work: Work, edit: GoalEdit) -> dict[str, Proposal]:
    if not edit.entry.values:
        return {}
    goal = work.before.goals.get(edit.goal_id or "")
    stored = goal.inputs | goal.extensions if goal else {}
    return _propose(work, edit.entry.values, f"{edit.path}/values", stored, edit)


def _propose(
    work: Work, entries: Sequence[ValueEntry], path: str, stored: JsonObject, goal: GoalEdit | None
) -> dict[str, Proposal]:
    proposals = propose(
        entries,
        path,
        schema=work.setting.schema,
        labels=work.setting.labels if goal else None,
        stored=stored,
        material=work.material,
        owner="goal" if goal else "facts",
        goal_quotes_input=bool(goal and goal.spoken),
        violations=work.violations,
        effort=work.effort,
    )
    for proposal in proposals.values():
        work.draw_on(proposal.sources)
        work.proposed.add((goal.goal_id if goal else None, proposal.field))
    return proposals


def _settle_goal(work: Work, goal_id: str, proposals: Mapping[str, Proposal], place: str) -> None:
    goal, setting = work.after.goals[goal_id], work.setting
    containers: list[tuple[Container, BusinessSchema | None, JsonObject, tuple[str, ...]]] = [
        ("inputs", setting.schema, goal.inputs, work.selected_fields),
        ("extensions", setting.labels, goal.extensions, work.selected_labels),
    ]
    for container, schema, values, selected in containers:
        if schema:
            stored = _stored(values, "baseline", f"{place}/{container}")
            checked = _check(work, schema, container, goal_id, stored, proposals, selected)
            work.after.update_goal(goal_id, **{container: checked})


def _settle_facts(work: Work) -> None:
    known = work.request.previous_facts
    proposals = _propose(work, work.candidate.facts, "/facts", known, None)
    if schema := work.setting.schema:
        stored = _stored(known, "context", "/previousFacts")
        work.facts = _check(work, schema, "facts", None, stored, proposals, work.selected_fields)


def _stored(values: JsonObject, root: SourceRoot, under: str) -> dict[str, Stored]:
    return {name: Stored(value, SourceRef(root=root, pointer=under + pointer(name))) for name, value in values.items()}


def _check(
    work: Work,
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
        chinese=work.setting.config.chinese,
        effort=work.effort,
        new_id=work.new_id,
    )
    for each in (*check.reports, *check.issues):
        work.count(each)
        work.uses_context |= any(source.root == "context" for source in each.source_refs or ())
    work.field_results += check.reports
    work.issues += check.issues
    return check.values


def _note_sources(work: Work, goal_id: str, proposals: Mapping[str, Proposal]) -> None:
    """Record which of a goal's values the message changed, and which history only filled in."""
    edit = work.edits[goal_id]
    for name, proposal in proposals.items():
        container = "inputs" if name in work.setting.fields else "extensions"
        if not proposal.this_turn:
            edit.historical.add(pointer(container, name))
        elif goal_id in work.before.goals:
            edit.spoken += [each for each in proposal.sources if each.root == "input" and each not in edit.spoken]
