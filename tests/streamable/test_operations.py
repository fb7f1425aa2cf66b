import logging
import re
import subprocess
import sys

import pytest
from helpers import ORDER, Clock, error_of
from loopback import CANDIDATE, MESSAGE, NEW, PATIENCE, Peer, Site, answer, connect
from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import Counter, Histogram, MeterProvider, UpDownCounter
from opentelemetry.sdk.metrics.export import AggregationTemporality, InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from provider import FakeProvider, Says

from intent_runtime import Conversation, Intent, ModelReply, ScriptedExecutor
from intent_runtime.adapters import ApiExecutor, open_store
from intent_runtime.engine.contract.model import Usage
from intent_runtime.transports import IntentTools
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


@pytest.fixture(scope="module")
def reader():
    deltas = dict.fromkeys([Counter, UpDownCounter, Histogram], AggregationTemporality.DELTA)
    metrics.set_meter_provider(meters := MeterProvider([reader := InMemoryMetricReader(deltas)]))
    yield reader
    meters.shutdown()


@pytest.fixture
def measured(reader):
    """What was measured since the last call, by the metric's name and its attributes' values."""

    def collect():
        data = reader.get_metrics_data()
        scopes = [scope for resource in (data.resource_metrics if data else ()) for scope in resource.scope_metrics]
        return {
            (metric.name, *point.attributes.values()): point.sum if hasattr(point, "sum") else point.value
            for scope in scopes
            if scope.scope.name == "intent_runtime"
            for metric in scope.metrics
            for point in metric.data.data_points
        }

    collect()
    return collect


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


def test_a_parse_reports_its_tokens_everywhere_summed_over_the_rounds(spans, measured):
    with FakeProvider([Says("{", tokens=(100, 3)), Says(CANDIDATE, tokens=(150, 40))]) as fake:
        executor = ApiExecutor(provider="compatible", model="m", base_url=fake.url)
        lines = logged(intent := Intent(schema=ORDER, executor=executor, clock=Clock()))
        diagnostics = intent.parse_sync(MESSAGE, fields="all", output={"diagnostics": True}).diagnostics
    (span,) = spans()
    assert (diagnostics.input_tokens, diagnostics.output_tokens) == (250, 43)
    assert (span.attributes["intent.input_tokens"], span.attributes["intent.output_tokens"]) == (250, 43)
    assert "rejected=1 input_tokens=250 output_tokens=43 ms=0" in lines[0]
    assert measured() == {
        ("intent.turns", "orders", "parse", "accepted", "OK"): 1,
        ("intent.turn.duration", "orders", "parse", "accepted"): 0,
        ("intent.rejections", "orders", "STRUCTURE"): 1,
        ("intent.tokens", "orders", "input"): 250,
        ("intent.tokens", "orders", "output"): 43,
    }


def test_a_failed_turn_counts_with_its_tokens_and_its_unread_message(measured):
    cut = ModelReply(status="incomplete", usage=Usage(input_tokens=5, output_tokens=9))
    lines = logged(intent := Intent(executor=ScriptedExecutor([cut])))
    error_of(Conversation(intent).send_sync, MESSAGE)
    found = measured()
    assert found["intent.turns", "orders", "parse", "failed", "MODEL_OUTPUT_INCOMPLETE"] == 1
    assert found["intent.tokens", "orders", "output"] == 9
    assert (found["intent.messages.unread", "orders", "fail"], len(lines)) == (1, 1)


async def test_a_handoff_that_ends_on_another_replica_is_reported_once_and_whole(spans, measured):
    clock, store, lines = Clock(), open_store("memory"), []
    replicas = [IntentTools({"orders": Intent(schema=ORDER, clock=clock)}, store=store, clock=clock) for _ in "ab"]
    for tools in replicas:
        log_operations(tools.instances, lines.append)
    with replicas[0].connect() as first, replicas[1].connect() as second:
        task = (await first.call_tool("intent_prepare", {"input": MESSAGE, "fields": "all"})).structured_content
        clock.now += 1
        await first.call_tool("intent_accept", answer(task, "{"))
        clock.now += 2
        await second.call_tool("intent_accept", answer(task))
    (span,), (event,) = spans(), spans()[0].events
    assert (span.end_time - span.start_time, event.timestamp - span.start_time, len(lines)) == (3e9, 1e9, 1)
    assert measured()["intent.turn.duration", "orders", "handoff", "accepted"] == 3


async def test_sessions_and_store_errors_are_counted(measured, tmp_path):
    (file := tmp_path / "store.db").write_text("This is no database. " * 100)
    tools = IntentTools({"orders": Intent()}, store=open_store(f"sqlite:{file}"))
    with tools.connect() as connection:
        assert (await connection.call_tool("intent_prepare", {"input": MESSAGE})).is_error
        assert (await connection.call_tool("intent_prepare", {})).is_error
        found = measured()
        assert (found["intent.sessions.open",], found["intent.store.errors", "STORE_INVALID"]) == (1, 1)
    found = measured()
    assert (found["intent.sessions.open",], found["intent.sessions.ended", "leave"]) == (-1, 1)


async def test_no_logger_span_or_metric_holds_a_secret_or_the_users_words(spans, measured, caplog):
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
    everything = "".join([caplog.text, str(measured()), *lines, *(span.to_json() for span in spans())])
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
