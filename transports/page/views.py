"""A trace as the page shows it. A user's value goes in as JSON text, since a browser would round a long number."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from ...adapters.trace.reading import Recognition, Stories
from ...adapters.trace.records import StepRecord
from ...engine.contract.errors import ErrorBody
from ...engine.contract.plain import strings_and_numbers
from .annotation import annotated
from .highlights import highlighted
from .marks import marked_nodes
from .outcome import clause_views, outcome_view
from .quotes import quotes_of
from .threads import Thread, Threads
from .tree import Nodes, nested, state_nodes

View = dict[str, Any]

_MAX_ROW_TEXT = 120


@dataclass(slots=True)
class TraceViews:
    """`groups` is the list, which the page reads at once. It decodes an item of the others only when it needs it."""

    groups: list[View] = field(default_factory=list[View])
    group_details: list[View] = field(default_factory=list[View])
    recognitions: list[View] = field(default_factory=list[View])
    terms: list[str] = field(default_factory=list[str])
    """What a search can find each recognition by."""


def trace_views(stories: Stories) -> TraceViews:
    views, threads = TraceViews(), Threads()
    threaded: list[tuple[Recognition, Thread]] = []
    for recognition in stories.recognitions:
        request, accepting = recognition.request, recognition.accepting
        result = accepting and accepting.result
        before = state_nodes(request.baseline, request.previous_facts)
        nodes = marked_nodes(before, request, result) if result else before
        quotes = quotes_of(request, accepting) if accepting else []
        thread, previous = threads.add(recognition, nodes, quotes)
        threaded.append((recognition, thread))
        views.terms.append("\n".join(dict.fromkeys(filter(None, _terms(recognition, nodes)))))
        views.recognitions.append(
            {
                **_request_view(recognition),
                **highlighted(request, quotes),
                "previous": previous,
                "clauses": clause_views(recognition),
                "before": nested(before),
                "tree": result and nested(nodes),
                "result": result and outcome_view(request, result, nodes),
            }
        )
    _add_groups(views, stories, threaded)
    return views


def _add_groups(views: TraceViews, stories: Stories, threaded: list[tuple[Recognition, Thread]]) -> None:
    """A thread stays together under the session of its first turn, also where each turn had a session of its own."""
    rows: dict[str, list[View]] = defaultdict(list)
    lives: dict[str, list[View]] = defaultdict(list)
    latest: dict[str, int] = defaultdict(int)
    messages: dict[str, list[View]] = defaultdict(list)
    for recognition, thread in threaded:
        name = thread.first.steps[0].session or (f"from-{thread.first.number}" if thread.length > 1 else "none")
        rows[name].append(_row(recognition))
        if recognition is thread.first:
            lives[name] += thread.lives.views()
            latest[name] = max(latest[name], thread.lives.latest or 0)
    for steps in stories.messages:
        if any(step.event not in ("receive", "apply") for step in steps):
            text = next((step.request.input for step in steps if step.request), None)
            messages[steps[0].session or "none"].append({"id": steps[0].id, "text": text, "steps": _steps(steps)})
    for name in dict.fromkeys([*rows, *messages, *stories.sessions]):
        views.groups.append({"id": name, "rows": rows[name]})
        steps = _steps(stories.sessions.get(name, []))
        views.group_details.append(
            {"steps": steps, "lives": lives[name], "latest": latest[name], "messages": messages[name]}
        )


def _row(recognition: Recognition) -> View:
    last, result = recognition.steps[-1], recognition.accepting and recognition.accepting.result
    return {
        "number": recognition.number,
        "message": recognition.request.input[:_MAX_ROW_TEXT],
        "language": recognition.instance.settings.get("language"),
        "state": last.target,
        "failure": last.error.code if last.error and last.source != last.target else None,
        "rejections": sum(each.step.error is not None for each in recognition.attempts),
        "notReady": sum(entry.state != "ready" for entry in result.agenda) if result else 0,
    }


def _terms(recognition: Recognition, nodes: Nodes) -> Iterator[str | None]:
    yield from (recognition.request.input, recognition.instance.name)
    for step in recognition.steps:
        yield from (step.id, step.session, step.event, step.target, step.error and step.error.code)
        if step.error:
            yield from (violation.rule for violation in step.error.to_error().violations)
        if result := step.result:
            yield from (issue.code for issue in result.issues)
            yield from (entry.state for entry in result.agenda)
            yield from (each.text for each in result.unread)
            # The nodes have values as JSON text, in which a quotation mark or a backslash is escaped.
            yield from (str(part) for goal in result.walk() for part in strings_and_numbers(goal.inputs))
    for tie, node in nodes.items():
        yield from (node.get(key) for key in ("name", "text", "was", "valid", "mark"))
        yield from node.get("tags", ())
        yield None if "name" in node else tie


def _request_view(recognition: Recognition) -> View:
    first = recognition.steps[0]
    options = recognition.request.model_dump(mode="json", exclude={"input", "baseline"})
    return {
        "machine": first.machine,
        "id": first.id,
        "instance": recognition.instance.name,
        "session": first.session,
        "place": recognition.place,
        "redacted": any(step.redacted for step in recognition.steps),
        "steps": _steps(recognition.steps),
        "options": json.dumps(options, ensure_ascii=False, indent=2) if options else None,
        "candidates": [_candidate(each.step) for each in recognition.attempts],
    }


def _steps(steps: list[StepRecord]) -> list[View]:
    """A run of bare repeats, such as a session's requests, is one step with a count."""
    views: list[View] = []
    judged, is_shared = 0, len({step.run for step in steps}) > 1
    for _, run in groupby(steps, key=lambda step: step.event if step.candidate is None else id(step)):
        step, *repeats = run
        judged += step.candidate is not None
        views.append(
            {
                "event": step.event,
                "source": step.source,
                "target": step.target,
                "time": step.time,
                "run": step.run if is_shared else None,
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
        "violations": [each.to_dict() for each in violations],
        "pieces": annotated(step.candidate or "", violations),
    }
