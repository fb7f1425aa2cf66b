"""Whatever a provider does ends as a reply or as an error with the right code, after one request."""

import gzip
import json
import tracemalloc
import zlib

import pytest
from asking import FORMATS, KEY, PROTOCOLS, WORDS, ask, executor_for, reply_to, safe_error_of
from provider import Drop, FakeProvider, Hang, Raw, Says

from intent_runtime.adapters.api import connection

ANSWER = '{"kind": "request", "normalized": "查询"}'
ECHO = {"error": {"message": f"Bad request for key {KEY}: {WORDS}"}}
FAULTS = {
    "401": (Raw(401, ECHO), "MODEL_AUTH_FAILED", False),
    "403": (Raw(403, ECHO), "MODEL_AUTH_FAILED", False),
    "429": (Raw(429, ECHO, {"retry-after": "soon"}), "MODEL_RATE_LIMITED", True),
    "500": (Raw(500, ECHO, {"x-should-retry": "true"}), "MODEL_REQUEST_FAILED", True),
    "400": (Raw(400, ECHO), "MODEL_REQUEST_FAILED", False),
    "redirect": (Raw(307, headers={"location": "/v1/elsewhere"}), "MODEL_REQUEST_FAILED", False),
    "html": (Raw(200, f"<html>{KEY}</html>".encode(), {"content-type": "text/html"}), "MODEL_REQUEST_FAILED", True),
    "error with 200": (Raw(200, ECHO), "MODEL_REQUEST_FAILED", True),
    "no choices": (Raw(200, {"choices": [], "output": []}), "MODEL_REQUEST_FAILED", True),
    "dropped": (Drop(), "MODEL_REQUEST_FAILED", True),
    "dropped midway": (Drop(b'HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{"cho'), "MODEL_REQUEST_FAILED", True),
    "damaged gzip": (Raw(200, b"junk", {"content-encoding": "gzip"}), "MODEL_REQUEST_FAILED", True),
    "oversized": (Says("x" * 5000), "RESOURCE_LIMIT", False),
    "oversized error": (Raw(500, b"x" * 5000), "RESOURCE_LIMIT", False),
    "inflates": (Raw(200, gzip.compress(b" " * 5000), {"content-encoding": "gzip"}), "RESOURCE_LIMIT", False),
}


def chat(finish_reason="stop", **message):
    return Raw(body={"choices": [{"finish_reason": finish_reason, "message": message}]})


def response(*output, **rest):
    return Raw(body={"status": "completed", "output": list(output)} | rest)


def said(text, **rest):
    return {"type": "message", "content": [{"type": "output_text", "text": text}]} | rest


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("protocol", PROTOCOLS)
class TestEveryProtocolAndFormat:
    @pytest.mark.parametrize("status", ["completed", "refusal", "incomplete"])
    def test_a_reply_keeps_its_status(self, protocol, format, status):
        reply = reply_to(Says(ANSWER, status), protocol=protocol, format=format)
        assert (reply.status, reply.text) == (status, ANSWER if status == "completed" else "")

    @pytest.mark.parametrize("name", FAULTS)
    def test_a_fault_has_its_code_and_the_next_call_works(self, protocol, format, name):
        scripted, code, retryable = FAULTS[name]
        with FakeProvider([scripted, ANSWER]) as fake:
            executor = executor_for(fake, protocol=protocol, format=format, max_response_bytes=4096)
            error = safe_error_of(ask, executor)
            assert (error.code, error.stage, error.retryable, len(fake.requests)) == (code, "model", retryable, 1)
            assert ask(executor).text == ANSWER

    def test_reasoning_is_no_part_of_the_answer(self, protocol, format):
        thought = {"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": "hm"}]}
        scripted = {
            "responses": response(thought, said(ANSWER, phase="final_answer"), said("Done.", phase="commentary")),
            "chat-completions": chat(content=ANSWER, reasoning_content="hm"),
        }
        assert reply_to(scripted[protocol], protocol=protocol, format=format).text == ANSWER

    @pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
    def test_a_body_compressed_unasked_is_read(self, protocol, format, encoding, compress):
        body = json.dumps(Says(ANSWER).response() | Says(ANSWER).chat_completion()).encode()
        scripted = Raw(200, compress(body), {"content-encoding": encoding})
        assert reply_to(scripted, protocol=protocol, format=format).text == ANSWER


@pytest.mark.parametrize(
    ("protocol", "scripted", "status", "text"),
    [
        ("chat-completions", chat("content_filter", content=None), "refusal", ""),
        ("chat-completions", chat("length", content=None, reasoning_content="hm"), "incomplete", ""),
        ("chat-completions", chat(None, content=ANSWER, refusal=""), "completed", ANSWER),
        ("chat-completions", chat(content=[{"type": "thinking"}, {"type": "text", "text": "{}"}]), "completed", "{}"),
        ("responses", response({"type": "reasoning"}, status="incomplete"), "incomplete", ""),
        ("responses", response(status="incomplete", incomplete_details={"reason": "content_filter"}), "refusal", ""),
        ("responses", response(said("Let me see."), said(ANSWER)), "completed", ANSWER),
    ],
)
def test_the_ways_in_which_providers_word_a_reply(protocol, scripted, status, text):
    reply = reply_to(scripted, protocol=protocol)
    assert (reply.status, reply.text) == (status, text)


@pytest.mark.parametrize(
    ("protocol", "scripted"),
    [
        ("responses", response(said(ANSWER), status="failed")),
        ("responses", response({"type": "reasoning"})),
        ("chat-completions", chat("insufficient_system_resource", content="{")),
        ("chat-completions", chat(content="\ud83d")),
        ("chat-completions", Raw(body=[])),
        ("chat-completions", Raw(body=b"")),
        ("chat-completions", Raw(body=b"[" * 100_000)),
    ],
)
def test_a_reply_without_an_answer_fails(protocol, scripted):
    assert safe_error_of(reply_to, scripted, protocol=protocol).code == "MODEL_REQUEST_FAILED"


@pytest.mark.parametrize(
    ("complaint", "code", "advice"),
    [
        ({"code": "context_length_exceeded"}, "RESOURCE_LIMIT", "context"),
        ({"type": "exceed_context_size_error"}, "RESOURCE_LIMIT", "context"),
        ({"message": "prompt is longer than the context length"}, "RESOURCE_LIMIT", "context"),
        ({"message": "The input token count (1200293) exceeds the maximum allowed"}, "RESOURCE_LIMIT", "context"),
        ({"message": "This model's maximum prompt length is 131072"}, "RESOURCE_LIMIT", "context"),
        ({"message": "prompt is too long: 210000 tokens > 200000 maximum"}, "RESOURCE_LIMIT", "context"),
        ({"message": "Your input exceeds the context window of this model."}, "RESOURCE_LIMIT", "context"),
        ({"code": "invalid_prompt"}, "MODEL_REQUEST_FAILED", "Reword"),
        ({"code": "data_inspection_failed"}, "MODEL_REFUSED", "filter"),
        ({"message": f"Incorrect API key provided: {KEY}"}, "MODEL_AUTH_FAILED", "key"),
        ({"message": "Unsupported parameter: 'max_tokens'"}, "MODEL_REQUEST_FAILED", "token field"),
        ({"message": "This response_format type is unavailable now"}, "MODEL_REQUEST_FAILED", "json_object"),
    ],
)
def test_a_400_gets_the_advice_that_fits(complaint, code, advice):
    error = safe_error_of(reply_to, Raw(400, {"error": complaint}))
    assert (error.code, error.retryable) == (code, False)
    assert advice in error.message


@pytest.mark.parametrize(
    ("scripted", "code", "retryable"),
    [
        (response(status="failed", error={"code": "invalid_prompt", "message": WORDS}), "MODEL_REQUEST_FAILED", False),
        (response(status="failed", error={"code": "invalid_image"}), "MODEL_REQUEST_FAILED", False),
        (response(status="failed", error={"code": "server_error"}), "MODEL_REQUEST_FAILED", True),
        (response(status="failed", error={"code": "rate_limit_exceeded"}), "MODEL_RATE_LIMITED", True),
        (response(status="failed", error={"code": "context_length_exceeded"}), "RESOURCE_LIMIT", False),
        (Raw(200, {"error": {"code": 401}}), "MODEL_AUTH_FAILED", False),
        (Raw(500, {"error": "prompt is longer than the context length"}), "RESOURCE_LIMIT", False),
        (Raw(429, {"error": {"code": "insufficient_quota"}}), "MODEL_RATE_LIMITED", False),
    ],
)
def test_a_failure_is_judged_by_what_it_says_as_well_as_by_its_status(scripted, code, retryable):
    error = safe_error_of(reply_to, scripted)
    assert (error.code, error.retryable) == (code, retryable)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("status", ["completed", "refusal", "incomplete"])
def test_a_reply_reports_its_tokens(protocol, status):
    usage = reply_to(Says(ANSWER, status, tokens=(120, 7)), protocol=protocol).usage
    assert (usage.input_tokens, usage.output_tokens) == (120, 7)


@pytest.mark.parametrize("usage", [None, "many", {}, {"prompt_tokens": -1, "completion_tokens": "7"}])
def test_a_malformed_count_does_not_cost_the_answer(usage):
    reply = reply_to(Raw(body=Says(ANSWER).chat_completion() | {"usage": usage}), protocol="chat-completions")
    assert (reply.text, reply.usage) == (ANSWER, None)


def test_a_reply_in_the_other_protocol_says_so():
    assert "Check baseURL and protocol" in safe_error_of(reply_to, chat(content=ANSWER), protocol="responses").message


def test_the_byte_limit_is_exact():
    body = json.dumps(Says(ANSWER).response()).encode()
    assert reply_to(Raw(body=body), max_response_bytes=len(body)).text == ANSWER
    details = safe_error_of(reply_to, Raw(body=body), max_response_bytes=len(body) - 1).details
    assert (details.limit, details.allowed) == ("maxResponseBytes", len(body) - 1)


def test_a_compressed_body_is_never_inflated_past_the_limit():
    bomb = Raw(200, gzip.compress(bytes(30_000_000)), {"content-encoding": "gzip"})
    reply_to(ANSWER)  # The first call's imports are not what is measured.
    tracemalloc.start()
    try:
        assert safe_error_of(reply_to, bomb, max_response_bytes=100_000).code == "RESOURCE_LIMIT"
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_a_silent_provider_has_failed(monkeypatch):
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 0.1)
    assert safe_error_of(reply_to, Hang()).code == "MODEL_TIMEOUT"


def test_a_server_that_is_not_running():
    with FakeProvider() as fake:
        executor = executor_for(fake)
    error = safe_error_of(ask, executor)
    assert (error.code, error.retryable) == ("MODEL_REQUEST_FAILED", True)
    assert "cannot be reached" in error.message
