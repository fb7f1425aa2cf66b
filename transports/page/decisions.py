"""What comparing two states cannot find: decisions and questions that leave a part as it was, and masked changes."""

import re
from collections.abc import Iterator

from ...engine.contract.result import IntentResult, ObjectTarget
from ...engine.contract.sources import pointer_steps
from ...engine.rules.permission import subject
from .quotes import change_tie, value_tie
from .tree import Nodes, add_note

LEAVE_AS_IT_WAS = ("confirmed", "conditional", "doubted")
"""The marks of a part that the turn spoke of and did not change."""

_QUOTED_RULE = re.compile(r'(?:: "|：“)(.+)["”]$', re.DOTALL)


def add_decisions(nodes: Nodes, result: IntentResult) -> None:
    for index, change in enumerate(result.turn.changes):
        if not isinstance(change.target, ObjectTarget):
            tie = change_tie(index)
            nodes[tie] = {"kind": "decision", "text": change.description, "parent": None, "mark": "unresolved"}
            continue
        if (node := nodes.get(change.target.id)) and (change.effect != "applied" or change.operation == "confirm"):
            node.setdefault("mark", "confirmed" if change.effect == "applied" else change.effect)
            if condition := nodes.get(change.condition_id or ""):
                decision = f"{change.operation} “{node['text']}” on the condition “{condition['text']}”"
                note = f"The user said to {decision}. The state keeps no such tie, so the caller must carry it out."
                node["pending"] = {**node.get("pending", {}), change.condition_id: note}
                add_note(node, note)
            else:
                add_note(node, change.description)
        for delta in change.deltas or ():
            match pointer_steps(delta.path):
                case ["inputs", field] if value := nodes.get(value_tie(change.target.id, field)):
                    value.setdefault("mark", "changed")
                case _:
                    pass


def add_doubts(nodes: Nodes, result: IntentResult) -> None:
    """Mark each prohibition that the turn asks about, as it does when it refuses to lift one."""
    for issue in result.issues:
        if issue.category != "data":
            question = " ".join(each.question for each in issue.questions or ()) or issue.message
            for tie in _rules_named(issue.message, nodes):
                nodes[tie].setdefault("mark", "doubted")
                nodes[tie]["issue"] = issue.id
                add_note(nodes[tie], f"The rule stays, and the user is asked: {question}")


def _rules_named(message: str, nodes: Nodes) -> Iterator[str]:
    """An issue has no rule's id. The engine's own ends in the rule's words, cut short if long; a model's holds them."""
    quoted = found[1] if (found := _QUOTED_RULE.search(message)) else None
    for tie, node in nodes.items():
        if node["kind"] == "prohibition" and not node.get("gone"):
            text: str = node["text"]
            if quoted is None:
                is_named = bool(subject(text)) and text.casefold() in message.casefold()
            else:
                is_named = text == quoted or (quoted.endswith("…") and text.startswith(quoted[:-1]))
            if is_named:
                yield tie
