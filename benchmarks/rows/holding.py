"""While one client sends the costliest requests that the limits let in, another makes ordinary calls without a pause.

The figure is the slowest of those calls, not a median. Cost follows the count of values, so each request is as many
tiny ones as fit. The heavy client has a process of its own, so that its own JSON work delays no measurement.
"""

import asyncio
import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from intent_runtime.transports.http.exchange import MAX_BRACKETS

from ..rig import order, servers
from ..rig.clients import SESSIONLESS, WITH_SESSIONS, HttpClient
from ..rig.order import Json, RefusedError
from ..rig.run import Finding, Run
from ..rig.states import goal_id, state_of

ROUNDS = 10
MIB = 2**20
_SPARE_BYTES = 1024
# Enough to need a worker thread, which the heavy client competes for.
ORDINARY_CONTEXT = {"history": ["字" * 1000] * 40}


class Heavy(NamedTuple):
    request: Json
    candidate: Json
    outcome: str = "accepted"
    connections: int = 1
    version: str = WITH_SESSIONS


def _filling(item: object, size: int = MIB) -> list[object]:
    return [item] * ((size - _SPARE_BYTES) // (len(order.compact(item)) + 1))


def _full_state(room: int = MIB) -> Json:
    return state_of(len(_filling(state_of(1, tiny=True)["intents"][0], room)), tiny=True)


def _baseline() -> Heavy:
    return Heavy(order.request() | {"baseline": _full_state()}, order.candidate())


def _context(item: object) -> Heavy:
    """The value stands last in the context, so all of it is searched."""
    request = {"input": "查询订单，不取消订单", "fields": "all", "context": {"all": [*_filling(item), order.ORDER_ID]}}
    return Heavy(request, {"kind": "request", "goals": [order.goal() | {"quote": "查询订单"}]})


def _edits() -> Heavy:
    ids = [f"{number:06}" for number in range(256)]
    request = {"input": "字" * 20_000 + " ".join(ids), "fields": "all", "baseline": state_of(len(ids), tiny=True)}
    changes = [{"id": goal_id(number), "values": [order.value(each)]} for number, each in enumerate(ids)]
    return Heavy(request, {"kind": "amendment", "goals": changes})


def _candidate() -> Heavy:
    fact = order.value(order.ORDER_ID) | {"value": _filling(0)}
    return Heavy(order.request(), {"kind": "statement", "facts": [fact]}, "RESOURCE_LIMIT")


def _everything() -> Heavy:
    edits = _edits()
    request = edits.request | {"baseline": _full_state(MIB - 8 * 1024), "context": _context(0).request["context"]}
    return Heavy(request, edits.candidate)


def _body(arrays: int, outcome: str) -> Heavy:
    context = {"arrays": [[0]] * arrays, "zeros": _filling(0, 4 * MIB - len("[0],") * arrays)}
    return Heavy(order.request() | {"context": context}, {}, outcome)


LOADS: dict[str, Callable[[], Heavy]] = {
    "1 MiB baseline of tiny goals": _baseline,
    "1 MiB context of 0s": lambda: _context(0),
    "1 MiB context of [[[[0]]]]s": lambda: _context([[[[0]]]]),
    "512 edits on a 60 KiB message": _edits,
    "1 MiB candidate of 0s": _candidate,
    "baseline, context and edits together": _everything,
    "the same, on 4 connections": lambda: _everything()._replace(connections=4),
    f"the same, on {SESSIONLESS}": lambda: _everything()._replace(version=SESSIONLESS),
    f"the same, on {SESSIONLESS} and 4 connections": lambda: _everything()._replace(connections=4, version=SESSIONLESS),
    "4 MiB body of 0s": lambda: _body(0, "RESOURCE_LIMIT"),
    "4 MiB body with all the arrays allowed": lambda: _body(MAX_BRACKETS - 10, "RESOURCE_LIMIT"),
    "4 MiB body with a million arrays": lambda: _body(10**6, "HTTP 413"),
}


class TimedClient:
    def __init__(self, client: HttpClient) -> None:
        self.slowest_ms = 0.0
        self._client = client

    async def call(self, tool: str, arguments: Json) -> Json:
        began = time.perf_counter()
        answer = await self._client.call(tool, arguments)
        self.slowest_ms = max(self.slowest_ms, (time.perf_counter() - began) * 1000)
        return answer


async def measure(run: Run) -> list[Finding]:
    port = await servers.on_a_port(run, servers.our_command(run, http=True))
    pool = run.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))
    client, findings = await HttpClient.connect(port), []
    await order.hand_off(client)
    for name in LOADS:
        other = TimedClient(client)
        heavy = pool.submit(_send, port, name, run.count(ROUNDS))
        while not heavy.done():
            await order.hand_off(other)
            await order.hand_off(other, context=ORDINARY_CONTEXT)
        heavy.result()
        findings.append(Finding(name, f"another session's slowest call {other.slowest_ms:.0f} ms"))
    await client.leave()
    return findings


def _send(port: int, name: str, rounds: int) -> None:
    heavy = LOADS[name]()

    async def connection() -> None:
        client = await HttpClient.connect(port, heavy.version)
        for _ in range(0, rounds, heavy.connections):
            outcome = await _outcome(client, heavy)
            assert outcome == heavy.outcome, f"{name}: {outcome}"
        await client.leave()

    async def all_connections() -> None:
        await asyncio.gather(*(connection() for _ in range(heavy.connections)))

    asyncio.run(all_connections())


async def _outcome(client: HttpClient, heavy: Heavy) -> str:
    try:
        task = await client.call("intent_prepare", heavy.request)
        await client.call("intent_accept", order.submission(task, heavy.candidate))
    except RefusedError as refusal:
        return str(refusal)
    return "accepted"
