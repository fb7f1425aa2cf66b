import logging
import re
import subprocess
import sys

import pytest
from helpers import ORDER, Clock, error_of
from loopback import CANDIDATE, MESSAGE, NEW, PATIENCE, Peer, Site, answer, connect
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from intent_runtime import Intent, ScriptedExecutor
from intent_runtime.transports.operations import log_operations
from intent_runtime.transports.stderr import MAX_WAITING_LINES

pytestmark = pytest.mark.anyio

HANDOFFS = 2 * MAX_WAITING_LINES + 2000
BUSY_SERVER = f"""
import logging, sys
from intent_runtime import Intent
from intent_runtime.transports.operations import log_operations

intent = Intent()
log_operations({{"main": intent}})
for _ in range({HANDOFFS} // 2):
    intent.prepare("hello").cancel()
    logging.getLogger("uvicorn.error").warning("Invalid HTTP request received. " * 4)
print("done", flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def provider():
    # `set_tracer_provider` cannot be undone.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trace, "_TRACER_PROVIDER", provider := TracerProvider())
        yield provider


@pytest.fixture
def spans(provider):
    provider.add_span_processor(SimpleSpanProcessor(exporter := InMemorySpanExporter()))
    yield exporter.get_finished_spans
    exporter.shutdown()


def logged(intent):
    lines = []
    log_operations({"orders": intent}, lines.append)
    return lines


def test_a_handoff_gets_one_line_when_it_ends():
    clock = Clock()
    lines = logged(intent := Intent(schema=ORDER, clock=clock))
    handoff = intent.prepare(MESSAGE, fields="all")
    error_of(handoff.accept, "{")
    assert not lines
    clock.now += 1.5
    handoff.accept(CANDIDATE)
    handoff.accept(CANDIDATE)
    facts = "instance=orders session=- states=prepared>accepted event=accept code=OK rejected=1 ms=1500"
    assert lines == [f"handoff id={handoff.id[:10]} {facts}"]


async def test_a_failed_parse_gets_its_code_and_an_error_span(spans):
    lines = logged(intent := Intent(executor=ScriptedExecutor(["{", RuntimeError("sk-secret")])))
    with pytest.raises(Exception, match="MODEL_REQUEST_FAILED"):
        await intent.parse(MESSAGE)
    (line,), (span,) = lines, spans()
    assert "states=prepared>generating>failed event=fail code=MODEL_REQUEST_FAILED rejected=1" in line
    assert (span.name, span.status.description) == ("intent.parse", "MODEL_REQUEST_FAILED")
    assert [event.name for event in span.events] == ["start", "reject"]
    assert "sk-secret" not in line + span.to_json()


async def test_no_logger_and_no_span_holds_a_secret_or_the_users_words(spans, caplog):
    caplog.set_level(logging.DEBUG)
    site = Site()
    lines, secrets = logged(site.intent), ["s3cret", "000123"]
    async with site.running(token="s3cret") as http:
        http.headers["authorization"] = "Bearer s3cret"
        for peer in (Peer(http, version=NEW), await connect(http)):
            task = await peer.prepare()
            secrets += [task["requestId"], task["submissionToken"]]
            for arguments in (answer(task) | {"submissionToken": 1}, answer(task, "{"), answer(task)):
                await peer.call("intent_accept", arguments)
            await peer.send_call("intent_accept", task["requestId"])
            await peer.call("intent_prepare", {"input": MESSAGE, "previous": task["requestId"]})
    assert len(lines) == 4
    everything = "".join([caplog.text, *lines, *(span.to_json() for span in spans())])
    assert not [secret for secret in secrets if secret in everything]

    first = next(span for span in spans() if span.name == "intent.handoff")
    names = {span.context.span_id: span.name for span in spans()}
    assert names[first.parent.span_id] == "tools/call intent_prepare"
    assert first.attributes["intent.states"] == "prepared>accepted"


@pytest.mark.parametrize("stderr", ["unread", "closed", "read late"])
def test_the_server_works_and_exits_whatever_becomes_of_stderr(stderr):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", BUSY_SERVER], text=True, **pipes) as server:
        try:
            if stderr == "closed":
                server.stderr.close()
            assert server.stdout.readline() == "done\n"
            if stderr == "read late":
                _, log = server.communicate(timeout=PATIENCE)
                dropped = [int(count) for count in re.findall(r"(\d+) log lines were dropped", log)]
                assert dropped
                assert log.count("\n") - len(dropped) + sum(dropped) == HANDOFFS
            server.stdin.close()
            assert server.wait(PATIENCE) == 0
        finally:
            server.kill()
