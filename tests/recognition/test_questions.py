from helpers import STATEMENT, goal, turn

from intent_runtime import Intent


def issue(code, message, label=None):
    return {"code": code, "message": message, "goal": label}


def resolve(label):
    return {"op": "resolve", "id": label, "quote": "so"}


def understandings(result):
    return [each.understanding for each in result.walk()]


def two_questions():
    issues = [
        issue("INTENT_INFORMATION_MISSING", "Where?", "new1"),
        issue("CONSTRAINT_CONFLICT", "Fast or cheap?", "new2"),
        issue("AMBIGUOUS_REFERENCE", "Where?", "new2"),
    ]
    goals = [goal("Ship", id="new1"), goal("pay", id="new2")]
    return turn("Ship and pay", {"kind": "request", "goals": goals, "issues": issues})


def test_the_worst_issue_sets_the_understanding_and_a_message_opens_one_question():
    result = two_questions()
    assert understandings(result) == ["incomplete", "conflicted"]
    assert result.effective.unresolved == ["Where?", "Fast or cheap?"]


def test_a_goal_becomes_clear_with_its_last_question():
    second = turn("so", {"kind": "answer", "decisions": [resolve("q1")]}, two_questions())
    assert (second.effective.unresolved, understandings(second)) == (["Fast or cheap?"], ["clear", "conflicted"])
    third = turn("so", {"kind": "answer", "decisions": [resolve("q1")]}, second)
    assert (third.status, third.effective.coverage, third.turn.changes) == ("complete", "complete", [])


def test_an_answer_can_open_the_next_question():
    first = two_questions()
    follow_up = issue("AMBIGUOUS_REFERENCE", "Which card?", first.turn.intent_ids[1])
    result = turn("so", {"kind": "answer", "decisions": [resolve("q1"), resolve("q2")], "issues": [follow_up]}, first)
    assert (result.effective.unresolved, understandings(result)) == (["Which card?"], ["clear", "ambiguous"])


def test_missing_history_is_unavailable_only_when_none_was_given():
    candidate = {"kind": "withdrawal", "decisions": [{"op": "withdraw", "quote": "昨天的"}]}
    chinese = Intent(language="zh-TW")
    alone = turn("取消昨天的", candidate, intent=chinese)
    assert (alone.effective.coverage, alone.issues[0].questions[0].question) == ("unavailable", "“昨天的”指的是什么？")
    assert turn("取消昨天的", candidate, context={"log": "nothing"}).effective.coverage == "partial"
    assert turn("hi", STATEMENT, alone).effective.coverage == "partial"


def test_a_loop_is_raised_only_in_the_turn_that_closes_it():
    def before(start, end):
        return {"kind": "before", "from": start, "to": end, "quote": "so"}

    goals = [goal("so", id=f"new{n}") for n in range(4)]
    first = turn(
        "so", {"kind": "request", "goals": goals, "relations": [before("new0", "new1"), before("new1", "new2")]}
    )
    a, _, c, d = first.turn.intent_ids
    closed = turn("so", {"kind": "amendment", "relations": [before(c, a)]}, first)
    later = turn("so", {"kind": "amendment", "relations": [before(c, d)]}, closed)
    assert [[each.code for each in result.issues] for result in (first, closed, later)] == [
        [],
        ["RELATION_CONFLICT"],
        [],
    ]
    assert closed.find(c).understanding == "conflicted"
