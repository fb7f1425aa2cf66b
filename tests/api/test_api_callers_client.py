"""An executor over the caller's own `openai` client keeps that client's settings and our guards."""

import asyncio
import gzip
import os
import subprocess
import sys
import time
import tracemalloc
from contextlib import ExitStack

import httpx
import openai
import pytest
from asking import KEY, PROTOCOLS, TASK, WORDS, safe_error_of
from helpers import error_of
from provider import Drip, Drop, FakeProvider, Hang, Raw, Says

from intent_runtime import Intent
from intent_runtime.adapters import ApiExecutor

ANSWER = '{"kind": "unclear"}'


class Clients(ExitStack):
    """Makes clients of one kind, and runs and closes them on one event loop, as an application would."""

    def __init__(self, prefix):
        super().__init__()
        self._prefix = prefix
        self.run = self.enter_context(asyncio.Runner()).run

    def make(self, name="OpenAI", **options):
        client = getattr(openai, self._prefix + name)(**{"max_retries": 0} | options)
        self.callback(lambda: self.run(client.close()) if self._prefix else client.close())
        return client

    def ask(self, client, **settings):
        return self.run(ApiExecutor(client=client, model="m", **settings).generate(TASK))


@pytest.fixture(params=["", "Async"], ids=["blocking", "async"])
def clients(request):
    with Clients(request.param) as made:
        yield made


@pytest.fixture
def ambient(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", f"ambient-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: ambient")


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_clients_credentials_headers_and_retries_are_used(clients, protocol):
    with FakeProvider([Raw(503, headers={"retry-after-ms": "1"}), Says(ANSWER, tokens=(9, 2))]) as fake:
        client = clients.make(base_url=fake.url, api_key=KEY, default_headers={"X-Team": "orders"}, max_retries=1)
        reply = clients.ask(client, protocol=protocol, headers={"x-job": "7"})
    headers = fake.requests[1].headers
    assert (headers["authorization"], headers["x-team"], headers["x-job"]) == (f"Bearer {KEY}", "orders", "7")
    assert (reply.text, reply.usage.input_tokens) == (ANSWER, 9)


@pytest.mark.parametrize(
    ("credentials", "header", "value"),
    [({"api_key": KEY}, "api-key", KEY), ({"azure_ad_token_provider": lambda: KEY}, "authorization", f"Bearer {KEY}")],
)
def test_azure_gets_its_deployment_version_and_credentials(clients, ambient, credentials, header, value):
    with FakeProvider() as fake:
        address = fake.url.removesuffix("/v1")
        clients.ask(clients.make("AzureOpenAI", azure_endpoint=address, api_version="2024-10-21", **credentials))
    [request] = fake.requests
    assert request.path == "/openai/deployments/m/chat/completions?api-version=2024-10-21"
    assert request.headers[header] == value
    assert request.body["response_format"]["json_schema"]["strict"]
    assert request.body["max_completion_tokens"] == 8192
    assert "ambient" not in repr(request)


def test_the_clients_proxy_and_hooks_are_used():
    seen = []
    with FakeProvider([ANSWER]) as proxy, FakeProvider() as fake, Clients("") as clients:
        hooks = {"response": [lambda response: seen.append(response.read())]}
        http = httpx.Client(proxy=proxy.url.removesuffix("/v1"), event_hooks=hooks)
        assert clients.ask(clients.make(base_url=fake.url, api_key=KEY, http_client=http)).text == ANSWER
    assert (len(proxy.requests), len(seen), len(fake.requests)) == (1, 1, 0)


@pytest.mark.parametrize(
    ("url", "provider"),
    [
        ("https://api.openai.com/v1", "openai"),
        ("https://eu.api.openai.com/v1", "openai"),
        ("https://api.deepseek.com", "deepseek"),
        ("https://api.openai.com.example/v1", "compatible"),
    ],
)
def test_the_address_chooses_the_defaults_unless_provider_does(url, provider):
    with openai.OpenAI(base_url=url, api_key=KEY) as client:
        assert ApiExecutor(client=client, model="m").settings.provider == provider
        assert ApiExecutor(client=client, model="m", provider="qwen").settings.provider == "qwen"


@pytest.mark.parametrize("settings", [{"base_url": "http://gw"}, {"proxy": "http://gw"}, {"client": "openai"}])
def test_a_setting_that_cannot_stand_beside_a_client_is_named(settings):
    with openai.OpenAI(base_url="http://127.0.0.1:9", api_key=KEY) as client:
        error = safe_error_of(ApiExecutor, **{"client": client, "model": "m"} | settings)
    assert (error.code, error.message.split()[0]) == ("CONFIG_INVALID", *settings)


@pytest.mark.parametrize("custom", ["X-Token: ambient", "Authorization: ambient", "authorization: ambient"])
@pytest.mark.parametrize("key", [KEY, None])
def test_what_the_client_took_from_the_environment_reaches_no_other_host(clients, ambient, monkeypatch, key, custom):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", custom)
    with FakeProvider() as fake:
        clients.ask(clients.make(base_url=fake.url, api_key=key))
    assert "ambient" not in repr(fake.requests)
    assert fake.requests[0].headers.get("authorization") == (key and f"Bearer {key}")


@pytest.mark.parametrize("retries", [0, 2])
def test_the_guard_follows_a_client_that_is_changed_later(clients, ambient, monkeypatch, retries):
    with FakeProvider() as first, FakeProvider() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", first.url)
        executor = ApiExecutor(client=(client := clients.make(max_retries=retries)), model="m")
        clients.run(executor.generate(TASK))
        for name in ("API_KEY", "ORG_ID", "CUSTOM_HEADERS"):
            monkeypatch.delenv(f"OPENAI_{name}")
        client.base_url = other.url
        clients.run(executor.generate(TASK))
        client.api_key = KEY
        clients.run(executor.generate(TASK))
    assert first.requests[0].headers["authorization"] == "Bearer ambient-API_KEY"
    assert [request.headers.get("authorization") for request in other.requests] == [None, f"Bearer {KEY}"]
    assert "ambient" not in repr(other.requests)


@pytest.mark.parametrize("key", ["sk-proj-ambient", "sk-ambientT3BlbkFJ0"])
def test_a_key_of_openais_is_withheld_though_its_variable_has_gone(clients, monkeypatch, key):
    with FakeProvider() as fake:
        monkeypatch.setenv("OPENAI_API_KEY", key)
        client = clients.make(base_url=fake.url)
        monkeypatch.delenv("OPENAI_API_KEY")
        clients.ask(client)
    assert "ambient" not in repr(fake.requests)


def test_any_key_is_withheld_that_the_variable_held_at_import():
    program = """
import os, sys, openai
from intent_runtime import Intent
from intent_runtime.adapters import ApiExecutor
client = openai.OpenAI(base_url=sys.argv[1])
del os.environ["OPENAI_API_KEY"]
Intent(executor=ApiExecutor(client=client, model="m")).parse_sync("hello")
"""
    with FakeProvider() as fake:
        subprocess.run([sys.executable, "-c", program, fake.url], env=os.environ | {"OPENAI_API_KEY": KEY}, check=True)
    assert "authorization" not in fake.requests[0].headers


@pytest.mark.parametrize("kind", ["OpenAI", "AzureOpenAI"])
def test_a_redirect_takes_no_key_to_another_host(clients, kind):
    with FakeProvider() as other, FakeProvider([Raw(307, headers={"location": other.url})]) as fake:
        version = {"api_version": "2024-10-21"} if kind == "AzureOpenAI" else {}
        clients.ask(clients.make(kind, base_url=fake.url, api_key=KEY, **version))
    assert (KEY in repr(fake.requests), KEY in repr(other.requests[0])) == (True, False)


def test_a_withheld_key_is_explained_and_can_be_sent_on_purpose(clients, ambient, monkeypatch):
    with FakeProvider([lambda request: ANSWER if "authorization" in request.headers else Raw(401)]) as fake:
        client = clients.make(base_url=fake.url)
        assert "OPENAI_API_KEY" in safe_error_of(clients.ask, client).message
        assert clients.ask(client, api_key=client.api_key).text == ANSWER
        monkeypatch.setenv("OPENAI_BASE_URL", fake.url)
        assert clients.ask(clients.make()).text == ANSWER
    assert fake.requests[-1].headers["openai-organization"] == "ambient-ORG_ID"


@pytest.mark.parametrize(
    ("scripted", "code", "retryable"),
    [
        (Raw(401, {"error": f"{KEY} {WORDS}"}), "MODEL_AUTH_FAILED", False),
        (Raw(429, headers={"retry-after": "1"}), "MODEL_RATE_LIMITED", True),
        (Raw(400, {"error": {"code": "context_length_exceeded"}}), "RESOURCE_LIMIT", False),
        (Raw(200, b"<html>", {"content-type": "text/html"}), "MODEL_REQUEST_FAILED", True),
        (Drop(), "MODEL_REQUEST_FAILED", True),
        (Drop(b'HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{"cho'), "MODEL_REQUEST_FAILED", True),
        (Says("x" * 5000), "RESOURCE_LIMIT", False),
        (Raw(500, b"x" * 5000), "RESOURCE_LIMIT", False),
    ],
)
def test_a_fault_has_its_code_after_one_request(clients, scripted, code, retryable):
    with FakeProvider([scripted]) as fake:
        error = safe_error_of(clients.ask, clients.make(base_url=fake.url, api_key=KEY), max_response_bytes=4096)
    assert (error.code, error.retryable, len(fake.requests)) == (code, retryable, 1)


@pytest.mark.parametrize("compressed", [False, True])
def test_a_huge_reply_is_never_held_whole(clients, compressed):
    head = b"HTTP/1.1 200 OK\r\ncontent-length: 20000000\r\n\r\n"
    bomb = Raw(200, gzip.compress(bytes(20_000_000)), {"content-encoding": "gzip"})
    with FakeProvider([ANSWER, bomb if compressed else Drop(head + bytes(20_000_000))]) as fake:
        clients.ask(client := clients.make(base_url=fake.url, api_key=KEY))
        tracemalloc.start()
        try:
            assert safe_error_of(clients.ask, client, max_response_bytes=100_000).code == "RESOURCE_LIMIT"
            assert tracemalloc.get_traced_memory()[1] < 5_000_000
        finally:
            tracemalloc.stop()


@pytest.mark.parametrize("scripted", [Hang(), Drip()], ids=["hang", "drip"])
def test_the_deadline_holds(clients, scripted):
    with FakeProvider([ANSWER, scripted]) as fake:
        clients.ask(client := clients.make(base_url=fake.url, api_key=KEY))
        intent = Intent(executor=ApiExecutor(client=client, model="m"), timeout_ms=500)
        assert error_of(clients.run, intent.parse("hello")).code == "MODEL_TIMEOUT"
        # A thread that waits for the first byte cannot be interrupted.
        if isinstance(client, openai.AsyncOpenAI) or isinstance(scripted, Drip):
            assert fake.hung_up.wait(20)


def test_nothing_is_sent_again_after_the_deadline(clients):
    def late(_):
        time.sleep(0.6)
        return Raw(503, headers={"retry-after-ms": "1"})

    with FakeProvider([ANSWER, late]) as fake:
        clients.ask(client := clients.make(base_url=fake.url, api_key=KEY, max_retries=2))
        intent = Intent(executor=ApiExecutor(client=client, model="m"), timeout_ms=400)
        assert error_of(clients.run, intent.parse("hello")).code == "MODEL_TIMEOUT"
        time.sleep(0.8)
    assert (len(fake.requests), client.max_retries) == (2, 2)


@pytest.mark.parametrize(("status", "requests"), [(503, 3), (400, 1)])
def test_a_passing_failure_is_sent_again_as_often_as_the_client_says(clients, status, requests):
    with FakeProvider([Raw(status, headers={"retry-after-ms": "1"})]) as fake:
        safe_error_of(clients.ask, clients.make(base_url=fake.url, api_key=KEY, max_retries=2))
    assert len(fake.requests) == requests


def test_azure_keeps_its_deployment_when_it_has_retries(clients):
    with FakeProvider([Drop(), ANSWER]) as fake:
        place = {"azure_endpoint": fake.url.removesuffix("/v1"), "azure_deployment": "d", "api_version": "1"}
        clients.ask(clients.make("AzureOpenAI", **place, azure_ad_token_provider=lambda: KEY, max_retries=1))
    assert fake.requests[1].path == "/openai/deployments/d/chat/completions?api-version=1"
    assert fake.requests[1].headers["authorization"] == f"Bearer {KEY}"


def test_a_request_that_can_never_be_sent_is_not_retryable(clients):
    with FakeProvider() as fake:
        no_scheme = clients.make(base_url=fake.url.removeprefix("http://"), api_key=KEY)
        broken_key = clients.make(base_url=fake.url, api_key=f"{KEY}\n")
        assert [safe_error_of(clients.ask, each).retryable for each in (no_scheme, broken_key)] == [False, False]


def test_a_bug_in_the_callers_token_provider_is_not_called_an_outage(clients):
    def token():
        raise KeyError("tenant")

    client = clients.make(
        "AzureOpenAI", azure_endpoint="http://127.0.0.1:9", api_version="2024-10-21", azure_ad_token_provider=token
    )
    with pytest.raises(KeyError):
        clients.ask(client)


def test_closing_the_executor_leaves_the_client_open(clients):
    client = clients.make(base_url="http://127.0.0.1:9", api_key=KEY)
    clients.run(ApiExecutor(client=client, model="m").aclose())
    assert not client.is_closed()
