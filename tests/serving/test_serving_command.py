"""What `intent-runtime-mcp` does before it serves: its arguments, its failures and its exit statuses."""

import signal
import socket
import subprocess
from importlib.metadata import version

import pytest
from mcp_peers import COMMAND, ENVIRONMENT, PATIENCE


def run(*arguments, **variables):
    options = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL, "timeout": PATIENCE}
    return subprocess.run([COMMAND, *map(str, arguments)], env=ENVIRONMENT | variables, **options)


def check_failure(done, status, cause):
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (status, "")
    assert cause in line
    assert "hunter2" not in line


@pytest.mark.parametrize(("option", "shown"), [("--help", "--session-ttl"), ("--version", version("intent-runtime"))])
def test_help_and_version_load_no_configuration_and_no_sdk(option, shown):
    done = run("--config", "absent.toml", option, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, shown in done.stdout, "click" in imported) == (0, True, True)
    assert not imported & {"mcp", "mcp_types", "openai", "uvicorn"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--colour", "--colour"),
        ("--port 3001", "--port needs --transport http"),
        ("--transport http --port 0", "1 to 65535"),
        ("--transport http --host 0.0.0.0", "--public-origin"),
        ("--stateless", "--stateless needs --transport http"),
        ("--store postgres://me:hunter2@db", "sqlite:PATH"),
        ("--retention-days nan", "--retention-days"),
        ("--max-sessions 0", "--max-sessions"),
        ("--session-ttl nan", "--session-ttl"),
    ],
)
def test_bad_arguments_exit_with_2(arguments, cause):
    check_failure(run(*arguments.split()), 2, cause)


def test_an_empty_variable_does_not_pass_for_no_store():
    check_failure(run(INTENT_RUNTIME_STORE=""), 2, "sqlite:PATH")


def test_what_cannot_be_loaded_or_started_exits_with_1(tmp_path):
    (config := tmp_path / "bad.toml").write_text('mode = "host"\n[instances.main]\nlangauge = "en"\n')
    check_failure(run("--config", config), 1, "langauge")
    check_failure(run("--config", tmp_path / "absent.toml"), 1, "absent.toml")
    check_failure(run("--trace", tmp_path), 1, str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        check_failure(run("--transport", "http", "--port", taken.getsockname()[1]), 1, "Cannot listen")


def test_a_signal_during_the_start_exits_with_0(tmp_path):
    (config := tmp_path / "slow.py").write_text("import time\nprint('loading', flush=True)\ntime.sleep(60)\n")
    with subprocess.Popen([COMMAND, "--config", config], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stderr.readline() == b"loading\n"
        process.send_signal(signal.SIGTERM)
        assert (process.wait(PATIENCE), process.stderr.read().strip()) == (0, b"")
