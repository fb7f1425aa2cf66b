import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intent_runtime.engine.contract.config import Limits
from intent_runtime.engine.contract.errors import IntentError, Violations
from intent_runtime.engine.contract.request import read_request
from intent_runtime.engine.quotes.folding import fold
from intent_runtime.engine.quotes.material import Material


def material(text, *, answering=False, **request):
    return Material(read_request({"input": text, **request}, Limits()), answering=answering)


def source_of(quote, within):
    """The source as a tuple, or the hint of the violation."""
    violations = Violations()
    if citation := within.cite(quote, "/quote", violations):
        violations.raise_any()
        return tuple(citation.ref.to_dict().values())
    (violation,) = violations.error().violations
    assert (violation.rule, violation.path) == ("SOURCE_INVALID", "/quote")
    return violation.hint


def goal(name, **keys):
    empty = {"domain": None, "action": None, "target": None, "inputs": {}, "extensions": {}}
    lists = {"constraints": [], "references": [], "children": []}
    return {"id": name, "goal": f"Do {name}", "understanding": "clear", **empty, **lists, **keys}


def baseline(*goals, constraints=()):
    head = {"schemaVersion": "2.0-draft.6", "coverage": "complete", "scope": "current_request"}
    return head | {"intents": list(goals), "constraints": list(constraints), "relations": [], "unresolved": []}


@pytest.mark.parametrize(
    ("text", "quote", "words"),
    [
        ("查询订单０００１２３。", "订单 000123", "订单０００１２３"),
        ("Do  NOT\r\ncancel it", " do not cancel ", "Do  NOT\r\ncancel"),
        ("Don’t say “hi”", "don't say 'hi'", "Don’t say “hi”"),
        ("改成「加急」", '"加急"', "「加急」"),
        ("Hauptstraße 5", "HAUPTSTRASSE", "Hauptstraße"),
        ("the oﬃce", "office", "oﬃce"),
        ("a cafe\u0301 near", "café", "cafe\u0301"),
        ("Vi\u00ea\u0323t Nam", "Việt", "Vi\u00ea\u0323t"),
        ("ｶﾞｲﾄﾞ", "ガイド", "ｶﾞｲﾄﾞ"),
        ("can\u00adcel it", "cancel", "can\u00adcel"),
        ("Notable: no table", "table", "table"),
        ("不是VIP客户", "vip", "VIP"),
        ("go 🇺🇸🇩🇪", "🇩🇪", "🇩🇪"),
        ("👍🏽 ok", "👍🏽", "👍🏽"),
    ],
)
def test_a_source_carries_its_own_characters(text, quote, words):
    assert source_of(quote, material(text)) == ("input", "", words)


@pytest.mark.parametrize(
    ("text", "quote", "hint"),
    [
        ("look at this", " \n", "blank"),
        ("look at this", "a", "inside a word"),
        ("Zu\u0308rich", "rich", "inside a word"),
        ("can\u200bcel", "cel", "inside a word"),
        ("cancel it", "cancle it", "not in"),
        ("café", "cafe", "not in"),
        ("cafe\u0301", "cafe", "not in"),
        ("Maß", "mas", "not in"),
        ("각", "가", "not in"),
        ("👍🏽", "👍", "not in"),
        ("👨\u200d👩\u200d👧", "👩", "not in"),
        ("🇺🇸🇪🇸", "🇸🇪", "not in"),
    ],
)
def test_a_quote_that_is_not_there_whole_is_refused(text, quote, hint):
    assert hint in source_of(quote, material(text))


def test_the_input_comes_before_the_context_and_that_before_the_baseline():
    within = material("red", context={"a/b": ["green", "red"]}, baseline=baseline(goal("g", target="red green blue")))
    assert source_of("red", within) == ("input", "", "red")
    assert source_of("green", within) == ("context", "/a~1b/0", "green")
    assert source_of("blue", within) == ("baseline", "/intents/0/target", "blue")


def test_only_the_scalars_of_a_context_are_material():
    messages = [{"role": "assistant", "text": "Casa Verde"}]
    within = material("x", context={"n": 1.5, "b": True, "z": None, "l": ["ab", "cd"], "previousMessages": messages})
    assert source_of("1.5", within) == ("context", "/n")
    assert source_of("true", within) == ("context", "/b")
    assert source_of("casa verde", within) == ("context", "/previousMessages/0/text", "Casa Verde")
    for quote in ("null", "ab cd", "previousMessages", "assistant"):
        assert "not in" in source_of(quote, within)


def test_offers_count_only_in_an_answer():
    context = {
        "previousIssues": [7, {"message": "Which one", "candidates": [{"id": "o1", "description": "email"}]}],
        "previousInferences": [{"explanation": "Perhaps", "candidate": "billing"}],
    }
    answer = material("yes", context=context, answering=True)
    assert source_of("email", answer) == ("context", "/previousIssues/1/candidates/0/description", "email")
    assert source_of("billing", answer) == ("context", "/previousInferences/0/candidate", "billing")
    assert all("not in" in source_of(quote, answer) for quote in ("Which one", "o1", "Perhaps"))
    assert all("not in" in source_of(quote, material("yes", context=context)) for quote in ("email", "billing"))


def test_a_goal_that_is_done_is_no_material_and_moves_no_pointer():
    rule = {"id": "c", "kind": "prohibition", "text": "Never cancel", "scope": {"type": "global"}}
    live = goal("live", children=[goal("child", inputs={"to": {"room": 301}}, expectedOutput=["a receipt"])])
    state = baseline(goal("over", children=[goal("below")]), live, constraints=[rule])
    within = material("x", baseline=state, done=["over"])
    assert source_of("301", within) == ("baseline", "/intents/1/children/0/inputs/to/room")
    assert source_of("receipt", within) == ("baseline", "/intents/1/children/0/expectedOutput/0", "receipt")
    assert source_of("cancel", within) == ("baseline", "/constraints/0/text", "cancel")
    assert all("not in" in source_of(quote, within) for quote in ("Do over", "Do below"))


def test_a_quote_with_endless_occurrences_is_refused_at_the_limit():
    with pytest.raises(IntentError) as raised:
        source_of("aa", material("x", context={"doc": "a" * 500_000}))
    assert (raised.value.code, raised.value.details.limit) == ("RESOURCE_LIMIT", "maxQuoteChecks")


AWKWARD = st.text("aAsSßﬁfi１1²½ \u3000eéÊ\u0301\u0323ｶﾞガ각가ΣςİǅＡ订。", min_size=1, max_size=10)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(AWKWARD)
def test_folding_agrees_with_unicode_normalisation(text):
    assert fold(text) == fold(unicodedata.normalize("NFKC", text)) == fold(text.replace("İ", "i").casefold())


@settings(derandomize=True, max_examples=400, deadline=None)
@given(AWKWARD, st.integers(0, 9), st.integers(1, 4))
def test_every_occurrence_is_the_quote(text, start, length):
    quote = fold(text)[start : start + length]
    assert all(fold(each.words) == quote for each in material(f"订{text}").occurrences(quote))
    assert not fold(text) or any(material(text).occurrences(text))
