"""A result as a tree: the whole state first, then what this turn did to it and what is still in doubt."""

from collections.abc import Iterable, Iterator, Mapping

from rich.text import Text
from rich.tree import Tree

from ...engine.contract.constraints import Constraint
from ...engine.contract.drafts import Draft
from ...engine.contract.result import (
    AgendaEntry,
    AgendaQuestion,
    Change,
    Delta,
    FieldResult,
    IntentResult,
    Retired,
    open_questions,
)
from ...engine.contract.snapshot import Goal, Relation
from ...engine.contract.wire import JsonObject
from .screen import as_written, plain

_CONSTRAINT_STYLES = {"prohibition": "bold red", "precondition": "yellow", "requirement": "blue", "preference": "cyan"}
_CHANGE_MARKS = {"add": ("+", "green"), "modify": ("~", "yellow"), "confirm": ("=", "cyan")}
_AGENDA_STYLES = {"ready": "bold green", "waiting": "blue", "asking": "yellow"}
_STATUS_STYLES = {"present": "green", "explicit_null": "green", "invalid": "red", "invalidated": "red"}


def result_tree(result: IntentResult) -> Tree:
    state = result.effective
    status = plain(result.status, "green" if result.status == "complete" else "yellow")
    tree = Tree(_line(plain(result.turn.kind, "bold"), status), guide_style="dim")
    agenda = {entry.intent_id: entry for entry in result.agenda}
    sections: dict[str, Iterable[Text | Tree]] = {
        "Goals": (_goal(goal, result, agenda) for goal in state.intents),
        "Constraints on every goal": map(_constraint, state.constraints),
        "Relations": (_relation(each, result) for each in state.relations),
        "Facts": _values(result.turn.facts, None, result),
        "Changes": map(_change, result.turn.changes),
        "Retired": map(_retired, result.turn.retired),
        "Unread messages": (_line(plain(each.text, "red"), plain(each.id, "dim")) for each in result.unread),
        "Open questions": _other_questions(result),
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


def _goal(goal: Goal, result: IntentResult, agenda: Mapping[str, AgendaEntry]) -> Tree:
    entry = agenda[goal.id]
    unread = {each.id for each in result.unread}
    doubt = None if goal.understanding == "clear" else plain(goal.understanding, "yellow")
    optional = plain("optional", "cyan") if goal.optional else None
    return _branch(
        _line(
            plain(goal.goal, "bold"),
            plain(entry.state, _AGENDA_STYLES[entry.state]),
            doubt,
            optional,
            plain(goal.id, "dim"),
        ),
        [
            *map(_constraint, goal.constraints),
            *_values(goal.inputs | goal.extensions, goal.id, result, goal.drafts),
            *map(_draft, goal.drafts),
            *(_line(plain("output", "blue"), plain(each)) for each in goal.expected_output or ()),
            *(_question(each) for each in entry.questions if each.id not in unread),
            *[_line(plain("waits for", "blue"), plain(", ".join(entry.waits_for), "dim"))] * bool(entry.waits_for),
            *(_goal(child, result, agenda) for child in goal.children),
        ],
    )


def _constraint(constraint: Constraint) -> Text:
    notes = [
        "this phase only" if constraint.not_yet or constraint.scope.type == "phase" else None,
        "permitted this once" if constraint.suspended else None,
        constraint.origin and f"from “{constraint.origin.goal}”",
        constraint.id,
    ]
    kind = plain(constraint.kind, _CONSTRAINT_STYLES[constraint.kind])
    return _line(kind, plain(constraint.text), *(plain(note, "dim") for note in notes if note))


def _relation(relation: Relation, result: IntentResult) -> Text:
    start, end = (
        plain(goal.goal) if (goal := result.find(each)) else None for each in (relation.from_id, relation.to_id)
    )
    condition = plain(f"({relation.condition})", "yellow") if relation.condition else None
    return _line(start, plain(relation.kind, "blue"), end, condition)


def _values(
    held: JsonObject, goal_id: str | None, result: IntentResult, drafts: Iterable[Draft] = ()
) -> Iterator[Text]:
    drafted = {each.field for each in drafts}
    reports = {
        each.field: each for each in result.field_results if each.intent_id == goal_id and each.field not in drafted
    }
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


def _draft(draft: Draft) -> Tree:
    sides = {"before": draft.has_before, "proposed": draft.has_proposed}
    values = (
        plain(f"{side} ", "dim") + as_written(getattr(draft, side)) for side, is_given in sides.items() if is_given
    )
    status = plain(draft.status, _STATUS_STYLES.get(draft.status, "yellow"))
    return _branch(
        _line(plain(draft.field, "cyan"), status, *values, plain(draft.id, "dim")), [plain(draft.explanation, "dim")]
    )


def _retired(retired: Retired) -> Text:
    return _line(plain("goal" if retired.kind == "intent" else retired.kind, "blue"), plain(retired.text))


def _change(change: Change) -> Tree:
    mark = _CHANGE_MARKS.get(change.operation, ("-", "red"))
    return _branch(plain(*mark) + plain(f" {change.description}"), map(_delta, change.deltas or ()))


def _delta(delta: Delta) -> Text:
    before = as_written(delta.before) if delta.has_before else plain("nothing", "dim")
    after = as_written(delta.after) if delta.operation == "set" else plain("nothing", "dim")
    return _line(plain(delta.path.removeprefix("/inputs").removeprefix("/"), "cyan"), before + Text(" → ") + after)


def _other_questions(result: IntentResult) -> Iterator[Tree]:
    """Those that no goal shows: about the request as a whole, and about facts or labels."""
    shown = {each.id for entry in result.agenda for each in entry.questions}
    yield from (_question(each) for _, each in open_questions(result.effective) if each.id not in shown)
    for issue in result.issues:
        if issue.container in ("facts", "extensions"):
            yield from (_question(AgendaQuestion(question=each.question)) for each in issue.questions or ())


def _question(question: AgendaQuestion) -> Tree:
    options = (plain(f"{number}. {each}") for number, each in enumerate(question.options or (), 1))
    return _branch(_line(plain(f"? {question.question}", "yellow"), plain(question.id or "", "dim")), options)
