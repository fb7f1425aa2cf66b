"""A hundred turns through real server processes, which are killed along the way."""

from helpers import STATEMENT, goal
from mcp_peers import Process, submission

RULES = [
    "Never force push",
    "不要动数据库",
    "Don't log tokens",
    "别改 src/legacy/",
    "No new dependencies",
    "禁止删除备份",
    "Do not email the customer",
    "请勿重启服务器",
    "Avoid global state",
    "先别部署",
]


def turn(number):
    """Every tenth message opens a goal with a prohibition of its own. The others are small talk."""
    if number % 10:
        return "Thanks.", STATEMENT
    text, rule = f"Build part {number}", RULES[number // 10]
    constraint = {"kind": "prohibition", "quote": rule, "phase": rule == RULES[-1]}
    return f"{text}. {rule}.", {"kind": "request", "goals": [goal(text, constraints=[constraint])]}


def test_ten_prohibitions_stand_after_100_turns_with_finished_goals_and_restarts(tmp_path):
    arguments, ready, task = ("--store", f"sqlite:{tmp_path / 'store.db'}"), [], None
    # Each process is killed between a prepare and its accept.
    for first in range(0, 101, 26):
        with Process(*arguments) as server:
            for number in range(first, min(first + 26, 101)):
                if task:
                    result = server.call("intent_accept", submission(task, turn(number - 1)[1]))
                    ready, task = [each["intentId"] for each in result["agenda"] if each["state"] == "ready"], None
                if number < 100:
                    done = ready if number % 10 == 5 else []
                    task = server.call(
                        "intent_prepare", {"conversation": "work", "input": turn(number)[0], "done": done}
                    )
            state = server.call("intent_state", {"conversation": "work", "format": "json"})
    assert (state["revision"], state["effective"]["intents"]) == (100, [])
    assert [(each["kind"], each["text"]) for each in state["effective"]["constraints"]] == [
        ("prohibition", each) for each in RULES
    ]
