"""What a recognition returns: the new state, what this turn did to it, and what is still in doubt."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any, Literal

from pydantic import JsonValue

from ..rules.verdict import Verdict, judge
from .constraints import Constraint
from .drafts import FieldIssueCode, NullsAreValues, OpenQuestion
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
IssueCategory = Literal["ambiguity", "missing", "conflict", "data", "context"]
SuggestionKind = Literal["clarification", "semantic_improvement", "conflict_warning"]


class ObjectTarget(WireModel):
    kind: ObjectKind
    id: str


class UnresolvedTarget(WireModel):
    kind: Literal["unresolved"]
    description: str


class Delta(NullsAreValues):
    """One difference inside a changed object. Null is a value here: `has_before` tells it from "there was none"."""

    path: str
    operation: Literal["set", "remove"]
    before: JsonValue = None
    after: JsonValue = None

    @property
    def has_before(self) -> bool:
        return "before" in self.model_fields_set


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
    question: Omittable[str] = None
    """Asks the user to say it again. The engine writes it."""


class AgendaQuestion(WireModel):
    """A question to put to the user as it is."""

    question: str
    field: Omittable[str] = None
    options: Omittable[list[str]] = None
    id: Omittable[str] = None
    """What `dismiss` takes, for a question about no field, or about one that has left the schema."""


class AgendaEntry(WireModel):
    """Whether a goal can be acted on now. `waits_for` holds ids of constraints, goals and unread messages."""

    intent_id: str
    state: Literal["asking", "waiting", "ready"]
    questions: list[AgendaQuestion]
    waits_for: list[str]


class NextQuestion(str):
    """The text of a question, to print or send as it is. Its attributes serve a form, or buttons for the options."""

    question: str
    field: str | None
    options: list[str] | None
    id: str | None
    intent_id: str | None


def question_label(index: int) -> str:
    """The id of the open question at this index of a snapshot's `unresolved`."""
    return f"q{index + 1}"


def labelled_questions(state: Snapshot, baseline: Snapshot | None = None) -> dict[str, str]:
    """The messages of the open questions, by id.

    `baseline` is the state before `done` and `dismiss`. Its numbering holds, so no id changes its meaning.
    """
    still_open = set(state.unresolved)
    numbered = enumerate((baseline or state).unresolved)
    return {question_label(index): message for index, message in numbered if message in still_open}


def open_questions(state: Snapshot, baseline: Snapshot | None = None) -> Iterator[tuple[str | None, AgendaQuestion]]:
    """Each open question, with the id of its goal if that is known. One with no wording asks in its message."""
    wordings: dict[str, list[OpenQuestion]] = {}
    for each in state.questions:
        wordings.setdefault(each.message, []).append(each)
    for label, message in labelled_questions(state, baseline).items():
        for each in wordings.get(message) or [OpenQuestion(message=message)]:
            options = each.options or None
            yield each.intent_id, AgendaQuestion(question=each.question or message, options=options, id=label)


def next_question(
    state: Snapshot, agenda: Sequence[AgendaEntry], unread: Sequence[Unread], baseline: Snapshot | None = None
) -> NextQuestion | None:
    """What to ask first: an unread message, which may change everything, then the goals' questions, then others."""
    questions = chain(
        ((None, AgendaQuestion(question=each.question, id=each.id)) for each in unread if each.question),
        ((entry.intent_id, each) for entry in agenda for each in entry.questions),
        open_questions(state, baseline),
    )
    return next((_as_text(*each) for each in questions), None)


def _as_text(goal_id: str | None, question: AgendaQuestion) -> NextQuestion:
    text = NextQuestion(question.question)
    vars(text).update(question, intent_id=goal_id)
    return text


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
    input_tokens: Omittable[int] = None
    output_tokens: Omittable[int] = None


class IntentResult(WireModel):
    """`status` speaks of understanding alone: a complete result may still have field issues.

    `agenda` says what can be acted on. A result stored without one has no ready goal.
    """

    schema_version: SchemaVersion
    input: str
    status: Literal["complete", "partial"]
    turn: Turn
    effective: Snapshot
    field_results: list[FieldResult]
    issues: list[Issue]
    inferences: list[Inference]
    agenda: list[AgendaEntry] = []
    unread: Extra[Unread] = []
    suggestions: Omittable[list[Suggestion]] = None
    evidence: Omittable[list[Evidence]] = None
    diagnostics: Omittable[Diagnostics] = None

    def ready(self) -> list[Goal]:
        """The goals that can be acted on now, in the order of `walk`."""
        ready = {entry.intent_id for entry in self.agenda if entry.state == "ready"}
        return [goal for goal in self.walk() if goal.id in ready]

    @property
    def next_question(self) -> NextQuestion | None:
        """What to ask the user now, or None. A doubtful fact has no goal to wait on, so only its own turn asks."""
        about_facts = (
            _as_text(None, AgendaQuestion(question=each.question, field=issue.field))
            for issue in self.issues
            if issue.container == "facts"
            for each in issue.questions or ()
        )
        return next_question(self.effective, self.agenda, self.unread) or next(about_facts, None)

    def verdict(self, action: str | None, values: Mapping[str, object] | None = None) -> Verdict:
        """What the user has said about a tool call that is about to run. Authorising it is still your job."""
        return judge(self.effective, self.ready(), action, values or {})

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
