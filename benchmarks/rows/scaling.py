"""Ten times the size may cost fifteen times the time and memory: from a usual size, and again up to the limit.

Fixed costs flatter the first step, so the second is the real test.
"""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial

from intent_runtime import Intent

from ..rig import order
from ..rig.order import Json
from ..rig.run import Finding, Run
from ..rig.states import goal_id, state_of

ROUNDS, AT_MOST = 30, 15

Turn = tuple[Json, Json]
"""A request and its candidate."""


def _with_goals(goals: int) -> Turn:
    change = {"id": goal_id(goals - 1), "values": [order.value("000456")]}
    request = {"input": "最后一个改查000456", "fields": "all", "baseline": state_of(goals)}
    return request, {"kind": "amendment", "goals": [change]}


def _with_context(size: int) -> Turn:
    """The value is in the last row, so all of the context is searched."""
    row = {"orderId": "900000", "status": "已发货", "note": "Left at the front desk", "total": 129.5}
    rows = [*[row] * (size // len(order.compact(row).encode() + b",") - 1), row | {"orderId": order.ORDER_ID}]
    request = {"input": "查询最后那个订单", "fields": "all", "context": {"orders": rows}}
    goal = {"quote": "查询最后那个订单", "goal": "查询订单", "values": [order.value(order.ORDER_ID)]}
    return request, {"kind": "request", "goals": [goal]}


def _with_edits(edits: int) -> Turn:
    """A goal, its prohibition and its value are three edits."""
    ids = [f"{number:06}" for number in range(edits // 3)]
    request = {"input": "；".join(map(order.message, ids)), "fields": "all"}
    return request, {"kind": "request", "goals": [order.goal(each) for each in ids]}


STEPS: list[tuple[str, Callable[[int], Turn], int]] = [
    ("goals", _with_goals, 10),
    ("goals", _with_goals, 300),
    ("context bytes", _with_context, 10_000),
    ("context bytes", _with_context, 100_000),
    ("edits", _with_edits, 6),
    ("edits", _with_edits, 51),
]


async def measure(run: Run) -> list[Finding]:
    intent, findings = Intent(**order.SETTINGS), []
    for what, build, size in STEPS:
        works = [partial(_hand_off, intent, *build(each)) for each in (size, 10 * size)]
        usual, large = await run.medians(ROUNDS, partial(_seconds, works[0], 10), partial(_seconds, works[1], 1))
        slower, bigger = large / usual, _peak_bytes(works[1]) / _peak_bytes(works[0])
        figure = f"time {slower:.1f}× ({large * 1000:.1f} ms), memory {bigger:.1f}×; at most {AT_MOST}×"
        findings.append(Finding(f"{size:,} to {10 * size:,} {what}", figure, max(slower, bigger) <= AT_MOST))
    return findings


def _hand_off(intent: Intent, request: Json, candidate: Json) -> None:
    handoff = intent.prepare(**request)
    assert handoff.task.input_text
    assert {each.status for each in handoff.accept(candidate).field_results} == {"present"}


async def _seconds(work: Callable[[], None], times: int) -> float:
    """The mean. Samples of equal length get their fair share of garbage collections, which a median would drop."""
    began = time.perf_counter()
    for _ in range(times):
        work()
    return (time.perf_counter() - began) / times


def _peak_bytes(work: Callable[[], None]) -> int:
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
