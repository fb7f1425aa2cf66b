"""Gives each field of one container its status, and the container its new values and drafts.

A bad value is a status with an issue, never an exception, so it never costs the rest of the turn. A field has either
a value or a draft: once it is in doubt its old value moves into the draft, where it is neither lost nor acted on.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from ..contract.budgets import CheckBudget
from ..contract.candidate import Proposal
from ..contract.drafts import Draft
from ..contract.plain import same_json
from ..contract.result import FieldResult, Issue
from ..contract.wire import JsonObject
from ..schema.business import BusinessSchema
from .judge import Judgement
from .reports import Holder, Reports


@dataclass(frozen=True, slots=True)
class FieldCheck:
    values: JsonObject
    """The container's whole new content. For facts, only those that this turn gave."""
    drafts: list[Draft]
    reports: list[FieldResult]
    issues: list[Issue]


def check_fields(
    schema: BusinessSchema,
    holder: Holder,
    proposals: Mapping[str, Proposal],
    selected: Sequence[str],
    out: Reports,
    check_budget: CheckBudget,
    *,
    has_new_schema: bool = False,
) -> FieldCheck:
    """Raises `RESOURCE_LIMIT` when `check_budget` runs out. Pass the same one to every call of a turn."""
    of_goal = holder.container != "facts"
    drafts = {field: each for field, each in holder.drafts.items() if field in schema.own and not _is_wanted(each)}
    retried = {
        field: proposal
        for field, draft in drafts.items()
        if field not in proposals and (has_new_schema or _may_be_settled_by(proposals, field, schema))
        if (proposal := _waiting_value(draft))
    }
    declared = {field: value for field, value in holder.stored.items() if field in schema.own}
    stays_open = any(field not in proposals and field not in retried for field in drafts)
    judged = {**retried, **proposals}
    judgement = Judgement(schema, declared, judged, check_budget, may_be_complete=of_goal and not stays_open)
    check = _Check(holder, drafts, proposals, retried, judgement, out)
    reported = dict.fromkeys(field for field in selected if of_goal or field in proposals)
    for field in reported:
        check.selected(field)
    # A field with a draft counts as selected, or its answer could never be stored.
    asked = holder.drafts.keys() | judgement.wanted.keys()
    if others := (declared.keys() | asked) - reported.keys():
        for field in filter(others.__contains__, schema.fields):
            (check.selected if field in asked else check.unselected)(field)
    undeclared = [draft for field, draft in holder.drafts.items() if field not in schema.own]
    return FieldCheck(check.values, out.drafts + undeclared, out.reports, out.issues)


def _restates(proposal: Proposal, stored: JsonValue) -> bool:
    return proposal.state is None and same_json(proposal.value, stored)


def _is_wanted(draft: Draft) -> bool:
    """Such a draft holds only a class's objection to the whole, so each check works it out afresh."""
    return draft.code == "FIELD_REQUIRED_MISSING" and not draft.has_proposed and not draft.has_before


def _may_be_settled_by(proposals: Mapping[str, Proposal], field: str, schema: BusinessSchema) -> bool:
    if schema.model:
        return bool(proposals)
    return field in schema.links and not schema.links.keys().isdisjoint(proposals)


def _waiting_value(draft: Draft) -> Proposal | None:
    """What the user gave and the schema held up. It is judged again, but never pushes out a stored value."""
    if draft.code == "FIELD_INVALIDATED":
        return Proposal(draft.field, value=draft.before, this_turn=False)
    if draft.has_proposed and draft.code != "FIELD_APPLICABILITY_UNKNOWN":
        return Proposal(draft.field, value=draft.proposed, unconfirmed=tuple(draft.unconfirmed), this_turn=False)
    return None


class _Check:
    def __init__(
        self,
        holder: Holder,
        drafts: Mapping[str, Draft],
        proposals: Mapping[str, Proposal],
        retried: Mapping[str, Proposal],
        judgement: Judgement,
        out: Reports,
    ) -> None:
        self._holder = holder
        self._stored = holder.stored
        self._drafts = drafts
        self._proposals = proposals
        self._retried = retried
        self._judgement = judgement
        self._out = out
        self._of_goal = holder.container != "facts"
        self.values: JsonObject = dict(self._stored) if self._of_goal else {}

    def selected(self, field: str) -> None:
        if objection := self._judgement.wanted.get(field):
            self.values.pop(field, None)
            self._out.wanted(field, objection)
        elif proposal := self._proposals.get(field):
            self._spoken_of(proposal)
        elif draft := self._drafts.get(field):
            self._drafted(draft)
        elif field not in self._stored:
            self._out.not_provided(field, required=self._judgement.requires(field))
        elif objection := self._judgement.fallen.get(field):
            self.values.pop(field, None)
            self._out.invalidated(field, self._stored[field], objection)
        else:
            self._out.held(field, self._stored[field])

    def unselected(self, field: str) -> None:
        """A stored value that gets no report unless it goes."""
        stored, proposal = self._stored[field], self._proposals.get(field)
        if proposal and proposal.state in ("removed", "not_applicable"):
            self._out.emptied(proposal, required=False, trigger="invalidation")
        elif objection := self._judgement.fallen.get(field):
            self._out.invalidated(field, stored, objection)
        elif proposal and not self._leaves_list(proposal) and not _restates(proposal, stored):
            self._out.superseded(proposal, self._judgement.refused.get(field))
        else:
            return
        self.values.pop(field, None)

    def _spoken_of(self, proposal: Proposal) -> None:
        field = proposal.field
        objection = self._judgement.refused.get(field)
        if not proposal.state and not objection:
            self.values[field] = proposal.value
            self._out.held(field, proposal.value, proposal.sources)
            return
        self.values.pop(field, None)
        if objection:
            if self._leaves_list(proposal) and field in self._stored:
                # Only the facts of this turn are carried past a report, so the list is given again.
                self.values[field] = self._stored[field]
            self._out.refused(proposal, objection)
        elif proposal.state == "unknown":
            self._out.unsure(proposal)
        elif proposal.state == "invalid":
            self._out.against_description(proposal)
        elif proposal.state == "unchanged":
            self._out.not_provided(field, required=self._judgement.requires(field))
        else:
            required = proposal.state == "removed" and self._of_goal and self._judgement.requires(field)
            self._out.emptied(proposal, required=required)

    def _drafted(self, draft: Draft) -> None:
        """A draft that the candidate does not speak of."""
        field = draft.field
        retried, objection = self._retried.get(field), self._judgement.refused.get(field)
        if retried is None or (objection and objection.kind == "unsupported" and draft.options):
            self._out.still_open(draft)
        elif objection is None:
            self._spoken_of(retried)
        elif draft.code == "FIELD_INVALIDATED":
            self._out.invalidated(field, draft.before, objection)
        else:
            self._out.refused(retried, objection)

    def _leaves_list(self, proposal: Proposal) -> bool:
        """Whether this is an append that was not accepted, to a list that still holds."""
        field = proposal.field
        return proposal.only_appends and field in self._judgement.refused and field not in self._judgement.fallen
