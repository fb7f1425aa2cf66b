"""The command and the examples, as real processes."""

import asyncio
import json
import signal
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import anyio.to_thread
import pytest
from helpers import ORDER
from loopback import (
    ERAS,
    MESSAGE,
    NEW,
    PATIENCE,
    Peer,
    calling,
    client_for,
    connect,
    free_port,
    half_sent,
    hello,
    look_up_order,
    process,
)
from mcp import Client

from intent_runtime import Conversations
from intent_runtime.adapters import open_store

pytestmark = pytest.mark.anyio

COMMAND = [str(Path(sys.executable).with_name("intent-runtime-mcp")), "--transport", "http"]
EXAMPLES = Path(__file__).parents[2] / "examples"
SLOW_MODEL = """
import anyio, logging
from intent_runtime import ModelReply

class Model:
    async def generate(self, task):
        print("asked", flush=True)
        await anyio.sleep(600 if task.input["message"] == "slow" else 0.3)
        return ModelReply(text='{"kind": "statement"}')

config = {"instances": {"main": {"executor": Model()}}}
"""


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def command(tmp_path, port):
    config = tmp_path / "intent.json"
    config.write_text(json.dumps({"mode": "host", "instances": {"orders": {"schema": ORDER}}}))
    return [*COMMAND, "--config", str(config), "--port", str(port)]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
async def test_it_serves_logs_and_stops_cleanly_with_a_stream_open(command, port, stop):
    with process([*command, "--max-sessions", "1"], port, INTENT_RUNTIME_TOKEN="s3cret") as server:
        async with client_for(port) as http:
            assert (await http.post("/mcp", json=hello())).status_code == 401
            http.headers["authorization"] = "Bearer s3cret"
            peer = await connect(http)
            task = await look_up_order(Peer(http, version=NEW).call)
            await peer.prepare()
            async with peer.stream() as stream:
                assert (await http.post("/mcp", json=hello())).status_code == 503
                server.send_signal(stop)
                await stream.aread()
        out, log = server.communicate(timeout=PATIENCE)
    assert (server.returncode, out) == (0, "")
    greeting, accepted, cancelled = log.splitlines()
    assert greeting == f"Intent MCP listening at http://127.0.0.1:{port}/mcp"
    assert f" handoff id={task['requestId'][:10]} instance=orders " in accepted
    assert " states=prepared>cancelled event=close " in cancelled


async def test_an_idle_session_is_reclaimed_in_real_time(command, port):
    with process([*command, "--session-ttl", "1"], port):
        async with client_for(port) as http:
            peer = await connect(http)
            async with peer.stream() as stream:
                await stream.aread()
            assert await peer.ping() == 404


async def test_at_a_stop_a_quick_call_is_answered_and_a_slow_or_half_sent_one_is_cut_off(tmp_path, port):
    (config := tmp_path / "slow.py").write_text(SLOW_MODEL)
    with process([*COMMAND, "--config", str(config), "--port", str(port), "--stop-timeout", "1"], port) as server:
        async with client_for(port) as http, half_sent(http, b"{", 100):
            peer = await connect(http)
            slow, quick = (
                asyncio.create_task(peer.send_call("intent_parse", {"input": each})) for each in ("slow", MESSAGE)
            )
            for _ in range(2):
                await anyio.to_thread.run_sync(server.stdout.readline)
            server.terminate()
            assert (await quick).json()["result"]["structuredContent"]["input"] == MESSAGE
            assert (await slow).is_server_error
        _, log = server.communicate(timeout=PATIENCE)
    assert server.returncode == 0
    assert "states=prepared>generating>cancelled" in log
    assert "Traceback" not in log


async def test_a_message_that_a_stop_cuts_off_is_held_as_unread(tmp_path, port):
    (config := tmp_path / "slow.py").write_text(SLOW_MODEL)
    address = f"sqlite:{tmp_path}/store.db"
    options = ["--config", str(config), "--store", address, "--stateless", "--stop-timeout", "0.1"]
    with process([*COMMAND, "--port", str(port), *options], port) as server:
        async with client_for(port) as http:
            arguments = {"input": "slow", "conversation": "new"}
            call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
            slow = asyncio.create_task(
                http.post(
                    "/mcp",
                    json=call | {"params": {"name": "intent_parse", "arguments": arguments}},
                    headers={"accept": "application/json, text/event-stream"},
                )
            )
            await anyio.to_thread.run_sync(server.stdout.readline)
            server.terminate()
            assert (await slow).is_server_error
        server.communicate(timeout=PATIENCE)
    with closing(open_store(address)) as store:
        [(key, *_)] = store.entries("conversation")
        assert [each.text for each in Conversations(store, key.owner).read(key.name).unread] == ["slow"]


def test_a_taken_port_is_one_line_and_status_1(command, port):
    with socket.create_server(("127.0.0.1", port)):
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert f"Cannot listen at http://127.0.0.1:{port}" in line


@pytest.mark.parametrize("example", ["mount_starlette.py", "mount_fastapi.py"])
async def test_a_mounted_app_serves_beside_the_hosts_routes(example, port):
    with process([sys.executable, EXAMPLES / example], port, PORT=str(port)) as server:
        for era in ERAS:
            async with Client(f"http://127.0.0.1:{port}/mcp", mode=era) as client:
                await look_up_order(calling(client))
        async with client_for(port) as http:
            elsewhere = {"host": "shop.example"}
            assert (await http.get("/health", headers=elsewhere)).status_code == 200
            assert (await http.post("/mcp", json=hello(), headers=elsewhere)).status_code == 403
            async with (await connect(http)).stream() as stream:
                server.send_signal(signal.SIGINT)
                await stream.aread()
        _, log = server.communicate(timeout=PATIENCE)
    assert "Application shutdown complete" in log
    assert "Traceback" not in log
