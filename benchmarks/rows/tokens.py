"""What a model must write for a one-value change, and what it must read for a one-field schema."""

import bpe_openai

from intent_runtime import Intent

from ..rig import order, servers
from ..rig.run import Finding, Run
from ..rig.states import goal_id, state_of

GOALS, TASK_BYTES = (1, 10, 100), 8 * 1024


async def measure(run: Run) -> list[Finding]:
    written, restated = zip(*map(_one_value_change, GOALS), strict=True)
    candidates = [_tokens(each) for each in written]
    client = await servers.over_stdio(run, servers.our_command(run))
    task = order.compact(await client.call("intent_prepare", order.request()))
    size = len(task.encode())
    return [
        Finding(f"candidate, with {GOALS} goals", f"{candidates} tokens; all the same", len(set(candidates)) == 1),
        Finding("restating the goals", f"{[_tokens(each) for each in restated]} tokens"),
        Finding("task", f"{size} bytes, {_tokens(task)} tokens; under {TASK_BYTES} bytes", size < TASK_BYTES),
    ]


def _one_value_change(goals: int) -> tuple[str, str]:
    """The candidate, which the engine must apply, and the new goals in the leanest form that loses none of them."""
    candidate = order.compact({"kind": "amendment", "goals": [{"id": goal_id(0), "values": [order.value("000456")]}]})
    handoff = Intent(**order.SETTINGS).prepare("第一个改查000456", fields="all", baseline=state_of(goals))
    after = handoff.accept(candidate).effective.intents
    assert len(after) == goals
    assert after[0].inputs == {"orderId": "000456"}
    lean = [{"goal": each.goal, **each.inputs, "prohibitions": [c.text for c in each.constraints]} for each in after]
    return candidate, order.compact({"goals": lean})


def _tokens(text: str) -> int:
    return len(bpe_openai.get_encoding("o200k_base").encode(text))
