"""The cases through the tools, with no transport."""

import json

import pytest
from scenarios import CASES, play

from intent_runtime import Intent
from intent_runtime.transports import IntentTools


@pytest.mark.anyio
@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
async def test_case(case):
    async def call(tool, arguments):
        return json.loads((await connection.call_tool(tool, arguments)).content[0].text)

    with IntentTools({"main": Intent(**case.get("config", {}))}).connect() as connection:
        await play(case, "main", call)
