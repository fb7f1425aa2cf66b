"""The other end of the tools: the SDK's client on any transport, and a process spoken to in raw lines."""

import json
import os
import socket
import subprocess
import sysconfig
import threading
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import httpx2
import uvicorn
from helpers import request_for, value
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

COMMAND = str(Path(sysconfig.get_path("scripts"), "intent-runtime-mcp"))
# PYTHONUNBUFFERED would hide a print that reaches stdout only at exit.
ENVIRONMENT = {name: text for name, text in os.environ.items() if name != "PYTHONUNBUFFERED"}
MODERN = "2026-07-28"
ERAS = ["legacy", MODERN]
PATIENCE = 60

MESSAGE = "查询订单000123，不取消订单"
CANDIDATE = request_for(
    "查询订单", constraints=[{"kind": "prohibition", "quote": "不取消订单"}], values=[value("orderId", "000123")]
)


class Tools:
    """Calls through anything that has `call_tool`, and checks the form of each answer."""

    def __init__(self, client, prefix=""):
        self.client = client
        self.prefix = prefix

    async def call(self, tool, arguments):
        reply = await self.client.call_tool(self.prefix + tool, arguments)
        (block,) = reply.content
        body = json.loads(block.text)
        assert reply.is_error == ("error" in body)
        # A JavaScript client would round a longer integer, so the structured form has its digits instead.
        structured = json.loads(
            block.text, parse_int=lambda digits: digits if abs(int(digits)) >= 2**53 else int(digits)
        )
        assert reply.structured_content == (None if reply.is_error else structured)
        return body

    async def prepare(self, input=MESSAGE, **arguments):
        return await self.call("intent_prepare", {"input": input, **arguments})

    async def accept(self, task, candidate=CANDIDATE, **changes):
        return await self.call("intent_accept", submission(task, candidate) | changes)

    async def cancel(self, task, **arguments):
        return await self.call("intent_cancel", {"requestId": task["requestId"], **arguments})

    async def recognise(self, **arguments):
        """One whole handoff, which must succeed. Returns its task."""
        task = await self.prepare(fields=["orderId"], **arguments)
        (goal,) = (await self.accept(task))["effective"]["intents"]
        assert (goal["inputs"], goal["constraints"][0]["text"]) == ({"orderId": "000123"}, "不取消订单")
        return task

    async def listed(self):
        return {tool.name: tool for tool in (await self.client.list_tools()).tools}

    async def cannot_reach(self, task):
        tries = [await self.accept(task), await self.cancel(task), await self.prepare(previous=task["requestId"])]
        return [code_of(each) for each in tries] == ["HOST_REQUEST_NOT_FOUND"] * 3


def submission(task, candidate=CANDIDATE):
    text = json.dumps(candidate, ensure_ascii=False)
    return {"requestId": task["requestId"], "submissionToken": task["submissionToken"], "candidateText": text}


def code_of(body):
    return body.get("error", {}).get("code")


async def eventually(holds):
    with anyio.fail_after(PATIENCE):
        while not holds():
            await anyio.sleep(0.01)


@asynccontextmanager
async def client_of(server, mode=MODERN, headers=None):
    """`server` is a URL, or whatever else the SDK's client takes."""
    if not isinstance(server, str):
        async with Client(server, mode=mode) as client:
            yield Tools(client)
        return
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, verify=False, timeout=PATIENCE) as http,
        client_of(streamable_http_client(server, http_client=http), mode) as tools,
    ):
        yield tools


@asynccontextmanager
async def listening(app):
    """Serve an ASGI app on loopback, and give the URL of its /mcp."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            await eventually(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            server.should_exit = True
            await eventually(lambda: not thread.is_alive())


class Process:
    """`intent-runtime-mcp`, initialised. It is killed if a test waits too long for it."""

    def __init__(self, *arguments, command=COMMAND, cwd=None, protocol="2025-11-25"):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        self.process = subprocess.Popen([command, *map(str, arguments)], env=ENVIRONMENT, cwd=cwd, **pipes)
        self._watchdog = threading.Timer(2 * PATIENCE, self.process.kill)
        self._watchdog.start()
        client = {"name": "test", "version": "1"}
        self.ask("initialize", {"protocolVersion": protocol, "capabilities": {}, "clientInfo": client})
        self.send(method="notifications/initialized")

    def __enter__(self):
        return self

    def __exit__(self, *details):
        self._watchdog.cancel()
        self.process.kill()
        self.process.__exit__(*details)

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def read(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, method, params):
        self.send(id="asked", method=method, params=params)
        reply = self.read()
        assert reply["id"] == "asked"
        return reply.get("result") or reply

    def call(self, tool, arguments):
        return json.loads(self.ask("tools/call", {"name": tool, "arguments": arguments})["content"][0]["text"])

    def finish(self):
        """End its input. Returns the exit status, the messages not yet read, and stderr."""
        self.process.stdin.close()
        replies = [json.loads(line) for line in self.process.stdout]
        return self.process.wait(), replies, self.process.stderr.read().decode()
