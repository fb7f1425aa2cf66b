"""A bad setting is refused at once, by name. No test here makes a request."""

import pytest
from asking import KEY, safe_error_of

from intent_runtime.adapters import ApiExecutor

GOOD = {"provider": "openai", "model": "m", "api_key": KEY}
ENVIRON = {"INTENT_PROVIDER": "deepseek", "INTENT_MODEL": "m", "INTENT_API_KEY": KEY}


def refusal(action, *arguments, **settings):
    error = safe_error_of(action, *arguments, **settings)
    assert (error.code, error.stage) == ("CONFIG_INVALID", "config")
    return error.message


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("provider", None),
        ("provider", "opnai"),
        ("model", None),
        ("model", " "),
        ("api_key", 12345),
        ("api_key", f"{KEY}\nX-Other: 1"),
        ("api_key", f"“{KEY}”"),
        ("protocol", "chat"),
        ("format", "json"),
        ("max_output_tokens", 0),
        ("max_output_tokens", True),
        ("max_response_bytes", "8"),
        ("headers", {"Bad Name": "x"}),
        ("headers", {"X-Key": f"{KEY}\r\nX-Other: 1"}),
        ("headers", {"Content-Length": "1"}),
        ("extra_body", {"store": True}),
        ("extra_body", {"stream": True}),
        ("extra_body", {"model": "another"}),
        ("extra_body", {"text": {"format": {}}}),
        ("extra_body", {"seed": object()}),
        ("extra_body", {"user": "\ud83d"}),
        ("extra_body", {"temperature": float("nan")}),
        ("proxy", f"ftp://me:{KEY}@proxy"),
        ("temperature", 0),
        ("base_url", ""),
        ("base_url", "localhost:8080/v1"),
        ("base_url", "http://llm.example/v1"),
        ("base_url", "http://8.8.8.8/v1"),
        ("base_url", "http://134744072/v1"),
        ("base_url", "http://[::ffff:8.8.8.8]/v1"),
        ("base_url", "http://127.0.0.1.example/v1"),
        ("base_url", "http://llm。example/v1"),
        ("base_url", f"https://me:{KEY}@llm.example/v1"),
        ("base_url", f"https://me:{KEY}/v1"),
        ("base_url", f"https://llm.example/v1?key={KEY}"),
        ("base_url", "https://llm.example/v1#top"),
        ("base_url", "https://llm.example/v1\n"),
        ("base_url", "https://llm.example/v1/chat/completions"),
    ],
)
def test_a_bad_setting_is_named(key, value):
    assert refusal(ApiExecutor, **GOOD | {key: value}).startswith(key)


@pytest.mark.parametrize(
    "url",
    [
        "http://localhost:8080/v1",
        "http://[::1]:8080",
        "http://192.168.1.5/v1",
        "http://ollama:11434/v1",
        "http://host.docker.internal:11434/v1",
        "http://vllm.models.svc.cluster.local/v1",
        "https://llm.example/openai/v1/",
    ],
)
def test_addresses_that_are_allowed(url):
    assert ApiExecutor(provider="compatible", model="m", base_url=url).settings.base_url == url


def test_both_spellings_mean_the_same():
    python = {"api_key": KEY, "base_url": "http://gw", "max_output_tokens": 5, "max_response_bytes": 6}
    wire = {"apiKey": KEY, "baseURL": "http://gw", "maxOutputTokens": 5, "maxResponseBytes": 6}
    first = ApiExecutor(provider="qwen", model="m", extra_body={"seed": 1}, **python)
    assert first.settings == ApiExecutor(provider="qwen", model="m", extraBody={"seed": 1}, **wire).settings


def test_the_callers_tables_are_copied():
    extra = {"reasoning": {"effort": "low"}}
    executor = ApiExecutor(**GOOD, extra_body=extra)
    extra["reasoning"]["effort"] = "high"
    assert executor.settings.extra_body == {"reasoning": {"effort": "low"}}


def test_compatible_has_no_address_of_its_own():
    assert refusal(ApiExecutor, provider="compatible", model="m") == "baseURL is missing."


@pytest.mark.parametrize("key", [None, "", "\n"])
def test_a_hosted_provider_needs_a_key_and_never_takes_openais_variable(monkeypatch, key):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert refusal(ApiExecutor, provider="openai", model="m", api_key=key).startswith("apiKey is missing")


@pytest.mark.parametrize(
    "settings",
    [
        {"provider": "ollama"},
        {"provider": "openai", "base_url": "http://127.0.0.1:4000/v1"},
        {"provider": "openai", "base_url": "https://llm.example/v1", "headers": {"api-key": KEY}},
    ],
)
def test_a_local_server_or_a_gateway_needs_no_key(settings):
    assert not ApiExecutor(model="m", **settings).settings.api_key


@pytest.mark.parametrize(
    ("table", "model", "key"),
    [
        ({}, "m", KEY),
        ({"model": "other", "apiKeyEnv": "MINE"}, "other", "mine"),
        ({"api_key_env": "MINE"}, "m", "mine"),
    ],
)
def test_a_table_reads_the_environment(table, model, key):
    settings = ApiExecutor.from_table({"provider": "openai"} | table, ENVIRON | {"MINE": "mine\n"}).settings
    assert (settings.model, settings.api_key.get_secret_value()) == (model, key)


@pytest.mark.parametrize(
    ("table", "named"),
    [
        ({"model": "m", "apiKey": KEY}, "apiKeyEnv"),
        ({"model": "m", "api_key": KEY}, "apiKeyEnv"),
        ({"model": "m", "apiKeyEnv": KEY}, "not the key itself"),
        ({"model": "m", "apiKeyEnv": 1}, "apiKeyEnv"),
        ({"model": "m"}, "INTENT_API_KEY"),
        ({"model": "m", "apiKeyEnv": "MINE"}, "MINE"),
        ({"model": "m", "apiKeyEnv": "MINE", "provider": "ollama"}, "MINE"),
        ({"model": "m", "self": 1}, "self"),
        ({}, "INTENT_MODEL"),
    ],
)
def test_a_bad_table_says_what_to_set(table, named):
    assert named in refusal(ApiExecutor.from_table, {"provider": "openai"} | table, {})


def test_the_environment_alone():
    settings = ApiExecutor.from_environment(ENVIRON | {"INTENT_BASE_URL": ""}).settings
    assert (settings.base_url, settings.model) == ("https://api.deepseek.com/v1", "m")
    assert settings.api_key.get_secret_value() == KEY


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("INTENT_PROVIDER", ""),
        ("INTENT_PROVIDER", "opnai"),
        ("INTENT_MODEL", ""),
        ("INTENT_API_KEY", ""),
        ("INTENT_API_KEY", f"{KEY}，"),
        ("INTENT_BASE_URL", "http://llm.example"),
    ],
)
def test_a_bad_variable_is_named(variable, value):
    assert refusal(ApiExecutor.from_environment, ENVIRON | {variable: value}).startswith(variable)
