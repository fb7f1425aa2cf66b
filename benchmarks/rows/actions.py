"""A turn with 50 actions of 10 fields may take three times as long as with one. The task grows, so its size is told."""

import time
from functools import partial

from pydantic import create_model

from intent_runtime import Intent

from ..rig.order import Json, compact
from ..rig.run import Finding, Run, time_ratio

ROUNDS, TURNS, AT_MOST = 60, 10, 3
MANY, FIELDS = 50, 10
MESSAGE = "Please handle order A100 for 3 people"
VALUES = [{"field": "field0_0", "value": "A100", "quote": "A100"}, {"field": "field0_1", "value": 3, "quote": "3"}]
CANDIDATE = {"kind": "request", "goals": [{"quote": "handle", "goal": "Handle", "action": "action0", "values": VALUES}]}


def _class(number: int) -> type:
    """No two actions share a field, which is the most work for the engine."""
    fields: Json = {f"field{number}_{index}": ((str, int)[index % 2] | None, None) for index in range(FIELDS)}
    return create_model(f"Action{number}", __doc__=f"Carry out the request of kind {number}.", **fields)


def _schema(number: int) -> Json:
    properties = {f"field{number}_{index}": {"type": ("string", "integer")[index % 2]} for index in range(FIELDS)}
    return {"type": "object", "description": f"Carry out the request of kind {number}.", "properties": properties}


async def measure(run: Run) -> list[Finding]:
    findings: list[Finding] = []
    for kind, declare in (("JSON Schemas", _schema), ("classes", _class)):
        one, many = (Intent(actions={f"action{n}": declare(n) for n in range(count)}) for count in (1, MANY))
        slow, quick = await run.medians(ROUNDS, partial(_seconds, many), partial(_seconds, one))
        findings.append(time_ratio(f"a turn, {MANY} {kind} to one", slow, quick, at_most=AT_MOST))
        sizes = [len(compact(each.prepare(MESSAGE).task.to_dict()).encode()) for each in (many, one)]
        findings.append(Finding(f"a task, {MANY} {kind} to one", f"{sizes[0]:,} bytes to {sizes[1]:,}"))
    return findings


async def _seconds(intent: Intent) -> float:
    began = time.perf_counter()
    for _ in range(TURNS):
        handoff = intent.prepare(MESSAGE)
        assert handoff.task.input_text
        assert intent.typed(handoff.accept(CANDIDATE).ready()[0])
    return (time.perf_counter() - began) / TURNS
