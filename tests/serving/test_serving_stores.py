"""A handoff finishes from any session, process or replica, and a store that fails loses nothing."""

import itertools
import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import anyio
import httpx
import pytest
from helpers import ORDER, STATEMENT
from mcp_peers import COMMAND, ERAS, MESSAGE, PATIENCE, Process, client_of, code_of, eventually, submission
from redis_server import RedisServer, free_port, wait_for_port

pytestmark = pytest.mark.anyio

RECIPE = Path(__file__).parents[2] / "examples/replicas"
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
FIRST = {"input": MESSAGE, "fields": ["orderId"]}
SLOW_MODEL = """
import anyio, json
from intent_runtime import ModelReply

class Model:
    async def generate(self, task):
        if task.input["message"] == "slow":
            print("asked", flush=True)
            await anyio.sleep(2)
        goal = dict.fromkeys(["quote", "goal"], task.input["message"])
        return ModelReply(text=json.dumps({"kind": "request", "goals": [goal]}))

config = {"instances": {"main": {"executor": Model()}}}
"""


@pytest.fixture
def config(tmp_path):
    (path := tmp_path / "intent.json").write_text(json.dumps({"mode": "host", "instances": {"a": {"schema": ORDER}}}))
    return path


@contextmanager
def started(command, port, **options):
    with subprocess.Popen([*map(str, command)], stdout=subprocess.PIPE, **options) as process:
        try:
            wait_for_port(port, process)
            yield process
        finally:
            process.terminate()


def over_http(port, *options):
    return started([COMMAND, "--transport", "http", "--port", port, *options], port)


def orders_in(result):
    return [goal["inputs"]["orderId"] for goal in result["effective"]["intents"]]


async def hand_off_and_continue(call):
    task = await call("intent_prepare", FIRST)
    assert orders_in(await call("intent_accept", submission(task))) == ["000123"]
    task = await call("intent_prepare", {"input": "谢谢", "previous": task["requestId"]})
    assert orders_in(await call("intent_accept", submission(task, STATEMENT))) == ["000123"]


async def test_with_default_settings_each_call_may_have_a_new_session_and_200_clients_that_leave_lock_nobody_out(
    config,
):
    port = free_port()
    url = f"http://127.0.0.1:{port}/mcp"

    async def in_a_new_session(tool, arguments):
        async with client_of(url, "legacy") as tools:
            return await tools.call(tool, arguments)

    def come_and_leave_without_a_word(http):
        client = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        opened = http.post(url, json={"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client})
        session = {"mcp-session-id": opened.raise_for_status().headers["mcp-session-id"]}
        call = {
            "jsonrpc": "2.0",
            "id": 2,
            "method": "tools/call",
            "params": {"name": "intent_prepare", "arguments": FIRST},
        }
        return http.post(url, json=call, headers=session).json()["result"]["structuredContent"]

    with over_http(port, "--config", config), httpx.Client(trust_env=False, timeout=PATIENCE) as http:
        await hand_off_and_continue(in_a_new_session)
        first, *_ = [come_and_leave_without_a_word(http) for _ in range(200)]
        await hand_off_and_continue(in_a_new_session)
        assert orders_in(await in_a_new_session("intent_accept", submission(first))) == ["000123"]


async def test_with_a_store_in_the_configuration_each_call_may_have_a_new_process(config, tmp_path):
    config.write_text(json.dumps(json.loads(config.read_text()) | {"store": "sqlite:data/store.db"}))

    async def in_a_new_process(tool, arguments):
        with Process("--config", config, cwd="/") as run:
            answer = run.call(tool, arguments)
            assert run.finish()[0] == 0
            return answer

    await hand_off_and_continue(in_a_new_process)
    assert (tmp_path / "data/store.db").exists()


async def test_two_replicas_share_a_conversation_whose_name_the_server_minted(config, shared_store):
    ports, options = [free_port(), free_port()], ["--config", config, "--store", shared_store, "--stateless"]
    with over_http(ports[0], *options) as doomed, over_http(ports[1], *options):
        urls = [f"http://127.0.0.1:{port}/mcp" for port in ports]
        async with client_of(urls[0], ERAS[0]) as one, client_of(urls[1], ERAS[1]) as other:
            assert "error" in await one.prepare(conversation="a name that anyone could guess")
            task = await one.prepare(**FIRST, conversation="new")
            assert orders_in(await other.accept(task)) == ["000123"]
            task = await one.prepare("谢谢", conversation=task["conversation"])
            doomed.kill()
            assert orders_in(await other.accept(task, STATEMENT)) == ["000123"]


def test_while_redis_is_down_full_or_newer_calls_say_so_and_afterwards_the_turn_goes_through(config, own_redis):
    own_redis.stop()
    with Process("--config", config, "--store", own_redis.url) as run:
        error = run.call("intent_prepare", FIRST)["error"]
        assert (error["code"], error["retryable"]) == ("STORE_UNAVAILABLE", True)
        own_redis.start()
        task = run.call("intent_prepare", FIRST | {"conversation": "chat"})
        for setting, bad, good, cause in [
            (["CONFIG", "SET", "maxmemory"], 1, 0, "is full"),
            (["SET", "intent-runtime:format"], 2, 1, "newer release"),
        ]:
            own_redis.command(*setting, bad)
            assert cause in run.call("intent_accept", submission(task))["error"]["message"]
            own_redis.command(*setting, good)
        own_redis.command("SAVE")
        own_redis.stop()
        for _ in range(5):  # None of these may use up a submission.
            assert code_of(run.call("intent_accept", submission(task))) == "STORE_UNAVAILABLE"
        own_redis.start()
        assert orders_in(run.call("intent_accept", submission(task))) == ["000123"]
        assert "Calls will fail until it answers" in run.finish()[2]


def test_an_unfit_sqlite_file_stops_the_start_and_is_left_as_it_is(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("My notes\n" * 100)
    with closing(sqlite3.connect(foreign := tmp_path / "shop.db")) as db:
        db.execute("CREATE TABLE orders (id)")
    for path, cause in ((notes, "no SQLite file"), (foreign, "another program's")):
        before, environment = path.read_bytes(), os.environ | {"INTENT_RUNTIME_STORE": f"sqlite:{path}"}
        done = subprocess.run([COMMAND], env=environment, input="", capture_output=True, text=True, timeout=PATIENCE)
        (line,) = done.stderr.splitlines()
        assert (done.returncode, cause in line, path.read_bytes()) == (1, True, before)


@pytest.mark.skipif(not NGINX, reason="nginx is not installed, so the recipe for replicas is not tested")
async def test_the_recipe_for_replicas_behind_nginx_fails_no_call_in_a_rolling_restart(tmp_path):
    ports = {usual: free_port() for usual in (8080, 3001, 3002)}
    recipe = (RECIPE / "nginx.conf").read_text()
    for usual, port in ports.items():
        recipe = recipe.replace(f"127.0.0.1:{usual}", f"127.0.0.1:{port}")
    (tmp_path / "nginx.conf").write_text(recipe)
    (config := tmp_path / "slow.py").write_text(SLOW_MODEL)
    origin, answered = f"http://127.0.0.1:{ports[8080]}", []

    with ExitStack() as stack:
        redis = stack.enter_context(RedisServer(tmp_path, "--include", RECIPE / "redis.conf"))
        options = ["--config", config, "--store", redis.url, "--public-origin", origin, "--stop-timeout", 60]
        replicas = {port: stack.enter_context(over_http(port, *options)) for port in (ports[3001], ports[3002])}
        stack.enter_context(started([NGINX, "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf"], ports[8080]))

        def restart_each():
            for port, replica in replicas.items():
                replica.terminate()
                assert replica.wait(PATIENCE) == 0
                assert health() == 200
                stack.enter_context(over_http(port, *options))

        def health():
            return httpx.get(f"{origin}/healthz", trust_env=False, verify=False, timeout=PATIENCE).status_code

        async def parse(tools, message, name="new"):
            result = await tools.call("intent_parse", {"input": message, "conversation": name})
            assert "error" not in result
            answered.append(message)
            return result

        async def keep_talking(tools):
            result = await parse(tools, "quick")
            for turns in itertools.count(2):
                await anyio.sleep(0.05)
                result = await parse(tools, "quick", result["conversation"])
                assert len(result["effective"]["intents"]) == turns

        async with client_of(f"{origin}/mcp", "legacy") as tools, anyio.create_task_group() as tasks:
            # Round robin gives one of these to each replica.
            for _ in replicas:
                tasks.start_soon(parse, tools, "slow")
            for replica in replicas.values():
                await anyio.to_thread.run_sync(replica.stdout.readline)
            tasks.start_soon(keep_talking, tools)
            await anyio.to_thread.run_sync(restart_each)
            await eventually(lambda: answered.count("slow") == 2 and answered.count("quick") > 5)
            tasks.cancel_scope.cancel()
        redis.stop()
        assert health() == 503
