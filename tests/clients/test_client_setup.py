"""`setup` and `clean`: what they write, and what they leave alone."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from intent_runtime.adapters.clients.files import FileChange
from intent_runtime.adapters.clients.hosts import HOSTS

from .scratch_home import EXECUTOR_MODE, HOST_MODE, NAME

every_host = pytest.mark.parametrize("host", HOSTS)


def own_settings(client, name="other"):
    if client.host.name == "codex":
        return f'\ufeff# 我的设置\r\nmodel = "x"  # mine\r\n\r\n[mcp_servers.{name}]\r\ncommand = "npx"\r\n# last word'
    servers = f'\t"{client.host.key}": {{ // mine\r\n\t\t"{name}": {{"command": "npx"}},\r\n\t}},\r\n'
    return f'\ufeff// 我的设置\r\n{{\r\n{servers}\t"size": 1.50\r\n}}'


@every_host
def test_the_whole_life_of_an_entry(client_of, host):
    client = client_of(host)
    client.save(own_settings(client))
    client.path.chmod(0o640)
    original = client.files()

    planned = client.run("setup", "--dry-run")
    assert (planned["status"], planned["changed"], client.files()) == ("planned", False, original)
    assert not client.records.parent.exists()

    done = client.run("setup")
    assert (done["status"], done["changed"], done["paths"]) == ("ok", True, planned["paths"])
    assert set(client.servers()) == {NAME, "other"}
    assert len(client.skills()) == (host != "claude-desktop")
    assert b"\n" not in client.path.read_bytes().replace(b"\r\n", b"")
    installed = client.files()

    assert (client.run("setup")["changed"], client.files()) == (False, installed)

    client.save(own_settings(client))
    for skill in client.skills():
        skill.unlink()
    assert "--repair" in client.run("doctor", status=3)["failures"]["entry"]
    assert client.run("doctor", "--repair", "--dry-run")["status"] == "planned"
    repaired = client.run("doctor", "--repair")
    assert client.files() == installed
    assert "intent_record" in repaired["checks"][-1]["message"]

    assert (client.run("clean", "--dry-run")["status"], client.files()) == ("planned", installed)
    assert client.run("clean")["changed"]
    assert client.files() == original
    assert client.path.stat().st_mode & 0o777 == 0o640
    assert not client.run("clean")["changed"]


@every_host
def test_clean_removes_the_files_and_folders_that_setup_made(client_of, host):
    client = client_of(host)
    empty = client.files()
    client.run("setup")
    client.run("clean")
    assert client.files() == empty


@every_host
@pytest.mark.parametrize("whose", ["not written by setup", "edited since setup"])
def test_a_foreign_or_edited_entry_is_a_conflict(client_of, host, whose):
    client = client_of(host)
    if whose == "edited since setup":
        client.run("setup")
        client.edit('"-P"', '"-P", "-u"')
    else:
        client.save(own_settings(client, NAME))
    before = client.files()
    for command in (["setup"], ["setup", "--dry-run"], ["clean"], ["doctor"], ["doctor", "--repair"]):
        report = client.run(*command, status=3)
        assert (report["status"], client.files()) == ("conflict", before)
        assert whose in report["failures"]["entry"]


@pytest.mark.parametrize(
    ("host", "content", "cause"),
    [
        ("codex", b"model = \n", "line 1"),
        ("codex", b'mcp_servers = { other = { command = "x" } }\n', "no safe place"),
        ("cursor", '{"a": "订单"}'.encode("gbk"), "not UTF-8"),
        ("cursor", b'{"mcpServers": {}, "mcpServers": {}}', "duplicate key"),
        ("cursor", b'{"mcpServers": []}', "not a table"),
        ("cursor", b'{"mcpServers": {"intent-runtime": null}}', "is null"),
        ("cursor", b"[]", "not hold an object"),
    ],
)
def test_a_file_that_cannot_be_edited_is_left_alone_with_a_snippet(client_of, host, content, cause):
    client = client_of(host)
    client.save(content)
    before = client.files()
    problem, _, snippet = client.run("setup", status=3)["failures"]["entry"].partition("\n")
    assert cause in problem
    assert client.files() == before
    client.save(snippet)
    assert client.servers()[NAME]["command"] == sys.executable


@pytest.mark.parametrize(("host", "comment"), [("codex", "# mine\n"), ("gemini", "/* mine */")])
def test_a_comment_inside_our_entry_is_not_lost(client_of, host, comment):
    client = client_of(host)
    client.run("setup")
    client.edit('"-P"', f'{comment} "-P"')
    assert "comment" in client.run("clean", status=3)["failures"]["entry"]
    assert "comment" in client.run("setup", "--config", client.config(HOST_MODE), status=3)["failures"]["entry"]


@every_host
def test_what_the_user_adds_later_survives_an_update_and_clean(client_of, host):
    client = client_of(host)
    client.save(own_settings(client))
    client.run("setup")
    later = "# about profiles\r\n[profiles.a]\r\n" if host == "codex" else "\r\n// later"
    client.save(client.path.read_bytes() + later.encode())
    client.run("setup", "--config", os.path.relpath(config := client.config(HOST_MODE)))
    assert config.samefile(client.servers()[NAME]["args"][-1])
    assert "no longer uses" in client.run("setup")["warnings"][0]
    client.run("clean")
    assert client.path.read_bytes().decode() == own_settings(client) + ("\r\n" if host == "codex" else "") + later


def test_a_symbolic_link_stays_one_and_a_hard_link_is_not_broken(client_of):
    client = client_of("claude-code")
    target = client.config("{}", "dotfile")
    client.path.symlink_to(target)
    client.run("setup")
    assert client.path.is_symlink()
    assert NAME in target.read_text()
    client.run("clean")
    assert (client.path.is_symlink(), target.read_text()) == (True, "{}")
    (client.root / "twin").hardlink_to(target)
    assert "hard link" in client.run("setup", status=3)["failures"]["entry"]


def test_the_skill_has_the_prefix_and_stays_while_another_host_uses_it(client_of):
    codex, gemini = client_of("codex"), client_of("gemini")
    config = codex.config('toolPrefix = "shop_"\n' + HOST_MODE)
    codex.run("setup", "--config", config)
    (skill,) = codex.skills()
    assert skill.read_text().count("intent_") == skill.read_text().count("`shop_intent_") > 3
    assert "--name" in gemini.run("setup", status=3)["failures"]["skill"]
    gemini.run("setup", "--config", config)
    codex.run("clean")
    assert skill.exists()
    gemini.run("setup", "--config", gemini.config(EXECUTOR_MODE))
    assert not skill.parent.exists()


def test_an_edited_skill_is_kept_but_new_line_ends_are_no_edit(client_of):
    client = client_of("vscode")
    client.run("setup")
    (skill,) = client.skills()
    skill.write_text(skill.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert not client.run("setup")["changed"]
    skill.write_text("mine")
    assert "edited" in client.run("setup", status=3)["failures"]["skill"]
    assert "edited" in client.run("clean", status=3)["failures"]["skill"]
    assert (skill.read_text(), client.path.exists()) == ("mine", False)
    assert "not written by setup" in client.run("setup", status=3)["failures"]["skill"]


@every_host
def test_a_key_is_passed_by_name_and_never_written(client_of, host, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "sk-secret")
    client = client_of(host)
    report = client.run("setup", "--config", client.config(EXECUTOR_MODE), "--env", "HTTPS_PROXY")
    assert "HTTPS_PROXY, SHOP_KEY" in report["warnings"][0]
    assert ("SHOP_KEY" in json.dumps(client.servers())) == (host != "claude-desktop")
    assert "sk-secret" not in repr([report, client.files()])
    assert client.skills() == []


@pytest.mark.parametrize("arguments", [("--name", "../x"), ("--name", ""), ("--env", "KEY=sk-secret")])
def test_bad_arguments_exit_2(client_of, arguments):
    done = client_of("codex").invoke("setup", *arguments)
    assert done.exit_code == 2
    assert "sk-secret" not in done.output


def test_a_bad_configuration_exits_2_and_stays_text_in_a_terminal(client_of):
    client = client_of("codex")
    done = client.invoke("setup", "--config", client.config(HOST_MODE + '"\\u001b]0;x" = 1'))
    assert (done.exit_code, client.path.exists()) == (2, False)
    assert "not a known key" in done.output
    assert "\x1b" not in done.output


def test_a_path_that_is_not_utf_8_is_refused(client_of, monkeypatch):
    monkeypatch.setattr("sys.executable", "/\udcb6\udca9/python")
    assert "not UTF-8" in client_of("codex").run("setup", status=1)["failures"]["files"]


@pytest.mark.parametrize("survivors", range(3))
@pytest.mark.parametrize("command", ["setup", "clean"])
def test_a_run_that_stops_between_files_can_be_cleaned_up(client_of, monkeypatch, command, survivors):
    client = client_of("codex")
    client.save(own_settings(client))
    config = client.config('toolPrefix = "a_"\n' + HOST_MODE)
    original = client.files()
    client.run("setup", "--config", config)
    allowed, apply = iter(range(survivors)), FileChange.apply

    def apply_until_the_disk_is_full(edit):
        if next(allowed, None) is None:
            raise OSError(28, "No space left on device", str(edit.path))
        apply(edit)

    with monkeypatch.context() as patch:
        patch.setattr(FileChange, "apply", apply_until_the_disk_is_full)
        assert "No space" in client.run(command, status=1)["failures"]["files"]
    client.run("clean")
    assert client.files() == original


def test_a_file_that_the_client_saved_meanwhile_is_not_overwritten(tmp_path):
    path = tmp_path / "settings.json"
    path.write_bytes(b"newer")
    for after in (b"ours", None):
        with pytest.raises(OSError, match="Another program"):
            FileChange(path, b"older", after).apply()
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"newer"]


def test_runs_at_the_same_time_all_land(client_of):
    client = client_of("gemini")
    names = {"a", "b", "c", "d"}
    command = [sys.executable, "-m", "intent_runtime.transports.cli.main", "setup"]
    runs = [subprocess.Popen([*command, "--host=gemini", f"--name={name}"]) for name in names]
    assert [run.wait() for run in runs] == [0] * len(names)
    assert set(client.servers()) == names
    for name in names:
        client.run("clean", "--name", name)
    assert not client.path.exists()


def test_records_of_version_1_are_read(client_of):
    client = client_of("cursor")
    stored = (Path(__file__).parent / "records_v1.json").read_text()
    client.records.parent.mkdir()
    client.records.write_text(stored.replace("/home/user", (client.root / "home").as_posix()))
    client.save('{\n  "mcpServers": {\n    "intent-runtime": {"command": "/venv/python", "args": []}\n  }\n}')
    client.run("clean")
    assert client.path.read_text() == "{}"


def test_records_that_cannot_be_read_are_kept(client_of):
    client = client_of("cursor")
    client.records.parent.mkdir()
    client.records.write_text('{"version": 2}')
    before = client.files()
    assert "newer release" in client.run("setup", status=1)["failures"]["files"]
    assert client.files() == before
