import json

import pytest
from loopback import Site, answer, connect, rpc

from intent_runtime.transports.http import shortcut

pytestmark = pytest.mark.anyio


def requests_about(task):
    accept = rpc("tools/call", name="intent_accept", arguments=answer(task))
    messages = [
        accept,
        accept | {"id": "7", "params": accept["params"] | {"_meta": {"progressToken": 1}}},
        rpc("tools/call", name="intent_accept", arguments=answer(task, "another")),
        rpc("tools/call", name="intent_prepare", arguments={"input": "a", "context": {"n": float("nan")}}),
        rpc("tools/call", name="intent_prepare", arguments={"input": "\ud800"}),
        rpc("tools/call", name="intent_prepare", arguments=[]),
        rpc("tools/call", name="intent_prepare"),
        rpc("tools/call", name="unknown", arguments={}),
        *(accept | {"id": each} for each in (None, True, 1.5)),
    ]
    wrong_headers = [{"accept": "text/html"}, {"content-type": "text/plain"}]
    return [
        *(("POST", each, {}) for each in messages),
        *(("POST", accept, each) for each in wrong_headers),
        ("PUT", accept, {}),
    ]


@pytest.mark.parametrize("version", ["2025-06-18", "2025-11-25"])
async def test_replies_are_those_of_the_sdk(version, monkeypatch):
    async def replies():
        for method, message, headers in requests:
            reply = await http.request(method, "/mcp", content=json.dumps(message), headers=peer.headers | headers)
            del reply.headers["date"]
            yield reply.status_code, dict(reply.headers), reply.json() if reply.text[:1] == "{" else None

    site = Site()
    assert not shortcut.needs_the_sdk(site.tools)
    async with site.running() as http:
        peer = await connect(http, version)
        requests = requests_about(await peer.prepare())
        short = [each async for each in replies()]
        monkeypatch.setattr(shortcut, "needs_the_sdk", lambda _: True)
        assert [each async for each in replies()] == short
    assert short[0][2]["result"]["structuredContent"]["status"] == "complete"
