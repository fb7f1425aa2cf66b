"""`setup --hooks`, and what `doctor` and `clean` make of it."""

import json

import pytest

from intent_runtime.adapters.clients.files import FileChange

from .scratch_home import EXECUTOR_MODE, HOST_MODE

every_host = pytest.mark.parametrize("host", ["claude-code", "codex", "gemini", "cursor"])
OWN_HOOK = {"hooks": [{"type": "command", "command": "./lint.sh"}]}


def save_own_hooks(client):
    lists = f'\t\t"{client.host.hooks.before_tool}": [{json.dumps(OWN_HOOK)} /* 我的 */,],\r\n\t\t"Stop": []\r\n'
    client.hooks_path.parent.mkdir(parents=True, exist_ok=True)
    client.hooks_path.write_bytes(f'\ufeff{{\r\n\t"hooks": {{ // mine\r\n{lists}\t}}\r\n}}'.encode())


@every_host
@pytest.mark.parametrize("own_hooks", [True, False])
def test_hooks_come_and_go_and_the_users_own_stay_byte_for_byte(client_of, host, own_hooks):
    client = client_of(host)
    if own_hooks:
        save_own_hooks(client)
    original = client.files()
    assert (client.run("setup", "--hooks", "--dry-run")["status"], client.files()) == ("planned", original)

    notice = client.run("setup", "--hooks")["warnings"][0]
    assert all(part in notice for part in ("every prompt", str(client.store), "30 days", "conversations forget --all"))
    assert set(client.hooks()) - {"Stop"} == set(client.host.hooks.events)
    assert client.hooks()[client.host.hooks.before_tool][:-1] == [OWN_HOOK] * own_hooks
    assert not client.run("setup")["changed"]
    client.run("doctor", "--dry-run")

    client.run("clean")
    assert client.files() == original


@every_host
def test_hooks_can_be_added_changed_and_given_up(client_of, host):
    client = client_of(host)
    config = client.config("retentionDays = 7\n" + HOST_MODE)
    client.run("setup")
    plain = client.files() | {client.records: None}
    client.run("setup", "--hooks")
    assert "7 days" in client.run("setup", "--config", config)["warnings"][0]
    (hook,) = client.hooks()[client.host.hooks.before_tool]
    assert "--retention-days 7" in json.dumps(hook)
    client.run("setup", "--no-hooks")
    assert client.files() | {client.records: None} == plain


def test_cursors_version_stays_for_a_hook_that_the_user_added_later(client_of):
    client = client_of("cursor")
    client.run("setup", "--hooks")
    settings = json.loads(client.hooks_path.read_text())
    settings["hooks"]["preToolUse"].append({"command": "./mine"})
    client.hooks_path.write_text(json.dumps(settings))
    client.run("clean")
    assert json.loads(client.hooks_path.read_text()) == {"version": 1, "hooks": {"preToolUse": [{"command": "./mine"}]}}


def test_doctor_finds_hooks_that_are_missing_or_switched_off_and_a_bad_store(client_of):
    client = client_of("claude-code")
    client.run("setup", "--hooks")
    client.hooks_path.write_text("{}")
    assert "PreToolUse" in client.run("doctor", "--dry-run", status=3)["failures"]["hooks"]
    assert "the command answers" in str(client.run("doctor", "--repair")["checks"])
    assert client.store.stat().st_mode & 0o777 == 0o600

    client.store.chmod(0o644)
    assert "Other users" in client.run("doctor", "--dry-run", status=3)["failures"]["store"]
    client.store.write_bytes(b"not a database" * 100)
    failures = client.run("doctor", status=3)["failures"]
    assert "corrupt" in failures["store"]
    assert "corrupt" in failures["hooks"]

    local = client.hooks_path.with_name("settings.local.json")
    local.write_text('{"disableAllHooks": true}')
    assert local.name in client.run("doctor", "--dry-run", status=3)["failures"]["hooks"]
    local.unlink()
    client.hooks_path.write_text(json.dumps({"disableAllHooks": True, "hooks": client.hooks()}))
    assert "disableAllHooks" in client.run("doctor", "--dry-run", status=3)["failures"]["hooks"]
    assert str(client.store) in client.run("clean")["warnings"][0]


def test_an_edited_hook_is_left_alone(client_of):
    client = client_of("codex")
    client.run("setup", "--hooks")
    client.hooks_path.write_text(client.hooks_path.read_text().replace('"timeout": 20', '"timeout": 5', 1))
    before = client.files()
    for command in (["setup"], ["clean"], ["doctor", "--dry-run"]):
        assert "edited since setup" in client.run(*command, status=3)["failures"]["hooks"]
    assert client.files() == before


@pytest.mark.parametrize(
    ("content", "cause"), [("{", "does not parse"), ('{"hooks": {"PreToolUse": {}}}', "not a list")]
)
def test_a_file_of_hooks_that_cannot_be_edited_stops_the_whole_setup(client_of, content, cause):
    client = client_of("codex")
    client.save("")
    client.hooks_path.write_text(content)
    before = client.files()
    problem, _, snippet = client.run("setup", "--hooks", status=3)["failures"]["hooks"].partition("\n")
    assert cause in problem
    assert (list(json.loads(snippet)["hooks"]), client.files()) == (client.host.hooks.events, before)


def test_hooks_that_could_not_work_are_refused(client_of):
    codex = client_of("codex")
    for client, options, cause in [
        (client_of("vscode"), [], "no hooks"),
        (codex, ["--store", "memory"], "SQLite"),
        (codex, ["--config", codex.config(EXECUTOR_MODE)], "host"),
    ]:
        assert cause in client.run("setup", "--hooks", *options, status=2)["failures"]["configuration"]
    codex.run("setup", "--hooks")
    assert "twice" in codex.run("setup", "--hooks", "--name", "second", status=3)["failures"]["hooks"]


@pytest.mark.parametrize("survivors", range(3))
@pytest.mark.parametrize("command", [["setup", "--no-hooks"], ["setup", "--store", "sqlite:new.db"], ["clean"]])
def test_a_run_that_stops_between_files_leaves_no_hook_unknown(client_of, monkeypatch, command, survivors):
    client = client_of("codex")
    save_own_hooks(client)
    original = client.files()
    client.run("setup", "--hooks")
    allowed, apply = iter(range(survivors)), FileChange.apply
    with monkeypatch.context() as patch:
        patch.setattr(FileChange, "apply", lambda edit: next(allowed, None) is None or apply(edit))
        client.invoke(*command)
    client.run("clean")
    assert client.files() == original
