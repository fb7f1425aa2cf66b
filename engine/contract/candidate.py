"""What a model answers: only what changes. The engine derives sources, changes and the new state.

Most keys are optional here, because whether one is needed depends on whether its entry is new.
They stand in the order of the instructions' examples, the required ones first. llama.cpp and its like turn a schema
into a grammar that takes keys in that order only, so a model that copied an example could otherwise not finish it.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from pydantic import Field, JsonValue

from .constraints import ConstraintKind, Forbids
from .result import QuestionCode, SuggestionKind, TurnKind
from .snapshot import RelationKind, Understanding
from .sources import SourceRef
from .wire import Items, WireModel, WireSchema

ValueState = Literal["unknown", "not_applicable", "removed", "invalid", "unchanged"]


class ValueEntry(WireModel):
    field: str
    at: str | None = None
    value: JsonValue = None
    add: JsonValue = None
    times: float | None = None
    from_: str | None = Field(default=None, alias="from")
    state: ValueState | None = None
    quote: str | None = None
    note: str | None = None

    @property
    def gives_value(self) -> bool:
        """Whether `value` was given. A null there is a value, unless another edit stands beside it."""
        alone = self.state is None and self.add is None and self.times is None and self.from_ is None
        return self.value is not None or (alone and "value" in self.model_fields_set)


class ConstraintEntry(WireModel):
    id: str | None = None
    kind: ConstraintKind | None = None
    quote: str | None = None
    text: str | None = None
    phase: bool | None = None
    forbids: Forbids | None = None


class GoalEntry(WireModel):
    id: str | None = None
    quote: str | None = None
    goal: str | None = None
    action: str | None = None
    target: str | None = None
    domain: str | None = None
    parent: str | None = None
    optional: bool | None = None
    outputs: Items[str] | None = None
    understanding: Understanding | None = None
    clear: Items[Literal["action", "target", "domain", "parent"]] = []
    constraints: list[ConstraintEntry] = []
    values: list[ValueEntry] = []


class RelationEntry(WireModel):
    id: str | None = None
    quote: str | None = None
    kind: RelationKind | None = None
    from_: str | None = Field(default=None, alias="from")
    to: str | None = None
    condition: str | None = None


class DecisionEntry(WireModel):
    op: Literal["withdraw", "confirm", "reject", "modify", "resolve"]
    id: str | None = None
    quote: str | None = None
    if_: str | None = Field(default=None, alias="if")


class IssueEntry(WireModel):
    code: QuestionCode
    message: str
    goal: str | None = None
    quote: str | None = None
    question: str | None = None
    options: list[str] = []
    guess: str | None = None


class SuggestionEntry(WireModel):
    kind: SuggestionKind
    text: str


class Candidate(WireModel):
    kind: TurnKind
    normalized: str | None = None
    goals: list[GoalEntry] = []
    constraints: list[ConstraintEntry] = []
    facts: list[ValueEntry] = []
    relations: list[RelationEntry] = []
    decisions: list[DecisionEntry] = []
    issues: list[IssueEntry] = []
    not_rules: list[str] = []
    suggestions: list[SuggestionEntry] = []


@dataclass(frozen=True, slots=True)
class Proposal:
    """What a candidate says of one field of one owner, after its entries have been held against their quotes."""

    field: str
    state: ValueState | None = None
    """What is said of the whole field in place of a value. None when `value` is proposed."""
    value: JsonValue = None
    """The field's whole new value, with any part edits applied."""
    unconfirmed: tuple[str, ...] = ()
    """JSON Pointers to the parts of `value` that no quote supports."""
    only_appends: bool = False
    """Whether it only appends to a fact. A fact has no draft, so its list stays if the proposal is not accepted."""
    this_turn: bool = True
    """False for what rests on earlier words alone."""
    sources: tuple[SourceRef, ...] = ()
    raw_text: str | None = None
    """The quoted words, in the source's own characters."""
    note: str | None = None
    lacks_reference_time: bool = False
    """Whether a date is in doubt only because the request does not say what day it is."""


@cache
def candidate_schema() -> dict[str, Any]:
    """The candidate's JSON Schema: a task's `outputSchema`. Shared, so copy it before changing it."""
    return Candidate.model_json_schema(schema_generator=WireSchema)
