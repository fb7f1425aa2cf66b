"""`Intent.parse` all the way to a provider and back."""

import json

import pytest
from asking import FORMATS, PROTOCOLS, ask, executor_for
from helpers import ORDER, error_of, request_for, value
from provider import Drip, FakeProvider, Raw, Says

from intent_runtime import Conversation, Intent

MESSAGE = "查询订单000123"
CANDIDATE = request_for("查询订单", values=[value("orderId", "000123")])
ONE_SLOT = {"max_concurrent_parses": 1}


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("protocol", PROTOCOLS)
class TestEveryProtocolAndFormat:
    def test_a_rejected_candidate_is_corrected(self, protocol, format):
        with FakeProvider([request_for("never said"), CANDIDATE]) as fake:
            intent = Intent(schema=ORDER, executor=executor_for(fake, protocol=protocol, format=format))
            result = intent.parse_sync(MESSAGE, fields="all")
        first, second = fake.requests
        assert result.effective.intents[0].inputs == {"orderId": "000123"}
        assert second.task_input["correction"]["violations"][0]["rule"] == "SOURCE_INVALID"
        assert first.messages[0] == second.messages[0]

    def test_a_reply_that_drips_past_the_deadline_is_hung_up_on(self, protocol, format):
        with FakeProvider(["{}", Drip()]) as fake:
            executor = executor_for(fake, protocol=protocol, format=format)
            ask(executor)  # So that the deadline is not spent on the first call's imports.
            assert error_of(Intent(executor=executor, timeout_ms=400).parse_sync, MESSAGE).code == "MODEL_TIMEOUT"
            assert fake.hung_up.wait(20)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(
    ("scripted", "code"),
    [
        (Raw(401), "MODEL_AUTH_FAILED"),
        (Raw(429), "MODEL_RATE_LIMITED"),
        (Raw(200, b"<html>"), "MODEL_REQUEST_FAILED"),
        (Says(status="refusal"), "MODEL_REFUSED"),
        (Says(json.dumps(CANDIDATE), "incomplete"), "MODEL_OUTPUT_INCOMPLETE"),
        (Says("I cannot find that order."), "MODEL_OUTPUT_INVALID"),
    ],
)
def test_a_failure_keeps_the_state_and_frees_its_slot(protocol, scripted, code):
    with FakeProvider([CANDIDATE, scripted, {"kind": "statement"}]) as fake:
        executor = executor_for(fake, protocol=protocol)
        chat = Conversation(Intent(schema=ORDER, executor=executor, corrections=0, limits=ONE_SLOT), fields="all")
        before = chat.send_sync(MESSAGE).effective
        assert error_of(chat.send_sync, "谢谢").code == code
        assert chat.effective == before
        assert chat.send_sync("再见").effective.intents == before.intents


@pytest.mark.parametrize(
    "reply", ["An order.</think>\n{}", "<think>An order.</think>{}", '{"kind": or so</think>\n```json\n{}\n```', "{}"]
)
def test_reasoning_is_dropped_up_to_its_closing_tag_but_a_quoted_tag_stays(reply):
    message = "remove the </think> tag"
    with FakeProvider([reply.replace("{}", json.dumps(request_for(message)))]) as fake:
        result = Intent(executor=executor_for(fake, provider="compatible"), corrections=0).parse_sync(message)
    assert result.effective.intents[0].goal == message


def test_a_strict_reply_with_broken_json_text_is_corrected():
    def stating(text):
        return {"kind": "statement", "facts": [value("box", {"jsonText": text}, "3 kg")]}

    schema = {"type": "object", "properties": {"box": {"type": "object"}}}
    with FakeProvider([stating("{kg: 3}"), stating('{"kg": 3, "label": null}')]) as fake:
        result = Intent(schema=schema, executor=executor_for(fake)).parse_sync("It is 3 kg", fields="all")
    assert "jsonText is not one JSON value" in fake.requests[1].task_input["correction"]["violations"][0]["path"]
    assert result.turn.facts == {"box": {"kg": 3, "label": None}}
