"""From starting the process to the first result. Stopping at `tools/list` would miss whatever loads on first use."""

import time
from functools import partial

from ..rig import order, servers
from ..rig.run import Finding, Run, time_ratio

ROUNDS, AT_MOST = 20, 1.2


async def measure(run: Run) -> list[Finding]:
    commands = servers.our_command(run), await servers.bare_command(run)
    ours, bare = await run.medians(ROUNDS, *(partial(_seconds, run, each) for each in commands))
    return [time_ratio("start to first result, to the bare server's", ours, bare, at_most=AT_MOST)]


async def _seconds(run: Run, command: list[str]) -> float:
    began = time.perf_counter()
    client = await servers.over_stdio(run, command)
    await client.ask("tools/list", {})
    await order.hand_off(client)
    seconds = time.perf_counter() - began
    client.close()
    return seconds
