"""A client cannot tell the calls that take the shortcut from its first, which the SDK answers."""

import pytest
from mcp import StdioServerParameters
from mcp_peers import COMMAND, MODERN, Process, client_of


def test_a_later_call_is_answered_as_the_first_was():
    call = {"name": "intent_prepare", "arguments": {"input": " "}, "_meta": {"progressToken": 1}}
    with Process() as server:
        first = server.ask("tools/call", call)
        assert first["isError"]
        assert server.ask("tools/call", call) == first


def test_a_call_that_claims_another_protocol_is_still_the_sdks_to_refuse():
    call = {"name": "intent_prepare", "arguments": {"input": "hello"}}
    claims = {"io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}}
    with Process() as server:
        assert "structuredContent" in server.ask("tools/call", call)
        assert "error" in server.ask("tools/call", call | {"_meta": claims})


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_sdk_client_gets_the_same_result_both_ways(mode):
    async with client_of(StdioServerParameters(command=COMMAND), mode) as tools:
        first, later = [await tools.client.call_tool("intent_prepare", {"input": " "}) for _ in range(2)]
    assert later.model_dump(exclude_unset=True) == first.model_dump(exclude_unset=True)
    assert bool(later.meta) == (mode == "auto")
