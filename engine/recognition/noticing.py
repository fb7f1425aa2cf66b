"""No "don't" goes unread: a candidate must account for each forbidding clause, and may not cut a goal out of one."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import partial

from ..contract.candidate import Candidate
from ..contract.constraints import wording_of
from ..contract.plain import json_text
from ..contract.request import Request
from ..contract.sources import pointer_steps
from ..quotes.material import Material
from ..rules.clauses import Forbidding, Span, forbidding_clauses, negates, read
from ..rules.matching import contradicts
from ..rules.permission import forbids_another_thing
from .flat_state import owner_of
from .transaction import Transaction

_MAX_NAMED = 40
_MAX_NAME = 120
_UNREAD = (
    "No entry quotes the negation in: {}. For each, add a prohibition whose quote is the clause with its negation "
    "(or a confirm decision, if the state has that very rule, about the same thing). "
    "If the clause is no rule, add it to notRules."
)
_CUT_OUT = (
    "These words are what the user forbids in {}. Leave this goal out and record a prohibition. If the goal is "
    "really asked for, quote it together with the negation."
)


def check_noticing(txn: Transaction) -> None:
    for index, quote in enumerate(txn.candidate.not_rules):
        if citation := txn.cite(quote, f"/notRules/{index}"):
            txn.not_rules.append(citation.words)
    if not (clauses := forbidding_clauses(txn.request.input)):
        return
    # A goal that quotes words nobody wrote has misread the message, and is mended before its rules are counted.
    misread = any(edit.goal_id and edit.entry.quote and not txn.edits[edit.goal_id].source for edit in txn.goal_edits)
    found = _accounts(txn.material, txn.candidate, partial(_may_account, txn))
    unread = dict.fromkeys(clause.text for clause, path in found if path is None)
    if unread and not misread:
        named = ", ".join(json_text(text[:_MAX_NAME]) for text in list(unread)[:_MAX_NAMED])
        more = f" and {len(unread) - _MAX_NAMED} later clauses" * (len(unread) > _MAX_NAMED)
        txn.violations.add("PROHIBITION_UNREAD", "/constraints", _UNREAD.format(named + more))
    _refuse_forbidden_goals(txn, clauses)


def _may_account(txn: Transaction, path: str, clause: Forbidding) -> bool:
    """A decision on one rule does not account for another: "you can push, but don't touch the tests"."""
    group, index, *_ = pointer_steps(path)
    decision = txn.candidate.decisions[int(index)] if group == "decisions" else None
    rule = decision and txn.before.constraints.get(decision.id or "")
    if not (decision and rule and rule.kind == "prohibition"):
        return True
    txn.material.budget.spend(1 + len(txn.touched) / 32)
    if forbids_another_thing(txn.request.input, clause, rule.text):
        return False
    if decision.op != "confirm":
        return True
    # "Don't cancel it", said again of another order, is another rule.
    owner = txn.after.goals.get(owner_of(rule) or "")
    origin = (rule.origin and rule.origin.values) or (owner.inputs if owner else {})
    is_named = any(str(each) in clause.text for each in origin.values())
    return is_named or not any(contradicts(origin, txn.after.goals[each].inputs) for each in txn.touched)


def accounts(message: str, candidate: Candidate) -> list[tuple[Forbidding, str | None]]:
    """Each forbidding clause, with the path of the candidate's quote that accounts for it, or None."""
    return _accounts(Material(Request.model_construct(input=message), answering=False), candidate)


def _accounts(
    material: Material,
    candidate: Candidate,
    may_account: Callable[[str, Forbidding], bool] = lambda _path, _clause: True,
) -> list[tuple[Forbidding, str | None]]:
    message = material.request.input
    clauses, cues = forbidding_clauses(message), read(message).forbidding_cues
    starts = [each.cue[0] for each in clauses]
    # A clause that is said twice is one rule, so accounts are kept by what a clause says.
    says = [_saying(message, each) for each in clauses]
    found: dict[str, str] = {}
    unused: dict[str, list[list[int]]] = {}
    for path, quote in _accounting_quotes(candidate) if clauses else ():
        if quote not in unused:
            spans = material.places(quote)
            touched = [[bisect_left(starts, cue[0]) for cue in cues.touching(*span)] for span in spans]
            pairs = zip(spans, touched, strict=True)
            whole = [at for span, each in pairs if each and _ends(message, clauses[each[-1]], span) for at in each]
            unused[quote] = [whole] if whole else touched[::-1]
        # "Don't" alone stands in every clause of a message. One quote is one place: the first that still needs it.
        places = unused[quote]
        while places and all(says[at] in found for at in places[-1]):
            places.pop()
        for at in places[-1] if places else ():
            if may_account(path, clauses[at]):
                found.setdefault(says[at], path)
    return [(clause, found.get(saying)) for clause, saying in zip(clauses, says, strict=True)]


def _saying(message: str, clause: Forbidding) -> str:
    negates_what_follows = clause.cue[1] <= clause.reach[0] < clause.reach[1]
    return wording_of(message[clause.cue[0] : clause.end] if negates_what_follows else clause.text)


def _ends(message: str, clause: Forbidding, quote: Span) -> bool:
    """Whether the quote runs to the end of the clause."""
    return not any(map(str.isalnum, message[quote[1] : clause.end]))


def _accounting_quotes(candidate: Candidate) -> Iterator[tuple[str, str]]:
    """A goal's own quote is not among them: it is often the whole message."""
    groups = {
        **{f"/goals/{index}/constraints": goal.constraints for index, goal in enumerate(candidate.goals)},
        "/constraints": candidate.constraints,
        "/decisions": candidate.decisions,
        **{f"/goals/{index}/values": goal.values for index, goal in enumerate(candidate.goals)},
        "/facts": candidate.facts,
        "/issues": candidate.issues,
    }
    for path, entries in groups.items():
        yield from ((f"{path}/{index}/quote", entry.quote) for index, entry in enumerate(entries) if entry.quote)
    yield from ((f"/notRules/{index}", quote) for index, quote in enumerate(candidate.not_rules))


def _refuse_forbidden_goals(txn: Transaction, clauses: list[Forbidding]) -> None:
    message = txn.request.input
    governed = sorted(((min(each.cue[0], each.reach[0]), each) for each in clauses), key=lambda pair: pair[0])
    starts = [start for start, _ in governed]

    def cut_from(quote: Span) -> Forbidding | None:
        """The clause whose cue governs the quote's first word and is left out of it."""
        at = bisect_left(starts, quote[0] + 1)
        for _, clause in reversed(governed[max(at - 2, 0) : at]):
            cue, reach = clause.cue, clause.reach
            if reach[0] < cue[0]:
                under = quote[1] <= cue[0]
            else:
                # A quote may begin inside the cue: "not cancel" keeps the negation, and 要取消 does not.
                under = reach[0] < reach[1] and cue[0] < quote[0] < reach[1] and not negates(message[quote[0] : cue[1]])
            if under:
                return clause
        return None

    for edit in txn.goal_edits:
        old = txn.before.goals.get(edit.goal_id or "")
        # A goal that takes another action is as good as new.
        if edit.entry.quote and (old is None or edit.entry.action not in (None, old.action)):
            cuts = [cut_from(each) for each in txn.material.places(edit.entry.quote)]
            if cuts and cuts[0] and all(cuts):
                hint = _CUT_OUT.format(json_text(cuts[0].text[:_MAX_NAME]))
                txn.violations.add("SEMANTIC_INVARIANT", f"{edit.path}/quote", hint)
