"""Faults that fuzzing and the trials of the limits turned up, each in its smallest form."""

import json
from itertools import permutations
from pathlib import Path

import pytest
from helpers import STATEMENT, error_of, goal, request_for, turn, value

from intent_runtime import Conversation, Intent


def test_the_order_of_relations_does_not_choose_the_goal_that_is_conflicted():
    goals = [goal(word, id=f"new{n}") for n, word in enumerate(["pack", "ship", "bill"])]
    ring = [{"kind": "before", "from": f"new{n}", "to": f"new{(n + 1) % 3}", "quote": "pack"} for n in range(3)]
    outcomes = set()
    for relations in permutations(ring):
        result = turn("pack ship bill", {"kind": "request", "goals": goals, "relations": relations})
        outcomes.add((*result.effective.unresolved, *(each.understanding for each in result.walk())))
    assert len(outcomes) == 1


def test_carried_messages_never_fill_a_small_context_and_jam_the_conversation():
    intent = Intent(limits={"maxContextBytes": 2000})
    chat = Conversation(intent)
    for number in range(20):
        message = f"{number} {'and so on ' * 20}"
        chat.prepare(message, context={"own": "x" * 400}).accept(STATEMENT)
    assert chat.prepare("next").task.input["context"]["previousMessages"][-1]["text"] == message


def test_a_turn_with_thousands_of_field_issues_does_not_jam_the_conversation():
    names = [f"field{n}" for n in range(50)]
    chat = Conversation(Intent(schema={"properties": dict.fromkeys(names, True), "required": names}), fields="all")
    question = {"code": "AMBIGUOUS_REFERENCE", "message": "Which?", "options": ["Go"]}
    chat.prepare("Go").accept({"kind": "request", "goals": [goal("Go")] * 100, "issues": [question]})
    assert chat.prepare("next").task.input["context"]["previousIssues"][0]["message"] == "Which?"


def test_facts_too_large_to_come_back_are_refused_and_the_earlier_ones_stay():
    intent = Intent(schema={"properties": {"a": {}, "b": {}}}, limits={"maxContextBytes": 1000})
    chat, text = Conversation(intent, fields="all"), "x" * 600
    chat.prepare(text).accept(STATEMENT | {"facts": [value("a", text)]})
    error = error_of(chat.prepare(text).accept, STATEMENT | {"facts": [value("b", text)]})
    assert (error.stage, error.details.limit) == ("output", "maxContextBytes")
    assert chat.prepare("next").task.input["context"]["previousFacts"] == {"a": text}


def test_a_repeated_key_of_a_saved_conversation_is_not_in_the_message():
    error = error_of(Conversation.load, Intent(), '{"carried": {"my illness": 1, "my illness": 2}}')
    assert "illness" not in error.message
    assert "line 1 column" in error.message


def test_a_null_reference_time_in_a_saved_message_counts_as_left_out():
    saved = json.loads((Path(__file__).parents[1] / "lifecycle" / "conversation-1.json").read_bytes())
    saved["pending"] = [{"request": {"input": "Go", "referenceTime": None}, "replies": []}]
    assert Conversation.load(Intent(), json.dumps(saved)).pending == ["Go"]


@pytest.mark.parametrize(("length", "path"), [(100, "/tags/0"), (100_000, "/tags")])
def test_a_list_that_fits_no_branch_is_invalid_even_if_too_long_to_say_where(length, path):
    intent = Intent(schema={"properties": {"tags": {"anyOf": [{"items": {"type": "string"}}, {"type": "null"}]}}})
    candidate = request_for("Go", values=[value("tags", [True] * length, "Go")])
    (report,) = turn("Go", candidate, intent=intent, fields="all").field_results
    assert (report.status, report.path) == ("invalid", path)


@pytest.mark.parametrize("now", ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00"])
def test_a_named_zone_at_either_end_of_the_calendar(now):
    intent = Intent(schema={"properties": {"at": {"type": "string", "format": "time"}}})
    candidate = request_for("Call", values=[value("at", "15:00:00-05:00", "3pm EST")])
    result = turn("Call at 3pm EST", candidate, intent=intent, fields="all", reference_time=now)
    assert result.effective.intents[0].inputs == {"at": "15:00:00-05:00"}
