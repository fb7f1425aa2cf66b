"""Gives each field of one container its status, and the container its new content.

A bad value is a status with an issue, never an exception, so it never costs the rest of the turn. When the candidate
speaks of a field its old value goes, accepted or not: the user has moved on.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..contract.ids import NewId
from ..contract.plain import same_json
from ..contract.proposal import Proposal
from ..contract.result import Container, FieldResult, Issue
from ..contract.wire import JsonObject
from ..schema.business import BusinessSchema
from .check_budget import CheckBudget
from .judge import Judgement
from .reports import Reports, Stored
from .wording import Wording

__all__ = ["FieldCheck", "Stored", "check_fields"]


@dataclass(frozen=True, slots=True)
class FieldCheck:
    values: JsonObject
    """The container's whole new content. For facts, only those that this turn gave."""
    reports: list[FieldResult]
    issues: list[Issue]


def check_fields(
    schema: BusinessSchema,
    *,
    container: Container,
    goal_id: str | None,
    stored: Mapping[str, Stored],
    proposals: Mapping[str, Proposal],
    selected: Sequence[str],
    chinese: bool,
    check_budget: CheckBudget,
    new_id: NewId,
) -> FieldCheck:
    """Raises only `RESOURCE_LIMIT`, when `effort` runs out. Pass the same one to every call of a turn."""
    chosen = set(selected)
    news = {field: each for field, each in proposals.items() if field in chosen or not _repeats(each, stored)}
    declared = {field: each.value for field, each in stored.items() if field in schema.own}
    judgement = Judgement(schema, declared, news, check_budget)
    out = Reports(container, goal_id, Wording(schema, chinese), new_id)
    check = _Check(stored, news, judgement, out, of_goal=container != "facts")
    reported = [field for field in selected if container != "facts" or field in news]
    for field in reported:
        check.selected(field)
    if unreported := declared.keys() - reported:
        for field in filter(unreported.__contains__, schema.fields):
            check.unselected(field)
    return FieldCheck(check.values, out.reports, out.issues)


def _repeats(proposal: Proposal, stored: Mapping[str, Stored]) -> bool:
    old = stored.get(proposal.field)
    return old is not None and proposal.state is None and same_json(old.value, proposal.value)


class _Check:
    def __init__(
        self,
        stored: Mapping[str, Stored],
        proposals: Mapping[str, Proposal],
        judgement: Judgement,
        out: Reports,
        *,
        of_goal: bool,
    ) -> None:
        self._stored = stored
        self._proposals = proposals
        self._judgement = judgement
        self._out = out
        self._of_goal = of_goal
        self.values: JsonObject = {field: each.value for field, each in stored.items()} if of_goal else {}

    def selected(self, field: str) -> None:
        if proposal := self._proposals.get(field):
            self._spoken_of(proposal)
        elif field not in self._stored:
            self._out.not_provided(field, required=self._judgement.requires(field))
        elif field in self._judgement.fallen:
            self._invalidate(field)
        else:
            self._out.held(field, self._stored[field].value, [self._stored[field].source])

    def unselected(self, field: str) -> None:
        """A stored value that gets no report unless it goes."""
        proposal = self._proposals.get(field)
        if proposal and proposal.state == "removed":
            self.values.pop(field, None)
            self._out.removed_unselected(proposal)
        elif field in self._judgement.fallen or (proposal and not self._leaves_list(proposal)):
            self._invalidate(field)

    def _spoken_of(self, proposal: Proposal) -> None:
        field = proposal.field
        if proposal.state:
            self.values.pop(field, None)
            required = proposal.state == "removed" and self._of_goal and self._judgement.requires(field)
            self._out.stated(proposal, proposal.state, required=required)
        elif objection := self._judgement.refused.get(field):
            if self._leaves_list(proposal) and field in self._stored:
                # Said again for a fact, which would otherwise not be carried past a report that is no value.
                self.values[field] = self._stored[field].value
            else:
                self.values.pop(field, None)
            self._out.refused(proposal, objection)
        else:
            self.values[field] = proposal.value
            self._out.held(field, proposal.value, proposal.sources)

    def _leaves_list(self, proposal: Proposal) -> bool:
        """Whether this is an append that was not accepted, to a list that still holds."""
        field = proposal.field
        return proposal.only_appends and field in self._judgement.refused and field not in self._judgement.fallen

    def _invalidate(self, field: str) -> None:
        self.values.pop(field, None)
        self._out.invalidated(field, self._stored[field], self._judgement.fallen.get(field))
