"""When the executor asks again, when it holds back, and which failures of any executor count as passing."""

import time
import urllib.request
from email.utils import formatdate

import httpx
import openai
import pytest
from asking import KEY, PROTOCOLS, ask, executor_for, reply_to, safe_error_of
from helpers import error_of
from provider import Drop, FakeProvider, Hang, Raw, Says

from intent_runtime import Intent
from intent_runtime.adapters.api import failures
from intent_runtime.engine.contract.model import executor_error
from intent_runtime.transports.operations import log_operations

ANSWER = '{"kind": "unclear"}'
VLLM_COMPLAINTS = [
    "This model's maximum context length is 4096 tokens. However, you requested 10100 tokens "
    "(1908 in the messages, 8192 in the completion).",
    "'max_tokens' or 'max_completion_tokens' is too large: 8192. This model's maximum context length is 4096 tokens.",
    "max_tokens=8192 cannot be greater than max_model_len=max_total_tokens=4096.",
]


def wait_for(header):
    return Raw(429, headers={"retry-after": header})


def timed(times, scripted):
    def reply(_):
        times.append(time.monotonic())
        return scripted

    return reply


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_an_empty_reply_is_asked_for_again_and_its_tokens_count(protocol):
    with FakeProvider([Says("", tokens=(100, 0)), Says(" \n", tokens=(100, 2)), Says(ANSWER, tokens=(100, 5))]) as fake:
        reply = ask(executor_for(fake, provider="deepseek", protocol=protocol))
    assert (reply.text, reply.usage.input_tokens, reply.usage.output_tokens) == (ANSWER, 300, 7)


def test_a_reply_that_stays_empty_is_a_passing_failure():
    with FakeProvider([""]) as fake:
        error = error_of(Intent(executor=executor_for(fake, provider="deepseek")).parse_sync, "hello")
    assert (error.code, error.retryable, len(fake.requests)) == ("MODEL_REQUEST_FAILED", True, 3)


@pytest.mark.parametrize(
    ("then", "counted"),
    [
        (Says(tokens=(10, 3)), "input_tokens=30 output_tokens=9"),
        (Raw(500), "input_tokens=10 output_tokens=3"),
        (Hang(), "input_tokens=10 output_tokens=3"),
        (Raw(body={"choices": [], "usage": {"prompt_tokens": 5, "completion_tokens": 1}}), "=15 output_tokens=4"),
    ],
    ids=["empty", "outage", "deadline", "no answer"],
)
def test_the_tokens_of_a_call_that_fails_are_counted(then, counted):
    lines = []
    with FakeProvider(["{}", Says(tokens=(10, 3)), then]) as fake:
        ask(executor := executor_for(fake, protocol="chat-completions"))
        log_operations({"main": (intent := Intent(executor=executor, timeout_ms=1000))}, lines.append)
        error_of(intent.parse_sync, "hello")
    assert counted in lines[-1]


def test_a_short_retry_after_is_waited_for():
    times = []
    with FakeProvider([timed(times, wait_for("0.3")), timed(times, ANSWER)]) as fake:
        assert ask(executor_for(fake)).text == ANSWER
    assert times[1] - times[0] >= 0.3


def test_a_second_refusal_is_passed_on_and_holds_back_the_next_call():
    times = []
    with FakeProvider([wait_for("0"), timed(times, wait_for("0.3")), timed(times, ANSWER)]) as fake:
        executor = executor_for(fake)
        assert safe_error_of(ask, executor).to_dict()["details"] == {"retryAfterMs": 300}
        assert ask(executor).text == ANSWER
    assert times[1] - times[0] >= 0.3


@pytest.mark.parametrize("form", ["seconds", "date", "milliseconds"])
def test_a_long_retry_after_is_passed_on_and_no_request_is_sent_meanwhile(form):
    headers = {
        "seconds": {"retry-after": "120"},
        "date": {"Retry-After": formatdate(time.time() + 120, usegmt=True)},
        "milliseconds": {"retry-after-ms": "120000", "retry-after": "999"},
    }
    with FakeProvider([Raw(429, headers=headers[form]), ANSWER]) as fake:
        executor = executor_for(fake)
        for error in (safe_error_of(ask, executor), safe_error_of(ask, executor)):
            assert (error.code, error.retryable) == ("MODEL_RATE_LIMITED", True)
            assert 60_000 < error.details.retry_after_ms <= 120_000
    assert len(fake.requests) == 1


def test_a_retry_after_of_a_day_does_not_shut_the_executor_for_a_day(monkeypatch):
    monkeypatch.setattr(failures, "MAX_HOLD_SECONDS", 0)
    with FakeProvider([wait_for("86400"), ANSWER]) as fake:
        executor = executor_for(fake)
        safe_error_of(ask, executor)
        assert ask(executor).text == ANSWER


def test_a_wait_that_would_pass_the_deadline_is_not_begun():
    with FakeProvider([ANSWER, wait_for("9")]) as fake:
        ask(executor := executor_for(fake))
        error = error_of(Intent(executor=executor, timeout_ms=8000).parse_sync, "hello")
    assert (error.code, error.details.retry_after_ms) == ("MODEL_RATE_LIMITED", 9000)


@pytest.mark.parametrize("header", ["nan", "inf", "1e999", "tomorrow", ""])
def test_a_retry_after_that_says_nothing_is_left_out(header):
    assert safe_error_of(reply_to, wait_for(header)).details is None


@pytest.mark.parametrize("complaint", VLLM_COMPLAINTS)
def test_a_small_server_works_with_the_default_token_limit_but_a_chosen_one_is_kept(complaint):
    def small(request):
        return Raw(400, {"object": "error", "message": complaint}) if "max_tokens" in request.body else ANSWER

    with FakeProvider([small]) as fake:
        executor = executor_for(fake, provider="compatible")
        assert [ask(executor).text, ask(executor).text] == [ANSWER, ANSWER]
        assert [request.body.get("max_tokens") for request in fake.requests] == [8192, None, None]
        error = safe_error_of(ask, executor_for(fake, provider="compatible", max_output_tokens=8192))
    assert (error.code, len(fake.requests)) == ("RESOURCE_LIMIT", 4)


def test_a_task_that_is_too_long_even_without_the_limit_does_not_remove_the_limit():
    overflow = Raw(400, {"message": VLLM_COMPLAINTS[0]})
    with FakeProvider([overflow, overflow, ANSWER]) as fake:
        executor = executor_for(fake, provider="compatible")
        assert safe_error_of(ask, executor).code == "RESOURCE_LIMIT"
        ask(executor)
    assert fake.requests[-1].body["max_tokens"] == 8192


def with_httpx(url):
    httpx.post(url, json={}, timeout=0.2, trust_env=False, verify=False).raise_for_status()


def with_openai(url):
    with openai.OpenAI(base_url=url, api_key=KEY, max_retries=0, timeout=0.2) as client:
        client.chat.completions.create(model="m", messages=[])


def with_urllib(url):
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, b"{}", timeout=0.2)
    except urllib.error.HTTPError as error:
        error.close()
        raise


@pytest.mark.parametrize("send", [with_httpx, with_openai, with_urllib])
@pytest.mark.parametrize(
    ("scripted", "code", "retryable"),
    [
        (Raw(400), "MODEL_REQUEST_FAILED", False),
        (Raw(401), "MODEL_AUTH_FAILED", False),
        (wait_for("3"), "MODEL_RATE_LIMITED", True),
        (Raw(503), "MODEL_REQUEST_FAILED", True),
        (Drop(), "MODEL_REQUEST_FAILED", True),
        (Hang(), "MODEL_REQUEST_FAILED", True),
        (None, "MODEL_REQUEST_FAILED", True),
    ],
    ids=["400", "401", "429", "503", "dropped", "silent", "not running"],
)
def test_the_failures_of_common_clients_are_known_without_importing_them(send, scripted, code, retryable):
    with FakeProvider() as stopped:
        pass
    with FakeProvider([scripted]) as fake, pytest.raises((httpx.HTTPError, openai.APIError, OSError)) as caught:
        send(fake.url if scripted else stopped.url)
    error = executor_error(caught.value)
    assert (error.code, error.retryable) == (code, retryable)
    assert (error.details and error.details.retry_after_ms) == (3000 if code == "MODEL_RATE_LIMITED" else None)


@pytest.mark.parametrize("fault", [KeyError(KEY), ValueError(KEY), FileNotFoundError(KEY), RuntimeError(KEY)])
def test_a_bug_in_an_executor_is_not_retryable_even_while_it_handles_an_outage(fault):
    fault.__context__ = ConnectionError()
    error = executor_error(fault)
    assert (error.code, error.retryable) == ("MODEL_REQUEST_FAILED", False)
    assert KEY not in error.message


def test_a_status_is_found_where_botocore_keeps_it():
    fault = Exception()
    fault.response = {"ResponseMetadata": {"HTTPStatusCode": 429}}
    assert executor_error(fault).code == "MODEL_RATE_LIMITED"


def test_an_outage_is_seen_through_the_exceptions_that_wrap_it():
    wrapper = RuntimeError()
    wrapper.__cause__ = ExceptionGroup("tasks", [TimeoutError()])
    assert executor_error(wrapper).retryable


def test_an_address_with_no_scheme_is_no_outage():
    with FakeProvider() as fake, pytest.raises(openai.APIConnectionError) as caught:
        with_openai(fake.url.removeprefix("http://"))
    assert not executor_error(caught.value).retryable
