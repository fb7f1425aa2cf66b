"""Three turns in which a stored value becomes illegal: a VIP's discount of 15 goes when the user is no VIP after all.

The model's answers are recorded, so this runs with no model and no key: python examples/discount.py
"""

from intent_runtime import Conversation, Intent, IntentResult

SCHEMA = {
    "type": "object",
    "properties": {"isVip": {"type": "boolean", "title": "是否VIP"}, "discount": {"type": "number", "title": "优惠"}},
    "if": {"properties": {"isVip": {"const": True}}, "required": ["isVip"]},
    "then": {"properties": {"discount": {"maximum": 20}}},
    "else": {"properties": {"discount": {"maximum": 10}}},
}

chat = Conversation(Intent(language="zh-CN", schema=SCHEMA), fields="all")


def say(message: str, kind: str, goal: dict[str, str], *values: tuple[str, object, str]) -> IntentResult:
    entries = [{"field": field, "value": value, "quote": quote} for field, value, quote in values]
    result = chat.prepare(message).accept({"kind": kind, "goals": [{**goal, "values": entries}]})
    print(f"> {message}\n  {result.effective.intents[0].inputs}")
    for issue in result.issues:
        print(f"  {issue.code}: {issue.message}")
    return result


pricing = {"quote": "给这单定价", "goal": "给订单定价"}
first = say("给这单定价：VIP客户，优惠15", "request", pricing, ("isVip", True, "VIP"), ("discount", 15, "15"))
same_goal = {"id": first.turn.intent_ids[0]}
say("其实不是VIP", "amendment", same_goal, ("isVip", False, "不是VIP"))
say("那优惠5吧", "answer", same_goal, ("discount", 5, "5"))
