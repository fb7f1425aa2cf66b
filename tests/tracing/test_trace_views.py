"""What the page is told to show, with no browser."""

import pytest
from helpers import DISCOUNT, goal, request_for, value
from traced import submit, watched

from intent_runtime.adapters.trace.reading import read_trace
from intent_runtime.transports.page.views import trace_views


@pytest.fixture
def say(tmp_path):
    """Runs a turn on top of the one before, and returns its view."""
    with watched(tmp_path / "trace.jsonl", schema=DISCOUNT) as intent:

        def say(message, *candidates, **options):
            result = submit(intent, message, *candidates, fields="all", baseline=say.state, **options)
            say.state = result and result.effective
            return trace_views(read_trace(tmp_path / "trace.jsonl")).recognitions[-1]

        say.state = None
        yield say


def nodes(tree):
    return [each for node in tree for each in (node, *nodes(node["children"]))]


def quoted(view):
    """Each passage as it looks with one quote in brackets, with the texts of the nodes tied to that quote."""
    texts = {node["tie"]: node.get("text") for node in nodes(view["tree"])}
    found = set()
    for passage in view["passages"]:
        for index in {index for _, indexes in passage["pieces"] for index in indexes}:
            shown = "".join(f"[{words}]" if index in indexes else words for words, indexes in passage["pieces"])
            found |= {(passage["root"], shown.replace("][", ""), texts.get(t)) for t in view["marks"][index]["ties"]}
    return found


def outline(tree):
    return [(node.get("text") or node["valid"], node.get("mark"), *outline(node["children"])) for node in tree]


def test_overlapping_quotes_among_emoji_each_keep_their_words_and_a_lane(say):
    forbidden = {"kind": "prohibition", "quote": "a1😀别取消"}
    view = say("👨‍👩‍👧𠮷查 Ａ1😀别取消", request_for("查 A1", constraints=[forbidden], values=[value("orderId", "A1")]))
    assert quoted(view) == {
        ("input", "👨‍👩‍👧𠮷[查 Ａ1]😀别取消", "查 A1"),
        ("input", "👨‍👩‍👧𠮷查 [Ａ1]😀别取消", '"A1"'),
        ("input", "👨‍👩‍👧𠮷查 [Ａ1😀别取消]", "Ａ1😀别取消"),
    }
    assert sorted(mark["lane"] for mark in view["marks"]) == [0, 1, 2]


@pytest.mark.parametrize(
    ("shown", "given", "quote"),
    [("订单155 优惠[5]", 5, "5"), ("订单1.5 优惠[5]", 5, "5"), ("订单二十号 优惠[十]", 10, "十")],
)
def test_a_number_is_marked_where_it_stands_whole(say, shown, given, quote):
    view = say(shown.replace("[", "").replace("]", ""), request_for("订单", values=[value("discount", given, quote)]))
    assert ("input", shown, str(given)) in quoted(view)


def test_words_that_occur_twice_are_marked_inside_their_own_goal(say):
    goals = [goal(text, values=[value("discount", 5)]) for text in ("甲减5", "乙减5")]
    found = quoted(say("甲减5，乙减5", {"kind": "request", "goals": goals}))
    assert {shown for _, shown, text in found if text == "5"} == {"甲减[5]，乙减5", "甲减5，乙减[5]"}


def test_quotes_from_the_context_and_the_baseline_are_marked_there(say):
    say("look up 000123", request_for("look up", values=[value("orderId", "000123")]))
    first = {"id": say.state.intents[0].id, "quote": "as noted", "values": [value("discount", 7)]}
    refund = goal("refund it", values=[value("orderId", "000123")])
    candidate = {
        "kind": "request",
        "goals": [first, refund],
        "constraints": [{"kind": "prohibition", "quote": "no calls"}],
    }
    assert quoted(say("refund it as noted", candidate, context={"notes": ["😀 no calls, please"], "a/b": 7})) == {
        ("input", "[refund it] as noted", "refund it"),
        ("input", "refund it [as noted]", "look up"),
        ("baseline", "[000123]", '"000123"'),
        ("context", "😀 [no calls], please", "no calls"),
        ("context", "[7]", "7"),
    }


def test_the_tree_keeps_what_went_in_its_place(say):
    goals = [
        goal("price", id="new1", values=[value("isVip", True, "VIP"), value("discount", 15)]),
        goal("text", parent="new1", constraints=[{"kind": "preference", "quote": "soon"}]),
        goal("pack"),
    ]
    say("price VIP 15, text soon, pack", {"kind": "request", "goals": goals})
    price, text, pack = (each.id for each in say.state.walk())
    candidate = {
        "kind": "mixed",
        "goals": [{"id": price, "values": [value("isVip", False, "no VIP")]}, goal("mail")],
        "decisions": [{"op": "withdraw", "id": text, "quote": "no text"}],
    }
    view = say("no VIP, no text, mail", candidate, done=[pack])
    assert outline(view["tree"]) == [
        ("price", None, ("false", "changed"), ("15", "invalidated"), ("text", "withdrawn", ("soon", "withdrawn"))),
        ("pack", "done"),
        ("mail", "added"),
    ]
    assert {text for _, shown, text in quoted(view) if "[no text]" in shown} == {"text", "soon"}


@pytest.mark.parametrize(
    ("candidate", "marked", "rule"),
    [
        (
            '```json\n{"kind":"request",\t"goals": [{"quote" : "no", "goal": "g"}]}\n```',
            '"quote" : "no"',
            "SOURCE_INVALID",
        ),
        (
            '<think>{"kind"}</think> {"kind": "request", "goals": [{"quote": "hi"}]}',
            '{"quote": "hi"}',
            "MISSING_REQUIRED",
        ),
        ('{"kind": "statement", "a\\/\\u4e2d": 1.50e2}', '"a\\/\\u4e2d": 1.50e2', "UNKNOWN_KEY"),
        ('{"normalized": "😀", kind: 1}', "kind: 1}", "STRUCTURE"),
        ('{"kind": 1, "kind": 2}', '{"kind": 1, "kind": 2}', "STRUCTURE"),
        ("", "", "STRUCTURE"),
        pytest.param("[" * 3000, "", None, id="too deep"),
    ],
)
def test_a_violation_is_marked_in_the_models_own_text(say, candidate, marked, rule):
    [shown] = say("hi", candidate)["candidates"]
    assert "".join(text for text, _ in shown["pieces"]) == candidate
    assert "".join(text for text, violations in shown["pieces"] if violations) == marked
    assert [each["rule"] for each in shown["violations"]] == ([rule] if rule else [])


def test_a_mark_on_the_whole_candidate_leaves_one_inside_it_visible(say):
    [shown] = say("hi, never call", request_for("hi", values=[value("orderId", "hello")]))["candidates"]
    assert [text for text, violations in shown["pieces"] if violations] == ['"quote": "hello"', "}"]


def test_a_runaway_candidate_is_shortened_but_keeps_its_violations(say):
    [shown] = say("hi", {"kind": "statement", "normalized": "x" * 500_000, "last": 1})["candidates"]
    head, left_out, tail, marked, _ = shown["pieces"]
    assert (len(head[0] + tail[0]), left_out > 480_000, marked) == (20_000, True, ('"last": 1', [0]))


@pytest.mark.parametrize("shown", ["订单 温度-5 优惠[5]", "订单 5 thousand, less [5]"])
def test_the_occurrence_that_the_engine_used_is_marked(say, shown):
    message = shown.replace("[", "").replace("]", "")
    assert ("input", shown, "5") in quoted(say(message, request_for(message, values=[value("discount", 5)])))


def test_two_goals_with_the_same_text_stay_two(say):
    goals = [goal("refund", values=[value("orderId", order)]) for order in ("A1", "B2")]
    view = say("refund A1 and refund B2", {"kind": "request", "goals": goals})
    assert {shown for _, shown, text in quoted(view) if text == "refund"} == {
        "[refund] A1 and refund B2",
        "refund A1 and [refund] B2",
    }
    labels = [f"refund ({each.id})" for each in say.state.intents]
    assert [entry["goal"] for entry in view["result"]["agenda"]] == labels
    assert {report["owner"] for report in view["result"]["fields"]} == set(labels)


def test_an_illegal_value_does_not_make_the_old_one_look_illegal(say):
    say("price 8", request_for("price", values=[value("discount", 8)]))
    view = say(
        "make it 50",
        {"kind": "amendment", "goals": [{"id": say.state.intents[0].id, "values": [value("discount", 50)]}]},
    )
    [node] = view["tree"][0]["children"]
    assert (node["valid"], node["text"], node["mark"]) == ("8", "50", "invalid")
    assert outline(view["before"]) == [("price", None, ("8", None))]


def test_each_forbidding_clause_shows_what_accounted_for_it(say):
    message = "Ship it. Don't call me. Don't ask why."
    candidate = request_for("Ship it", constraints=[{"kind": "prohibition", "quote": "Don't call me"}])

    def clauses(*candidates):
        return [(each["status"], *each.get("accounts", [])[:1]) for each in say(message, *candidates)["clauses"]]

    assert clauses("no JSON") == [("unread",), ("unread",)]
    assert clauses(candidate) == [("unread", "prohibition: Don't call me"), ("unread",)]
    assert clauses(candidate | {"notRules": ["Don't ask why"]}) == [
        ("accounted_for", "prohibition: Don't call me"),
        ("not_a_rule", "notRules: Don't ask why"),
    ]
