"""Writes the report on each field, with the issue and the draft that go with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import JsonValue

from ..contract.candidate import Proposal
from ..contract.drafts import Draft, DraftStatus, FieldIssueCode
from ..contract.ids import NewId
from ..contract.plain import json_size
from ..contract.result import Container, FieldResult, FieldStatus, Issue, Option, Question
from ..contract.sources import SourceRef, pointer
from .asking import Asking
from .judge import Objection
from .wording import Wording, plain

_OBJECTIONS: dict[str, tuple[DraftStatus, FieldIssueCode]] = {
    "list": ("invalid", "FIELD_CARDINALITY_MISMATCH"),
    "illegal": ("invalid", "FIELD_VALUE_INVALID"),
    "incomplete": ("unknown", "FIELD_REQUIRED_MISSING"),
    "unsupported": ("unknown", "FIELD_VALIDATION_UNDETERMINED"),
    "dependent": ("unknown", "FIELD_DEPENDENCY_MISSING"),
    "undetermined": ("unknown", "FIELD_VALIDATION_UNDETERMINED"),
}
_MOST_OPTIONS = 8
_MAX_PROPOSED_BYTES = 128 * 1024

Trigger = Literal["selection", "invalidation"]


@dataclass(frozen=True, slots=True)
class Holder:
    """One container of values, as the turn finds it."""

    container: Container
    goal_id: str | None
    stored: Mapping[str, JsonValue]
    drafts: Mapping[str, Draft]
    place: str = ""
    """Where its goal is in the baseline."""

    def source_of(self, field: str) -> SourceRef:
        """Where the request holds a field's earlier value, or its draft."""
        if self.container == "facts":
            return SourceRef(root="context", pointer=pointer("previousFacts", field))
        steps = (self.container, field) if field in self.stored else ("drafts", list(self.drafts).index(field))
        return SourceRef(root="baseline", pointer=self.place + pointer(*steps))


class Reports:
    """The reports, issues and drafts of one container, in the order written."""

    def __init__(self, holder: Holder, wording: Wording, asking: Asking, new_id: NewId) -> None:
        self._holder = holder
        self._wording = wording
        self._asking = asking
        self._new_id = new_id
        self.reports: list[FieldResult] = []
        self.issues: list[Issue] = []
        self.drafts: list[Draft] = []

    def held(self, field: str, value: JsonValue, sources: Sequence[SourceRef] = ()) -> None:
        if not sources and (field in self._holder.stored or field in self._holder.drafts):
            sources = [self._holder.source_of(field)]
        if value is None:
            self._report(field, "explicit_null", self._wording.say("explicit_null", field=field), sources)
        else:
            self._report(field, "present", None, sources)

    def not_provided(self, field: str, *, required: bool) -> None:
        explanation = self._wording.say("not_provided required" if required else "not_provided", field=field)
        report = self._report(field, "not_provided", explanation, ())
        if required:
            self._raise(report, self._new_id("x"), "FIELD_REQUIRED_MISSING", self._asking.ask_for(field))

    def emptied(self, proposal: Proposal, *, required: bool, trigger: Trigger = "selection") -> None:
        """The user removed the value, or the field does not apply. Either settles it."""
        field, status = proposal.field, "removed" if proposal.state == "removed" else "not_applicable"
        explanation = self._noted(f"{status} required" if required else status, proposal)
        report = self._report(field, status, explanation, proposal.sources, proposal.raw_text, trigger=trigger)
        if required:
            self._raise(report, self._new_id("x"), "FIELD_REQUIRED_MISSING", self._asking.ask_for(field))

    def unsure(self, proposal: Proposal) -> None:
        """The user spoke of the field without settling it. What an earlier draft proposed is kept."""
        field, old = proposal.field, self._holder.drafts.get(proposal.field)
        kept = old.model_dump(include={"proposed", "unconfirmed", "options"}) if old else {}
        explanation, question = self._noted("unknown", proposal), self._asking.ask_for(field)
        self._open(
            self._draft(field, "unknown", "FIELD_APPLICABILITY_UNKNOWN", explanation, question, **kept), proposal
        )

    def against_description(self, proposal: Proposal) -> None:
        field, old = proposal.field, self._holder.drafts.get(proposal.field)
        is_partial = old is not None and old.code == "FIELD_REQUIRED_MISSING"
        kept = old.model_dump(include={"proposed"}) if old and is_partial else {}
        explanation, question = self._noted("invalid", proposal), self._asking.ask_again(field)
        self._open(self._draft(field, "invalid", "FIELD_VALUE_INVALID", explanation, question, **kept), proposal)

    def refused(self, proposal: Proposal, objection: Objection) -> None:
        self._open(self._objected(proposal, objection), proposal)

    def wanted(self, field: str, objection: Objection) -> None:
        """A class objects to the whole, and this field, which has no value, is the one to ask for."""
        explanation = self._wording.say("wanted", field=field, message=objection.breach(None).operand)
        question = self._asking.ask_about(field, None, objection)
        self._open(self._draft(field, "invalid", "FIELD_REQUIRED_MISSING", explanation, question))

    def invalidated(self, field: str, value: JsonValue, objection: Objection) -> None:
        why = self._wording.explain(field, value, objection)
        explanation = self._wording.say("invalidated", field=field, why=why)
        question = self._asking.ask_anew(field, value, objection)
        self._invalidate(self._draft(field, "invalidated", "FIELD_INVALIDATED", explanation, question))

    def superseded(self, proposal: Proposal, objection: Objection | None) -> None:
        """A field that is not selected was spoken of anew. Its old value is in doubt, and the new one is offered."""
        field, say = proposal.field, self._wording.say
        explanation = say("invalidated", field=field, why=say("superseded"))
        if proposal.state:
            draft = self._draft(field, "unknown", "FIELD_APPLICABILITY_UNKNOWN", "", self._asking.ask_for(field))
        else:
            offer = Proposal(field, value=proposal.value, unconfirmed=proposal.unconfirmed or ("",))
            draft = self._objected(offer, objection or Objection("unsupported"))
        self._invalidate(draft.model_copy(update={"explanation": explanation}))

    def still_open(self, draft: Draft) -> None:
        self._open(draft)

    def _objected(self, proposal: Proposal, objection: Objection) -> Draft:
        field, value = proposal.field, proposal.value
        explanation = self._wording.explain(field, value, objection)
        if proposal.lacks_reference_time:
            explanation = self._wording.say("no reference time", text=explanation)
        offers = [value] if objection.kind == "unsupported" else []
        if objection.kind == "list" and isinstance(value, list) and 1 < len(value) <= _MOST_OPTIONS:
            offers = [] if proposal.unconfirmed else value
        status, code = _OBJECTIONS[objection.kind]
        bad_part = objection.breach(value).steps if status == "invalid" else ()
        path = pointer(field, *bad_part) if bad_part else None
        if json_size(value) > _MAX_PROPOSED_BYTES:
            # It would fill the state, and so cost the whole turn. The value before is still kept.
            code = code if status == "invalid" else "FIELD_VALIDATION_UNDETERMINED"
            return self._draft(field, status, code, explanation, self._asking.ask_again(field), path=path)
        return self._draft(
            field,
            status,
            code,
            explanation,
            self._asking.ask_about(field, value, objection, proposal.unconfirmed),
            options=[] if field in self._asking.schema.secret else [plain(each) for each in offers],
            proposed=value,
            unconfirmed=list(proposal.unconfirmed),
            path=path,
        )

    def _draft(
        self, field: str, status: DraftStatus, code: FieldIssueCode, explanation: str, question: str, **keys: object
    ) -> Draft:
        """A draft that keeps the id and the value before of the one that it replaces."""
        old = self._holder.drafts.get(field)
        if field in self._holder.stored:
            keys["before"] = self._holder.stored[field]
        elif old and old.has_before:
            keys["before"] = old.before
        words = {"field": field, "status": status, "code": code, "explanation": explanation, "question": question}
        return Draft.model_validate({"id": old.id if old else self._new_id("x"), **words, **keys})

    def _open(self, draft: Draft, proposal: Proposal | None = None) -> None:
        sources, raw_text = (proposal.sources, proposal.raw_text) if proposal else ((), None)
        trigger = "invalidation" if draft.status == "invalidated" else "selection"
        report = self._report(draft.field, draft.status, draft.explanation, sources, raw_text, draft.path, trigger)
        self._raise(report, draft.id, draft.code, draft.question, draft.options)
        self.drafts.append(draft)

    def _invalidate(self, draft: Draft) -> None:
        sources = [self._holder.source_of(draft.field)]
        report = self._report(draft.field, "invalidated", draft.explanation, sources, trigger="invalidation")
        self._raise(report, draft.id, "FIELD_INVALIDATED", draft.question, draft.options)
        self.drafts.append(draft)

    def _noted(self, phrase: str, proposal: Proposal) -> str:
        explanation = self._wording.say(phrase, field=proposal.field)
        is_shown = proposal.note and proposal.field not in self._asking.schema.secret
        return self._wording.say("note", text=explanation, note=proposal.note or "") if is_shown else explanation

    def _report(
        self,
        field: str,
        status: FieldStatus,
        explanation: str | None,
        sources: Sequence[SourceRef],
        raw_text: str | None = None,
        path: str | None = None,
        trigger: Trigger = "selection",
    ) -> FieldResult:
        report = FieldResult(
            container=self._holder.container,
            intent_id=self._holder.goal_id,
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

    def _raise(
        self, report: FieldResult, issue_id: str, code: FieldIssueCode, question: str, offers: Sequence[str] = ()
    ) -> None:
        options = [
            Option(id=self._new_id("o"), description=each, source_refs=report.source_refs or []) for each in offers
        ]
        issue = Issue(
            id=issue_id,
            code=code,
            category="data",
            message=report.explanation or question,
            intent_id=self._holder.goal_id,
            container=self._holder.container,
            field=report.field,
            path=report.path,
            source_refs=report.source_refs,
            candidates=options or None,
            questions=[Question(question=question, option_ids=[each.id for each in options] or None)],
        )
        self.issues.append(issue)
