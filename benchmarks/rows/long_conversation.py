"""A conversation must not grow with its past: turn 1,000, after 300 finished goals, against turn 100.

In every ten turns three goals are asked for, given a value and completed. Each leaves a prohibition of its own behind.
Both conversations are saved and then take turns at the same ten messages, so a busy machine slows them alike.
"""

import time
from functools import partial

from intent_runtime import Conversation, Intent

from ..rig.run import Finding, Run, time_ratio

EARLY, LATE, ROUNDS, AT_MOST = 10, 100, 30, 1.5
SCHEMA = {"type": "object", "properties": {"orderId": {"type": "string"}, "seats": {"type": "integer"}}}


async def measure(run: Run) -> list[Finding]:
    intent, findings = Intent(schema=SCHEMA), list[Finding]()
    for what, forbids in (("no prohibition", False), ("a prohibition", True)):
        chat, saved, sizes = Conversation(intent), list[str](), list[int]()
        for block in range(1, LATE + 1):
            size = _ten_turns(chat, block, forbids=forbids)
            if block in (EARLY, LATE):
                saved.append(chat.save())
                sizes.append(size)
        early, late = await run.medians(ROUNDS, *(partial(_seconds, intent, each, forbids=forbids) for each in saved))
        growth = sizes[1] / sizes[0]
        figure = f"{growth:.2f}× ({sizes[1]:,} to {sizes[0]:,} bytes); at most {AT_MOST}×"
        findings.append(time_ratio(f"a turn, {what} on each goal", late, early, at_most=AT_MOST))
        findings.append(Finding(f"its task, {what} on each goal", figure, growth <= AT_MOST))
    return findings


async def _seconds(intent: Intent, saved: str, *, forbids: bool) -> float:
    chat = Conversation.load(intent, saved)
    began = time.perf_counter()
    _ten_turns(chat, LATE + 1, forbids=forbids)
    return (time.perf_counter() - began) / 10


def _ten_turns(chat: Conversation, block: int, *, forbids: bool) -> int:
    """The size of the largest task's input. The instructions, which never grow, would only flatter the ratio."""
    sizes: list[int] = []

    def say(message: str, candidate: dict[str, object]) -> list[str]:
        handoff = chat.prepare(message)
        sizes.append(len(handoff.task.input_text.encode()))
        return handoff.accept(candidate).turn.intent_ids

    for number in range(3):
        order = f"A{block:03}{number}"
        values = [{"field": "orderId", "value": order, "quote": order}]
        rules = [{"kind": "prohibition", "quote": "don't cancel it"}] * forbids
        goal = {"quote": "Rebook", "goal": "Rebook the order", "values": values, "constraints": rules}
        [goal_id] = say(f"Rebook {order}" + ", but don't cancel it" * forbids, {"kind": "request", "goals": [goal]})
        seats = [{"field": "seats", "value": 2, "quote": "two"}]
        say("For two", {"kind": "amendment", "goals": [{"id": goal_id, "values": seats}]})
        say("Thanks", {"kind": "statement"})
        chat.complete(goal_id)
    say("That is all for now", {"kind": "statement"})
    return max(sizes)
