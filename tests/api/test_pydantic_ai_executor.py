"""pydantic-ai's Anthropic and Gemini models, each with its maker's real SDK, against a stand-in on loopback."""

import json
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from anthropic import AsyncAnthropic
from asking import KEY
from helpers import ORDER, error_of, request_for, value
from provider import Drop, FakeProvider, Hang, Raw
from pydantic_ai import Agent
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.google import GoogleProvider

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
