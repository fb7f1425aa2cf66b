import json
import subprocess
import sys

import pytest
from commanding import Terminal, lines_of, run, saved
from helpers import DISCOUNT, ORDER, request_for, value
from hypothesis import given
from hypothesis import strategies as st
from provider import FakeProvider, Raw

from intent_runtime.transports.cli.terminal import printable

MESSAGE = "查询订单000123，不取消订单"
LOOK_UP = request_for(
    "查询订单", constraints=[{"kind": "prohibition", "quote": "不取消订单"}], values=[value("orderId", "000123")]
)
HOSTILE = "[bold red]a[/] [/x] :smile: \x1b[2J \x1b]0;t\x07 \x9b2J \u202eb \u2028 \x7f"
UNSAFE = "\x1b\x07\x9b\u202e\u2028\x7f"


@pytest.fixture
def schema(tmp_path):
    return saved(tmp_path / "schema.json", ORDER)


def test_piped_output_is_one_line_of_json_and_options_reach_the_model(schema, tmp_path):
    context = saved(tmp_path / "context.txt", {"店铺": "http://a//b"})
    options = ["--schema", schema, "--context", context, "--language", "zh-cn"]
    with FakeProvider([LOOK_UP]) as provider:
        done = run("parse", MESSAGE, *options, "--reference-time", "2026-03-01T10:00:00+08:00", provider=provider)
    (result,) = lines_of(done.stdout)
    assert (done.exit_code, done.stderr) == (0, "")
    assert result["effective"]["intents"][0]["inputs"] == {"orderId": "000123"}
    task = provider.requests[0].task_input
    assert (task["language"], task["referenceTime"]) == ("zh-CN", "2026-03-01T10:00:00+08:00")
    assert (task["fields"], task["context"]) == (["orderId"], {"店铺": "http://a//b"})


@pytest.mark.parametrize(("fields", "selected"), [("discount，isVip, ", ["discount", "isVip"]), ("", None)])
def test_fields_select(fields, selected, tmp_path):
    with FakeProvider() as provider:
        run("parse", "hi", "--schema", saved(tmp_path / "s", DISCOUNT), "--fields", fields, provider=provider)
    assert provider.requests[0].task_input.get("fields") == selected


def test_the_message_may_come_on_standard_input():
    with FakeProvider() as provider:
        done = run("parse", input="\ufeff第一行\r\n第二行\r\n".encode(), provider=provider)
    assert json.loads(done.stdout)["input"] == "第一行\n第二行"


@pytest.mark.parametrize(
    ("piped", "cause"),
    [("订单".encode("gbk"), "not UTF-8"), (b"\n", "blank"), (b"a" * 65536 + b"\nb", "maxInputBytes")],
    ids=["gbk", "blank", "too long"],
)
def test_bad_standard_input_is_refused_before_the_model(piped, cause):
    with FakeProvider() as provider:
        done = run("parse", input=piped, provider=provider)
    assert (done.exit_code, provider.requests) == (1, [])
    assert cause in done.stderr


@pytest.mark.parametrize("whole", [True, False])
def test_a_baseline_is_a_result_or_its_state(whole, schema, tmp_path):
    def amend(request):
        goal_id = request.task_input["state"]["goals"][0]["id"]
        return {"kind": "amendment", "goals": [{"id": goal_id, "values": [value("orderId", "000456")]}]}

    with FakeProvider([LOOK_UP, amend]) as provider:
        first = json.loads(run("parse", MESSAGE, "--schema", schema, provider=provider).stdout)
        baseline = saved(tmp_path / "first.json", first if whole else first["effective"])
        second = run("parse", "改查000456", "--schema", schema, "--baseline", baseline, provider=provider)
    (goal,) = json.loads(second.stdout)["effective"]["intents"]
    assert (goal["inputs"], goal["constraints"][0]["text"]) == ({"orderId": "000456"}, "不取消订单")
    assert ("context" in provider.requests[1].task_input) == whole


def test_a_baseline_hands_on_its_unread_messages(tmp_path):
    with FakeProvider([request_for("Go"), {"kind": "statement"}]) as provider:
        first = json.loads(run("parse", "Go", provider=provider).stdout) | {"unread": [{"id": "m-1", "text": "Wait"}]}
        second = run("parse", "Hi", "--baseline", saved(tmp_path / "first.json", first), provider=provider)
    assert [(each["state"], each["waitsFor"]) for each in json.loads(second.stdout)["agenda"]] == [("waiting", ["m-1"])]


@pytest.mark.parametrize(
    ("option", "content", "cause"),
    [
        ("--schema", None, "No such file"),
        ("--schema", b'{"a": 1,\n"a": 2}', "line 2"),
        ("--context", b"[]", "one JSON object"),
        ("--context", "{}".encode("utf-16"), "Save it as UTF-8"),
        ("--baseline", b'{"error": {}}', "failed parse"),
        ("--baseline", b'{"intents": []}', "schemaVersion is missing"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(option, content, cause, tmp_path):
    path = tmp_path / "given.json"
    if content:
        path.write_bytes(content)
    with FakeProvider() as provider:
        done = run("parse", "hi", option, path, provider=provider)
    assert (done.exit_code, done.stderr.count("\n"), provider.requests) == (1, 1, [])
    assert str(path) in done.stderr
    assert cause in done.stderr


@pytest.mark.parametrize("command", [["parse", "hi"], ["chat"]])
def test_with_no_model_it_says_what_to_set(command):
    done = run(*command)
    assert done.exit_code == 1
    assert "INTENT_API_KEY" in done.stderr
    assert "INTENT_PROVIDER=ollama" in done.stderr


def test_a_configuration_gives_the_instance_and_its_model(tmp_path):
    with FakeProvider([LOOK_UP]) as provider:
        executor = {"provider": "compatible", "model": "m", "baseURL": provider.url}
        instances = {"a": {"executor": executor}, "b": {"executor": executor, "schema": ORDER, "language": "zh"}}
        config = saved(tmp_path / "config.json", {"instances": instances})
        unchosen = run("parse", MESSAGE, "--config", config)
        chosen = run("parse", MESSAGE, "--config", config, "--instance", "b")
    assert (unchosen.exit_code, chosen.exit_code) == (2, 0)
    assert "a, b" in unchosen.stderr
    assert provider.requests[0].task_input["language"] == "zh"


def test_a_host_mode_configuration_uses_the_environments_model(tmp_path):
    config = saved(tmp_path / "config.json", {"mode": "host", "instances": {"a": {"schema": ORDER}}})
    with FakeProvider([LOOK_UP]) as provider:
        assert "000123" in run("parse", MESSAGE, "--config", config, provider=provider).stdout


def test_a_failure_is_json_for_the_program_and_a_line_for_the_person():
    with FakeProvider([Raw(429)]) as provider:
        done = run("parse", "hi", provider=provider)
    assert (done.exit_code, json.loads(done.stdout)["error"]["code"]) == (1, "MODEL_RATE_LIMITED")
    assert done.stderr.startswith("Error: MODEL_RATE_LIMITED")


def test_a_trace_can_be_replayed(schema, tmp_path):
    with FakeProvider(["no JSON", LOOK_UP]) as provider:
        run("parse", MESSAGE, "--schema", schema, "--trace", tmp_path / "t.jsonl", provider=provider)
    assert "no JSON" in (tmp_path / "t.jsonl").read_text(encoding="utf-8")
    assert run("replay", tmp_path / "t.jsonl").exit_code == 0


def test_piped_json_holds_no_control_code_and_loses_nothing():
    with FakeProvider([request_for(HOSTILE)]) as provider:
        done = run("parse", HOSTILE, provider=provider)
    assert not set(UNSAFE) & set(done.stdout)
    assert json.loads(done.stdout)["effective"]["intents"][0]["goal"] == HOSTILE


@pytest.mark.parametrize("arguments", [["a", HOSTILE], [f"--{HOSTILE}"], ["a", "--config", HOSTILE]])
def test_an_error_that_repeats_an_argument_holds_no_control_code(arguments):
    done = run("parse", *arguments)
    assert "Error" in done.stderr
    assert not set(UNSAFE) & set(done.stderr)


def test_on_a_terminal_every_text_stays_text(tmp_path):
    schema = saved(tmp_path / "s.json", {"type": "object", "properties": {HOSTILE: {"type": "string"}}})
    candidate = request_for(
        HOSTILE, constraints=[{"kind": "prohibition", "quote": HOSTILE}], values=[value(HOSTILE, HOSTILE)]
    )
    candidate["issues"] = [
        {"code": "AMBIGUOUS_REFERENCE", "message": HOSTILE, "question": HOSTILE, "options": [HOSTILE]}
    ]
    with (
        FakeProvider([candidate]) as provider,
        Terminal("parse", HOSTILE, "--schema", schema, provider=provider, home=tmp_path) as terminal,
    ):
        shown = terminal.read()
    assert not set(UNSAFE) & set(shown)
    assert f"prohibition  {printable(HOSTILE)}" in shown
    assert "[bold red]a[/] [/x] :smile:" in shown
    assert all(title in shown for title in ("Asking the model", "Goals", "Changes", "Open questions"))


@given(st.text(st.characters(codec="utf-8") | st.sampled_from(UNSAFE + "\U000e0041\\")))
def test_printable_json_keeps_its_meaning(text):
    shown = printable(json.dumps(text, ensure_ascii=False))
    assert json.loads(shown) == text
    assert not set(UNSAFE) & set(shown)


def test_help_loads_no_command():
    code = (
        "import sys; from intent_runtime.transports.cli.commands import cli; cli(['--help'], standalone_mode=False); "
        "print({'rich', 'mcp', 'openai'} & set(sys.modules))"
    )
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert shown.endswith("set()\n")
