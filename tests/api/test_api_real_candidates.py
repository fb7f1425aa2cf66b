"""What small models really answered in `benchmarks/local_model.py`: invented quotes, values, fields and ids."""

import json
from pathlib import Path

import pytest
from asking import executor_for
from helpers import error_of
from provider import FakeProvider

from intent_runtime import Intent

LINES = Path(__file__).with_name("real_candidates.jsonl").read_text(encoding="utf-8").splitlines()
FIELDS = {"orderId": {"type": "string"}, "city": {"type": "string"}, "quantity": {"type": "integer"}}


@pytest.mark.parametrize("real", [json.loads(line) for line in LINES])
def test_it_is_rejected_with_reasons_or_stores_only_what_was_written(real):
    with FakeProvider([real["candidate"]]) as fake:
        intent = Intent(schema={"type": "object", "properties": FIELDS}, executor=executor_for(fake, provider="ollama"))
        if "rules" in real:
            error = error_of(intent.parse_sync, real["message"], fields="all")
            assert (error.code, len(fake.requests)) == ("MODEL_OUTPUT_INVALID", 2)
            assert sorted({violation.rule for violation in error.violations}) == real["rules"]
        else:
            [goal] = intent.parse_sync(real["message"], fields="all").effective.intents
            assert goal.inputs == real["stored"]
            assert all(value in real["message"] for value in goal.inputs.values())
