"""The state after a turn, with what the turn took out of it left in its old place.

The marks come from comparing the two states, so they also show what a turn corrected from history.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ...engine.contract.constraints import Constraint
from ...engine.contract.plain import json_text
from ...engine.contract.request import Request
from ...engine.contract.result import IntentResult, ObjectTarget
from ...engine.contract.snapshot import Goal, Snapshot
from ...engine.contract.wire import JsonObject
from ...engine.lifecycle.carry import facts_after
from .quotes import change_tie, value_tie

Node = dict[str, Any]
"""`kind`, `text` and `tie`; and where they apply `name`, `tags`, `mark`, `gone`, `was`, `notes` and `children`."""


def state_tree(request: Request, result: IntentResult | None) -> list[Node]:
    """Without a result, the state as it stayed."""
    before = _nodes(request.baseline, request.previous_facts)
    if result is None:
        return _nested(before)
    after = _nodes(result.effective, facts_after(request, result))
    not_done = _nodes(request.starting_state(), request.previous_facts) if request.done else before
    statuses = {value_tie(report.intent_id, report.field): report.status for report in result.field_results}
    for tie, node in after.items():
        _mark(node, before.get(tie))
    for tie in before.keys() - after.keys():
        gone = "closed" if before[tie]["kind"] == "question" else statuses.get(tie, "withdrawn")
        before[tie] |= {"gone": True, "mark": gone if tie in not_done else "done"}
    nodes = before | after
    _add_decisions(nodes, result)
    return _nested(nodes)


def _mark(node: Node, old: Node | None) -> None:
    if old is None:
        node["mark"] = "added"
    elif old != node:
        node["mark"] = "changed"
        if old["text"] != node["text"]:
            node["was"] = old["text"]
        lost = [tag for tag in old.get("tags", ()) if tag not in node["tags"]]
        lost += [f"a {old['kind']}"] if old["kind"] != node["kind"] else []
        lost += ["elsewhere in the tree"] if old["parent"] != node["parent"] else []
        node["notes"] = [f"was {each}" for each in lost]


def _add_decisions(nodes: dict[str, Node], result: IntentResult) -> None:
    """Those that leave the state as it was, and so cannot be found by comparing."""
    for index, change in enumerate(result.turn.changes):
        if not isinstance(change.target, ObjectTarget):
            tie = change_tie(index)
            nodes[tie] = {"kind": "decision", "text": change.description, "parent": None, "mark": "unresolved"}
        elif (node := nodes.get(change.target.id)) and (change.effect != "applied" or change.operation == "confirm"):
            node.setdefault("notes", []).append(change.description)


def _nested(nodes: dict[str, Node]) -> list[Node]:
    children: dict[str | None, list[Node]] = defaultdict(list)
    for tie, node in nodes.items():
        children[node.pop("parent")].append({**node, "tie": tie, "children": children[tie]})
    for parent, siblings in children.items():
        # Goals come first at the top. Inside a goal, its own parts come before its subgoals.
        siblings.sort(key=lambda node, at_top=parent is None: (node["kind"] == "goal") != at_top)
    return children[None]


def _nodes(state: Snapshot | None, facts: JsonObject) -> dict[str, Node]:
    return dict([*(_state_nodes(state) if state else ()), *_value_nodes(facts, None)])


def _state_nodes(state: Snapshot) -> Iterator[tuple[str, Node]]:
    goals = {goal.id: goal for goal in state.walk()}
    parents = {child.id: goal.id for goal in goals.values() for child in goal.children}
    for goal in goals.values():
        yield goal.id, {"kind": "goal", "text": goal.goal, "parent": parents.get(goal.id), "tags": _goal_tags(goal)}
        yield from _value_nodes(goal.inputs | goal.extensions, goal.id)
        yield from (_constraint_node(each, goal.id) for each in goal.constraints)
    yield from (_constraint_node(each, None) for each in state.constraints)
    for each in state.relations:
        source, target = (goals[end].goal if end in goals else end for end in (each.from_id, each.to_id))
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


def _constraint_node(constraint: Constraint, goal_id: str | None) -> tuple[str, Node]:
    tags = [] if constraint.scope.type == "intent" else [constraint.scope.type]
    return constraint.id, {"kind": constraint.kind, "text": constraint.text, "parent": goal_id, "tags": tags}
