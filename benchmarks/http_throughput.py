"""Compares the HTTP server's throughput with that of a bare SDK server which returns the same payloads.

    python benchmarks/http_throughput.py

128 sessions prepare and accept at once, on the two servers in turn. The client is as light as it can be, so that the
server is the bottleneck. The exit status is 1 if the median ratio is below 0.75.
"""

import asyncio
import json
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

SESSIONS, HANDOFFS_EACH, ROUNDS, LEAST_RATIO = 128, 4, 15, 0.75
VERSION = "2025-11-25"
MESSAGE = "查询订单000123，不取消订单"
VALUE = {"field": "orderId", "value": "000123", "quote": "000123"}
GOAL = {"quote": "查询订单000123", "goal": "查询订单", "values": [VALUE]}
CANDIDATE = json.dumps({"kind": "request", "goals": [GOAL]}, ensure_ascii=False)
SCHEMA = {"type": "object", "properties": {"orderId": {"type": "string"}}}


class Peer:
    """One session on one connection."""

    def __init__(self, port: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._head = (
            f"POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nMCP-Protocol-Version: {VERSION}\r\n"
            "Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n"
        ).encode()

    @classmethod
    async def connect(cls, port: int) -> Self:
        peer = cls(port, *await _open(port))
        hello = {"protocolVersion": VERSION, "capabilities": {}, "clientInfo": {"name": "load", "version": "1"}}
        head, _ = await peer._post(id=0, method="initialize", params=hello)
        peer._head += re.findall(rb"mcp-session-id: .*\n", head)[0]
        await peer._post(method="notifications/initialized")
        return peer

    async def hand_off(self, times: int) -> dict[str, Any]:
        """Returns each tool's last result."""
        for _ in range(times):
            prepared = await self._call("intent_prepare", input=MESSAGE, fields="all")
            ticket = {key: prepared["structuredContent"][key] for key in ("requestId", "submissionToken")}
            accepted = await self._call("intent_accept", **ticket, candidateText=CANDIDATE)
            assert accepted["structuredContent"]["status"] == "complete"
        return {"intent_prepare": prepared, "intent_accept": accepted}

    async def _call(self, tool: str, **arguments: str) -> dict[str, Any]:
        _, body = await self._post(id=1, method="tools/call", params={"name": tool, "arguments": arguments})
        return json.loads(body)["result"]

    async def _post(self, **message: object) -> tuple[bytes, bytes]:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._writer.write(b"%bContent-Length: %d\r\n\r\n%b" % (self._head, len(body), body))
        head = await self._reader.readuntil(b"\r\n\r\n")
        return head, await self._reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))


async def _open(port: int) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    async with asyncio.timeout(30):
        while True:
            try:
                return await asyncio.open_connection("127.0.0.1", port)
            except ConnectionRefusedError:
                await asyncio.sleep(0.1)


def serve_bare(port: str, payloads: str) -> None:
    import uvicorn
    from mcp.server.lowlevel import Server
    from mcp_types import CallToolResult

    results = {tool: CallToolResult.model_validate(each) for tool, each in json.loads(payloads).items()}

    async def call_tool(_: object, params: Any) -> CallToolResult:
        return results[params.name]

    app = Server("bare", on_call_tool=call_tool).streamable_http_app(json_response=True)
    uvicorn.run(app, port=int(port), log_level="error", timeout_keep_alive=75)


async def start(stack: ExitStack, *command: str | Path) -> list[Peer]:
    """Runs `command` with a port as its last argument, and opens the sessions."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = stack.enter_context(subprocess.Popen([*command, str(port)], stderr=subprocess.DEVNULL))
    stack.callback(server.kill)
    return [await Peer.connect(port) for _ in range(SESSIONS)]


async def handoffs_per_second(peers: list[Peer]) -> float:
    started = time.perf_counter()
    await asyncio.gather(*(peer.hand_off(HANDOFFS_EACH) for peer in peers))
    return SESSIONS * HANDOFFS_EACH / (time.perf_counter() - started)


async def compare() -> float:
    with ExitStack() as stack:
        config = Path(stack.enter_context(tempfile.TemporaryDirectory()), "intent.json")
        config.write_text(json.dumps({"mode": "host", "instances": {"orders": {"schema": SCHEMA}}}))
        command = Path(sys.executable).with_name("intent-runtime-mcp")
        ours = await start(stack, command, "--transport", "http", "--config", config, "--port")
        bare = await start(stack, sys.executable, __file__, json.dumps(await ours[0].hand_off(1)))
        rounds = [(await handoffs_per_second(ours), await handoffs_per_second(bare)) for _ in range(ROUNDS)]
    ratios = sorted(mine / theirs for mine, theirs in rounds)
    mine, theirs = map(statistics.median, zip(*rounds, strict=True))
    ratio = statistics.median(ratios)
    print(f"handoffs a second: ours {mine:.0f}, bare {theirs:.0f}")
    print(f"ratio: {ratio:.2f} (from {ratios[0]:.2f} to {ratios[-1]:.2f} in {ROUNDS} rounds)")
    return ratio


if __name__ == "__main__":
    if sys.argv[1:]:
        serve_bare(payloads=sys.argv[1], port=sys.argv[2])
    else:
        sys.exit(asyncio.run(compare()) < LEAST_RATIO)
