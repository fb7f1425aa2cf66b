"""What the page is told to show, with no browser."""

import pytest
from helpers import DISCOUNT, goal, request_for, value
from traced import submit, watched

from intent_runtime.adapters.trace.reading import read_trace
from intent_runtime.transports.page.views import recognition_view


@pytest.fixture
def say(tmp_path):
    """Runs a turn on top of the one before, and returns its view."""
    with watched(tmp_path / "trace.jsonl", schema=DISCOUNT) as intent:

        def say(message, *candidates, **options):
            result = submit(intent, message, *candidates, fields="all", baseline=say.state, **options)
            say.state = result and result.effective
            return recognition_view(read_trace(tmp_path / "trace.jsonl").recognitions[-1])

        say.state = None
        yield say


def nodes(tree):
    return [each for node in tree for each in (node, *nodes(node["children"]))]


def quoted(view):
    """Each passage as it looks with one quote in brackets, with the texts of the nodes tied to that quote."""
    texts = {node["tie"]: node["text"] for node in nodes(view["tree"])}
    found = set()
    for passage in view["passages"]:
        for index in {index for _, indexes in passage["pieces"] for index in indexes}:
            shown = "".join(f"[{words}]" if index in indexes else words for words, indexes in passage["pieces"])
            found |= {(passage["root"], shown.replace("][", ""), texts.get(t)) for t in view["marks"][index]["ties"]}
    return found


def outline(tree):
    return [(node["text"], node.get("mark"), *outline(node["children"])) for node in tree]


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
    first = {"id": say.state.intents[0].id, "values": [value("discount", 7)]}
    refund = goal("refund it", values=[value("orderId", "000123")])
    candidate = {
        "kind": "request",
        "goals": [first, refund],
        "constraints": [{"kind": "prohibition", "quote": "no calls"}],
    }
    assert quoted(say("refund it", candidate, context={"notes": ["😀 no calls, please"], "a/b": 7})) == {
        ("input", "[refund it]", "refund it"),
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
    ("candidate", "line", "rule"),
    [
        (
            '```json\n{"kind": "request", "goals": [{"quote": "no", "goal": "g"}]}\n```',
            '"quote": "no",',
            "SOURCE_INVALID",
        ),
        ('{"kind": "request", "goals": [{"quote": "hi"}]}', '{"quote": "hi"}', "MISSING_REQUIRED"),
        ('{"kind": "statement", "a/b": 12345678901234567890}', '"a/b": 12345678901234567890', "UNKNOWN_KEY"),
        ('{"normalized": "😀", kind: 1}', "kind: 1}", "STRUCTURE"),
        ('{"kind": 1, "kind": 2}', '{"kind": 1, "kind": 2}', "STRUCTURE"),
        pytest.param("[" * 3000, "[" * 3000, None, id="too deep"),
    ],
)
def test_a_violation_stands_on_the_line_that_it_points_at(say, candidate, line, rule):
    [shown] = say("hi", candidate)["candidates"]
    [marked] = [each for each in shown["lines"] if "violations" in each or rule is None]
    assert (marked["text"], [each["rule"] for each in marked.get("violations", [])]) == (line, [rule] if rule else [])


def test_a_runaway_candidate_is_shortened_but_keeps_its_violations(say):
    [shown] = say("hi", {"kind": "statement", "first": ["x" * 100_000, *range(5000)], "last": 1})["candidates"]
    assert sum(len(line["text"]) for line in shown["lines"]) < 20_000
    assert [line["text"] for line in shown["lines"] if "violations" in line] == ['"first": [', '"last": 1']
    assert shown["lines"][-1]["text"].endswith("more lines")
