"""The page gives each change its true cause: the user's words, the caller, or a rule of the engine."""

import pytest
from helpers import DISCOUNT, STATEMENT, goal, request_for, value
from traced import watched

from intent_runtime import Conversation
from intent_runtime.adapters.trace.reading import read_trace
from intent_runtime.transports.page.views import trace_views


class Story:
    """A traced conversation, and what the page would show of it so far."""

    def __init__(self, intent, path):
        self.intent, self.chat, self._path = intent, Conversation(intent), path

    def say(self, message, candidate=STATEMENT):
        return self.chat.prepare(message).accept(candidate)

    def turn(self):
        return trace_views(read_trace(self._path)).recognitions[-1]

    def lives(self):
        return trace_views(read_trace(self._path)).group_details[0]["lives"]

    def events(self, name):
        return next(life["events"] for life in self.lives() if name in (life["name"], life["text"]))

    def node(self, text):
        def below(tree):
            return [each for node in tree for each in (node, *below(node["children"]))]

        return next(node for node in below(self.turn()["tree"]) if text in (node.get("text"), node.get("name")))


@pytest.fixture
def story(tmp_path):
    with watched(path := tmp_path / "trace.jsonl", schema=DISCOUNT) as intent:
        yield Story(intent, path)


def never(words):
    return {"kind": "prohibition", "quote": words}


def deciding(op, target, quote, **keys):
    return {"kind": "amendment", "decisions": [{"op": op, "id": target.id, "quote": quote, **keys}]}


def amending(target, *values, **keys):
    return {"kind": "amendment", "goals": [{"id": target.id, "values": [*values], **keys}]}


def marks(events):
    return [(each["number"], each["mark"], *(words for _, words in each["words"])) for each in events]


def test_a_conditional_withdrawal_is_recalled_while_its_goal_and_condition_stay(story):
    [email] = story.say("Email him", request_for("Email him")).walk()
    condition = {"constraints": [{"id": "new1", "kind": "precondition", "quote": "if it fails"}]}
    story.say("skip the email if it fails", deciding("withdraw", email, "skip the email", **{"if": "new1"}) | condition)
    [note] = story.node("Email him")["notes"]
    assert "withdraw “Email him” on the condition “if it fails”. The state keeps no such tie" in note
    for _ in range(2):
        story.say("ok")
        assert story.node("Email him")["notes"] == story.node("if it fails")["notes"] == [f"From #2: {note}"]
    story.chat.complete(email.id)
    story.say("ok")
    assert "notes" not in story.node("if it fails")


def test_equal_prohibitions_of_finished_goals_merge(story):
    goals = [goal(text, constraints=[never("don't shout")]) for text in ("Call", "Write")]
    for each in story.say("Call. Write, and don't shout", {"kind": "request", "goals": goals}).walk():
        story.chat.complete(each.id)
    story.say("ok")
    endings = [life["events"][-1] for life in story.lives()]
    assert [each["mark"] for each in endings] == ["changed", "merged"]
    assert "caller" not in str(endings)


def test_a_rule_that_the_user_lifts_just_after_its_goal_is_done_goes_on_their_words(story):
    [call] = story.say("Call, never email me", request_for("Call", constraints=[never("never email me")])).walk()
    story.chat.complete(call.id)
    story.say("You may email me", deciding("withdraw", call.constraints[0], "You may email me"))
    assert marks(story.events("never email me"))[-1] == (2, "withdrawn", "You may email me")


@pytest.mark.parametrize("during_the_turn", [False, True])
def test_a_dismissed_draft_is_the_callers_doing(story, during_the_turn):
    [price] = story.say("Price it at 8", request_for("Price it", values=[value("discount", 8)])).walk()
    [price] = story.say("Make it 30", amending(price, value("discount", 30))).walk()
    handoff = story.chat.prepare("Thanks") if during_the_turn else None
    story.chat.dismiss(price.drafts[0].id)
    (handoff or story.chat.prepare("Thanks")).accept(STATEMENT)
    last = story.events("discount")[-1]
    assert (last["mark"], "By the caller" in last["notes"][-1]) == ("dismissed", True)
    assert story.turn()["result"]["retired"] == []


def test_a_conversation_loaded_twice_from_one_save_forks(story):
    [rule] = story.say("never call", STATEMENT | {"constraints": [never("never call")]}).effective.constraints
    saved = story.chat.save()
    story.say("You can call", deciding("withdraw", rule, "You can call"))
    Conversation.load(story.intent, saved).prepare("Thanks").accept(STATEMENT)
    assert [each.get("fork") for each in story.events("never call")] == [None, {"after": 1, "latest": 3}]


@pytest.mark.parametrize(
    ("rule", "other", "asking", "yes"),
    [
        ("never call my boss", "never call", "Can you call my boss?", "Yes"),
        ("不要取消订单", "不要取消", "能取消订单吗？", "可以"),
    ],
)
def test_a_refused_lifting_is_in_the_life_of_that_rule_alone(story, rule, other, asking, yes):
    first = story.say(f"{rule}; {other}", STATEMENT | {"constraints": [never(rule), never(other)]})
    target = first.effective.constraints[0]
    question = story.say(asking, deciding("withdraw", target, asking)).next_question
    story.say(yes, deciding("withdraw", target, yes))
    assert marks(events := story.events(rule)) == [(1, "added", rule), (2, "doubted", asking), (3, "withdrawn", yes)]
    assert question in events[1]["notes"][-1]
    assert len(story.events(other)) == 1
    assert story.turn()["result"]["retired"] == []


def test_a_precondition_that_was_a_relation_has_its_origin(story):
    goals = [goal("Check stock", id="new1"), goal("order more", id="new2")]
    relation = {"quote": "if it is low", "kind": "conditional", "from": "new1", "to": "new2", "condition": "it is low"}
    first = story.say(
        "Check stock, and if it is low order more", {"kind": "request", "goals": goals, "relations": [relation]}
    )
    story.chat.complete(first.effective.intents[0].id)
    story.say("ok")
    assert marks(story.events("it is low")) == [(1, "added", "if it is low"), (2, "changed")]
    node = story.node("it is low")
    assert (node.get("was"), node["notes"]) == (
        None,
        ["It became a precondition when the caller completed “Check stock”."],
    )


def test_confirming_a_rule_does_not_change_it(story):
    [rule] = story.say("never call", STATEMENT | {"constraints": [never("never call")]}).effective.constraints
    story.say("I repeat, never call", deciding("confirm", rule, "never call"))
    story.say("ok")
    assert story.node("never call")["since"] == 1


def test_a_renamed_goal_has_one_name(story):
    [price] = story.say("Price A1", request_for("Price", values=[value("orderId", "A1")])).walk()
    story.say("Quote it at 5", amending(price, value("discount", 5), goal="Quote it", quote="Quote it"))
    assert [life["owner"] for life in story.lives()] == ["Quote it", "Quote it"]


def test_a_restored_value_quotes_neither_its_draft_nor_a_pointer(story):
    values = [value("isVip", True, "VIP"), value("discount", 15)]
    [price] = story.say("Price it, VIP, 15", request_for("Price it", values=values)).walk()
    story.say("no VIP", amending(price, value("isVip", False, "no VIP")))
    story.say("VIP after all", amending(price, value("isVip", True, "VIP")))
    assert marks(story.events("discount"))[-1] == (3, "restored")
    assert [each["root"] for each in story.turn()["passages"]] == ["input"]
