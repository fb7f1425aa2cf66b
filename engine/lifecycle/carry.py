"""The one rule by which a turn hands its context on, for `Conversation` and for `previous` alike.

Every part is bounded by the state or by a constant, so a long conversation does not grow.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Literal, cast

from pydantic import JsonValue

from ..contract.config import KIB, Limits
from ..contract.plain import json_size, same_json
from ..contract.request import Request
from ..contract.result import IntentResult, ObjectTarget
from ..contract.snapshot import Goal
from ..contract.wire import JsonObject
from ..rules.clauses import pasted_spans

MAX_MESSAGES = 16
MAX_MESSAGE_BYTES = 16 * KIB
MAX_EXCERPT_BYTES = 1536
MAX_GOALS = 8
MAX_GOAL_BYTES = 3 * KIB

_GAP = " […] "
_SENTENCE_END = re.compile(r"\n+|[。！？；]+|(?<=[.!?;])\s+")
_WORD_END = re.compile(r"\s+|[，、]")
_LATEST_LAST = ("previousMessages", "previousGoals")


def carry(request: Request, result: IntentResult) -> JsonObject:
    """The context that the turn after this one gets."""
    before = request.context or {}
    open_questions = result.effective.unresolved
    issues = [_without_sources(issue.to_dict()) for issue in result.issues]
    guesses: list[JsonObject] = [{"explanation": g.explanation, "candidate": g.candidate} for g in result.inferences]
    carried: JsonObject = {
        "previousFacts": facts_after(request, result),
        "previousIssues": [
            *_still_open([*_objects(before.get("previousIssues")), *issues], "message", open_questions),
            *(issue for issue in issues if issue["category"] == "data"),
        ],
        "previousInferences": _still_open(
            [*_objects(before.get("previousInferences")), *guesses], "explanation", open_questions
        ),
        "previousGoals": before.get("previousGoals"),
        "previousMessages": before.get("previousMessages"),
    }
    if request.baseline:
        staying = {goal.id for goal in result.walk()}
        gone = [goal for goal in request.baseline.walk() if goal.id not in staying]
        decided = {each.target.id for each in result.turn.changes if isinstance(each.target, ObjectTarget)}
        carried = with_finished(carried, [goal for goal in gone if goal.id not in decided])
        carried = with_finished(carried, [goal for goal in gone if goal.id in decided], "withdrawn")
    return with_messages({key: part for key, part in carried.items() if part}, "user", [result.input])


def with_messages(carried: JsonObject, role: Literal["user", "assistant"], texts: Iterable[str]) -> JsonObject:
    """`carried` with these as its latest messages, a long one as an excerpt."""
    messages = _objects(carried.get("previousMessages"))
    messages.extend({"role": role, "text": excerpt(text)} for text in texts)
    return _with_latest(carried, "previousMessages", messages[-MAX_MESSAGES:], MAX_MESSAGE_BYTES)


def with_finished(
    carried: JsonObject, goals: Iterable[Goal], outcome: Literal["done", "withdrawn"] = "done"
) -> JsonObject:
    """`carried` with these as the latest goals to have left the state, so that the user can ask for one again."""
    latest = [_remembered(goal, outcome) for goal in list(goals)[-MAX_GOALS:]]
    if not latest:
        return carried
    remembered = [*_objects(carried.get("previousGoals")), *latest]
    return _with_latest(carried, "previousGoals", remembered[-MAX_GOALS:], MAX_GOAL_BYTES)


def continued(
    arguments: Mapping[str, object], baseline: object, carried: JsonObject, limits: Limits
) -> dict[str, object]:
    """A request's arguments, on top of an earlier turn. The caller's own context keys win."""
    carried = _fitted(carried, limits.max_context_bytes)
    context = arguments.get("context")
    if context is None:
        context = carried or None
    elif isinstance(context, Mapping):
        context = {**carried, **cast(Mapping[str, object], context)}
    return {**arguments, "baseline": baseline, "context": context}


def facts_after(request: Request, result: IntentResult) -> JsonObject:
    facts = request.previous_facts
    gone = {report.field for report in result.field_results if report.container == "facts"}
    gone.update(field for field, old in _given_up(request, result) if field in facts and same_json(old, facts[field]))
    return {field: value for field, value in facts.items() if field not in gone} | result.turn.facts


def excerpt(text: str, room: int = MAX_EXCERPT_BYTES) -> str:
    """A text within `room` bytes. What the user said comes before what they pasted, and the two ends before the middle.

    Only whole sentences and lines are kept, since half of one may say the opposite. Where none fits, the text's first
    words stand for it.
    """
    if len(text.encode()) <= room:
        return text
    ends = [0, *(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]
    spans = [(start, end) for start, end in pairwise(ends) if start < end]
    pasted = {
        start for span in pasted_spans(text) for start in ends[bisect_left(ends, span[0]) : bisect_left(ends, span[1])]
    }
    kept: list[tuple[int, int]] = []
    left = room - len(_GAP.encode())
    for group in ([each for each in spans if each[0] not in pasted], [each for each in spans if each[0] in pasted]):
        # From both ends inwards. An end stops at its first sentence that does not fit, so that its run has no hole.
        stopped = [False, False]
        while group and not all(stopped):
            side = stopped.index(False) if any(stopped) else len(kept) % 2
            start, end = group[-side]
            size = len(text[start:end].encode()) + len(_GAP.encode())
            stopped[side] = size > left
            if not stopped[side]:
                kept.append(group.pop(-side))
                left -= size
    if not kept:
        head = text.encode()[:left].decode(errors="ignore")
        kept = [(0, max((match.end() for match in _WORD_END.finditer(head)), default=0))]
    kept.sort()
    gaps = [end < start for (_, end), (start, _) in zip([(0, 0), *kept], [*kept, (len(text), 0)], strict=True)]
    return "".join(_GAP * gap + text[start:end] for gap, (start, end) in zip(gaps, [*kept, (0, 0)], strict=True))


def _remembered(goal: Goal, outcome: str) -> JsonObject:
    """A goal too large to remember whole keeps its name, so that the model can at least ask."""
    constraints: list[JsonValue] = [{"kind": each.kind, "text": each.text} for each in goal.constraints]
    named: JsonObject = {"id": goal.id, "goal": excerpt(goal.goal, 256), "action": goal.action, "outcome": outcome}
    whole = named | {"target": goal.target, "values": goal.inputs, "constraints": constraints}
    return {key: part for key, part in (whole if json_size(whole) <= MAX_GOAL_BYTES else named).items() if part}


def _with_latest(carried: JsonObject, key: str, entries: list[JsonObject], room: int) -> JsonObject:
    others = {name: part for name, part in carried.items() if name != key}
    return {**others, key: kept} if (kept := _latest_fitting(entries, room)) else others


def _fitted(carried: JsonObject, max_context_bytes: int) -> JsonObject:
    """`carried`, with room left for the caller's own context. Past the limit, it would refuse every later turn.

    The facts stay whole. Each of the four lists gets a fifth of the rest.
    """
    if json_size(carried) <= max_context_bytes // 2:
        return carried
    facts = {key: part for key, part in carried.items() if key == "previousFacts"}
    lists: JsonObject = {}
    for key in ("previousIssues", "previousInferences", *_LATEST_LAST):
        room = (max_context_bytes - json_size(facts)) // 5 - json_size({key: []})
        lists[key] = (_latest_fitting if key in _LATEST_LAST else _fitting)(_objects(carried.get(key)), room)
    return facts | {key: part for key, part in lists.items() if part}


def _given_up(request: Request, result: IntentResult) -> Iterator[tuple[str, JsonValue]]:
    """Each value that a surviving goal held before this turn and no longer holds."""
    now = {goal.id: goal.inputs for goal in result.walk()}
    for goal in request.baseline.walk() if request.baseline else ():
        if (inputs := now.get(goal.id)) is not None:
            for field, old in goal.inputs.items():
                if field not in inputs or not same_json(old, inputs[field]):
                    yield field, old


def _fitting(entries: Iterable[JsonObject], room: int) -> list[JsonValue]:
    kept: list[JsonValue] = []
    for entry in entries:
        if (size := json_size(entry)) <= room:
            room -= size
            kept.append(entry)
    return kept


def _latest_fitting(entries: list[JsonObject], room: int) -> list[JsonValue]:
    return _fitting(reversed(entries), room)[::-1]


def _objects(part: JsonValue) -> list[JsonObject]:
    """The objects in a list. A caller may have put anything under one of our keys."""
    return [each for each in part if isinstance(each, dict)] if isinstance(part, list) else []


def _still_open(entries: list[JsonObject], key: str, open_questions: list[str]) -> list[JsonValue]:
    latest = {text: entry for entry in entries if isinstance(text := entry.get(key), str)}
    return [latest[question] for question in open_questions if question in latest]


def _without_sources(issue: JsonObject) -> JsonObject:
    """Its sources point into a request that is over, and would only mislead the next model."""
    slim: JsonObject = {key: part for key, part in issue.items() if key != "sourceRefs"}
    if options := _objects(issue.get("candidates")):
        slim["candidates"] = [_without_sources(option) for option in options]
    return slim
