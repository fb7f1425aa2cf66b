import asyncio
import logging
from collections import Counter

import pytest
from helpers import ORDER
from loopback import (
    ERAS,
    MESSAGE,
    NEW,
    HeldModel,
    Peer,
    Site,
    answer,
    calling,
    connect,
    hello,
    look_up_order,
    running,
    until,
)
from mcp import Client
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from scenarios import INSTANCES, play_all
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.routing import Mount

from intent_runtime import Intent
from intent_runtime.engine.lifecycle.sessions import SessionLimits
from intent_runtime.transports import Caller, IntentTools, http_app
from intent_runtime.transports.http import endpoint

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def quick_sweeps(monkeypatch):
    monkeypatch.setattr(endpoint, "SWEEP_SECONDS", 0.01)


@pytest.mark.parametrize("era", ERAS)
async def test_the_shared_cases_pass(era):
    tools = IntentTools({name: Intent(**config) for name, config in INSTANCES.items()})
    async with running(http_app(tools)) as http, Client(f"{http.base_url}/mcp", mode=era) as client:
        assert tools.sessions.count == (0 if era == NEW else 1)
        await play_all(calling(client))
    assert tools.sessions.count == 0


@pytest.mark.parametrize("era", ERAS)
async def test_executor_mode_parses(era):
    model = HeldModel()
    model.release.set()
    async with Site(model).running() as http, Client(f"{http.base_url}/mcp", mode=era) as client:
        result = await calling(client)("intent_parse", {"input": MESSAGE, "fields": "all"})
    assert result["effective"]["intents"][0]["inputs"] == {"orderId": "000123"}


async def test_the_oldest_protocol_is_spoken():
    async with Site().running() as http:
        await look_up_order((await connect(http, "2025-06-18")).call)


async def test_of_200_clients_at_once_all_are_admitted_and_the_idlest_give_up_their_slots():
    site = Site()
    async with site.running() as http:
        replies = await asyncio.gather(*(http.post("/mcp", json=hello()) for _ in range(200)))
        peers = [Peer(http, reply.headers["mcp-session-id"]) for reply in replies]
        statuses = await asyncio.gather(*(peer.ping() for peer in peers))
        assert (Counter(statuses), site.sessions.count) == ({200: 128, 404: 72}, 128)
        kept = [peer for peer, status in zip(peers, statuses, strict=True) if status == 200]
        await asyncio.gather(*(look_up_order(peer.call) for peer in [*kept, Peer(http, version=NEW)]))

        assert (await http.delete("/mcp", headers=kept[0].headers)).status_code == 200
        assert (await kept[0].ping(), site.sessions.count) == (404, 127)


async def test_refused_and_ended_sessions_leave_no_task_behind():
    def task_count():
        """The first event stream starts one task in sse-starlette, which lasts as long as the loop."""
        return sum("sse_starlette" not in repr(task.get_coro().cr_code) for task in asyncio.all_tasks())

    site = Site(max_sessions=1)
    async with site.running() as http:
        before = task_count()
        await connect(http)
        async with (await connect(http)).stream():
            assert (await http.post("/mcp", json=hello())).status_code == 503
        assert (await http.post("/mcp", json=hello() | {"params": {}})).json()["error"]
        assert task_count() > before
        site.clock.now += 1800
        await until(lambda: task_count() == before)


async def test_an_idle_session_is_reclaimed_with_no_request_coming_though_its_stream_is_open():
    site = Site()
    async with site.running() as http:
        idle, active = await connect(http), await connect(http)
        await idle.prepare()
        site.clock.now += 1799
        async with idle.stream() as stream:
            assert stream.status_code == 200
            task = await active.prepare()
            site.clock.now += 1
            await stream.aread()
        assert site.states("session") == ["expired", "open"]
        site.tools.sweep()
        assert site.states("handoff") == ["expired", "prepared"]
        assert await idle.ping() == 404
        assert "error" not in await active.call("intent_accept", answer(task))


@pytest.mark.parametrize("method", ["POST", "GET", "DELETE"])
async def test_an_overdue_session_gets_404_before_the_sweeper_has_seen_it(method, monkeypatch):
    monkeypatch.setattr(endpoint, "SWEEP_SECONDS", 600)
    site = Site()
    async with site.running() as http:
        peer = await connect(http)
        site.clock.now += 1800
        assert (await http.request(method, "/mcp", headers=peer.headers)).status_code == 404


async def test_a_call_in_flight_keeps_its_session():
    model = HeldModel()
    site = Site(model)
    async with site.running() as http:
        peer = await connect(http)
        call = asyncio.create_task(peer.call("intent_parse", {"input": MESSAGE, "fields": "all"}))
        await model.asked.wait()
        site.clock.now += 4000
        site.sessions.sweep()
        model.release.set()
        assert (await call)["status"] == "complete"
        assert await peer.ping() == 200


async def test_leaving_cancels_a_call_in_flight():
    model = HeldModel()
    site = Site(model)
    async with site.running() as http:
        peer = await connect(http)
        call = asyncio.create_task(peer.send_call("intent_parse", {"input": MESSAGE}))
        await model.asked.wait()
        await http.delete("/mcp", headers=peer.headers)
        assert (await call).status_code == 404
        await until(lambda: site.states("parse") == ["cancelled"])


async def test_a_full_server_refuses_a_newcomer_only_while_every_session_has_a_call_or_a_stream():
    model = HeldModel()
    site = Site(model, max_sessions=2)
    async with site.running() as http:
        calling, streaming = await connect(http), await connect(http)
        call = asyncio.create_task(calling.call("intent_parse", {"input": MESSAGE, "fields": "all"}))
        await model.asked.wait()
        async with streaming.stream():
            late = await http.post("/mcp", json=hello())
            assert (late.status_code, late.headers["retry-after"]) == (503, "60")
            assert "--max-sessions" in late.json()["error"]["message"]
            assert "mcp-session-id" not in late.headers
        await until(lambda: not all(step.subject.in_use for step in site.steps if step.machine == "session"))
        await connect(http)
        model.release.set()
        assert ((await call)["status"], await streaming.ping()) == ("complete", 404)


async def test_a_ticket_works_from_any_session_and_outlives_its_own():
    async with Site().running() as http:
        for other in (await connect(http), Peer(http, version=NEW)):
            first = await connect(http)
            accepted, waiting = await look_up_order(first.call), await first.prepare()
            await http.delete("/mcp", headers=first.headers)
            assert "error" not in await other.call("intent_accept", answer(waiting))
            assert "error" not in await other.call("intent_prepare", {"input": "a", "previous": accepted["requestId"]})


@pytest.mark.parametrize("stateless", [False, True])
async def test_a_request_with_no_session_is_not_charged_to_one_that_it_names(stateless):
    async with Site(handoffs_per_session=1).running(stateless=stateless) as http:
        borrower = Peer(http, "another's") if stateless else Peer(http, "another's", NEW)
        for _ in range(2):
            assert "error" not in await borrower.prepare()


async def test_a_2026_request_neither_renews_nor_ends_the_session_that_it_names():
    site = Site()
    async with site.running() as http:
        owner = await connect(http)
        borrower = Peer(http, owner.headers["mcp-session-id"], NEW)
        assert (await http.delete("/mcp", headers=borrower.headers)).status_code == 405
        assert await owner.ping() == 200
        site.clock.now += 1799
        await borrower.prepare()
        site.clock.now += 1
        assert await owner.ping() == 404
        await look_up_order(borrower.call)


async def test_with_identify_clients_do_not_use_up_the_slots_of_their_owners():
    tools = IntentTools(
        {"main": Intent(schema=ORDER)},
        identify=lambda context: Caller(context.request.headers["x-user"]),
        limits=SessionLimits(max_sessions=1),
    )
    async with running(http_app(tools)) as http:
        http.headers["x-user"] = "mei"
        task = await (await connect(http)).prepare()
        assert "error" not in await Peer(http, version=NEW).call("intent_accept", answer(task))
    assert tools.sessions.count == 0


async def test_a_mounted_app_works_behind_the_hosts_middleware_and_authentication():
    site = Site()
    mcp = http_app(site.tools)

    async def authenticate(request, call_next):
        request.scope["user"] = AuthenticatedUser(AccessToken(token="t", client_id="mei", scopes=[]))
        return await call_next(request)

    middleware = [Middleware(BaseHTTPMiddleware, dispatch=authenticate)]
    async with running(Starlette(routes=[Mount("/", mcp)], middleware=middleware, lifespan=mcp.lifespan)) as http:
        peer = await connect(http)
        await look_up_order(peer.call)
        async with peer.stream() as stream:
            site.clock.now += 1800
            await stream.aread()
        assert await peer.ping() == 404


async def test_stopping_closes_streams_sessions_and_handoffs(caplog):
    site = Site()
    async with site.running() as http:
        peer = await connect(http)
        await peer.prepare()
        async with peer.stream() as stream:
            site.tools.stop()
            await stream.aread()
        await (await connect(http)).prepare()
    assert site.states("session") == ["closed", "closed"]
    assert site.states("handoff") == ["cancelled", "cancelled"]
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]
