"""`parse` against a provider that answers at once, beside the peers extracting the very same answer."""

import subprocess
import sys
from functools import partial

from tests.provider import FakeProvider, Raw, Request

from ..rig import order
from ..rig.canned import tool_call
from ..rig.parsers import PARSERS
from ..rig.run import Finding, Run, time_ratio

ROUNDS = 1000


async def measure(run: Run) -> list[Finding]:
    provider = run.enter_context(FakeProvider([_answer]))
    parsers = [run.start([sys.executable, "-m", "benchmarks.rig.parsers", name, provider.url]) for name in PARSERS]
    ours, instructor, pydantic_ai, id_alone = await run.medians(ROUNDS, *(partial(_seconds, each) for each in parsers))
    return [
        time_ratio("parse to instructor's", ours, instructor, at_most=1.3),
        time_ratio("parse to pydantic-ai's", ours, pydantic_ai, at_most=1),
        time_ratio("parse to instructor's for the id alone", ours, id_alone),
    ]


def _answer(request: Request) -> order.Json | Raw:
    if not (tools := request.body.get("tools")):
        return order.candidate()
    name = tools[0]["function"]["name"]
    return tool_call(name, {"order_id": order.ORDER_ID} if name == "OrderId" else order.candidate())


async def _seconds(parser: subprocess.Popen[bytes]) -> float:
    parser.stdin.write(b"\n")
    parser.stdin.flush()
    return float(parser.stdout.readline())
