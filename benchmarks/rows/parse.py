"""`parse` against a provider that answers at once, beside the peers extracting the same data into a flat model."""

import subprocess
import sys
from functools import partial

from tests.provider import FakeProvider, Raw, Request

from ..rig import order
from ..rig.canned import tool_call
from ..rig.run import NO_PEERS, Finding, Run, time_ratio

ROUNDS, PEERS = 1000, ("instructor", "pydantic-ai")


async def measure(run: Run) -> list[Finding]:
    provider = run.enter_context(FakeProvider([_answer]))
    pythons = {"intent-runtime": sys.executable} | (dict.fromkeys(PEERS, str(run.peers)) if run.peers else {})
    parsers = [
        run.start([python, "-m", "benchmarks.rig.parsers", name, provider.url]) for name, python in pythons.items()
    ]
    ours, *theirs = await run.medians(ROUNDS, *(partial(_seconds, each) for each in parsers))
    if not theirs:
        return [Finding("parse", f"{ours * 1000:.2f} ms"), Finding("the peers", NO_PEERS)]
    return [time_ratio(f"parse to {name}'s", ours, each, at_most=1) for name, each in zip(PEERS, theirs, strict=True)]


def _answer(request: Request) -> order.Json | Raw:
    if not (tools := request.body.get("tools")):
        return order.candidate()
    goal = order.goal()
    flat = {key: goal[key] for key in ("quote", "goal", "action")}
    flat |= {"prohibitions": [each["quote"] for each in goal["constraints"]], "order_id": order.ORDER_ID}
    return tool_call(tools[0]["function"]["name"], flat)


async def _seconds(parser: subprocess.Popen[bytes]) -> float:
    parser.stdin.write(b"\n")
    parser.stdin.flush()
    return float(parser.stdout.readline())
