import copy
import itertools
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intent_runtime.engine.contract.budgets import CheckBudget
from intent_runtime.engine.contract.candidate import ValueEntry
from intent_runtime.engine.contract.config import Limits
from intent_runtime.engine.contract.errors import IntentError, Violations
from intent_runtime.engine.contract.request import read_request
from intent_runtime.engine.quotes.material import Material
from intent_runtime.engine.schema.business import compile_schema
from intent_runtime.engine.values.propose import Owner, Proposing, propose

TEXT, CODE, DATE = {"type": "string"}, {"type": "string", "pattern": "^[A-Z]+$"}, {"type": "string", "format": "date"}
FIELDS = {
    "any": {},
    "n": {"type": "number"},
    "day": DATE,
    "when": {"anyOf": [DATE, TEXT]},
    "at": {"type": "string", "format": "time"},
    "mode": {"anyOf": [{"enum": ["rail", 1]}, {"const": {"by": "air"}}, TEXT]},
    "summary": {"type": "object", "x-derived": True},
    "trip": {"type": "object", "properties": {"to": CODE, "name": TEXT}},
    "items": {"type": "array"},
    "codes": {"type": "array", "items": CODE},
}
SCHEMA = compile_schema({"type": "object", "properties": FIELDS}, key="schema", limits=Limits())
LABELS = compile_schema({"type": "object", "properties": {"mood": TEXT}}, key="extensionSchema", limits=Limits())


def proposals(text, *entries, stored=None, answering=False, owner="goal", goal_quoted=True, **request):
    violations, stored = Violations(), stored or {}
    before = copy.deepcopy(stored)
    material = Material(read_request({"input": text, **request}, Limits()), answering=answering)
    found = propose(
        [ValueEntry.model_validate(entry) for entry in entries],
        "",
        Owner(owner, SCHEMA, LABELS, stored, {}, text if goal_quoted else None),
        Proposing(answering, False, material, violations, CheckBudget(256), (), (), None),
    )
    assert stored == before
    violations.raise_any()
    return found


def proposal(text, *entries, **options):
    (only,) = proposals(text, *entries, **options).values()
    return only


def supports(text, value, quote=None, field="any", **options):
    return proposal(text, {"field": field, "value": value, "quote": quote or text}, **options).unconfirmed == ()


def faults(text, *entries, **options):
    with pytest.raises(IntentError) as raised:
        proposals(text, *entries, **options)
    return [(each.rule, each.path) for each in raised.value.violations]


@pytest.mark.parametrize(
    ("text", "whole", "pieces"),
    [
        ("order 000123", "000123", ["123", "00012", "777777"]),
        ("rooms 12 34", "12", ["1234", "23"]),
        ("call 138 0013 8000", "13800138000", ["1380013800"]),
        ("no table", "table", ["notable"]),
        ("notable", "notable", ["no table", "table"]),
        ("Zu\u0308rich", "Zürich", ["rich", "Zu", "Zurich"]),
        ("Maß", "MASS", ["Mas"]),
        ("10² m", "10²", ["102", "10"]),
        ("1½ cups", "1½", ["1"]),
        ("评分4.5分以上", "4.5分以上", ["5分以上", "4"]),
        ("$1,200", "1,200", ["200", "$1"]),
        ("十五号楼", "十五号楼", ["五号楼"]),
        ("周五十点", "十点", []),
        ("March 8th then", "March 8", ["th then"]),
        ("👍🏽", "👍🏽", ["👍"]),
        ("pay 150", 150, [15, 50, 150.5]),
        ("set -5", -5, [5]),
        ("9007199254740993", 9007199254740993, [9007199254740992.0]),
    ],
)
def test_a_value_must_be_whole_in_the_source(text, whole, pieces):
    assert supports(text, whole)
    assert not any(supports(text, piece) for piece in pieces)


@pytest.mark.parametrize(
    ("text", "quote", "value"),
    [
        ("twenty-five", "five", 5),
        ("twenty five", "twenty", 20),
        ("minus five", "five", 5),
        ("预算2万", "2", 2),
        ("三千五百", "五百", 500),
        ("1,200", "200", 200),
        ("1.5", "5", 5),
        ("5kg", "5k", 5000),
        ("12 34", "1234", 1234),
        ("3 cats, 4 dogs", "3 cats", 4),
        ("Zürich", "rich", "rich"),
    ],
)
def test_a_quote_cannot_clip_its_source(text, quote, value):
    assert not supports(text, value, quote)


def test_the_occurrence_that_supports_is_the_source():
    found = proposal("pay 150", {"field": "n", "value": 15, "quote": "15"}, context={"fee": 15})
    assert (found.unconfirmed, found.sources[0].pointer) == ((), "/fee")


def test_a_number_in_the_context_has_one_reading():
    assert supports("x", 1.234, "1.234", context={"n": 1.234})
    assert not supports("x", 1234, "1.234", context={"n": 1.234})


def test_of_the_baseline_only_stored_values_give_support():
    goal = {"id": "g", "goal": "Track 555 by train", "understanding": "clear", "inputs": {"any": "777"}}
    goal |= dict.fromkeys(("domain", "action", "target")) | {"extensions": {}}
    goal |= {key: [] for key in ("constraints", "references", "children")}
    state = {"schemaVersion": "2.0-draft.6", "coverage": "complete", "scope": "current_request", "intents": [goal]}
    state |= {key: [] for key in ("constraints", "relations", "unresolved")}
    assert supports("again", "777", "777", baseline=state)
    assert not supports("again", "555", "555", baseline=state)
    assert not supports("again", "rail", "train", "mode", baseline=state)


@pytest.mark.parametrize(
    ("field", "value", "expected"),
    [
        ("any", [True, None, "", {}], True),
        ("mode", "rail", True),
        ("mode", 1.0, True),
        ("mode", {"by": "air"}, True),
        ("mode", "road", False),
        ("summary", {"deep": ["anything", 7]}, True),
        ("mood", "urgent", True),
        ("when", "invented", False),
    ],
)
def test_the_schema_says_what_is_the_models_reading(field, value, expected):
    assert supports("quickly", value, field=field) is expected


def test_a_part_of_a_derived_field_is_derived():
    entry = {"field": "summary", "at": "/land", "value": "DE", "quote": "Germany"}
    assert proposal("Germany", entry, stored={"summary": {}}).unconfirmed == ()


def test_a_reading_needs_whole_words():
    assert faults("quickly", {"field": "mode", "value": "rail", "quote": "quick"}) == [("SOURCE_INVALID", "/0/quote")]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("2 March", {}, False),
        ("2 March", {"referenceTime": "2026-03-01T10:00:00Z"}, True),
        ("2 March", {"context": {"year": 2026}}, True),
        ("2 March 2026", {}, True),
        ("2 March 2025, order 120260", {}, False),
        ("20260302", {}, True),
        ("二〇二六年三月二日", {}, True),
    ],
)
def test_a_date_needs_its_year(text, options, expected):
    assert supports(text, "2026-03-02", field="day", **options) is expected


def test_each_string_keeps_the_users_case_unless_only_the_models_is_legal():
    entry = {"field": "trip", "value": {"to": "SFO", "name": "MCRAE"}, "quote": "McRae to sfo"}
    assert proposal("McRae to sfo", entry).value == {"to": "SFO", "name": "McRae"}
    appended = [{"field": field, "add": "LAX", "quote": "lax"} for field in ("codes", "items")]
    found = proposals("add lax", *appended, stored={"codes": ["SFO"]})
    assert (found["codes"].value, found["items"].value) == (["SFO", "LAX"], ["lax"])


def test_the_models_width_and_spacing_stay():
    assert (
        proposal("New  York １２", {"field": "any", "value": "New York 12", "quote": "New York 12"}).value
        == "New York 12"
    )


JSON = st.recursive(
    st.text(max_size=8) | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)


def offering(description):
    return {"context": {"previousIssues": [{"candidates": [{"description": description}]}]}, "answering": True}


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    JSON.filter(lambda value: re.search(r"\w", value) if isinstance(value, str) else value not in ([], {})),
    st.booleans(),
)
def test_a_yes_can_adopt_any_offer(value, escaped):
    offer = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=escaped)
    found = proposal("好", {"field": "any", "value": value, "quote": offer}, **offering(offer))
    assert (not found.unconfirmed, found.value) == (True, value)


def test_an_offer_supports_only_what_it_holds():
    assert supports("yes", "2026-03-02", "2026-03-02", "day", **offering("2026-03-02"))
    assert not supports("yes", 1200, "[1,200]", **offering("[1,200]"))
    assert not supports("yes", 12, "12", **offering("120"))


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.integers(-(10**8), 10**8), st.sampled_from(["{}", "{:,}", "{:,}.25"]), st.integers(0, 9), st.integers(1, 14))
def test_no_piece_of_a_number_is_supported(number, form, start, length):
    written = form.format(number)
    piece = written[start : start + length].strip(",")
    if re.search(r"\d", piece):
        value = float(piece.replace(",", ""))
        assert supports(f"pay {written} now", value, piece) is (piece == written)


@pytest.mark.parametrize(
    ("stored", "add", "text", "total"),
    [(0.1, 0.2, "0.2 more", 0.3), (5, -2, "two fewer", 3), (2**53, 1, "another", 2**53 + 1), (1.5, 0.5, "half", 2)],
)
def test_sums_are_exact_in_decimal(stored, add, text, total):
    found = proposal(text, {"field": "n", "add": add, "quote": text}, stored={"n": stored})
    assert (repr(found.value), not found.unconfirmed, found.only_appends) == (repr(total), True, False)


def test_an_appended_number_keeps_its_sign():
    found = proposal("add 5", {"field": "items", "add": -5, "quote": "5"})
    assert (found.value, found.unconfirmed) == ([-5], ("",))


def test_part_edits_use_the_stored_indexes_in_any_order():
    stored = {"items": ["paper", {"qty": 1, "a/b": "x"}, "ink", {"tags": ["old"]}]}
    edits = [
        {"at": "/0", "state": "removed", "quote": "no paper"},
        {"at": "/1/qty", "add": 2, "quote": "two more"},
        {"at": "/1/a~1b", "state": "removed", "quote": "no paper"},
        {"at": "/3/tags", "add": "red", "quote": "red"},
        {"add": "pen", "quote": "pen"},
    ]
    found = [
        proposal("no paper, two more, red, pen", *({"field": "items", **edit} for edit in order), stored=stored)
        for order in itertools.permutations(edits)
    ]
    assert found[0].value == [{"qty": 3}, "ink", {"tags": ["old", "red"]}, "pen"]
    assert (found[0].state, not found[0].unconfirmed) == (None, True)
    assert all(each == found[0] for each in found)


def test_appends_keep_their_order_and_the_doubted_one_is_named():
    found = proposal(
        "ink, pens", *({"field": "items", "add": a, "quote": q} for a, q in [("ink", "ink"), ("pen", "pens")])
    )
    assert (found.value, found.unconfirmed, found.raw_text) == (["ink", "pen"], ("/1",), "pens")


@pytest.mark.parametrize(
    ("entries", "rule", "path"),
    [
        ([{"field": "other", "value": 1}], "FIELD_OWNERSHIP", "/0/field"),
        ([{}], "MISSING_REQUIRED", "/0/value"),
        ([{"value": 1, "quote": None}], "MISSING_REQUIRED", "/0/quote"),
        ([{"state": "not_applicable", "quote": None}], "MISSING_REQUIRED", "/0/quote"),
        ([{"value": 1, "add": 1}], "STRUCTURE", "/0/add"),
        ([{"value": 1, "state": "unknown"}], "STRUCTURE", "/0/state"),
        ([{"value": 1, "at": "list"}], "STRUCTURE", "/0/at"),
        ([{"value": 1, "at": "/~2"}], "STRUCTURE", "/0/at"),
        ([{"state": "unknown", "at": "/list"}], "STRUCTURE", "/0/at"),
        ([{"add": 1e308, "at": "/big"}], "STRUCTURE", "/0/add"),
        ([{"value": 1, "times": 2}], "STRUCTURE", "/0/times"),
        ([{"times": 2, "at": "/list"}], "REFERENCE_NOT_FOUND", "/0/times"),
        ([{"times": 2, "at": "/big"}], "STRUCTURE", "/0/times"),
        ([{"value": 1, "at": "/no/part"}], "REFERENCE_NOT_FOUND", "/0/at"),
        ([{"value": 1, "at": "/list/1"}], "REFERENCE_NOT_FOUND", "/0/at"),
        ([{"value": 1, "at": "/list/-1"}], "REFERENCE_NOT_FOUND", "/0/at"),
        ([{"state": "removed", "at": "/no"}], "REFERENCE_NOT_FOUND", "/0/at"),
        ([{"field": "n", "add": 1}], "REFERENCE_NOT_FOUND", "/0/add"),
        ([{"add": 1, "at": "/list/0"}], "REFERENCE_NOT_FOUND", "/0/add"),
        ([{"value": 1}, {"value": 1}], "DUPLICATE_ID", "/1"),
        ([{"value": 1, "at": "/list/0"}, {"state": "removed"}], "DUPLICATE_ID", "/1"),
        ([{"add": 1, "at": "/list"}, {"value": [1], "at": "/list"}], "DUPLICATE_ID", "/1"),
        ([{"add": 1, "at": "/big"}, {"add": 1, "at": "/big"}], "DUPLICATE_ID", "/1"),
        ([{"value": 2, "quote": "2"}], "SOURCE_INVALID", "/0/quote"),
    ],
)
def test_what_is_wrong_with_an_entry(entries, rule, path):
    entries = [{"field": "any", "quote": "1"} | entry for entry in entries]
    assert faults("1", *entries, stored={"any": {"list": [True], "big": 1e308}}) == [(rule, path)]


def test_not_applicable_needs_no_quote_while_nothing_is_stored():
    found = proposal("x", {"field": "n", "state": "not_applicable", "value": None})
    assert (found.state, found.sources, found.raw_text) == ("not_applicable", (), None)


@pytest.mark.parametrize("edit", [{"value": 9}, {"add": 9}, {"state": "removed"}])
def test_the_context_changes_a_stored_value_only_under_the_users_words(edit):
    entry, options = {"field": "n", "quote": "9", **edit}, {"stored": {"n": 5}, "context": {"doc": "make it 9"}}
    assert faults("go on", entry, goal_quoted=False, **options) == [("SOURCE_INVALID", "/0/quote")]
    assert proposal("go on", entry, **options).this_turn


def test_history_may_give_a_fact_but_not_replace_one():
    entry, options = {"field": "n", "value": 9, "quote": "9"}, {"context": {"doc": "9"}, "goal_quoted": False}
    found = proposal("go on", entry, owner="facts", **options)
    assert (found.value, found.unconfirmed, found.this_turn) == (9, (), False)
    assert faults("go on", entry, owner="facts", stored={"n": 5}, **options) == [("SOURCE_INVALID", "/0/quote")]
    assert faults("go on", entry, **options) == [("SOURCE_INVALID", "/0/quote")]


@pytest.mark.parametrize(
    ("value", "text", "unconfirmed"),
    [
        ([{"name": "pen", "qty": 5}, {"name": "cup", "qty": 2}], "swap them", ()),
        ([{"name": "pen", "qty": 6}], "only 6", ()),
        ([{"name": "cup", "qty": 2}, {"name": "pen", "qty": 6}], "more pens", ("/1/qty",)),
        ([{"name": "cup", "qty": 2}, {"name": "pen", "qty": 5}, {"name": "ink", "qty": 2}], "and ink", ("/2/qty",)),
        ([{"name": "cup", "qty": 2}, {"name": "cup", "qty": 2}], "go on", ("/1",)),
    ],
)
def test_a_whole_value_needs_a_quote_only_for_its_new_parts(value, text, unconfirmed):
    stored = {"items": [{"name": "cup", "qty": 2}, {"name": "pen", "qty": 5}]}
    assert proposal(text, {"field": "items", "value": value, "quote": text}, stored=stored).unconfirmed == unconfirmed


@pytest.mark.parametrize("empty", ["", [], {}, None])
def test_an_empty_value_is_ignored_without_a_word_of_emptiness(empty):
    entry = {"field": "any", "value": empty}
    assert proposals("Track it", entry | {"quote": "Track it"}, entry, stored={"any": 5}) == {}
    assert proposal("leave it blank", entry | {"quote": "blank"}, stored={"any": 5}).value == empty
    assert proposal("Track it", entry | {"field": "summary", "quote": "Track it"}).value == empty


def test_hundreds_of_short_quotes_in_a_message_of_numbers_are_within_the_limit():
    entries = ({"field": "items", "add": number, "quote": str(number)} for number in range(512))
    assert proposal(" ".join(map(str, range(511, -1, -1))), *entries).unconfirmed == ()
