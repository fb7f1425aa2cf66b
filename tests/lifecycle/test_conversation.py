import asyncio
import json
import runpy
from functools import partial
from pathlib import Path

import anyio
import pytest
from helpers import DISCOUNT, STATEMENT, Clock, error_of, goal, request_for, value

from intent_runtime import Conversation, Intent, IntentError, ModelReply, ScriptedExecutor
from intent_runtime.engine.lifecycle.turns import ConversationBase

pytestmark = pytest.mark.anyio
BUSY = IntentError("MODEL_RATE_LIMITED", "Slow down.", "model")
SAVED = Path(__file__).with_name("conversation-1.json")


def scripted(*replies, **options):
    executor = ScriptedExecutor(replies)
    return Conversation(Intent(schema=DISCOUNT, executor=executor, corrections=0), fields="all", **options), executor


def context_of(chat):
    handoff = chat.prepare("next")
    handoff.cancel()
    return handoff.task.input.get("context", {})


def asked(executor):
    return [task.input["message"] for task in executor.tasks]


async def fails(chat, text, **options):
    with pytest.raises(IntentError) as caught:
        await chat.send(text, **options)
    return caught.value.code


def test_a_prohibition_stands_and_nothing_grows_over_200_turns():
    chat, _ = scripted()
    rule = {"kind": "prohibition", "quote": "never cancel"}
    first = chat.prepare("Track it, never cancel").accept(request_for("Track it", constraints=[rule]))
    sizes = []
    for number in range(100, 300):
        chat.reply(f"Reply {number}")
        handoff = chat.prepare(f"Order {number}")
        values = [value("orderId", str(number))]
        entry = {"id": first.turn.intent_ids[0], "values": values}
        handoff.accept({"kind": "amendment", "goals": [entry], "facts": values})
        sizes.append((len(handoff.task.input_text), len(chat.save())))
    assert len({task for task, _ in sizes[20:]}) == 1
    assert sizes[-1][1] - sizes[20][1] < 50, "Only its counters and times have more digits."
    assert chat.effective.intents[0].constraints == first.effective.intents[0].constraints


def test_a_fact_goes_when_it_is_taken_back_or_its_goal_moves_on():
    chat, _ = scripted()
    facts = [value("orderId", "07"), value("discount", 5), value("isVip", True, "VIP")]
    chat.prepare("VIP, 07, 5").accept({"kind": "statement", "facts": facts})
    [goal_id] = chat.prepare("Ship").accept(request_for("Ship", values=[facts[0]])).turn.intent_ids
    assert context_of(chat)["previousFacts"] == {"orderId": "07", "discount": 5, "isVip": True}
    unsure = {"field": "discount", "state": "unknown", "quote": "unsure"}
    entry = {"id": goal_id, "values": [value("orderId", "08")]}
    chat.prepare("08, unsure").accept({"kind": "mixed", "goals": [entry], "facts": [unsure]})
    assert context_of(chat)["previousFacts"] == {"isVip": True}


def test_an_append_that_is_not_accepted_keeps_the_carried_list():
    chat = Conversation(Intent(schema={"properties": {"items": {"type": "array"}}}), fields="all")
    chat.prepare("ink").accept({"kind": "statement", "facts": [value("items", ["ink"], "ink")]})
    result = chat.prepare("more").accept(
        {"kind": "statement", "facts": [{"field": "items", "add": "pen", "quote": "more"}]}
    )
    assert (result.field_results[0].status, context_of(chat)["previousFacts"]) == ("unknown", {"items": ["ink"]})


def test_an_open_question_keeps_its_options_until_it_is_resolved():
    chat, _ = scripted()
    issue = {"code": "AMBIGUOUS_REFERENCE", "message": "Which?", "options": ["07", "08"], "guess": "07"}
    unsupported = [value("discount", 9, "08")]
    chat.prepare("07 or 08").accept({"kind": "unclear", "issues": [issue], "facts": unsupported})
    assert [each["category"] for each in context_of(chat)["previousIssues"]] == ["ambiguity", "data"]
    chat.prepare("hello").accept(STATEMENT)
    context = context_of(chat)
    assert [[each["description"] for each in one["candidates"]] for one in context["previousIssues"]] == [["07", "08"]]
    assert context["previousInferences"] == [{"explanation": "Which?", "candidate": "07"}]
    chat.prepare("yes").accept({"kind": "answer", "decisions": [{"op": "resolve", "id": "q1", "quote": "yes"}]})
    assert context_of(chat).keys() == {"previousMessages"}


def test_a_long_message_is_carried_as_an_excerpt():
    chat, _ = scripted()
    chat.reply("short")
    chat.reply("很长的一句。" * 1000)
    short, long = (each["text"] for each in context_of(chat)["previousMessages"])
    assert (short, long.startswith("很长的一句。"), len(long.encode()) < 2000) == ("short", True, True)


def test_changing_what_was_handed_out_does_not_change_the_conversation():
    chat, _ = scripted()
    result = chat.prepare("Ship 07").accept(request_for("Ship", values=[value("orderId", "07")]))
    for each in (*result.ready(), *chat.ready(), *chat.last.walk(), *chat.effective.walk()):
        each.inputs.clear()
    assert chat.prepare("hello").accept(STATEMENT).ready()[0].inputs == {"orderId": "07"}


def test_of_two_handoffs_the_first_accepted_wins():
    chat, _ = scripted()
    slow, quick = chat.prepare("Ship"), chat.prepare("Pay")
    quick.accept(request_for("Pay"))
    assert error_of(slow.accept, request_for("Ship")).details.newer_request_id == quick.id
    assert ([each.goal for each in chat.effective.walk()], chat.set_aside[0].input) == (["Pay"], "Ship")
    assert (chat.ready(), [each.text for each in chat.last.unread]) == ([], ["Ship"])


def test_a_completed_goal_leaves_also_when_a_turn_is_under_way():
    chat, _ = scripted()
    ship, pay = chat.prepare("Ship, Pay").accept({"kind": "request", "goals": [goal("Ship"), goal("Pay")]}).walk()
    handoff = chat.prepare("hello")
    chat.complete(ship.id)
    handoff.accept(STATEMENT)
    assert chat.effective.intents == [pay]
    assert chat.prepare("hello").accept(STATEMENT).effective.intents == [pay]
    assert error_of(chat.complete, ship.id).code == "INPUT_INVALID"


async def test_concurrent_messages_run_in_the_order_sent():
    class Slow:
        async def generate(self, task):
            await anyio.sleep(0.01 / int(task.input["message"]))
            return ModelReply(text=json.dumps(request_for(task.input["message"])))

    chat = Conversation(Intent(executor=Slow()))
    results = await asyncio.gather(*(chat.send(text) for text in "12345"))
    assert [len(result.effective.intents) for result in results] == [1, 2, 3, 4, 5]
    assert [each.goal for each in chat.effective.walk()] == list("12345")


async def test_a_passing_failure_runs_again_first_with_its_own_time():
    chat, executor = scripted(BUSY, BUSY, request_for("Ship"), request_for("Pay"), STATEMENT)
    assert await fails(chat, "Ship", reference_time="2026-03-01T10:00:00Z") == "MODEL_RATE_LIMITED"
    chat.reply("Sorry")
    assert (await fails(chat, "Pay"), chat.pending, chat.last) == ("MODEL_RATE_LIMITED", ["Ship", "Pay"], None)
    assert error_of(chat.prepare, "x").code == "HOST_SUBMISSION_CONFLICT"
    chat = Conversation.load(chat.intent, chat.save())
    result = await chat.send("Thanks", reference_time="2026-03-02T10:00:00Z")
    assert ([each.goal for each in result.walk()], chat.pending) == (["Ship", "Pay"], [])
    assert executor.tasks[2].input["referenceTime"] == "2026-03-01T10:00:00Z"
    assert [each["text"] for each in context_of(chat)["previousMessages"]] == ["Ship", "Sorry", "Pay", "Thanks"]


async def test_sending_a_failed_message_again_applies_it_once():
    chat, executor = scripted(BUSY, STATEMENT, STATEMENT)
    await fails(chat, "one more")
    await chat.send("one more")
    await chat.send("one more")
    assert len(context_of(chat)["previousMessages"]) == 2
    assert asked(executor) == ["one more"] * 3


async def test_pending_messages_can_be_retried_or_skipped():
    chat, _ = scripted(BUSY, request_for("Ship"), BUSY)
    await fails(chat, "Ship")
    assert (await chat.retry()).input == "Ship"
    await fails(chat, "Pay")
    chat.skip()
    assert (chat.pending, [each.input for each in chat.set_aside], chat.last.input) == ([], ["Pay"], "Ship")


async def test_any_other_failure_is_set_aside_and_jams_nothing():
    chat, _ = scripted("{", BUSY, ModelReply(status="refusal"), STATEMENT)
    assert (await fails(chat, "first"), await fails(chat, "bad \ud83d")) == ("MODEL_OUTPUT_INVALID", "INPUT_INVALID")
    await fails(chat, "second")
    assert (await chat.send("third")).input == "third"
    assert [(each.input, each.error.code) for each in Conversation.load(chat.intent, chat.save()).set_aside] == [
        ("first", "MODEL_OUTPUT_INVALID"),
        ("bad \\ud83d", "INPUT_INVALID"),
        ("second", "MODEL_REFUSED"),
    ]


async def test_a_cancelled_message_is_set_aside():
    chat, _ = scripted(STATEMENT)
    with anyio.CancelScope() as scope:
        scope.cancel()
        await chat.send("first")
    assert ((await chat.send("second")).input, chat.set_aside[0].error.code) == ("second", "REQUEST_ABORTED")


async def test_no_goal_is_ready_until_a_failed_message_is_resent_answered_or_dismissed():
    chat, executor = scripted(request_for("Ship"), "{", "{", "{", STATEMENT, STATEMENT)
    await chat.send("Ship")
    for text in ("Wait", "Hold on", "Stop"):
        await fails(chat, text)
    _, answered, dismissed = chat.unread
    assert (chat.ready(), (await chat.send("Thanks")).ready(), chat.last.next_question) == ([], [], chat.next_question)
    assert [each.text for each in (await chat.send("Wait")).unread] == ["Hold on", "Stop"]
    chat.dismiss(dismissed.id)
    executor.replies.append({"kind": "answer", "decisions": [{"op": "resolve", "id": answered.id, "quote": "Nothing"}]})
    result = await chat.send("Nothing")
    assert (len(result.ready()), sorted(each.text for each in result.turn.retired)) == (1, ["Hold on", "Stop"])
    assert (chat.unread, chat.ready()) == ([], result.ready())


async def test_a_waiting_message_becomes_unread_when_it_is_skipped():
    chat, _ = scripted(BUSY, BUSY)
    await fails(chat, "Wait")
    chat.skip()
    handoff = chat.prepare("Ship")
    await fails(chat, "Stop")
    assert [each.text for each in handoff.accept(request_for("Ship")).unread] == ["Wait", "Stop"]
    assert chat.pending == ["Stop"]


async def test_a_waiting_message_that_a_later_handoff_overtakes_is_unread():
    chat, _ = scripted(BUSY)
    await fails(chat, "Wait")
    link, request = chat.stored.update(partial(chat.begin, {"input": "Ship"}))
    chat.intent.hand_off(request, partial(ConversationBase, chat.stored, link)).accept(request_for("Ship"))
    assert (chat.pending, [each.text for each in chat.unread]) == ([], ["Wait"])


async def test_long_unread_messages_jam_nothing():
    chat = Conversation(Intent(executor=ScriptedExecutor(["{"] * 8 + [STATEMENT]), limits={"maxRequestBytes": 20_000}))
    for number in range(4):
        await fails(chat, f"{number} " + "x" * 9000)
    assert len((await chat.send("hello")).unread) == 4
    abandoned = chat.prepare("never answered")
    chat.dismiss(*(each.id for each in chat.record.unread))
    assert (chat.record.unread, error_of(abandoned.accept, STATEMENT).code) == ([], "HOST_SUBMISSION_CONFLICT")


async def test_a_resend_uses_its_own_options():
    chat, executor = scripted(BUSY, STATEMENT)
    await fails(chat, "Ship", context={"try": 1})
    await chat.send("Ship", context={"try": 2})
    assert executor.tasks[1].input["context"] == {"try": 2}


def test_options_are_kept_and_the_time_moves_on():
    clock = Clock()
    chat = Conversation(Intent(schema=DISCOUNT, clock=clock))
    assert chat.prepare("a").request.fields == "all"
    chat.prepare("a", fields=["isVip"], reference_time="2026-03-01T23:00:00-05:00", context={"x": 1}).accept(STATEMENT)
    clock.now += 7200
    request = Conversation.load(chat.intent, chat.save()).prepare("b").request
    assert (request.fields, request.reference_time, "x" in request.context) == (
        ["isVip"],
        "2026-03-02T01:00:00-05:00",
        False,
    )


async def test_a_save_inside_an_accept_callback_holds_that_turn():
    chat, _ = scripted(request_for("Ship"))
    saves = []
    chat.intent.observe(lambda step: step.event == "accept" and saves.append(chat.save()))
    await chat.send("Ship")
    chat.prepare("Pay").accept(request_for("Pay"))
    loaded = [Conversation.load(chat.intent, each) for each in saves]
    assert [(each.last.input, each.pending, each.unread) for each in loaded] == [("Ship", [], []), ("Pay", [], [])]


def test_a_question_dismissed_while_a_turn_is_under_way_stays_dismissed():
    chat, _ = scripted()
    issues = [{"code": "CONTEXT_INCOMPLETE", "message": text} for text in ("Who?", "When?", "Where?")]
    chat.prepare("hm").accept({"kind": "unclear", "issues": issues})
    handoff = chat.prepare("Mei")
    chat.dismiss("q2")
    handoff.accept({"kind": "answer", "decisions": [{"op": "resolve", "id": "q1", "quote": "Mei"}]})
    assert chat.effective.unresolved == ["Where?"]


@pytest.mark.parametrize("as_saved", [bytes, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")])
def test_a_conversation_saved_in_version_1_opens_whole(as_saved):
    chat = Conversation.load(Intent(schema=DISCOUNT), as_saved(SAVED.read_bytes()))
    old, chat = json.loads(SAVED.read_bytes()), Conversation.load(chat.intent, chat.save())
    new = json.loads(chat.save())
    assert new["last"] == old["last"] | {"agenda": []}
    assert [new[key] for key in ("id", "carried", "done", "setAside")] == [
        old[key] for key in ("id", "carried", "done", "setAside")
    ]
    assert (new["options"], [each["text"] for each in new["replies"]]) == (old["defaults"], old["replies"])
    assert ([each.text for each in chat.effective.constraints], chat.pending) == (["永远不要退款"], ["优惠改为5"])
    assert {"input": "优惠改为5", **new["messages"][0]["options"]} == old["pending"][0]["request"]


def test_a_message_that_version_1_set_aside_after_a_failure_is_unread():
    saved = SAVED.read_text(encoding="utf-8").replace("REQUEST_ABORTED", "MODEL_OUTPUT_INVALID")
    assert [each.text for each in Conversation.load(Intent(schema=DISCOUNT), saved).unread] == ["嗯", "优惠改为5"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:-40], "not JSON"),
        (lambda text: text.encode("gbk"), "not UTF-8"),
        (lambda text: "[]", "should be an object"),
        (lambda text: text.replace('"version": 1', '"version": 3'), "it has version 3"),
        (lambda text: text.replace('"done": [', '"done": ["gone",'), "done names a goal"),
        (lambda text: text.replace('"prohibition"', '"ban"'), "last/effective/constraints/0/kind"),
    ],
)
def test_a_damaged_saved_conversation_names_its_cause(damage, cause):
    error = error_of(Conversation.load, Intent(), damage(SAVED.read_text(encoding="utf-8")))
    assert error.code == "INPUT_INVALID"
    assert cause in error.message


def test_the_discount_example_runs(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "discount.py"))
    shown = [line.strip() for line in capsys.readouterr().out.splitlines() if line.startswith("  ")]
    assert shown[:2] == ["{'isVip': True, 'discount': 15}", "{'isVip': False}"]
    assert shown[2].startswith("FIELD_INVALIDATED")
    assert shown[3:] == ["{'isVip': False, 'discount': 5}"]
