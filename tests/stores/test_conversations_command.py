"""`intent-runtime conversations`, on what real conversations have stored."""

import json
from contextlib import closing

import pytest
from click.testing import CliRunner
from helpers import ORDER, request_for, value

from intent_runtime import Conversation, Intent
from intent_runtime.adapters.stores import default_address, open_store
from intent_runtime.transports.cli.commands import cli

MESSAGE = "查询订单000123，不取消\x1b[2J订单"
RULE = {"kind": "prohibition", "quote": "不取消\x1b[2J订单"}
CANDIDATE = request_for("查询订单", constraints=[RULE], values=[value("orderId", "000123")])


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    monkeypatch.setenv("INTENT_RUNTIME_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("INTENT_RUNTIME_STORE", raising=False)


def talk(address, *names, **owner):
    with closing(open_store(address)) as store:
        for name in names:
            Conversation.open(Intent(schema=ORDER), store, name, **owner).prepare(MESSAGE).accept(CANDIDATE)


def run(*arguments, status=0):
    done = CliRunner().invoke(cli, ["conversations", *map(str, arguments)], catch_exceptions=False, color=True)
    assert done.exit_code == status, done.output
    assert "\x1b" not in done.output
    return done.output


def listed(*arguments):
    return [json.loads(line) for line in run("list", "--json", *arguments).splitlines() if "default store" not in line]


def test_list_show_and_forget_keep_to_one_owner(shared_store):
    store = ["--store", shared_store]
    talk(shared_store, "first", "退款", "third")
    talk(shared_store, "first", owner="mei")
    assert [line.split()[-1] for line in run("list", *store).splitlines()] == ["CONVERSATION", "third", "退款", "first"]
    assert listed("--owners", *store)[1] == {"conversations": 1, "owner": "mei"}

    assert all(each in run("show", "退款", *store) for each in ["revision 1", "000123", "不取消"])
    saved = Conversation.load(Intent(schema=ORDER), run("show", "退款", "--json", *store))
    assert "000123" in saved.save()

    assert "Erased 1 conversation.\nError: This owner has no conversation named x." in run(
        "forget", "退款", "x", *store, status=1
    )
    assert "no conversation named" in run("show", "退款", *store, status=1)
    assert "Erased 2 conversations.\nThe store still holds 1 " in run("forget", "--all", *store)
    assert [row["conversation"] for row in listed("--owner", "mei", *store)] == ["first"]


def test_the_store_is_setups_own_unless_a_configuration_or_the_environment_names_one(tmp_path, monkeypatch):
    assert "No conversations" in run("list")
    assert not (tmp_path / "home").exists()
    (config := tmp_path / "intent.toml").write_text('mode = "host"\nstore = "sqlite:filed.db"\ninstances.main = {}\n')
    for address, name in [
        (default_address(), "a"),
        (f"sqlite:{tmp_path}/filed.db", "b"),
        (f"sqlite:{tmp_path}/c", "c"),
    ]:
        talk(address, name)
    assert [listed(*each)[0]["conversation"] for each in ([], ["--config", config])] == ["a", "b"]
    monkeypatch.setenv("INTENT_RUNTIME_STORE", f"sqlite:{tmp_path}/c")
    assert listed("--config", config)[0]["conversation"] == "c"


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["forget"], 2, "names of conversations or --all"),
        (["forget", "a", "--all"], 2, "names of conversations or --all"),
        (["forget", "--all", "--store", "sqlite:mistyped.db"], 1, "There is no store at"),
        (["list", "--store", "memory"], 1, "server's process"),
        (["list", "--store", ""], 1, "sqlite:PATH"),
        (["list", "--owner", ""], 1, "names are their secrets"),
    ],
)
def test_what_cannot_be_done_is_explained(arguments, status, cause):
    assert cause in run(*arguments, status=status)
