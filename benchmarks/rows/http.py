"""Handoffs a second over HTTP with every session slot in use, beside the bare server."""

import asyncio
import time
from functools import partial

from ..rig import order, servers
from ..rig.clients import HttpClient
from ..rig.run import Finding, Run

SESSIONS, HANDOFFS_EACH, ROUNDS, AT_LEAST = 128, 4, 30, 0.6


async def measure(run: Run) -> list[Finding]:
    crowds = []
    for command in (servers.our_command(run, http=True), await servers.bare_command(run)):
        port = await servers.on_a_port(run, command)
        crowds.append([await HttpClient.connect(port) for _ in range(SESSIONS)])
    ours, bare = await run.medians(ROUNDS, *(partial(_rate, crowd, run.count(HANDOFFS_EACH)) for crowd in crowds))
    await asyncio.gather(*(client.leave() for crowd in crowds for client in crowd))
    figure = f"{ours / bare:.2f}× ({ours:.0f} a second to {bare:.0f}); at least {AT_LEAST}×"
    return [Finding(f"throughput to the bare server's, {SESSIONS} sessions", figure, ours / bare >= AT_LEAST)]


async def _rate(clients: list[HttpClient], handoffs_each: int) -> float:
    async def work(client: HttpClient) -> None:
        for _ in range(handoffs_each):
            await order.hand_off(client)

    began = time.perf_counter()
    await asyncio.gather(*map(work, clients))
    return len(clients) * handoffs_each / (time.perf_counter() - began)
