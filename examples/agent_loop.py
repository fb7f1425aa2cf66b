"""An agent loop that asks `verdict` before each tool call, so that it does what the user asked and nothing forbidden.

The models' answers are recorded, so this runs with no model and no key: python examples/agent_loop.py
"""

from collections.abc import Callable

from intent_runtime import Conversation, Intent, IntentResult


def cancel(order_id: str) -> str:
    """Cancel an order."""
    return f"cancelled {order_id}"


def email(order_id: str) -> str:
    """Email the customer about an order."""
    return f"emailed about {order_id}"


TOOLS: dict[str, Callable[..., str]] = {"cancel": cancel, "email": email}
MESSAGE = "Cancel A1 but don't email me"
CANDIDATE = {
    "kind": "request",
    "goals": [
        {
            "quote": "Cancel A1",
            "goal": "Cancel the order",
            "action": "cancel",
            "values": [{"field": "order_id", "value": "A1", "quote": "A1"}],
            "constraints": [{"kind": "prohibition", "quote": "don't email me", "forbids": {"action": "email"}}],
        }
    ],
}
# The agent gets the order wrong once, then does the job, and then tries to be helpful.
CALLS = [("cancel", {"order_id": "A2"}), ("cancel", {"order_id": "A1"}), ("email", {"order_id": "A1"})]


def call_tool(result: IntentResult, name: str, arguments: dict[str, str]) -> str:
    """What goes back to the agent as the tool's answer. A refusal says why, so that the agent can change course."""
    verdict = result.verdict(name, arguments)
    if verdict.kind == "asked":
        return TOOLS[name](**arguments)
    if verdict.rule is None:
        return "not run: the user did not ask for this"
    if verdict.kind == "unsure":
        return f"not run: ask the user whether this is all right, since they said {verdict.rule.text!r}"
    return f"not run: the user said {verdict.rule.text!r}"


result = Conversation(Intent(actions=TOOLS)).prepare(MESSAGE).accept(CANDIDATE)
for name, arguments in CALLS:
    print(f"{name}({arguments['order_id']}): {call_tool(result, name, arguments)}")
