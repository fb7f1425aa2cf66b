"""What a turn came to: why each goal is or is not ready, what became of each "don't", and the reports and issues."""

from collections.abc import Iterator
from typing import Any

from ...adapters.trace.reading import Recognition
from ...engine.contract.config import read_config
from ...engine.contract.errors import IntentError
from ...engine.contract.plain import json_text
from ...engine.contract.request import Request
from ...engine.contract.result import AgendaEntry, IntentResult
from ...engine.contract.sources import pointer_steps
from ...engine.recognition.noticing import accounts
from ...engine.recognition.reading import read_candidate
from ...engine.rules.clauses import forbidding_clauses
from .marks import retired_by_tie
from .quotes import value_tie
from .tree import Nodes, goal_labels

View = dict[str, Any]


def outcome_view(request: Request, result: IntentResult, nodes: Nodes) -> View:
    labels = goal_labels(result.effective)
    return {
        "kind": result.turn.kind,
        "status": result.status,
        "agenda": [
            {
                "goal": labels.get(entry.intent_id, entry.intent_id),
                "state": entry.state,
                "reasons": list(_reasons(entry, result, nodes, labels)),
            }
            for entry in result.agenda
        ],
        "unread": [{"id": each.id, "text": each.text} for each in result.unread],
        "retired": [
            {"kind": each.kind, "text": each.text}
            for tie, each in retired_by_tie(request, result).items()
            if tie not in nodes
        ],
        "fields": list(_fields(result, nodes, labels)),
        "issues": [
            {
                "tie": issue.id,
                "code": issue.code,
                "owner": labels.get(issue.intent_id or ""),
                "text": " ".join(each.question for each in issue.questions or ()) or issue.message,
                "options": [option.description for option in issue.candidates or ()],
            }
            for issue in result.issues
        ],
    }


def _reasons(entry: AgendaEntry, result: IntentResult, nodes: Nodes, labels: dict[str, str]) -> Iterator[View]:
    unread = {each.id: each.text for each in result.unread}
    for question in (each for each in entry.questions if each.id not in unread):
        draft = nodes.get(value_tie(entry.intent_id, question.field or ""), {})
        is_draft = draft.get("kind") == "draft" and not draft.get("gone")
        yield {
            "label": "draft" if is_draft else "missing" if question.field else "question",
            "name": question.field,
            "text": question.question,
            "notes": draft["notes"] if is_draft else [],
            "options": question.options,
        }
    for awaited in dict.fromkeys([*entry.waits_for, *unread]):
        if awaited in labels:
            yield {"label": "earlier goal", "text": labels[awaited]}
        elif node := nodes.get(awaited):
            label = "not yet" if node["kind"] == "prohibition" else node["kind"]
            yield {"label": label, "text": node["text"], "since": node.get("since")}
        else:
            yield {"label": "unread message", "text": unread.get(awaited, awaited)}


def _fields(result: IntentResult, nodes: Nodes, labels: dict[str, str]) -> Iterator[View]:
    goals = {goal.id: goal for goal in result.walk()}
    for report in result.field_results:
        goal, tie = goals.get(report.intent_id or ""), value_tie(report.intent_id, report.field)
        values = goal.inputs | goal.extensions if goal else result.turn.facts
        said = None if report.status == "invalidated" else report.raw_text
        yield {
            "tie": tie,
            "owner": labels[goal.id] if goal else "Facts",
            "ownerId": report.intent_id,
            "name": report.field,
            "status": report.status,
            "text": json_text(values.get(report.field)) if report.has_value else said,
            "valid": nodes.get(tie, {}).get("valid"),
            "notes": [report.explanation],
        }


def clause_views(recognition: Recognition) -> list[View]:
    """Each forbidding clause, as today's engine finds it, with the last candidate's entry that accounts for it."""
    message = recognition.request.input
    if not (clauses := forbidding_clauses(message)):
        return []
    text = recognition.attempts[-1].step.candidate if recognition.attempts else None
    try:
        candidate = read_candidate(text or "", read_config(recognition.instance.settings).limits)
        found = accounts(message, candidate)
    except IntentError:
        return [{"text": each.text, "status": "unread"} for each in clauses]
    # A candidate that was not accepted has accounted for nothing, whatever it held.
    document, applied = candidate.to_dict(), recognition.accepting is not None
    views: list[View] = []
    for clause, path in found:
        status = "unread" if not (path and applied) else "not_a_rule" if "notRules" in path else "accounted_for"
        views.append(
            {"text": clause.text, "status": status, "accounts": [_account(document, path), path] if path else []}
        )
    return views


def _account(candidate: dict[str, Any], path: str) -> str:
    """The kind of entry that a quote belongs to, and the quote."""
    steps = pointer_steps(path)
    parts: list[Any] = [candidate]
    for step in steps:
        parts.append(parts[-1][int(step) if step.isdecimal() else step])
    entry: dict[str, Any] = parts[-2] if steps[-1] == "quote" else {"kind": steps[0]}
    kind = entry.get("kind") or entry.get("op") or entry.get("field") or entry.get("code") or "constraint"
    return f"{kind}: {parts[-1]}"
