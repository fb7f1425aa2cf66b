import json
import re

import jsonschema_rs
from helpers import ORDER, goal, turn, value

from intent_runtime import Intent
from intent_runtime.engine.recognition.instructions import INSTRUCTIONS


def test_a_first_task_has_no_empty_part_and_fits_in_8_kib():
    task = Intent(language="zh-CN", schema=ORDER).prepare("查询订单000123，不取消订单", fields=["orderId"] * 2).task
    assert task.input == {
        "language": "zh-CN",
        "schema": ORDER,
        "fields": ["orderId"],
        "message": "查询订单000123，不取消订单",
    }
    envelope = {"kind": "model_task", "requestId": "h" * 34, "submissionToken": "t" * 34}
    assert len(json.dumps(envelope | task.to_dict(), separators=(",", ":"))) < 8192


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


def test_the_examples_in_the_instructions_fit_the_output_schema():
    examples = re.findall(r'^\{"kind".*$', INSTRUCTIONS, re.MULTILINE)
    validator = jsonschema_rs.validator_for(Intent().prepare("x").task.output_schema)
    assert len(examples) == 3
    assert all(validator.is_valid(json.loads(example)) for example in examples)
