"""What a recognition returns: the new state, what this turn did to it, and what is still in doubt."""

from collections.abc import Iterator
from functools import cache
from typing import Any, Literal

from pydantic import JsonValue, SerializerFunctionWrapHandler, model_serializer

from .constraints import Constraint
from .snapshot import Goal, SchemaVersion, Snapshot
from .sources import SourceRef
from .wire import Extra, JsonObject, Omittable, WireModel, WireSchema

TurnKind = Literal[
    "request", "amendment", "confirmation", "rejection", "withdrawal", "answer", "statement", "mixed", "unclear"
]
ObjectKind = Literal["intent", "constraint", "relation"]
Operation = Literal["add", "modify", "withdraw", "confirm", "reject"]
Effect = Literal["applied", "conditional", "unresolved"]
Container = Literal["inputs", "facts", "extensions"]
FieldStatus = Literal[
    "present", "explicit_null", "not_provided", "unknown", "not_applicable", "invalid", "invalidated", "removed"
]
QuestionCode = Literal[
    "AMBIGUOUS_REFERENCE",
    "UNCONFIRMED_INFERENCE",
    "INTENT_INFORMATION_MISSING",
    "CONTEXT_INCOMPLETE",
    "CONSTRAINT_CONFLICT",
    "RELATION_CONFLICT",
    "CONTEXT_CONFLICT",
]
FieldIssueCode = Literal[
    "FIELD_REQUIRED_MISSING",
    "FIELD_VALUE_INVALID",
    "FIELD_CARDINALITY_MISMATCH",
    "FIELD_APPLICABILITY_UNKNOWN",
    "FIELD_DEPENDENCY_MISSING",
    "FIELD_VALIDATION_UNDETERMINED",
    "FIELD_INVALIDATED",
]
IssueCategory = Literal["ambiguity", "missing", "conflict", "data", "context"]
SuggestionKind = Literal["clarification", "semantic_improvement", "conflict_warning"]


class ObjectTarget(WireModel):
    kind: ObjectKind
    id: str


class UnresolvedTarget(WireModel):
    kind: Literal["unresolved"]
    description: str


class Delta(WireModel):
    """One difference inside a changed object. Null is a value here: `has_before` tells it from "there was none"."""

    path: str
    operation: Literal["set", "remove"]
    before: JsonValue = None
    after: JsonValue = None

    @property
    def has_before(self) -> bool:
        return "before" in self.model_fields_set

    @model_serializer(mode="wrap")
    def _only_what_was_given(self, write: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in write(self).items() if key in self.model_fields_set}


class Change(WireModel):
    operation: Operation
    effect: Effect
    description: str
    source_refs: list[SourceRef]
    target: ObjectTarget | UnresolvedTarget
    deltas: Omittable[list[Delta]] = None
    condition_id: Omittable[str] = None


class Retired(WireModel):
    """Something that left the state without a change of the user's: by `done`, by `dismiss`, or with its goal."""

    kind: Literal["intent", "constraint", "relation", "question", "message"]
    id: str
    text: str


class Unread(WireModel):
    """A message that could not be read. It may have said "wait, don't", so no goal is ready while it is held."""

    id: str
    text: str


class Turn(WireModel):
    kind: TurnKind
    normalized_input: str
    intent_ids: list[str]
    changes: list[Change]
    facts: JsonObject
    retired: Extra[Retired] = []
    not_rules: Extra[str] = []


class FieldResult(WireModel):
    container: Container
    intent_id: str | None
    field: str
    path: str
    trigger: Literal["selection", "invalidation"]
    status: FieldStatus
    explanation: Omittable[str] = None
    raw_text: Omittable[str] = None
    source_refs: Omittable[list[SourceRef]] = None

    @property
    def has_value(self) -> bool:
        return self.status in ("present", "explicit_null")


class Option(WireModel):
    """One possible answer to an issue. The wire format calls it a candidate."""

    id: str
    description: str
    source_refs: list[SourceRef]
    intent_id: Omittable[str] = None


class Question(WireModel):
    question: str
    option_ids: Omittable[list[str]] = None


class Issue(WireModel):
    id: str
    code: Literal[QuestionCode, FieldIssueCode]
    category: IssueCategory
    message: str
    intent_id: Omittable[str] = None
    container: Omittable[Container] = None
    field: Omittable[str] = None
    path: Omittable[str] = None
    source_refs: Omittable[list[SourceRef]] = None
    candidates: Omittable[list[Option]] = None
    questions: Omittable[list[Question]] = None


class Inference(WireModel):
    """A guess that was not adopted."""

    target: str
    explanation: str
    source_refs: list[SourceRef]
    candidate: Omittable[JsonValue] = None


class Suggestion(WireModel):
    kind: SuggestionKind
    text: str
    relates_to: Omittable[list[str]] = None


class Evidence(WireModel):
    target: str
    source_refs: list[SourceRef]


class Diagnostics(WireModel):
    duration_ms: int
    model_call_count: int


class IntentResult(WireModel):
    """`status` speaks of understanding alone: a complete result may still have field issues."""

    schema_version: SchemaVersion
    input: str
    status: Literal["complete", "partial"]
    turn: Turn
    effective: Snapshot
    field_results: list[FieldResult]
    issues: list[Issue]
    inferences: list[Inference]
    unread: Extra[Unread] = []
    suggestions: Omittable[list[Suggestion]] = None
    evidence: Omittable[list[Evidence]] = None
    diagnostics: Omittable[Diagnostics] = None

    def walk(self) -> Iterator[Goal]:
        """Every goal in the state, each before its children."""
        return self.effective.walk()

    def find(self, goal_id: str) -> Goal | None:
        return self.effective.find(goal_id)

    def constraints_for(self, goal_id: str) -> list[Constraint]:
        """The constraints in force for a goal: its own, its ancestors' and the global ones."""
        return self.effective.constraints_for(goal_id)


@cache
def result_schema() -> dict[str, Any]:
    """The result's JSON Schema. It is built on first use, which keeps importing the library quick."""
    return IntentResult.model_json_schema(schema_generator=WireSchema)
