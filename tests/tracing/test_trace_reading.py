import codecs
import json

import pytest
from helpers import error_of, request_for
from traced import VERSION_1, command, submit, watched

from intent_runtime.adapters.trace.reading import read_trace


@pytest.fixture
def lines(tmp_path):
    """An instance, then the two steps of each of two handoffs."""
    with watched(tmp_path / "clean.jsonl") as intent:
        for message in ("查询", '查询😀\n"订单"\u2028\x01'):
            submit(intent, message, request_for("查询"), output={"diagnostics": True})
    return (tmp_path / "clean.jsonl").read_bytes().splitlines(keepends=True)


@pytest.fixture
def saved(tmp_path):
    def save(*parts):
        (path := tmp_path / "trace.jsonl").write_bytes(b"".join(parts))
        return path

    return save


def edited(line, **keys):
    record = {key: part for key, part in (json.loads(line) | keys).items() if part is not None}
    return json.dumps(record).encode() + b"\n"


def test_a_version_1_trace_always_opens(tmp_path):
    stories = read_trace(VERSION_1)
    assert [[step.event for step in each.steps] for each in stories.recognitions[-3:]] == [
        ["prepare", "reject", "accept", "replay"],
        ["prepare", "supersede"],
        ["prepare", "accept"],
    ]
    assert stories.recognitions[1].steps[-1].result.effective.intents[0].inputs == {"orderId": "000123", "isVip": False}
    assert [[step.event for step in steps] for steps in stories.sessions.values()] == [["connect", "request", "leave"]]
    assert len(stories.warnings) == 1
    assert command("inspect", VERSION_1, "--output", tmp_path / "page.html").exit_code == 0
    # A later engine may word a result differently, which is a difference and no damage.
    assert "Replayed 10 recognitions" in command("replay", VERSION_1).stdout


def test_a_file_as_an_editor_saves_it_reads_like_a_clean_one(lines, saved):
    clean = [each.steps for each in read_trace(saved(*lines)).recognitions]
    resaved = saved(codecs.BOM_UTF8, b"\r\n \r\n".join(line.strip() for line in lines))
    assert [each.steps for each in read_trace(resaved).recognitions] == clean


def test_a_last_line_may_be_cut_at_any_byte(lines, saved):
    for length in range(1, len(lines[-1]) - 1):
        stories = read_trace(saved(*lines[:-1], lines[-1][:length]))
        assert [len(each.steps) for each in stories.recognitions] == [2, 1]
        assert stories.warnings == ["Line 5 was cut off while it was written, and is left out."]


@pytest.mark.parametrize("name", ["replay", "inspect"])
def test_the_commands_warn_of_a_cut_and_refuse_damage(lines, saved, name):
    cut = command(name, saved(*lines[:-1], lines[-1][:40]))
    assert (cut.exit_code, "Line 5 was cut off" in cut.stderr) == (0, True)
    damaged = command(name, saved(lines[0], lines[1][:40] + b"\n", *lines[2:]))
    assert (damaged.exit_code, damaged.stdout, "line 2 is not JSON" in damaged.stderr) == (2, "", True)
    assert command(name, "no-such-trace.jsonl").exit_code == 2


@pytest.mark.parametrize(
    ("number", "damage", "cause"),
    [
        (3, lambda line: line.replace("查询".encode(), b"\xff\xfe"), "line 3 is not JSON"),
        (5, lambda line: b"garbage", "line 5 is not JSON"),
        (5, lambda line: line.replace(b'"step"', b"step"), "line 5 is not JSON"),
        (1, lambda line: edited(line, settings={"timeoutMs": "0"}), "line 1 is damaged: settings/timeoutMs should be"),
        (2, lambda line: b"[1]\n", "line 2 is not a trace record"),
        (3, lambda line: edited(line, result={}), "line 3 is damaged: result/schemaVersion is missing"),
        (3, lambda line: edited(line, candidateBytes="?"), "line 3 is damaged: candidateBytes"),
        (3, lambda line: edited(line, candidate=None), "line 3 judges a candidate, and lacks"),
        (2, lambda line: edited(line, request=None), "line 2 begins a handoff and has no request"),
        (4, lambda line: edited(line, trace=2, type="new"), "line 4 is of trace version 2"),
        (1, lambda line: b"\n", "line 2 names an instance that no earlier line describes"),
        (2, lambda line: b"\n", "line 3 continues a handoff that no earlier line begins"),
    ],
)
def test_damage_names_its_line_and_none_of_the_text(lines, saved, number, damage, cause):
    lines[number - 1] = damage(lines[number - 1])
    message = error_of(read_trace, saved(*lines)).message
    assert cause in message
    assert "查询" not in message


def test_the_page_never_overwrites_its_trace(lines, saved):
    path = saved(*lines)
    assert command("inspect", path, "--output", path).exit_code == 2
    assert path.read_bytes() == b"".join(lines)
