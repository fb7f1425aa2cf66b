"""100,000 handoffs from clients that abandon, cancel, correct and vanish. Memory stays level, and every answer right.

Each handoff has an order id of its own, so an answer that went to the wrong client cannot pass.
"""

import asyncio
import random
from collections import Counter

import psutil

from ..rig import order, servers
from ..rig.clients import SESSIONLESS, WITH_SESSIONS, HttpClient
from ..rig.order import Json, RefusedError
from ..rig.run import Finding, Run

HANDOFFS, CLIENTS, LONGEST_VISIT, MOST_GROWTH = 100_000, 16, 80, 0.10
# Days of traffic pass in minutes here, so the 30 idle minutes shrink too. Vanished clients would hold every slot.
SESSION_SECONDS = 5
HABITS = {"plain": 55, "continued": 15, "corrected": 10, "cancelled": 10, "abandoned": 10}


class Traffic:
    def __init__(self, server: servers.Listening, handoffs: int) -> None:
        self.begun = 0
        self.wrong = Counter[str]()
        self.memory: list[int] = []
        """Resident bytes after a tenth of the handoffs, and after all. The load is the same at both."""
        self._server = server
        self._handoffs = handoffs
        self._random = random.Random(0)

    async def come_and_go(self) -> None:
        while self.begun < self._handoffs:
            client = await HttpClient.connect(self._server.port, self._random.choice((WITH_SESSIONS, SESSIONLESS)))
            length = self._random.randrange(LONGEST_VISIT)
            for habit in self._random.choices(list(HABITS), list(HABITS.values()), k=length):
                if self.begun < self._handoffs:
                    await self._play(client, habit)
            await (self._vanish_in_mid_call(client) if self._random.random() < 0.5 else client.leave())

    async def _play(self, client: HttpClient, habit: str) -> None:
        order_id, task = await self._prepare(client)
        if habit == "abandoned":
            return
        if habit == "cancelled":
            await client.call("intent_cancel", {"requestId": task["requestId"]})
            self._expect(await _accept(client, task, order.candidate(order_id)), "REQUEST_ABORTED", habit)
            return
        if habit == "corrected":
            self._expect(await _accept(client, task, order.candidate("invented")), "MODEL_OUTPUT_INVALID", habit)
        self._expect(await _accept(client, task, order.candidate(order_id)), [order_id], habit)
        if habit == "continued":
            next_id, task = await self._prepare(client, previous=task["requestId"])
            self._expect(await _accept(client, task, order.candidate(next_id)), [order_id, next_id], habit)

    async def _vanish_in_mid_call(self, client: HttpClient) -> None:
        order_id, task = await self._prepare(client)
        arguments = order.submission(task, order.candidate(order_id))
        client.post(client.request("tools/call", {"name": "intent_accept", "arguments": arguments}))
        client.vanish()

    async def _prepare(self, client: HttpClient, **previous: str) -> tuple[str, Json]:
        self.begun += 1
        if self.begun in (self._handoffs // 10, self._handoffs):
            self.memory.append(psutil.Process(self._server.pid).memory_info().rss)
        order_id = f"{self.begun:07}"
        task = await client.call("intent_prepare", order.request(order_id) | previous)
        self._expect(task["input"]["message"], order.message(order_id), "task")
        return order_id, task

    def _expect(self, answer: object, right: object, kind: str) -> None:
        if answer != right:
            self.wrong[kind] += 1


async def _accept(client: HttpClient, task: Json, candidate: Json) -> list[str | None] | str:
    """The order of each goal in the new state, or the error's code."""
    try:
        result = await client.call("intent_accept", order.submission(task, candidate))
    except RefusedError as refusal:
        return str(refusal)
    return [goal["inputs"].get("orderId") for goal in result["effective"]["intents"]]


async def measure(run: Run) -> list[Finding]:
    server = await servers.over_http(run, [*servers.our_command(run, http=True), f"--session-ttl={SESSION_SECONDS}"])
    traffic = Traffic(server, run.count(HANDOFFS))
    await asyncio.gather(*(traffic.come_and_go() for _ in range(CLIENTS)))
    early, late = traffic.memory
    growth = late / early - 1
    figure = f"{growth:+.1%} ({early / 2**20:.1f} MiB to {late / 2**20:.1f} MiB); within {MOST_GROWTH:.0%}"
    return [
        Finding("memory, from a tenth of the handoffs to all", figure, growth <= MOST_GROWTH),
        Finding(f"wrong answers in {traffic.begun:,} handoffs", str(dict(traffic.wrong) or 0), not traffic.wrong),
    ]
