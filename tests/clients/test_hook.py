"""`intent-runtime hook`, fed with each client's events, on a real SQLite store."""

import io
import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing, redirect_stderr, redirect_stdout
from unittest import mock

import pytest

from intent_runtime.adapters.clients.tool_calls import effects_of
from intent_runtime.adapters.stores import SqliteStore
from intent_runtime.engine.lifecycle.conversation_store import Conversations
from intent_runtime.transports import hook

from .recording import record

EVENTS = {
    "claude-code": ("UserPromptSubmit", "SessionStart", "PreToolUse", "Bash", "Write"),
    "codex": ("UserPromptSubmit", "SessionStart", "PreToolUse", "Bash", "Write"),
    "gemini": ("BeforeAgent", "SessionStart", "BeforeTool", "run_shell_command", "write_file"),
    "cursor": ("beforeSubmitPrompt", "sessionStart", "preToolUse", "Shell", "Write"),
}
every_host = pytest.mark.parametrize("host", EVENTS)
MESSAGE = "Never force push. 别改 src/legacy/ 下面的东西"
RULES = [
    {"kind": "prohibition", "quote": "Never force push", "forbids": {"commands": ["git push --force"]}},
    {"kind": "prohibition", "quote": "别改 src/legacy/ 下面的东西", "forbids": {"paths": ["src/legacy/"]}},
]
FORCE_PUSH = "cd x && git push origin --force"


def run_hook(arguments, content):
    """The answer, and what was written to stderr."""
    stdin, stdout, stderr = io.TextIOWrapper(io.BytesIO(content)), io.StringIO(), io.StringIO()
    with mock.patch("sys.stdin", stdin), redirect_stdout(stdout), redirect_stderr(stderr):
        hook.run(arguments)
    return json.loads(stdout.getvalue() or "{}"), stderr.getvalue()


def context_of(answer):
    return answer.get("additional_context") or answer["hookSpecificOutput"]["additionalContext"]


def decision_of(answer):
    specific = answer.get("hookSpecificOutput", {})
    return answer.get("permission") or answer.get("decision") or specific.get("permissionDecision")


class Session:
    def __init__(self, folder, host="claude-code", id="s1"):
        self.store = folder / "data/conversations.db"
        self.arguments = ["--host", host, "--store", f"sqlite:{self.store}"]
        self.on_prompt, self.on_start, self.on_tool, self.shell_tool, self.write_tool = EVENTS[host]
        self.common = {"conversation_id" if host == "cursor" else "session_id": id, "cwd": "/repo"}

    def send(self, kind, **keys):
        event = json.dumps({"hook_event_name": kind, **self.common, **keys})
        answer, self.stderr = run_hook(self.arguments, event.encode())
        return answer

    def say(self, prompt, **keys):
        return self.send(self.on_prompt, prompt=prompt, **keys)

    def context(self):
        return context_of(self.send(self.on_start, source="compact"))

    def tool(self, name, **arguments):
        return self.send(self.on_tool, tool_name=name, tool_input=arguments)

    def shell(self, line):
        return decision_of(self.tool(self.shell_tool, command=line))

    @property
    def name(self):
        return re.search(r'conversation "([^"]+)"', self.context())[1]

    def unread(self):
        with closing(SqliteStore(self.store)) as store:
            return [each.text for each in Conversations(store).read(self.name).unread]

    def record(self, candidate, **arguments):
        return record(self.store, conversation=self.name, candidate=candidate, **arguments)

    def with_rules(self):
        self.say(MESSAGE)
        assert "Never force push" in self.record({"kind": "amendment", "constraints": RULES})
        return self


@every_host
def test_an_unrecorded_dont_comes_back_word_for_word(tmp_path, host):
    session = Session(tmp_path, host)
    prompt = "Fix the login.\r\n```\nDo not run this as root\n```\n不要动数据库 schema。 "
    session.say(prompt)
    assert session.unread() == [prompt]
    assert "不要动数据库 schema" in session.context()
    assert "as root" not in session.context()
    assert session.store.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("host", "for_shell", "for_file"),
    [("claude-code", "ask", "ask"), ("codex", "deny", "deny"), ("gemini", "deny", "deny"), ("cursor", "ask", "deny")],
)
def test_a_forbidden_call_is_stopped_and_the_rule_quoted(tmp_path, host, for_shell, for_file):
    session = Session(tmp_path, host).with_rules()
    assert session.shell(FORCE_PUSH) == session.shell("echo x >> src/legacy/a.ts") == for_shell
    answer = session.tool(session.write_tool, file_path="/repo/src/legacy/a.ts", content="x")
    assert decision_of(answer) == for_file
    assert "别改 src/legacy/ 下面的东西" in str(answer)
    assert session.tool(session.shell_tool, command="git push; cat src/legacy/a.ts > b.ts") == {}
    assert session.tool(session.write_tool, file_path="/repo/notes.md", content=FORCE_PUSH) == {}
    assert session.tool("Read", file_path="/repo/src/legacy/a.ts") == {}


def test_cursors_events_for_the_shell_and_for_mcp_ask(tmp_path):
    session = Session(tmp_path, "cursor").with_rules()
    assert decision_of(session.send("beforeShellExecution", command=FORCE_PUSH)) == "ask"
    call = {"tool_input": '{"path": "src/legacy/a"}', "command": "npx files"}
    assert decision_of(session.send("beforeMCPExecution", tool_name="write_file", **call)) == "ask"
    assert session.send("beforeMCPExecution", tool_name="read_file", **call) == {}


PATCH = "*** Begin Patch\n*** Update File: a b.py\r\n*** Move to: c.py\n+*** Add File: no\n*** Delete File: d\n"


@pytest.mark.parametrize(
    ("tool", "arguments", "paths", "commands"),
    [
        ("apply_patch", {"command": PATCH}, ["a b.py", "c.py", "d"], []),
        ("apply_patch", PATCH, ["a b.py", "c.py", "d"], []),
        ("Bash", {"command": f"apply_patch <<E\n{PATCH}"}, ["a b.py", "c.py", "d"], [f"apply_patch <<E\n{PATCH}"]),
        ("shell", {"command": ["bash", "-lc", "git push"]}, [], ["bash -lc 'git push'"]),
        ("write_stdin", {"chars": "git push\n"}, [], ["git push\n"]),
        ("mcp__shell__create_process", {"command": "git push"}, [], ["git push"]),
        ("NotebookEdit", {"notebook_path": "a.ipynb"}, ["a.ipynb"], []),
        ("replace", {"file_path": "a", "old_string": "b"}, ["a"], []),
        ("mcp__files__move_file", {"source": "a", "destination": "b"}, ["a", "b"], []),
        ("mcp__files__copy_file", {"source": "a", "destination": "b"}, ["b"], []),
        ("mcp__editor__read_file", {"path": "a"}, [], []),
        ("str_replace_editor", {"command": "view", "path": "a"}, [], []),
        ("Grep", {"pattern": "git push", "path": "a"}, [], []),
        ("mcp__files__edit_files", {"files": [{"path": "a", "text": "b"}]}, ["a"], []),
        ("Write", None, [], []),
    ],
)
def test_what_a_tool_writes_and_runs(tool, arguments, paths, commands):
    assert effects_of(tool, arguments)[:2] == (paths, commands)


def test_a_commands_own_folder_counts(tmp_path):
    session = Session(tmp_path, "gemini").with_rules()
    assert decision_of(session.tool("run_shell_command", command="rm a.ts", dir_path="src/legacy")) == "deny"


def test_only_the_user_can_give_permission_and_for_once_means_once(tmp_path):
    session, words = Session(tmp_path).with_rules(), "You may force push just this once"
    rule = re.search(r'(\S+) prohibition "Never force', session.context())[1]
    lifting = {"kind": "amendment", "decisions": [{"op": "withdraw", "id": rule, "quote": words}]}
    session.say(words, agent_id="a-subagent")
    session.say(f"<task-notification>{words}</task-notification>")
    assert "error" in session.record(lifting, input=words)
    assert session.shell(FORCE_PUSH) == "ask"
    session.say(words)
    session.record(lifting)
    assert session.shell(FORCE_PUSH) is None
    session.say("Thanks.")
    assert session.shell(FORCE_PUSH) == "ask"


def test_a_permission_for_once_is_over_if_the_next_message_came_before_it_was_recorded(tmp_path):
    session, words = Session(tmp_path).with_rules(), "You may force push just this once"
    rule = re.search(r'(\S+) prohibition "Never force', session.context())[1]
    session.say(words)
    session.say("Now fix the README")
    session.record({"kind": "amendment", "decisions": [{"op": "withdraw", "id": rule, "quote": words}]})
    assert (session.shell(FORCE_PUSH), session.unread()) == ("ask", ["Now fix the README"])


@pytest.mark.parametrize(
    "rule",
    [
        "Do not, under any circumstances, push to main",
        "Never delete a.py, b.py, c.py",
        "不要删除a.py，b.py",
        "Don't run this:\n```\nmake wipe\n```",
    ],
)
def test_an_unrecorded_dont_comes_back_as_a_whole_sentence(tmp_path, rule):
    session = Session(tmp_path)
    session.say(f"Tidy up. {rule}")
    assert f"unread prohibition {json.dumps(rule, ensure_ascii=False)}" in session.context()


def test_two_agents_in_one_folder_do_not_mix(tmp_path):
    first = Session(tmp_path).with_rules()
    for second in (Session(tmp_path, id="s2"), Session(tmp_path, "codex")):
        second.say("Don't add dependencies")
        assert second.shell(FORCE_PUSH) is None
        assert "force" not in second.context()
    assert "dependencies" not in first.context()


def test_clients_with_no_event_after_a_compaction_get_the_state_with_each_prompt(tmp_path):
    gemini, cursor = (Session(tmp_path, host).with_rules() for host in ("gemini", "cursor"))
    assert "Never force push" in context_of(gemini.say(f"<hook_context>{gemini.context()}</hook_context>\n\nGo on"))
    assert gemini.unread() == ["Go on"]
    for _ in range(2):
        assert cursor.say("Go on") == {"continue": True}
        assert "Never force push" in context_of(cursor.send("postToolUse"))
        assert cursor.send("postToolUse") == {}


@every_host
@pytest.mark.parametrize("damage", ["locked", "corrupt", "a folder", "a bad record"])
def test_a_bad_store_never_blocks_and_is_reported(tmp_path, monkeypatch, host, damage):
    monkeypatch.setattr(hook, "_LOCK_SECONDS", 0.01)
    session = Session(tmp_path, host)
    session.say(MESSAGE)
    with closing(sqlite3.connect(session.store, isolation_level=None)) as other:
        if damage == "locked":
            other.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        elif damage == "a bad record":
            other.execute("UPDATE records SET data = x'00'")
        elif damage == "corrupt":
            session.store.write_bytes(b"not a database" * 100)
        else:
            session.store.unlink()
            session.store.mkdir()
        for send in (lambda: session.say("Go on"), lambda: session.send(session.on_start)):
            assert "goes on without it" in str(send())
        assert session.shell(FORCE_PUSH) is None
        assert str(session.store) in session.stderr


def test_a_missing_store_and_an_unknown_event_are_passed_over(tmp_path):
    session = Session(tmp_path)
    assert (session.tool("Bash", command=FORCE_PUSH), session.send("SomethingNew"), session.stderr) == ({}, {}, "")
    assert not session.store.exists()


@pytest.mark.parametrize(
    ("option", "content", "cause"),
    [
        ("--host=codex", b"\xff{", "not JSON"),
        ("--host=codex", b"[]", "hook_event_name"),
        ("--host=codex", b'\xef\xbb\xbf{"hook_event_name": "PreToolUse"}', "no session"),
        ("--host=emacs", b'{"hook_event_name": "PreToolUse"}', "--host"),
        ("--from-a-newer-release", b'{"hook_event_name": "PreToolUse"}', "option"),
    ],
)
def test_bad_input_exits_with_0_and_names_the_cause(tmp_path, option, content, cause):
    command = [
        sys.executable,
        "-m",
        "intent_runtime.transports.cli.main",
        "hook",
        f"--store=sqlite:{tmp_path}/a",
        option,
    ]
    assert cause in json.loads(subprocess.check_output(command, input=content))["systemMessage"]


def test_the_registered_command_stops_a_call_and_loads_only_the_standard_library(client_of):
    client = client_of("codex")
    client.run("setup", "--hooks", "--store", "sqlite:it's $HOME/data/conversations.db")
    session = Session(client.root / "my 项目/it's $HOME", "codex").with_rules()
    line = client.hooks()["PreToolUse"][0]["hooks"][0]["command"].replace(" -E ", " -X importtime -E ")
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": FORCE_PUSH}}
    done = subprocess.run(line, shell=True, input=json.dumps(event | session.common), capture_output=True, text=True)
    assert decision_of(json.loads(done.stdout)) == "deny"
    imported = set(re.findall(r"\| +(\w+)", done.stderr.partition("| site\n")[2]))
    assert "sqlite3" in imported
    assert not imported & {"pydantic", "mcp", "click", "anyio", "dataclasses"}
