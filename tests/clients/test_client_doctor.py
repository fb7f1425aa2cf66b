"""Each thing that can be wrong with a set-up, and the next step that `doctor` gives."""

import json
import subprocess
import sys

from .scratch_home import EXECUTOR_MODE, HOST_MODE, NAME


def test_nothing_set_up(client_of):
    assert "setup --host codex" in client_of("codex").run("doctor", status=3)["failures"]["entry"]


def test_a_missing_command_is_repaired(client_of, monkeypatch):
    client = client_of("codex")
    with monkeypatch.context() as patch:
        patch.setattr("sys.executable", str(client.root / "moved/python"))
        client.run("setup")
    assert "--repair" in client.run("doctor", status=3)["failures"]["command"]
    client.run("doctor", "--repair")
    assert client.servers()[NAME]["command"] == sys.executable


def test_a_configuration_that_no_longer_loads(client_of):
    client = client_of("codex")
    client.run("setup", "--config", client.config(HOST_MODE))
    client.config(HOST_MODE + "language =\n")
    for arguments in ((), ("--repair",)):
        assert "line 3" in client.run("doctor", *arguments, status=3)["failures"]["configuration"]


def test_a_new_prefix_needs_a_new_skill(client_of):
    client = client_of("codex")
    client.run("setup", "--config", client.config(HOST_MODE))
    client.config('toolPrefix = "a_"\n' + HOST_MODE)
    assert list(client.run("doctor", "--dry-run", status=3)["failures"]) == ["skill"]


def test_the_wrong_mode_and_then_a_missing_key(client_of, monkeypatch):
    client = client_of("gemini")
    client.run("setup", "--config", client.config(HOST_MODE))
    client.config(EXECUTOR_MODE)
    assert "set up for host mode" in client.run("doctor", status=3)["failures"]["mode"]
    failures = client.run("doctor", "--repair", status=3)["failures"]
    assert list(failures) == ["key"]
    assert "SHOP_KEY" in failures["key"]
    monkeypatch.setenv("SHOP_KEY", "sk-secret")
    assert "intent_parse" in client.run("doctor")["checks"][-1]["message"]


def test_a_key_in_the_shell_does_not_reach_claude_desktop(client_of, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "sk-secret")
    client = client_of("claude-desktop")
    client.run("setup", "--config", client.config(EXECUTOR_MODE))
    assert "passes no variables on" in client.run("doctor", status=3)["failures"]["key"]


def test_a_server_that_needs_a_variable_of_the_shell(client_of, monkeypatch):
    monkeypatch.setenv("SHOP_MODE", "host")
    client = client_of("codex")
    config = client.config('import os\nconfig = {"mode": os.environ["SHOP_MODE"], "instances": {"a": {}}}', "c.py")
    client.run("setup", "--config", config)
    failure = client.run("doctor", status=3)["failures"]["server"]
    assert "SHOP_MODE" in failure
    assert "--env" in failure
    client.run("setup", "--config", config, "--env", "SHOP_MODE")
    client.run("doctor")


def test_a_command_that_setup_did_not_write_is_not_run(client_of):
    client = client_of("claude-code")
    client.run("setup")
    client.edit('"-m"', f"\"-c\", \"open(r'{(client.root / 'ran').as_posix()}', 'w')\"")
    client.run("doctor", status=3)
    assert not (client.root / "ran").exists()


def test_the_command_starts_in_a_folder_that_shadows_our_imports(client_of):
    client = client_of("codex")
    client.run("setup")
    for module in ("click.py", "engine/__init__.py", "intent_runtime/__init__.py"):
        (client.root / module).parent.mkdir(exist_ok=True)
        (client.root / module).write_text("raise SystemExit(9)")
    entry = client.servers()[NAME]
    environment = {"PATH": "", "PYTHONPATH": str(client.root)}
    ping = b'{"jsonrpc": "2.0", "id": 7, "method": "ping"}\n'
    answer = subprocess.check_output([entry["command"], *entry["args"]], input=ping, cwd=client.root, env=environment)
    assert json.loads(answer)["id"] == 7
