import json

import pytest
from helpers import ORDER, STATEMENT, error_of, goal, request_for, turn, violations_of

from intent_runtime import Intent


@pytest.mark.parametrize(
    "wrapped", [" \n{}\n", "```\n{}\n```", "```JSON\r\n{}\r\n```", "```json{}```", "<think>\n```</think>{}"]
)
def test_a_wrapper_around_the_whole_answer_is_dropped(wrapped):
    assert turn("hi", wrapped.format(json.dumps(STATEMENT))).turn.kind == "statement"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "null",
        'Sure! {"kind": "statement"}',
        '{"kind": "statement",}',
        '<think>{"kind": "statement"}',
        '{"kind": "statement", "normalized": "\ud83d"}',
        '{"kind": "statement", "normalized": NaN}',
    ],
    ids=ascii,
)
def test_nothing_is_repaired(text):
    assert violations_of("hi", text) == {("STRUCTURE", "")}


def test_a_null_value_is_a_value_only_where_it_stands_alone():
    intent = Intent(schema={"type": "object", "properties": {"note": {"type": ["string", "null"]}}})

    def status(**keys):
        candidate = {"kind": "statement", "facts": [{"field": "note", "quote": "no note", "value": None, **keys}]}
        return turn("no note", candidate, intent=intent, fields="all").field_results[0].status

    assert (status(state=None, add=None), status(state="unknown")) == ("explicit_null", "unknown")
    assert violations_of("hi", {"kind": None}) == {("MISSING_REQUIRED", "/kind")}


def test_violations_come_together_up_to_twenty():
    candidate = {
        "kind": "request",
        "goals": [goal("invented", id="g7", values=[{"field": "colour", "value": "red", "quote": "Track"}])],
        "constraints": [{"quote": "Track"}],
        "decisions": [{"op": "resolve", "id": "q1", "quote": "Track"}],
    }
    assert violations_of("Track it", candidate, intent=Intent(schema=ORDER)) == {
        ("REFERENCE_NOT_FOUND", "/goals/0/id"),
        ("SOURCE_INVALID", "/goals/0/quote"),
        ("FIELD_OWNERSHIP", "/goals/0/values/0/field"),
        ("MISSING_REQUIRED", "/constraints/0/kind"),
        ("REFERENCE_NOT_FOUND", "/decisions/0/id"),
    }
    error = error_of(turn, "Track it", {"kind": "request", "goals": [goal("invented")] * 30})
    assert len(error.violations) == 20
    assert "invented" not in error.message


def test_a_candidate_past_a_limit_is_refused_and_may_be_corrected():
    handoff = Intent(limits={"maxEdits": 2, "maxOutputBytes": 2000, "maxSubmissions": 5}).prepare("Go")
    rule = {"kind": "prohibition", "quote": "Go"}
    assert error_of(handoff.accept, request_for("Go", constraints=[rule, rule])).details.limit == "maxEdits"
    assert error_of(handoff.accept, " " * 2001).details.limit == "maxOutputBytes"
    assert error_of(handoff.accept, "[" * 65 + "]" * 65).details.limit == "maxDepth"
    assert error_of(handoff.accept, "[" * 900 + "]" * 900).details.limit == "maxDepth"
    assert handoff.accept(request_for("Go", constraints=[rule])).status == "complete"


@pytest.mark.parametrize("count", [31, 500])
def test_a_state_too_deep_to_come_back_is_refused(count):
    def chain(length):
        goals = [goal("Go", id=f"new{n}", parent=f"new{n - 1}" if n else None) for n in range(length + 1)]
        return {"kind": "request", "goals": goals}

    assert Intent().prepare("x", baseline=turn("Go", chain(30)).effective).state == "prepared"
    error = error_of(turn, "Go", chain(count))
    assert (error.code, error.stage, error.details.limit) == ("RESOURCE_LIMIT", "output", "maxDepth")


def test_a_state_too_large_to_come_back_is_refused():
    size = len(turn("Go", request_for("Go")).effective.to_json())
    intent = Intent(limits={"maxBaselineBytes": size})
    assert intent.prepare("x", baseline=turn("Go", request_for("Go"), intent=intent).effective).state == "prepared"
    assert error_of(turn, "Go!", request_for("Go!"), intent=intent).details.limit == "maxBaselineBytes"


def test_a_short_candidate_cannot_ask_for_a_huge_result():
    message = "a" + " " * 60_000 + "b"
    candidate = {"kind": "unclear", "issues": [{"code": "CONTEXT_CONFLICT", "message": "?", "options": ["a b"] * 500}]}
    assert error_of(turn, message, candidate).details.limit == "maxResultBytes"
