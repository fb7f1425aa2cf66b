"""Drafts, the agenda and what is carried, through a conversation. `cases/lasting.json` has the commonest paths."""

import json
from pathlib import Path

import pytest
from helpers import DISCOUNT, STATEMENT, error_of, goal, request_for, turn, value

from intent_runtime import Conversation, Intent, IntentResult
from intent_runtime.engine.lifecycle.carry import MAX_EXCERPT_BYTES, MAX_GOALS, excerpt

TEXT = {"type": "string"}
CARD = {"properties": {"kind": {"const": "card"}, "last4": TEXT}, "required": ["kind", "last4"]}
BANK = {"properties": {"kind": {"const": "bank"}, "iban": TEXT, "name": TEXT}, "required": ["kind", "iban", "name"]}
FIELDS = {
    "orderId": TEXT,
    "seats": {"type": "integer", "maximum": 9},
    "tags": {"type": "array", "items": TEXT},
    "day": {"type": "string", "format": "date"},
    "pay": {"type": "object", "oneOf": [CARD, BANK]},
    "address": {"type": "object", "properties": {"city": TEXT, "street": TEXT}, "required": ["city", "street"]},
    "password": {"type": "string", "format": "password", "minLength": 6},
}
SHOP = {"type": "object", "properties": FIELDS}


class Talk:
    """A conversation about one goal."""

    def __init__(self, message, *values, schema=SHOP, **options):
        self.chat = Conversation(Intent(schema=schema), **options)
        goals = [{"quote": message, "goal": "Do it", "values": list(values)}]
        self.result = self.chat.prepare(message).accept({"kind": "request", "goals": goals})

    def say(self, message, *values, kind="answer", quoted=False, facts=(), **options):
        entry = {"id": self.goal.id, "values": list(values), "quote": message if quoted else None}
        handoff = self.chat.prepare(message, **options)
        try:
            self.result = handoff.accept({"kind": kind, "goals": [entry], "facts": list(facts)})
        finally:
            handoff.cancel()
        return self.goal.inputs

    @property
    def goal(self):
        return self.result.effective.intents[0]

    @property
    def question(self):
        return self.result.next_question


def edit(field, quote, **keys):
    return {"field": field, "quote": quote, **{key.rstrip("_"): each for key, each in keys.items()}}


def doubting_seats():
    talk = Talk("4 seats", value("seats", 4))
    talk.say("and my wife", edit("seats", "and my wife", add=1))
    return talk


def test_a_draft_keeps_both_values_and_is_reported_again():
    talk = doubting_seats()
    [draft] = talk.goal.drafts
    assert (draft.before, draft.proposed, talk.goal.inputs, talk.result.ready()) == (4, 5, {}, [])
    assert (talk.question, talk.question.field, talk.question.options) == (draft.question, "seats", ["5"])
    talk.say("A1", value("orderId", "A1"), fields=["orderId"])
    assert [(each.id, each.field) for each in talk.result.issues] == [(draft.id, "seats")]
    assert talk.goal.drafts == [draft]
    assert talk.say("yes", value("seats", 5, "yes")) == {"orderId": "A1", "seats": 5}
    assert "drafts" not in talk.goal.to_dict()


@pytest.mark.parametrize(
    ("message", "entry", "seats"),
    [
        ("对", value("seats", 5, "对"), 5),
        ("Yes", edit("seats", "Yes", add=1), 5),
        ("Yes", value("seats", 6, "Yes"), None),
        ("That's not right", value("seats", 5, "right"), None),
        ("不对", value("seats", 5, "不对"), None),
        ("Hmm", value("seats", 5, "Hmm"), None),
        ("Hmm", value("seats", 4, "Hmm"), None),
        ("No", value("seats", 4, "No"), 4),
        ("two more", edit("seats", "two more", add=2), None),
        ("make it 7", value("seats", 7), 7),
    ],
)
def test_what_settles_a_doubt(message, entry, seats):
    talk = doubting_seats()
    assert talk.say(message, entry).get("seats") == seats
    assert [each.before for each in talk.goal.drafts] == [4] * (seats is None)


def test_the_option_may_be_quoted_from_a_bare_baseline_but_not_under_a_no():
    first = doubting_seats().result
    for message, inputs in (("Go with that", {"seats": 5}), ("No, wrong", {})):
        entry = {"id": first.turn.intent_ids[0], "quote": message, "values": [value("seats", 5)]}
        result = turn(message, {"kind": "answer", "goals": [entry]}, first, Intent(schema=SHOP))
        assert result.effective.intents[0].inputs == inputs


@pytest.mark.parametrize("state", ["removed", "not_applicable"])
def test_a_draft_that_closes_with_no_value_is_a_listed_change(state):
    talk = doubting_seats()
    assert talk.say("Skip that", edit("seats", "Skip that", state=state)) == {}
    assert [delta.path for delta in talk.result.turn.changes[0].deltas] == ["/drafts/seats"]
    assert talk.result.ready() == [talk.goal]


def test_the_value_before_returns_only_if_it_is_legal():
    talk = Talk("VIP, 15", value("isVip", True, "VIP"), value("discount", 15), schema=DISCOUNT)
    talk.say("not a VIP", value("isVip", False, "not a VIP"))
    assert talk.say("keep it", edit("discount", "keep it", state="unchanged")) == {"isVip": False}
    assert talk.goal.drafts[0].before == 15
    assert talk.say("a VIP after all", value("isVip", True, "VIP")) == {"isVip": True, "discount": 15}


def test_a_waiting_value_turns_invalid_when_its_condition_comes():
    talk = Talk("15 off", value("discount", 15), schema=DISCOUNT)
    talk.say("regular", value("isVip", False, "regular"))
    assert [(each.status, each.proposed) for each in talk.goal.drafts] == [("invalid", 15)]


def test_being_unsure_keeps_the_value_and_no_other_field_brings_it_back():
    talk = Talk("VIP, 5", value("isVip", True, "VIP"), value("discount", 5), schema=DISCOUNT)
    talk.say("unsure of it", edit("discount", "unsure", state="unknown"))
    assert talk.say("regular", value("isVip", False, "regular")) == {"isVip": False}
    assert talk.say("as it was", edit("discount", "as it was", state="unchanged"))["discount"] == 5


def test_a_doubt_stays_with_its_part_through_other_edits():
    talk = Talk("red, blue", value("tags", ["red", "blue"], "red, blue"))
    talk.say("and the usual", edit("tags", "the usual", add="green"))
    assert talk.question == "Should I add green to the tags?"
    assert talk.say("drop red", edit("tags", "drop red", at="/0", state="removed")) == {}
    assert (talk.goal.drafts[0].proposed, talk.goal.drafts[0].unconfirmed) == (["blue", "green"], ["/1"])
    assert talk.say("ok", edit("tags", "ok", add="green")) == {"tags": ["blue", "green"]}


def test_a_branch_of_a_union_names_its_own_missing_keys():
    talk = Talk("by bank", value("pay", {"kind": "bank"}, "bank"))
    assert (talk.question, talk.goal.drafts[0].status) == ("What are the IBAN and name?", "unknown")
    talk.say("Ann", edit("pay", "Ann", at="/name", value="Ann"))
    assert talk.question == "What is the IBAN?"


def test_a_yes_adopts_only_the_part_that_was_asked_about():
    talk = Talk("to Leeds", value("address", {"city": "Leeds", "street": "Main Street"}, "Leeds"))
    assert talk.question == "Just to confirm, should the street be Main Street?"
    assert talk.say("yes", value("address", {"city": "York", "street": "Main Street"}, "yes")) == {}
    assert talk.question == "Just to confirm, should the city be York?"


def test_an_unselected_correction_is_offered_and_then_counts_as_selected():
    talk = Talk("A1", value("orderId", "A1"))
    assert talk.say("sorry, A2", value("orderId", "A2"), fields=[]) == {}
    assert talk.say("yes", value("orderId", "A2", "yes")) == {"orderId": "A2"}


def test_a_huge_bad_value_costs_neither_the_turn_nor_the_value_before():
    talk = Talk("red", value("tags", ["red"], "red"))
    talk.say("other", value("tags", [{"n": "x" * 1000}] * 900, "other"))
    assert [(each.before, each.has_proposed) for each in talk.goal.drafts] == [(["red"], False)]


def test_a_draft_outlives_its_field_until_it_is_dismissed():
    first, later = Talk("unsure", edit("seats", "unsure", state="unknown")).result, Intent(schema=DISCOUNT)
    [draft] = first.effective.intents[0].drafts
    touched = turn("ok", {"kind": "answer", "goals": [{"id": first.turn.intent_ids[0]}]}, first, later, fields="all")
    assert touched.next_question == draft.question
    assert len(turn("ok", STATEMENT, touched, later, dismiss=[draft.id]).ready()) == 1


def test_a_date_refused_for_want_of_a_reference_time_says_so():
    assert "referenceTime" in Talk("tomorrow", value("day", "2026-03-02", "tomorrow")).result.issues[0].message


@pytest.mark.parametrize("secret", ["hunter2", "abc"])
def test_a_secret_is_never_asked_back(secret):
    talk = Talk("it is abc", value("password", secret, "abc"))
    [issue] = talk.result.issues
    assert secret not in json.dumps([talk.result.agenda[0].to_dict(), issue.message, issue.candidates])
    assert talk.say("yes", value("password", secret, "yes")) == {}
    talk.chat.prepare(f"It is {secret}")
    assert secret not in talk.chat.prepare("hello").accept(STATEMENT).next_question


def test_the_state_keeps_no_hash_of_a_removed_secret():
    talks = [Talk(f"it is {each}", value("password", each)) for each in ("hunter2", "letmein")]
    for talk in talks:
        talk.say("drop it", edit("password", "drop it", state="removed"))
    assert talks[0].result.effective.declined == talks[1].result.effective.declined
    assert talks[0].say("go on", value("password", "hunter2"), quoted=True) == {}


def test_history_does_not_bring_back_what_was_removed_until_the_user_agrees():
    talk = Talk("5 seats, red, blue", value("seats", 5), value("tags", ["red", "blue"], "red, blue"))
    talk.say("drop those", edit("seats", "drop", state="removed"), edit("tags", "drop", at="/0", state="removed"))
    assert talk.say("go on", value("seats", 5), edit("tags", "red", add="red"), kind="amendment", quoted=True) == {}
    assert talk.say("yes", value("seats", 5, "yes")) == {"seats": 5}


def test_a_refused_offer_does_not_come_back_from_the_assistants_question():
    talk = Talk("my order", value("orderId", "777", "my order"))
    talk.chat.reply(talk.question)
    talk.say("No", edit("orderId", "No", state="unchanged"), kind="rejection")
    assert talk.say("go on", value("orderId", "777"), quoted=True) == {}


def test_a_removed_fact_does_not_reach_a_new_goal_from_history():
    chat = Conversation(Intent(schema=SHOP))
    chat.prepare("It is A1").accept(STATEMENT | {"facts": [value("orderId", "A1")]})
    chat.prepare("Forget it").accept(STATEMENT | {"facts": [edit("orderId", "Forget it", state="removed")]})
    assert chat.prepare("Track").accept(request_for("Track", values=[value("orderId", "A1")])).ready() == []


def test_a_correction_belongs_to_the_goal_and_another_fact_does_not():
    talk = Talk("A1", value("orderId", "A1"))
    error = error_of(talk.say, "Sorry, it is A2", kind="statement", facts=[value("orderId", "A2")])
    assert [(each.rule, each.path) for each in error.violations] == [("SEMANTIC_INVARIANT", "/facts/0")]
    assert talk.say("My other order is A2", kind="statement", facts=[value("orderId", "A2")]) == {"orderId": "A1"}


@pytest.mark.parametrize("origin", ["/context/nothing", "/context/previousIssues/0/message", "i-none", "/context", ""])
def test_from_names_a_value_that_exists_and_is_no_guess(origin):
    talk = Talk("my order", value("orderId", "777", "my order"))
    error = error_of(talk.say, "the same", edit("orderId", "the same", from_=origin))
    assert [(each.rule, each.path) for each in error.violations] == [("REFERENCE_NOT_FOUND", "/goals/0/values/0/from")]


@pytest.mark.parametrize("outcome", ["done", "withdrawn"])
def test_a_goal_that_has_left_can_be_asked_for_again(outcome):
    talk = Talk("A1", value("orderId", "A1"))
    chat, old = talk.chat, talk.goal.id
    if outcome == "done":
        chat.complete(old)
    withdrawal = [{"op": "withdraw", "id": old, "quote": "Leave it"}] * (outcome == "withdrawn")
    chat.prepare("Leave it").accept({"kind": "withdrawal", "decisions": withdrawal})
    handoff = chat.prepare("Add that back, as before")
    remembered = {"id": old, "goal": "Do it", "outcome": outcome, "values": {"orderId": "A1"}}
    assert handoff.task.input["context"]["previousGoals"] == [remembered]
    result = handoff.accept(request_for("Add that back", values=[edit("orderId", "as before", from_=old)]))
    assert [each.inputs for each in result.ready()] == [{"orderId": "A1"}]


def test_only_the_latest_finished_goals_are_remembered():
    chat = Conversation(Intent())
    for number in range(MAX_GOALS + 3):
        done = [each.id for each in chat.ready()]
        chat.prepare(f"job {number}", done=done).accept(request_for(f"job {number}"))
    remembered = chat.prepare("next").task.input["context"]["previousGoals"]
    assert [each["goal"] for each in remembered] == [f"job {number}" for number in range(2, MAX_GOALS + 2)]


def test_an_excerpt_keeps_what_was_said_around_what_was_pasted():
    log = "".join(f"line {number}: don't panic\n" for number in range(600))
    kept = excerpt(f"Fix this.\n```\n{log}```\nNever push.\n```\n{log}```\n别改配置。")
    assert all(part in kept for part in ("Fix this.", "Never push.", "别改配置。", "line 0: don't panic\n", "[…]"))


@pytest.mark.parametrize("text", ["word " * 2000, "字" * 2000, "." * 9000, "a\n" * 5000, "短句。" * 2000])
def test_an_excerpt_is_bounded_and_cuts_no_word(text):
    kept = excerpt(text)
    assert len(kept.encode()) <= MAX_EXCERPT_BYTES
    assert set(kept.replace("。", " ").split()) <= {"[…]", *text.replace("。", " ").split()}


def test_what_makes_a_goal_wait():
    not_yet = {"kind": "prohibition", "quote": "don't deploy yet", "phase": True, "forbids": {"action": "deploy"}}
    goals = [
        goal("test", id="new1"),
        goal("ship", id="new2", constraints=[not_yet]),
        goal("build", id="new3", parent="new2"),
        goal("deploy", parent="new2", action="deploy") | {"quote": "then deploy"},
    ]
    order = [("new2", "new1"), ("new2", "new3")]
    relations = [{"kind": "depends_on", "from": start, "to": end, "quote": "then"} for start, end in order]
    candidate = {"kind": "request", "goals": goals, "relations": relations}
    result = turn("test, ship, build, then deploy; but don't deploy yet", candidate)
    test, ship, build, _ = result.walk()
    waits = [[], [test.id, build.id], [test.id], [ship.constraints[0].id, test.id]]
    assert ([each.waits_for for each in result.agenda], result.ready()) == (waits, [test])


def test_one_of_two_fields_is_asked_for():
    schema = {"properties": {"email": TEXT, "phone": TEXT}, "anyOf": [{"required": ["email"]}, {"required": ["phone"]}]}
    talk = Talk("Tell me", schema=schema)
    assert talk.question == "Could you give me the email address or phone number?"
    talk.say("555", value("phone", "555"))
    assert (talk.question, talk.result.ready()) == (None, [talk.goal])


def test_an_open_question_keeps_its_wording_and_its_reference_until_it_is_resolved():
    issue = {"code": "AMBIGUOUS_REFERENCE", "goal": "new1", "message": "Two orders fit", "options": ["A1", "A2"]}
    first = turn("Cancel A1 or A2", request_for("Cancel", id="new1") | {"issues": [issue]})
    aside = turn("Thanks", STATEMENT, first)
    assert (aside.next_question, aside.next_question.id) == ("Do you mean A1 or A2?", "q1")
    assert [(each.resolved, each.description) for each in aside.effective.intents[0].references] == [
        (False, "Two orders fit")
    ]

    # The Node package writes a description of its own, may scope a rule to the reference, and keeps no wording.
    stored = aside.effective.to_dict()
    del stored["questions"]
    [node_goal] = stored["intents"]
    node_goal["references"][0]["description"] = "that order"
    scope = {"type": "target", "intentId": node_goal["id"], "referenceId": node_goal["references"][0]["id"]}
    node_goal["constraints"] = [{"id": "c1", "kind": "prohibition", "text": "No refund", "scope": scope}]
    answer = {"kind": "answer", "decisions": [{"op": "resolve", "id": "q1", "quote": "A2"}]}
    [ready] = turn("A2", answer, baseline=stored).ready()
    assert (ready.references, ready.constraints[0].scope.type) == ([], "intent")


def test_an_unread_message_is_asked_for_and_answered():
    talk = Talk("A1", value("orderId", "A1"), schema=DISCOUNT)
    talk.chat.prepare("等等，改成A2")
    waiting = talk.chat.prepare("hello there").accept(STATEMENT)
    [unread] = waiting.unread
    assert (waiting.ready(), waiting.agenda[0].waits_for) == ([], [unread.id])
    assert waiting.next_question == "抱歉，您的消息“等等，改成A2”没能处理，请您再说一遍好吗？"
    entry = {"id": talk.goal.id, "quote": "照办", "values": [value("orderId", "A2")]}
    resolve = {"op": "resolve", "id": unread.id, "quote": "照办"}
    result = talk.chat.prepare("照办").accept({"kind": "answer", "goals": [entry], "decisions": [resolve]})
    assert ([each.inputs for each in result.ready()], result.turn.retired[0].id) == ([{"orderId": "A2"}], unread.id)


@pytest.mark.parametrize(
    ("name", "rule", "english", "chinese"),
    [
        ("orderId", TEXT | {"title": "Orderid"}, "What is the order ID?", "请问订单号是多少？"),
        ("num_passengers", {"type": "integer"}, "How many passengers?", "请问乘客数是多少？"),
        ("n", {"type": "integer", "title": "the number of seats"}, "How many seats?", "请问座位数是多少？"),
        ("to", TEXT, "What is the destination?", "请问目的地是哪里？"),
        ("tags", {"type": "array"}, "What are the tags?", "请问标签是什么？"),
        ("carrier", TEXT | {"title": "快递公司"}, "What is the carrier?", "请问快递公司是什么？"),
        ("weight", {"type": "number", "x-unit": "kg"}, "What is the weight, in kilograms?", "请问重量是多少公斤？"),
        ("giftWrap", {"type": "boolean"}, "Would you like gift wrap?", "请问是否需要礼品包装？"),
        ("has_insurance", {"type": "boolean"}, "Do you have insurance?", "请问是否有保险？"),
        ("needsWheelchair", {"type": "boolean"}, "Do you need a wheelchair?", "请问是否需要轮椅？"),
        ("is_new_patient", {"type": "boolean"}, "Are you a new patient?", "请问您是否为新患者？"),
        ("accept_terms", {"type": "boolean"}, "Do you accept the terms?", "请问您是否接受条款？"),
        ("weight_kg", {"type": "number"}, "What is the weight, in kilograms?", "请问重量是多少公斤？"),
        ("to_city", {"type": "string"}, "What is the destination city?", "请问目的城市是哪里？"),
        ("recipient", {"type": "string"}, "Who is the recipient?", "请问收件人是谁？"),
        (
            "reasonCode",
            {"enum": ["DAMAGED", "WRONG_ITEM"]},
            "What is the reason: damaged or wrong item?",
            "请问原因是破损还是发错货？",
        ),
        ("pnr", TEXT | {"x-question": "Your booking code?"}, "Your booking code?", "Your booking code?"),
    ],
)
def test_questions_are_in_a_customers_words_and_script(name, rule, english, chinese):
    schema = {"properties": {name: rule}, "required": [name]}
    assert Talk("Send it to 北京 please", schema=schema).question == english
    assert Talk("Ship to 北京市朝阳区", schema=schema).question == english
    talk = Talk("帮我 ship 一下", schema=schema)
    talk.say("A100")
    assert talk.question == chinese
    fixed = Intent(schema=schema, language="en")
    assert turn("帮我寄", request_for("帮我寄"), intent=fixed, fields="all").next_question == english


def test_a_result_stored_before_there_was_an_agenda_opens_with_no_ready_goal():
    saved = json.loads((Path(__file__).parents[1] / "lifecycle/conversation-1.json").read_text(encoding="utf-8"))
    result = IntentResult.model_validate(saved["last"])
    assert (result.effective.to_dict(), result.ready()) == (saved["last"]["effective"], [])


def test_with_no_value_before_another_answer_closes_no_draft_and_a_no_spares_the_accepted_parts():
    talk = Talk("the usual", value("seats", 3, "the usual"))
    talk.say("A100", value("orderId", "A100"), {"field": "seats", "state": "unchanged", "quote": "A100"})
    assert talk.question.field == "seats"

    talk = Talk("red and the usual", value("tags", ["red", "big"], "red and the usual"))
    assert talk.say("No", {"field": "tags", "state": "unchanged", "quote": "No"}, kind="rejection") == {"tags": ["red"]}


@pytest.mark.parametrize(("message", "quote"), [("Not 3", "3"), ("不是3", "3"), ("Yes. Actually no.", "Yes")])
def test_a_refusal_that_spells_the_offer_adopts_nothing(message, quote):
    talk = Talk("the usual", value("seats", 3, "the usual"))
    assert (talk.say(message, value("seats", 3, quote)), talk.question.field) == ({}, "seats")
    assert talk.say("No, 3", value("seats", 3)) == {"seats": 3}


def test_earlier_words_neither_undo_a_rejection_nor_close_a_draft():
    talk = Talk("Order A1, 4 seats", value("orderId", "A1"), value("seats", 4))
    talk.say("No, B2", value("orderId", "B2"), kind="rejection")
    talk.say("and my wife", {"field": "seats", "add": 1, "quote": "my wife"}, kind="amendment")
    assert talk.say("go on", value("orderId", "A1"), value("seats", 4), kind="amendment", quoted=True) == {}


def test_the_draft_of_a_field_that_left_the_schema_can_be_dismissed():
    saved = Talk("the usual", value("seats", 3, "the usual")).chat.save()
    chat = Conversation.load(Intent(schema={"properties": {"city": TEXT}}), saved)
    chat.dismiss(chat.next_question.id)
    assert len(chat.ready()) == 1


def unclear(text, *messages):
    issues = [{"code": "AMBIGUOUS_REFERENCE", "message": each, "goal": "new1"} for each in messages]
    return request_for(text, id="new1") | {"issues": issues}


def test_a_question_keeps_its_id_until_the_next_result():
    chat = Conversation(Intent())
    chat.prepare("Ship").accept(unclear("Ship", "a", "b", "c"))
    chat.dismiss("q1")
    chat.dismiss(chat.next_question.id)
    assert chat.next_question.id == "q3"
    handoff = chat.prepare("that one")
    assert handoff.task.input["state"]["questions"] == [{"id": "q3", "message": "c"}]
    assert handoff.accept({"kind": "answer", "decisions": [{"op": "resolve", "id": "q3", "quote": "that one"}]}).ready()


def test_two_goals_with_the_same_doubt_each_need_their_answer():
    result = turn("Delete it", unclear("Delete it", "Which?"), turn("Fix it", unclear("Fix it", "Which?")))
    result = turn(
        "the bug", {"kind": "answer", "decisions": [{"op": "resolve", "id": "q1", "quote": "the bug"}]}, result
    )
    assert [each.state for each in result.agenda] == ["ready", "asking"]


def in_a_row(*texts, **keys):
    goals = [goal(text, id=f"new{n}") for n, text in enumerate(texts)]
    links = [
        {"kind": "before", "from": f"new{n}", "to": f"new{n + 1}", "quote": "then", **keys}
        for n in range(len(texts) - 1)
    ]
    chat = Conversation(Intent())
    result = chat.prepare(" then ".join(texts)).accept({"kind": "request", "goals": goals, "relations": links})
    return chat, result.turn.intent_ids


def test_the_order_holds_across_a_withdrawn_goal():
    chat, (build, test, _) = in_a_row("Build", "Test", "Deploy")
    withdrawal = {"kind": "withdrawal", "decisions": [{"op": "withdraw", "id": test, "quote": "Skip"}]}
    assert [each.waits_for for each in chat.prepare("Skip the test").accept(withdrawal).agenda] == [[], [build]]


def test_a_condition_can_be_dismissed_as_soon_as_its_goal_is_complete():
    chat, (check, order) = in_a_row("Check", "Order", kind="conditional", condition="in stock")
    chat.complete(check)
    chat.dismiss(*chat.agenda[0].waits_for)
    assert [each.id for each in chat.ready()] == [order]
    assert [each.id for each in chat.prepare("ok").accept(STATEMENT).ready()] == [order]


def test_a_goal_that_is_completed_during_a_turn_is_not_ready_again():
    chat, [ship] = in_a_row("Ship")
    handoff = chat.prepare("Don't email me")
    chat.complete(ship)
    rules = [{"kind": "prohibition", "quote": "Don't email me"}]
    result = handoff.accept({"kind": "amendment", "goals": [{"id": ship, "constraints": rules}]})
    assert [each.text for each in chat.effective.constraints] == ["Don't email me"]
    assert (result.ready(), [each.id for each in result.turn.retired]) == ([], [ship])


def test_a_refusal_names_the_other_field_and_the_unit():
    fields = {"speed": {"enum": ["standard", "express"]}, "weight": {"type": "number", "x-unit": "kg"}}
    express = {"properties": {"speed": {"const": "express"}}, "required": ["speed"]}
    schema = {"properties": fields, "if": express, "then": {"properties": {"weight": {"maximum": 5}}}}
    talk = Talk("8 kg by express", value("speed", "express"), value("weight", 8, "8 kg"), schema=schema)
    assert talk.question.startswith("Sorry, with this speed, the weight can be at most 5 kilograms.")
