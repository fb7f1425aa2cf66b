import json
import re

import jsonschema_rs
import pytest
from helpers import ORDER, goal, request_for, turn, value

from intent_runtime import Intent
from intent_runtime.engine.recognition.instructions import NOTES
from intent_runtime.engine.recognition.task import rules_text, task_digest

EVERYTHING = {
    "properties": {
        "legs": {
            "type": "array",
            "items": {
                "type": "object",
                "properties": {
                    "wait": {"type": "number", "x-unit": "minute"},
                    "at": {"format": "time", "x-offset": "none"},
                },
            },
        }
    }
}
INSTANCES = [{}, {"schema": ORDER}, {"schema": EVERYTHING}, {"actions": {"travel": EVERYTHING}}]
MESSAGE = "查询订单000123，不取消订单"


def test_a_first_task_has_no_empty_part():
    task = Intent(language="zh-CN", schema=ORDER).prepare(MESSAGE, fields=["orderId"] * 2).task
    assert task.input == {
        "language": "zh-CN",
        "schema": ORDER,
        "fields": ["orderId"],
        "notes": [NOTES["forbidding"]],
        "message": MESSAGE,
        "forbidding": ["不取消订单"],
    }


@pytest.mark.parametrize("settings", INSTANCES)
def test_a_task_for_one_field_fits_in_8_kib(settings):
    options = {"fields": "all" if settings else None, "reference_time": "2031-03-03T00:30:00+08:00"}
    task = Intent(**settings).prepare(MESSAGE, **options).task
    envelope = {"kind": "model_task", "requestId": "h" * 34, "submissionToken": "t" * 34, "digest": "d" * 16}
    assert len(json.dumps(envelope | {"conversation": "c" * 128} | task.to_dict(), separators=(",", ":"))) < 8192
    assert task.input["today"] == "Monday 2031-03-03"


def test_a_task_holds_only_the_rules_that_its_instance_can_need():
    plain, text, everything, actions = (Intent(**each).prepare("x").task.to_json() for each in INSTANCES)
    assert [
        ("VALUES" in each, "`times`" in each, "`actions`" in each) for each in (plain, text, everything, actions)
    ] == [
        (False, False, False),
        (True, False, False),
        (True, True, False),
        (True, True, True),
    ]
    assert ['"times"' in each for each in (plain, text, everything)] == [False, False, True]


def test_the_digest_and_the_rules_follow_the_instance():
    first, again, other = (Intent(actions={name: ORDER}).recognizer.compiled for name in ("find", "find", "track"))
    assert task_digest(first) == task_digest(again) != task_digest(other)
    assert all(part in rules_text(first) for part in ('"find"', "orderId", "notRules", NOTES["drafts"]))


def test_a_draft_is_shown_with_its_rule():
    intent = Intent(actions={"find": ORDER})
    doubtful = request_for("Find", action="find", values=[value("orderId", "12", "13")])
    state = turn("Find 13", doubtful, intent=intent).effective
    shown = intent.prepare("Yes", baseline=state).task.input
    assert shown["state"]["goals"][0]["drafts"] == [
        {"field": "orderId", "proposed": "12", "question": state.intents[0].drafts[0].question}
    ]
    assert NOTES["drafts"] in shown["notes"]


def test_the_state_is_shown_under_the_names_that_the_model_writes():
    intent = Intent(schema=ORDER)
    rule = {"kind": "prohibition", "quote": "not yet", "phase": True}
    candidate = {
        "kind": "request",
        "goals": [
            goal("Ship", id="new1", outputs=["a label"], constraints=[rule], values=[value("orderId", "07")]),
            goal("pack", id="new2", parent="new1"),
        ],
        "relations": [{"kind": "before", "from": "new2", "to": "new1", "quote": "first"}],
        "issues": [{"code": "AMBIGUOUS_REFERENCE", "goal": "new2", "message": "Which box?"}],
    }
    state = turn("Ship 07 but not yet, pack first", candidate, intent=intent, fields="all").effective
    ship, pack = state.walk()
    first, later = intent.prepare("x").task, intent.prepare("y", baseline=state).task
    assert (first.instructions, first.output_schema) == (later.instructions, later.output_schema)
    assert later.input["state"] == {
        "goals": [
            {
                "id": ship.id,
                "goal": "Ship",
                "outputs": ["a label"],
                "constraints": [
                    {"id": ship.constraints[0].id, "kind": "prohibition", "text": "not yet", "phase": True}
                ],
                "values": [{"field": "orderId", "value": "07"}],
            },
            {"id": pack.id, "goal": "pack", "parent": ship.id, "understanding": "ambiguous"},
        ],
        "relations": [{"id": state.relations[0].id, "kind": "before", "from": pack.id, "to": ship.id}],
        "questions": [{"id": "q1", "message": "Which box?"}],
    }


@pytest.mark.parametrize("settings", INSTANCES)
def test_the_examples_in_the_instructions_fit_the_output_schema(settings):
    task = Intent(**settings).prepare("x").task
    examples = re.findall(r'^\{"kind".*$', task.instructions, re.MULTILINE)
    assert len(examples) >= 2
    assert all(jsonschema_rs.is_valid(task.output_schema, json.loads(example)) for example in examples)
