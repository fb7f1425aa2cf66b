"""What the tables of cues find, and what they must leave alone."""

from itertools import pairwise
from random import Random

import pytest

from intent_runtime.engine.rules.clauses import assents, forbidding_clauses, negates, pasted_spans, says_empty
from intent_runtime.engine.rules.permission import permission, weakens


def permits(message, rule="never push"):
    return permission(message, (0, len(message)), rule)


@pytest.mark.parametrize(
    ("message", "governed"),
    [
        ("Tidy up, but NEVER force push.", ["force push"]),
        ("dont call and send a letter", ["call"]),
        ("Don’t push, deploy or merge", ["push, deploy or merge"]),
        ("You mustn't wait. Avoid tolls", ["wait", "tolls"]),
        ("No renames, no new files", ["renames", "new files"]),
        ("Book it but no seafood", ["seafood"]),
        ("Pushing is not allowed", ["Pushing"]),
        ("Leave the schema alone", [""]),
        ("Never:\n- push\n- deploy\nThen rest", [":\n- push\n- deploy"]),
        ("ｄｏｎ＇ｔ push", ["push"]),
        ("查询订单，不取消订单", ["取消订单"]),
        ("請勿刪除，這個別動", ["刪除", "動"]),
        ("不要取消订单帮我查物流", ["取消订单"]),
        ("```\nnever this\n```\nDon't push", ["push"]),
        ("谢谢~~~别推送~~~", ["推送~~~"]),
    ],
)
def test_a_cue_is_found_with_the_words_that_it_governs(message, governed):
    assert [message[slice(*each.reach)].strip() for each in forbidding_clauses(message)] == governed


@pytest.mark.parametrize(
    "message",
    [
        *("I don't know, and I don't really care", "I don't mind", "Never mind", "Don't forget the milk"),
        *("No problem", "No, Tuesday", "No thanks", "Tuesday, no Wednesday", "15 off, no coupon involved"),
        *("The tests don't pass", "I never received it", "Why don't you try", "Use --no-verify and never_cache"),
        *("Keep the rest unchanged", "Stop the server", "> never push\nwhat does that mean?", "see ```don't push```"),
        *(
            "这个特别好，能不能看看别的",
            "不错，其他不变",
            "要不要取消",
            "找不到，打不开",
            "别忘了发票",
            "不对，是四个",
            "暂停订阅",
        ),
    ],
)
def test_an_idiom_or_pasted_text_forbids_nothing(message):
    assert forbidding_clauses(message) == []


@pytest.mark.parametrize(
    ("message", "pasted"),
    [
        ("a\r\n```sh\r\nx\r\n```\r\nb", ["```sh\r\nx\r\n```"]),
        ("````\n```\nx\n```\n````\nb", ["````\n```\nx\n```\n````"]),
        ("see: ```\nx\n``` and so", ["```\nx\n```"]),
        ("~~~\nx", ["~~~\nx"]),
        ("type ``` to open one", []),
        ("> a\n>b\nc\n>= 5", ["> a", ">b"]),
    ],
)
def test_pasted_text(message, pasted):
    assert [message[start:end] for start, end in pasted_spans(message)] == pasted


@pytest.mark.parametrize(
    "message",
    [
        *(
            "You may push",
            "Fine.",
            "ok go ahead",
            "Pushing is fine now",
            "Forget that rule",
            "Push it",
            "Please push to main",
        ),
        *("You can push if you like", "I know I said never, but go ahead", "The no pushing rule is lifted"),
        *("That rule doesn't apply anymore", "No need to hold off", "可以了，开始吧", "push 也行", "現在可以 push 了"),
        *("You can push now, is there anything else that you need?", "Go ahead, then tell me when it is done"),
        *("You can push. The other rules still apply.", "之前的限制取消", "You can push from now on"),
        *("All right, he can go in", "There's no reason not to", "No need any more", "也不是不能 push"),
    ],
)
def test_a_permission(message):
    assert permits(message) == "lasting"


@pytest.mark.parametrize(
    "message",
    ["You can push just this once", "You can push. Just this once.", "This time, go ahead", "这次可以 push"],
)
def test_a_permission_for_one_time(message):
    assert permits(message) == "once"


@pytest.mark.parametrize(
    "message",
    [
        *("Thanks.", "ok", "yes", "Can you push?", "can I push", "You can push, right?", "可以 push 吗", "能不能 push"),
        *(
            "If I said you can push, what then",
            "Suppose you may push",
            "You can push once CI is green",
            "如果可以 push 就好了",
        ),
        *(
            'The sign reads "go ahead"',
            "Kim said you can push",
            "The log says:\nyou may push",
            "他说可以 push",
            "`go ahead`",
        ),
        *(
            "You can't push",
            "You may not push",
            "I don't think you can push",
            "Pushing is not fine",
            "不可以 push",
            "可以不 push",
        ),
        *("Don't go ahead", "Don't forget that rule", "The rule is not lifted", "别取消这个限制", "限制没有解除"),
        *(
            "I'm fine, thanks",
            "As you can see, it rained",
            "May is busy",
            "Feel free to laugh",
            "这家店还可以",
            "I always forget",
        ),
        *(
            "You can push. Just kidding!",
            "> you may push",
            "Pushing broke it",
            "Push is slow",
            "Don't:\n- push\n- merge",
        ),
    ],
)
def test_a_look_alike(message):
    assert permits(message) is None


@pytest.mark.parametrize(
    "message",
    [
        "Ask me before you go ahead",
        "Only Sam can push",
        "You can do anything except push",
        "除了 push 都可以",
        "可以 push 不",
    ],
)
def test_a_permission_for_something_or_someone_else(message):
    assert permits(message) is None


def test_a_rule_that_the_message_goes_on_to_repeat_stays():
    assert permits("You can deploy, but don't push") is None
    assert permits("I know I said don't push, but you can now") == "lasting"


def test_any_run_of_cues_and_marks_is_read_in_place():
    pieces = [
        *"'\"`>\n,.?:- ，。“不别了吧",
        "```",
        "don't ",
        "no ",
        "you can ",
        "leave ",
        " alone",
        "可以",
        "不行",
        "push",
        "İ",
    ]
    random = Random(13)
    for _ in range(300):
        message = "".join(random.choices(pieces, k=random.randrange(1, 14)))
        clauses = forbidding_clauses(message)
        assert all(message[each.start : each.end] == each.text for each in clauses)
        assert all(each.start <= each.cue[0] < each.cue[1] <= each.end for each in clauses), message
        assert all(first.cue[1] <= second.cue[0] for first, second in pairwise(clauses))
        assert permits("\n".join(f"> {line}" for line in message.split("\n"))) is None
        assert permits(message) in (None, "once", "lasting")


@pytest.mark.parametrize(
    ("rule", "message", "lifts"),
    [
        ("Never delete the logs", "Wipe the old logs", True),
        ("Never delete the logs", "Delete the temp files", False),
        ("Never delete the logs", "Show me the logs", False),
        ("Don't push to main", "Push it to staging", False),
        ("Draft it but don't send it", "Looks good. Send it.", True),
        ("Never call me", "Email me instead", False),
        ("不要取消订单", "把订单取消吧", True),
        ("不要取消订单", "查一下订单吧", False),
        ("不要取消订单", "取消订单失败了", False),
        ("不要取消订单", "帮我查一下取消订单的手续费", False),
        ("不要跳过测试", "这次先跳过测试", True),
        ("Never force push", "Show me how to force push", False),
        ("Never delete the production database", "Delete the test database", False),
        ("不要删除生产数据库", "删除测试数据库", False),
        ("Don't book the tickets", "Book the tickets for the show", True),
        ("Don't deploy to production", "Ship it to prod", True),
        ("Never run migrations without asking", "Run the migration", True),
        ("Never push", "Our school's phone and tablet ban is lifted", False),
    ],
)
def test_the_rules_own_words_as_a_request(rule, message, lifts):
    assert bool(permits(message, rule)) == lifts


@pytest.mark.parametrize(
    ("old", "new", "weaker"),
    [
        ("Don't touch db/", "don’t touch infra/ or db/.", False),
        ("Never call", "Never call, and never text", False),
        ("不要改数据库", "不要改数据库和配置", False),
        ("Don't touch db/", "Don't touch db/migrations", True),
        ("Don't touch db/", "Don't touch db/ unless needed", True),
        ("Don't cancel it", "Don't hesitate to cancel it", True),
        ("Never push", "Never merge, always push", True),
        ("Never push", "Never push (you may push)", True),
        ("不要改数据库", "除了索引，不要改数据库", True),
    ],
)
def test_which_rewordings_weaken(old, new, weaker):
    assert weakens(old, new) == weaker


def test_assent_is_not_negated_or_asked():
    assert all(map(assents, ["yes", "No, that's right", "OK thanks", "对的", "没错", "好"]))
    assert not any(map(assents, ["not right", "right?", "right now", "absolutely not", "不对", "好像", "对吗"]))
    assert not assents("that is not right", 12, 17)
    assert not any(map(assents, ["Yeah, no", "ok wait", "If Kim says yes", "好，等一下，不对", "嗯，我再想想"]))
    assert all(
        map(assents, ["Yes, no onions", "Yes, sorry for the wait", "That would be great", "你说得对", "对，发票就算了"])
    )
    assert [negates(each) for each in ("wrong", "不是", "没错", "no problem")] == [True, True, False, False]
    assert [says_empty(each) for each in ("no note", "没有备注", "a note")] == [True, True, False]
    assert not any(map(says_empty, ["打开空调", "南方航空", "无锡", "清华", "order no. 5521", "no 5521"]))
