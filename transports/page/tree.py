"""A state as a tree of nodes, each known by the tie that its quotes have too."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from ...engine.contract.constraints import Constraint
from ...engine.contract.drafts import Draft
from ...engine.contract.plain import json_text
from ...engine.contract.snapshot import Goal, Snapshot
from ...engine.contract.wire import JsonObject
from .quotes import question_tie, value_tie

Node = dict[str, Any]
"""`kind`, `text` and `parent`. Where they apply: `name`, `tags`, `notes`, `mark`, `gone`, `since`, the `status` of a
draft, the text that it `was`, and the value that was `valid` before it fell into doubt. A relation with a
condition names the goal that it is a `conditionAfter`, a doubted rule has its `issue`, and the target of a conditional
decision has a `pending` note for each condition."""
Nodes = dict[str, Node]
"""By their ties."""


def state_nodes(state: Snapshot | None, facts: JsonObject) -> Nodes:
    return dict([*(_snapshot_nodes(state) if state else ()), *_value_nodes(facts, None)])


def add_note(node: Node, note: str) -> None:
    """The list is replaced, since a node may share it with its copy in the state before the turn."""
    node["notes"] = [*node.get("notes", ()), note]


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
        node: Node = {"kind": "relation", "text": f"{source} → {target}", "parent": None, "tags": tags}
        yield each.id, node | ({"conditionAfter": source} if each.condition else {})
    for question in state.unresolved:
        yield question_tie(question), {"kind": "question", "text": question, "parent": None}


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
