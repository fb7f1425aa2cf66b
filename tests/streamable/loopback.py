"""Real servers on 127.0.0.1, and a client that speaks the wire by hand, for what an SDK client would never send."""

import asyncio
import itertools
import json
import os
import socket
import subprocess
import time
from contextlib import asynccontextmanager, contextmanager, suppress

import anyio
import httpx
import uvicorn
from helpers import ORDER, Clock, request_for, value

from intent_runtime import Intent, ModelReply
from intent_runtime.engine.lifecycle.sessions import SessionLimits
from intent_runtime.transports import IntentTools, http_app

OLD, NEW = "2025-11-25", "2026-07-28"
ERAS = ["legacy", NEW]
HEADERS = {"accept": "application/json, text/event-stream", "content-type": "application/json"}
MESSAGE = "查询订单000123"
CANDIDATE = json.dumps(request_for(MESSAGE, values=[value("orderId", "000123")]))
PATIENCE = 20

_ids = itertools.count(1)


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": next(_ids), "method": method, "params": params}


def hello(version=OLD):
    return rpc("initialize", protocolVersion=version, capabilities={}, clientInfo={"name": "test", "version": "1"})


def answer(task, candidate=CANDIDATE):
    return {"requestId": task["requestId"], "submissionToken": task["submissionToken"], "candidateText": candidate}


def calling(client):
    """An SDK client as a function from a tool and its arguments to the tool's JSON."""

    async def call(tool, arguments):
        return json.loads((await client.call_tool(tool, arguments)).content[0].text)

    return call


async def look_up_order(call):
    task = await call("intent_prepare", {"input": MESSAGE, "fields": "all"})
    result = await call("intent_accept", answer(task))
    assert result["effective"]["intents"][0]["inputs"] == {"orderId": "000123"}
    return task


async def until(condition):
    with anyio.fail_after(PATIENCE):
        while not condition():
            await anyio.sleep(0.005)


class HeldModel:
    """Answers only once `release` is set."""

    def __init__(self):
        self.asked, self.release = anyio.Event(), anyio.Event()

    async def generate(self, task):
        self.asked.set()
        await self.release.wait()
        return ModelReply(text=CANDIDATE)


class Peer:
    def __init__(self, http, session_id=None, version=OLD):
        self.http = http
        self.version = version
        self.headers = {"mcp-protocol-version": version} | ({"mcp-session-id": session_id} if session_id else {})

    async def post(self, message):
        return await self.http.post("/mcp", json=message, headers=self.headers)

    async def ping(self):
        return (await self.post(rpc("ping"))).status_code

    async def send_call(self, tool, arguments):
        if self.version != NEW:
            return await self.post(rpc("tools/call", name=tool, arguments=arguments))
        meta = {"io.modelcontextprotocol/protocolVersion": NEW, "io.modelcontextprotocol/clientCapabilities": {}}
        message = rpc("tools/call", name=tool, arguments=arguments, _meta=meta)
        headers = self.headers | {"mcp-method": "tools/call", "mcp-name": tool}
        return await self.http.post("/mcp", json=message, headers=headers)

    async def call(self, tool, arguments):
        response = await self.send_call(tool, arguments)
        return json.loads(response.raise_for_status().json()["result"]["content"][0]["text"])

    async def prepare(self):
        return await self.call("intent_prepare", {"input": MESSAGE, "fields": "all"})

    def stream(self, **headers):
        return self.http.stream("GET", "/mcp", headers=self.headers | headers)


def client_for(port):
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
    url = f"http://127.0.0.1:{port}"
    return httpx.AsyncClient(
        base_url=url, headers=HEADERS, limits=limits, timeout=PATIENCE, trust_env=False, verify=False
    )


async def connect(http, version=OLD):
    response = (await http.post("/mcp", json=hello(version))).raise_for_status()
    assert response.json()["result"]["protocolVersion"] == version
    peer = Peer(http, response.headers["mcp-session-id"], version)
    (await peer.post({"jsonrpc": "2.0", "method": "notifications/initialized"})).raise_for_status()
    return peer


@asynccontextmanager
async def running(app):
    """Serves `app` in this event loop, and gives a client for it."""
    server = uvicorn.Server(uvicorn.Config(app, port=0, log_config=None, ws="none"))
    task = asyncio.create_task(server.serve())
    await until(lambda: server.started)
    try:
        async with client_for(server.servers[0].sockets[0].getsockname()[1]) as http:
            yield http
    finally:
        server.should_exit = True
        await task


class Site:
    """One instance behind `http_app`, with a clock that the test moves and a record of every step."""

    def __init__(self, executor=None, **limits):
        self.clock, self.steps = Clock(), []
        watched = {"clock": self.clock, "on_transition": self.steps.append}
        self.intent = Intent(schema=ORDER, executor=executor, **watched)
        mode = "executor" if executor else "host"
        self.tools = IntentTools({"main": self.intent}, mode=mode, limits=SessionLimits(**limits), **watched)
        self.sessions = self.tools.sessions

    def running(self, **options):
        return running(http_app(self.tools, **options))

    def states(self, machine):
        """The latest state of each object, read without making the engine look at its clock."""
        return list({step.subject.id: step.target for step in self.steps if step.machine == machine}.values())


@asynccontextmanager
async def half_sent(http, body, length, headers=()):
    """A connection on which `body` has been sent of a POST that promises `length` bytes."""
    port = http.base_url.port
    fields = {"host": f"127.0.0.1:{port}", **HEADERS, "content-length": length, **dict(headers)}
    head = "".join(f"{name}: {text}\r\n" for name, text in fields.items())
    async with await anyio.connect_tcp("127.0.0.1", port) as connection:
        await connection.send(f"POST /mcp HTTP/1.1\r\n{head}\r\n".encode() + body)
        yield connection


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def process(command, port, **environment):
    """A program that has begun to listen on `port`."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | environment, text=True, **pipes) as child:
        try:
            while not _listens(port):
                assert child.poll() is None, child.stderr.read()
                time.sleep(0.02)
            yield child
        finally:
            child.kill()


def _listens(port):
    with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False
