"""The tools inside each kind of host server, whose clients come and go."""

import gc
import threading
from contextlib import asynccontextmanager

import anyio
import pytest
from fastmcp import Client as FastClient
from fastmcp import FastMCP
from helpers import DISCOUNT, ORDER, Clock, error_of
from mcp import Client, MCPError
from mcp.client._memory import InMemoryTransport
from mcp.server import MCPServer, Server
from mcp_peers import CANDIDATE, ERAS, MESSAGE, MODERN, Tools, client_of, code_of, eventually, listening
from mcp_types import CallToolResult, ListToolsResult, TextContent, Tool

from intent_runtime import Intent, ScriptedExecutor
from intent_runtime.engine.contract.store import LOCAL_USER
from intent_runtime.engine.lifecycle.memory_store import MemoryStore
from intent_runtime.transports import Caller, IntentTools, SessionLimits

pytestmark = pytest.mark.anyio

OURS = ["intent_prepare", "intent_accept", "intent_cancel"]


def low_level(own):
    async def list_tools(context, params):
        return ListToolsResult(tools=[Tool(name=own, input_schema={"type": "object"})])

    async def call_tool(context, params):
        return CallToolResult(content=[TextContent(text="the host's")])

    return Server("host", on_list_tools=list_tools, on_call_tool=call_tool)


def decorated(kind):
    def build(own):
        server = kind("host")
        server.tool(name=own)(lambda: "the host's")
        return server

    return build


class Host:
    """A server with one tool of its own and ours attached."""

    def __init__(self, build, instances=None, **options):
        self.steps, self.session_ids = [], []
        self.tools = IntentTools(instances or {"orders": Intent(schema=ORDER)}, **options)
        self.tools.instances["orders"].observe(self.steps.append)
        self.server = build("own")
        self.tools.attach(self.server)

    @asynccontextmanager
    async def over(self, way):
        """What a client connects to. `streams` is how stdio runs a server."""
        fast = isinstance(self.server, FastMCP)
        core = self.server._mcp_server if fast else self.server
        if way in ("memory", "streams"):
            yield (lambda: core) if way == "memory" else (lambda: InMemoryTransport(core))
            return
        build_app = self.server.http_app if fast else self.server.streamable_http_app
        app = build_app(stateless_http=way == "stateless", json_response=True)

        async def noting_ids(scope, receive, send):
            self.session_ids += [text.decode() for name, text in scope.get("headers", ()) if name == b"mcp-session-id"]
            await app(scope, receive, send)

        async with listening(noting_ids) as url:
            yield lambda: url


@pytest.fixture(params=[low_level, decorated(MCPServer), decorated(FastMCP)], ids=["Server", "MCPServer", "FastMCP"])
def build(request):
    return request.param


@pytest.mark.parametrize("era", ERAS)
async def test_the_host_keeps_its_tool_and_gains_ours(build, era):
    host = Host(build)
    async with host.over("memory") as place, client_of(place(), era) as tools:
        listed = await tools.listed()
        assert list(listed) == ["own", *OURS]
        for tool in host.tools.definitions:
            assert (listed[tool.name].description, listed[tool.name].input_schema) == (
                tool.description,
                tool.input_schema,
            )
            assert listed[tool.name].output_schema["type"] == "object"
        assert (await tools.client.call_tool("own", {})).content[0].text == "the host's"
        await tools.recognise()
        assert (await tools.prepare("[1]", context='{"a": null}'))["input"]["context"] == {"a": None}
        assert code_of(await tools.prepare(schema={})) == "INPUT_INVALID"


def test_a_name_clash_is_refused_at_once(build):
    tools = IntentTools({"main": Intent()})
    assert "intent_cancel" in error_of(tools.attach, build("intent_cancel")).message
    server = Host(build).server
    assert error_of(tools.attach, server).code == "CONFIG_INVALID"
    IntentTools({"main": Intent()}, tool_prefix="second_").attach(server)


def test_a_low_level_hosts_schema_look_up_is_asked_only_about_its_own_tools():
    server = Server("host", get_tool_input_schema={"own": ORDER}.__getitem__)
    IntentTools({"main": Intent()}).attach(server)
    assert [server.get_tool_input_schema(name) for name in ["own", "intent_prepare"]] == [ORDER, None]


def test_another_kind_of_server_is_refused():
    assert "connect()" in error_of(IntentTools({"main": Intent()}).attach, object()).message


async def test_a_low_level_list_that_depends_on_the_request_keeps_its_pages_and_is_checked_as_it_is_made():
    pages = {None: {"tools": [], "nextCursor": "2"}, "2": {"tools": []}}

    async def list_tools(context, params):
        assert context.method == "tools/list"
        return pages[params.cursor]

    server = Server("host", on_list_tools=list_tools)
    IntentTools({"main": Intent()}).attach(server)
    async with Client(server, mode="legacy") as client:
        first, second = await client.list_tools(), await client.list_tools(cursor="2")
        assert ([tool.name for tool in first.tools], first.next_cursor, second.tools) == (OURS, "2", [])
        pages["3"] = {"tools": [{"name": "intent_accept", "inputSchema": {"type": "object"}}]}
        with pytest.raises(MCPError, match="tool_prefix"):
            await client.list_tools(cursor="3")


@pytest.mark.parametrize("kind", [MCPServer, FastMCP])
async def test_the_hosts_own_code_can_call_a_tool(kind):
    reply = await Host(decorated(kind)).server.call_tool("intent_prepare", {"input": MESSAGE})
    assert reply.structured_content["input"]["message"] == MESSAGE


async def test_fastmcps_own_client_and_mounting_work():
    outer = FastMCP("outer")
    outer.mount(Host(decorated(FastMCP)).server, namespace="shop")
    async with FastClient(outer) as one, FastClient(outer) as other:
        one.call_tool, other.call_tool = one.call_tool_mcp, other.call_tool_mcp
        task = await Tools(one, "shop_").recognise()
        assert "error" not in await Tools(other, "shop_").prepare(previous=task["requestId"])


@pytest.mark.parametrize(
    ("way", "era"),
    [*((way, era) for way in ["memory", "streams", "stateful"] for era in ERAS), ("stateless", "legacy")],
)
async def test_a_client_that_connects_anew_for_every_call_finishes_and_continues_a_handoff(build, way, era):
    host = Host(build, limits=SessionLimits(max_sessions=1))
    async with host.over(way) as place:
        async with client_of(place(), era) as tools:
            task = await tools.prepare(fields=["orderId"])
        async with client_of(place(), era) as tools:
            assert "error" not in await tools.accept(task)
        async with client_of(place(), era) as tools:
            assert (await tools.prepare(previous=task["requestId"]))["input"]["state"]["goals"]


async def test_a_remote_caller_is_not_the_local_user():
    host = Host(low_level, store=MemoryStore())
    async with (
        host.over("stateful") as place,
        client_of(InMemoryTransport(host.server)) as local,
        client_of(place(), "legacy") as remote,
    ):
        assert await remote.cannot_reach(await local.recognise(conversation="mine"))
        assert code_of(await remote.prepare(conversation="mine")) == "HOST_REQUEST_NOT_FOUND"


async def test_a_remote_clients_idle_handoffs_are_freed_while_a_local_ones_never_idle():
    clock = Clock()
    host = Host(low_level, clock=clock, limits=SessionLimits(ttl_seconds=0.01))
    async with (
        host.over("stateful") as place,
        client_of(InMemoryTransport(host.server)) as local,
        client_of(place(), "legacy") as silent,
    ):
        kept, lost = await local.prepare(), await silent.prepare()
        clock.now += 1
        await eventually(lambda: host.steps[-1].target == "expired")
        assert await silent.cannot_reach(lost)
        assert "error" not in await local.accept(kept)


async def test_the_sweeper_ends_with_the_tools():
    before, tools = set(threading.enumerate()), IntentTools({"main": Intent()})
    with tools.connect() as connection:
        await connection.call_tool("intent_prepare", {"input": "x"})
    started = set(threading.enumerate()) - before
    assert started
    del tools, connection
    gc.collect()
    await eventually(lambda: not any(thread.is_alive() for thread in started))


@pytest.mark.parametrize("era", ERAS)
async def test_a_parse_takes_no_slot_and_ends_when_its_client_cancels(build, era):
    class Slow(ScriptedExecutor):
        async def generate(self, task):
            return await (super().generate(task) if self.replies else anyio.sleep_forever())

    host = Host(build, {"orders": Intent(executor=Slow([{"kind": "statement"}]))}, mode="executor")
    async with host.over("streams") as place, client_of(place(), era) as tools:
        assert (await tools.call("intent_parse", {"input": "好的"}))["status"] == "complete"
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(tools.call, "intent_parse", {"input": MESSAGE})
            await eventually(lambda: host.steps[-1].target == "generating")
            tasks.cancel_scope.cancel()
        await eventually(lambda: host.steps[-1].target == "cancelled")
        assert host.tools.sessions.count == 0


async def by_header(context):
    callers = {
        "shop": Caller("shop", ["orders"]),
        "shop-sales": ("shop", ["sales"]),
        "admin": Caller("admin"),
        "nobody": None,
    }
    return callers[context.request.headers["x-user"]]


@pytest.mark.parametrize(("way", "era"), [("stateful", "legacy"), ("stateless", "legacy"), ("stateful", MODERN)])
async def test_identify_gives_handoffs_and_instances_to_their_owner(build, way, era):
    instances = {"orders": Intent(schema=ORDER), "sales": Intent(schema=DISCOUNT)}
    host = Host(build, instances, identify=by_header, limits=SessionLimits(handoffs_per_session=2))
    async with host.over(way) as place:

        def user(name):
            return client_of(place(), era, {"x-user": name})

        async with user("shop") as shop:
            assert "sales" not in (await shop.listed())["intent_prepare"].model_dump_json()
            assert (await shop.prepare(instance="sales"))["error"]["message"].endswith("give one of: orders.")
            done, waiting = await shop.recognise(), await shop.prepare()
        async with user("admin") as admin, user("shop-sales") as sales, user("shop") as shop:
            assert "isVip" in (await admin.listed())["intent_prepare"].description
            assert code_of(await admin.accept(waiting)) == "HOST_REQUEST_NOT_FOUND"
            assert await sales.cannot_reach(waiting)
            assert "error" not in await shop.prepare(previous=done["requestId"])
            assert code_of(await sales.prepare()) == "RESOURCE_LIMIT"
            assert "error" not in await shop.accept(waiting, CANDIDATE)
        async with user("nobody") as nobody:
            assert list(await nobody.listed()) == ["own"]
            assert code_of(await nobody.prepare()) == "INPUT_INVALID"


@pytest.mark.parametrize(
    "identify",
    [
        lambda _: {}["a secret"],
        lambda _: "shop",
        lambda _: ("", None),
        lambda _: ("shop", "orders-eu"),
        lambda _: Caller(LOCAL_USER),
    ],
)
async def test_an_identify_that_fails_or_answers_badly_admits_no_one(identify):
    async with client_of(Host(low_level, identify=identify).server) as tools:
        error = (await tools.prepare())["error"]
    assert error["code"] == "CONFIG_INVALID"
    assert "secret" not in error["message"]
