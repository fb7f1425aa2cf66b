"""What a turn did to each part of the state, and why. What the turn took out stays in its old place.

The marks come from comparing the two states, so they also show what a turn corrected from history.
"""

from ...engine.contract.constraints import wording_of
from ...engine.contract.request import Request
from ...engine.contract.result import FieldResult, IntentResult, ObjectTarget, Retired
from ...engine.lifecycle.carry import facts_after
from .decisions import add_decisions, add_doubts
from .quotes import question_tie, value_tie
from .tree import Node, Nodes, add_note, state_nodes

_IN_DOUBT = ("unknown", "invalid", "invalidated")


def marked_nodes(before: Nodes, request: Request, result: IntentResult) -> Nodes:
    after = state_nodes(result.effective, facts_after(request, result))
    reports = {value_tie(report.intent_id, report.field): report for report in result.field_results}
    retired = retired_by_tie(request, result)
    for tie, node in after.items():
        _mark(node, old := before.get(tie))
        if old and old["kind"] == "draft":
            _explain_draft(node, old, reports.get(tie), dismissed=tie in retired)
    endings = _known_endings(before, after, retired, request, result)
    nodes: Nodes = {}
    for tie, old in before.items():
        report = reports.get(tie)
        if tie in after:
            nodes[tie] = after[tie]
        elif tie in endings:
            nodes[tie] = old | {"gone": True, "notes": []} | endings[tie]
        elif report and report.status in _IN_DOUBT:
            nodes[tie] = _doubted(old, report)
        else:
            # A parent stands before its parts, and they go for the same reason as it does.
            parent = nodes.get(old["parent"], {})
            mark = (report and report.status) or (parent.get("gone") and parent["mark"])
            nodes[tie] = old | {"gone": True, "notes": [], "mark": mark or _ending(old, retired=tie in retired)}
    nodes |= after
    add_decisions(nodes, result)
    add_doubts(nodes, result)
    return nodes


def retired_by_tie(request: Request, result: IntentResult) -> dict[str, Retired]:
    """A result names a draft or a question by an id, but the page knows one by its field and the other by its text."""
    goals = request.baseline.walk() if request.baseline else ()
    drafts = {draft.id: value_tie(goal.id, draft.field) for goal in goals for draft in goal.drafts}
    return {
        drafts.get(each.id, question_tie(each.text)) if each.kind == "question" else each.id: each
        for each in result.turn.retired
    }


def _mark(node: Node, old: Node | None) -> None:
    if old is None:
        node["mark"] = node.get("status", "added")
    elif old != node:
        node["mark"] = node.get("status") or ("settled" if old["kind"] == "draft" else "changed")
        if node["kind"] == "draft" or old["kind"] == "draft":
            return
        if "conditionAfter" in old and node["kind"] == "precondition":
            add_note(node, f"It became a precondition when the caller completed “{old['conditionAfter']}”.")
            return
        if old["text"] != node["text"]:
            node["was"] = old["text"]
        lost = [tag for tag in old.get("tags", ()) if tag not in node["tags"]]
        lost += [f"a {old['kind']}"] if old["kind"] != node["kind"] else []
        lost += ["elsewhere in the tree"] if old["parent"] != node["parent"] else []
        node["notes"] = [f"was {each}" for each in lost]


def _explain_draft(node: Node, draft: Node, report: FieldResult | None, *, dismissed: bool) -> None:
    """For a field that had a draft. Only the user's answer makes it `settled`."""
    sources = (report.source_refs if report else None) or []
    is_answered = any(each.quote or each.root != "baseline" for each in sources)
    if dismissed and node["kind"] == "value" and node["text"] == draft["valid"] and not is_answered:
        # Today a dismissed draft leaves its field empty, but a trace may come from an engine that did otherwise.
        node["mark"] = "dismissed"
        add_note(node, "The value from before the draft is back.")
    elif dismissed:
        add_note(node, "The caller dismissed its earlier draft.")
    elif node["kind"] == "value" and sources and not is_answered:
        node["mark"] = "restored"
        add_note(node, "The value that its draft held is legal now.")


def _known_endings(
    before: Nodes, after: Nodes, retired: dict[str, Retired], request: Request, result: IntentResult
) -> Nodes:
    """The marks of the parts that went for a reason of their own, whatever became of their goal."""
    endings: Nodes = {tie: {"mark": "done"} for tie in request.done or ()}
    withdrawn = {
        change.target.id
        for change in result.turn.changes
        if isinstance(change.target, ObjectTarget) and change.effect == "applied"
        if change.operation in ("withdraw", "reject")
    }
    for tie in retired.keys() & before.keys():
        old = before[tie]
        has_goal = old["parent"] in after or old["parent"] in withdrawn
        if retired[tie].id in (request.dismiss or ()) or (old["kind"] == "draft" and has_goal):
            endings[tie] = {"mark": "dismissed"}
        elif old["kind"] == "prohibition" and old["parent"] and not has_goal:
            # A prohibition outlives a finished goal, unless a global one in the same words covers it.
            rules = [each for each in after.values() if each["parent"] is None]
            rules += [before[each] for each in withdrawn & before.keys()]
            if any(_is_equal_rule(each, old) for each in rules):
                note = "Its goal is done. It merged into a global rule in the same words, which carries it on."
                endings[tie] = {"mark": "merged", "notes": [note]}
    return endings | {tie: {"mark": "withdrawn"} for tie in withdrawn}


def _is_equal_rule(node: Node, rule: Node) -> bool:
    return node["kind"] == "prohibition" and wording_of(node["text"]) == wording_of(rule["text"])


def _doubted(old: Node, report: FieldResult) -> Node:
    """A value that left and has no draft, as with a fact. The status is that of the news, not of the old value."""
    said = report.raw_text if report.status != "invalidated" else None
    return old | {"text": said or "", "valid": old["text"], "mark": report.status, "notes": [report.explanation or ""]}


def _ending(node: Node, *, retired: bool) -> str:
    if node["kind"] in ("question", "draft"):
        return "closed"
    if node["kind"] in ("value", "fact"):
        return "removed"
    return "retired" if retired else "withdrawn"
