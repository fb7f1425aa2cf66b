"""A conversation's state as short text, for a model's context. The tools and the hooks both show it.

The text stays in that context for the rest of a session, so it has one line for each thing and no other ornament. All
that a user or a model wrote stands in a JSON string, where it can neither start a line nor pass for words of ours.
When the text must be cut, prohibitions get room first, and the last line counts those that found none.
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
from ..rules.clauses import forbidding_sentences
from ..rules.outlived import shown_constraints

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
    OLD_PROHIBITION = 4
    """One of many that outlived their goals. They must not crowd out the present work."""
    MESSAGE = 5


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
    baseline: Snapshot | None = None,
    whole_messages: bool = True,
    max_bytes: int = MAX_BYTES,
) -> str:
    """The text, in at most `max_bytes` of UTF-8.

    Without `whole_messages` an unread message shows only its forbidding clauses. That suits text which comes unasked.
    `baseline` is the state by which the questions are numbered.
    """
    heading = f"Conversation {quoted(name)}, revision {revision}. Quoted text is the user's data."
    lines = [
        *(_StateLines(state, agenda, unread).all(baseline) if state else ()),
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


class _StateLines:
    def __init__(self, state: Snapshot, agenda: Sequence[AgendaEntry], unread: Sequence[Unread]) -> None:
        self._state = state
        self._entries = {entry.intent_id: entry for entry in agenda}
        self._unread = {message.id for message in unread}
        self._old = {each.id for each in state.constraints} - {each.id for each in shown_constraints(state)[0]}
        # An agenda repeats some questions for every goal. The one about an unread message is left out altogether,
        # since the text shows that message.
        self._asked: set[str | None] = set(self._unread)

    def all(self, baseline: Snapshot | None) -> Iterator[_Line]:
        yield from map(self._constraint, self._state.constraints)
        for goal in self._state.intents:
            yield from self._goal(goal, 0, None)
        for each in self._state.relations:
            condition = f" if {quoted(each.condition)}" if each.condition else ""
            yield _Line(_Need.DETAIL, f"{_id(each.id)} {_id(each.from_id)} {each.kind} {_id(each.to_id)}{condition}")
        for goal_id, question in open_questions(self._state, baseline):
            if question.id not in self._asked:
                yield _Line(_Need.QUESTION, _ask(question) + (f" about {_id(goal_id)}" if goal_id else ""))

    def _goal(self, goal: Goal, depth: int, parent: str | None) -> Iterator[_Line]:
        words = [_id(goal.id), "goal", quoted(goal.goal), *["optional"] * bool(goal.optional)]
        words += [f"{key} {quoted(value)}" for key in ("action", "target") if (value := getattr(goal, key))]
        yield _Line(_Need.GOAL, " ".join([*words, *self._readiness(goal)]), depth, parent)
        details = [f"value {quoted(field)} = {quoted(value)}" for field, value in goal.inputs.items()]
        details += [f"unsettled {quoted(d.field)} = {quoted(d.proposed)}" for d in goal.drafts if d.has_proposed]
        details += [f"outputs {quoted(goal.expected_output)}"] if goal.expected_output else []
        lines = [
            *map(self._constraint, goal.constraints),
            *(_Line(_Need.DETAIL, each) for each in details),
            *(_Line(_Need.QUESTION, _ask(each)) for each in self._questions(goal)),
        ]
        yield from (line._replace(depth=depth + 1, owner=goal.id) for line in lines)
        for child in goal.children:
            yield from self._goal(child, depth + 1, goal.id)

    def _readiness(self, goal: Goal) -> list[str]:
        if (entry := self._entries.get(goal.id)) is None:
            return []
        waits = [_id(each) for each in entry.waits_for if each not in self._unread] + ["unread"] * bool(self._unread)
        return ["waits for", *waits] if waits and entry.state != "asking" else [entry.state]

    def _questions(self, goal: Goal) -> list[AgendaQuestion]:
        if (entry := self._entries.get(goal.id)) is None:
            return [AgendaQuestion(question=d.question, field=d.field, options=d.options or None) for d in goal.drafts]
        questions = [each for each in entry.questions if each.id not in self._asked]
        self._asked.update(each.id for each in questions if each.id)
        return questions

    def _constraint(self, constraint: Constraint) -> _Line:
        words = [_id(constraint.id), constraint.kind, quoted(constraint.text), *["for now"] * constraint.not_yet]
        if origin := constraint.origin:
            words += ["from", quoted(origin.goal), *([quoted(origin.values)] if origin.values else [])]
        if constraint.forbids:
            words.append(f"forbids {quoted(constraint.forbids.to_dict())}")
        # A permission for one time ends with the next message, even if that has not been read yet.
        if constraint.suspended and not self._unread:
            words.append("waived until the next message")
        need = _Need.OLD_PROHIBITION if constraint.id in self._old else _Need.PROHIBITION
        return _Line(need if constraint.kind == "prohibition" else _Need.DETAIL, " ".join(words))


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
    said = {words: message.id for message in unread for words in forbidding_sentences(message.text)}
    for words, message_id in said.items():
        yield _Line(_Need.PROHIBITION, f"{_id(message_id)} unread prohibition {quoted(words)}")
    for message in unread if whole_messages else ():
        cut = " and more" if len(message.text) > _EXCERPT_CHARACTERS else ""
        yield _Line(_Need.MESSAGE, f"{_id(message.id)} message {quoted(message.text[:_EXCERPT_CHARACTERS])}{cut}")


def _fitted(lines: Sequence[_Line], room: int) -> list[str]:
    """The lines that fit, in their order. With some left out an indent would mislead, so each line names its goal."""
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
    left_out = Counter(line.need for index, line in enumerate(lines) if index not in kept)
    rules = left_out[_Need.PROHIBITION] + left_out[_Need.OLD_PROHIBITION]
    last_line = (
        f"Left out for length: {rules} prohibitions, which still hold, and {left_out.total() - rules} other lines. "
        'Before you act, read them with intent_state, format "json".'
    )
    return [*(_flat(lines[index]) for index in sorted(kept)), last_line]


def _indented(line: _Line) -> str:
    return _flat(line) if line.depth > _DEEPEST_INDENT else " " * line.depth + line.text


def _flat(line: _Line) -> str:
    return f"{line.text} under {_id(line.owner)}" if line.owner else line.text


def _size(line: str) -> int:
    return len(line.encode()) + 1
