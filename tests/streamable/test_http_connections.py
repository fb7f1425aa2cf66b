"""The deadline on headers, the cap on connections and the stop, in the real command."""

import asyncio
import socket
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest
from loopback import NEW, PATIENCE, Peer, client_for, free_port, half_sent, look_up_order, process

QUICK_COMMAND = """
from intent_runtime.transports.http import connections
from intent_runtime.transports.mcp_command import main
connections.HEADER_SECONDS = {seconds}
main()
"""
CHECK = b"GET /healthz HTTP/1.1\r\nHost: any\r\n\r\n"


@contextmanager
def server(tmp_path, *options, seconds=60):
    (config := tmp_path / "intent.toml").write_text('mode = "host"\ninstances.a.schema.properties.orderId = {}\n')
    port = free_port()
    command = [sys.executable, "-c", QUICK_COMMAND.format(seconds=seconds), "--config", config, *options]
    with process([*command, "--transport", "http", "--port", str(port)], port) as child, ExitStack() as sockets:

        def connect(source="127.0.0.1"):
            return sockets.enter_context(socket.create_connection(("127.0.0.1", port), PATIENCE, (source, 0)))

        with connect() as first:
            assert is_served(first)
        yield child, port, connect


def is_served(connection):
    try:
        connection.sendall(CHECK)
        return connection.recv(1000).startswith(b"HTTP/1.1 200 ")
    except ConnectionError:
        return False


def trickle(connection):
    connection.sendall(b"POST /mcp HTTP/1.1\r\nX-Slow: ")
    for _ in range(PATIENCE * 20):
        connection.sendall(b"a")
        time.sleep(0.05)


def test_headers_have_a_deadline_that_neither_a_trickle_renews_nor_an_idle_connection_runs_into(tmp_path):
    with server(tmp_path, seconds=0.5) as (_, _, connect):
        idle, silent = connect(), connect()
        assert is_served(idle)
        with pytest.raises(ConnectionError):
            trickle(connect())
        assert silent.recv(1) == b""
        assert is_served(idle)
        with pytest.raises(ConnectionError):
            trickle(idle)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a second loopback address")
@pytest.mark.anyio
async def test_past_the_cap_the_peer_with_most_connections_gives_way(tmp_path):
    with server(tmp_path, "--max-connections", "8") as (_, port, connect):
        modest = connect("127.0.0.2")
        crowd = [connect() for _ in range(20)]
        async with client_for(port) as http:
            await look_up_order(Peer(http, version=NEW).call)
        assert is_served(modest)
        assert not any(map(is_served, crowd[:13]))
        assert is_served(crowd[-1])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a second loopback address")
@pytest.mark.anyio
async def test_a_peer_whose_connections_are_all_busy_is_refused_more_and_shuts_out_no_other(tmp_path):
    with server(tmp_path, "--max-connections", "2") as (_, port, connect):
        waiting = {"expect": "100-continue"}
        async with client_for(port) as http, half_sent(http, b"", 9, waiting) as one:
            assert b" 100 " in await one.receive()
            async with half_sent(http, b"", 9, waiting) as two:
                assert b" 100 " in await two.receive()
                assert connect().recv(1000).startswith(b"HTTP/1.1 503 ")
                assert is_served(connect("127.0.0.2"))


@pytest.mark.anyio
async def test_a_connection_made_just_before_the_stop_still_gets_its_answer(tmp_path):
    with server(tmp_path) as (child, _, connect):
        idle, fresh = connect(), connect()
        assert is_served(idle)
        child.terminate()
        assert await asyncio.to_thread(idle.recv, 1) == b""
        assert is_served(fresh)
        assert child.wait(PATIENCE) == 0
