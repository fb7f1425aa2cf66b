"""States of any size, for the rows that vary it."""

from intent_runtime import SCHEMA_VERSION

from .order import Json


def goal_id(number: int) -> str:
    """As long as the ids that the engine gives."""
    return f"i-{number:06}"


def state_of(goals: int, *, tiny: bool = False) -> Json:
    """A baseline of look-ups, each with its order and prohibition. `tiny` goals have neither, so the most fit."""
    return {
        "schemaVersion": SCHEMA_VERSION,
        "coverage": "complete",
        "scope": "current_request",
        "intents": [(_tiny if tiny else _look_up)(number) for number in range(goals)],
        "constraints": [],
        "relations": [],
        "unresolved": [],
    }


def _tiny(number: int) -> Json:
    return {
        "id": goal_id(number),
        **dict.fromkeys(("domain", "action", "target")),
        "goal": "g",
        "understanding": "clear",
        **{key: [] for key in ("constraints", "references", "children")},
        **{key: {} for key in ("inputs", "extensions")},
    }


def _look_up(number: int) -> Json:
    scope = {"type": "intent", "intentId": goal_id(number)}
    return _tiny(number) | {
        "goal": "查询订单",
        "action": "查询",
        "constraints": [{"id": f"c-{number:06}", "kind": "prohibition", "text": "不取消订单", "scope": scope}],
        "inputs": {"orderId": f"9{number:05}"},
    }
