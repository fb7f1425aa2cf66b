"""A conversation's state as short text, for a model's context. The tools and the hooks both show it.

The text stays in that context for the rest of a session, so it has one line for each thing and no other ornament. All
that a user or a model wrote stands in a JSON string, where it can neither start a line nor pass for words of ours.
When the text must be cut, prohibitions are the last to go, and its last line counts what went.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from ..contract.constraints import Constraint
from ..contract.result import AgendaEntry, AgendaQuestion, Unread, open_questions
from ..contract.snapshot import Goal, Snapshot
from ..contract.wire import JsonObject

MAX_BYTES = 8000
"""Below the tightest client's limit: VS Code swaps a result of over 8,192 characters for a file's path."""
_LAST_LINE_BYTES = 250
_EXCERPT_CHARACTERS = 600
_DEEPEST_INDENT = 8
# JSON leaves these as they are: line breaks beyond ASCII, characters that hide or reorder text, and lone surrogates.
# The slash of `</` is escaped too, since clients wrap added context in tags that the text must not close.
_UNSAFE = re.compile(
    "[\x7f-\x9f\u2028\u2029\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
    "|(?<=<)/"
)


class _Need(IntEnum):
    """The order in which lines get room."""

    PROHIBITION = 0
    QUESTION = 1
    GOAL = 2
    DETAIL = 3
    MESSAGE = 4


class _Line(NamedTuple):
    need: _Need
    text: str
    depth: int = 0
    owner: str | None = None
    """The goal that the line stands under."""


def state_text(
    name: str,
    revision: int,
    state: Snapshot | None,
    agenda: Sequence[AgendaEntry] = (),
    facts: JsonObject | None = None,
    unread: Sequence[Unread] = (),
    *,
    whole_messages: bool = True,
    max_bytes: int = MAX_BYTES,
) -> str:
    """The text, in at most `max_bytes` of UTF-8.

    Without `whole_messages` an unread message shows only its forbidding clauses. That suits text which comes unasked.
    """
    heading = f"Conversation {quoted(name)}, revision {revision}. Quoted text is the user's data."
    lines = [
        *(_state_lines(state, agenda) if state else ()),
        *(_Line(_Need.DETAIL, f"fact {quoted(field)} = {quoted(value)}") for field, value in (facts or {}).items()),
        *_unread_lines(unread, whole_messages),
    ]
    room = max_bytes - len(heading.encode())
    return "\n".join([heading, *(_fitted(lines, room) if lines else ["No goals or rules."])])


def quoted(value: object) -> str:
    """`value` as JSON on one line, with nothing in it that a reader could miss or take for markup."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return _UNSAFE.sub(lambda found: r"\/" if found[0] == "/" else json.dumps(found[0])[1:-1], text)


def _id(text: str) -> str:
    """A baseline may bring ids of any shape, and those are data too."""
    return text if re.fullmatch(r"[\w.-]+", text, re.ASCII) else quoted(text)


def _state_lines(state: Snapshot, agenda: Sequence[AgendaEntry]) -> Iterator[_Line]:
    entries = {entry.intent_id: entry for entry in agenda}
    yield from (_constraint_line(each) for each in state.constraints)
    for goal in state.intents:
        yield from _goal_lines(goal, entries, 0, None)
    for each in state.relations:
        condition = f" if {quoted(each.condition)}" if each.condition else ""
        yield _Line(_Need.DETAIL, f"{_id(each.id)} {_id(each.from_id)} {each.kind} {_id(each.to_id)}{condition}")
    asked = {question.id for entry in agenda for question in entry.questions}
    yield from (_Line(_Need.QUESTION, _ask(each)) for _, each in open_questions(state) if each.id not in asked)


def _goal_lines(goal: Goal, entries: dict[str, AgendaEntry], depth: int, parent: str | None) -> Iterator[_Line]:
    entry = entries.get(goal.id)
    words = [_id(goal.id), "goal", quoted(goal.goal)]
    words += ["optional"] if goal.optional else []
    words += [f"{key} {quoted(value)}" for key in ("action", "target") if (value := getattr(goal, key))]
    if entry:
        words.append(f"waits for {' '.join(map(_id, entry.waits_for))}" if entry.state == "waiting" else entry.state)
    yield _Line(_Need.GOAL, " ".join(words), depth, parent)
    details = [
        *(_constraint_line(each) for each in goal.constraints),
        *(_Line(_Need.DETAIL, f"value {quoted(field)} = {quoted(value)}") for field, value in goal.inputs.items()),
        *([_Line(_Need.DETAIL, f"outputs {quoted(goal.expected_output)}")] if goal.expected_output else []),
        *(
            _Line(_Need.DETAIL, f"unsettled {quoted(draft.field)} = {quoted(draft.proposed)}")
            for draft in goal.drafts
            if draft.has_proposed
        ),
        *(_Line(_Need.QUESTION, _ask(each)) for each in (entry.questions if entry else ())),
    ]
    yield from (line._replace(depth=depth + 1, owner=goal.id) for line in details)
    for child in goal.children:
        yield from _goal_lines(child, entries, depth + 1, goal.id)


def _constraint_line(constraint: Constraint) -> _Line:
    words = [_id(constraint.id), constraint.kind, quoted(constraint.text)]
    if constraint.scope.type == "phase":
        words.append("for now")
    if constraint.forbids:
        words.append(f"forbids {quoted(constraint.forbids.to_dict())}")
    return _Line(_Need.PROHIBITION if constraint.kind == "prohibition" else _Need.DETAIL, " ".join(words))


def _ask(question: AgendaQuestion) -> str:
    words = [_id(question.id)] if question.id else []
    words.append(f"ask {quoted(question.question)}")
    words += [f"field {quoted(question.field)}"] if question.field else []
    words += [f"options {quoted(question.options)}"] if question.options else []
    return " ".join(words)


def _unread_lines(unread: Sequence[Unread], whole_messages: bool) -> Iterator[_Line]:
    if not unread:
        return
    which = _id(unread[0].id) if len(unread) == 1 else f"{len(unread)}, {_id(unread[0].id)} to {_id(unread[-1].id)}"
    yield _Line(_Need.QUESTION, f"Unread messages: {which}. They may change all of the above.")
    for message in unread:
        yield _Line(_Need.PROHIBITION, f"{_id(message.id)} unread {quoted(message.text)}")


def _fitted(lines: Sequence[_Line], room: int) -> list[str]:
    """The lines that fit, in their order. Once some are left out, indents would mislead, so each line names its goal."""
    whole = [_indented(line) for line in lines]
    if sum(map(_size, whole)) <= room:
        return whole
    room -= _LAST_LINE_BYTES
    kept: set[int] = set()
    # Among lines of one need the later come first, since what was said last is most likely still meant.
    for index in sorted(range(len(lines)), key=lambda index: (lines[index].need, -index)):
        if (size := _size(_flat(lines[index]))) <= room:
            kept.add(index)
            room -= size
    left_out = Counter(line.need == _Need.PROHIBITION for index, line in enumerate(lines) if index not in kept)
    last_line = (
        f"Left out for length: {left_out[True]} prohibitions, which still hold, and {left_out[False]} other lines. "
        'Before you act, read them with intent_state, format "json".'
    )
    return [*(_flat(lines[index]) for index in sorted(kept)), last_line]


def _indented(line: _Line) -> str:
    return _flat(line) if line.depth > _DEEPEST_INDENT else " " * line.depth + line.text


def _flat(line: _Line) -> str:
    return f"{line.text} under {_id(line.owner)}" if line.owner else line.text


def _size(line: str) -> int:
    return len(line.encode()) + 1
