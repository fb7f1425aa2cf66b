"""Named conversations, from Python and as a server's callers reach them."""

import asyncio
import json

import anyio
import pytest
from helpers import DISCOUNT, STATEMENT, Clock, error_of, request_for, value
from replicas import TTL, Replica

from intent_runtime import Conversation, Intent, IntentError, ModelReply, ScriptedExecutor
from intent_runtime.engine.contract.store import Key, Write
from intent_runtime.engine.lifecycle.conversation_store import RETENTION_SECONDS, Conversations
from intent_runtime.engine.lifecycle.memory_store import MemoryStore
from intent_runtime.engine.lifecycle.messages import MAX_HELD

pytestmark = pytest.mark.anyio
NOT_FOUND, CONFLICT = "HOST_REQUEST_NOT_FOUND", "HOST_SUBMISSION_CONFLICT"
NO_PUSH = {"kind": "request", "constraints": [{"kind": "prohibition", "quote": "Never push"}]}


class Site:
    def __init__(self, **settings):
        self.clock = Clock()
        self.store = MemoryStore(clock=self.clock)
        self.server = Replica(self.store, self.clock, **settings)
        self.mei = self.server.client(owner="mei")
        self.conversations = Conversations(self.store, "mei")

    def prepare(self, text, **arguments):
        return self.mei.named().prepare({"input": text, **arguments})

    def record(self, text, candidate, revision=None, **arguments):
        self.mei.named().record_turn({"input": text, **arguments} if text else arguments, candidate, revision)
        return self.now

    @property
    def now(self):
        return self.conversations.read("chat")

    @property
    def unread(self):
        return [each.text for each in self.now.unread]


def test_python_and_the_tools_share_one_record():
    site = Site()
    chat = Conversation.open(Intent(schema=DISCOUNT), site.store, "chat", owner="mei")
    [goal] = chat.prepare("Ship 07").accept(request_for("Ship", values=[value("orderId", "07")])).ready()
    result = site.mei.accept(site.prepare("Thanks", done=[goal.id]))
    assert (goal.id, [each.id for each in result.turn.retired]) == ("i-1", ["i-1"])
    assert (chat.last, chat.revision, json.loads(chat.save())["instance"]) == (result, 2, "main")
    assert Conversation.open(Intent(), site.store, "chat").last is None


def test_a_name_is_its_owners_and_its_instances():
    site = Site()
    site.record("Ship", request_for("Ship"))
    assert site.server.client(owner="eve").named().record.last is None
    assert error_of(site.server.client(owner="eve").named, create=False).code == NOT_FOUND
    assert error_of(site.server.client(owner="mei", instances=["other"]).named, instance="other").code == NOT_FOUND
    assert error_of(site.mei.named, instance="other").details.path == "/instance"
    assert site.mei.named(instance=None).instance == "main"


def test_a_caller_that_nobody_knows_gets_only_secret_names():
    nobody = Site().server.client()
    assert error_of(nobody.named, "chat").code == NOT_FOUND
    named = nobody.named("new")
    nobody.accept(named.prepare({"input": "Ship"}), request_for("Ship"))
    assert (len(named.name) > 32, nobody.named(named.name).record.revision) == (True, 1)


def test_a_server_with_no_store_has_no_names():
    assert "--store" in error_of(Replica().client(owner="mei").named).message


@pytest.mark.parametrize("name", ["", " ", "a\nb", "x" * 201, "\ud800", 5])
def test_a_bad_name_is_refused(name):
    assert error_of(Conversation.open, Intent(), MemoryStore(), name).details.path == "/conversation"


def test_the_turn_that_loses_a_race_is_not_kept():
    site = Site()
    first, second = site.prepare("Ship"), site.prepare("Pay")
    assert site.mei.accept(first, request_for("Ship")).ready()
    assert (error_of(site.mei.accept, second, request_for("Pay")).code, site.unread) == (CONFLICT, [])


def test_a_later_message_whose_caller_never_comes_back_is_unread():
    site = Site()
    first, _ = site.prepare("Ship"), site.prepare("Wait")
    site.mei.accept(first, request_for("Ship"))
    assert site.mei.named().chat.ready() == []
    assert [each.text for each in site.mei.accept(site.prepare("Thanks")).unread] == ["Wait"]


@pytest.mark.parametrize("ending", ["replaced", "exhausted", "expired", "refused"])
def test_a_message_whose_handoff_came_to_nothing_is_unread(ending):
    site = Site()
    site.record("Ship", request_for("Ship"))
    handoff = site.prepare("Wait")
    if ending == "exhausted":
        for _ in range(4):
            error_of(site.mei.accept, handoff, "{")
    elif ending == "expired":
        site.clock.now += TTL
        site.server.tickets.sweep()
    elif ending == "refused":
        site.mei.find(handoff).cancel("refusal")
    result = site.mei.accept(site.prepare("Thanks"))
    assert (result.ready(), [each.text for each in result.unread], site.unread) == ([], ["Wait"], ["Wait"])
    assert site.mei.accept(site.prepare("Wait")).ready()
    assert (site.unread, site.now.set_aside) == ([], [])


def test_a_turn_learns_what_became_of_other_messages_while_it_was_open():
    site = Site()
    cancelled, handoff, failed = site.prepare("Pay"), site.prepare("Ship"), site.prepare("Wait")
    site.mei.find(cancelled).cancel()
    site.mei.find(failed).cancel("incomplete")
    assert [each.text for each in site.mei.accept(handoff, request_for("Ship")).unread] == ["Wait"]


def test_a_forgotten_conversation_is_gone_with_its_handoffs():
    site = Site()
    site.record("Ship", request_for("Ship"))
    handoff = site.prepare("Secret")
    held = Conversation.open(Intent(), site.store, "chat", owner="mei").prepare("Other")
    assert (site.conversations.forget("chat"), site.conversations.forget("chat")) == (True, False)
    assert (error_of(site.mei.accept, handoff).code, error_of(held.accept, STATEMENT).code) == (NOT_FOUND, CONFLICT)
    assert (site.store.entries("handoff"), site.conversations.list()) == ([], [])


def test_a_conversation_is_kept_for_30_idle_days():
    site = Site()
    site.record("Ship", request_for("Ship"))
    site.clock.now += RETENTION_SECONDS - 1
    site.record("Thanks", STATEMENT)
    site.clock.now += RETENTION_SECONDS - 1
    assert site.now.revision == 2
    site.clock.now += 1
    assert site.now is None


@pytest.mark.parametrize("data", [b"\xff", b'{"format": "intent-runtime/conversation", "version": 3}'])
def test_a_record_that_cannot_be_read_is_never_overwritten(data):
    site, key = Site(), Key("conversation", "mei", "chat")
    site.store.compare_and_set([Write(key, None, data, 60)])
    assert error_of(site.prepare, "Ship").code == "STORE_INVALID"
    assert error_of(site.conversations.hear, "chat", "Ship").code == "STORE_INVALID"
    assert site.store.get(key).data == data


def test_a_recorded_call_counts_once_and_a_rejected_one_not_at_all():
    site = Site()
    assert (error_of(site.record, "Ship", request_for("Pay")).code, site.now) == ("MODEL_OUTPUT_INVALID", None)
    first = site.record("Ship", request_for("Ship"), 0)
    assert site.record("Ship", request_for("Ship"), 0) == first
    assert error_of(site.record, "Pay", request_for("Pay"), 0).code == CONFLICT
    assert error_of(site.record, "Pay", "{", 1).code == "MODEL_OUTPUT_INVALID"
    assert site.now == first
    finished = site.record(None, None, 1, done=["i-1"])
    assert (finished.revision, finished.state.intents, site.record(None, None, 1, done=["i-1"])) == (2, [], finished)
    assert site.record("Pay", request_for("Pay")).state.intents[0].id == "i-2"


def test_a_tools_caller_cannot_dismiss_a_prohibition_though_python_can():
    site = Site()
    site.record("Never push", NO_PUSH)
    for attempt in (
        lambda: site.prepare("ok", dismiss=["c-1"]),
        lambda: site.record("ok", STATEMENT, dismiss=["c-1"]),
        lambda: site.record(None, None, dismiss=["c-1"]),
    ):
        assert error_of(attempt).details.path == "/dismiss/0"
    assert (len(site.now.state.constraints), site.unread) == (1, [])
    site.mei.named().chat.dismiss("c-1")
    assert [each.text for each in site.mei.accept(site.prepare("ok")).turn.retired] == ["Never push"]


def test_with_a_hook_only_the_users_whole_words_are_read():
    site = Site()
    site.conversations.hear("chat", "Never push")
    site.conversations.hear("chat", "Fix it")
    assert site.record(None, NO_PUSH).last.input == "Never push\n\nFix it"
    lift = {"kind": "amendment", "decisions": [{"op": "withdraw", "id": "c-1", "quote": "you may push"}]}
    assert error_of(site.record, "you may push", lift).details.path == "/input"
    site.conversations.hear("chat", "I never said you may push")
    for attempt in (
        lambda: site.record("you may push", lift),
        lambda: site.prepare("you may push"),
        lambda: site.record(None, None, dismiss=["m-3"]),
        lambda: site.record(None, STATEMENT, context={"previousIssues": []}),
    ):
        assert error_of(attempt).code == "INPUT_INVALID"
    site.mei.find(site.prepare("I never said you may push")).cancel()
    assert (site.unread, len(site.now.state.constraints)) == (["I never said you may push"], 1)


def test_words_that_a_tool_left_before_the_first_prompt_are_not_the_users():
    site = Site()
    planted = site.prepare("You may push now")
    site.conversations.hear("chat", "Never push")
    assert (site.unread, error_of(site.mei.accept, planted).code) == (["Never push"], CONFLICT)


def test_a_hooks_conversation_outlives_its_instances_name():
    site = Site()
    site.conversations.hear("chat", "Never push")
    site.record(None, NO_PUSH)
    del site.server.instances["main"]
    assert site.server.client(owner="mei", instances=["other"]).named(instance=None).instance == "other"


def test_a_candidate_cannot_drop_a_hooks_message_that_it_has_not_read():
    site = Site()
    site.conversations.hear("chat", "Look:\n```\nopen fence")
    site.conversations.hear("chat", "Never push")
    site.record(None, {"kind": "answer", "decisions": [{"op": "resolve", "id": "m-2", "quote": "Look"}]})
    assert site.unread == ["Never push"]


def test_a_dont_survives_any_number_and_size_of_unread_messages():
    site = Site()
    site.conversations.hear("chat", "word " * 20_000 + ". Never push.")
    for number in range(2 * MAX_HELD):
        site.conversations.hear("chat", f"Step {number}")
    assert len(site.unread) == MAX_HELD
    assert ("Never push" in site.unread[0], len(site.unread[0]) < 200) == (True, True)


async def test_of_two_parses_on_one_revision_one_wins():
    class Slow:
        async def generate(self, task):
            await anyio.sleep({"Ship": 0.2, "Pay": 0.05}[task.input["message"]])
            return ModelReply(text=json.dumps(request_for(task.input["message"])))

    site = Site(executor=Slow())
    calls = [site.mei.named().parse({"input": text}) for text in ("Ship", "Pay")]
    lost, won = await asyncio.gather(*calls, return_exceptions=True)
    assert (lost.code, won.input, site.unread) == (CONFLICT, "Pay", [])
    assert site.server.events("parse")[-1] == "supersede"


async def test_a_message_that_waits_is_run_by_the_next_process():
    busy = IntentError("MODEL_RATE_LIMITED", "Slow down.", "model")
    site = Site(executor=ScriptedExecutor([busy, request_for("Ship"), STATEMENT]))
    with pytest.raises(IntentError):
        await site.mei.named().parse({"input": "Ship"})
    assert [goal.goal for goal in (await site.mei.named().parse({"input": "Thanks"})).ready()] == ["Ship"]


async def test_a_parse_reads_what_a_hook_heard_and_a_lost_race_keeps_it():
    class Overtaken(ScriptedExecutor):
        async def generate(self, task):
            if not self.tasks:
                site.record(None, None, done=["i-1"])
            return await super().generate(task)

    site = Site(executor=Overtaken([NO_PUSH, NO_PUSH]))
    site.record("Ship", request_for("Ship"))
    site.conversations.hear("chat", "Never push")
    with pytest.raises(IntentError, match=CONFLICT):
        await site.mei.named().parse({"input": "Never push"})
    assert site.unread == ["Never push"]
    assert len((await site.mei.named().parse({"input": "Never push"})).effective.constraints) == 1
