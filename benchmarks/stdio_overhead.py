"""Compares the stdio server with a bare SDK server that lists the same tools and returns the same payloads.

    python benchmarks/stdio_overhead.py

It times the start, up to the answer to `tools/list`, and one whole handoff, on the two servers in turn. The exit status
is 1 if a median ratio is above its bound.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

STARTS, HANDOFFS = 15, 1000
BOUNDS = {"start": 1.2, "handoff": 1.3}
CONFIG = Path(__file__).parents[1] / "examples" / "config" / "orders.toml"
ANSWER = """{"kind": "request", "goals": [{"quote": "查询订单000123", "goal": "查询订单",
  "constraints": [{"kind": "prohibition", "quote": "不取消订单"}],
  "values": [{"field": "orderId", "value": "000123", "quote": "000123"}]}]}"""
BARE = """
import anyio, json, pathlib, sys
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp_types import CallToolResult, ListToolsResult

given = json.loads(pathlib.Path(sys.argv[1]).read_bytes())
listing = ListToolsResult.model_validate(given.pop("tools/list"))
results = {name: CallToolResult.model_validate(result) for name, result in given.items()}

async def list_tools(context, params): return listing
async def call_tool(context, params): return results[params.name]
async def main():
    server = Server("bare", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())

anyio.run(main)
"""


class Server(subprocess.Popen[bytes]):
    """A process that has listed its tools. `answers` has its last answer of each kind."""

    def __init__(self, command: list[str | Path]) -> None:
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        client = {"name": "timer", "version": "1"}
        self._ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self.answers = {"tools/list": self._ask("tools/list")}

    def hand_off(self) -> None:
        task = self._call("intent_prepare", input="查询订单000123，不取消订单", fields=["orderId"])
        ticket = {"requestId": task["requestId"], "submissionToken": task["submissionToken"]}
        assert self._call("intent_accept", **ticket, candidateText=ANSWER)["status"] == "complete"

    def _call(self, tool: str, **arguments: object) -> dict[str, Any]:
        self.answers[tool] = self._ask("tools/call", name=tool, arguments=arguments)
        return self.answers[tool]["structuredContent"]

    def _ask(self, method: str, **params: object) -> dict[str, Any]:
        self.stdin.write(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n")
        self.stdin.flush()
        return json.loads(self.stdout.readline())["result"]


def seconds_to_start(command: list[str | Path]) -> float:
    began = time.perf_counter()
    with Server(command):
        return time.perf_counter() - began


def seconds_to_hand_off(server: Server) -> float:
    began = time.perf_counter()
    server.hand_off()
    return time.perf_counter() - began


def within_bound(what: str, rounds: int, measure: Callable[[Any], float], ours: object, bare: object) -> bool:
    pairs = [(measure(ours), measure(bare)) for _ in range(rounds)]
    mine, theirs = (1000 * statistics.median(times) for times in zip(*pairs, strict=True))
    ratio = statistics.median(mine / theirs for mine, theirs in pairs)
    print(f"{what}: ours {mine:.1f} ms, bare {theirs:.1f} ms, ratio {ratio:.2f} (at most {BOUNDS[what]})")
    return ratio <= BOUNDS[what]


def main(scratch: Path) -> bool:
    # pip compiles what it installs. A checkout must not be timed compiling itself at each start.
    os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=str(scratch))
    our_command = [Path(sys.executable).with_name("intent-runtime-mcp"), "--config", CONFIG]
    bare_command = [sys.executable, "-c", BARE, scratch / "answers.json"]
    with Server(our_command) as ours:
        ours.hand_off()
        (scratch / "answers.json").write_text(json.dumps(ours.answers))
        with Server(bare_command) as bare:
            quick = within_bound("handoff", HANDOFFS, seconds_to_hand_off, ours, bare)
    return within_bound("start", STARTS, seconds_to_start, our_command, bare_command) and quick


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not main(Path(folder)))
