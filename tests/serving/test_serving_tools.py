"""The tools themselves, through `connect()`: their definitions, their arguments and their answers."""

import json
import threading

import anyio
import jsonschema_rs
import pytest
from helpers import DISCOUNT, ORDER, STATEMENT, Clock, error_of
from mcp_peers import CANDIDATE, MESSAGE, Tools, code_of

from intent_runtime import Intent, IntentError, ScriptedExecutor
from intent_runtime.engine.contract.plain import json_size
from intent_runtime.engine.lifecycle.memory_store import MemoryStore
from intent_runtime.transports import Caller, IntentTools

pytestmark = pytest.mark.anyio


def connected(instances=None, **options):
    tools = IntentTools(instances or {"orders": Intent(schema=ORDER)}, **options)
    return Tools(tools.connect(), options.get("tool_prefix", ""))


def parser(*replies):
    return {"orders": Intent(schema=ORDER, executor=ScriptedExecutor(replies))}


@pytest.mark.parametrize("mode", ["host", "executor"])
@pytest.mark.parametrize("count", [1, 36, 300])
def test_schemas_suit_the_strictest_clients(mode, count):
    instances = dict.fromkeys((f"{index:064}" for index in range(count)), parser()["orders"])
    error = {"error": error_of(Intent().prepare, " ").to_dict()}
    for tool in IntentTools(instances, mode=mode, store=MemoryStore()).definitions:
        assert len(tool.description.encode()) <= 2000
        text = json.dumps(tool.input_schema)
        assert len(text.encode()) < 5000
        assert "$ref" not in text
        assert "anyOf" not in tool.input_schema
        if tool.name in ("intent_record", "intent_state"):
            continue
        assert tool.input_schema["type"] == tool.output_schema["type"] == "object"
        output = jsonschema_rs.validator_for(tool.output_schema)
        assert output.is_valid(error)
        assert not output.is_valid({})


def test_descriptions_name_the_instances_their_fields_and_the_next_tool():
    labels = {"type": "object", "properties": {"mood": {"type": "string"}}}
    shop = Intent(schema=DISCOUNT, extension_schema=labels, semantics={"description": "Our\nshop {0}"})
    prepare, accept, cancel = IntentTools({"shop": shop, "plain": Intent()}, tool_prefix="a.").definitions
    assert [prepare.name, accept.name, cancel.name] == ["a.intent_prepare", "a.intent_accept", "a.intent_cancel"]
    assert prepare.description.splitlines()[-2:] == [
        '- shop (Our shop {0}): fields ["orderId","isVip","discount"]; with output.extensions, labels ["mood"]',
        "- plain: no fields",
    ]
    assert all(word in prepare.description for word in ["a.intent_accept", "`previous`", "`done`"])
    assert prepare.input_schema["required"] == ["input", "instance"]


async def test_the_task_for_one_field_stays_under_8_kib():
    assert json_size(await connected().prepare(fields=["orderId"])) < 8192


async def test_a_conversation_goes_on_with_previous_and_done():
    tools = connected(tool_prefix="shop_")
    first = await tools.recognise()
    second = await tools.prepare("好的", previous=first["requestId"])
    (goal,) = (await tools.accept(second, STATEMENT))["effective"]["intents"]
    assert goal["constraints"][0]["text"] == "不取消订单"

    stale = await tools.prepare("好的", previous=first["requestId"])
    assert stale["error"]["details"] == {"newerRequestId": second["requestId"]}
    third = await tools.prepare("谢谢", previous=second["requestId"], done=[goal["id"]])
    assert (await tools.accept(third, STATEMENT))["effective"]["intents"] == []


async def test_accept_answers_by_the_state_of_the_handoff():
    clock = Clock()
    tools = connected({"orders": Intent(schema=ORDER, timeout_ms=1000, limits={"maxSubmissions": 2}, clock=clock)})
    task = await tools.prepare()
    assert code_of(await tools.accept(task, requestId="h-0")) == "HOST_REQUEST_NOT_FOUND"
    assert code_of(await tools.accept(task, submissionToken="错")) == "HOST_SUBMISSION_CONFLICT"
    assert (await tools.accept(task, {}))["error"]["details"]["violations"][0]["path"] == "/kind"
    assert await tools.accept(task) == await tools.accept(task)
    assert code_of(await tools.accept(task, STATEMENT)) == "HOST_SUBMISSION_CONFLICT"
    assert await tools.cancel(task) == {"requestId": task["requestId"], "status": "already_completed"}

    exhausted, late = await tools.prepare(), await tools.prepare()
    codes = [code_of(await tools.accept(exhausted, candidate)) for candidate in ({}, {}, CANDIDATE)]
    assert codes == ["MODEL_OUTPUT_INVALID"] * 3
    clock.now += 1
    assert code_of(await tools.accept(late)) == "MODEL_TIMEOUT"


@pytest.mark.parametrize(
    ("reason", "code"),
    [(None, "REQUEST_ABORTED"), ("refusal", "MODEL_REFUSED"), ("incomplete", "MODEL_OUTPUT_INCOMPLETE")],
)
async def test_a_cancelled_handoff_keeps_its_reason(reason, code):
    tools = connected()
    task = await tools.prepare()
    assert code_of(await tools.cancel(task, reason="bored")) == "INPUT_INVALID"
    assert (await tools.cancel(task, reason=reason))["status"] == "cancelled"
    assert (await tools.cancel(task))["status"] == "already_cancelled"
    assert code_of(await tools.accept(task)) == code


async def test_json_text_is_decoded_once_and_null_is_left_out():
    tools = connected()
    unused = dict.fromkeys(["instance", "previous", "baseline", "referenceTime"])
    texts = {"fields": '["orderId"]', "context": '{"a": "[1]"}', "output": '{"evidence": true}', "done": "null"}
    task = await tools.prepare(**unused, **texts)
    assert (task["input"]["fields"], task["input"]["context"]) == (["orderId"], {"a": "[1]"})
    result = await tools.accept(task, candidateText=CANDIDATE)
    assert result["evidence"]

    task = await tools.prepare('{"a": 1}', fields="all", baseline=json.dumps(result["effective"]))
    assert (task["input"]["message"], len(task["input"]["state"]["goals"])) == ('{"a": 1}', 1)


@pytest.mark.parametrize(
    ("tool", "arguments", "path"),
    [
        ("intent_prepare", {}, "/input"),
        ("intent_prepare", {"input": 7}, "/input"),
        *(("intent_prepare", {"input": "x", key: {}}, f"/{key}") for key in ["schema", "mode", "limits", "apiKey"]),
        ("intent_prepare", {"input": "x", "instance": "other"}, "/instance"),
        ("intent_prepare", {"input": "x", "instance": []}, "/instance"),
        ("intent_prepare", {"input": "x", "previous": {}}, "/previous"),
        ("intent_prepare", {"input": "x", "previous": "h-0", "baseline": {}}, "/previous"),
        ("intent_prepare", {"input": "x", "context": '{"a": 1, "a": 2}'}, "/context"),
        ("intent_prepare", {"input": "x", "context": json.dumps("{}")}, "/context"),
        ("intent_prepare", {"input": "x", "context": "[" * 5000}, "/context"),
        ("intent_prepare", {"input": "x", "fields": "orderId"}, "/fields"),
        ("intent_accept", {"requestId": "h-0", "submissionToken": "t-0", "candidateText": None}, "/candidateText"),
        ("intent_accept", {"requestId": 1, "submissionToken": "t-0", "candidateText": "{}"}, "/requestId"),
        ("intent_cancel", {"requestId": "h-0", "force": True}, "/force"),
        ("intent_cancel", {"requestId": "h-0", "\ud800": True}, ""),
    ],
)
async def test_a_bad_argument_is_named(tool, arguments, path):
    error = (await connected().call(tool, arguments))["error"]
    assert (error["code"], error["details"]["path"]) == ("INPUT_INVALID", path)


async def test_blank_arguments_are_left_out():
    blank = dict.fromkeys(["instance", "previous", "baseline", "referenceTime", "conversation", "known"], "")
    assert (await connected({"plain": Intent()}).prepare(**blank, fields="all", done=[]))["kind"] == "model_task"


async def test_a_known_task_leaves_out_what_never_changes():
    tools = connected()
    whole = await tools.prepare(fields=["orderId"])
    short = await tools.prepare(fields=["orderId"], known=whole["digest"])
    assert (short.keys() & {"instructions", "outputSchema"}, "schema" in short["input"]) == (set(), False)
    assert "error" not in await tools.accept(short)
    assert (await connected({"plain": Intent()}).prepare(known=whole["digest"]))["instructions"]


async def test_a_named_conversation_through_every_tool():
    served = IntentTools({"orders": Intent(schema=ORDER)}, store=MemoryStore())
    connection = served.connect(Caller("mei"))
    tools = Tools(connection)

    async def text(tool, **arguments):
        reply = await connection.call_tool(tool, arguments)
        assert reply.structured_content is None
        return reply.content[0].text

    task = await tools.prepare(conversation="shop")
    assert (task["conversation"], (await tools.accept(task))["conversation"]) == ("shop", "shop")
    call = {"conversation": "shop", "input": "好的", "candidate": STATEMENT, "revision": 1}
    state = await text("intent_record", **call)
    assert all(part in state for part in ("revision 2", "不取消订单", "000123"))
    assert await text("intent_record", **call) == await text("intent_state", conversation="shop") == state
    conflict = json.loads(await text("intent_record", **call | {"input": "谢谢"}))
    assert (code_of(conflict), conflict["state"]) == ("HOST_SUBMISSION_CONFLICT", state)
    assert "不取消订单" in await text("intent_record", conversation="shop", done=["i-1"], input="", candidate={})
    body = await tools.call("intent_state", {"conversation": "shop", "format": "json"})
    assert (list(body), body["revision"]) == (["conversation", "revision", "effective", "agenda", "facts"], 3)
    listing = await tools.call("intent_state", {"format": "json"})
    assert [each["conversation"] for each in listing["conversations"]] == ["shop"]
    assert "quote" in await text("intent_state", rules=True)

    nobody = Tools(served.connect())
    assert code_of(await nobody.call("intent_state", {})) == "INPUT_INVALID"
    assert code_of(await nobody.call("intent_state", {"conversation": "shop"})) == "HOST_REQUEST_NOT_FOUND"


async def test_several_instances_need_a_choice_and_keep_apart():
    tools = connected({"orders": Intent(schema=ORDER), "plain": Intent()})
    assert "orders, plain" in (await tools.prepare())["error"]["message"]
    task = await tools.recognise(instance="orders")
    assert code_of(await tools.prepare(instance="plain", previous=task["requestId"])) == "HOST_REQUEST_NOT_FOUND"


async def test_parse_gives_the_result_or_the_providers_error():
    busy = IntentError("MODEL_RATE_LIMITED", "Wait.", "model")
    tools = connected(parser(busy, CANDIDATE), mode="executor")
    request = {"input": MESSAGE, "fields": '["orderId"]', "output": {"diagnostics": True}}
    assert code_of(await tools.call("intent_parse", request)) == "MODEL_RATE_LIMITED"
    assert code_of(await tools.call("intent_parse", request | {"previous": "h-0"})) == "INPUT_INVALID"
    result = await tools.call("intent_parse", request)
    assert result["effective"]["intents"][0]["inputs"] == {"orderId": "000123"}
    assert result["diagnostics"]["modelCallCount"] == 1
    assert await tools.client.call_tool("intent_prepare", request) is None


async def test_connections_share_an_owners_handoffs_and_closing_leaves_the_intent_alone():
    intent = Intent(schema=ORDER)
    served = IntentTools({"orders": intent})
    with served.connect(Caller("mei")) as one, served.connect(Caller("eve")) as other, served.connect() as nobody:
        task = await Tools(one).prepare()
        assert await Tools(other).cannot_reach(task)
        assert await Tools(nobody).cannot_reach(task)
    assert served.sessions.count == 0
    assert "error" not in await Tools(served.connect(Caller("mei"))).accept(task)
    assert code_of(await Tools(one).prepare()) == "HOST_REQUEST_NOT_FOUND"
    assert intent.prepare("still usable").state == "prepared"


def test_connections_that_are_never_closed_do_not_use_up_the_slots():
    served = IntentTools({"main": Intent()})
    for _ in range(200):
        served.connect()
    assert served.sessions.count == 1


async def test_a_heavy_call_leaves_the_event_loop_and_a_light_one_does_not():
    threads = []
    intent = Intent(schema=ORDER, on_transition=lambda _: threads.append(threading.current_thread()))
    tools = connected({"orders": intent})
    await tools.recognise()
    assert threads == [threading.current_thread()] * 2
    threads.clear()
    large = await tools.recognise(context={"document": "文" * 100_000})
    await tools.prepare(previous=large["requestId"])
    assert [each is threading.current_thread() for each in threads] == [False] * 3


async def test_of_rival_heavy_turns_one_wins():
    tools = connected()
    first = await tools.recognise()
    rivals = [await tools.prepare("好的", previous=first["requestId"], context={"a": "x" * 50_000}) for _ in range(6)]
    codes = []

    async def submit(task):
        codes.append(code_of(await tools.accept(task, STATEMENT)))

    async with anyio.create_task_group() as tasks:
        for task in rivals:
            tasks.start_soon(submit, task)
    assert (codes.count(None), codes.count("HOST_SUBMISSION_CONFLICT")) == (1, 5)


@pytest.mark.parametrize(
    ("instances", "options", "code"),
    [
        ({}, {}, "CONFIG_INVALID"),
        (Intent(), {}, "CONFIG_INVALID"),
        ({"main": {}}, {}, "CONFIG_INVALID"),
        ({"main": Intent()}, {"store": "memory"}, "CONFIG_INVALID"),
        ({"main": Intent()}, {"mode": "both"}, "CONFIG_INVALID"),
        ({"main": Intent()}, {"tool_prefix": "a b"}, "CONFIG_INVALID"),
        ({"main": Intent()}, {"mode": "executor"}, "EXECUTOR_NOT_CONFIGURED"),
    ],
)
def test_bad_settings_are_refused_at_once(instances, options, code):
    assert error_of(IntentTools, instances, **options).code == code
