"""A result as a tree: the whole state first, then what this turn did to it and what is still in doubt."""

from collections.abc import Iterable, Iterator

from rich.text import Text
from rich.tree import Tree

from ...engine.contract.constraints import Constraint
from ...engine.contract.result import Change, Delta, FieldResult, IntentResult, Issue
from ...engine.contract.snapshot import Goal, Relation
from ...engine.contract.wire import JsonObject
from .screen import as_written, plain

_CONSTRAINT_STYLES = {"prohibition": "bold red", "precondition": "yellow", "requirement": "blue", "preference": "cyan"}
_CHANGE_MARKS = {"add": ("+", "green"), "modify": ("~", "yellow"), "confirm": ("=", "cyan")}
_STATUS_STYLES = {"present": "green", "explicit_null": "green", "invalid": "red", "invalidated": "red"}


def result_tree(result: IntentResult) -> Tree:
    state = result.effective
    status = plain(result.status, "green" if result.status == "complete" else "yellow")
    tree = Tree(_line(plain(result.turn.kind, "bold"), status), guide_style="dim")
    sections: dict[str, Iterable[Text | Tree]] = {
        "Goals": (_goal(goal, result) for goal in state.intents),
        "Constraints on every goal": map(_constraint, state.constraints),
        "Relations": (_relation(each, result) for each in state.relations),
        "Facts": _values(result.turn.facts, None, result),
        "Changes": map(_change, result.turn.changes),
        "Open questions": _questions(result),
        "Suggestions": (plain(each.text) for each in result.suggestions or ()),
    }
    for title, entries in sections.items():
        if (section := _branch(plain(title, "bold"), entries)).children:
            tree.children.append(section)
    return tree


def _line(*parts: Text | None) -> Text:
    return Text("  ").join(part for part in parts if part)


def _branch(label: Text, entries: Iterable[Text | Tree]) -> Tree:
    branch = Tree(label)
    branch.children = [each if isinstance(each, Tree) else Tree(each) for each in entries]
    return branch


def _goal(goal: Goal, result: IntentResult) -> Tree:
    doubt = None if goal.understanding == "clear" else plain(goal.understanding, "yellow")
    optional = plain("optional", "cyan") if goal.optional else None
    return _branch(
        _line(plain(goal.goal, "bold"), doubt, optional, plain(goal.id, "dim")),
        [
            *map(_constraint, goal.constraints),
            *_values(goal.inputs | goal.extensions, goal.id, result),
            *(_line(plain("output", "blue"), plain(each)) for each in goal.expected_output or ()),
            *(_goal(child, result) for child in goal.children),
        ],
    )


def _constraint(constraint: Constraint) -> Text:
    phase = plain("this phase only", "dim") if constraint.scope.type == "phase" else None
    return _line(plain(constraint.kind, _CONSTRAINT_STYLES[constraint.kind]), plain(constraint.text), phase)


def _relation(relation: Relation, result: IntentResult) -> Text:
    start, end = (
        plain(goal.goal) if (goal := result.find(each)) else None for each in (relation.from_id, relation.to_id)
    )
    condition = plain(f"({relation.condition})", "yellow") if relation.condition else None
    return _line(start, plain(relation.kind, "blue"), end, condition)


def _values(held: JsonObject, goal_id: str | None, result: IntentResult) -> Iterator[Text]:
    reports = {each.field: each for each in result.field_results if each.intent_id == goal_id}
    unsaid = [field for field, report in reports.items() if report.status == "not_provided"]
    for field in dict.fromkeys([*reports, *held]):
        if field not in unsaid:
            name = (
                plain(field, "cyan") + Text(" = ") + as_written(held[field]) if field in held else plain(field, "cyan")
            )
            yield _line(name, *(_report(reports[field]) if field in reports else ()))
    if unsaid:
        yield plain(f"{', '.join(unsaid)}  not_provided", "dim")


def _report(report: FieldResult) -> Iterator[Text]:
    yield plain(report.status, _STATUS_STYLES.get(report.status, "yellow"))
    # A source in the baseline is the stored value itself, not words that anyone said.
    said = [ref.quote for ref in report.source_refs or () if ref.quote and ref.root != "baseline"]
    yield from (plain(f"“{quote}”", "dim") for quote in said)
    if not report.has_value and report.explanation:
        yield plain(report.explanation)


def _change(change: Change) -> Tree:
    mark = _CHANGE_MARKS.get(change.operation, ("-", "red"))
    return _branch(plain(*mark) + plain(f" {change.description}"), map(_delta, change.deltas or ()))


def _delta(delta: Delta) -> Text:
    before = as_written(delta.before) if delta.has_before else plain("nothing", "dim")
    after = as_written(delta.after) if delta.operation == "set" else plain("nothing", "dim")
    return _line(plain(delta.path.removeprefix("/inputs").removeprefix("/"), "cyan"), before + Text(" → ") + after)


def _questions(result: IntentResult) -> Iterator[Text | Tree]:
    raised = {issue.message for issue in result.issues}
    yield from (plain(text) for text in result.effective.unresolved if text not in raised)
    yield from map(_issue, result.issues)


def _issue(issue: Issue) -> Tree:
    questions = (plain(each.question, "yellow") for each in issue.questions or ())
    options = (plain(f"{number}. {each.description}") for number, each in enumerate(issue.candidates or (), 1))
    return _branch(_line(plain(issue.message), plain(issue.code, "dim")), [*questions, *options])
