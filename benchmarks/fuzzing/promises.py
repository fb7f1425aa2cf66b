"""What must hold of every answer, whatever went in."""

import json
from collections import Counter
from collections.abc import Generator
from contextlib import contextmanager
from typing import Any

import jsonschema_rs

from intent_runtime import INTENT_RESULT_SCHEMA, Intent, IntentError, IntentResult, Snapshot
from intent_runtime.engine.contract.sources import pointer_steps

from .damage import members

SECRET = "hunter2"
"""Stands for the user's text, which no error's message may hold."""

_RESULT = jsonschema_rs.validator_for(INTENT_RESULT_SCHEMA)


def check_error(error: IntentError) -> None:
    if error.fault == "runtime":
        raise error
    # What stands in `fields` is the caller's name for a field, which the message repeats.
    assert SECRET not in error.message or error.code == "FIELD_UNKNOWN", error.message
    assert bool(error.violations) == (error.code == "MODEL_OUTPUT_INVALID")
    json.dumps(error.to_dict(), ensure_ascii=False, allow_nan=False).encode()


@contextmanager
def never_refused() -> Generator[None]:
    """For a step in which even a documented error is a fault."""
    try:
        yield
    except IntentError as error:
        raise AssertionError(error.message) from error


def checked_turn(intent: Intent, arguments: dict[str, Any], candidate: Any) -> IntentResult:
    """The result of one handoff, once it is shown to be sound."""
    request = intent.read(arguments)
    handoff = intent.hand_off(request)
    handoff.task.input_text.encode()
    result = handoff.accept(candidate)
    body = json.loads(result.to_json())
    _RESULT.validate(body)
    with never_refused():
        assert handoff.accept(candidate).to_dict() == body, "the replay differs"
        intent.prepare("next", baseline=body["effective"])
    _check_sources(request.to_dict(), body)
    if before := request.starting_state():
        _check_losses(before, result)
    return result


def _check_sources(request: dict[str, Any], body: dict[str, Any]) -> None:
    assert all(ref["root"] == "input" for change in body["turn"]["changes"] for ref in change["sourceRefs"])
    entries = [*body["turn"]["changes"], *body["fieldResults"], *body["issues"], *body.get("evidence", ())]
    for ref in (ref for entry in entries for ref in entry.get("sourceRefs", ())):
        source = _at(request[ref["root"]], ref["pointer"])
        assert "quote" not in ref or ref["quote"] in source, ref
    for entry in (*body["inferences"], *body.get("evidence", ())):
        _at(body, entry["target"])


def _at(document: Any, pointer: str) -> Any:
    for step in pointer_steps(pointer):
        document = document[int(step) if isinstance(document, list) else step]
    return document


def _check_losses(before: Snapshot, result: IntentResult) -> None:
    """Whatever goes or differs is in the changes or the field reports."""
    changed = {getattr(each.target, "id", None) for each in result.turn.changes if each.effect == "applied"}
    old, new = _objects(before), _objects(result.effective)
    assert {each for each in old if old[each] != new.get(each)} <= changed, "an object changed unreported"
    reported = {(each.intent_id, each.field) for each in result.field_results}
    for goal in before.walk():
        if now := result.find(goal.id):
            for field, value in goal.inputs.items():
                kept = field in now.inputs and now.inputs[field] == value
                assert kept or (goal.id, field) in reported, "a value went unreported"
                assert kept or field not in now.inputs or goal.id in changed, "a value was overwritten unseen"


def _objects(state: Snapshot) -> dict[str, Any]:
    goals = {goal.id: (goal.goal, goal.action, goal.target) for goal in state.walk()}
    rules = {each.id: (each.kind, each.text, each.scope) for at in (state, *state.walk()) for each in at.constraints}
    return goals | rules | {each.id: each for each in state.relations}


def backwards(candidate: dict[str, Any]) -> dict[str, Any]:
    """The same entries, with each list of them in the opposite order."""
    turned = json.loads(json.dumps(candidate))
    for owner, key in list(members(turned)):
        if key in ("goals", "constraints", "values", "facts", "relations", "decisions", "issues"):
            owner[key].reverse()
    return turned


def gist(result: IntentResult) -> Counter[str]:
    """A result without its ids and its order. Its goals' texts must differ."""
    state = result.effective
    name = {None: None} | {goal.id: goal.goal for goal in state.walk()}
    parts = [
        (result.status, state.coverage, state.scope, len(state.unresolved), result.turn.facts),
        *((goal.goal, goal.understanding, goal.inputs, sorted(c.goal for c in goal.children)) for goal in state.walk()),
        *((name[getattr(at, "id", None)], c.kind, c.text) for at in (state, *state.walk()) for c in at.constraints),
        *((name[each.from_id], each.kind, name[each.to_id]) for each in state.relations),
        *((each.operation, each.effect, each.description) for each in result.turn.changes),
        *((name[each.intent_id], each.field, each.status) for each in result.field_results),
        *((name[each.intent_id], each.code) for each in result.issues),
    ]
    return Counter(json.dumps(part, sort_keys=True) for part in parts)
