import json
import os
import subprocess
from pathlib import Path

import pytest
from commanding import COMMAND, Terminal, lines_of, run, saved
from helpers import ORDER, STATEMENT, request_for, value
from provider import FakeProvider, Raw

from intent_runtime.engine.contract.plain import json_text

SHIPPED = Path(__file__).parents[2] / "examples" / "eval"
SET = {
    "schema": ORDER,
    "conversations": [
        {
            "id": "secret-name",
            "prohibitions": {"secret-label": ["cancel", "secret-word"]},
            "turns": [
                {"user": "Find 12. Never cancel", "values": {"orderId": "12"}, "standing": ["secret-label"]},
                {"assistant": "Did you mean 13?"},
                {"user": "Yes", "values": {"orderId": {"anyOf": ["13", "99999"]}}},
            ],
        },
        {"id": "中文", "language": "zh", "turns": [{"user": "你好\x1b[2J[/x]", "values": {}}]},
    ],
}


def answer(task):
    """Right in the end, but its first try at the first message is rejected."""
    if task["message"].startswith("Find"):
        quote = "Never cancel" if "correction" in task else "invented"
        return request_for(
            "Find", values=[value("orderId", "12")], constraints=[{"kind": "prohibition", "quote": quote}]
        )
    if task["message"] == "Yes":
        entry = {"id": task["state"]["goals"][0]["id"], "quote": "Yes", "values": [value("orderId", "13")]}
        return {"kind": "answer", "goals": [entry]}
    return STATEMENT


def silence(request):
    """Records nothing, and gets past the check of forbidding clauses by calling them no rule."""
    return STATEMENT | {"notRules": [request.task_input["message"]]}


class Batch:
    def __init__(self, folder):
        self.set = saved(folder / "set.json", SET)
        self.tasks, self.answers = folder / "tasks.jsonl", folder / "answers.jsonl"
        self.arguments = ["eval", self.set, "--tasks", self.tasks, "--answers", self.answers]
        self.rounds = []

    def finish(self):
        while (done := run(*self.arguments)).exit_code == 3:
            assert "measures" not in done.stdout
            self.rounds.append(lines_of(self.tasks.read_text(encoding="utf-8")))
            for task in self.rounds[-1]:
                self.add({"id": task["id"], "answer": answer(task["input"])})
        return json.loads(done.stdout)

    def add(self, line):
        with self.answers.open("a", encoding="utf-8") as file:
            print(json.dumps(line), file=file)


@pytest.fixture
def batch(tmp_path):
    return Batch(tmp_path)


def test_rounds_have_one_task_a_conversation_and_no_label(batch):
    score = batch.finish()
    assert [len(tasks) for tasks in batch.rounds] == [2, 1, 1]
    assert "correction" in batch.rounds[1][0]["input"]
    assert not any(word in json.dumps(batch.rounds) for word in ("secret-", "99999"))
    assert (score["measures"]["turns"]["right"], score["measures"]["firstTry"]["right"]) == (3, 2)
    assert "latencyMs" not in score
    assert batch.tasks.read_text() == ""


def test_what_tasks_share_is_written_once(batch, tmp_path):
    run(*batch.arguments)
    whole = lines_of(batch.tasks.read_text(encoding="utf-8"))
    assert run(*batch.arguments, "--shared", tmp_path / "shared.jsonl").exit_code == 3
    parts = {each["shared"]: each["is"] for each in lines_of((tmp_path / "shared.jsonl").read_text(encoding="utf-8"))}
    lines = batch.tasks.read_text(encoding="utf-8").splitlines()
    assert len(parts) == 3
    assert [json.loads(line, object_hook=lambda each: parts.get(each.get("shared"), each)) for line in lines] == whole
    assert "would be lost" in run(*batch.arguments, "--shared", batch.set).stderr


def test_a_live_model_gets_the_same_score(batch):
    recorded = batch.finish()
    with FakeProvider([lambda request: json_text(answer(request.task_input))]) as provider:
        live = json.loads(run("eval", batch.set, provider=provider).stdout)
    assert (live["measures"], live["taskBytes"]) == (recorded["measures"], recorded["taskBytes"])
    assert live["latencyMs"]["p95"] > 0


def test_the_same_answers_give_the_same_score_in_another_process_and_however_they_are_saved(batch):
    score = batch.finish()
    lines = batch.answers.read_text().splitlines()
    text = "\ufeff// it's round 1\n" + "\n\n".join([*reversed(lines), lines[0]])
    batch.answers.write_text(text, encoding="utf-8", newline="\r\n")
    again = subprocess.run([COMMAND, *batch.arguments], capture_output=True, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert json.loads(again.stdout) == score


def test_an_answer_to_another_task_is_refused(batch):
    batch.finish()
    saved(batch.set, SET | {"language": "de"})
    done = run(*batch.arguments)
    assert done.exit_code == 1
    assert "answers.jsonl, line 1: It answers a task that this run does not set (3 of 4" in done.stderr


@pytest.mark.parametrize(
    ("change", "cause"), [({"answer": "{}"}, "Its task has another answer"), ({"text": "{}"}, "answer is missing")]
)
def test_a_bad_answer_names_its_line(change, cause, batch):
    batch.finish()
    batch.add({"id": batch.rounds[0][0]["id"], **change})
    assert f"line 5: {cause}" in run(*batch.arguments).stderr


def test_a_refusal_fails_its_turn(batch):
    run(*batch.arguments)
    batch.add({"id": lines_of(batch.tasks.read_text(encoding="utf-8"))[1]["id"], "answer": "", "status": "refusal"})
    assert batch.finish()["failures"] == {"MODEL_REFUSED": 1}


def test_tasks_never_overwrite_another_file(batch):
    batch.finish()
    for path in (batch.answers, batch.set):
        before = path.read_bytes()
        assert run("eval", batch.set, "--tasks", path).exit_code == 1
        assert path.read_bytes() == before


def test_a_batch_is_traced_once_it_is_finished(batch, tmp_path):
    batch.arguments += ["--trace", tmp_path / "trace.jsonl"]
    batch.finish()
    assert (tmp_path / "trace.jsonl").read_text(encoding="utf-8").count('"event":"accept"') == 3


def test_a_wrong_key_stops_the_run(batch):
    with FakeProvider([Raw(401)]) as provider:
        done = run("eval", batch.set, "--concurrency", 1, provider=provider)
    assert (done.exit_code, done.stdout, len(provider.requests)) == (1, "", 1)
    assert "MODEL_AUTH_FAILED" in done.stderr


def test_a_person_sees_progress_misses_and_a_table(batch, tmp_path):
    with (
        FakeProvider(
            [lambda request: silence(request) if "language" not in request.task_input else "\x1b[2J"]
        ) as provider,
        Terminal("eval", batch.set, "--misses", provider=provider, home=tmp_path) as terminal,
    ):
        shown = terminal.read()
    assert "\x1b" not in shown
    assert all(part in shown for part in ("0/3", "Fields right", "你好\\u001b[2J[/x]", "MODEL_OUTPUT_INVALID: 1"))
    assert 'field orderId: expected "13" or "99999", held nothing' in shown
    assert shown.count("prohibition secret-label") == 1


@pytest.mark.parametrize("half", ["tune", "held-out"])
def test_the_shipped_set_gives_silence_no_credit(half):
    with FakeProvider([silence]) as provider:
        score = json.loads(run("eval", SHIPPED / f"{half}.json", provider=provider).stdout)
    assert (score["conversations"], score["turns"], score["failures"]) == (12, 39, {})
    for name in ("fields", "prohibitions.found", "prohibitions.kept", "conditions.found", "conversations"):
        assert score["measures"][name]["right"] == 0
    assert "prohibitions.lifted" not in score["measures"]
