"""Writes a small trace to try `inspect` and `replay` on. The model's answers are recorded, so it needs no key.

python examples/trace_demo.py demo.jsonl
intent-runtime inspect demo.jsonl
"""

import sys
from contextlib import suppress

from intent_runtime import Conversation, Intent, IntentError, IntentResult, ModelReply, ScriptedExecutor
from intent_runtime.adapters.trace import Trace

SCHEMA = {
    "type": "object",
    "properties": {
        "orderId": {"type": "string", "pattern": "^[0-9]+$"},
        "isVip": {"type": "boolean"},
        "discount": {"type": "number"},
    },
    "if": {"properties": {"isVip": {"const": True}}, "required": ["isVip"]},
    "then": {"properties": {"discount": {"maximum": 20}}},
    "else": {"properties": {"discount": {"maximum": 10}}},
}


def value(field: str, given: object, quote: str) -> dict[str, object]:
    return {"field": field, "value": given, "quote": quote}


def say(chat: Conversation, message: str, *candidates: dict[str, object]) -> IntentResult:
    """A handoff in which every candidate but the last is rejected."""
    handoff = chat.prepare(message)
    for wrong in candidates[:-1]:
        with suppress(IntentError):
            handoff.accept(wrong)
    return handoff.accept(candidates[-1])


def in_chinese(intent: Intent) -> None:
    chat = Conversation(intent, fields="all")
    pricing = {
        "quote": "给订单000123定价",
        "goal": "给订单定价",
        "constraints": [{"kind": "prohibition", "quote": "不要取消订单"}],
        "values": [value("orderId", "000123", "000123"), value("isVip", True, "VIP客户"), value("discount", 15, "15")],
    }
    texting = {"quote": "发短信通知他", "goal": "发短信通知客户"}
    first = say(
        chat,
        "给订单000123定价，VIP客户优惠15，不要取消订单，再发短信通知他",
        {"kind": "request", "goals": [pricing, texting]},
    )
    pricing_id, texting_id = first.turn.intent_ids

    # The model rewords a quote, is told so, and mends it.
    no_vip = {"id": pricing_id, "values": [value("isVip", False, "不是VIP")]}
    mailing = {"quote": "改发邮件，别在周末发", "goal": "发邮件通知客户"}
    amendment = {"kind": "mixed", "decisions": [{"op": "withdraw", "id": texting_id, "quote": "短信不用发了"}]}
    reworded, exact = (
        amendment | {"goals": [mailing | {"constraints": [{"kind": "prohibition", "quote": quote}]}, no_vip]}
        for quote in ("周末不要发送", "别在周末发")
    )
    say(chat, "搞错了 🙏 他不是VIP。短信不用发了，改发邮件，别在周末发", reworded, exact)

    discount = {"id": pricing_id, "values": [value("discount", 8, "八块")]}
    say(chat, "那就优惠八块吧", {"kind": "answer", "goals": [discount]})


def in_english(intent: Intent) -> None:
    chat = Conversation(intent, fields=["orderId"])
    chat.reply("Orders 000456 and 000789 are on their way.")
    for message in ("Refund one of them, but don't close my account", "The first one", "And the other", "Hello?"):
        with suppress(IntentError):
            chat.send_sync(message)


def english_answers() -> ScriptedExecutor:
    refund = {"id": "new1", "quote": "Refund one of them", "goal": "Refund an order"}
    which = {"code": "AMBIGUOUS_REFERENCE", "goal": "new1", "quote": "one of them", "message": "Which order is meant?"}
    return ScriptedExecutor(
        [
            {
                "kind": "request",
                "goals": [refund],
                "constraints": [{"kind": "prohibition", "quote": "don't close my account"}],
                "issues": [which | {"options": ["000456", "000789"]}],
            },
            '{"kind": "answer", "goals": [{"id": "the refund", "order": "000456"}]}',
            '{"kind": "answer", "decisions": [{"op": "resolve", id: "q1"}]}',
            ModelReply(status="incomplete"),
            {"kind": "unclear"},
        ]
    )


if __name__ == "__main__":
    orders = Intent(language="zh-CN", schema=SCHEMA)
    support = Intent(schema=SCHEMA, executor=english_answers())
    with Trace(sys.argv[1] if len(sys.argv) > 1 else "demo.jsonl") as trace:
        trace.watch(orders, "orders")
        trace.watch(support, "support")
        in_chinese(orders)
        in_english(support)
