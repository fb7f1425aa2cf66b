"""Noticing, lifting, outliving and enforcing, through the public interface."""

import runpy
from decimal import Decimal
from pathlib import Path

import pytest
from helpers import STATEMENT, error_of, goal, request_for, turn, value, violations_of

from intent_runtime import Intent
from intent_runtime.engine.contract.request import check_from_tool

ORDER = {"type": "object", "properties": {"id": {"type": "string"}, "amount": {"type": "number"}}}
SHOP = Intent(actions=dict.fromkeys(("find", "cancel", "refund", "email"), ORDER))


def rule(quote, **keys):
    return {"kind": "prohibition", "quote": quote, **keys}


def ruled(text="never push", **keys):
    result = turn(text, {"kind": "request", "constraints": [rule(text, **keys)]})
    return result, result.effective.constraints[0].id


def withdraw(message, result, rule_id, kind="amendment", **options):
    return turn(
        message, {"kind": kind, "decisions": [{"op": "withdraw", "id": rule_id, "quote": message}]}, result, **options
    )


def texts(result):
    return [each.text for each in result.effective.all_constraints()]


def order(action, order_id, *rules, after=None, **options):
    message = ", ".join([f"{action} {order_id}", *(each["quote"] for each in rules)])
    entry = goal(f"{action} {order_id}", action=action, values=[value("id", order_id)], constraints=list(rules))
    return turn(message, {"kind": "request", "goals": [entry]}, after, SHOP, **options)


def finished(result):
    return turn("thanks", STATEMENT, result, SHOP, done=[each.id for each in result.effective.intents])


def test_one_violation_names_every_unread_clause_and_one_round_mends_it():
    clauses = [f"don't touch part{n}" for n in range(30)]
    message = f"Tidy up. {'. '.join(clauses)}"
    [violation] = error_of(turn, message, request_for("Tidy up")).violations
    assert violation.rule == "PROHIBITION_UNREAD"
    assert all(f'"{each}"' in violation.hint for each in clauses)
    result = turn(message, request_for("Tidy up", constraints=[*map(rule, clauses[1:])]) | {"notRules": clauses[:1]})
    assert (texts(result), result.turn.not_rules) == (clauses[1:], clauses[:1])


def test_an_invented_goal_is_mended_before_the_clauses_are_counted():
    assert violations_of("Tidy up, but no renames", request_for("Delete it")) == {("SOURCE_INVALID", "/goals/0/quote")}
    assert violations_of("Tidy up, but no renames", request_for("Tidy up")) == {("PROHIBITION_UNREAD", "/constraints")}


def test_one_rule_said_of_each_of_many_goals():
    goals = [goal(f"find A{n}", constraints=[rule("don't cancel it")]) for n in range(170)]
    message = ". ".join(f"find A{n}, don't cancel it" for n in range(170))
    assert len(texts(turn(message, {"kind": "request", "goals": goals}))) == 170


def test_a_quote_accounts_for_one_clause_and_its_repeats():
    candidate = {"kind": "request", "constraints": [rule("Don't call")]}
    assert texts(turn("Don't call. I repeat: don't call!", candidate)) == ["Don't call"]
    [violation] = error_of(turn, "Don't call my wife. Don't call.", candidate).violations
    assert "my wife" in violation.hint
    cut = {"kind": "request", "constraints": [rule("call")]}
    assert violations_of("Don't call", cut) == {("PROHIBITION_UNREAD", "/constraints")}


@pytest.mark.parametrize(
    ("message", "quote", "refused"),
    [
        ("Don't cancel or refund it", "refund it", True),
        ("不要取消订单", "要取消订单", True),
        ("Refunds are not allowed", "Refunds", True),
        ("Don't cancel it and send the invoice", "send the invoice", False),
        ("Don't cancel it today. Tomorrow, cancel it", "cancel it", False),
        ("Tell Kim not to come", "Tell Kim not to come", False),
    ],
)
def test_a_goal_cut_out_of_a_negation(message, quote, refused):
    candidate = request_for(quote) | {"notRules": [message]}
    if refused:
        assert violations_of(message, candidate) == {("SEMANTIC_INVARIANT", "/goals/0/quote")}
    else:
        assert turn(message, candidate).ready()[0].goal == quote


def test_without_a_sign_the_user_is_asked_and_a_yes_lifts():
    first, rule_id = ruled()
    assert texts(withdraw("yes", first, rule_id)) == ["never push"]
    asked = withdraw("What a day", first, rule_id)
    assert (texts(asked), asked.turn.changes, asked.status) == (["never push"], [], "partial")
    assert asked.next_question == 'You set a restriction earlier: "never push". Would you like to lift it?'
    for answer in ("no", "Yes, it still holds"):
        again = withdraw(answer, asked, rule_id, "answer")
        assert (texts(again), again.effective.unresolved) == (["never push"], asked.effective.unresolved)
    lifted = withdraw("yes", asked, rule_id, "answer")
    assert (texts(lifted), lifted.next_question) == ([], None)
    kept = turn("no", {"kind": "answer", "decisions": [{"op": "confirm", "id": rule_id, "quote": "no"}]}, asked)
    assert (texts(kept), kept.next_question) == (["never push"], None)


@pytest.mark.parametrize(
    ("language", "message", "lifts"),
    [
        *((None, each, True) for each in ("Du kannst jetzt pushen", "Можно делать push", "プッシュしてもいいです")),
        ("sv", "Kör på", True),
        *(
            (None, each, False)
            for each in ("Darf ich pushen?", "Schau bitte:\n> pushen erlaubt", "Rio de Janeiro", "42")
        ),
        ("de", "Thanks for that", False),
    ],
)
def test_a_language_without_a_table_gets_the_checks_that_need_no_cues(language, message, lifts):
    first, rule_id = ruled()
    candidate = {
        "kind": "amendment",
        "decisions": [{"op": "withdraw", "id": rule_id, "quote": message.split("> ")[-1]}],
    }
    assert texts(turn(message, candidate, first, Intent(language=language) if language else None)) == ["never push"] * (
        not lifts
    )


def test_a_language_without_a_table_has_no_forbidding_clauses():
    assert all(turn(each, STATEMENT).status == "complete" for each in ("No hay problema", "領収書は不要です"))


def test_the_question_follows_the_messages_script():
    assert "不要推送" in withdraw("今天真热", *ruled("不要推送")).next_question.partition("吗")[0]


@pytest.mark.parametrize("kind", ["statement", "unclear"])
def test_a_statement_withdraws_and_rewords_nothing(kind):
    first, rule_id = ruled()
    assert error_of(withdraw, "go ahead", first, rule_id, kind).violations[0].path == "/decisions/0"
    reworded = {"kind": kind, "constraints": [{"id": rule_id, "quote": "go ahead"}]}
    assert violations_of("go ahead", reworded, first) == {("SEMANTIC_INVARIANT", "/constraints/0")}


def test_a_permission_for_one_time_lasts_until_the_next_message():
    first, rule_id = ruled(forbids={"commands": ["git push"]})
    call = ("shell", {"command": "git push"})
    once = withdraw("You can push just this once", first, rule_id)
    assert [each.path for each in once.turn.changes[0].deltas] == ["/suspended"]
    later = turn("thanks", STATEMENT, once)
    assert [each.verdict(*call).kind for each in (first, once, later)] == ["forbidden", "unasked", "forbidden"]
    assert later.effective.constraints == first.effective.constraints


def test_a_not_yet_and_a_narrower_forbids_are_weakening():
    first = order("find", "A1", rule("don't email me", forbids={"action": "email"}))
    [found] = first.walk()
    for keys in ({"phase": True}, {"kind": "preference"}, {"forbids": {"action": "cancel"}}):
        edit = {"id": found.constraints[0].id, "quote": "thanks", "text": "don't email me", **keys}
        result = turn("thanks", {"kind": "amendment", "goals": [{"id": found.id, "constraints": [edit]}]}, first, SHOP)
        assert result.find(found.id).constraints == found.constraints
        assert result.next_question


def test_a_widened_rule_keeps_what_it_forbade():
    first, rule_id = ruled("Don't touch db/", forbids={"paths": ["db/"]})
    edit = {"id": rule_id, "quote": "Don't touch db/ or infra/", "forbids": {"paths": ["infra/"]}}
    result = turn(edit["quote"], {"kind": "amendment", "constraints": [edit]}, first)
    assert result.effective.constraints[0].forbids.paths == ["db/", "infra/"]


def test_pasted_words_take_no_goal_away():
    first = order("find", "A1", rule("don't cancel it"))
    candidate = {
        "kind": "withdrawal",
        "decisions": [{"op": "withdraw", "id": first.turn.intent_ids[0], "quote": "drop it"}],
    }
    assert violations_of("Look:\n> drop it", candidate, first, SHOP) == {("SOURCE_INVALID", "/decisions/0/quote")}
    assert texts(turn("drop it", candidate, first, SHOP)) == []


@pytest.mark.parametrize(
    ("text", "accepted"),
    [
        *(
            ("Save 5 rows to out/a.csv", True),
            ("Save 1,200 rows (e.g. 5MB) and/or 40", True),
            ("Save rows/files", True),
        ),
        *(("Save 4 rows", False), ("Save 50 rows", False), ("Save to out/b.csv", False), ("Save as user_id", False)),
    ],
)
def test_a_wording_invents_no_number_path_or_identifier(text, accepted):
    message = "Save five of the 1200 rows or 40 files to out/a.csv."
    candidate = {"kind": "request", "goals": [{"quote": "Save", "goal": text}]}
    if accepted:
        assert turn(message, candidate).ready()[0].goal == text
    else:
        assert violations_of(message, candidate) == {("SOURCE_INVALID", "/goals/0/goal")}


def test_forbids_is_held_against_the_material():
    def candidate(**forbids):
        return {"kind": "request", "constraints": [rule("don't touch db or A1", forbids=forbids)]}

    message = "don't touch db or A1"
    assert texts(turn(message, candidate(paths=["db/**"], values={"id": "A1"}), intent=SHOP)) == [message]
    wrong = candidate(paths=["infra/"], values={"id": "A2"}, action="touch")
    found = {path.removeprefix("/constraints/0/forbids/") for _, path in violations_of(message, wrong, intent=SHOP)}
    assert found == {"paths/0", "values", "action"}
    assert turn(message, candidate(action="", paths=[])).effective.constraints[0].forbids is None


def test_the_four_verdicts():
    result = order("cancel", "A1", rule("don't email me", forbids={"action": "email"}))
    [asked] = result.ready()
    passed, stopped = result.verdict("cancel", {"id": "A1", "amount": None}), result.verdict("email", {"to": "kim"})
    assert (passed.kind, passed.goal, bool(passed)) == ("asked", asked, True)
    assert (stopped.kind, stopped.rule, bool(stopped)) == ("forbidden", asked.constraints[0], False)
    assert {result.verdict(*call).kind for call in [("cancel", {"id": "A2"}), ("refund", {"id": "A1"})]} == {"unasked"}
    unsure = order("cancel", "A1", rule("don't be rude")).verdict("cancel", {"id": "A1"})
    assert (unsure.kind, unsure.rule.text) == ("unsure", "don't be rude")


def test_a_call_must_carry_all_the_goals_values():
    entry = goal("refund", action="refund", values=[value("id", "A1"), value("amount", 19.9)])
    result = turn("refund 19.9 on A1", {"kind": "request", "goals": [entry]}, intent=SHOP)
    assert result.verdict("refund", {"id": "A1", "amount": Decimal("19.90")}).kind == "asked"
    assert result.verdict("refund", {"id": "A1"}).kind == "unasked"


@pytest.mark.parametrize("is_done", [False, True])
def test_a_rule_said_of_one_order_does_not_stop_another(is_done):
    first = order("find", "A1", rule("don't cancel it", forbids={"action": "cancel"}))
    result = order("cancel", "A2", after=finished(first) if is_done else first)
    kinds = [result.verdict("cancel", values).kind for values in ({"id": "A2"}, {"id": "A1"}, {})]
    assert kinds == ["asked", "forbidden", "forbidden"]


def test_a_prohibition_outlives_its_goal_with_an_origin():
    first = order("find", "A1", rule("don't refund yet", phase=True, forbids={"action": "refund"}))
    [found] = first.walk()
    [kept] = finished(first).effective.constraints
    assert first.effective.without([found.id]).constraints == [kept]
    assert (kept.id, kept.scope.type) == (found.constraints[0].id, "global")
    assert kept.origin.to_dict() == {"intentId": found.id, "goal": "find A1", "values": {"id": "A1"}, "phase": True}
    states = [order("refund", each, after=finished(first)).agenda[0].state for each in ("A1", "A2")]
    assert states == ["waiting", "ready"]


def test_equal_prohibitions_merge_and_the_one_that_goes_is_listed():
    result = None
    for order_id in ("A1", "A2", "A1"):
        result = finished(order("find", order_id, rule("don't cancel it"), after=result))
    assert [each.origin.values["id"] for each in result.effective.constraints] == ["A1", "A2"]
    assert [each.text for each in result.turn.retired] == ["find A1", "don't cancel it"]
    said_of_all = turn("don't cancel it", {"kind": "request", "constraints": [rule("don't cancel it")]}, result, SHOP)
    assert said_of_all.effective.constraints[-1].origin is None


def test_a_thousand_stay_in_force_without_swelling_the_task():
    state = finished(order("find", "A0", rule("don't cancel it", forbids={"action": "cancel"}))).effective.to_dict()
    [one] = state["constraints"]
    many = [one | {"id": f"c{n}", "origin": one["origin"] | {"values": {"id": f"A{n}"}}} for n in range(1000)]
    message = "You can cancel A7 now"
    few, handoff = (SHOP.prepare(message, baseline=state | {"constraints": each}) for each in (many[:20], many))
    assert len(handoff.task.to_json()) < len(few.task.to_json()) + 100
    assert "c7" in [each["id"] for each in handoff.task.input["state"]["constraints"]]
    result = handoff.accept({"kind": "amendment", "decisions": [{"op": "withdraw", "id": "c7", "quote": message}]})
    assert [result.verdict("cancel", {"id": each}).kind for each in ("A7", "A8")] == ["unasked", "forbidden"]


def test_a_condition_outlives_the_goal_that_it_hung_on():
    link = {"kind": "conditional", "from": "new1", "to": "new2", "condition": "it is in stock", "quote": "if it is in"}
    candidate = {"kind": "request", "goals": [goal("Check", id="new1"), goal("order", id="new2")], "relations": [link]}
    first = turn("Check; if it is in, order", candidate)
    link_id = first.effective.relations[0].id
    checked = turn("ok", STATEMENT, first, done=first.turn.intent_ids[:1])
    assert (checked.agenda[0].waits_for, texts(checked)) == ([link_id], ["it is in stock"])
    assert [each.goal for each in turn("ok", STATEMENT, checked, dismiss=[link_id]).ready()] == ["order"]


def test_dismiss_takes_questions_and_from_python_prohibitions():
    first, rule_id = ruled()
    asked = withdraw("What a day", first, rule_id)
    result = turn("ok", STATEMENT, asked, dismiss=["q1", rule_id])
    assert [(each.kind, each.id) for each in result.turn.retired] == [("constraint", rule_id), ("question", "q1")]
    assert (texts(result), result.status) == ([], "complete")
    assert error_of(turn, "ok", STATEMENT, asked, dismiss=["q1", "q2"]).details.path == "/dismiss/1"
    assert error_of(check_from_tool, {"dismiss": ["q1", rule_id]}, asked.effective).details.path == "/dismiss/1"
    assert error_of(check_from_tool, {"unread": []}, None).code == "INPUT_INVALID"


def test_the_agent_loop_runs_only_what_was_asked(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "agent_loop.py"))
    assert capsys.readouterr().out.splitlines() == [
        "cancel(A2): not run: the user did not ask for this",
        "cancel(A1): cancelled A1",
        'email(A1): not run: the user said "don\'t email me"',
    ]


@pytest.mark.parametrize("message", ["You can push, but don't touch the tests", "也不要退款"])
def test_lifting_one_rule_does_not_account_for_another(message):
    result, rule_id = ruled()
    candidate = {"kind": "amendment", "decisions": [{"op": "withdraw", "id": rule_id, "quote": message}]}
    assert violations_of(message, candidate, result) == {("PROHIBITION_UNREAD", "/constraints")}


@pytest.mark.parametrize("message", ["Don't push", "Don't go ahead", "Don't lift that rule", "别取消这个限制"])
def test_a_decision_accounts_for_a_clause_about_its_own_rule(message):
    assert texts(withdraw(message, *ruled())) == ["never push"]


@pytest.mark.parametrize("clause", ["don't delete the logs", "don't cancel it"])
def test_confirming_an_open_goals_rule_does_not_account_for_a_new_one(clause):
    first = order("find", "A1", rule("don't cancel it"))
    [kept] = first.effective.all_constraints()
    confirming = {"kind": "mixed", "decisions": [{"op": "confirm", "id": kept.id, "quote": clause}]}
    entry = goal("find A2", action="find", values=[value("id", "A2")])
    found = violations_of(f"find A2, {clause}", confirming | {"goals": [entry]}, first, SHOP)
    assert found == {("PROHIBITION_UNREAD", "/constraints")}


def test_confirming_accounts_for_a_rule_that_is_said_again():
    first = order("find", "A1", rule("don't cancel it"))
    [kept] = first.effective.all_constraints()
    confirming = {"kind": "confirmation", "decisions": [{"op": "confirm", "id": kept.id, "quote": "never cancel it"}]}
    assert texts(turn("Remember, never cancel it", confirming, first, SHOP)) == [kept.text]


def test_a_rule_said_again_reaches_further_than_its_origin():
    done = finished(order("find", "A1", rule("don't cancel it", forbids={"action": "cancel"})))
    [kept] = done.effective.constraints
    entry = goal("find A2", action="find", values=[value("id", "A2")])
    confirming = {
        "kind": "mixed",
        "goals": [entry],
        "decisions": [{"op": "confirm", "id": kept.id, "quote": kept.text}],
    }
    assert violations_of(f"find A2, {kept.text}", confirming, done, SHOP) == {("PROHIBITION_UNREAD", "/constraints")}

    wider = "don't cancel it or any other order"
    result = turn(wider, {"kind": "amendment", "constraints": [{"id": kept.id, "quote": wider}]}, done, SHOP)
    assert [each.verdict("cancel", {"id": "A2"}).kind for each in (done, result)] == ["unasked", "forbidden"]


def test_an_id_says_which_thing_a_rule_is_about_whatever_the_other_values():
    values = [value("id", "A1"), value("amount", 10)]
    again = rule("don't refund it again", forbids={"action": "refund"})
    candidate = request_for("Refund", action="refund", values=values, constraints=[again])
    done = finished(turn("Refund 10 on A1, and don't refund it again", candidate, intent=SHOP))
    calls = ({"id": "A1", "amount": 20}, {"id": "A2", "amount": 10})
    assert [done.verdict("refund", each).kind for each in calls] == ["forbidden", "unasked"]


def test_a_goals_rule_reaches_another_goal_that_does_what_it_names():
    asked = order("cancel", "A2")
    named = rule("don't cancel A2", forbids={"action": "cancel", "values": {"id": "A2"}})
    assert order("cancel", "A1", named, after=asked).verdict("cancel", {"id": "A2"}).kind == "forbidden"

    not_yet = rule("don't cancel it yet", phase=True, forbids={"action": "cancel"})
    states = [order("find", each, not_yet, after=asked).agenda[0].state for each in ("A2", "A3")]
    assert states == ["waiting", "ready"]


def test_a_forbids_that_could_match_nothing_does_not_pass_for_enforcement():
    assert (
        order("cancel", "A1", rule("no fees", forbids={"paths": [" "]})).verdict("cancel", {"id": "A1"}).kind
        == "unsure"
    )
    [violation] = error_of(order, "cancel", "A1", rule("no fees", forbids={"values": {"extra": "fees"}})).violations
    assert violation.rule == "FIELD_OWNERSHIP"


def test_words_that_the_user_did_not_say_cannot_narrow_or_reverse_a_rule():
    result, rule_id = ruled()
    edit = {"id": rule_id, "quote": "Thanks", "text": "never push on Fridays"}
    assert texts(turn("Thanks", {"kind": "amendment", "constraints": [edit]}, result)) == ["never push"]
    reversed_rule = rule("never push", text="Pushing is allowed")
    assert texts(turn("never push", {"kind": "request", "constraints": [reversed_rule]})) == ["never push"]


@pytest.mark.parametrize(("said", "written"), [("最多退五百元", "最多退五千元"), ("at most five", "no more than six")])
def test_a_limit_in_words_is_the_users(said, written):
    candidate = {"kind": "request", "constraints": [{"kind": "requirement", "quote": said, "text": written}]}
    assert violations_of(said, candidate) == {("SOURCE_INVALID", "/constraints/0/text")}


def test_pasted_words_lift_no_precondition():
    result = turn("Ship once paid", request_for("Ship", constraints=[{"kind": "precondition", "quote": "once paid"}]))
    [shipping] = result.effective.intents
    edit = {"id": shipping.constraints[0].id, "quote": "optional"}
    for keys in (
        {"goals": [{"id": shipping.id, "constraints": [edit | {"kind": "preference"}]}]},
        {"decisions": [edit | {"op": "withdraw"}]},
    ):
        [violation] = error_of(turn, "See:\n> optional", {"kind": "amendment", **keys}, result).violations
        assert "pasted" in violation.hint


def test_one_yes_answers_one_question():
    result, rule_id = ruled()
    refund = goal("refund the lamp", action="refund", values=[value("amount", 20, "the lamp")])
    lifting = {"op": "withdraw", "id": rule_id, "quote": "hmm"}
    result = turn("hmm, refund the lamp", {"kind": "mixed", "goals": [refund], "decisions": [lifting]}, result, SHOP)
    adopting = {"id": result.agenda[0].intent_id, "values": [value("amount", 20, "Yes")]}
    result = turn(
        "Yes", {"kind": "answer", "goals": [adopting], "decisions": [lifting | {"quote": "Yes"}]}, result, SHOP
    )
    assert (result.ready()[0].inputs, texts(result)) == ({"amount": 20}, ["never push"])


def test_of_words_that_stand_twice_the_source_is_the_place_that_counts():
    result, rule_id = ruled()
    message = "Kim said you can push. I checked. So you can push."
    candidate = {"kind": "amendment", "decisions": [{"op": "withdraw", "id": rule_id, "quote": "you can push"}]}
    assert turn(message, candidate, result).turn.changes[0].source_refs[0].start == message.rindex("you")

    message = "不要取消订单A1，取消订单B2"
    result = turn(message, request_for("取消订单", constraints=[rule("不要取消订单A1")]))
    assert result.turn.changes[0].source_refs[0].start == message.rindex("取消")


@pytest.mark.parametrize(
    ("reply", "lifts"),
    [
        ("The tests pass. Shall I push now?", True),
        ("现在可以 push 吗？", True),
        ("Shall I run the tests?", False),
        ("Should I still not push?", False),
        ("I will push later.", False),
    ],
)
def test_a_yes_lifts_a_rule_if_the_assistant_has_just_asked_for_that(reply, lifts):
    context = {"previousMessages": [{"role": "assistant", "text": reply}]}
    assert texts(withdraw("Yes", *ruled(), kind="answer", context=context)) == ["never push"] * (not lifts)
