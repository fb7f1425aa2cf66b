"""The last step: the result. Its `effective` can always come back as a baseline, and its facts in a context."""

from collections.abc import Iterator

from ..contract.config import Limits
from ..contract.errors import over_limit
from ..contract.plain import json_depth, plain_copy
from ..contract.result import Evidence, Inference, IntentResult, Suggestion, Turn
from ..contract.snapshot import SCHEMA_VERSION, Coverage, Snapshot
from ..contract.sources import pointer
from ..contract.wire import JsonObject
from .agenda import Agenda, with_questions
from .changes import changes_of
from .questions import open_questions_of
from .transaction import Transaction


def report(txn: Transaction) -> IntentResult:
    candidate, request = txn.candidate, txn.request
    scope = "provided_materials" if request.baseline or txn.uses_context else "current_request"
    keys = {
        "coverage": _coverage(txn),
        "scope": scope,
        "questions": open_questions_of(txn),
        "declined": [*txn.declined],
    }
    effective = txn.after.to_snapshot().model_copy(update=keys)
    _check_size(effective, txn.compiled.config.limits)
    if txn.facts:
        _check_facts(request.previous_facts | txn.facts, txn.compiled.config.limits)
    understood = all(goal.understanding == "clear" for goal in txn.after.goals.values())
    unread = with_questions(txn.compiled, list(txn.unread.values()))
    agenda = Agenda(txn.compiled, request, txn.judgements, chinese=txn.asks_in_chinese).of(effective, unread)
    txn.count(agenda)
    output = txn.compiled.output_for(request)
    suggestions = [Suggestion(kind=each.kind, text=each.text) for each in candidate.suggestions]
    return IntentResult(
        schema_version=SCHEMA_VERSION,
        input=request.input,
        status="complete" if understood and not effective.unresolved and candidate.kind != "unclear" else "partial",
        turn=Turn(
            kind=candidate.kind,
            normalized_input=candidate.normalized or request.input,
            intent_ids=list(txn.touched),
            changes=changes_of(txn),
            facts=txn.facts,
            retired=txn.retired,
            not_rules=txn.not_rules,
        ),
        effective=effective,
        field_results=txn.field_results,
        issues=txn.issues,
        inferences=list(_inferences(txn, effective)),
        agenda=agenda,
        unread=unread,
        suggestions=suggestions if output.suggestions else None,
        evidence=list(_evidence(txn, effective)) if output.evidence else None,
    )


def _coverage(txn: Transaction) -> Coverage:
    had_history = txn.request.baseline or txn.request.context
    if not had_history and any(issue.code == "CONTEXT_INCOMPLETE" for issue in txn.issues):
        return "unavailable"
    if txn.after.questions:
        return "partial"
    return txn.start.coverage if txn.start and not txn.start.unresolved else "complete"


def _check_size(effective: Snapshot, limits: Limits) -> None:
    text = effective.to_json().encode()
    if len(text) > limits.max_baseline_bytes:
        raise over_limit("The new state", "maxBaselineBytes", limits.max_baseline_bytes, len(text), "bytes", "output")
    could_be_too_deep = text.count(b"{") + text.count(b"[") > limits.max_depth
    if could_be_too_deep and (depth := json_depth(text)) > limits.max_depth:
        raise over_limit("The new state", "maxDepth", limits.max_depth, depth, "depth", "output")


def _check_facts(facts: JsonObject, limits: Limits) -> None:
    plain_copy(
        {"previousFacts": facts},
        what="The set of facts",
        limit="maxContextBytes",
        max_bytes=limits.max_context_bytes,
        max_depth=limits.max_depth,
        stage="output",
    )


def _goal_places(effective: Snapshot) -> dict[str, str]:
    return {goal.id: f"/effective{place}" for place, goal in effective.walk_with_pointers()}


def _inferences(txn: Transaction, effective: Snapshot) -> Iterator[Inference]:
    places = _goal_places(effective) if txn.guesses else {}
    for issue, guess in txn.guesses:
        target = f"{places[issue.intent_id]}/target" if issue.intent_id else f"/issues/{txn.issues.index(issue)}"
        yield guess.model_copy(update={"target": target})


def _evidence(txn: Transaction, effective: Snapshot) -> Iterator[Evidence]:
    """The source of each goal, then of each constraint and value, that this turn set."""
    places = _goal_places(effective)
    owners = [*((places[goal.id], goal) for goal in effective.walk()), ("/effective", effective)]
    places |= {each.id: f"{at}/constraints/{n}" for at, owner in owners for n, each in enumerate(owner.constraints)}
    for object_id, edit in txn.edits.items():
        if edit.source and object_id in places:
            yield Evidence(target=places[object_id], source_refs=[edit.source])
    for each in txn.field_results:
        if each.has_value and each.source_refs and (each.intent_id, each.field) in txn.proposed:
            owner = places[each.intent_id] if each.intent_id else "/turn"
            yield Evidence(target=owner + pointer(each.container, each.field), source_refs=each.source_refs)
