"""The quotes of an accepted turn, each tied to the goal, constraint, value or issue that rests on it.

They come from the recorded result, so the page shows what happened then and not what would happen today.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from ...adapters.trace.records import StepRecord, sources_in
from ...engine.contract.config import Limits
from ...engine.contract.constraints import Constraint
from ...engine.contract.errors import IntentError, Violations
from ...engine.contract.request import Request
from ...engine.contract.result import IntentResult, ObjectTarget
from ...engine.contract.snapshot import Snapshot
from ...engine.contract.sources import SourceRef, pointer
from ...engine.quotes.material import Citation, Material
from ...engine.recognition.reading import read_candidate

Tone = Literal["goal", "constraint", "relation", "value", "decision", "issue"]


class Quote(NamedTuple):
    source: SourceRef
    tone: Tone
    tie: str
    """The name of what rests on it, under which the page finds that."""
    goal: str | None = None
    """The id of the goal that it belongs to."""


def value_tie(goal_id: str | None, field: str) -> str:
    return pointer(goal_id or "", field)


def question_tie(message: str) -> str:
    return f"question {message}"


def change_tie(index: int) -> str:
    """For a change whose target has no id."""
    return f"change {index}"


def quotes_of(request: Request, accepting: StepRecord) -> list[Quote]:
    if (result := accepting.result) is None:
        return []
    if starts := accepting.quote_starts:
        for place, source in sources_in(result):
            if place in starts:
                source.found_at(starts[place])
    values = list(_of_values(request, result))
    quotes = [*_of_changes(result, values), *values, *_of_issues(result)]
    # The candidate may be past the default limits that it is read under here. Then the result's quotes must do.
    with suppress(IntentError):
        quotes += _from_history(request, result, accepting.candidate or "")
    return quotes


def _of_changes(result: IntentResult, values: list[Quote]) -> Iterator[Quote]:
    owners = {each.id: goal.id for goal in result.walk() for each in goal.constraints}
    of_values = {(each.goal, each.source) for each in values}
    for index, change in enumerate(result.turn.changes):
        target = change.target
        tie = target.id if isinstance(target, ObjectTarget) else change_tie(index)
        tone: Tone = "decision"
        if change.operation in ("add", "modify") and change.effect == "applied" and target.kind != "unresolved":
            tone = "goal" if target.kind == "intent" else target.kind
        for source in change.source_refs:
            # A changed goal also lists the quotes of its values, which are shown as theirs.
            if change.operation == "add" or tone != "goal" or (tie, source) not in of_values:
                yield Quote(source, tone, tie, owners.get(tie))


def _of_values(request: Request, result: IntentResult) -> Iterator[Quote]:
    places = {goal.id: place for place, goal in request.baseline.walk_with_pointers()} if request.baseline else {}
    for report in result.field_results:
        place = places.get(report.intent_id or "", "")
        home = place + pointer(report.container, report.field)
        for source in report.source_refs or ():
            # The field's own earlier value or draft is no passage that anyone quoted.
            is_own = source.pointer == home or (source.pointer.startswith(f"{place}/drafts/") and not source.quote)
            if not (source.root == "baseline" and is_own):
                yield Quote(source, "value", value_tie(report.intent_id, report.field), report.intent_id)


def _of_issues(result: IntentResult) -> Iterator[Quote]:
    for issue in result.issues:
        if issue.category != "data":
            for each in (issue, *(issue.candidates or ())):
                yield from (Quote(source, "issue", issue.id, issue.intent_id) for source in each.source_refs or ())


def _from_history(request: Request, result: IntentResult, text: str) -> Iterator[Quote]:
    """What a goal's entry or a constraint quotes from the context or the baseline. A result lists no such source."""
    if not (request.context or request.baseline):
        return
    candidate = read_candidate(text, Limits())
    material = Material(request, answering=candidate.kind in ("answer", "confirmation"))

    def cited(quote: str | None) -> Citation | None:
        citation = material.cite(quote, "", Violations()) if quote else None
        return citation if citation and not citation.in_input else None

    for entry in candidate.goals:
        if entry.id and (citation := cited(entry.quote)):
            yield Quote(citation.ref, "goal", entry.id)
    old = {each.id: each for each in _constraints(request.baseline)} if request.baseline else {}
    edited = [each for each in _constraints(result.effective) if old.get(each.id) != each]
    for entry in (each for owner in (candidate, *candidate.goals) for each in owner.constraints):
        if citation := cited(entry.quote):
            for constraint in edited:
                if (constraint.kind, constraint.text) == (entry.kind, entry.text or citation.words):
                    yield Quote(citation.ref, "constraint", constraint.id)


def _constraints(state: Snapshot) -> Iterator[Constraint]:
    return (each for owner in (state, *state.walk()) for each in owner.constraints)
