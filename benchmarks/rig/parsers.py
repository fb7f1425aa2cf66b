"""One library in a process of its own. For each line of input it parses the order, and prints the seconds taken.

    python -m benchmarks.rig.parsers NAME URL

Each is made once and keeps its connection. Imports are local, so that a process holds one library only.
"""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable
from functools import partial

from pydantic import BaseModel

from . import order

Parse = Callable[[str], Awaitable[str]]
"""From a message to its order id."""


class Constraint(BaseModel):
    kind: str
    quote: str


class Value(BaseModel):
    field: str
    value: str
    quote: str


class Goal(BaseModel):
    quote: str
    goal: str
    action: str
    constraints: list[Constraint]
    values: list[Value]


class Reading(BaseModel):
    """The least that holds the answer which we are given."""

    kind: str
    goals: list[Goal]

    @property
    def order_id(self) -> str:
        return self.goals[0].values[0].value


class OrderId(BaseModel):
    """The one field alone: a peer's best case."""

    order_id: str


def with_intent_runtime(url: str) -> Parse:
    from intent_runtime import Intent
    from intent_runtime.adapters import ApiExecutor

    intent = Intent(**order.SETTINGS, executor=ApiExecutor(provider="compatible", model="m", base_url=url))

    async def parse(message: str) -> str:
        return (await intent.parse(message, fields=["orderId"])).effective.intents[0].inputs["orderId"]

    return parse


def with_instructor(url: str, model: type[Reading | OrderId] = Reading) -> Parse:
    import instructor

    client = instructor.from_provider("openai/m", async_client=True, base_url=url, api_key="none")

    async def parse(message: str) -> str:
        return (await client.create(response_model=model, messages=[{"role": "user", "content": message}])).order_id

    return parse


def with_pydantic_ai(url: str) -> Parse:
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    agent = Agent(OpenAIChatModel("m", provider=OpenAIProvider(base_url=url, api_key="none")), output_type=Reading)

    async def parse(message: str) -> str:
        return (await agent.run(message)).output.order_id

    return parse


PARSERS = {
    "intent-runtime": with_intent_runtime,
    "instructor": with_instructor,
    "pydantic-ai": with_pydantic_ai,
    "instructor, id alone": partial(with_instructor, model=OrderId),
}


async def main(name: str, url: str) -> None:
    parse = PARSERS[name](url)
    for _ in sys.stdin:
        began = time.perf_counter()
        assert await parse(order.message()) == order.ORDER_ID
        print(time.perf_counter() - began, flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
