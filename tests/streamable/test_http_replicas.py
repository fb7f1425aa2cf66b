"""What lets any replica answer: no sessions, a health check, and the 2025 protocols' batches and hang-ups."""

import asyncio
import json
import signal
from contextlib import closing

import pytest
from helpers import ORDER
from loopback import ERAS, MESSAGE, HeldModel, Peer, Site, calling, connect, hello, look_up_order, rpc, running, until
from mcp import Client
from starlette.applications import Starlette
from starlette.routing import Route

from intent_runtime import Intent
from intent_runtime.adapters.stores import open_store
from intent_runtime.transports import IntentTools, http_app
from intent_runtime.transports.http import app
from intent_runtime.transports.jsonrpc import BATCH_VERSION, MAX_BATCH_MESSAGES

pytestmark = pytest.mark.anyio

NOTICE = {"jsonrpc": "2.0", "method": "notifications/initialized"}


async def peer_of(http, stateless, version="2025-11-25"):
    return Peer(http, version=version) if stateless else await connect(http, version)


@pytest.mark.parametrize("era", ERAS)
async def test_a_stateless_server_gives_no_session_id_and_takes_no_slot(era):
    site = Site()
    async with site.running(stateless=True) as http, Client(f"{http.base_url}/mcp", mode=era) as client:
        await look_up_order(calling(client))
        assert "mcp-session-id" not in (await http.post("/mcp", json=hello())).headers
        await look_up_order(Peer(http, "from-before-the-restart").call)
        assert (await http.get("/mcp")).status_code == 405
        assert site.sessions.count == 0


async def test_redis_implies_stateless_and_health_follows_it(own_redis, monkeypatch):
    monkeypatch.setattr(app, "HEALTH_SECONDS", 1)
    with closing(open_store(own_redis.url)) as store:
        async with running(http_app(IntentTools({"main": Intent(schema=ORDER)}, store=store), token="secret")) as http:

            async def health():
                reply = await http.get("/healthz", headers={"host": "10.0.0.7:3001", "origin": "http://elsewhere"})
                assert reply.content == b""
                return reply.status_code

            opening = await http.post("/mcp", json=hello(), headers={"authorization": "Bearer secret"})
            assert (opening.status_code, "mcp-session-id" in opening.headers, await health()) == (200, False, 200)
            own_redis.process.send_signal(signal.SIGSTOP)
            assert await asyncio.gather(health(), health()) == [503, 503]
            own_redis.stop()
            assert await health() == 503
            own_redis.start()
            assert await health() == 200


async def test_a_mounted_app_answers_health_checks_where_they_are_routed_and_serves_nothing_else_there():
    mcp = http_app(Site().tools, token="secret")
    routes = [Route("/intent/healthz", mcp)]
    async with running(Starlette(routes=routes, lifespan=mcp.lifespan)) as http:
        assert (await http.head("/intent/healthz")).status_code == 200
        assert (await http.post("/intent/healthz", json=hello())).status_code == 401
    async with running(Starlette(routes=routes)) as http:
        assert (await http.get("/intent/healthz")).status_code == 503


@pytest.mark.parametrize("stateless", [False, True])
@pytest.mark.parametrize("in_batch", [False, True])
async def test_a_2025_client_that_hangs_up_cancels_its_parse_and_keeps_its_session(stateless, in_batch):
    model = HeldModel()
    site = Site(model)
    async with site.running(stateless=stateless) as http:
        peer = await peer_of(http, stateless, BATCH_VERSION)
        parse = rpc("tools/call", name="intent_parse", arguments={"input": MESSAGE, "fields": "all"})
        call = asyncio.create_task(peer.post([parse] if in_batch else parse))
        await model.asked.wait()
        call.cancel()
        await until(lambda: site.states("parse") == ["cancelled"])
        model.release.set()
        assert (await peer.call("intent_parse", {"input": MESSAGE, "fields": "all"}))["status"] == "complete"


@pytest.mark.parametrize("stateless", [False, True])
async def test_each_request_of_a_batch_gets_its_own_answer(stateless):
    async with Site().running(stateless=stateless) as http:
        peer = await peer_of(http, stateless, BATCH_VERSION)
        del peer.headers["mcp-protocol-version"]  # That protocol has no such header.
        calls = [rpc("tools/call", name="intent_prepare", arguments={"input": each}) for each in ("一", "two")]
        broken = {"id": "broken", "method": "ping"}
        replies = (await peer.post([calls[0], NOTICE, calls[1], broken, 7])).json()
        assert [reply["id"] for reply in replies] == [calls[0]["id"], calls[1]["id"], "broken", None]
        assert [reply["result"]["structuredContent"]["input"]["message"] for reply in replies[:2]] == ["一", "two"]
        assert [reply["error"]["code"] for reply in replies[2:]] == [-32600, -32600]

        assert (await peer.post([NOTICE, NOTICE])).status_code == 202
        assert len((await peer.post([rpc("ping") for _ in range(MAX_BATCH_MESSAGES)])).json()) == MAX_BATCH_MESSAGES
        for refused in ([], [hello()], [NOTICE] * (MAX_BATCH_MESSAGES + 1)):
            assert (await peer.post(refused)).status_code == 400
        unacceptable = peer.headers | {"accept": "text/html"}
        assert (await http.post("/mcp", content=json.dumps(calls), headers=unacceptable)).status_code == 406
        assert (await (await peer_of(http, stateless)).post(calls)).status_code == 400
