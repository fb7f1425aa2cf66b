"""Calls `intent_record` through the SDK as the local user, on the store that a hook uses."""

from contextlib import closing

import anyio
from mcp import Client

from intent_runtime import Intent
from intent_runtime.adapters import SqliteStore
from intent_runtime.transports import IntentTools


def record(path, **arguments):
    async def call(tools):
        session = tools.sessions.open(connected=True)
        async with Client(tools.server(lambda _: session)) as client:
            return (await client.call_tool("intent_record", arguments)).content[0].text

    with closing(SqliteStore(path)) as store:
        return anyio.run(call, IntentTools({"main": Intent()}, store=store))
