from itertools import pairwise

import pytest
from field_turns import compiled, on, outcomes, said, turn, when

from intent_runtime.engine.contract.budgets import CheckBudget
from intent_runtime.engine.contract.errors import IntentError

TEXT, NUMBER, FLAG = {"type": "string"}, {"type": "number"}, {"type": "boolean"}
INVALID = "invalid FIELD_VALUE_INVALID"
DEPENDENT = "unknown FIELD_DEPENDENCY_MISSING"
UNDETERMINED = "unknown FIELD_VALIDATION_UNDETERMINED"
INVALIDATED = "invalidated FIELD_INVALIDATED"
MISSING = "not_provided FIELD_REQUIRED_MISSING"


def limit(condition, **rules):
    return {"if": condition, "then": on(**rules)}


VIP = on(isVip=FLAG | {"title": "VIP"}, discount=NUMBER, note=TEXT) | {
    "if": when(isVip=True),
    "then": on(discount={"maximum": 20}),
    "else": on(discount={"maximum": 10}),
}
EXCLUSIVE = on(coupon={"type": "string", "maxLength": 6}, gift=TEXT) | {"not": {"required": ["coupon", "gift"]}}
BASKET = on(items={"type": "array", "items": TEXT, "maxItems": 3}, small=FLAG) | limit(
    when(small=True), items={"maxItems": 1}
)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (said(None), "explicit_null"),
        (said(0), "present"),
        (said(state="not_applicable"), "not_applicable"),
        (said(state="removed"), "removed FIELD_REQUIRED_MISSING"),
        (said(state="unknown"), "unknown FIELD_APPLICABILITY_UNKNOWN"),
        (said(state="invalid"), INVALID),
        (said([1, 2]), "invalid FIELD_CARDINALITY_MISMATCH"),
        (said(-1, supported=False), INVALID),
        (said(1, supported=False), UNDETERMINED),
    ],
)
@pytest.mark.parametrize("chinese", [False, True])
def test_a_field_that_is_spoken_of_has_a_new_value_or_a_draft_or_nothing(given, expected, chinese):
    schema = on(qty={"anyOf": [{"type": "number", "minimum": 0}, {"type": "null"}]}) | {"required": ["qty"]}
    check = turn(schema, {"qty": given}, {"qty": 7}, chinese=chinese)
    (report,) = check.reports
    assert outcomes(check) == {"qty": expected}
    assert check.values == ({"qty": given.value} if report.has_value else {})
    assert (report.explanation is None) == (expected == "present")
    for text in filter(None, [report.explanation, *(issue.questions[0].question for issue in check.issues)]):
        assert ("qty" in text) == (text == report.explanation)
        assert text.isascii() != chinese
    assert [each.before for each in check.drafts] == [7] * (report.status in ("unknown", "invalid"))


def test_order_of_reports_and_values():
    check = turn(
        VIP, {"isVip": False}, {"other": 1, "note": "n", "discount": 15, "isVip": True}, selected=["note", "isVip"]
    )
    assert [(each.field, each.trigger) for each in check.reports] == [
        ("note", "selection"),
        ("isVip", "selection"),
        ("discount", "invalidation"),
    ]
    assert list(check.values.items()) == [("other", 1), ("note", "n"), ("isVip", False)]


@pytest.mark.parametrize(
    ("chinese", "given", "explanation", "question"),
    [
        (
            False,
            {"isVip": False, "discount": 15},
            "discount is 15, above the maximum of 10, given isVip.",
            "Sorry, in this case the discount can be at most 10. What would you like instead?",
        ),
        (
            False,
            {"discount": 15},
            "discount depends on isVip, not yet known. In some cases discount is 15, above the maximum of 10.",
            "Whether discount can be 15 depends on more. VIP: yes or no?",
        ),
        (
            True,
            {"isVip": False, "discount": 15},
            "discount 为 15，超过最大值 10（取决于 isVip）。",
            "抱歉，这种情况下优惠不能超过10。请问您想改成多少？",
        ),
    ],
)
def test_wording(chinese, given, explanation, question):
    (issue,) = turn(VIP, given, chinese=chinese).issues
    assert (issue.message, issue.questions[0].question) == (explanation, question)


def test_a_fault_inside_an_optional_value_is_named():
    lines = {"type": "array", "items": on(qty={"minimum": 1})}
    (report,) = turn(on(lines={"anyOf": [lines, {"type": "null"}]}), {"lines": [{"qty": 2}, {"qty": 0}]}).reports
    assert (report.path, report.explanation) == ("/lines/1/qty", "lines[1].qty is 0, below the minimum of 1.")


def test_a_missing_choice_lists_its_options():
    carrier = {"title": "Carrier", "anyOf": [{"title": "CarrierEnum", "enum": ["sf", "ems"]}, {"type": "null"}]}
    (issue,) = turn(on(carrier=carrier) | {"required": ["carrier"]}, {}).issues
    assert issue.questions[0].question == "Which carrier would you like: sf or ems?"


def test_an_unsupported_value_is_offered_only_if_a_yes_could_adopt_it():
    (issue,) = turn(EXCLUSIVE, {"gift": said("G7", supported=False)}, {"coupon": "SPRING"}).issues
    assert (issue.candidates[0].description, issue.questions[0].option_ids) == ("G7", [issue.candidates[0].id])
    (issue,) = turn(VIP, {"discount": said(25, supported=False)}).issues
    assert (issue.code, issue.candidates) == ("FIELD_VALUE_INVALID", None)


def test_an_unsupported_value_settles_nothing():
    assert outcomes(turn(VIP, {"isVip": said(True, supported=False), "discount": 15}))["discount"] == DEPENDENT


@pytest.mark.parametrize(
    "append", [said(["a", 1], only_appends=True), said(["a", "b"], only_appends=True, supported=False)]
)
@pytest.mark.parametrize("selected", [["items"], []])
def test_an_append_that_is_not_accepted_leaves_the_list(append, selected):
    stored = {"items": ["a"], "small": False}
    assert turn(BASKET, {"items": append}, stored, selected=selected).values == stored


def test_a_list_left_by_a_failed_append_must_still_hold():
    append = said(["a", "b", "c"], only_appends=True)
    assert turn(BASKET, {"items": append, "small": True}, {"items": ["a"]}).values == {"items": ["a"], "small": True}
    assert turn(BASKET, {"items": append, "small": True}, {"items": ["a", "b"]}).values == {"small": True}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("old", {}),
        ("new", {"note": INVALIDATED}),
        (said(state="unknown"), {"note": INVALIDATED}),
        (said(state="removed"), {"note": "removed"}),
    ],
)
def test_unselected_fields(given, expected):
    check = turn(VIP, {"note": given}, {"note": "old"}, selected=[])
    assert (outcomes(check), check.values) == (expected, {} if expected else {"note": "old"})


def test_a_stored_value_is_unsettled_only_by_news_of_what_it_hangs_on():
    assert turn(VIP, {"note": "n"}, {"discount": 15}).values == {"discount": 15, "note": "n"}
    assert outcomes(turn(VIP, {"isVip": said(state="unknown")}, {"discount": 15}))["discount"] == INVALIDATED
    assert outcomes(turn(VIP, {}, {"discount": 25, "note": 3}, selected=[])) == dict.fromkeys(
        ["discount", "note"], INVALIDATED
    )


def test_facts_are_reported_only_when_given_or_lost():
    schema = VIP | {"required": ["note", "isVip"]}
    check = turn(schema, {"isVip": said(state="removed")}, {"isVip": True, "discount": 15}, container="facts")
    assert (outcomes(check), check.values) == ({"isVip": "removed", "discount": INVALIDATED}, {})
    assert turn(schema, {"discount": 15}, {"isVip": True}, container="facts").values == {"discount": 15}


@pytest.mark.parametrize(
    ("given", "stored", "kept"),
    [
        ({"gift": "G7"}, {"coupon": "SPRING"}, {"gift": "G7"}),
        ({"gift": "G7", "coupon": "SPRING"}, {}, {}),
        ({"gift": "G7", "coupon": "TOO LONG"}, {}, {"gift": "G7"}),
        ({"gift": said("G7", this_turn=False)}, {"coupon": "SPRING"}, {"coupon": "SPRING"}),
    ],
)
def test_who_gives_way(given, stored, kept):
    assert turn(EXCLUSIVE, given, stored).values == kept


def test_a_stored_value_does_not_give_way_to_one_that_falls_anyway():
    schema = EXCLUSIVE | {"allOf": [on(online=FLAG), limit(when(online=True), gift=False)]}
    stored = {"coupon": "SPRING", "online": True}
    assert turn(schema, {"gift": "G7"}, stored).values == stored


def test_known_fields_narrow_an_unknown_one():
    rules = [limit(when(country="US"), currency={"const": "USD"}), limit(when(currency="EUR"), amount={"maximum": 10})]
    schema = on(country=TEXT, currency=TEXT, amount=NUMBER) | {"allOf": rules}
    assert outcomes(turn(schema, {"amount": 15}))["amount"] == DEPENDENT
    assert outcomes(turn(schema, {"amount": 15, "country": "US"}))["amount"] == "present"
    assert outcomes(turn(schema, {"country": "FR"}, {"amount": 15, "country": "US"}))["amount"] == INVALIDATED


def test_a_false_branch_forbids_its_condition():
    schema = on(a=NUMBER, b=NUMBER) | {"if": when(a=1, b=2), "then": False}
    assert turn(schema, {"a": 1}).values == {"a": 1}
    assert outcomes(turn(schema, {"a": 1}, {"b": 2})) == {"a": "present", "b": INVALIDATED}


def test_contradictory_rules_do_not_make_every_value_legal():
    schema = VIP | {"required": ["isVip"], "allOf": [limit(True, isVip=False)]}
    assert outcomes(turn(schema, {"discount": 15})) == {"isVip": MISSING, "discount": INVALID, "note": "not_provided"}


@pytest.mark.parametrize(
    ("own", "test", "passing", "failing"),
    [
        (TEXT, {"pattern": "^9[0-9]{4}$"}, "90210", "10001"),
        (TEXT, {"format": "email"}, "a@example.com", "a"),
        ({"type": "string", "pattern": "^[0-9]{5}$"}, {"not": {"const": "10001"}}, "90210", "10001"),
        ({"type": "integer"}, {"multipleOf": 97, "minimum": 1}, 97, 5),
        ({"type": "object"}, when(city="Oslo"), {"city": "Oslo"}, {}),
        ({"type": "array"}, {"contains": {"const": "gold"}}, ["gold"], []),
        (TEXT, {"minLength": 20_000}, "a" * 20_000, "a"),
    ],
    ids=range(7),
)
def test_a_condition_that_cannot_be_sampled_may_go_either_way(own, test, passing, failing):
    schema = compiled(on(key=own, fee=NUMBER) | limit(on(key=test) | {"required": ["key"]}, fee={"maximum": 5}))
    turns = [{"fee": 3}, {"fee": 9}, {"fee": 9, "key": passing}, {"fee": 9, "key": failing}]
    assert [outcomes(turn(schema, each))["fee"] for each in turns] == ["present", DEPENDENT, INVALID, "present"]


@pytest.mark.parametrize(
    ("rule", "kept"),
    [
        ({"maxProperties": 1}, []),
        ({"propertyNames": {"maxLength": 1}}, ["a"]),
        ({"patternProperties": {"^b": {"maximum": 0}}}, ["a"]),
        ({"allOf": [on(a=True) | {"additionalProperties": False}]}, ["a"]),
        ({"if": when(a=1), "then": on(a=True) | {"additionalProperties": TEXT}}, ["a"]),
        ({"additionalProperties": False, "unevaluatedProperties": False}, ["a", "bb"]),
    ],
)
def test_root_keywords_are_enforced(rule, kept):
    assert list(turn(on(a=NUMBER, bb=NUMBER) | rule, {"a": 1, "bb": 1}).values) == kept


def test_min_properties_can_make_a_field_required():
    assert outcomes(turn(on(a=NUMBER, b=NUMBER) | {"minProperties": 2}, {"a": 1})) == {"a": "present", "b": MISSING}


def test_past_the_budget_of_worlds_a_value_is_undetermined():
    assert outcomes(turn(VIP, {"discount": 15}, max_checks=1))["discount"] == UNDETERMINED


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        ({"pattern": "^(a+)+$"}, "a" * 60_000 + "!", INVALID),
        ({"pattern": r"^(a+)+\1$"}, "a" * 40 + "!", UNDETERMINED),
        ({"not": {"pattern": r"^(a+)+\1$"}}, "a" * 40 + "!", UNDETERMINED),
        ({"pattern": "(?=.*x)a"}, "a" * 60_000, UNDETERMINED),
        ({"pattern": "(?=.*x)a"}, "ax", "present"),
    ],
    ids=range(5),
)
def test_patterns_that_backtrack(rule, text, expected):
    assert outcomes(turn(on(s=rule), {"s": text})) == {"s": expected}


FLAGS = [f"f{number}" for number in range(48)]
CHAIN = {
    "properties": dict.fromkeys(FLAGS, FLAG),
    "allOf": [
        {"if": when(**{above: True}), "else": on(**{below: {"const": False}})} for above, below in pairwise(FLAGS)
    ],
}


def test_dozens_of_interdependent_fields_are_answered():
    assert turn(CHAIN, {"f0": False}, dict.fromkeys(FLAGS, True)).values == {"f0": False}
    assert outcomes(turn(CHAIN, {"f47": True}))["f47"] == DEPENDENT


def test_the_work_of_a_turn_is_limited_across_its_goals():
    schema, check_budget = compiled(CHAIN), CheckBudget(256)
    with pytest.raises(IntentError) as raised:
        for _ in range(512):
            turn(schema, {"f0": False}, dict.fromkeys(FLAGS, True), check_budget=check_budget)
    assert (raised.value.code, raised.value.details.limit) == ("RESOURCE_LIMIT", "maxValidationChecks")


def test_a_question_shows_no_json_and_a_local_time_is_told_what_it_lacks():
    schema = on(guests={"type": "array"}, at={"type": "string", "format": "time"})
    guests, at = turn(
        schema, {"guests": said([{"name": "Ann"}, {"name": "Bo", "age": 8}], supported=False), "at": "19:00:00"}
    ).issues
    assert guests.questions[0].question == "Just to confirm, should the guests be Ann and Bo (age 8)?"
    assert guests.candidates[0].description == '[{"name":"Ann"},{"name":"Bo","age":8}]'
    assert at.message == 'at is "19:00:00", not a valid time, which needs seconds and a UTC offset.'
