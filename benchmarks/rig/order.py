"""The handoff that the rows time: one goal, one prohibition and one field, in Chinese."""

import json
from typing import Any, Protocol

Json = dict[str, Any]

SETTINGS: Json = {"language": "zh-CN", "schema": {"type": "object", "properties": {"orderId": {"type": "string"}}}}
ORDER_ID = "000123"


class Client(Protocol):
    async def call(self, tool: str, arguments: Json) -> Json:
        """A tool's structured content. Raises `RefusedError` for an error."""
        ...


class RefusedError(Exception):
    """Its text is the error's code, or an HTTP status."""


def message(order_id: str = ORDER_ID) -> str:
    return f"查询订单{order_id}，不取消订单"


def request(order_id: str = ORDER_ID) -> Json:
    return {"input": message(order_id), "fields": ["orderId"]}


def value(order_id: str) -> Json:
    return {"field": "orderId", "value": order_id, "quote": order_id}


def goal(order_id: str = ORDER_ID) -> Json:
    return {
        "quote": f"查询订单{order_id}",
        "goal": "查询订单",
        "action": "查询",
        "constraints": [{"kind": "prohibition", "quote": "不取消订单"}],
        "values": [value(order_id)],
    }


def candidate(order_id: str = ORDER_ID) -> Json:
    return {"kind": "request", "goals": [goal(order_id)]}


def compact(document: object) -> str:
    return json.dumps(document, ensure_ascii=False, separators=(",", ":"))


def submission(task: Json, answer: Json) -> Json:
    """The arguments of `intent_accept`."""
    ticket = {key: task[key] for key in ("requestId", "submissionToken")}
    return ticket | {"candidateText": compact(answer)}


async def hand_off(client: Client, **more: object) -> None:
    task = await client.call("intent_prepare", request() | more)
    result = await client.call("intent_accept", submission(task, candidate()))
    assert result["effective"]["intents"][0]["inputs"] == {"orderId": ORDER_ID}
