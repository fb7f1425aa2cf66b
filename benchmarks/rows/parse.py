"""`parse` against a provider that answers at once, beside the peers extracting the very same answer."""

import subprocess
import sys
from functools import partial

from tests.provider import FakeProvider, Raw, Request

from ..rig import order
from ..rig.canned import tool_call
from ..rig.run import NO_PEERS, Finding, Run, time_ratio

ROUNDS, PEERS = 1000, ("instructor", "pydantic-ai", "instructor, id alone")


async def measure(run: Run) -> list[Finding]:
    provider = run.enter_context(FakeProvider([_answer]))
    pythons = {"intent-runtime": sys.executable} | (dict.fromkeys(PEERS, str(run.peers)) if run.peers else {})
    parsers = [
        run.start([python, "-m", "benchmarks.rig.parsers", name, provider.url]) for name, python in pythons.items()
    ]
    ours, *theirs = await run.medians(ROUNDS, *(partial(_seconds, each) for each in parsers))
    if not theirs:
        return [Finding("parse", f"{ours * 1000:.2f} ms"), Finding("the peers", NO_PEERS)]
    *same_data, less_data = theirs
    findings = [
        time_ratio(f"parse to {name}'s", ours, each, at_most=1) for name, each in zip(PEERS, same_data, strict=False)
    ]
    return [*findings, time_ratio("parse to instructor's for the id alone", ours, less_data)]


def _answer(request: Request) -> order.Json | Raw:
    if not (tools := request.body.get("tools")):
        return order.candidate()
    name = tools[0]["function"]["name"]
    return tool_call(name, {"order_id": order.ORDER_ID} if name == "OrderId" else order.candidate())


async def _seconds(parser: subprocess.Popen[bytes]) -> float:
    parser.stdin.write(b"\n")
    parser.stdin.flush()
    return float(parser.stdout.readline())
