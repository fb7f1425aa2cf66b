"""pydantic-ai's Anthropic and Gemini models, each with its maker's real SDK, against a stand-in on loopback."""

import json
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from anthropic import AsyncAnthropic
from asking import KEY, self_signed
from helpers import ORDER, error_of, request_for, value
from provider import Drop, FakeProvider, Hang, Raw, Says
from pydantic_ai import Agent
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.google import GoogleProvider
from pydantic_ai.providers.openai import OpenAIProvider

from intent_runtime import Intent, IntentError
from intent_runtime.adapters import PydanticAIExecutor

pytestmark = pytest.mark.anyio

MESSAGE = "查询订单000123"
CANDIDATE = json.dumps(request_for("查询订单", values=[value("orderId", "000123")]))


class Claude:
    @staticmethod
    @asynccontextmanager
    async def model(url):
        async with AsyncAnthropic(api_key=KEY, base_url=url.removesuffix("/v1"), max_retries=0) as client:
            provider = AnthropicProvider(anthropic_client=client)
            yield AnthropicModel("claude-test", provider=provider, settings={"max_tokens": 4096})

    @staticmethod
    def says(text, ending="completed"):
        thought = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
        reason = {"completed": "end_turn", "incomplete": "max_tokens", "refusal": "refusal"}[ending]
        content = [thought, *({"type": "text", "text": half} for half in (text[:9], text[9:]) if half)]
        head = {"id": "msg-1", "type": "message", "role": "assistant", "model": "m", "stop_reason": reason}
        return Raw(body=head | {"content": content, "usage": {"input_tokens": 100, "output_tokens": 20}})

    @staticmethod
    def fails(status, message="No.", headers=()):
        kinds = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}
        error = {"type": kinds.get(status, "api_error"), "message": message}
        return Raw(status, {"type": "error", "error": error}, dict(headers))

    overflow = "prompt is too long: 210000 tokens > 200000 maximum"


class Gemini:
    @staticmethod
    @asynccontextmanager
    async def model(url):
        async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:
            yield GoogleModel("gemini-test", provider=GoogleProvider(api_key=KEY, base_url=url, http_client=http))

    @staticmethod
    def says(text, ending="completed"):
        parts = [{"text": "Hm.", "thought": True}, *({"text": half} for half in (text[:9], text[9:]) if half)]
        reason = {"completed": "STOP", "incomplete": "MAX_TOKENS", "refusal": "SAFETY"}[ending]
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": reason}
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 15, "thoughtsTokenCount": 5}
        return Raw(body={"candidates": [candidate], "usageMetadata": usage, "modelVersion": "m"})

    @staticmethod
    def fails(status, message="No.", headers=()):
        kinds = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}
        error = {"code": status, "status": kinds.get(status, "UNAVAILABLE"), "message": message}
        return Raw(status, {"error": error}, dict(headers))

    overflow = "The input token count (1200293) exceeds the maximum number of tokens allowed (1048576)."


@pytest.fixture(params=[Claude, Gemini])
def maker(request, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    return request.param


@pytest.fixture
async def http(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    async with httpx2.AsyncClient(trust_env=False, timeout=60) as client:
        yield client


async def failure_of(model, **settings):
    with pytest.raises(IntentError) as caught:
        await Intent(executor=PydanticAIExecutor(model), **settings).parse(MESSAGE)
    return caught.value


async def test_an_empty_reply_is_asked_for_again_and_a_rejected_one_is_corrected(maker):
    with FakeProvider(
        [maker.says(""), maker.says(json.dumps(request_for("never said"))), maker.says(CANDIDATE)]
    ) as fake:
        async with maker.model(fake.url) as model:
            executor = PydanticAIExecutor(model, {"max_tokens": 777})
            result = await Intent(schema=ORDER, executor=executor).parse(MESSAGE, fields="all")
    first, _, last = (json.dumps(request.body, ensure_ascii=False) for request in fake.requests)
    assert result.effective.intents[0].inputs == {"orderId": "000123"}
    assert (first.count("Its JSON Schema"), MESSAGE in first, ": 777" in first) == (1, True, True)
    assert '\\"violations\\"' in last
    assert KEY in str(fake.requests[0].headers)


async def test_each_failure_has_its_code_and_holds_no_secret(maker):
    expected = [
        (maker.says("", "refusal"), "MODEL_REFUSED", False),
        (maker.says(CANDIDATE, "incomplete"), "MODEL_OUTPUT_INCOMPLETE", False),
        (maker.fails(400, f"{KEY} {MESSAGE}"), "MODEL_REQUEST_FAILED", False),
        (maker.fails(400, maker.overflow), "RESOURCE_LIMIT", False),
        (maker.fails(401, KEY), "MODEL_AUTH_FAILED", False),
        (maker.fails(503), "MODEL_REQUEST_FAILED", True),
        (Drop(), "MODEL_REQUEST_FAILED", True),
        (Raw(200, b"<html>", {"content-type": "text/html"}), "MODEL_REQUEST_FAILED", True),
        (maker.fails(429, headers={"retry-after": "40"}), "MODEL_RATE_LIMITED", True),
    ]
    with FakeProvider([scripted for scripted, _, _ in expected]) as fake:
        async with maker.model(fake.url) as model:
            errors = [await failure_of(model) for _ in expected]
    assert [(error.code, error.retryable) for error in errors] == [row[1:] for row in expected]
    assert errors[-1].details.retry_after_ms == 40_000
    assert not [error for error in errors if error.__cause__ or error.__context__ or KEY in error.message]


async def test_an_untrusted_certificate_is_not_retryable(maker, tmp_path):
    with FakeProvider(tls=self_signed(tmp_path)[0]) as fake:
        async with maker.model(fake.url) as model:
            error = await failure_of(model)
    assert (error.retryable, "SSL_CERT_FILE" in error.message) == (False, True)


@pytest.mark.parametrize("kind", [OpenAIChatModel, OpenAIResponsesModel])
@pytest.mark.parametrize(("code", "retryable"), [("invalid_prompt", False), ("server_error", True), ("new", True)])
async def test_an_error_in_a_reply_with_status_200_is_judged_by_its_code(http, kind, code, retryable):
    failed = {"status": "failed", "output": [], "error": {"code": code, "message": "No."}}
    with FakeProvider([Raw(body=Says().response() | failed)]) as fake:
        model = kind("m", provider=OpenAIProvider(base_url=fake.url, api_key=KEY, http_client=http))
        assert (await failure_of(model)).retryable == retryable


async def test_a_stream_that_ends_early_is_retryable():
    events = {
        "message_start": {"message": Claude.says("").body | {"content": [], "stop_reason": None}},
        "content_block_start": {"index": 0, "content_block": {"type": "text", "text": '{"ki'}},
    }
    stream = "".join(f"event: {name}\ndata: {json.dumps({'type': name} | data)}\n\n" for name, data in events.items())
    with FakeProvider([Raw(200, stream.encode(), {"content-type": "text/event-stream"})]) as fake:
        async with AsyncAnthropic(api_key=KEY, base_url=fake.url, max_retries=0) as client:
            model = AnthropicModel("claude-sonnet-4-6", provider=AnthropicProvider(anthropic_client=client))
            error = await failure_of(model)
    assert (error.code, error.retryable, fake.requests[0].body["stream"]) == ("MODEL_REQUEST_FAILED", True, True)


@pytest.mark.parametrize("wrap", [lambda model: model, lambda model: FallbackModel("test", WrapperModel(model))])
@pytest.mark.parametrize(
    ("kind", "provider", "variable", "key", "address"),
    [
        (OpenAIChatModel, OpenAIProvider, "OPENAI_API_KEY", None, "OPENAI_BASE_URL"),
        (OpenAIResponsesModel, OpenAIProvider, "OPENAI_ORG_ID", KEY, "OPENAI_BASE_URL"),
        (OpenAIChatModel, OpenAIProvider, "OPENAI_CUSTOM_HEADERS", KEY, "OPENAI_BASE_URL"),
        (AnthropicModel, AnthropicProvider, "ANTHROPIC_API_KEY", None, "ANTHROPIC_BASE_URL"),
        (GoogleModel, GoogleProvider, "GEMINI_API_KEY", None, "GOOGLE_GEMINI_BASE_URL"),
    ],
)
async def test_a_model_that_would_send_an_ambient_value_to_another_host_is_refused(
    http, monkeypatch, wrap, kind, provider, variable, key, address
):
    monkeypatch.setenv(variable, "X-Token: ambient")
    # This only makes the executor, which sends nothing.
    PydanticAIExecutor(wrap(kind("m", provider=provider(api_key=key, http_client=http))))
    with FakeProvider() as fake:
        model = wrap(kind("m", provider=provider(base_url=fake.url, api_key=key, http_client=http)))
        error = error_of(PydanticAIExecutor, model)
        monkeypatch.setenv(address, fake.url)
        PydanticAIExecutor(model)
    assert (error.code, variable in error.message, "ambient" in error.message) == ("CONFIG_INVALID", True, False)


async def test_an_address_that_is_set_later_is_refused_and_a_key_given_on_purpose_is_sent(http, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "ambient")
    with FakeProvider() as first, FakeProvider() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", first.url)
        model = OpenAIChatModel("m", provider=OpenAIProvider(http_client=http))
        intent = Intent(executor=PydanticAIExecutor(model))
        model.client.base_url = other.url
        with pytest.raises(IntentError, match="OPENAI_API_KEY"):
            await intent.parse("hello")
        await Intent(executor=PydanticAIExecutor(model, {"extra_headers": {"Authorization": "given"}})).parse("hello")
        model.client.api_key = KEY
        await intent.parse("hello")
    assert [request.headers["authorization"] for request in other.requests] == ["given", f"Bearer {KEY}"]


async def test_the_deadline_hangs_up(maker):
    with FakeProvider([maker.fails(400), Hang()]) as fake:
        async with maker.model(fake.url) as model:
            await failure_of(model)  # So that the deadline is not spent on the first call's imports.
            assert (await failure_of(model, timeout_ms=700)).code == "MODEL_TIMEOUT"
            assert fake.hung_up.wait(20)


async def test_a_fallback_may_be_retried_if_any_of_its_models_may_come_back():
    with FakeProvider([Claude.fails(401), Gemini.fails(503)]) as fake:
        async with Claude.model(fake.url) as first, Gemini.model(fake.url) as second:
            assert (await failure_of(FallbackModel(first, second))).retryable
    assert len(fake.requests) == 2


@pytest.mark.parametrize(("model", "cause"), [("nobody:m", "nobody"), (Agent(), "agent.model")])
def test_a_model_that_cannot_be_used_is_refused_at_once(model, cause):
    error = error_of(PydanticAIExecutor, model)
    assert (error.code, cause in error.message) == ("CONFIG_INVALID", True)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_ai", None)
    assert "extra pydantic-ai" in error_of(PydanticAIExecutor, "test").message
