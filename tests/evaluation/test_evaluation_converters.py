"""A label is fair only if some candidate can meet it, so a model that knows the labels plays each converted set."""

import re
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

ROOT = Path(__file__).parents[2]
DATA = ROOT.parent / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason=f"the public data is not at {DATA}")


def converted(path, name, half, *options):
    script = ROOT / "benchmarks" / "convert_dialogues.py"
    subprocess.run([sys.executable, script, name, half, DATA, path, *options], check=True, capture_output=True)
    return read_set(path)


def mentions(text, value):
    """A date is known by its day, and a time by its minutes."""
    if found := re.fullmatch(r"2019-03-0?(\d+)", str(value)):
        return re.search(rf"\b{found[1]}(st|nd|rd|th)", text)
    return re.sub(r"^\d\d(?=:)", "", str(value)) in text


class Oracle:
    """Keeps one goal for each action. It quotes the latest message that has a value's text, or else the present one."""

    def __init__(self, labelled):
        self.labels = (turn.by_action for each in labelled.conversations for turn in each.turns if turn.user)

    async def generate(self, task):
        message = task.input["message"]
        said = [*(each["text"] for each in task.input.get("context", {}).get("previousMessages", ())), message][::-1]
        goals = {each["action"]: each for each in task.input.get("state", {}).get("goals", ())}
        entries = []
        for action, wanted in next(self.labels).items():
            goal = goals.get(action, {})
            held = {each["field"]: each["value"] for each in goal.get("values", ())}
            values = [{"field": field, "state": "removed", "quote": message} for field in held.keys() - wanted.keys()]
            for field, label in wanted.items():
                if not label.is_met_by(held.get(field)):
                    found = ((each, text) for text in said for each in label.any_of if mentions(text, each))
                    value, quote = next(found, (label.any_of[0], message))
                    values.append({"field": field, "value": value, "quote": quote})
            entries.append({"id": goal.get("id"), "quote": message, "goal": "…", "action": action, "values": values})
        candidate = {"kind": "mixed", "goals": entries, "notRules": task.input.get("forbidding")}
        return ModelReply(text=json_text(candidate))


@pytest.mark.parametrize("name", ["sgd-several", "sgd-single", "crosswoz"])
def test_the_halves_share_no_dialogue_and_tolerate_nothing(name, tmp_path):
    tune, held_out = (converted(tmp_path / half, name, half) for half in ("tune", "held-out"))
    assert len(tune.conversations) == len(held_out.conversations)
    assert {each.id for each in tune.conversations}.isdisjoint(each.id for each in held_out.conversations)
    assert "tolerate" not in (tmp_path / "held-out").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["sgd-several", "crosswoz"])
def test_the_labels_can_be_met(name, tmp_path):
    labelled = converted(tmp_path / "set.json", name, "tune", "--count", "3")
    result = score(anyio.run(Evaluation(labelled, {}).live, Oracle(labelled), 1, lambda: None), timed=False)
    assert result.measures["fields"].total > 100
    assert result.missed == []
