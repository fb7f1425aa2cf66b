"""Only the user's permission lifts a prohibition. Without a sign of one the rule stays, and the user is asked.

That is a question and not a violation, because the model may have understood words that no cue table knows.
"""

from collections import defaultdict

from ..contract.constraints import Constraint, GoalScope
from ..contract.plain import clipped
from ..contract.sources import SourceRef
from ..rules.clauses import read
from ..rules.permission import Permission, asks_leave, permission, subject
from .flat_state import FlatState, owner_of
from .questions import raise_question
from .transaction import ObjectEdit, Transaction

# The message and the question, in English and in Chinese. A yes to the question lifts the rule.
_ASKING = (
    (
        'It is not clear whether this still holds: "{}"',
        'You set a restriction earlier: "{}". Would you like to lift it?',
    ),
    ("不确定这条禁止事项是否仍然有效：“{}”", "您之前提过一条限制：“{}”。现在可以解除吗？"),
)
_MAX_QUOTED = 120
_MAX_PLACES = 8
_CHECKS_PER_PLACE = 16


def permitted(txn: Transaction, rule: Constraint, quote: str) -> Permission | None:
    """What the words around this quote of the message permit of a prohibition."""
    # One yes answers one question, so a yes that adopts a value lifts no rule.
    adopts = any(each.quote == quote for goal in txn.candidate.goals for each in goal.values)
    is_open = any(_is_about(message, rule) for message in txn.before.questions)
    asked = not adopts and (is_open or asks_leave(_last_reply(txn), rule.text))
    for place in txn.material.places(quote)[:_MAX_PLACES]:
        txn.material.budget.spend(_CHECKS_PER_PLACE)
        if sign := permission(txn.request.input, place, rule.text, asked=asked, language=txn.material.language):
            txn.material.prefer(quote, place)
            return sign
    return None


def _last_reply(txn: Transaction) -> str:
    """What the assistant said just before this message, if the context has it."""
    match (txn.request.context or {}).get("previousMessages"):
        case [*_, {"role": "assistant", "text": str(text)}]:
            return text
        case _:
            return ""


def forbids_anew(txn: Transaction, quote: str) -> bool:
    """Whether the quote is a forbidding clause of the message."""
    return any(read(txn.request.input).forbidding_cues.touch(*place) for place in txn.material.places(quote))


def refuse_pasted(txn: Transaction, quote: str, path: str) -> None:
    """For an edit that would take a restriction away, which pasted words cannot."""
    pasted, places = read(txn.request.input).pasted, txn.material.places(quote)
    if places and all(pasted.touch(start, start + 1) and pasted.touch(end - 1, end) for start, end in places):
        hint = "These words are pasted, not said. Quote the user's own words, or leave this entry out."
        txn.violations.add("SOURCE_INVALID", path, hint)


def suspend(txn: Transaction, rule: Constraint, source: SourceRef) -> None:
    txn.after.constraints[rule.id] = rule.model_copy(update={"suspended": True})
    txn.edits[rule.id] = ObjectEdit(source, [source])


def ask_whether_it_holds(txn: Transaction, rule: Constraint, source: SourceRef) -> None:
    message, question = (each.format(clipped(rule.text, _MAX_QUOTED)) for each in _ASKING[txn.asks_in_chinese])
    if all(issue.message != message for issue in txn.issues):
        raise_question(txn, "UNCONFIRMED_INFERENCE", message, question, None, [source])


def close_questions(txn: Transaction) -> None:
    """Our question about a rule is answered when the rule goes, changes or is confirmed."""
    openings = tuple(message.partition("{")[0] for message, _ in _ASKING)
    if not (ours := [message for message in txn.before.questions if message.startswith(openings)]):
        return
    confirmed = {each.id for each in txn.candidate.decisions if each.op == "confirm"}
    settled = {*confirmed, *txn.removed, *txn.edits}
    rules = [each for each in txn.after.constraints.values() if each.kind == "prohibition" and each.id not in settled]
    still_open = {message.format(clipped(rule.text, _MAX_QUOTED)) for rule in rules for message, _ in _ASKING}
    txn.resolved.update(message for message in ours if message not in still_open)


def hand_down(txn: Transaction) -> None:
    """Give each goal that left its parent the prohibitions that held for it there."""
    before, after = txn.before, txn.after
    moved = {each for each, parent in before.parents.items() if after.parents[each] != parent} - txn.removed.keys()
    if not moved:
        return
    lifted = {each for each, index in txn.removed.items() if txn.candidate.decisions[index].id == each}
    held: dict[str | None, dict[str, Constraint]] = defaultdict(dict)
    for rule in after.constraints.values():
        if rule.kind == "prohibition" and rule.id in before.constraints and rule.id not in lifted:
            held[owner_of(rule)][rule.id] = rule
    inherited: dict[str, set[str]] = defaultdict(set)
    # From the top down, so that a goal needs no copy of what its new parent has just been given.
    for goal_id in (each for level in after.levels() for each in level if each in moved):
        in_force = {each for above in _ancestors(after, goal_id) for each in (*held[above], *inherited[above])}
        for rule in (rule for above in _ancestors(before, goal_id) for rule in held[above].values()):
            if rule.id not in in_force:
                inherited[goal_id].add(rule.id)
                _inherit(txn, goal_id, rule)


def _inherit(txn: Transaction, goal_id: str, rule: Constraint) -> None:
    # A rule whose goal is withdrawn moves with its id. One that stays where it is gets a copy.
    rule_id = rule.id if txn.removed.pop(rule.id, None) is not None else txn.names.fresh("constraint")
    scope = GoalScope(type="phase" if rule.not_yet else "intent", intent_id=goal_id)
    txn.after.constraints[rule_id] = rule.model_copy(update={"id": rule_id, "scope": scope})
    txn.count(txn.after.constraints[rule_id])
    moving = txn.edits[goal_id]
    txn.edits[rule_id] = ObjectEdit(moving.source, list(moving.spoken))


def _ancestors(state: FlatState, goal_id: str) -> list[str]:
    found: list[str] = []
    while (parent := state.parents[found[-1] if found else goal_id]) is not None:
        found.append(parent)
    return found


def _is_about(message: str, rule: Constraint) -> bool:
    """Whether an open question is ours about this rule, or the model's in the rule's words."""
    if any(message == ours.format(clipped(rule.text, _MAX_QUOTED)) for ours, _ in _ASKING):
        return True
    is_ours = message.startswith(tuple(ours.partition("{")[0] for ours, _ in _ASKING))
    return not is_ours and bool(subject(rule.text)) and rule.text.casefold() in message.casefold()
