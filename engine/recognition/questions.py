"""Open questions, and how well each goal is understood. A question stays until answered; no guess is adopted."""

from collections.abc import Sequence

from ..contract.candidate import IssueEntry
from ..contract.drafts import OpenQuestion
from ..contract.result import Inference, Issue, IssueCategory, Option, Question, QuestionCode, Retired, UnresolvedTarget
from ..contract.retirement import without_questions
from ..contract.snapshot import Goal, Reference, Understanding
from ..contract.sources import SourceRef
from .flat_state import FlatState
from .relations import closed_cycles
from .transaction import Transaction

_CATEGORIES: dict[QuestionCode, IssueCategory] = {
    "AMBIGUOUS_REFERENCE": "ambiguity",
    "UNCONFIRMED_INFERENCE": "ambiguity",
    "INTENT_INFORMATION_MISSING": "missing",
    "CONTEXT_INCOMPLETE": "context",
    "CONSTRAINT_CONFLICT": "conflict",
    "RELATION_CONFLICT": "conflict",
    "CONTEXT_CONFLICT": "conflict",
}
_DOUBTS: dict[IssueCategory, Understanding] = {
    "ambiguity": "ambiguous",
    "missing": "incomplete",
    "context": "incomplete",
    "conflict": "conflicted",
}
_RANKS: tuple[Understanding, ...] = ("clear", "incomplete", "ambiguous", "conflicted")


def raise_questions(txn: Transaction) -> None:
    """Turn the candidate's issues into the result's, and add those that the engine can see for itself."""
    for index, entry in enumerate(txn.candidate.issues):
        _raise_entry(txn, entry, f"/issues/{index}")
    if not txn.candidate.issues:
        _ask_for_unknown_targets(txn)
    if txn.candidate.relations and all(entry.code != "RELATION_CONFLICT" for entry in txn.candidate.issues):
        _ask_about_loops(txn)


def settle_questions(txn: Transaction) -> None:
    """Close what was resolved or went with its goal, open what was raised, and set each goal's understanding."""
    _close(txn)
    for message in txn.heard:
        del txn.unread[message.id]
        txn.retired.append(Retired(kind="message", id=message.id, text=message.text))
    state = txn.after
    raised = [issue for issue in txn.issues if issue.category != "data"]
    already = set(state.questions)
    state.questions += dict.fromkeys(issue.message for issue in raised if issue.message not in already)
    for issue in raised:
        if issue.intent_id:
            goal = state.goals[issue.intent_id]
            worst = max(goal.understanding, _DOUBTS[issue.category], key=_RANKS.index)
            state.update_goal(goal.id, understanding=worst, references=_references(txn, goal, issue))


def open_questions_of(txn: Transaction) -> list[OpenQuestion]:
    """The wording of each question that is open after this turn. One that is raised again takes its new wording."""
    still_open = set(txn.after.questions)
    latest = {
        (each.message, each.intent_id): each for each in (*(txn.start.questions if txn.start else ()), *txn.asked)
    }
    return [
        each
        for each in latest.values()
        if each.message in still_open and (each.intent_id is None or each.intent_id in txn.after.goals)
    ]


def _close(txn: Transaction) -> None:
    if txn.start is None or not txn.before.questions:
        return
    asked = txn.start.questions
    still_asked = {each.message for each in asked if each.intent_id not in txn.removed}
    closed = txn.resolved | ({each.message for each in asked} - still_asked)
    closed |= set(txn.before.questions).difference(txn.after.questions)
    if closed:
        state = txn.after.to_snapshot().model_copy(update={"unresolved": txn.before.questions, "questions": asked})
        txn.after = FlatState.of(without_questions(state, closed, still_unclear=txn.judged))
        questions = txn.questions.items()
        txn.retired += [Retired(kind="question", id=label, text=text) for label, text in questions if text in closed]


def _references(txn: Transaction, goal: Goal, issue: Issue) -> list[Reference]:
    """The reference has no sources: they point into one request, and it outlives that."""
    if issue.code != "AMBIGUOUS_REFERENCE" or any(each.description == issue.message for each in goal.references):
        return goal.references
    reference = Reference(id=txn.new_id("ref"), kind="entity", ref=None, resolved=False, description=issue.message)
    return [*goal.references, reference]


def _raise_entry(txn: Transaction, entry: IssueEntry, path: str) -> None:
    txn.require_text(path, message=entry.message, question=entry.question, guess=entry.guess)
    named = None if entry.goal is None else txn.names.resolve(entry.goal, "intent", f"{path}/goal")
    goal_id = named.id if named and txn.survives(named.id, f"{path}/goal") else None
    citation = txn.cite(entry.quote, f"{path}/quote")
    cited = [txn.cite(quote, f"{path}/options/{index}") for index, quote in enumerate(entry.options)]
    options = [Option(id=txn.new_id("o"), description=each.words, source_refs=[each.ref]) for each in cited if each]
    sources = [citation.ref] if citation else []
    issue = raise_question(txn, entry.code, entry.message, entry.question, goal_id, sources, options, entry.guess)
    if entry.guess is not None:
        # Its place in the result is known once the tree is built.
        sources = sources or [SourceRef(root="input", pointer="")]
        guess = Inference(target="", explanation=entry.message, source_refs=sources, candidate=entry.guess)
        txn.guesses.append((issue, guess))


def _ask_for_unknown_targets(txn: Transaction) -> None:
    unknown = [(each.target, each.source_refs) for each in txn.decided if isinstance(each.target, UnresolvedTarget)]
    if unknown:
        words = [target.description for target, _ in unknown]
        (message, _), (_, question) = txn.wording.unknown_targets(words), txn.asking.unknown_targets(words)
        raise_question(txn, "CONTEXT_INCOMPLETE", message, question, None, [ref for _, refs in unknown for ref in refs])


def _ask_about_loops(txn: Transaction) -> None:
    goals = txn.after.goals
    surviving = [each for each in txn.after.relations.values() if each.id not in txn.removed]
    # Sorted, so that where several relations close a loop, their order does not choose the goal that is conflicted.
    surviving.sort(key=lambda each: (goals[each.from_id].goal, goals[each.to_id].goal, each.kind))
    for relation, goal_ids in closed_cycles(txn.before.relations.values(), surviving):
        names = sorted(goals[each].goal for each in goal_ids)
        (message, _), (_, question) = txn.wording.loop(names), txn.asking.loop(names)
        raise_question(txn, "RELATION_CONFLICT", message, question, relation.from_id, txn.edits[relation.id].spoken)


def _distinct(txn: Transaction, message: str, question: str | None, goal_id: str | None) -> str:
    """A question is known by its message. Two goals' different questions need two, or one answer would close both."""
    earlier = [each for each in (txn.start.questions if txn.start else ()) if each.intent_id not in txn.removed]
    others = [*earlier, *(each for each in txn.asked if question and each.question != question)]
    owners = {each.intent_id for each in others if each.message == message} - {None}
    return f"{message} ({txn.after.goals[goal_id].goal})" if goal_id and owners and goal_id not in owners else message


def raise_question(
    txn: Transaction,
    code: QuestionCode,
    message: str,
    question: str | None,
    goal_id: str | None,
    sources: list[SourceRef],
    options: Sequence[Option] = (),
    guess: str | None = None,
) -> Issue:
    """Add an issue to the result. Its question stays open in the state until it is resolved."""
    option_ids = [option.id for option in options] or None
    message, question = _distinct(txn, message, question, goal_id), question and txn.masked(question)
    issue = Issue(
        id=txn.new_id("x"),
        code=code,
        category=_CATEGORIES[code],
        message=message,
        intent_id=goal_id,
        source_refs=sources or None,
        candidates=list(options) or None,
        questions=[Question(question=question, option_ids=option_ids)] if question else None,
    )
    txn.issues.append(issue)
    offers = [option.description for option in options] or ([guess] if guess else [])
    wording = question or txn.masked(txn.asking.ask_about(message, offers))
    txn.asked.append(OpenQuestion(message=message, question=wording, intent_id=goal_id, options=offers))
    if goal_id:
        txn.touched[goal_id] = None
    return issue
