import json
import re

import pytest
from helpers import STATEMENT, error_of, request_for, value
from pydantic import BaseModel, SecretStr
from traced import command, records, submit, watched, write_cases

from intent_runtime import Conversation, Intent, IntentError, ModelReply, ScriptedExecutor
from intent_runtime.adapters.trace import Trace
from intent_runtime.adapters.trace.reading import read_trace
from intent_runtime.transports.page.views import trace_views

# "code" is also a key of the contract.
LOGIN = {
    "type": "object",
    "properties": {
        "user": {"type": "string"},
        "code": {"type": "string", "minLength": 7, "x-secret": True},
        "pin": {"type": "integer", "x-secret": True},
        "card": {"type": "object", "properties": {"number": {"type": "string", "format": "password"}}},
    },
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trace.jsonl"


def written(path):
    """The trace and its page, less the times and random ids, in which any short text may occur by chance."""
    assert command("inspect", path).exit_code == command("replay", path).exit_code == 0
    text = path.read_text(encoding="utf-8") + repr(trace_views(read_trace(path)))
    return re.sub(r"\b[a-z]-[0-9a-z]{8,12}\b|\d{4}-\d\d-\d\dT[\d:.+]+", "", text).lower()


def leaks(path, *secrets):
    text = written(path)
    return [each for each in secrets if each.lower() in text]


def change(chat, message, *values):
    entry = {"id": chat.effective.intents[0].id, "values": list(values)}
    return chat.prepare(message).accept({"kind": "amendment", "goals": [entry]})


def test_a_secret_is_in_no_turn_of_a_conversation(path):
    with watched(path, schema=LOGIN) as intent:
        chat = Conversation(intent)
        message = "Log in as alice with Hunter2!x"
        first = request_for(message, goal="Log in", values=[value("user", "alice"), value("code", "Hunter2!x")])
        chat.prepare(message).accept(f"<think>It is H u n t e r two.</think>{json.dumps(first)}")
        chat.reply("Is HUNTER2!X right?")
        assert change(chat, "Use short1", value("code", "short1")).agenda[0].state == "asking"
        change(chat, "Then ｓｗｏｒｄｆｉｓｈ", value("code", "swordfish"))
        change(chat, "密码是四七二九", value("pin", 4729, "四七二九"))
        change(chat, "Card 4111 2222 3333", value("card", {"number": "411122223333"}, "4111 2222 3333"))
        change(chat, "Forget that code", {"field": "code", "state": "removed", "quote": "Forget"})
        chat.complete(chat.effective.intents[0].id)
        chat.prepare("Thanks").accept(STATEMENT)
        chat.prepare("Bye").accept(STATEMENT)
    assert not leaks(path, "hunter", "H u n", "short1", "swordfish", "ｓｗｏｒｄ", "四七二九", "4729", "4111", "2222")
    recognition = read_trace(path).recognitions[0]
    assert recognition.request.input == "Log in as alice with [secret]"
    assert recognition.accepting.result.effective.intents[0].inputs == {"user": "alice", "code": "[secret]"}


def test_wording_that_spells_a_secret_stays_masked_after_the_value_has_gone(path):
    with watched(path, schema=LOGIN) as intent:
        rule = {"kind": "prohibition", "quote": "never show 4111-2222-3333"}
        card = value("card", {"number": "411122223333"}, "4111-2222-3333")
        chat = Conversation(intent)
        [goal] = (
            chat.prepare("Pay, never show 4111-2222-3333")
            .accept(request_for("Pay", values=[card], constraints=[rule]))
            .walk()
        )
        chat.complete(goal.id)
        for _ in range(2):
            chat.prepare("Thanks").accept(STATEMENT)
    assert not leaks(path, "4111")


@pytest.mark.parametrize(
    ("secret", "wording", "kept"),
    [
        ("Tr0ub4dor-xyzzy", "Log in with Tr0ub4dor", "Log in with [secret]"),
        ("correct horse battery staple", "Log in (Horse-Battery staple)", "Log in ([secret])"),
        ("4111 2222 3333", "Log in, ending in 3333", "Log in, ending in [secret]"),
        ("天王盖地虎宝塔镇河妖", "用宝塔镇河妖登录", "用[secret]登录"),
        ("my-secret-correct", "Log in directly with my-secret", "Log in directly with [secret]"),
    ],
)
def test_a_telling_part_of_a_secret_is_masked(path, secret, wording, kept):
    with watched(path, schema=LOGIN) as intent:
        candidate = request_for(wording, values=[value("code", secret)])
        assert submit(intent, f"{wording}: {secret}", candidate, fields="all")
    assert not leaks(path, secret, wording)
    assert read_trace(path).recognitions[0].accepting.result.effective.intents[0].goal == kept


@pytest.mark.parametrize("as_action", [False, True])
def test_the_values_that_a_schema_gives_for_a_secret_are_left_out(path, as_action):
    fields = {
        "default": {"type": "string", "x-secret": True, "default": "hunter2"},
        "key": {"$ref": "#/$defs/key", "x-secret": True},
        "door": {"type": "string", "format": "password", "enum": ["hunter2", "sesame"]},
        "size": {"enum": ["small", "large"]},
    }
    key = {"type": "string", "examples": ["hunter2"]}
    schema = {"type": "object", "properties": fields, "$defs": {"key": key}, "default": {"key": "hunter2"}}
    with watched(path, **({"actions": {"login": schema}} if as_action else {"schema": schema})) as intent:
        assert submit(intent, "Hi", STATEMENT)
    assert leaks(path, "hunter2", "sesame", "small", '"default"') == ["small", '"default"']
    assert "hunter2" in json.dumps(intent.recognizer.compiled.settings())


def test_a_secret_that_only_a_rejected_candidate_named_is_masked(path):
    with watched(path, schema=LOGIN) as intent:
        wrong = request_for("Sign in", values=[value("code", "hunter2")])
        assert submit(intent, "Log in with hunter2", wrong, request_for("Log in"))
    assert not leaks(path, "hunter2")


def test_text_that_no_accepted_candidate_explains_is_withheld(path):
    answers = ['{"code": "hunter2" ', {"kind": "request", "goals": [{"id": "hunter2", "hunter2": 1}]}]
    executor = ScriptedExecutor([*answers, ModelReply(status="incomplete"), STATEMENT])
    with watched(path, schema=LOGIN, executor=executor) as intent:
        intent.prepare("It is hunter2", context={"note": "hunter2"})
        submit(intent, "Log in, don't tell hunter2", request_for("Log in", values=[value("user", "hunter2")]))
        chat = Conversation(intent)
        for message in ("It is hunter2", "I said hunter2"):
            with pytest.raises(IntentError):
                chat.send_sync(message)
        assert chat.send_sync("Hello", dismiss=[chat.unread[0].id]).unread
    assert not leaks(path, "hunter2")
    rejected = read_trace(path).recognitions[1].attempts[0].step
    assert json.loads(rejected.candidate)["goals"][0]["values"][0] == value("user", "[withheld]")
    assert rejected.error.details.violations[0].rule == "PROHIBITION_UNREAD"


def test_a_class_marks_a_secret_of_one_action_and_of_a_fact(path):
    class Login(BaseModel):
        key: SecretStr

    key = 'sk-"' + "abcdefghij" * 30
    with watched(path, actions={"login": Login}) as intent:
        submit(intent, f"Log in: {key}", request_for("Log in", action="login", values=[value("key", key + "z", key)]))
        submit(intent, "Use it", STATEMENT | {"facts": [value("key", "hunter2")]}, context={"saved": "hunter2"})
        submit(intent, "Hi", STATEMENT, context={"account": {"key": "swordfish"}})
    assert not leaks(path, "abcdefghij", "hunter2", "swordfish")


def test_a_hook_sees_each_text_also_behind_escapes_and_in_numbers(path):
    def redact(text):
        return re.sub(r"\w+@\w+\.com|\d{11}|张三", "***", text)

    schema = {"type": "object", "properties": {"to": {"type": "string"}, "phone": {"type": "integer"}}}
    candidate = request_for("写给张三", values=[value("to", "bob@mail.com"), value("phone", 13800138000)])
    with Trace(path, redact=redact) as trace:
        trace.watch(intent := Intent(schema=schema))
        texts = (json.dumps(candidate)[:-1], json.dumps(candidate))
        submit(intent, "写给张三 bob@mail.com 13800138000", *texts, fields="all", context={"eve@mail.com": 1})
        submit(intent, "Hello", '{ "kind":"statement" }')
    assert not leaks(path, "张三", "5f20", "mail.com", "13800138000")
    assert read_trace(path).recognitions[0].request.input == "写给*** *** ***"
    assert (records(path)[-1]["candidate"], "redacted" in records(path)[-1]) == ('{ "kind":"statement" }', False)
    assert command("replay", path).stdout.endswith("1 of them could not be compared, because the trace is redacted.\n")


@pytest.mark.parametrize(
    "hook", [lambda text: {}[text], lambda text: None, lambda text: ""], ids=["raises", "None", "blank"]
)
def test_a_failing_hook_lets_nothing_through_and_costs_no_recognition(path, hook, caplog):
    with Trace(path, redact=hook) as trace:
        trace.watch(intent := Intent())
        assert submit(intent, "Call Zelda", request_for("Call Zelda")).ready()
    assert not leaks(path, "Zelda")
    assert len(caplog.records) <= 1
    assert "Zelda" not in caplog.text


def test_a_hook_that_is_no_function_is_refused(path):
    assert error_of(Trace, path, redact=["password"]).code == "CONFIG_INVALID"


@pytest.mark.anyio
async def test_the_cases_open_with_all_their_text_taken_out(path):
    await write_cases(Trace(path, redact=lambda text: "x"), every=4)
    steps = json.dumps([each for each in records(path) if each["type"] == "step"], ensure_ascii=False)
    assert not re.search(r"[\u4e00-\u9fff]|[a-z] [a-z]", steps)
    assert command("inspect", path).exit_code == command("replay", path).exit_code == 0
