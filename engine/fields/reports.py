"""Writes the report on each field, and the issue that goes with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import JsonValue

from ..contract.drafts import FieldIssueCode
from ..contract.ids import NewId
from ..contract.pointers import pointer
from ..contract.proposal import Proposal
from ..contract.result import Container, FieldResult, FieldStatus, Issue, Option, Question
from ..contract.sources import SourceRef
from ..schema.validator import Breach
from .judge import Objection
from .wording import Wording, plain

_OBJECTIONS: dict[str, tuple[FieldStatus, FieldIssueCode]] = {
    "list": ("invalid", "FIELD_CARDINALITY_MISMATCH"),
    "illegal": ("invalid", "FIELD_VALUE_INVALID"),
    "unsupported": ("unknown", "FIELD_VALIDATION_UNDETERMINED"),
    "dependent": ("unknown", "FIELD_DEPENDENCY_MISSING"),
    "undetermined": ("unknown", "FIELD_VALIDATION_UNDETERMINED"),
}
_STATES: dict[str, FieldIssueCode] = {"unknown": "FIELD_APPLICABILITY_UNKNOWN", "invalid": "FIELD_VALUE_INVALID"}


@dataclass(frozen=True, slots=True)
class Stored:
    value: JsonValue
    source: SourceRef
    """Its place in the baseline, or in the context's `previousFacts`."""


class Reports:
    """The reports and issues of one container, in the order written."""

    def __init__(self, container: Container, goal_id: str | None, wording: Wording, new_id: NewId) -> None:
        self._container: Container = container
        self._goal_id = goal_id
        self._wording = wording
        self._new_id = new_id
        self.reports: list[FieldResult] = []
        self.issues: list[Issue] = []

    def held(self, field: str, value: JsonValue, sources: Sequence[SourceRef]) -> None:
        if value is None:
            self._report(field, "explicit_null", self._wording.say("explicit_null", field=field), sources)
        else:
            self._report(field, "present", None, sources)

    def not_provided(self, field: str, *, required: bool) -> None:
        explanation = self._wording.say("not_provided required" if required else "not_provided", field=field)
        report = self._report(field, "not_provided", explanation, ())
        if required:
            self._raise(report, "FIELD_REQUIRED_MISSING", self._wording.ask_for(field))

    def stated(self, proposal: Proposal, status: FieldStatus, *, required: bool) -> None:
        """The candidate gave a state in place of a value."""
        field = proposal.field
        explanation = self._wording.say(f"{status} required" if required else status, field=field)
        if proposal.note:
            explanation = self._wording.say("note", text=explanation, note=proposal.note)
        report = self._report(field, status, explanation, proposal.sources, raw_text=proposal.raw_text)
        if code := "FIELD_REQUIRED_MISSING" if required else _STATES.get(status):
            self._raise(report, code, self._wording.ask_for(field))

    def refused(self, proposal: Proposal, objection: Objection) -> None:
        field, value = proposal.field, proposal.value
        status, code = _OBJECTIONS[objection.kind]
        explanation = self._wording.explain(field, value, objection)
        path = _bad_part(field, objection) if status == "invalid" else None
        report = self._report(field, status, explanation, proposal.sources, raw_text=proposal.raw_text, path=path)
        offer = None
        if objection.kind == "unsupported":
            offer = Option(id=self._new_id("o"), description=plain(value), source_refs=list(proposal.sources))
        self._raise(report, code, self._wording.ask_about(field, value, objection), offer)

    def invalidated(self, field: str, stored: Stored, objection: Objection | None) -> None:
        """With no objection, the value gave way to what was said of its field while that was not selected."""
        say = self._wording.say
        why = self._wording.explain(field, stored.value, objection) if objection else say("superseded")
        explanation = say("invalidated", field=field, why=why)
        report = self._report(field, "invalidated", explanation, [stored.source], trigger="invalidation")
        self._raise(report, "FIELD_INVALIDATED", self._wording.ask_anew(field, stored.value))

    def removed_unselected(self, proposal: Proposal) -> None:
        explanation = self._wording.say("removed", field=proposal.field)
        sources, raw_text = proposal.sources, proposal.raw_text
        self._report(proposal.field, "removed", explanation, sources, raw_text=raw_text, trigger="invalidation")

    def _report(
        self,
        field: str,
        status: FieldStatus,
        explanation: str | None,
        sources: Sequence[SourceRef],
        *,
        raw_text: str | None = None,
        path: str | None = None,
        trigger: Literal["selection", "invalidation"] = "selection",
    ) -> FieldResult:
        report = FieldResult(
            container=self._container,
            intent_id=self._goal_id,
            field=field,
            path=path or pointer(field),
            trigger=trigger,
            status=status,
            explanation=explanation,
            raw_text=raw_text,
            source_refs=list(sources) or None,
        )
        self.reports.append(report)
        return report

    def _raise(self, report: FieldResult, code: FieldIssueCode, question: str, offer: Option | None = None) -> None:
        issue = Issue(
            id=self._new_id("x"),
            code=code,
            category="data",
            message=report.explanation or question,
            intent_id=self._goal_id,
            container=self._container,
            field=report.field,
            path=report.path,
            source_refs=report.source_refs,
            candidates=[offer] if offer else None,
            questions=[Question(question=question, option_ids=[offer.id] if offer else None)],
        )
        self.issues.append(issue)


def _bad_part(field: str, objection: Objection) -> str:
    breaches = (ground.broken for ground in objection.grounds if isinstance(ground.broken, Breach))
    return pointer(field, *next((breach.steps for breach in breaches), ()))
