import copy
from datetime import UTC, datetime

import pytest
from helpers import ORDER, STATEMENT, error_of, request_for, turn

from intent_runtime import Intent
from intent_runtime.engine.contract.plain import json_depth, json_text


def nested(depth):
    value = {}
    for _ in range(depth - 1):
        value = {"a": value}
    return value


@pytest.mark.parametrize(
    ("message", "options", "path"),
    [
        ("", {}, "/input"),
        (5, {}, "/input"),
        ("a\ud83d", {}, "/input"),
        ("x", {"schema": {}}, "/schema"),
        ("x", {"fields": "orderId"}, "/fields"),
        ("x", {"context": "text"}, "/context"),
        ("x", {"context": {"a": [1, float("inf")]}}, "/context/a/1"),
        ("x", {"context": {"a/b": {1: 2}}}, "/context/a~1b"),
        ("x", {"context": {"a": object()}}, "/context/a"),
        ("x", {"context": {"a": 10**5000}}, "/context/a"),
        ("x", {"reference_time": "2026-03-01"}, "/referenceTime"),
        ("x", {"reference_time": datetime(2026, 3, 1)}, "/referenceTime"),
        ("x", {"output": {"evidence": 1}}, "/output/evidence"),
        ("x", {"baseline": turn("x", STATEMENT)}, "/baseline"),
        ("x", {"done": ["i-1"]}, "/done/0"),
    ],
    ids=lambda _: "",
)
def test_a_bad_request_names_its_place(message, options, path):
    error = error_of(Intent(schema=ORDER).prepare, message, **options)
    assert (error.code, error.stage, error.fault, error.details.path) == ("INPUT_INVALID", "input", "caller", path)


def test_an_error_message_holds_no_text_of_the_users():
    error = error_of(Intent().prepare, "secret", context={"secret": ["secret", float("nan")]})
    assert "secret" not in str(error)


def test_a_misspelt_field_is_told_the_real_ones():
    error = error_of(Intent(schema=ORDER).prepare, "x", fields=["orderId", "orderID"])
    assert (error.code, error.details.path) == ("FIELD_UNKNOWN", "/fields/1")
    assert "It has: orderId." in error.message


@pytest.mark.parametrize(
    ("limit", "allowed", "at_limit", "past"),
    [
        ("maxInputBytes", 6, {"input": "订单"}, {"input": "订单a"}),
        ("maxContextBytes", 9, {"context": {"a": "b"}}, {"context": {"a": "bc"}}),
        ("maxRequestBytes", 13, {"input": "x"}, {"input": "xy"}),
        ("maxDepth", 5, {"context": nested(5)}, {"context": nested(6)}),
    ],
)
def test_a_limit_admits_its_value_and_no_more(limit, allowed, at_limit, past):
    intent = Intent(limits={limit: allowed})
    assert intent.prepare(**{"input": "x", **at_limit}).state == "prepared"
    error = error_of(intent.prepare, **{"input": "x", **past})
    assert (error.code, error.details.limit, error.details.allowed) == ("RESOURCE_LIMIT", limit, allowed)


def test_a_context_that_holds_itself_or_explodes_is_refused():
    loop = {}
    loop["again"] = loop
    wide = ["x"]
    for _ in range(40):
        wide = [wide, wide]
    assert error_of(Intent().prepare, "x", context=loop).details.limit == "maxDepth"
    assert error_of(Intent().prepare, "x", context={"a": wide}).details.limit == "maxContextBytes"


def test_the_callers_objects_are_neither_changed_nor_kept():
    baseline = turn("Tidy up", request_for("Tidy up")).effective.to_dict()
    context, original = {"notes": ["first"]}, copy.deepcopy(baseline)
    handoff = Intent().prepare("x", context=context, baseline=baseline, done=[baseline["intents"][0]["id"]])
    context["notes"].append("second")
    handoff.task.input["context"]["notes"].append("third")
    handoff.task.output_schema["properties"].clear()
    assert handoff.task.input["context"] == {"notes": ["first"]}
    assert handoff.task.output_schema["properties"]
    assert handoff.accept(STATEMENT).effective.intents == []
    assert baseline == original


def test_the_context_takes_our_own_models_and_the_time_a_datetime():
    first = turn("Do it", {"kind": "unclear", "issues": [{"code": "AMBIGUOUS_REFERENCE", "message": "What?"}]})
    time = datetime(2026, 3, 1, tzinfo=UTC)
    task = Intent().prepare("x", context={"previousIssues": first.issues}, reference_time=time).task
    assert task.input["context"]["previousIssues"][0]["message"] == "What?"
    assert task.input["referenceTime"] == "2026-03-01T00:00:00+00:00"


def test_output_is_merged_over_the_default_key_by_key():
    intent = Intent(default_output={"evidence": True, "diagnostics": True})
    body = turn("x", STATEMENT, intent=intent, output={"diagnostics": False, "suggestions": True}).to_dict()
    assert body.keys() & {"evidence", "diagnostics", "suggestions"} == {"evidence", "suggestions"}


def test_brackets_inside_strings_add_no_depth():
    assert json_depth(json_text({'[["\\': ["]]]]", {"a": [0]}], "b": "{{{{{"}).encode()) == 4
