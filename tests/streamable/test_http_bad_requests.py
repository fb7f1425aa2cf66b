"""Each gets the right status, takes no slot and disturbs no session."""

import asyncio
import json

import pytest
from loopback import MESSAGE, NEW, OLD, HeldModel, Peer, Site, connect, half_sent, hello, look_up_order, rpc, until

from intent_runtime.transports.http import exchange
from intent_runtime.transports.http.exchange import MAX_BRACKETS
from intent_runtime.transports.jsonrpc import MAX_MESSAGE_BYTES

pytestmark = pytest.mark.anyio

MALFORMED = [
    b"",
    b"{",
    b"[]",
    b"null",
    b"\xff\xfe",
    b'{"id": 1}',
    b"[" * 100_000,
    b'{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": {"a": 1, "a": 2}}',
    b'{"id": "\\ud800", "method": "ping"}',
]


async def test_malformed_bodies_get_400_with_a_session_without_one_and_on_a_full_server():
    site = Site(max_sessions=1)
    async with site.running() as http:
        peer = await connect(http)
        for headers in ({}, peer.headers, Peer(http, version=NEW).headers):
            for body in MALFORMED:
                response = await http.post("/mcp", content=body, headers=headers)
                assert response.status_code == 400, body[:40]
                assert response.json()["error"]["code"] in (-32700, -32600)
        await look_up_order(peer.call)


async def test_a_failed_opening_takes_no_slot_and_gets_no_id():
    site = Site()
    async with site.running() as http:
        replies = [
            await http.post("/mcp", json=hello() | {"params": {}}),
            await http.post("/mcp", json=hello(), headers={"accept": "text/html"}),
            await http.post("/mcp", json=hello(), headers={"content-type": "text/plain"}),
            await http.post("/mcp", json=hello(), headers={"mcp-protocol-version": "1999-01-01"}),
            await http.post("/mcp", json=hello(), headers={"mcp-session-id": "unknown"}),
            await http.post("/mcp", json={"jsonrpc": "2.0", "method": "initialize"}),
            await http.post("/mcp", json=rpc("tools/list")),
            await http.get("/mcp"),
            await http.delete("/mcp"),
            await http.put("/mcp"),
        ]
    assert [reply.status_code for reply in replies] == [200, 406, 400, 400, 404, 400, 400, 400, 400, 405]
    assert replies[0].json()["error"]["code"] == -32602
    assert not [reply for reply in replies if "mcp-session-id" in reply.headers]
    assert site.states("session") == []


async def test_a_body_may_be_4_mib_and_no_more():
    async def chunks():
        for _ in range(5):
            yield b" " * (MAX_MESSAGE_BYTES // 4)

    site = Site()
    async with site.running() as http:
        body = json.dumps(hello()).encode()
        assert (await http.post("/mcp", content=body.ljust(MAX_MESSAGE_BYTES + 1))).status_code == 413
        assert (await http.post("/mcp", content=chunks())).status_code == 413
        async with half_sent(http, b"", 10**12) as connection:
            assert b" 413 " in await connection.receive()
        assert site.sessions.count == 0
        assert (await http.post("/mcp", content=body.ljust(MAX_MESSAGE_BYTES))).status_code == 200


async def test_a_body_of_too_many_arrays_is_refused():
    async with Site().running() as http:
        peer = await connect(http)
        for arrays, status in ((MAX_BRACKETS - 5, 200), (MAX_BRACKETS - 4, 413)):
            reply = await peer.send_call("intent_prepare", {"input": "a", "context": {"all": [[]] * arrays}})
            assert reply.status_code == status


async def test_a_half_sent_request_holds_neither_a_slot_nor_its_session():
    site = Site(max_sessions=1)
    async with site.running() as http, half_sent(http, b'{"jsonrpc"', 100):
        peer = await connect(http)
        async with half_sent(http, b'{"jsonrpc"', 100, peer.headers):
            await look_up_order(peer.call)
            site.clock.now += 1800
            assert await peer.ping() == 404


async def test_a_body_that_never_ends_gets_408(monkeypatch):
    monkeypatch.setattr(exchange, "BODY_SECONDS", 0.05)
    async with Site().running() as http, half_sent(http, b"{", 100) as connection:
        assert b"".join([part async for part in connection]).startswith(b"HTTP/1.1 408 ")


@pytest.mark.parametrize("missing", [0, 1])
async def test_a_client_that_vanishes_while_it_initialises_takes_no_slot(missing):
    site = Site(max_sessions=1)
    async with site.running() as http:
        body = json.dumps(hello()).encode()
        async with half_sent(http, body, len(body) + missing):
            pass
        await connect(http)
    assert site.states("session") == ["closed"]


async def test_a_2026_client_that_hangs_up_cancels_its_parse():
    model = HeldModel()
    site = Site(model)
    async with site.running() as http:
        call = asyncio.create_task(Peer(http, version=NEW).call("intent_parse", {"input": MESSAGE}))
        await model.asked.wait()
        call.cancel()
        await until(lambda: site.states("parse") == ["cancelled"])


async def test_an_id_that_is_in_flight_is_refused_and_its_first_user_gets_the_answer():
    model = HeldModel()
    async with Site(model).running() as http:
        peer = await connect(http, OLD)
        message = rpc("tools/call", name="intent_parse", arguments={"input": MESSAGE, "fields": "all"})
        first = asyncio.create_task(peer.post(message))
        await model.asked.wait()
        ping = rpc("ping") | {"id": str(message["id"])}
        assert (await peer.post(ping)).status_code == 409
        assert (await peer.post(ping)).status_code == 409
        model.release.set()
        assert (await first).json()["result"]["structuredContent"]["input"] == MESSAGE
        assert (await peer.post(ping)).status_code == 200


async def test_a_stream_that_is_resumed_starts_afresh():
    async with Site().running() as http, (await connect(http)).stream(**{"last-event-id": "7"}) as stream:
        assert stream.status_code == 200
