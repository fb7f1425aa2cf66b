"""What reaches the provider, and what must not."""

import asyncio
import json
import logging
import os

import pytest
from asking import FORMATS, KEY, PROTOCOLS, TASK, WORDS, ask, executor_for, request_of, safe_error_of
from provider import FakeProvider, Raw, Says

from intent_runtime.adapters import ApiExecutor
from intent_runtime.adapters.api.connection import Pool, proxy_for
from intent_runtime.adapters.api.prompts import STRICT_NOTE, strict_schema

TOKEN_FIELDS = {"max_tokens", "max_completion_tokens", "max_output_tokens"}


def format_of(body):
    if "text" in body:
        return body["text"]["format"]
    sent = body.get("response_format", {"type": "text"})
    return {"type": sent["type"]} | sent.get("json_schema", {})


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_task_is_sent_in_the_format_asked(protocol, format):
    request = request_of(protocol=protocol, format=format)
    system, user = request.messages
    assert request.path == {"responses": "/v1/responses", "chat-completions": "/v1/chat/completions"}[protocol]
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert (request.body["model"], request.body["store"]) == ("m", False)
    assert user == {"role": "user", "content": TASK.input_text}
    assert system["content"].startswith(TASK.instructions)
    if format == "json_schema":
        strict = {"name": "intent_candidate", "strict": True, "schema": strict_schema(TASK.output_schema)}
        assert format_of(request.body) == {"type": format} | strict
        assert system["content"].endswith(STRICT_NOTE)
    else:
        assert format_of(request.body) == {"type": format}
        assert "JSON" in system["content"]
        assert json.loads(system["content"].splitlines()[-1]) == TASK.output_schema


@pytest.mark.parametrize(
    ("provider", "path", "format", "strict", "token_field", "store"),
    [
        ("openai", "/v1/responses", "json_schema", True, "max_output_tokens", False),
        ("azure", "/v1/chat/completions", "json_schema", True, "max_completion_tokens", None),
        ("xai", "/v1/responses", "json_schema", True, "max_output_tokens", False),
        ("deepseek", "/v1/chat/completions", "json_object", None, "max_tokens", None),
        ("qwen", "/v1/chat/completions", "json_object", None, "max_tokens", None),
        ("gemini", "/v1/chat/completions", "json_object", None, "max_tokens", None),
        ("ollama", "/v1/chat/completions", "json_schema", None, "max_tokens", None),
        ("compatible", "/v1/chat/completions", "json_schema", None, "max_tokens", None),
    ],
)
def test_each_provider_has_its_defaults(provider, path, format, strict, token_field, store):
    request = request_of(provider=provider)
    sent = format_of(request.body)
    assert (request.path, sent["type"], sent.get("strict"), request.body.get("store")) == (path, format, strict, store)
    assert {key: request.body[key] for key in TOKEN_FIELDS & request.body.keys()} == {token_field: 8192}
    assert ('"$defs"' in request.messages[0]["content"]) == (not strict)


def test_a_grammar_made_from_the_schema_lets_a_model_copy_the_examples():
    schema = format_of(request_of(provider="ollama").body)["schema"]

    def check(entry, shape):
        required = shape.get("required", [])
        as_listed = [key for key in shape["properties"] if key in entry]
        assert list(entry) == as_listed == sorted(as_listed, key=lambda key: key not in required)
        for key, part in entry.items():
            items = shape["properties"][key].get("items", {})
            items = schema["$defs"][items["$ref"].removeprefix("#/$defs/")] if "$ref" in items else items
            for each in part if "properties" in items else ():
                check(each, items)

    examples = [json.loads(line) for line in TASK.instructions.splitlines() if line.startswith("{")]
    assert examples
    for example in examples:
        check(example, schema)


def test_openai_chat_gets_the_token_field_that_reasoning_models_take():
    body = request_of(protocol="chat-completions", max_output_tokens=50).body
    assert body["max_completion_tokens"] == 50
    assert "max_tokens" not in body


def test_a_token_field_in_extra_body_replaces_ours():
    body = request_of(provider="compatible", extra_body={"max_completion_tokens": 9, "temperature": 0}).body
    assert (body["max_completion_tokens"], body["temperature"]) == (9, 0)
    assert "max_tokens" not in body


def test_deepseek_thinks_only_when_asked_to():
    assert request_of(provider="deepseek").body["thinking"] == {"type": "disabled"}
    thinking = {"thinking": {"type": "enabled"}}
    assert request_of(provider="deepseek", extra_body=thinking).body.items() >= thinking.items()


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_strict_is_left_out_unless_it_is_true(protocol):
    assert format_of(request_of(provider="compatible", protocol=protocol).body).keys() == {"type", "name", "schema"}


def test_text_options_stand_beside_the_format():
    body = request_of(format="json_object", extra_body={"text": {"verbosity": "low"}}).body
    assert body["text"] == {"verbosity": "low", "format": {"type": "json_object"}}


def test_headers_are_added_and_may_replace_the_bearer_token():
    headers = request_of(headers={"X-Team": "orders", "Authorization": "Basic abc"}).headers
    assert (headers["x-team"], headers["authorization"]) == ("orders", "Basic abc")


def test_a_base_url_may_end_with_a_slash():
    with FakeProvider() as fake:
        ask(executor_for(fake, base_url=fake.url + "/"))
    assert fake.requests[0].path == "/v1/responses"


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("key", [KEY, None])
def test_no_openai_variable_reaches_the_server(monkeypatch, protocol, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "WEBHOOK_SECRET"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Ambient: ambient\nAuthorization: ambient\nUser-Agent: ambient")
    with FakeProvider() as elsewhere:
        monkeypatch.setenv("OPENAI_BASE_URL", elsewhere.url)
        request = request_of(provider="compatible", protocol=protocol, api_key=key)
    assert "ambient" not in repr(request)
    assert request.headers.get("authorization") == (key and f"Bearer {key}")
    assert not elsewhere.requests


def test_no_cookie_is_sent_back():
    with FakeProvider([Raw(body=Says("{}").response(), headers={"set-cookie": "who=1"})]) as fake:
        executor = executor_for(fake)
        ask(executor)
        ask(executor)
    assert "cookie" not in fake.requests[1].headers


def test_the_proxy_carries_the_request():
    with FakeProvider() as fake, FakeProvider() as proxy:
        ask(executor_for(fake, proxy=proxy.url.removesuffix("/v1").replace("//", "//me:pw@")))
    [request] = proxy.requests
    assert (request.path, request.headers["proxy-authorization"]) == (f"{fake.url}/responses", "Basic bWU6cHc=")
    assert not fake.requests


def test_a_proxy_from_the_environment_is_not_used_for_a_local_server(monkeypatch):
    with FakeProvider() as proxy:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        request_of()
    assert not proxy.requests


@pytest.mark.parametrize(
    ("variables", "proxy"),
    [
        ({"HTTPS_PROXY": "http://127.0.0.1:1", "ALL_PROXY": "socks5://127.0.0.1:2"}, "http://127.0.0.1:1"),
        ({"all_proxy": "socks5://127.0.0.1:2"}, "socks5://127.0.0.1:2"),
        ({"https_proxy": "127.0.0.1:1"}, "http://127.0.0.1:1"),
        ({"HTTPS_PROXY": "http://127.0.0.1:1", "NO_PROXY": "localhost, .example"}, None),
        ({"HTTP_PROXY": "http://127.0.0.1:1"}, None),
    ],
)
def test_the_environment_names_the_proxy_for_a_public_address(monkeypatch, variables, proxy):
    monkeypatch.setattr(os, "environ", variables)
    assert proxy_for(ApiExecutor(provider="compatible", model="m", base_url="https://llm.example").settings) == proxy


def test_an_unusable_proxy_in_the_environment_is_named_without_its_password(monkeypatch):
    async def open_without_sending():
        async with Pool(
            ApiExecutor(provider="compatible", model="m", base_url="https://llm.example").settings
        ).socket():
            pass

    monkeypatch.setattr(os, "environ", {"all_proxy": f"socks://me:{KEY}@127.0.0.1:1"})
    error = safe_error_of(asyncio.run, open_without_sending())
    assert error.code == "CONFIG_INVALID"
    assert "ALL_PROXY" in error.message


def test_logs_hold_neither_the_key_nor_the_message(caplog):
    for library in ("", "openai", "httpx", "httpcore"):
        caplog.set_level(logging.DEBUG, library)
    with FakeProvider([{"kind": "unclear"}, Raw(401, {"error": f"{KEY} {WORDS}"})]) as fake:
        executor = executor_for(fake)
        ask(executor)
        safe_error_of(ask, executor)
    assert "401" in caplog.text
    assert KEY not in caplog.text
    assert "000123" not in caplog.text


def test_secrets_print_as_stars():
    executor = ApiExecutor(
        provider="openai",
        model="m",
        api_key=KEY,
        headers={"api-key": KEY},
        extra_body={"token": KEY},
        proxy=f"http://me:{KEY}@127.0.0.1:1",
    )
    assert KEY not in f"{executor!r} {vars(executor)} {executor.settings}"
