"""What single clients need of `setup`, and projects that move after it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from intent_runtime.adapters.clients.hosts import HOSTS
from intent_runtime.adapters.clients.launch import skill_digest

from .scratch_home import EXECUTOR_MODE, HOST_MODE, NAME

project_hosts = pytest.mark.parametrize(("host", "options"), [("claude-code", ["--hooks"]), ("vscode", [])])


def message(report, name):
    return next(check["message"] for check in report["checks"] if check["name"] == name)


def test_claude_desktop_from_the_windows_store(client_of, monkeypatch):
    download = client_of("claude-desktop")
    download.run("setup")
    folder = download.root / "home/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude"
    folder.mkdir(parents=True)
    monkeypatch.setenv("LOCALAPPDATA", str(download.root / "home/Local"))
    download.run("setup")
    assert NAME in json.loads((folder / "claude_desktop_config.json").read_text())["mcpServers"]
    download.run("clean")
    assert (list(folder.iterdir()), download.path.exists()) == ([], False)


def test_gemini_cli_home_moves_the_settings_the_hooks_and_the_skill(client_of, monkeypatch, tmp_path):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "elsewhere"))
    client = client_of("gemini")
    client.run("setup", "--hooks")
    assert set(json.loads((tmp_path / "elsewhere/.gemini/settings.json").read_text())) == {"mcpServers", "hooks"}
    assert client.skills() == [tmp_path / "elsewhere/.agents/skills/intent-runtime/SKILL.md"]
    monkeypatch.delenv("GEMINI_CLI_HOME")
    assert "elsewhere" in message(client.run("clean"), "entry")


def test_a_tool_name_that_gemini_would_cut_is_refused(client_of):
    client, longest = client_of("gemini"), "n" * (63 - len("mcp__intent_prepare"))
    failure = client.run("setup", "--name", f"{longest}nn", status=2)["failures"]["configuration"]
    assert "by 2" in failure
    assert not client.path.exists()
    client.run("setup", "--name", longest)
    client_of("codex").run("setup", "--name", f"{longest}nn")


@pytest.mark.parametrize("host", HOSTS)
def test_the_report_names_the_trust_step_and_the_store(client_of, host):
    client = client_of(host)
    report = client.run("setup")
    assert any(word in report["warnings"][-1] for word in ("trust", "approve"))
    assert client.store.is_relative_to(client.root / "home")
    assert str(client.store) in message(report, "store")
    assert client.servers()[NAME]["args"][-2:] == ["--store", f"sqlite:{client.store}"]


def test_a_store_that_was_chosen_stays_and_a_password_is_never_written(client_of):
    client = client_of("codex")
    client.run("setup", "--store", "sqlite:mine.db")
    client.run("setup")
    assert client.servers()[NAME]["args"][-1] == f"sqlite:{Path.cwd() / 'mine.db'}"
    address = "redis://:hunter2@127.0.0.1:1"
    reports = [client.run("setup", "--store", address, status=2)]
    reports.append(client.run("setup", "--config", client.config(f'store = "{address}"\n{HOST_MODE}')))
    assert "--store" not in client.servers()[NAME]["args"]
    assert "hunter2" not in repr([reports, client.path.read_text(), client.records.read_text()])


@pytest.mark.parametrize(("deadline", "seconds"), [("timeoutMs = 120500", 151), ("", 86430)])
def test_codex_waits_longer_than_a_parse_can_take(client_of, deadline, seconds):
    client = client_of("codex")
    client.run("setup", "--config", client.config(f"[instances.main]\n{deadline}\n{EXECUTOR_MODE}"))
    assert client.servers()[NAME]["tool_timeout_sec"] == seconds


def test_the_report_is_printed_to_a_cp1252_pipe(client_of):
    client_of("claude-code")
    command = [sys.executable, "-m", "intent_runtime.transports.cli.main", "setup", "--host", "claude-code"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert rb"my \u9879\u76ee" in printed
    assert b"setup: ok" in printed


@project_hosts
@pytest.mark.parametrize("way", ["renamed", "renamed and linked", "through a link"])
def test_a_project_that_has_moved_is_cleaned(client_of, monkeypatch, tmp_path, host, options, way):
    client, old, new = client_of(host), Path.cwd(), tmp_path / "new"
    client.run("setup", *options)
    if way == "through a link":
        new.symlink_to(old)
    else:
        old.rename(new)
    if way == "renamed and linked":
        old.symlink_to(new)
    monkeypatch.chdir(new)
    client.run("doctor", "--dry-run")
    assert client.run("clean")["changed"]
    assert (list(new.iterdir()), client.records.exists()) == ([], False)


def test_of_two_renamed_projects_each_finds_its_own_record(client_of, monkeypatch, tmp_path):
    client = client_of("claude-code")
    for name, options in (("a", ["--hooks"]), ("b", [])):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        client.run("setup", *options)
        (tmp_path / name).rename(tmp_path / f"{name}2")
    for name in ("a2", "b2"):
        monkeypatch.chdir(tmp_path / name)
        client.run("clean")
        assert list(Path.cwd().iterdir()) == []


@project_hosts
@pytest.mark.parametrize("commands", [["clean"], ["setup"], ["setup", "clean"]], ids="-".join)
def test_a_renamed_project_is_cleaned_after_its_old_name_is_used_again(
    client_of, monkeypatch, tmp_path, host, options, commands
):
    client, name = client_of(host), Path.cwd()
    client.save('{ "x":1 }')
    before = sorted(each.relative_to(name) for each in name.rglob("*"))
    client.run("setup", *options)
    renamed = name.rename(tmp_path / "renamed")
    name.mkdir()
    monkeypatch.chdir(name)
    for command in commands:
        client.run(command)
    assert not (client.hooks_path and client.hooks_path.exists())
    for folder in (renamed, name):
        monkeypatch.chdir(folder)
        client.run("clean")
    assert sorted(each.relative_to(renamed) for each in renamed.rglob("*")) == before
    assert (renamed / client.path.relative_to(name)).read_text() == '{ "x":1 }'
    assert (list(name.iterdir()), client.records.exists()) == ([], False)


@project_hosts
def test_a_project_that_is_restored_from_a_backup_keeps_its_record(client_of, monkeypatch, tmp_path, host, options):
    client, name = client_of(host), Path.cwd()
    client.run("setup", *options)
    monkeypatch.chdir(shutil.copytree(name.rename(tmp_path / "backup"), name))
    assert client.run("clean")["changed"]
    assert (list(name.iterdir()), client.records.exists()) == ([], False)


def test_a_store_that_is_a_loop_of_links_is_named(client_of):
    client = client_of("claude-code")
    client.run("setup", "--store", "sqlite:x.db")
    Path("x.db").symlink_to("x.db")
    assert "symbolic links" in client.run("doctor", "--dry-run", status=3)["failures"]["store"]
    assert "symbolic links" in client.run("setup", "--store", "sqlite:x.db", status=1)["failures"]["files"]


def test_a_configuration_moves_with_its_project(client_of, monkeypatch, tmp_path):
    client = client_of("claude-code")
    Path("c.toml").write_text(HOST_MODE)
    client.run("setup", "--config", "c.toml")
    monkeypatch.chdir(Path.cwd().rename(tmp_path / "new"))
    assert "has moved" in client.run("doctor", "--dry-run", status=3)["failures"]["command"]
    client.run("doctor", "--repair")
    assert client_of("claude-code").servers()[NAME]["args"][-1] == str(tmp_path / "new/c.toml")


def test_a_copy_of_a_project_does_not_take_the_originals_record(client_of, monkeypatch, tmp_path):
    client, original = client_of("vscode"), Path.cwd()
    client.run("setup")
    monkeypatch.chdir(shutil.copytree(original, tmp_path / "copy"))
    assert str(client.path) in client.run("clean", status=3)["failures"]["entry"]
    monkeypatch.chdir(original)
    assert client.run("clean")["changed"]


@pytest.mark.parametrize("link", [".mcp.json", ".claude", "../home/.intent-runtime", "c.toml"])
def test_a_loop_of_links_is_named(client_of, link):
    client = client_of("claude-code")
    Path(link).symlink_to(Path(link).name)
    options = ["--config", link] if link == "c.toml" else []
    (failure,) = client.run("setup", "--hooks", *options, status=2 if options else 1)["failures"].values()
    assert "symbolic links" in failure
    assert Path(link).name in failure


def test_what_the_first_release_set_up_is_healthy_and_can_be_brought_up_to_date(client_of):
    client = client_of("cursor")
    entry = {"command": sys.executable, "args": ["-E", "-P", "-m", "intent_runtime.transports.mcp_command"]}
    stored = (Path(__file__).parent / "records_v1.json").read_text()
    records = json.loads(stored.replace("/home/user", (client.root / "home").as_posix()))
    records["installs"][0]["entries"] = [entry]
    skill = Path(records["installs"][0]["skill"])
    records["skills"][str(skill)] = [skill_digest(b"The first Skill")]
    for path, text in ((skill, "The first Skill"), (client.records, json.dumps(records))):
        path.parent.mkdir(parents=True)
        path.write_text(text)
    client.save(json.dumps({"mcpServers": {NAME: entry}}))
    report = client.run("doctor")
    assert message(report, "server") == "It starts and lists intent_prepare, intent_accept, intent_cancel."
    assert "--repair" in report["warnings"][0]
    client.run("setup", "--hooks")
    assert "intent_record" in skill.read_text()
    client.run("clean")
    assert (client.path.read_text(), skill.exists(), client.hooks_path.exists()) == ("{}", False, False)
