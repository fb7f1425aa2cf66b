"""One candidate on its way to a result: what the steps share, and the checks that they have in common."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..caching import cached_property
from ..contract.budgets import CheckBudget
from ..contract.candidate import Candidate, GoalEntry
from ..contract.drafts import OpenQuestion
from ..contract.errors import ErrorDetails, IntentError, Violations
from ..contract.ids import NewId
from ..contract.plain import json_size
from ..contract.request import Request
from ..contract.result import Change, FieldResult, Inference, Issue, labelled_questions
from ..contract.sources import SourceRef
from ..contract.wire import JsonObject, WireModel
from ..quotes.material import Citation, Material
from ..rules.clauses import assents
from ..schema.secrets import masked
from .agenda import Judgements, asks_in_chinese
from .compiled_config import CompiledConfig
from .flat_state import FlatState
from .names import Names
from .wording import CHINESE, ENGLISH, Wording

# A short candidate can ask for a huge result: one long quote on each of thousands of withdrawn objects, say.
_RESULT_FACTOR = 4


@dataclass(slots=True)
class ObjectEdit:
    """What the candidate did to one object."""

    source: SourceRef | None
    """Where its own quote was found."""
    spoken: list[SourceRef]
    """The words of the message that make it this turn's. Empty for an edit that only corrects history."""
    historical: set[str] = field(default_factory=set[str])
    """The places in the object that were corrected from history, which are no change of this turn's."""


@dataclass(slots=True)
class GoalEdit:
    entry: GoalEntry
    path: str
    goal_id: str | None
    """None where the entry's id was refused. Its quotes are still checked, for a full list of violations."""
    spoken: list[SourceRef]
    """The entry's own quote, if that is in the message. It makes every edit in the entry this turn's."""


class Transaction:
    def __init__(self, compiled: CompiledConfig, request: Request, candidate: Candidate, new_id: NewId) -> None:
        self.compiled = compiled
        self.request = request
        self.candidate = candidate
        self.new_id = new_id
        self.wording = CHINESE if compiled.config.chinese else ENGLISH
        self.violations = Violations()
        self.start, retired, unread = request.start()
        self.retired = list(retired)
        self.unread = {each.id: each for each in unread}
        resolved = {each.id for each in candidate.decisions if each.op == "resolve"}
        self.heard = [each for each in unread if each.id in resolved]
        """The unread messages that this candidate answers. Their words may be quoted."""
        self.answering = candidate.kind in ("answer", "confirmation") or (
            candidate.kind == "mixed" and assents(request.input)
        )
        """Whether what was offered may be quoted. In any other turn, carrying an offer must not make it a fact."""
        self.material = Material(
            request,
            answering=self.answering,
            language=compiled.config.language,
            heard=[each.text for each in self.heard],
        )
        self.before = FlatState.of(self.start)
        self.after = self.before.copy()
        self.names = Names(self.before, new_id, self.violations)
        self.selected_fields = compiled.fields_for(request)
        self.selected_labels = compiled.labels_for(request)

        self.goal_edits: list[GoalEdit] = []
        self.edits: dict[str, ObjectEdit] = {}
        self.touched: dict[str, None] = {}
        """The turn's `intentIds`, as an ordered set."""
        self.removed: dict[str, int] = {}
        """Each object that goes, with the index of the decision that takes it."""
        self.resolved: set[str] = set()
        self.decided: list[Change] = []
        self.not_rules: list[str] = []
        self.issues: list[Issue] = []
        self.asked: list[OpenQuestion] = []
        self.guesses: list[tuple[Issue, Inference]] = []
        self.proposed: set[tuple[str | None, str]] = set()
        """Each field that the candidate speaks of, with its goal's id, or None for a fact."""
        self.field_results: list[FieldResult] = []
        self.facts: JsonObject = {}
        self.declined = dict.fromkeys(self.start.declined if self.start else ())
        """The digests of the values that the user has removed or refused, oldest first."""
        self.uses_context = False

        limits = compiled.config.limits
        self.check_budget = CheckBudget(limits.max_validation_checks)
        self.judgements = Judgements(limits.max_validation_checks)
        self._max_result_bytes = _RESULT_FACTOR * (limits.max_baseline_bytes + limits.max_output_bytes)
        self._result_bytes = 0

    @cached_property
    def questions(self) -> dict[str, str]:
        """The questions that were open before this turn, by their labels."""
        return labelled_questions(self.start, self.request.baseline) if self.start else {}

    @cached_property
    def places(self) -> dict[str, str]:
        """Each goal's JSON Pointer in the request's own baseline, in which goals that are done still count."""
        baseline = self.request.baseline
        return {goal.id: place for place, goal in baseline.walk_with_pointers()} if baseline else {}

    @cached_property
    def asks_in_chinese(self) -> bool:
        return asks_in_chinese(self.compiled, self.request, self.start)

    @property
    def asking(self) -> Wording:
        """The wording of questions, which follow the user. All else is in the instance's language, in `wording`."""
        return CHINESE if self.asks_in_chinese else ENGLISH

    @cached_property
    def judged(self) -> set[str | None]:
        """The goals whose understanding the candidate sets itself. Read it only after the goals are edited."""
        return {edit.goal_id for edit in self.goal_edits if edit.entry.understanding}

    def masked(self, text: str) -> str:
        """`text` without the secret values that the state holds or the candidate gives."""
        if not (secret := self.compiled.secret):
            return text
        entries = (*self.candidate.facts, *(each for goal in self.candidate.goals for each in goal.values))
        given = [each.value for each in entries if each.field in secret]
        return masked(text, [*given, *(self.compiled.secrets_in(self.start) if self.start else ())])

    def cite(self, quote: str | None, path: str) -> Citation | None:
        """Find the quote at `path` anywhere in the material. None if it is left out, or (a violation) not found."""
        citation = None if quote is None else self.material.cite(quote, path, self.violations)
        if citation:
            self.draw_on([citation.ref])
        return citation

    def cite_message(self, quote: str | None, path: str, edit: str) -> Citation | None:
        """Find a quote that must be there, and must be in the message."""
        citation = self.cite(quote, path)
        self.require_message(quote, citation, path, edit)
        return citation if citation and citation.in_input else None

    def require_message(self, quote: str | None, citation: Citation | None, path: str, edit: str) -> None:
        if quote is None:
            self.violations.add("MISSING_REQUIRED", path, f"Quote the words of the message that {edit}.")
        elif citation and not citation.in_input:
            hint = f"Only words of the current message can {edit}. Quote them, or leave this edit out."
            self.violations.add("SOURCE_INVALID", path, hint)

    def require_text(self, path: str, **texts: str | None) -> None:
        """Each of these keys, if it is given, must say something."""
        for key, text in texts.items():
            if text is not None and not text.strip():
                self.violations.add("MISSING_REQUIRED", f"{path}/{key}", "This is blank. Write it, or leave it out.")

    def require_keys(self, path: str, noun: str, keys: dict[str, object]) -> None:
        for key, value in keys.items():
            if value is None:
                self.violations.add("MISSING_REQUIRED", f"{path}/{key}", f"A new {noun} needs this key.")

    def survives(self, object_id: str | None, path: str) -> bool:
        """Whether the object stays. Editing, adding to or referring to one that goes is a violation."""
        if object_id in self.removed:
            hint = "A decision of this candidate removes this, or a goal that it belongs to. Do one or the other."
            self.violations.add("SEMANTIC_INVARIANT", path, hint)
        return object_id not in self.removed

    def draw_on(self, sources: Iterable[SourceRef]) -> None:
        """Account for sources that the result rests on."""
        for source in sources:
            self.uses_context |= source.root == "context"
            self.count(source)

    def count(self, entry: WireModel | Sequence[WireModel]) -> None:
        """Account for one more entry of the result. Any text in it may be long: a quote, a pointer, an id, a title."""
        self._result_bytes += json_size(entry)
        if self._result_bytes > self._max_result_bytes:
            message = "The result would be too large. Use shorter quotes, fewer edits or fewer selected fields."
            details = ErrorDetails(limit="maxResultBytes", allowed=self._max_result_bytes, unit="bytes")
            raise IntentError("RESOURCE_LIMIT", message, "output", details)


def in_message(citation: Citation | None) -> list[SourceRef]:
    return [citation.ref] if citation and citation.in_input else []
