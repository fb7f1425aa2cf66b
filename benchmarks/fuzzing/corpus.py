"""What the fuzzer starts from: each accepted turn of the tests' conversations, with the state that it was made on."""

import json
from collections.abc import Iterator
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from intent_runtime import Intent
from intent_runtime.engine.lifecycle.carry import carry

from .promises import never_refused

CASES = Path(__file__).parents[2] / "tests" / "cases"


class Turn(NamedTuple):
    config: dict[str, Any]
    intent: Intent
    request: dict[str, Any]
    candidate: dict[str, Any]


@cache
def turns() -> list[Turn]:
    with never_refused():
        return [turn for case in _cases() if "turns" in case for turn in _played(case)]


@cache
def readings() -> list[dict[str, Any]]:
    """The short cases, each about one value."""
    return [case for case in _cases() if "turns" not in case]


@cache
def messages() -> list[str]:
    return [turn["request"]["input"] for case in _cases() for turn in case.get("turns", ())]


def _cases() -> list[dict[str, Any]]:
    return [case for file in sorted(CASES.glob("*.json")) for case in json.loads(file.read_bytes())]


def _played(case: dict[str, Any]) -> Iterator[Turn]:
    config, numbers = case.get("config", {}), count()
    # Counted ids, so that a seed means the same input in every run.
    intent = Intent(**config, new_id=lambda prefix: f"{prefix}-{next(numbers)}")
    inherited: dict[str, Any] = {}
    ids: dict[str, str] = {}
    for turn in case["turns"]:
        # Arguments sent as JSON text are a transport's to decode.
        if turn.get("mayRefuse"):
            return
        if isinstance(turn.get("candidate"), dict) and not isinstance(turn["request"].get("output"), str):
            request = intent.read(inherited | _filled(turn["request"], ids))
            candidate = _filled(turn["candidate"], ids)
            yield Turn(config, intent, request.to_dict(), candidate)
            result = intent.hand_off(request).accept(candidate)
            inherited = {"baseline": result.effective, "context": carry(request, result)}
            ids = {f"@{goal.goal}": goal.id for goal in result.walk()}
            ids |= {f"@{each.text}": each.id for at in (result.effective, *result.walk()) for each in at.constraints}


def _filled(value: Any, ids: dict[str, str]) -> Any:
    """In a case, "@TEXT" stands for the id of the goal or constraint with that text."""
    text = json.dumps(value)
    for name, real in ids.items():
        text = text.replace(json.dumps(name), json.dumps(real))
    return json.loads(text)
