"""An integer past 2^53 survives a client that reads every number as a float, as JavaScript does."""

import json
from fractions import Fraction

import pytest

from intent_runtime import Intent
from intent_runtime.engine.values.exact import integers_as_digits, json_number

ID = 7421093365128847361
SCHEMA = {"properties": {"ids": {"items": {"type": "integer"}}, "code": {"type": "string"}, "n": {"type": "integer"}}}


def through_javascript(document):
    return json.loads(json.dumps(integers_as_digits(document)), parse_int=lambda digits: int(float(digits)))


def test_long_integers_come_back_in_values_drafts_and_facts_and_strings_stay_strings():
    intent, quote = Intent(schema=SCHEMA), str(ID)
    values = [
        {"field": "ids", "value": [ID], "quote": quote},
        {"field": "code", "value": quote, "quote": quote},
        {"field": "n", "value": ID + 2, "quote": quote},
    ]
    candidate = {"kind": "request", "goals": [{"quote": "Delete", "goal": "Delete", "values": values}]}
    first = intent.prepare(f"Delete {ID}", fields="all").accept(candidate)
    back = through_javascript({"baseline": first.effective.to_dict(), "context": {"previousFacts": {"n": ID}}})
    second = intent.prepare("ok", fields="all", **back)
    assert second.task.input["context"]["previousFacts"] == {"n": ID}
    (goal,) = second.accept({"kind": "statement"}).walk()
    assert (goal.inputs, goal.drafts[0].proposed) == ({"ids": [ID], "code": quote}, ID + 2)


@pytest.mark.parametrize(("number", "written"), [("3/10", 0.3), (2**60, 2**60), ("1/3", None), ("1e400", None)])
def test_a_result_is_a_json_number_only_if_none_of_it_is_lost(number, written):
    assert json_number(Fraction(number)) == written
