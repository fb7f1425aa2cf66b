import json
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import pytest
from helpers import ORDER, STATEMENT, request_for, value
from pydantic import AfterValidator, BaseModel, Field
from traced import VERSION_1, command, records, submit, watched, write_cases, write_demo

from intent_runtime import ScriptedExecutor
from intent_runtime.adapters.trace import Trace


def at_most(maximum):
    return {"type": "object", "properties": {"discount": {"type": "number", "maximum": maximum}}}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trace.jsonl"


@pytest.fixture
def replay_under(path):
    def replay(mode="host", **instances):
        (config := path.with_name("config.json")).write_text(json.dumps({"mode": mode, "instances": instances}))
        return command("replay", path, "--config", config)

    return replay


def price(path, maximum=20, *wrong, name="main"):
    with watched(path, name, schema=at_most(maximum), default_output={"diagnostics": True}) as intent:
        candidate = request_for("优惠15", values=[value("discount", 15)])
        submit(intent, "优惠15\x1b[2J", *wrong, candidate, fields=["discount"])


def like_price(maximum=20, **settings):
    return {"schema": at_most(maximum), "defaultOutput": {"diagnostics": True}, **settings}


@pytest.mark.anyio
async def test_every_case_replays_the_same_and_has_a_page(path):
    await write_cases(Trace(path))
    replayed = command("replay", path)
    assert replayed.exit_code == 0, replayed.stdout
    assert f"({sum('candidate' in each for each in records(path))} candidates): no difference" in replayed.stdout
    assert command("inspect", path).exit_code == 0


def test_the_demo_replays(path):
    assert command("replay", write_demo(path)).stdout == "Replayed 7 recognitions (8 candidates): no difference.\n"


def test_a_real_servers_trace_replays(path):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    program = [Path(sys.executable).with_name("intent-runtime-mcp"), "--trace", path]
    with subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:

        def ask(method, **params):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode())
            server.stdin.write(b"\n")
            server.stdin.flush()
            return json.loads(server.stdout.readline())["result"].get("structuredContent")

        ask("initialize", **hello)
        task = ask("tools/call", name="intent_prepare", arguments={"input": "hi"})
        ticket = {key: task[key] for key in ("requestId", "submissionToken")}
        result = ask("tools/call", name="intent_accept", arguments={**ticket, "candidateText": json.dumps(STATEMENT)})
        assert records(path)[-1]["result"] == result
        server.communicate()
    assert {each.get("machine") for each in records(path)} == {None, "session", "handoff"}
    assert command("replay", path).stdout == "Replayed 1 recognition (1 candidate): no difference.\n"


def test_a_stricter_schema_is_a_readable_difference(path, replay_under):
    price(path)
    assert replay_under(main=like_price(15)).exit_code == 0
    replayed = replay_under(main=like_price(10))
    assert replayed.exit_code == 1
    assert replayed.stdout.startswith("#1 (line 2, main) 优惠15\\u001b[2J\n")
    assert "  /effective/intents/0/inputs/discount: 15 -> (nothing)\n" in replayed.stdout
    assert '  /fieldResults/discount/status: "present" -> "invalid"\n' in replayed.stdout
    assert "intentId:" not in replayed.stdout
    assert "  cause: the configuration differs from the recorded one\n" in replayed.stdout


def test_each_run_replays_under_its_own_configuration(path, replay_under):
    price(path, 20)
    price(path, 10)
    assert command("replay", path).exit_code == 0
    assert [line[:2] for line in replay_under(main=like_price(10)).stdout.splitlines() if "(line" in line] == ["#1"]


@pytest.mark.parametrize(
    ("settings", "difference"),
    [
        ({"schema": ORDER}, "now: it is refused with FIELD_UNKNOWN"),
        (like_price(limits={"maxInputBytes": 3}), "now: it is refused with RESOURCE_LIMIT"),
        (like_price(limits={"maxEdits": 1}), "candidate 2 of 2:\n  was: accepted\n  now: RESOURCE_LIMIT (maxEdits)"),
        (like_price(limits={"maxSubmissions": 1}), "candidate 2 is now past maxSubmissions"),
    ],
)
def test_what_today_refuses_is_a_difference(path, replay_under, settings, difference):
    price(path, 20, "{}")
    replayed = replay_under(main=settings)
    assert (replayed.exit_code, difference in replayed.stdout) == (1, True), replayed.stdout


def test_a_candidate_that_now_passes_is_a_difference(path, replay_under):
    with watched(path, schema=ORDER) as intent:
        submit(intent, "15", request_for("15", values=[value("discount", 15)]))
    stdout = replay_under(main=like_price()).stdout
    assert "was: rejected for FIELD_OWNERSHIP at /goals/0/values/0/field\n  now: accepted" in stdout


def test_a_users_value_that_looks_like_an_id_or_a_time_still_counts(path):
    schema = {"type": "object", "properties": {"id": {"type": "string"}, "durationMs": {"type": "integer"}}}
    with watched(path, schema=schema) as intent:
        values = [value("id", "i-aaaaaaaa"), value("durationMs", 1)]
        submit(intent, "set i-aaaaaaaa to 1", request_for("set", values=values), fields="all")
    *earlier, last = records(path)
    last["result"]["effective"]["intents"][0]["inputs"] = {"id": "i-bbbbbbbb", "durationMs": True}
    path.write_text("\n".join(map(json.dumps, [*earlier, last])))
    stdout = command("replay", path).stdout
    assert '/inputs/id: "i-bbbbbbbb" -> "i-aaaaaaaa"' in stdout
    assert "/inputs/durationMs: true -> 1" in stdout


def test_instances_are_matched_by_name_unless_each_side_has_one(path, replay_under):
    price(path, name="shop")
    assert replay_under(other=like_price()).exit_code == 0
    assert "has no instance shop" in replay_under(other=like_price(), more=like_price()).stdout


def test_a_parse_with_a_pydantic_schema_replays_with_no_key(path, replay_under, monkeypatch):
    class Pricing(BaseModel):
        discount: float = Field(le=20)

    executor = ScriptedExecutor(["{}", request_for("15", values=[value("discount", 15)])])
    with watched(path, schema=Pricing, executor=executor) as intent:
        intent.parse_sync("15", fields="all", output={"diagnostics": True})
    monkeypatch.delenv("INTENT_API_KEY", raising=False)
    served = like_price(executor={"provider": "openai", "model": "any"})
    assert command("replay", path).exit_code == replay_under("executor", main=served).exit_code == 0
    assert "now past corrections" in replay_under("executor", main=served | {"corrections": 0}).stdout


def test_a_bad_configuration_is_not_taken_for_a_difference(path, replay_under):
    price(path)
    replayed = replay_under(main={"shema": {}})
    assert (replayed.exit_code, "shema" in replayed.stderr) == (2, True)


def test_a_version_1_trace_differs_only_where_a_rule_has_changed():
    reports = command("replay", VERSION_1).stdout.split("\n\n")[:-1]
    assert reports[0].startswith("#2 ")
    assert all("cause: a rule of the engine has changed" in each for each in reports)
    assert not [each for each in reports if "/agenda" in each or "/drafts" in each or each.startswith("#8 ")]


def test_a_candidate_that_an_earlier_release_took_names_the_new_rule(path, replay_under):
    with watched(path) as intent:
        submit(intent, "Ship it, and do call me", request_for("Ship it"))
    path.write_text(path.read_text().replace("do call", "don't call"))
    for replayed in (command("replay", path), replay_under(main={})):
        assert replayed.exit_code == 1
        assert "was: accepted\n  now: rejected for PROHIBITION_UNREAD" in replayed.stdout
        assert "  cause: a rule of the engine has changed since this was recorded\n" in replayed.stdout


def test_a_change_of_wording_alone_is_called_that(path):
    price(path, 10, "{}")
    *earlier, last = records(path)
    last["result"]["fieldResults"][0]["explanation"] = "Too much."
    path.write_text("\n".join(map(json.dumps, [*earlier, last])))
    assert "has changed since this was recorded (only in its wording)\n" in command("replay", path).stdout


def test_a_difference_that_a_validator_may_explain_says_so(path):
    class Pricing(BaseModel):
        discount: Annotated[float, AfterValidator(refuse)]

    with watched(path, schema=Pricing) as intent:
        submit(intent, "15", request_for("15", values=[value("discount", 15)]), fields="all")
    assert "cause: a class's validators did not run" in command("replay", path).stdout


def refuse(_):
    raise ValueError("Not today")
