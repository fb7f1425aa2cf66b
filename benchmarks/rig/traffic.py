"""Named conversations over two replicas that are killed, from users who correct, cancel, abandon and vanish.

Each turn adds a goal with an order id of its own, and every answer must list exactly the orders of that conversation's
turns so far. So a turn that was lost, applied twice or given to another user cannot pass. All users choose the same
names for their conversations.
"""

import asyncio
import random
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import count, cycle

from . import order, servers
from .clients import SESSIONLESS, WITH_SESSIONS, HttpClient
from .order import Json, RefusedError
from .run import Run

USERS, LONGEST_CONVERSATION = 8, 10
HABITS = {"plain": 45, "recorded": 20, "corrected": 10, "vanishing": 10, "spied on": 5, "cancelled": 5, "abandoned": 5}
_PATIENCE_SECONDS = 60


class Replicas:
    def __init__(self, run: Run, store: str, ttl_seconds: float) -> None:
        self.ports = [servers.free_port(), servers.free_port()]
        self.kills = 0
        self._run = run
        self._command = [sys.executable, "-m", "benchmarks.rig.replica", store, str(ttl_seconds)]
        self.processes = [self._start(port) for port in self.ports]

    async def listening(self) -> None:
        for port in self.ports:
            await servers.listening(port)

    async def kill_and_restart(self, index: int) -> None:
        with self.processes[index] as process:
            process.kill()
        self.kills += 1
        self.processes[index] = self._start(self.ports[index])
        await self.listening()

    def _start(self, port: int) -> subprocess.Popen[bytes]:
        return self._run.start([*self._command, str(port)], stderr=servers.log_file(self._run))


class RoundRobin:
    """One user. Each call goes to the next replica, and is sent again unchanged until one of them answers."""

    def __init__(self, ports: Sequence[int], user: str, version: str) -> None:
        self.calls_cut_off = 0
        self._ports = cycle(ports)
        self._user, self._version = user, version
        self._clients: dict[int, HttpClient] = {}

    async def call(self, tool: str, arguments: Json) -> Json:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            while True:
                port = next(self._ports)
                try:
                    return await (await self._client(port)).call(tool, arguments)
                except (OSError, EOFError):
                    if broken := self._clients.pop(port, None):
                        self.calls_cut_off += 1
                        broken.vanish()

    def vanish_in_mid_call(self, tool: str, arguments: Json) -> None:
        _, client = self._clients.popitem()
        client.post(client.request("tools/call", {"name": tool, "arguments": arguments}))
        client.vanish()

    def close(self) -> None:
        for client in self._clients.values():
            client.vanish()

    async def _client(self, port: int) -> HttpClient:
        if port not in self._clients:
            self._clients[port] = await HttpClient.connect(port, self._version, self._user)
        return self._clients[port]


class Traffic:
    """`on_turn` is given the number of each turn as it begins."""

    def __init__(self, replicas: Replicas, turns: int, on_turn: Callable[[int], object] = lambda _: None) -> None:
        self.begun = 0
        self.wrong = Counter[str]()
        self._replicas = replicas
        self._turns = turns
        self._on_turn = on_turn
        self._random = random.Random(0)
        self._progress = asyncio.Condition()
        self._allowed = 0
        versions = cycle((WITH_SESSIONS, SESSIONLESS))
        self._users = [RoundRobin(replicas.ports, f"user-{number}", next(versions)) for number in range(USERS)]

    async def play(self, kills: int, victims: Sequence[int]) -> None:
        await self._replicas.listening()
        await asyncio.gather(self._kill(kills, victims), *map(self._talk, self._users))

    def summary(self) -> str:
        cut_off = sum(user.calls_cut_off for user in self._users)
        return f"{dict(self.wrong) or 0} ({self._replicas.kills} kills, {cut_off} calls cut off)"

    async def _kill(self, kills: int, victims: Sequence[int]) -> None:
        """Turns wait while a kill is overdue, so that a slow restart does not use up the turns of the later kills."""
        for due in sorted(self._random.sample(range(self._turns), kills)):
            await self._allow(due + USERS)
            async with self._progress:
                await self._progress.wait_for(lambda due=due: self.begun > due)
            await asyncio.sleep(self._random.uniform(0, 0.01))
            await self._replicas.kill_and_restart(self._random.choice(victims))
        await self._allow(self._turns)

    async def _allow(self, turns: int) -> None:
        async with self._progress:
            self._allowed = turns
            self._progress.notify_all()

    async def _next_order(self) -> str | None:
        async with self._progress:
            await self._progress.wait_for(lambda: self.begun < self._allowed or self.begun == self._turns)
            if self.begun == self._turns:
                return None
            self.begun += 1
            self._progress.notify_all()
            self._on_turn(self.begun)
            return f"{self.begun:07}"

    async def _talk(self, user: RoundRobin) -> None:
        stranger = RoundRobin(self._replicas.ports, "stranger", SESSIONLESS)
        for number in count():
            name, orders = f"chat-{number}", list[str]()
            for habit in self._random.choices(list(HABITS), list(HABITS.values()), k=LONGEST_CONVERSATION):
                if (order_id := await self._next_order()) is None:
                    break
                # A conversation opens with a turn that is kept, so that there is a revision to build on.
                await self._turn(user, stranger, name, orders, order_id, habit if orders else "plain")
            if orders:
                self._expect(await _orders(user, "intent_state", _state_of(name)), orders, "stored")
            if self.begun == self._turns:
                break
        user.close()
        stranger.close()

    async def _turn(
        self, user: RoundRobin, stranger: RoundRobin, name: str, orders: list[str], order_id: str, habit: str
    ) -> None:
        if habit == "recorded":
            revision = (await user.call("intent_state", _state_of(name)))["revision"]
            turn = {"input": order.message(order_id), "candidate": order.candidate(order_id), "revision": revision}
            await user.call("intent_record", {"conversation": name, **turn})
            orders.append(order_id)
            return
        task = await user.call("intent_prepare", order.request(order_id) | {"conversation": name})
        self._expect(task["input"]["message"], order.message(order_id), "task")
        answer = order.submission(task, order.candidate(order_id))
        match habit:
            case "abandoned":
                return
            case "cancelled":
                await user.call("intent_cancel", {"requestId": task["requestId"]})
                self._expect(await _orders(user, "intent_accept", answer), "REQUEST_ABORTED", habit)
                return
            case "corrected":
                invented = order.submission(task, order.candidate("invented"))
                self._expect(await _orders(user, "intent_accept", invented), "MODEL_OUTPUT_INVALID", habit)
            case "vanishing":
                user.vanish_in_mid_call("intent_accept", answer)
            case "spied on":
                self._expect(await _orders(stranger, "intent_accept", answer), "HOST_REQUEST_NOT_FOUND", habit)
                seen = await _orders(stranger, "intent_state", _state_of(name))
                self._expect(seen if isinstance(seen, list) else [], [], habit)
        orders.append(order_id)
        self._expect(await _orders(user, "intent_accept", answer), orders, habit)

    def _expect(self, answer: object, right: object, habit: str) -> None:
        if answer != right:
            self.wrong[f"{habit}: {answer if isinstance(answer, str) else 'other orders'}"] += 1


def _state_of(name: str) -> Json:
    return {"conversation": name, "format": "json"}


async def _orders(user: RoundRobin, tool: str, arguments: Json) -> list[str | None] | str:
    """The order of each goal in the state that a call returns, or the error's code."""
    try:
        result = await user.call(tool, arguments)
    except RefusedError as refusal:
        return str(refusal)
    return [goal["inputs"].get("orderId") for goal in (result["effective"] or {}).get("intents", [])]
