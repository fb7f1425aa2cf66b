"""The state before and after a turn. What the turn took out stays in its old place, and each change has a mark.

The marks come from comparing the two states, so they also show what a turn corrected from history.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from ...engine.contract.constraints import Constraint
from ...engine.contract.drafts import Draft
from ...engine.contract.plain import json_text
from ...engine.contract.request import Request
from ...engine.contract.result import FieldResult, IntentResult, ObjectTarget
from ...engine.contract.snapshot import Goal, Snapshot
from ...engine.contract.sources import pointer_steps
from ...engine.contract.wire import JsonObject
from ...engine.lifecycle.carry import facts_after
from .quotes import change_tie, value_tie

Node = dict[str, Any]
"""`kind`, `text` and `parent`. Where they apply: `name`, `tags`, `notes`, `mark`, `gone`, `since`, the `status` of a
draft, the text that it `was`, and the value that was `valid` before it fell into doubt."""
Nodes = dict[str, Node]
"""By their ties."""

_IN_DOUBT = ("unknown", "invalid", "invalidated")


def state_nodes(state: Snapshot | None, facts: JsonObject) -> Nodes:
    return dict([*(_snapshot_nodes(state) if state else ()), *_value_nodes(facts, None)])


def marked_nodes(before: Nodes, request: Request, result: IntentResult) -> Nodes:
    after = state_nodes(result.effective, facts_after(request, result))
    for tie, node in after.items():
        _mark(node, before.get(tie))
    reports = {value_tie(report.intent_id, report.field): report for report in result.field_results}
    retired = dict.fromkeys(request.done or (), "done") | dict.fromkeys(request.dismiss or (), "dismissed")
    nodes: Nodes = {}
    for tie, old in before.items():
        if tie in after:
            nodes[tie] = after[tie]
        elif (report := reports.get(tie)) and report.status in _IN_DOUBT:
            nodes[tie] = _doubted(old, report)
        else:
            # A parent stands before its parts, and they go for the same reason as it does.
            parent = nodes.get(old["parent"], {})
            mark = retired.get(tie) or (report and report.status) or (parent.get("gone") and parent["mark"])
            nodes[tie] = old | {"gone": True, "mark": mark or _ending(old, tie, result)}
    nodes |= after
    _add_decisions(nodes, result)
    return nodes


def nested(nodes: Nodes) -> list[Node]:
    children: dict[str | None, list[Node]] = defaultdict(list)
    for tie, node in nodes.items():
        shown = {key: part for key, part in node.items() if part and key != "parent"}
        children[node["parent"]].append({**shown, "tie": tie, "children": children[tie]})
    for parent, siblings in children.items():
        # Goals come first at the top. Inside a goal, its own parts come before its subgoals.
        siblings.sort(key=lambda node, at_top=parent is None: (node["kind"] == "goal") != at_top)
    return children[None]


def goal_labels(state: Snapshot) -> dict[str, str]:
    """What to call each goal, by its id. Goals with the same text are told apart by their ids."""
    counts = Counter(goal.goal for goal in state.walk())
    return {goal.id: goal.goal if counts[goal.goal] == 1 else f"{goal.goal} ({goal.id})" for goal in state.walk()}


def _mark(node: Node, old: Node | None) -> None:
    if old is None:
        node["mark"] = node.get("status", "added")
    elif old != node:
        node["mark"] = node.get("status") or ("settled" if old["kind"] == "draft" else "changed")
        if node["kind"] == "draft" or old["kind"] == "draft":
            return
        if old["text"] != node["text"]:
            node["was"] = old["text"]
        lost = [tag for tag in old.get("tags", ()) if tag not in node["tags"]]
        lost += [f"a {old['kind']}"] if old["kind"] != node["kind"] else []
        lost += ["elsewhere in the tree"] if old["parent"] != node["parent"] else []
        node["notes"] = [f"was {each}" for each in lost]


def _doubted(old: Node, report: FieldResult) -> Node:
    """A value that left and has no draft, as with a fact. The status is that of the news, not of the old value."""
    said = report.raw_text if report.status != "invalidated" else None
    return old | {"text": said or "", "valid": old["text"], "mark": report.status, "notes": [report.explanation or ""]}


def _ending(node: Node, tie: str, result: IntentResult) -> str:
    if node["kind"] in ("question", "draft"):
        return "closed"
    if node["kind"] in ("value", "fact"):
        return "removed"
    return "retired" if any(each.id == tie for each in result.turn.retired) else "withdrawn"


def _add_decisions(nodes: Nodes, result: IntentResult) -> None:
    """What cannot be found by comparing: a decision that leaves the state as it was, or a change of a masked value."""
    for index, change in enumerate(result.turn.changes):
        if not isinstance(change.target, ObjectTarget):
            tie = change_tie(index)
            nodes[tie] = {"kind": "decision", "text": change.description, "parent": None, "mark": "unresolved"}
            continue
        if (node := nodes.get(change.target.id)) and (change.effect != "applied" or change.operation == "confirm"):
            node["notes"] = [*node.get("notes", ()), change.description]
            node.setdefault("mark", "confirmed" if change.effect == "applied" else change.effect)
        for delta in change.deltas or ():
            match pointer_steps(delta.path):
                case ["inputs", field] if value := nodes.get(value_tie(change.target.id, field)):
                    value.setdefault("mark", "changed")
                case _:
                    pass


def _snapshot_nodes(state: Snapshot) -> Iterator[tuple[str, Node]]:
    parents = {child.id: goal.id for goal in state.walk() for child in goal.children}
    for goal in state.walk():
        yield goal.id, {"kind": "goal", "text": goal.goal, "parent": parents.get(goal.id), "tags": _goal_tags(goal)}
        yield from _value_nodes(goal.inputs | goal.extensions, goal.id)
        yield from ((value_tie(goal.id, each.field), _draft_node(each, goal.id)) for each in goal.drafts)
        yield from ((each.id, _constraint_node(each, goal.id)) for each in goal.constraints)
    yield from ((each.id, _constraint_node(each, None)) for each in state.constraints)
    labels = goal_labels(state) if state.relations else {}
    for each in state.relations:
        source, target = (labels.get(end, end) for end in (each.from_id, each.to_id))
        tags = [each.kind, *([f"if {each.condition}"] if each.condition else [])]
        yield each.id, {"kind": "relation", "text": f"{source} → {target}", "parent": None, "tags": tags}
    for question in state.unresolved:
        yield f"question {question}", {"kind": "question", "text": question, "parent": None}


def _goal_tags(goal: Goal) -> list[str]:
    named = [("action", goal.action), ("target", goal.target), ("domain", goal.domain)]
    named += [("output", each) for each in goal.expected_output or ()]
    tags = [f"{name}: {text}" for name, text in named if text]
    tags += ["optional"] if goal.optional else []
    return tags if goal.understanding == "clear" else [*tags, goal.understanding]


def _value_nodes(values: JsonObject, goal_id: str | None) -> Iterator[tuple[str, Node]]:
    kind = "value" if goal_id else "fact"
    for name, value in values.items():
        yield value_tie(goal_id, name), {"kind": kind, "name": name, "text": json_text(value), "parent": goal_id}


def _draft_node(draft: Draft, goal_id: str) -> Node:
    return {
        "kind": "draft",
        "name": draft.field,
        "text": json_text(draft.proposed) if draft.has_proposed else "",
        "valid": json_text(draft.before) if draft.has_before else None,
        "status": draft.status,
        "parent": goal_id,
        "notes": [draft.explanation],
    }


def _constraint_node(constraint: Constraint, goal_id: str | None) -> Node:
    tags = ["global"] if constraint.scope.type == "global" else []
    tags += ["not yet"] if constraint.not_yet else []
    tags += ["suspended for one message"] if constraint.suspended else []
    if constraint.forbids:
        tags += [f"forbids {key}: {json_text(part)}" for key, part in constraint.forbids.to_dict().items()]
    if origin := constraint.origin:
        tags.append(f"outlived: {origin.goal} {json_text(origin.values) if origin.values else ''}".strip())
    return {"kind": constraint.kind, "text": constraint.text, "parent": goal_id, "tags": tags}
