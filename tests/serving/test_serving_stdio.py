"""The real command over real pipes."""

import json
import signal
import threading

import anyio
import mcp.client.session
import psutil
import pytest
from helpers import ORDER, STATEMENT
from mcp import StdioServerParameters
from mcp_peers import CANDIDATE, COMMAND, MESSAGE, MODERN, PATIENCE, Process, client_of, code_of, submission
from provider import FakeProvider, Hang
from scenarios import INSTANCES, play_all

MIB = 1024 * 1024


def written(folder, config):
    (path := folder / "config.json").write_text(json.dumps(config))
    return str(path)


def executor_config(folder, provider):
    executor = {"provider": "compatible", "model": "m", "baseURL": provider.url}
    return written(folder, {"instances": {"orders": {"schema": ORDER, "executor": executor}}})


def prepare_line(arguments, *, id_last=False):
    call = b'"method":"tools/call","params":{"name":"intent_prepare","arguments":%s},"jsonrpc":"2.0"' % arguments
    return b'{%s,"id":7}\n' % call if id_last else b'{"id":7,%s}\n' % call


def answer_to(server, line):
    """The one answer to a line, after which the server must go on."""
    server.write(line)
    reply = server.read()
    assert server.ask("tools/list", {})["tools"]
    return reply


@pytest.fixture(scope="module")
def server():
    with Process() as process:
        yield process


@pytest.mark.anyio
@pytest.mark.parametrize("protocol", ["2025-06-18", "2025-11-25", MODERN])
async def test_the_cases_pass_through_the_sdk_client(protocol, tmp_path, monkeypatch):
    # The client has no option for the version that it offers in a handshake.
    monkeypatch.setattr(mcp.client.session, "LATEST_HANDSHAKE_VERSION", protocol)
    arguments = ["--config", written(tmp_path, {"mode": "host", "instances": INSTANCES})]
    mode = "auto" if protocol == MODERN else "legacy"
    async with client_of(StdioServerParameters(command=COMMAND, args=arguments), mode) as tools:
        assert tools.client.protocol_version == protocol
        await play_all(tools.call)


@pytest.mark.parametrize("id_last", [False, True])
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        pytest.param(b'{"input":"caf\xe9"}', "not UTF-8", id="latin-1"),
        pytest.param(b'{"input":"\xed\xa0\x80"}', "not UTF-8", id="encoded surrogate"),
        pytest.param(b'{"input":"a","input":"b"}', "repeats a key", id="repeated key"),
        pytest.param(b'{"input":"a","context":{"n":%s}}' % (b"9" * 100_000), "too many digits", id="huge integer"),
        pytest.param(b'{"input":"a","context":%s}' % (b"[" * 100_000 + b"]" * 100_000), "too deeply", id="deep"),
        pytest.param(b'{"input":"%s"}' % (b"a" * 4 * MIB), "over 4 MiB", id="just too long"),
        pytest.param(b'{"input":"%s"}' % (b"a" * 13 * MIB), "over 4 MiB", id="far too long"),
        pytest.param(b"{'input':'a'}", "not JSON", id="not JSON"),
    ],
)
def test_an_unreadable_request_is_answered_under_its_id(server, arguments, cause, id_last):
    reply = answer_to(server, prepare_line(arguments, id_last=id_last))
    assert reply["id"] == 7
    assert cause in reply["error"]["message"]


@pytest.mark.parametrize(
    ("line", "request_id", "code"),
    [
        (b"hello", None, -32700),
        (b'{"jsonrpc":"2.0","id":"a\\"b","method":"pi', 'a"b', -32700),
        (b'{"jsonrpc":"2.0","id":"\\ud800","method":"ping"}', None, -32700),
        (b'{"jsonrpc":"2.0","id":7,"method":"\\ud800"}', 7, -32700),
        (b'{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"\\ud800","arguments":{}}}', 7, -32700),
        (b'{"jsonrpc":"2.0","id":7,"method":"ping","params":{"a":' + b"[" * 300 + b"]" * 300 + b"}}", 7, -32700),
        (b'[{"jsonrpc":"2.0","id":7,"method":"ping"}]', None, -32600),
        (b'{"jsonrpc":"2.0","id":1.5,"method":"ping"}', None, -32600),
        (b'{"jsonrpc":"2.0","id":null,"method":"ping"}', None, -32600),
        (b'{"id":7,"method":"ping"}', 7, -32600),
        (b"null", None, -32600),
        (b'{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"other"}}', 7, -32602),
        (b'{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"a","arguments":{"\\ud800":1}}}', 7, -32602),
    ],
    ids=lambda part: part[:70] if isinstance(part, bytes) else "",
)
def test_a_bad_line_gets_an_error_and_the_server_goes_on(server, line, request_id, code):
    reply = answer_to(server, line + b"\n")
    assert (reply["id"], reply["error"]["code"]) == (request_id, code)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        pytest.param(b'{"input":"cut \\ud83d"}', "INPUT_INVALID", id="surrogate"),
        pytest.param(b'{"input":"a","context":{"\\ud83d":1}}', "INPUT_INVALID", id="surrogate key"),
        pytest.param(b'{"input":"a","instance":"\\ud83d"}', "INPUT_INVALID", id="surrogate instance"),
        pytest.param(b'{"input":"a","previous":"\\ud83d"}', "HOST_REQUEST_NOT_FOUND", id="surrogate id"),
        pytest.param(b'{"input":"a","context":{"n":NaN}}', "INPUT_INVALID", id="NaN"),
        pytest.param(b'{"input":"a","context":{"n":1e999}}', "INPUT_INVALID", id="infinity"),
        pytest.param(b'{"input":"a","context":{"n":%s}}' % (b"9" * 4200), "INPUT_INVALID", id="long integer"),
        pytest.param(b'{"input":"a","context":{"n":%s}}' % (b"[" * 500 + b"]" * 500), "RESOURCE_LIMIT", id="deep"),
        pytest.param(b'{"input":"%s"}' % (b"a" * 3 * MIB), "RESOURCE_LIMIT", id="long"),
    ],
)
def test_what_json_cannot_carry_is_the_tools_to_refuse(server, arguments, code):
    (block,) = answer_to(server, prepare_line(arguments))["result"]["content"]
    assert code_of(json.loads(block["text"])) == code


def test_a_lone_surrogate_in_a_candidate_can_be_corrected(server):
    task = server.call("intent_prepare", {"input": "hello"})
    cut = {"kind": "statement", "normalized": "\ud83d"}
    assert code_of(server.call("intent_accept", submission(task, cut))) == "MODEL_OUTPUT_INVALID"
    assert code_of(server.call("intent_accept", submission(task) | {"candidateText": cut})) == "MODEL_OUTPUT_INVALID"
    assert server.call("intent_accept", submission(task, STATEMENT))["status"] == "complete"


def test_unusual_but_sound_input_comes_through_unchanged(server):
    text, context = "a\u2028b\x00\r\n😀\x85", {"n": 10**60 + 1, "none": None}
    line = prepare_line(json.dumps({"input": text, "context": context}, ensure_ascii=False).encode())
    server.write(b"\r\n\xef\xbb\xbf" + line.replace(b"}\n", b"}\r\n"))
    shown = json.loads(server.read()["result"]["content"][0]["text"])["input"]
    assert (shown["message"], shown["context"]) == (text, context)


def test_a_line_of_exactly_4_mib_is_read(server):
    server.write(b'{"jsonrpc":"2.0","id":7,"method":"ping"}'.rjust(4 * MIB) + b"\r\n")
    assert server.read() == {"jsonrpc": "2.0", "id": 7, "result": {}}


def test_at_the_end_of_input_every_request_is_answered_but_a_cancelled_one(tmp_path):
    with FakeProvider([Hang(), CANDIDATE]) as provider, Process("--config", executor_config(tmp_path, provider)) as run:
        parse = {"method": "tools/call", "params": {"name": "intent_parse", "arguments": {"input": MESSAGE}}}
        run.send(id=0, **parse)
        assert provider.asked.wait(PATIENCE)
        run.send(method="notifications/cancelled", params={"requestId": 0})
        assert provider.hung_up.wait(PATIENCE)
        for request_id in range(1, 30):
            run.send(id=request_id, **parse)
        run.write(b'{"jsonrpc":"2.0","id":30,"method":"tools/list"}')
        status, replies, _ = run.finish()
    assert (status, sorted(reply["id"] for reply in replies)) == (0, list(range(1, 31)))
    assert not any(reply["result"].get("isError") for reply in replies)


@pytest.mark.anyio
async def test_the_sdk_clients_cancellation_reaches_the_model_request(tmp_path):
    with FakeProvider([Hang(), CANDIDATE]) as provider:
        command = StdioServerParameters(command=COMMAND, args=["--config", executor_config(tmp_path, provider)])
        async with client_of(command) as tools:
            assert list(await tools.listed()) == ["intent_parse"]
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(tools.call, "intent_parse", {"input": MESSAGE})
                assert await anyio.to_thread.run_sync(provider.asked.wait, PATIENCE)
                tasks.cancel_scope.cancel()
            assert await anyio.to_thread.run_sync(provider.hung_up.wait, PATIENCE)
            result = await tools.call("intent_parse", {"input": MESSAGE, "fields": "all"})
    assert result["effective"]["intents"][0]["inputs"] == {"orderId": "000123"}


@pytest.mark.parametrize("each", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_cleanly_even_while_the_client_reads_nothing(each):
    with Process() as run:
        for request_id in range(100):
            run.send(id=request_id, method="tools/list")
        run.read()
        run.process.send_signal(each)
        assert run.process.wait(PATIENCE) == 0
        assert run.process.stderr.read() == b""


def test_it_ends_when_its_output_is_closed():
    with Process() as run:
        run.process.stdout.close()
        run.send(id=1, method="ping")
        assert run.process.wait(PATIENCE) == 0
        assert run.process.stderr.read() == b""


def test_stdout_is_the_protocols_alone_the_session_never_idles_and_a_trace_is_kept(tmp_path):
    (config := tmp_path / "noisy.py").write_text(
        "import atexit, os, sys, time\n"
        "from intent_runtime import Intent\n"
        "print('at load', repr(sys.stdin.read())); sys.__stdout__.write('buffered'); os.system('echo a child')\n"
        "atexit.register(print, 'at exit')\n"
        "config = {'mode': 'host', 'instances': {'main': Intent(on_transition=lambda _: time.sleep(0.02))}}\n"
    )
    with Process("--config", config, "--session-ttl", 0.001, "--trace", tmp_path / "trace.jsonl") as run:
        task = run.call("intent_prepare", {"input": "a private word"})
        assert run.call("intent_accept", submission(task, STATEMENT))["status"] == "complete"
        status, replies, errors = run.finish()
    assert (status, replies) == (0, [])
    assert all(each in errors for each in ["at load ''", "buffered", "a child", "at exit", "prepared>accepted"])
    assert "a private word" not in errors
    assert "a private word" in (tmp_path / "trace.jsonl").read_text()


def test_a_batch_is_answered_in_one_line_on_the_protocol_that_has_them():
    ping, notice = {"jsonrpc": "2.0", "method": "ping"}, {"jsonrpc": "2.0", "method": "notifications/initialized"}
    prepare = json.loads(prepare_line('{"input":"查询"}'.encode()))
    with Process(protocol="2025-03-26") as run:
        run.write(json.dumps([notice]).encode() + b"\n")
        batch = [ping | {"id": "7"}, notice, prepare, {"id": 8}, ping | {"id": 9, "method": "\ud800"}]
        replies = {reply["id"]: reply for reply in answer_to(run, json.dumps(batch).encode() + b"\n")}
        assert replies.keys() == {"7", 7, 8, 9}
        assert replies[7]["result"]["structuredContent"]["input"]["message"] == "查询"
        assert (replies["7"]["result"], replies[8]["error"]["code"], replies[9]["error"]["code"]) == (
            {},
            -32600,
            -32700,
        )
        for refused in ([], [notice] * 65, [ping | {"id": 1, "method": "initialize"}]):
            assert "batch" in answer_to(run, json.dumps(refused).encode() + b"\n")["error"]["message"]
        run.write(json.dumps([ping | {"id": 1}] * 64).encode())
        status, (last,), _ = run.finish()
    assert (status, len(last)) == (0, 64)


def test_a_client_that_stops_reading_is_made_to_wait_and_then_gets_every_answer():
    line, sent = b'{"jsonrpc":"2.0","id":"%s","method":"ping"}\n' % (b"a" * 100_000), 0

    def flood():
        nonlocal sent
        while sent < 1000:
            run.write(line)
            sent += 1

    with Process() as run:
        server = psutil.Process(run.process.pid)
        before = server.memory_info().rss
        (writer := threading.Thread(target=flood, daemon=True)).start()
        seen = None
        while seen != (seen := sent):
            writer.join(1)
        assert writer.is_alive()
        assert server.memory_info().rss - before < 40 * MIB
        assert all(run.read()["result"] == {} for _ in range(1000))
