"""A label is fair only if some candidate can meet it, so a model that knows the labels plays each converted set."""

import subprocess
import sys
from pathlib import Path

import anyio
import pytest

from intent_runtime import ModelReply
from intent_runtime.adapters.evaluation import read_set
from intent_runtime.engine.contract.plain import json_text
from intent_runtime.engine.evaluation.runs import Evaluation
from intent_runtime.engine.evaluation.score import score
from intent_runtime.engine.quotes.budget import Budget
from intent_runtime.engine.values.support import spells

ROOT = Path(__file__).parents[2]
DATA = ROOT.parent / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason=f"the public data is not at {DATA}")


def converted(name, path, *options):
    script = ROOT / "benchmarks" / f"convert_{name}.py"
    subprocess.run([sys.executable, script, DATA, path, *map(str, options)], check=True, capture_output=True)
    return read_set(path)


class Oracle:
    def __init__(self, labelled):
        self.labels = (turn.values[0] for each in labelled.conversations for turn in each.turns if turn.user)

    async def generate(self, task):
        message, goals = task.input["message"], task.input.get("state", {}).get("goals", [{}])
        said = [message, *(each["text"] for each in task.input.get("context", {}).get("previousMessages", ()))]
        held = {each["field"]: each["value"] for each in goals[0].get("values", ())}
        wanted = {field: label for field, label in next(self.labels).items() if label.any_of}
        values = [{"field": field, "state": "removed", "quote": message} for field in held.keys() - wanted.keys()]
        for field, label in wanted.items():
            if not label.is_met_by(held.get(field)):
                found = ((value, text) for text in said for value in label.any_of if spells(text, value, Budget()))
                value, quote = next(found, (label.any_of[0], message))
                values.append({"field": field, "value": value, "quote": quote})
        entry = {"id": goals[0].get("id"), "quote": message, "goal": "…", "values": values}
        return ModelReply(text=json_text({"kind": "mixed", "goals": [entry]}))


def played_by_oracle(labelled):
    return score(anyio.run(Evaluation(labelled, {}).live, Oracle(labelled), 1, lambda: None), timed=False)


def test_sgd_is_spread_over_services_and_its_labels_can_be_met(tmp_path):
    labelled = converted("sgd", tmp_path / "set.json", "--offset", 17, "--count", 17)
    schemas = {each.id.partition("/")[0]: each.field_schema for each in labelled.conversations}
    assert len(schemas) == 17
    assert schemas["RideSharing_1"]["properties"]["number_of_riders"]["enum"] == [1, 2, 3, 4]
    assert schemas["RideSharing_1"]["properties"]["shared_ride"]["type"] == "boolean"
    result = played_by_oracle(labelled)
    assert result.measures["fields"].total > 200
    assert result.missed == []


def test_crosswoz_slices_do_not_overlap_and_their_labels_can_be_met(tmp_path):
    first, second = (converted("crosswoz", tmp_path / "set.json", "--offset", n, "--count", 6) for n in (0, 6))
    assert len({each.id for each in first.conversations + second.conversations}) == 12
    assert first.field_schema == second.field_schema
    result = played_by_oracle(first)
    assert result.measures["fields"].total > 100
    assert result.missed == []
