"""Open questions, and how well each goal is understood. A question stays until answered; no guess is adopted."""

from ..contract.candidate import IssueEntry
from ..contract.result import Inference, Issue, IssueCategory, Option, Question, QuestionCode, UnresolvedTarget
from ..contract.snapshot import Understanding
from ..contract.sources import SourceRef
from .loops import closed_loops
from .work import Work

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


def raise_questions(work: Work) -> None:
    """Turn the candidate's issues into the result's, and add those that the engine can see for itself."""
    for index, entry in enumerate(work.candidate.issues):
        _raise_entry(work, entry, f"/issues/{index}")
    if not work.candidate.issues:
        _ask_for_unknown_targets(work)
    if work.candidate.relations and all(entry.code != "RELATION_CONFLICT" for entry in work.candidate.issues):
        _ask_about_loops(work)


def settle_questions(work: Work) -> None:
    """Close what was resolved, open what was raised, and set each goal's understanding to match."""
    state = work.after
    state.questions = [text for text in state.questions if text not in work.resolved]
    if work.resolved and not state.questions:
        for goal in list(state.goals.values()):
            if goal.understanding != "clear" and goal.id not in work.judged:
                state.update_goal(goal.id, understanding="clear")
    raised = [issue for issue in work.issues if issue.category != "data"]
    already = set(state.questions)
    state.questions += dict.fromkeys(issue.message for issue in raised if issue.message not in already)
    for issue in raised:
        if issue.intent_id:
            worst = max(state.goals[issue.intent_id].understanding, _DOUBTS[issue.category], key=_RANKS.index)
            state.update_goal(issue.intent_id, understanding=worst)


def _raise_entry(work: Work, entry: IssueEntry, path: str) -> None:
    work.require_text(path, message=entry.message, question=entry.question, guess=entry.guess)
    named = None if entry.goal is None else work.names.resolve(entry.goal, "intent", f"{path}/goal")
    goal_id = named.id if named and work.survives(named.id, f"{path}/goal") else None
    citation = work.cite(entry.quote, f"{path}/quote")
    cited = [work.cite(quote, f"{path}/options/{index}") for index, quote in enumerate(entry.options)]
    options = [Option(id=work.new_id("o"), description=each.words, source_refs=[each.ref]) for each in cited if each]
    sources = [citation.ref] if citation else []
    issue = _raise(work, entry.code, entry.message, entry.question, goal_id, sources, options)
    if entry.guess is not None:
        # Its place in the result is known once the tree is built.
        sources = sources or [SourceRef(root="input", pointer="")]
        guess = Inference(target="", explanation=entry.message, source_refs=sources, candidate=entry.guess)
        work.guesses.append((issue, guess))


def _ask_for_unknown_targets(work: Work) -> None:
    unknown = [(each.target, each.source_refs) for each in work.decided if isinstance(each.target, UnresolvedTarget)]
    if unknown:
        message, question = work.wording.unknown_targets([target.description for target, _ in unknown])
        _raise(work, "CONTEXT_INCOMPLETE", message, question, None, [ref for _, refs in unknown for ref in refs], [])


def _ask_about_loops(work: Work) -> None:
    goals = work.after.goals
    surviving = [each for each in work.after.relations.values() if each.id not in work.removed]
    # Sorted, so that where several relations close a loop, their order does not choose the goal that is conflicted.
    surviving.sort(key=lambda each: (goals[each.from_id].goal, goals[each.to_id].goal, each.kind))
    for relation, goal_ids in closed_loops(work.before.relations.values(), surviving):
        message, question = work.wording.loop(sorted(goals[each].goal for each in goal_ids))
        _raise(work, "RELATION_CONFLICT", message, question, relation.from_id, work.edits[relation.id].spoken, [])


def _raise(
    work: Work,
    code: QuestionCode,
    message: str,
    question: str | None,
    goal_id: str | None,
    sources: list[SourceRef],
    options: list[Option],
) -> Issue:
    option_ids = [option.id for option in options] or None
    issue = Issue(
        id=work.new_id("x"),
        code=code,
        category=_CATEGORIES[code],
        message=message,
        intent_id=goal_id,
        source_refs=sources or None,
        candidates=options or None,
        questions=[Question(question=question, option_ids=option_ids)] if question else None,
    )
    work.issues.append(issue)
    if goal_id:
        work.touched[goal_id] = None
    return issue
