import signal

from commanding import Terminal, lines_of, run, saved
from helpers import DISCOUNT, STATEMENT, request_for, value
from provider import FakeProvider, Hang, Raw

PROMPT = "\n> "
FIRST = request_for(
    "给VIP打折",
    constraints=[{"kind": "prohibition", "quote": "不要发短信"}],
    values=[value("isVip", True, "VIP"), value("discount", 15)],
)


def no_longer_vip(request):
    goal_id = request.task_input["state"]["goals"][0]["id"]
    return {"kind": "amendment", "goals": [{"id": goal_id, "values": [value("isVip", False, "不是VIP")]}]}


def test_each_line_gets_one_line_and_a_failed_turn_keeps_the_state(tmp_path):
    piped = "\ufeff给VIP打折15，不要发短信\r\n\r\n嗯\r\n".encode() + "订单\n".encode("gbk") + "他不是VIP".encode()
    with FakeProvider([FIRST, "junk", "junk", no_longer_vip]) as provider:
        done = run("chat", "--schema", saved(tmp_path / "s.json", DISCOUNT), input=piped, provider=provider)
    first, rejected, undecoded, last = lines_of(done.stdout)
    assert (done.exit_code, first["input"]) == (1, "给VIP打折15，不要发短信")
    assert [rejected["error"]["code"], undecoded["error"]["code"]] == ["MODEL_OUTPUT_INVALID", "INPUT_INVALID"]
    (goal,) = last["effective"]["intents"]
    assert (goal["inputs"], goal["constraints"][0]["text"]) == ({"isVip": False}, "不要发短信")


def test_a_prohibition_that_met_a_rate_limit_is_not_lost():
    never = {"kind": "statement", "constraints": [{"kind": "prohibition", "quote": "Never call"}]}
    with FakeProvider([Raw(429), never, STATEMENT]) as provider:
        failed, last = lines_of(run("chat", input="Never call\nHello\n", provider=provider).stdout)
    assert failed["error"]["code"] == "MODEL_RATE_LIMITED"
    assert last["effective"]["constraints"][0]["text"] == "Never call"


def test_a_piped_line_is_never_a_command():
    with FakeProvider() as provider:
        done = run("chat", "--reference-time", "now", input="/quit\n/done\n", provider=provider)
    assert (done.exit_code, [each["input"] for each in lines_of(done.stdout)]) == (0, ["/quit", "/done"])
    assert provider.requests[0].task_input["referenceTime"].startswith("20")


def test_a_person_at_a_terminal(tmp_path):
    schema = saved(tmp_path / "s.json", DISCOUNT)
    with (
        FakeProvider([Hang(), FIRST, Raw(500), no_longer_vip, STATEMENT]) as provider,
        Terminal("chat", "--schema", schema, "--language", "zh", provider=provider, home=tmp_path) as terminal,
    ):

        def say(line):
            terminal.type(line)
            return terminal.read(PROMPT)

        terminal.read(PROMPT)
        terminal.type("等一下")
        assert provider.asked.wait(60)
        terminal.process.send_signal(signal.SIGINT)
        assert "Interrupted" in terminal.read(PROMPT)
        assert provider.hung_up.wait(60)
        assert "discount = 15  present  “15”" in say("给VIP打折15，不要发短信")
        assert "Not applied yet: 1" in say("嗯")
        assert "waiting" in say("/skip")
        assert "ready" in say("/dismiss m-3")
        say("/reply 他的会员过期了")
        shown = say("他不是VIP")
        assert all(
            part in shown for part in ("prohibition  不要发短信", "discount  invalidated  before 15", "true → false")
        )
        assert all(part in shown for part in ("asking", "? 抱歉，这种情况下优惠不能超过10。", "message  嗯"))
        assert provider.requests[-1].task_input["context"]["previousMessages"][-1]["text"] == "他的会员过期了"
        assert "INPUT_INVALID" in say("/done i-none")
        say("/done")
        shown = say("谢谢")
        assert ("Goals" in shown, "goal  给VIP打折" in shown, "不要发短信  from" in shown) == (False, True, True)
        terminal.type("/quit")
        terminal.read()
        assert terminal.process.wait(60) == 0
