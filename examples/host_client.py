"""Walks a three-turn conversation through the server, over stdio, with the MCP SDK's client.

No model is called: the model's answers below are RECORDED. In a real client, its own model writes each of them from
the task. Everything else is real, and the server checks each answer against the message.

    python examples/host_client.py
"""

import json
import sys
import sysconfig
from pathlib import Path
from typing import Any

import anyio
from mcp import Client, StdioServerParameters

SERVER = StdioServerParameters(
    command=str(Path(sysconfig.get_path("scripts"), "intent-runtime-mcp")),
    args=["--config", str(Path(__file__).parent / "config" / "orders.toml")],
)

# Each message, and the recorded answer to its task. GOAL and RULE stand for the ids that the task's state shows.
RECORDED = {
    "查询订单000123，不取消订单": """
        {"kind": "request", "goals": [{"quote": "查询订单000123", "goal": "查询订单", "action": "query_order",
          "constraints": [{"kind": "prohibition", "quote": "不取消订单"}],
          "values": [{"field": "orderId", "value": "000123", "quote": "000123"}]}]}""",
    "说错了，是000456": """
        {"kind": "amendment", "goals": [{"id": "GOAL",
          "values": [{"field": "orderId", "value": "000456", "quote": "000456"}]}]}""",
    "现在可以取消了": """
        {"kind": "amendment", "decisions": [{"op": "withdraw", "id": "RULE", "quote": "现在可以取消了"}]}""",
}


def recorded_answer(task: dict[str, Any]) -> str:
    """Stands in for a model that is given the task's `instructions`, `input` and `outputSchema`."""
    answer = RECORDED[task["input"]["message"]]
    if state := task["input"].get("state"):
        goal = state["goals"][0]
        answer = answer.replace("GOAL", goal["id"]).replace("RULE", goal["constraints"][0]["id"])
    return answer


async def call(client: Client, tool: str, **arguments: Any) -> dict[str, Any]:
    reply = await client.call_tool(tool, arguments)
    if reply.is_error:
        sys.exit(reply.content[0].text)
    return reply.structured_content


async def main() -> None:
    print("The model's answers are recorded. The server and its checks are real.")
    async with Client(SERVER) as client:
        previous = None
        for message in RECORDED:
            task = await call(client, "intent_prepare", input=message, fields=["orderId"], previous=previous)
            ticket = {"requestId": task["requestId"], "submissionToken": task["submissionToken"]}
            result = await call(client, "intent_accept", **ticket, candidateText=recorded_answer(task))
            previous = task["requestId"]

            print(f"\n> {message}")
            for goal in result["effective"]["intents"]:
                print(f"  goal: {goal['goal']} {json.dumps(goal['inputs'])}")
                for constraint in goal["constraints"]:
                    print(f"  {constraint['kind']}: {constraint['text']}")


if __name__ == "__main__":
    anyio.run(main)
