"""A trace as the page shows it. A user's value goes in as JSON text, since a browser would round a long number."""

import json
from collections import defaultdict
from itertools import groupby
from typing import Any

from ...adapters.trace.reading import Recognition, Stories
from ...adapters.trace.records import StepRecord
from ...engine.contract.errors import ErrorBody
from ...engine.contract.plain import json_text
from ...engine.contract.result import IntentResult
from .annotation import annotated_lines
from .highlights import highlighted
from .quotes import quotes_of, value_tie
from .tree import state_tree

View = dict[str, Any]


def listing(stories: Stories) -> View:
    """The sessions in the order of their first recognition, each with a row for each of its recognitions."""
    rows: dict[str | None, list[View]] = defaultdict(list)
    for each in stories.recognitions:
        rows[each.steps[0].session].append(_row(each))
    sessions = [
        {"id": name, "rows": rows[name], "steps": _steps(stories.sessions.get(name or "", []))}
        for name in dict.fromkeys([*rows, *stories.sessions])
    ]
    return {"sessions": sessions, "warnings": stories.warnings}


def _row(recognition: Recognition) -> View:
    first, last = recognition.steps[0], recognition.steps[-1]
    return {
        "number": recognition.number,
        "id": first.id,
        "message": recognition.request.input,
        "instance": recognition.instance.name,
        "language": recognition.instance.settings.get("language"),
        "state": last.target,
        "failure": last.error.code if last.error and last.source != last.target else None,
        "rejections": sum(step.error is not None for step in recognition.attempts),
    }


def recognition_view(recognition: Recognition) -> View:
    request, first = recognition.request, recognition.steps[0]
    accepting = next((step for step in recognition.steps if step.result), None)
    result = accepting and accepting.result
    quotes = quotes_of(request, result, accepting.candidate or "") if accepting and result else []
    options = request.model_dump(mode="json", exclude={"input", "baseline"})
    return {
        "machine": first.machine,
        "line": recognition.line,
        "previous": first.previous,
        "steps": _steps(recognition.steps),
        "options": json.dumps(options, ensure_ascii=False, indent=2) if options else None,
        **highlighted(request, quotes),
        "tree": state_tree(request, result),
        "candidates": [_candidate(step) for step in recognition.attempts],
        "result": result and _result(result),
    }


def _steps(steps: list[StepRecord]) -> list[View]:
    """A run of bare repeats, such as a session's requests, is one step with a count."""
    views: list[View] = []
    judged = 0
    for _, run in groupby(steps, key=lambda step: step.event if step.candidate is None else id(step)):
        step, *repeats = run
        judged += step.candidate is not None
        views.append(
            {
                "event": step.event,
                "source": step.source,
                "target": step.target,
                "time": step.time,
                "count": 1 + len(repeats),
                "candidate": None if step.candidate is None else judged,
                "error": step.error and {"code": step.error.code, "message": _cause(step.error)},
            }
        )
    return views


def _cause(error: ErrorBody) -> str:
    broken = [f"\n{each.rule} {each.path}" for each in error.to_error().violations]
    return "".join(broken) or error.message


def _candidate(step: StepRecord) -> View:
    violations = step.error.to_error().violations if step.error else []
    return {
        "error": step.error and {"code": step.error.code, "message": None if violations else step.error.message},
        "lines": annotated_lines(step.candidate or "", violations),
    }


def _result(result: IntentResult) -> View:
    return {
        "kind": result.turn.kind,
        "status": result.status,
        "fields": _fields(result),
        "issues": [
            {
                "tie": issue.id,
                "code": issue.code,
                "text": " ".join(each.question for each in issue.questions or ()) or issue.message,
                "options": [option.description for option in issue.candidates or ()],
            }
            for issue in result.issues
        ],
    }


def _fields(result: IntentResult) -> list[View]:
    goals = {goal.id: goal for goal in result.walk()}
    views: list[View] = []
    for report in result.field_results:
        goal = goals.get(report.intent_id or "")
        values = goal.inputs | goal.extensions if goal else result.turn.facts
        views.append(
            {
                "tie": value_tie(report.intent_id, report.field),
                "owner": goal.goal if goal else "Facts",
                "field": report.field,
                "status": report.status,
                "value": json_text(values.get(report.field)) if report.has_value else report.raw_text,
                "explanation": report.explanation,
            }
        )
    return views
