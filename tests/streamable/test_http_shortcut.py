import pytest
from loopback import Site, answer, connect, rpc

from intent_runtime.transports.http import endpoint

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("version", ["2025-06-18", "2025-11-25"])
async def test_replies_are_those_of_the_sdks_own_way(version, monkeypatch):
    site = Site()
    session = site.sessions.open()
    monkeypatch.setattr(endpoint, "_session_of", lambda _: session)

    async def replies(messages):
        async with site.running() as http:
            peer = await connect(http, version)
            messages = messages or calls_about(await peer.prepare())
            return messages, [(await peer.post(message)).json() for message in messages]

    # Both servers reach one handoff, which the first leaves in place.
    monkeypatch.setattr(site.sessions, "stop", lambda: None)
    messages, short = await replies(None)
    monkeypatch.setattr(endpoint, "with_shortcut", lambda server: server)
    assert (await replies(messages))[1] == short
    assert short[0]["result"]["structuredContent"]["effective"]["intents"][0]["domain"] is None


def calls_about(task):
    return [
        rpc("tools/call", name="intent_accept", arguments=answer(task)),
        rpc("tools/call", name="intent_accept", arguments=answer(task, "another")),
        rpc("tools/call", name="intent_prepare"),
        rpc("tools/call", name="intent_prepare", arguments=[]),
        rpc("tools/call", name="unknown"),
        rpc("tools/call"),
    ]
