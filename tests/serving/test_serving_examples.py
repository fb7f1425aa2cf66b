"""The examples run as their opening lines say."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import StdioServerParameters
from mcp_peers import PATIENCE, client_of, code_of, listening

pytestmark = pytest.mark.anyio

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_host_client_walks_three_turns():
    command = [sys.executable, "-X", "utf8", EXAMPLES / "host_client.py"]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=PATIENCE).stdout
    notice, first, second, third = printed.split("\n\n")
    assert "recorded" in notice
    assert first.endswith('{"orderId": "000123"}\n  prohibition: 不取消订单')
    assert second.endswith('{"orderId": "000456"}\n  prohibition: 不取消订单')
    assert third.endswith('{"orderId": "000456"}\n')


@pytest.mark.parametrize(("name", "mode"), [("mcpserver", "auto"), ("low_level", "legacy"), ("fastmcp", "auto")])
async def test_an_embedding_example_serves_stdio(name, mode, tmp_path):
    arguments = [str(EXAMPLES / f"embed_{name}.py")]
    command = StdioServerParameters(command=sys.executable, args=arguments, env={"FASTMCP_HOME": str(tmp_path)})
    async with client_of(command, mode) as tools:
        await tools.recognise()
        assert "000123" in (await tools.client.call_tool("order_status", {"order_id": "000123"})).content[0].text


async def test_the_identify_example_keeps_tenants_and_their_people_apart(monkeypatch):
    for name, token in {"MEI_TOKEN": "one", "ANA_TOKEN": "two", "BEN_TOKEN": "three"}.items():
        monkeypatch.setenv(name, token)
    server = runpy.run_path(str(EXAMPLES / "embed_identify.py"))["server"]
    async with (
        listening(server.streamable_http_app()) as url,
        client_of(url, headers={"authorization": "Bearer one"}) as shop,
        client_of(url, headers={"authorization": "Bearer two"}) as hotel,
        client_of(url, headers={"authorization": "Bearer three"}) as colleague,
    ):
        assert await colleague.cannot_reach(await shop.recognise())
        assert await hotel.cannot_reach(await shop.recognise())
        assert code_of(await hotel.prepare(instance="orders")) == "INPUT_INVALID"
        assert "nights" in (await hotel.listed())["intent_prepare"].description
