import json
from pathlib import Path

import pytest
from helpers import STATEMENT, error_of, turn
from pydantic import ValidationError
from scenarios import at

from intent_runtime import Intent, Snapshot


@pytest.fixture
def stored():
    """A snapshot with every part of the format, as users may have stored it. It must open in every release."""
    return json.loads(Path(__file__).with_name("snapshot-2.0-draft.6.json").read_text(encoding="utf-8"))


def test_a_stored_snapshot_passes_through_a_turn_whole(stored):
    assert turn("hello", STATEMENT, baseline=stored).effective.to_dict() == stored


def test_goals_are_walked_and_found(stored):
    state = Snapshot.model_validate(stored)
    assert [goal.id for goal in state.walk()] == ["trip", "hotel", "taxi"]
    assert (state.find("hotel").goal, state.find("nothing")) == ("Book a hotel", None)
    with pytest.raises(ValidationError):
        state.coverage = "complete"


def test_the_constraints_in_force_are_own_inherited_and_global(stored):
    state = Snapshot.model_validate(stored)
    assert [each.id for each in state.constraints_for("hotel")] == ["c-price", "c-wait", "c-total"]
    assert [each.id for each in state.constraints_for("taxi")] == ["c-total"]
    assert error_of(state.constraints_for, "nothing").code == "INPUT_INVALID"


def test_nothing_that_stays_points_at_what_went(stored):
    state = Snapshot.model_validate(stored)
    left = state.without(["trip"])
    assert ([goal.id for goal in left.walk()], left.relations) == (["taxi"], [])
    assert (left.intents[0].references[0].ref, left.intents[0].references[0].resolved) == (None, False)
    assert (left.constraints[0].text, left.constraints[0].expression) == ("Stay within the budget", None)
    assert (left.unresolved, left.coverage) == ([], "complete")
    assert state.without(["taxi"]).unresolved == ["Which hotel?"]
    assert state.to_dict() == stored
    assert error_of(state.without, ["nothing"]).code == "INPUT_INVALID"


@pytest.mark.parametrize(
    ("owner", "key", "wrong", "path"),
    [
        ("", "schemaVersion", "2.0", "/schemaVersion"),
        ("/intents/1", "id", "c-wait", "/intents/1/id"),
        ("/intents/1", "inputs", [], "/intents/1/inputs"),
        ("/intents/1/references/0", "ref", "gone", "/intents/1/references/0/ref"),
        ("/intents/0/constraints/0/scope", "intentId", "taxi", "/intents/0/constraints/0/scope/intentId"),
        ("/intents/0/constraints/0/scope", "type", "local", "/intents/0/constraints/0/scope"),
        ("/intents/0/constraints/0", "scope", {"type": "global"}, "/intents/0/constraints/0/scope"),
        (
            "/intents/0/children/0/constraints/0/scope",
            "referenceId",
            "gone",
            "/intents/0/children/0/constraints/0/scope/referenceId",
        ),
        ("/constraints/0/expression/items/0/item/left", "intentId", "gone", "/constraints/0/expression"),
        ("/relations/0", "fromId", "gone", "/relations/0/fromId"),
        ("/relations/0", "kind", "before", "/relations/0/condition"),
    ],
)
def test_a_broken_baseline_names_its_place(stored, owner, key, wrong, path):
    at(stored, owner)[key] = wrong
    error = error_of(Intent().prepare, "x", baseline=stored)
    assert (error.code, error.details.path) == ("INPUT_INVALID", f"/baseline{path}")
