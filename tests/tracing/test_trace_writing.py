import base64
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ORDER, STATEMENT, error_of
from traced import command, records, submit, watched

from intent_runtime import Conversation, Intent
from intent_runtime.adapters import ApiExecutor
from intent_runtime.adapters.trace import Trace
from intent_runtime.adapters.trace.reading import read_trace

posix = pytest.mark.skipif(os.name != "posix", reason="needs file modes and resource limits")
PRELUDE = """
import sys
from intent_runtime import Intent
from intent_runtime.adapters.trace import Trace
intent = Intent()
Trace(sys.argv[1]).watch(intent)
def say(text):
    assert intent.prepare(text).accept({"kind": "statement"}).input == text
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trace.jsonl"


def messages(path):
    return [each.request.input for each in read_trace(path).recognitions]


def test_each_step_is_in_the_file_before_its_answer_is_returned(path):
    with watched(path, schema=ORDER) as intent:
        handoff = intent.prepare("你好")
        assert records(path)[0]["settings"]["schema"] == ORDER
        assert records(path)[-1]["request"] == {"input": "你好"}
        error = error_of(handoff.accept, "{}")
        assert (records(path)[-1]["candidate"], records(path)[-1]["error"]) == ("{}", error.to_dict())
        assert handoff.accept(STATEMENT).to_dict() == records(path)[-1]["result"]
    submit(intent, "after the trace is closed", STATEMENT)
    assert [each.get("event") for each in records(path)] == [None, "prepare", "reject", "accept"]


@posix
def test_the_trace_and_its_page_are_private(path):
    Trace(path)
    command("inspect", path)
    assert {each.name: each.stat().st_mode & 0o777 for each in path.parent.iterdir()} == {
        "trace.jsonl": 0o600,
        "trace.jsonl.html": 0o600,
    }


def test_no_key_token_or_whole_request_id_is_written(path):
    executor = ApiExecutor(provider="compatible", model="a-model", api_key="sk-secret", base_url="http://127.0.0.1:9")
    unseen = Intent().prepare("A handoff of another process")
    with watched(path, executor=executor) as intent:
        first = intent.prepare(f"Use {unseen.token}")
        ticket = {"requestId": first.id, "submissionToken": first.token}
        error_of(first.accept, ticket)
        error_of(first.accept, "\ud800" + json.dumps(ticket))
        first.accept(STATEMENT)
        chat = Conversation(intent, context=ticket)
        loser, winner = chat.prepare("a"), chat.prepare("b")
        winner.accept(STATEMENT)
        error_of(loser.accept, STATEMENT)
    text = path.read_text(encoding="utf-8")
    text += "".join(str(base64.b64decode(each.get("candidateBytes", ""))) for each in records(path))
    secrets = [secret for each in (unseen, first, loser, winner) for secret in (each.id, each.token[:10])]
    assert not [each for each in (*secrets, "sk-secret", "a-model", "127.0.0.1") if each in text]
    assert read_trace(path).recognitions[1].steps[-1].error.details.newer_request_id == winner.id[:14]
    assert messages(path)[0] == "Use t-hidden"
    assert command("replay", path).exit_code == 0


@pytest.mark.parametrize("text", ["\ud800", "\ud83d" + "\ude00"], ids=["alone", "two that JSON would join"])
def test_a_lone_surrogate_is_kept_exactly_in_valid_json(path, text):
    candidate = f'{{"kind": "statement", "normalized": "{text}"}}'
    with watched(path) as intent:
        submit(intent, "hi", candidate)
    assert read_trace(path).recognitions[0].attempts[0].step.exact_candidate == candidate
    assert command("replay", path).exit_code == command("inspect", path).exit_code == 0


@pytest.mark.parametrize(("cut", "warnings"), [(1, 0), (30, 1)], ids=["the line end", "part of a record"])
def test_a_restart_appends_after_a_cut(path, cut, warnings):
    with watched(path) as intent:
        submit(intent, "one", STATEMENT)
    before = path.read_bytes()[:-cut]
    path.write_bytes(before)
    with watched(path) as intent:
        submit(intent, "two", STATEMENT)
    assert path.read_bytes().startswith(before)
    assert (messages(path), len(read_trace(path).warnings)) == (["one", "two"], warnings)


def test_a_file_that_is_no_trace_is_left_alone(path):
    path.write_text('{"mode": "host"}')
    assert "is not a trace" in error_of(Trace, path).message
    assert path.read_text() == '{"mode": "host"}'


def test_a_name_stands_for_one_instance(path):
    trace, intent = Trace(path), Intent()
    trace.watch(intent)
    trace.watch(intent)
    assert error_of(trace.watch, Intent()).code == "CONFIG_INVALID"
    submit(intent, "once", STATEMENT)
    assert messages(path) == ["once"]


@pytest.mark.parametrize("rotate", [Path.unlink, lambda path: path.write_bytes(b"")], ids=["removed", "emptied"])
def test_a_rotated_file_stands_on_its_own(path, rotate):
    with watched(path) as idle, watched(path) as busy:
        waiting = idle.prepare("before")
        rotate(path)
        submit(busy, "long " * 1000, STATEMENT)
        waiting.accept(STATEMENT)
        submit(idle, "after", STATEMENT)
    assert messages(path) == ["long " * 1000, "before", "after"]


def test_processes_and_threads_share_a_file(path):
    program = f"""{PRELUDE}
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(4) as pool:
    list(pool.map(say, [f"{{sys.argv[2]}} {{n}} " + "长" * 5000 for n in range(60)]))
"""
    writers = [subprocess.Popen([sys.executable, "-c", program, path, name]) for name in "ab"]
    assert [each.wait() for each in writers] == [0, 0]
    stories = read_trace(path)
    assert len({each.request.input for each in stories.recognitions if each.steps[-1].result}) == 120
    assert not stories.warnings


@posix
def test_a_full_disk_warns_once_and_damages_nothing(path):
    program = f"""{PRELUDE}
import os, resource
_, no_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
def leave_room(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size and os.path.getsize(sys.argv[1]) + size or no_limit, no_limit))
leave_room(50)
say("lost")
late = intent.prepare("late")
leave_room(None)
late.accept({{"kind": "statement"}})
say("first")
leave_room(300)
say("the result is lost")
leave_room(None)
say("last")
"""
    done = subprocess.run([sys.executable, "-c", program, path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("is losing records") == len(done.stderr.splitlines()) == 1
    assert messages(path) == ["late", "first", "the result is lost", "last"]
    events = [None, "accept", "prepare", "accept", "prepare", "prepare", "accept"]
    assert [each.get("event") for each in records(path)] == events
