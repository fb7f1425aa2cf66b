"""From a table to running instances."""

import json
import sys
from pathlib import Path

import pytest

from intent_runtime.adapters.config_file import load_config
from intent_runtime.engine.contract.errors import IntentError

EXAMPLES = Path(__file__).parents[2] / "examples/config"
OPENAI = {"provider": "openai", "model": "m"}


@pytest.fixture
def saved(tmp_path):
    def save(table):
        path = tmp_path / "c.json"
        path.write_text(json.dumps(table))
        return path

    return save


def host(**settings):
    return {"mode": "host", "instances": {"orders": settings}}


def executor(**table):
    return {"instances": {"orders": {"executor": table}}}


def test_the_default_is_host_mode_with_one_instance():
    steps = []
    config = load_config(None, on_transition=steps.append)
    assert (config.mode, list(config.instances), config.tool_prefix) == ("host", ["main"], "")
    config.instances["main"].prepare("hello").cancel()
    assert steps


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.*")), ids=lambda path: path.name)
def test_every_example_loads_and_prepares(path):
    first, *_ = load_config(path, environ={"DEEPSEEK_API_KEY": "k"}).instances.values()
    assert first.prepare("查询订单000123", fields="all").state == "prepared"


def test_keys_may_be_snake_case(saved):
    config = load_config(saved(host(timeout_ms=5, limits={"max_edits": 3}) | {"tool_prefix": "a_"}))
    settings = config.instances["orders"].config
    assert (config.tool_prefix, settings.timeout_ms, settings.limits.max_edits) == ("a_", 5, 3)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ([], "should be an object"),
        ({"mode": "host"}, "instances is missing"),
        ({"mode": "host", "instances": {}}, "at least one"),
        (host() | {"mode": "Host"}, "mode should be 'host' or 'executor'"),
        (host() | {"port": 1}, "port is not a known key"),
        (host() | {"toolPrefix": "a b"}, "toolPrefix"),
        ({"mode": "host", "instances": {"a b": {}}}, "'a b'"),
        ({"mode": "host", "instances": {"orders": None}}, "instance orders: It should be a table"),
        (host(langauge="en"), "instance orders: langauge is not a known key"),
        (host(**{"two\nlines": 1}), "is not a known key"),
        (host(timeoutMs="5"), "instance orders: timeoutMs"),
        *((host(**{key: None}), f"{key} is not a known key") for key in ("clock", "new_id", "on_transition", "self")),
        ({"instances": {"orders": {}}}, 'instance orders: It has no executor. Add one, or set mode = "host"'),
        (host(executor="openai"), "executor should be a table"),
        (executor(**OPENAI), "instance orders: executor: apiKeyEnv names INTENT_API_KEY"),
    ],
)
def test_a_bad_table_names_the_file_and_the_cause(saved, table, cause):
    path = saved(table)
    with pytest.raises(IntentError) as raised:
        load_config(path, environ={})
    assert raised.value.code == "CONFIG_INVALID"
    assert raised.value.message.startswith(f"{path}: ")
    assert cause in raised.value.message
    assert "\n" not in raised.value.message


def test_a_bad_schema_keeps_its_own_code(saved):
    with pytest.raises(IntentError, match=r"SCHEMA_INVALID.*instance orders.*requird"):
        load_config(saved(host(schema={"type": "object", "properties": {"a": {}}, "requird": ["a"]})))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(IntentError, match=r"gone\.toml: The file cannot be read"):
        load_config(tmp_path / "gone.toml")


def test_an_executor_is_built_from_the_environment(saved):
    path = saved(executor(provider="openai", apiKeyEnv="MY_KEY"))
    config = load_config(path, environ={"MY_KEY": "k", "INTENT_MODEL": "m"})
    assert config.instances["orders"].config.executor.settings.model == "m"


def test_an_unused_executor_needs_no_key(saved):
    table = executor(provider="openai", apiKeyEnv="MY_KEY")
    unbuilt = load_config(saved(table), executors=False, environ={})
    assert unbuilt.instances["orders"].config.executor is None
    assert unbuilt.variables == ("MY_KEY", "INTENT_MODEL")


@pytest.mark.parametrize("environ", [{}, {"INTENT_API_KEY": "k"}])
def test_host_mode_has_its_executor_only_if_the_key_is_there(saved, environ):
    config = load_config(saved(host(executor=OPENAI)), environ=environ)
    assert (bool(config.instances["orders"].config.executor), config.variables) == (bool(environ), ())


@pytest.mark.parametrize("key", ["apiKey", "apiKeyEnv"])
def test_a_pasted_key_is_refused_and_not_shown_even_when_no_executor_is_built(saved, key):
    with pytest.raises(IntentError, match=key) as raised:
        load_config(saved(executor(**OPENAI, **{key: "gsk_secret1"})), executors=False)
    assert "gsk_secret1" not in raised.value.message


def test_python_gives_ready_instances_and_imports_its_neighbours(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", sys.path.copy())
    (tmp_path / "shop_words.py").write_text("LANGUAGE = 'zh-CN'")
    (tmp_path / "c.py").write_text("""
from __future__ import annotations
from pydantic import BaseModel
from intent_runtime import Intent
from shop_words import LANGUAGE

class Order(BaseModel):
    line: Line

class Line(BaseModel):
    sku: str

config = {"mode": "host", "instances": {"ready": Intent(language=LANGUAGE), "table": {"schema": Order}}}
""")
    steps = []
    ready, table = load_config(tmp_path / "c.py", on_transition=steps.append).instances.values()
    assert ready.config.language == "zh-CN"
    ready.prepare("hello").cancel()
    seen = len(steps)
    table.prepare("hello", fields=["line"]).cancel()
    assert len(steps) == 2 * seen > 0


def test_an_error_of_ours_in_python_gets_its_line(tmp_path):
    (tmp_path / "c.py").write_text("from intent_runtime import Intent\nIntent(language='not a tag')")
    with pytest.raises(IntentError, match=r"c\.py: line 2: language should be"):
        load_config(tmp_path / "c.py")


def test_a_store_is_found_from_the_files_folder_and_is_not_opened(saved, tmp_path):
    config = load_config(saved(host() | {"store": "sqlite:data/c.db", "retentionDays": 0.5}))
    assert (config.store, config.conversation_ttl) == (f"sqlite:{tmp_path}/data/c.db", 12 * 3600)
    assert not (tmp_path / "data").exists()
    config = load_config(saved(host() | {"store": "redis://:hunter2@127.0.0.1", "retention_days": 7}))
    assert "hunter2" not in repr(config)
    assert (load_config(saved(host())).store, load_config(None).conversation_ttl) == (None, 30 * 86_400)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"store": "mysql://me:hunter2@db"}, "sqlite:PATH"),
        ({"store": {"url": "redis://:hunter2@db"}}, "store"),
        ({"retentionDays": 0}, "retentionDays"),
        ({"retentionDays": "30"}, "retentionDays"),
    ],
)
def test_a_bad_store_setting_is_named_and_not_repeated(saved, setting, cause):
    with pytest.raises(IntentError, match=f"CONFIG_INVALID: .*c.json: .*{cause}") as caught:
        load_config(saved(host() | setting))
    assert "hunter2" not in str(caught.value)


def test_actions_map_names_to_schemas(saved):
    actions = {name: {"type": "object", "properties": {field: {}}} for name, field in [("refund", "n"), ("book", "to")]}
    (intent,) = load_config(saved(host(actions=actions))).instances.values()
    assert {name: list(each.fields) for name, each in intent.recognizer.compiled.actions.items()} == {
        "refund": ["n"],
        "book": ["to"],
    }
