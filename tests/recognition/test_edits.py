"""The rules of editing that the conversations in `cases/` leave out."""

from types import SimpleNamespace

import pytest
from helpers import DISCOUNT, error_of, goal, request_for, turn, value, violations_of
from scenarios import at

from intent_runtime import Intent

INTENT = Intent(schema=DISCOUNT)


@pytest.fixture(scope="module")
def state():
    """Ship (order 07, no calls) holds pack; bill comes after Ship; no refunds at all."""
    rule = {"kind": "prohibition", "quote": "no calls"}
    candidate = {
        "kind": "request",
        "goals": [
            goal("Ship order 07", id="new1", constraints=[rule], values=[value("orderId", "07")]),
            goal("pack", parent="new1"),
            goal("bill", id="new2", target="the client"),
        ],
        "constraints": [{"kind": "prohibition", "quote": "no refunds"}],
        "relations": [{"kind": "before", "from": "new1", "to": "new2", "quote": "then"}],
    }
    result = turn("Ship order 07, pack, no calls, then bill, no refunds", candidate, intent=INTENT, fields="all")
    ship, pack, bill = result.walk()
    return SimpleNamespace(
        result=result,
        ship=ship.id,
        pack=pack.id,
        bill=bill.id,
        calls=ship.constraints[0].id,
        refunds=result.effective.constraints[0].id,
        then=result.effective.relations[0].id,
    )


def edit(state, message="do so", options=None, **parts):
    return turn(message, {"kind": "mixed", **parts}, state.result, INTENT, **(options or {}))


def decision(op, object_id, **keys):
    return {"op": op, "id": object_id, "quote": "do so", **keys}


def relation(kind, start, end, **keys):
    return {"kind": kind, "from": start, "to": end, "quote": "do so", **keys}


def log(result):
    return [(each.operation, each.target.id) for each in result.turn.changes]


def test_a_modification_has_exact_deltas(state):
    entry = {"id": state.bill, "quote": "do so", "parent": state.ship, "clear": ["target"], "outputs": ["a PDF"]}
    [change] = edit(state, goals=[entry]).turn.changes
    assert [each.to_dict() for each in change.deltas] == [
        {"path": "/target", "operation": "set", "before": "the client", "after": None},
        {"path": "/parent", "operation": "set", "before": None, "after": state.ship},
        {"path": "/expectedOutput", "operation": "set", "after": ["a PDF"]},
    ]
    assert [each.has_before for each in change.deltas] == [True, True, False]


def test_restating_a_goal_needs_no_quote_and_leaves_no_change(state):
    result = edit(state, goals=[{"id": state.bill, "goal": "bill", "optional": False, "outputs": []}])
    assert (result.effective.intents, result.turn.changes) == (state.result.effective.intents, [])


def test_a_constraint_and_a_relation_are_edited_in_place(state):
    rule = {"id": state.calls, "quote": "you may call", "text": "no calls", "kind": "preference", "phase": True}
    link = {"id": state.then, "quote": "do so", "kind": "conditional", "condition": "it arrives"}
    result = edit(state, "you may call, do so", relations=[link], goals=[{"id": state.ship, "constraints": [rule]}])
    assert log(result) == [("modify", state.calls), ("modify", state.then)]
    assert [[each.path for each in change.deltas] for change in result.turn.changes] == [
        ["/kind", "/scope"],
        ["/kind", "/condition"],
    ]
    back = turn("do so", {"kind": "amendment", "relations": [relation("before", None, None, id=state.then)]}, result)
    assert back.effective.relations == state.result.effective.relations


def test_everything_that_goes_gets_one_change(state):
    result = edit(state, decisions=[decision("withdraw", state.ship), decision("reject", state.pack)])
    assert log(result) == [
        ("withdraw", state.ship),
        ("withdraw", state.calls),
        ("withdraw", state.then),
        ("reject", state.pack),
    ]
    assert [each.id for each in result.constraints_for(state.bill)] == [state.refunds]


def test_a_relation_turned_away_from_a_withdrawn_goal_stays(state):
    moved = {"id": state.then, "quote": "do so", "to": state.pack}
    result = edit(state, relations=[moved], decisions=[decision("withdraw", state.bill)])
    assert [(each.id, each.to_id) for each in result.effective.relations] == [(state.then, state.pack)]


def test_a_repeat_is_dropped_and_its_label_means_the_original(state):
    again = {"id": "new1", "kind": "prohibition", "quote": "do so", "text": "no refunds"}
    result = edit(state, constraints=[again], decisions=[decision("modify", state.bill, **{"if": "new1"})])
    assert [(each.effect, each.condition_id) for each in result.turn.changes] == [("conditional", state.refunds)]
    both_ways = [relation("parallel", state.pack, state.bill), relation("parallel", state.bill, state.pack)]
    assert len(edit(state, relations=both_ways).turn.changes) == 1


def test_a_prohibition_withdrawn_and_said_again_still_stands(state):
    again = {"kind": "prohibition", "quote": "do so", "text": "no refunds"}
    result = edit(state, "fine, do so", constraints=[again], decisions=[decision("withdraw", state.refunds)])
    assert log(result)[1] == ("withdraw", state.refunds)
    assert [each.text for each in result.effective.constraints] == ["no refunds"]


def test_history_adds_a_precondition_without_being_a_change(state):
    rule = {"kind": "precondition", "quote": "once paid"}
    values = [value("isVip", True, "a VIP")]
    options = {"context": {"earlier": "once paid, send the bill"}, "fields": "all"}
    result = edit(state, "I am a VIP", options, goals=[{"id": state.bill, "constraints": [rule], "values": values}])
    assert result.find(state.bill).inputs == {"isVip": True}
    assert result.find(state.bill).constraints[0].text == "once paid"
    assert [[each.path for each in change.deltas] for change in result.turn.changes] == [["/inputs/isVip"]]


def test_inherited_sources_point_into_the_baseline_as_it_was_given():
    goals = [goal("first"), goal("second", values=[value("orderId", "07")])]
    first = turn("first, second 07", {"kind": "request", "goals": goals}, intent=INTENT, fields="all")
    done, kept = first.turn.intent_ids
    result = turn("ok", {"kind": "mixed", "goals": [{"id": kept}]}, first, INTENT, done=[done], fields=["orderId"])
    assert at(first.effective.to_dict(), result.field_results[0].source_refs[0].pointer) == "07"


def test_evidence_points_at_what_it_supports():
    candidate = request_for("Ship", constraints=[{"kind": "prohibition", "quote": "no calls"}])
    candidate["goals"][0]["values"], candidate["facts"] = [value("orderId", "07")], [value("discount", 5)]
    result = turn("Ship 07, no calls, 5 off", candidate, intent=INTENT, fields="all", output={"evidence": True})
    found = [(each.source_refs[0].quote, at(result.to_dict(), each.target)) for each in result.evidence]
    assert [quote for quote, _ in found] == ["Ship", "no calls", "07", "5"]
    assert [found[0][1]["goal"], found[1][1]["text"], found[2][1], found[3][1]] == ["Ship", "no calls", "07", 5]


@pytest.mark.parametrize(("text", "accepted"), [(None, False), ("Ship order 07 now", False), ("Ship order 08", True)])
def test_a_replaced_value_cannot_stay_in_the_goals_text(state, text, accepted):
    parts = {"goals": [{"id": state.ship, "quote": "08", "goal": text, "values": [value("orderId", "08")]}]}
    if accepted:
        assert edit(state, "08", {"fields": "all"}, **parts).find(state.ship).inputs == {"orderId": "08"}
    else:
        assert error_of(edit, state, "08", {"fields": "all"}, **parts).violations[0].path == "/goals/0/goal"


def faults(s):
    new_rule = {"id": "new1", "kind": "precondition", "quote": "do so"}
    withdraw_ship, withdraw_refunds = decision("withdraw", s.ship), decision("withdraw", s.refunds)
    semantic = [
        ({"goals": [{"id": s.pack}], "decisions": [withdraw_ship]}, "/goals/0"),
        ({"goals": [goal("do so", parent=s.ship)], "decisions": [withdraw_ship]}, "/goals/0"),
        ({"goals": [{"id": s.ship, "quote": "do so", "parent": s.pack}]}, "/goals/0/parent"),
        ({"goals": [{"id": s.bill, "quote": "do so", "target": "x", "clear": ["target"]}]}, "/goals/0/clear"),
        ({"constraints": [{"id": s.refunds, "quote": "do so"}], "decisions": [withdraw_refunds]}, "/constraints/0/id"),
        ({"constraints": [new_rule | {"phase": True}]}, "/constraints/0/phase"),
        ({"constraints": [new_rule], "decisions": [decision("withdraw", "new1")]}, "/decisions/0/id"),
        ({"relations": [relation("before", s.bill, s.pack)], "decisions": [withdraw_ship]}, "/relations/0/to"),
        ({"relations": [relation("conditional", s.bill, s.pack)]}, "/relations/0/condition"),
        ({"relations": [relation("before", s.bill, s.pack, condition="x")]}, "/relations/0/condition"),
        ({"decisions": [withdraw_ship, decision("confirm", s.calls)]}, "/decisions/1/id"),
        ({"decisions": [withdraw_refunds, decision("reject", s.bill, **{"if": s.refunds})]}, "/decisions/1/if"),
        (
            {"decisions": [withdraw_ship], "issues": [{"code": "CONTEXT_CONFLICT", "message": "?", "goal": s.pack}]},
            "/issues/0/goal",
        ),
    ]
    return [
        *((parts, "SEMANTIC_INVARIANT", path) for parts, path in semantic),
        ({"goals": [{"id": s.calls}]}, "REFERENCE_NOT_FOUND", "/goals/0/id"),
        ({"constraints": [{"id": s.calls, "quote": "do so"}]}, "REFERENCE_NOT_FOUND", "/constraints/0/id"),
        ({"decisions": [decision("withdraw", s.ship, **{"if": s.bill})]}, "REFERENCE_NOT_FOUND", "/decisions/0/if"),
        ({"goals": [goal("do so", id="new1")], "constraints": [new_rule]}, "DUPLICATE_ID", "/constraints/0/id"),
        ({"goals": [{"quote": "do so", "goal": " "}]}, "MISSING_REQUIRED", "/goals/0/goal"),
        ({"goals": [{"id": s.bill, "outputs": ["x"]}]}, "MISSING_REQUIRED", "/goals/0/quote"),
        ({"relations": [relation("before", s.bill, None)]}, "MISSING_REQUIRED", "/relations/0/to"),
        ({"decisions": [decision("withdraw", s.calls, quote=None)]}, "MISSING_REQUIRED", "/decisions/0/quote"),
        ({"decisions": [decision("resolve", None)]}, "MISSING_REQUIRED", "/decisions/0/id"),
        ({"relations": [relation("before", s.bill, s.pack, quote="pack")]}, "SOURCE_INVALID", "/relations/0/quote"),
        ({"decisions": [decision("withdraw", s.calls, quote="no calls")]}, "SOURCE_INVALID", "/decisions/0/quote"),
    ]


def test_each_fault_is_reported_alone_at_its_place(state):
    for parts, rule, path in faults(state):
        assert violations_of("do so", {"kind": "mixed", **parts}, state.result, INTENT) == {(rule, path)}, parts
