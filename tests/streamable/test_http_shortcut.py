import json

import pytest
from loopback import NEW, Peer, Site, answer, connect, rpc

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


def sessionless_requests_about(task):
    version, capabilities = "io.modelcontextprotocol/protocolVersion", "io.modelcontextprotocol/clientCapabilities"
    meta, routing = {version: NEW, capabilities: {}}, {"mcp-method": "tools/call", "mcp-name": "intent_accept"}

    def accept(meta, arguments):
        return rpc("tools/call", name="intent_accept", arguments=arguments, _meta=meta)

    wrong_metas = [{}, {version: NEW}, meta | {version: "2099-01-01"}, meta | {capabilities: 5}]
    wrong_routing = [{}, routing | {"mcp-name": "intent_cancel"}, routing | {"mcp-method": "ping"}]
    return [
        ("POST", accept(meta, answer(task)), routing),
        ("POST", accept(meta, {}), routing),
        *(("POST", accept(each, answer(task)), routing) for each in wrong_metas),
        *(("POST", accept(meta, answer(task)), each) for each in wrong_routing),
    ]


@pytest.mark.parametrize("version", ["2025-06-18", "2025-11-25", NEW])
async def test_replies_are_those_of_the_sdk(version, monkeypatch):
    async def replies():
        for method, message, headers in requests:
            reply = await http.request(method, "/mcp", content=json.dumps(message), headers=peer.headers | headers)
            del reply.headers["date"]
            if version == NEW:  # There the SDK escapes what is not ASCII.
                del reply.headers["content-length"]
            yield reply.status_code, dict(reply.headers), reply.json() if reply.text[:1] == "{" else None

    site = Site()
    assert not shortcut.needs_the_sdk(site.tools)
    async with site.running() as http:
        peer = Peer(http, version=NEW) if version == NEW else await connect(http, version)
        requests = (sessionless_requests_about if version == NEW else requests_about)(await peer.prepare())
        short = [each async for each in replies()]
        monkeypatch.setattr(shortcut, "needs_the_sdk", lambda _: True)
        assert [each async for each in replies()] == short
    assert short[0][2]["result"]["structuredContent"]["status"] == "complete"
