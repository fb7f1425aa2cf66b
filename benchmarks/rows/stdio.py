"""One handoff over stdio, beside the bare server. The raw client shows our overhead; the SDK's shows a user's view."""

import time
from contextlib import AsyncExitStack
from functools import partial

import mcp
from mcp.client.stdio import stdio_client

from ..rig import order, servers
from ..rig.clients import SESSIONLESS, WITH_SESSIONS
from ..rig.run import Finding, Run, time_ratio

ROUNDS, AT_MOST = 2000, 1.8


class SdkClient:
    def __init__(self, client: mcp.Client) -> None:
        self._client = client

    async def call(self, tool: str, arguments: order.Json) -> order.Json:
        return (await self._client.call_tool(tool, arguments)).structured_content


async def measure(run: Run) -> list[Finding]:
    commands = servers.our_command(run), await servers.bare_command(run)
    raw = [
        await _compare(
            run, f"raw client, {version}", [await servers.over_stdio(run, each, version) for each in commands]
        )
        for version in (WITH_SESSIONS, SESSIONLESS)
    ]
    async with AsyncExitStack() as stack:
        clients = [SdkClient(await stack.enter_async_context(_sdk_client(run, each))) for each in commands]
        return [*raw, await _compare(run, "the SDK's client", clients)]


def _sdk_client(run: Run, command: list[str]) -> mcp.Client:
    server = mcp.StdioServerParameters(command=command[0], args=command[1:], env=run.environment)
    return mcp.Client(stdio_client(server, errlog=servers.log_file(run)))


async def _compare(run: Run, driver: str, clients: list[order.Client]) -> Finding:
    ours, bare = await run.medians(ROUNDS, *(partial(_seconds, each) for each in clients))
    return time_ratio(f"to the bare server's: {driver}", ours, bare, at_most=AT_MOST)


async def _seconds(client: order.Client) -> float:
    began = time.perf_counter()
    await order.hand_off(client)
    return time.perf_counter() - began
