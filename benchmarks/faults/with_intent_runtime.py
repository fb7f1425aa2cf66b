"""This engine, with its defaults. The business rule is in the schema."""

from intent_runtime import Intent, IntentError, Snapshot
from intent_runtime.adapters import ApiExecutor
from tests.provider import FakeProvider

from ..rig.order import Json, compact
from .cases import Answer, Fault, Said, State

SCHEMA = {
    "type": "object",
    "properties": {
        "order_id": {"type": "string"},
        "action": {"enum": ["look up", "cancel"]},
        "is_vip": {"type": "boolean"},
        "discount": {"type": "integer"},
    },
    "if": {"properties": {"is_vip": {"const": True}}, "required": ["is_vip"]},
    "then": {"properties": {"discount": {"maximum": 20}}},
    "else": {"properties": {"discount": {"maximum": 10}}},
}


def extract(provider: FakeProvider, fault: Fault, answer: Answer) -> State | None:
    intent = Intent(schema=SCHEMA, executor=ApiExecutor(provider="compatible", model="m", base_url=provider.url))
    baseline = _baseline(intent, fault.before) if fault.before else None
    provider.replies = [_candidate(fault.message, answer, baseline)]
    try:
        (goal,) = intent.parse_sync(fault.message, fields="all", baseline=baseline).effective.intents
    except IntentError as error:
        if error.code != "MODEL_OUTPUT_INVALID":
            raise
        return None
    return goal.inputs | {"prohibitions": [each.text for each in goal.constraints]}


def _baseline(intent: Intent, state: State) -> Snapshot:
    """The state after a first turn that spells it out."""
    values = [Said(field, value, compact(value)) for field, value in state.items() if field != "prohibitions"]
    candidate = _candidate(compact(state), Answer(values, state.get("prohibitions", [])), None)
    return intent.prepare(compact(state), fields="all").accept(candidate).effective


def _candidate(message: str, answer: Answer, baseline: Snapshot | None) -> Json:
    edits = {
        "values": [_entry(each) for each in answer.values],
        "constraints": [{"kind": "prohibition", "quote": each} for each in answer.prohibits],
    }
    if baseline is None:
        return {"kind": "request", "goals": [{"quote": message, "goal": "Handle the order", **edits}]}
    (goal,) = baseline.intents
    lifted = [{"op": "withdraw", "id": each.id, "quote": answer.lifts} for each in goal.constraints if answer.lifts]
    return {"kind": "amendment", "goals": [{"id": goal.id, **edits}], "decisions": lifted}


def _entry(said: Said) -> Json:
    given = {"state": "removed"} if said.value is None else {"value": said.value}
    return {"field": said.field, "quote": said.quote, **given}
