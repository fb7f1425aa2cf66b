"""One round of each kind of fuzzing. A round returns, raises an `IntentError`, or has found a fault."""

import json
from collections.abc import Callable
from functools import cache
from random import Random
from typing import Any

import jsonschema_rs

from intent_runtime import Conversation, Intent, IntentError, IntentResult
from intent_runtime.engine.lifecycle.carry import carry
from intent_runtime.engine.quotes.folding import fold
from intent_runtime.engine.rules import clauses, matching

from . import invention
from .corpus import CASES, Turn, messages, readings, turns
from .damage import damaged, excerpt, garbled, number, spliced, text
from .promises import SECRET, backwards, check_error, checked_turn, gist, never_refused

_EVERYTHING = {"evidence": True, "suggestions": True}
_PRIVATE = dict.fromkeys(("kind", "id", "type", "input", "goal", "text"), SECRET)


_LANGUAGES = [
    "en",
    "en",
    "en",
    "zh-CN",
    "zh-TW",
    "ja",
    "ko",
    "de",
    "fr",
    "es",
    "pt",
    "it",
    "nl",
    "tr",
    "ar",
    "hi",
    "ru",
    "tlh",
]
_REFERENCE_TIMES = [None, "2027-03-01T10:00:00+01:00", "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-12:00"]
_VALUES = [
    *(("any", each) for each in (5, 0.5, "15:30", "4155550132", "a@b.c")),
    *(("date", each) for each in ("2027-03-05", "0001-01-01", "9999-12-31")),
    *(("date-time", each) for each in ("2027-03-02T00:00", "0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59Z")),
    *(("time", "15:30"), ("duration", "P1DT2.5H"), ("decimal", "1e-3"), ("decimal", 0.1), ("minutes", 90), ("size", 2)),
]
_SHELL = [
    *" /\\.*?[]'\"`;|&<>()$~#\n",
    " ",
    " ",
    "..",
    "**",
    "rm ",
    "git ",
    "sh -c ",
    "sed -i ",
    "cd ",
    "src",
    "<<E",
    "$(",
]


def reader(random: Random) -> None:
    turn = random.choice(turns())
    checked_turn(turn.intent, turn.request, garbled(random, turn.candidate | random.choice([{}, {}, _PRIVATE])))


def accept(random: Random) -> None:
    turn, other = random.sample(turns(), 2)
    candidate = damaged(random, turn.candidate, [turn.request, other.candidate, _PRIVATE])
    checked_turn(turn.intent, {"output": _EVERYTHING} | turn.request, candidate)


def baseline(random: Random) -> None:
    turn, other = random.sample(_later_turns(), 2)
    checked_turn(turn.intent, damaged(random, turn.request, [other.request, _PRIVATE]), turn.candidate)


def quotes(random: Random) -> None:
    """Any excerpt as the quote of a string or number. A string that is kept must be in the quote."""
    source = text(random)
    quote = random.choice([source, excerpt(random, source), excerpt(random, source).swapcase()])
    value = random.choice([number(random), random.randrange(30), quote, excerpt(random, quote).upper()])
    offer = {"previousIssues": [{"candidates": [{"description": source}]}]}
    message, context = random.choice([(f"so {source}", None), ("so", {"note": source}), ("so", offer)])
    candidate = {"kind": "answer", "facts": [{"field": "any", "value": value, "quote": quote}]}
    result = checked_turn(_untyped(), {"input": message, "context": context, "fields": "all"}, candidate)
    kept = result.turn.facts.get("any")
    assert not isinstance(kept, str) or fold(value) == fold(kept) in fold(quote), (source, quote, value, kept)


def values(random: Random) -> None:
    """Each reader, in each language, on a message that is damaged or made of pieces of others."""
    reading, sources = random.choice(readings()), [each["message"] for each in readings()]
    message = "so " + random.choice([spliced(random, sources), text(random), reading["message"] + text(random)])
    field, value = random.choice(_VALUES)
    entry = {"field": field, "value": random.choice([value, value, reading["value"]]), "quote": message}
    entry["quote"] = random.choice([message, message, excerpt(random, message)])
    request = {"input": message, "fields": [field], "referenceTime": random.choice(_REFERENCE_TIMES)}
    checked_turn(_typed(random.choice(_LANGUAGES)), request, {"kind": "statement", "facts": [entry]})


def cues(random: Random) -> None:
    """Each forbidding clause is a piece of its message, and holds its cue."""
    message = spliced(random, [*random.sample(messages(), 4), "don't", "不要", "```\n", "\n> ", '"'])
    for clause in clauses.forbidding_clauses(message):
        assert clause.text == message[clause.start : clause.end], message
        assert clause.start <= clause.cue[0] < clause.cue[1] <= clause.end, message
    assert all(0 <= start <= end <= len(message) for start, end in clauses.pasted_spans(message)), message
    clauses.assents(message, *sorted(random.choices(range(len(message) + 1), k=2)))
    clauses.says_empty(message)


def forbids(random: Random) -> None:
    """Any path or command line against any rule. A forbidden command is still seen when others follow it."""
    path, line, cwd = ("".join(random.choices([*_SHELL, text(random)], k=random.randint(1, 9))) for _ in range(3))
    rule = {"forbids": {"paths": [path, "src/*.py"], "commands": [excerpt(random, line), "git push"]}}
    matching.forbids_path(rule, line, cwd)
    matching.forbids_command(rule, line, cwd)
    assert matching.forbids_command(rule, f"git push origin && {line}", cwd), line


def saved(random: Random) -> None:
    """A damaged copy either is refused, or loads as a conversation that can be saved and go on."""
    document = json.loads((CASES.parent / "lifecycle" / "conversation-1.json").read_bytes())
    document["carried"] |= _PRIVATE
    written = json.dumps(damaged(random, document, [])) if random.random() < 0.8 else garbled(random, document)
    chat = Conversation.load(_untyped(), written)
    with never_refused():
        assert Conversation.load(_untyped(), chat.save()).effective == chat.effective
    chat.skip()
    chat.prepare("next", fields=[]).accept({"kind": "statement"})


def schemas(random: Random) -> None:
    turn, other = random.sample([each for each in turns() if "schema" in each.config], 2)
    schema = damaged(random, turn.config["schema"], [other.config["schema"], invention.schema(random)])
    checked_turn(Intent(**turn.config | {"schema": schema}), turn.request, turn.candidate)


def dialogues(random: Random) -> None:
    """Several turns under an invented schema. The order of entries changes nothing, and stored values are legal."""
    schema = invention.schema(random)
    intent, inherited = Intent(schema=schema), dict[str, Any]()
    for _ in range(8):
        fields = random.choice(["all", "all", random.sample(invention.FIELDS, 2)])
        request = {"input": invention.MESSAGE, "fields": fields, "output": _EVERYTHING, **inherited}
        request["context"] = request.get("context", {}) | invention.CONTEXT
        candidate = invention.candidate(random, inherited.get("baseline"))
        result, turned = (_or_none(intent, request, each) for each in (candidate, backwards(candidate)))
        assert (result and gist(result)) == (turned and gist(turned)), "the order of entries matters"
        if result:
            _check_values(schema, result)
            inherited = {"baseline": result.effective, "context": carry(intent.read(request), result)}


def _or_none(intent: Intent, request: dict[str, Any], candidate: dict[str, Any]) -> IntentResult | None:
    try:
        return checked_turn(intent, request, candidate)
    except IntentError as error:
        check_error(error)
        return None


def _check_values(schema: dict[str, Any], result: IntentResult) -> None:
    own = jsonschema_rs.Draft202012Validator({"properties": schema["properties"]}, validate_formats=True)
    for goal in result.walk():
        own.validate(goal.inputs)


@cache
def _untyped() -> Intent:
    return Intent(schema={"properties": {"any": {}}})


@cache
def _typed(language: str) -> Intent:
    fields = {name: {"format": name} for name in ("date", "date-time", "time", "duration", "decimal")}
    fields |= {"any": {}, "minutes": {"x-unit": "minute"}, "size": {"enum": [1, 2, "a", "三"]}}
    return Intent(schema={"properties": fields}, language=language)


@cache
def _later_turns() -> list[Turn]:
    return [turn for turn in turns() if "baseline" in turn.request]


TARGETS: dict[str, Callable[[Random], None]] = {
    each.__name__: each for each in (reader, accept, baseline, quotes, values, cues, forbids, saved, schemas, dialogues)
}
