"""A conversation across turns, and across the processes that served it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import DISCOUNT, STATEMENT, request_for, value
from traced import command, records, submit, watched

from intent_runtime import Conversation
from intent_runtime.adapters.trace.reading import read_trace
from intent_runtime.transports.page.views import trace_views

PRICING = request_for(
    "Price it", values=[value("discount", 8)], constraints=[{"kind": "prohibition", "quote": "never email me"}]
)


def lives(*paths):
    """Those of the first group, each as its events."""
    found = trace_views(read_trace(*paths)).group_details[0]["lives"]
    return {
        life["name"] or life["text"]: [
            (event["number"], event["mark"], *(words for _, words in event.get("words", ())))
            for event in life["events"]
        ]
        for life in found
    }


def call(folder, trace, tool, **arguments):
    """One tool call, in a server process of its own."""
    (config := folder / "config.json").write_text(
        json.dumps({"mode": "host", "instances": {"main": {"schema": DISCOUNT}}})
    )
    options = ["--config", config, "--store", f"sqlite:{folder / 'store.db'}", "--trace", trace]
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    program = [Path(sys.executable).with_name("intent-runtime-mcp"), *options]
    with subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        for method, params in (("initialize", hello), ("tools/call", {"name": tool, "arguments": arguments})):
            server.stdin.write(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n"
            )
            server.stdin.flush()
            answer = json.loads(server.stdout.readline())["result"]
        server.communicate()
    return answer["structuredContent"]


def test_turns_that_four_processes_served_are_one_story(tmp_path):
    preparing, accepting, shared = (tmp_path / f"{name}.jsonl" for name in ("preparing", "accepting", "shared"))

    def turn(message, candidate, **options):
        task = call(tmp_path, preparing, "intent_prepare", input=message, fields="all", **options)
        ticket = {key: task[key] for key in ("requestId", "submissionToken")}
        return task["requestId"], call(
            tmp_path, accepting, "intent_accept", **ticket, candidateText=json.dumps(candidate)
        )

    previous, result = turn("Price it at 8, never email me", PRICING)
    [goal] = result["effective"]["intents"]
    lifting = {"op": "withdraw", "id": goal["constraints"][0]["id"], "quote": "You may email me"}
    second = {"kind": "mixed", "goals": [{"id": goal["id"], "values": [value("discount", 9)]}], "decisions": [lifting]}
    turn("Make it 9. You may email me", second, previous=previous)
    shared.write_bytes(accepting.read_bytes() + preparing.read_bytes())

    for paths in ([preparing, accepting], [shared], [accepting], [accepting, shared, preparing]):
        assert lives(*paths) == {
            "discount": [(1, "added", "8"), (2, "changed", "9")],
            "never email me": [(1, "added", "never email me"), (2, "withdrawn", "You may email me")],
        }
        steps = ["accept"] if paths == [accepting] else ["prepare", "accept"]
        assert [[step.event for step in each.steps] for each in read_trace(*paths).recognitions] == [steps, steps]
        assert command("replay", *paths).stdout == "Replayed 2 recognitions (2 candidates): no difference.\n"
    assert command("inspect", preparing, accepting, "--output", accepting).exit_code == 2


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trace.jsonl"


def test_a_rule_outlives_its_goal_until_the_caller_dismisses_it(path):
    with watched(path, schema=DISCOUNT) as intent:
        chat = Conversation(intent)
        [goal] = chat.prepare("Price it at 8, never email me").accept(PRICING).walk()
        chat.prepare("Hello").accept(STATEMENT)
        chat.complete(goal.id)
        chat.prepare("Thanks").accept(STATEMENT)
        chat.dismiss(goal.constraints[0].id)
        chat.prepare("Bye").accept(STATEMENT)
    assert lives(path) == {
        "discount": [(1, "added", "8"), (3, "done")],
        "never email me": [(1, "added", "never email me"), (3, "changed"), (4, "dismissed")],
    }


def test_turns_are_linked_by_their_baselines_and_a_withdrawn_goal_takes_its_rule_along(path):
    with watched(path, schema=DISCOUNT) as intent:
        first = submit(intent, "Price it at 8, never email me", PRICING, fields="all")
        submit(intent, "Someone else", STATEMENT)
        withdrawal = {"op": "withdraw", "id": first.effective.intents[0].id, "quote": "Drop it"}
        submit(intent, "Drop it", {"kind": "withdrawal", "decisions": [withdrawal]}, baseline=first.effective)
    assert lives(path)["never email me"] == [(1, "added", "never email me"), (3, "withdrawn", "Drop it")]


def test_a_turn_that_the_trace_lacks_is_not_passed_off_as_the_next_ones_doing(path):
    with watched(path, schema=DISCOUNT) as intent:
        chat = Conversation(intent)
        [goal] = chat.prepare("Price it at 8, never email me").accept(PRICING).walk()
        missing = chat.prepare("Make it 9. You may email me")
        lifting = {"op": "withdraw", "id": goal.constraints[0].id, "quote": "You may email me"}
        missing.accept(
            {"kind": "mixed", "goals": [{"id": goal.id, "values": [value("discount", 9)]}], "decisions": [lifting]}
        )
        chat.prepare("Thanks").accept(STATEMENT)
    path.write_text("\n".join(json.dumps(each) for each in records(path) if each.get("id") != missing.id[:14]))
    assert [events[-1] for events in lives(path).values()] == [(2, "inherited"), (2, "gone")]


def test_a_turn_replays_with_the_unread_messages_that_it_was_accepted_with(path):
    with watched(path, schema=DISCOUNT) as intent:
        chat = Conversation(intent)
        chat.prepare("Wait, don't").cancel("refusal")
        later = chat.prepare("Price it at 8, never email me")
        chat.dismiss(later.request.unread[0].id)
        assert later.accept(PRICING).ready()
    assert command("replay", path).exit_code == 0
