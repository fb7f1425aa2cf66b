"""Open questions, and how well each goal is understood. A question stays until answered; no guess is adopted."""

from ..contract.candidate import IssueEntry
from ..contract.result import Inference, Issue, IssueCategory, Option, Question, QuestionCode, UnresolvedTarget
from ..contract.snapshot import Understanding
from ..contract.sources import SourceRef
from .cycles import closed_cycles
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
    """Close what was resolved, open what was raised, and set each goal's understanding to match."""
    state = txn.after
    state.questions = [text for text in state.questions if text not in txn.resolved]
    if txn.resolved and not state.questions:
        for goal in list(state.goals.values()):
            if goal.understanding != "clear" and goal.id not in txn.judged:
                state.update_goal(goal.id, understanding="clear")
    raised = [issue for issue in txn.issues if issue.category != "data"]
    already = set(state.questions)
    state.questions += dict.fromkeys(issue.message for issue in raised if issue.message not in already)
    for issue in raised:
        if issue.intent_id:
            worst = max(state.goals[issue.intent_id].understanding, _DOUBTS[issue.category], key=_RANKS.index)
            state.update_goal(issue.intent_id, understanding=worst)


def _raise_entry(txn: Transaction, entry: IssueEntry, path: str) -> None:
    txn.require_text(path, message=entry.message, question=entry.question, guess=entry.guess)
    named = None if entry.goal is None else txn.names.resolve(entry.goal, "intent", f"{path}/goal")
    goal_id = named.id if named and txn.survives(named.id, f"{path}/goal") else None
    citation = txn.cite(entry.quote, f"{path}/quote")
    cited = [txn.cite(quote, f"{path}/options/{index}") for index, quote in enumerate(entry.options)]
    options = [Option(id=txn.new_id("o"), description=each.words, source_refs=[each.ref]) for each in cited if each]
    sources = [citation.ref] if citation else []
    issue = _raise(txn, entry.code, entry.message, entry.question, goal_id, sources, options)
    if entry.guess is not None:
        # Its place in the result is known once the tree is built.
        sources = sources or [SourceRef(root="input", pointer="")]
        guess = Inference(target="", explanation=entry.message, source_refs=sources, candidate=entry.guess)
        txn.guesses.append((issue, guess))


def _ask_for_unknown_targets(txn: Transaction) -> None:
    unknown = [(each.target, each.source_refs) for each in txn.decided if isinstance(each.target, UnresolvedTarget)]
    if unknown:
        message, question = txn.wording.unknown_targets([target.description for target, _ in unknown])
        _raise(txn, "CONTEXT_INCOMPLETE", message, question, None, [ref for _, refs in unknown for ref in refs], [])


def _ask_about_loops(txn: Transaction) -> None:
    goals = txn.after.goals
    surviving = [each for each in txn.after.relations.values() if each.id not in txn.removed]
    # Sorted, so that where several relations close a loop, their order does not choose the goal that is conflicted.
    surviving.sort(key=lambda each: (goals[each.from_id].goal, goals[each.to_id].goal, each.kind))
    for relation, goal_ids in closed_cycles(txn.before.relations.values(), surviving):
        message, question = txn.wording.loop(sorted(goals[each].goal for each in goal_ids))
        _raise(txn, "RELATION_CONFLICT", message, question, relation.from_id, txn.edits[relation.id].spoken, [])


def _raise(
    txn: Transaction,
    code: QuestionCode,
    message: str,
    question: str | None,
    goal_id: str | None,
    sources: list[SourceRef],
    options: list[Option],
) -> Issue:
    option_ids = [option.id for option in options] or None
    issue = Issue(
        id=txn.new_id("x"),
        code=code,
        category=_CATEGORIES[code],
        message=message,
        intent_id=goal_id,
        source_refs=sources or None,
        candidates=options or None,
        questions=[Question(question=question, option_ids=option_ids)] if question else None,
    )
    txn.issues.append(issue)
    if goal_id:
        txn.touched[goal_id] = None
    return issue
