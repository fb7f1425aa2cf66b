"""The one rule by which a turn hands its context on, for `Conversation` and for `previous` alike.

Every part is bounded by the state or by a constant, so a long conversation does not grow.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, cast

from pydantic import JsonValue

from ..contract.config import Limits
from ..contract.plain import json_size, same_json
from ..contract.request import Request
from ..contract.result import IntentResult
from ..contract.wire import JsonObject

MAX_MESSAGES = 16
MAX_MESSAGE_BYTES = 16 * 1024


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
        "previousMessages": before.get("previousMessages"),
    }
    return with_messages({key: part for key, part in carried.items() if part}, "user", [result.input])


def with_messages(carried: JsonObject, role: Literal["user", "assistant"], texts: Iterable[str]) -> JsonObject:
    """`carried` with these as its latest messages. A message is kept whole or not at all: half may say the opposite."""
    messages = _objects(carried.get("previousMessages"))
    messages.extend({"role": role, "text": text} for text in texts)
    kept = _latest_fitting(messages[-MAX_MESSAGES:], MAX_MESSAGE_BYTES)
    others = {key: part for key, part in carried.items() if key != "previousMessages"}
    return {**others, "previousMessages": kept} if kept else others


def _fitted(carried: JsonObject, max_context_bytes: int) -> JsonObject:
    """`carried`, with room left for the caller's own context. Past the limit, it would refuse every later turn.

    The facts stay whole. Each of the three lists gets a quarter of the rest.
    """
    if json_size(carried) <= max_context_bytes // 2:
        return carried
    facts = {key: part for key, part in carried.items() if key == "previousFacts"}
    lists: JsonObject = {}
    for key in ("previousIssues", "previousInferences", "previousMessages"):
        room = (max_context_bytes - json_size(facts)) // 4 - json_size({key: []})
        lists[key] = (_latest_fitting if key == "previousMessages" else _fitting)(_objects(carried.get(key)), room)
    return facts | {key: part for key, part in lists.items() if part}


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
