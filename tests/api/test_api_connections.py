"""Connections are shared by every loop and thread, and none is left open, whatever the caller forgets."""

import asyncio
import gc
import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import anyio
import httpx
import pytest
from asking import TASK, ask, executor_for, safe_error_of, self_signed
from provider import Drip, FakeProvider, Hang

from intent_runtime.adapters import ApiExecutor
from intent_runtime.engine.contract.model import executor_error

PROGRAM = """
import asyncio, os, sys
from intent_runtime.adapters import ApiExecutor
from intent_runtime.engine.contract.model import ModelTask

executor = ApiExecutor(provider="compatible", model="m", base_url=sys.argv[1])

def ask():
    return asyncio.run(executor.generate(ModelTask(instructions="", input={}, output_schema={})))
"""


def run_program(rest, url, **environ):
    command = [sys.executable, "-W", "error::ResourceWarning", "-c", PROGRAM + rest, url]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, env=os.environ | environ)


def ports(fake):
    return {request.client_port for request in fake.requests}


def test_successive_loops_share_one_connection():
    with FakeProvider() as fake:
        executor = executor_for(fake)
        for _ in range(3):
            ask(executor)
    assert (len(fake.requests), len(ports(fake))) == (3, 1)


def test_calls_from_many_threads_run_at_once_and_get_their_own_replies():
    together = threading.Barrier(6, timeout=20)

    def echo(request):
        together.wait()
        return str(request.task_input["n"])

    def call(n):
        return asyncio.run(executor.generate(TASK.model_copy(update={"input": {"n": n}}))).text

    with FakeProvider([echo]) as fake, ThreadPoolExecutor(6) as threads:
        executor = executor_for(fake)
        assert list(threads.map(call, range(18))) == [str(n) for n in range(18)]


def test_a_connection_that_the_server_closed_is_replaced():
    with FakeProvider() as fake:
        executor = executor_for(fake)
        ask(executor)
        fake.drop_connections()
        assert fake.all_closed()
        ask(executor)
    assert len(ports(fake)) == 2


def test_closing_closes_and_a_later_call_opens_again():
    async def use():
        async with executor:
            await executor.generate(TASK)

    with FakeProvider() as fake:
        executor = executor_for(fake)
        for _ in range(2):
            asyncio.run(use())
            assert fake.all_closed()
    assert len(ports(fake)) == 2


def test_closing_ends_a_call_in_flight():
    with FakeProvider([Hang()]) as fake, ThreadPoolExecutor() as threads:
        executor = executor_for(fake)
        call = threads.submit(ask, executor)
        assert fake.asked.wait(60)
        asyncio.run(executor.aclose())
        assert safe_error_of(call.result, 20).code == "MODEL_REQUEST_FAILED"
        assert fake.hung_up.wait(20)


def test_an_executor_that_is_dropped_closes_its_connections():
    with FakeProvider() as fake:
        ask(executor_for(fake))
        gc.collect()
        assert fake.all_closed()


@pytest.mark.parametrize("scripted", [Hang(), Drip()], ids=["hang", "drip"])
def test_cancelling_the_caller_hangs_up(scripted):
    async def cancel():
        call = asyncio.create_task(executor.generate(TASK))
        assert await asyncio.to_thread(fake.asked.wait, 60)
        call.cancel()
        with pytest.raises(asyncio.CancelledError):
            await call

    with FakeProvider([scripted, "{}"]) as fake:
        executor = executor_for(fake)
        asyncio.run(cancel())
        assert fake.hung_up.wait(20)
        assert ask(executor).text == "{}"


def test_cancelling_at_any_moment_leaves_no_socket():
    async def cancel_often():
        for step in range(150):
            with anyio.move_on_after(step / 50_000):
                await executor.generate(TASK)

    with FakeProvider(["{}", Hang()]) as fake:
        executor = executor_for(fake)
        ask(executor)
        asyncio.run(cancel_often())
        assert fake.all_closed()
        gc.collect()


def test_cancelling_in_the_tls_handshake_leaves_no_socket():
    async def cancel():
        call = asyncio.create_task(executor.generate(TASK))
        peer, _ = await asyncio.to_thread(silent.accept)
        with peer:
            peer.settimeout(20)
            assert await asyncio.to_thread(peer.recv, 65536)
            call.cancel()
            assert await asyncio.to_thread(peer.recv, 65536) == b""

    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        executor = ApiExecutor(
            provider="compatible", model="m", base_url=f"https://127.0.0.1:{silent.getsockname()[1]}"
        )
        asyncio.run(cancel())


def test_a_program_imports_openai_late_and_off_its_loop_and_never_closes():
    rest = """
import threading
assert not {"openai", "httpx"} & sys.modules.keys()
importers = set()
sys.addaudithook(lambda event, args: event == "import" and args[0] == "openai" and importers.add(threading.get_ident()))
ask()
assert importers and threading.get_ident() not in importers
"""
    with FakeProvider() as fake:
        done = run_program(rest, fake.url)
    assert (done.returncode, done.stderr) == (0, "")


FORKING = """
import signal, threading, time, warnings
from intent_runtime import Intent
warnings.filterwarnings("ignore", "This process", DeprecationWarning)
intent = Intent(executor=executor)

def parse_in_a_child():
    if not (child := os.fork()):
        signal.alarm(60)
        intent.parse_sync("child")
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_children_that_are_forked_after_a_parse_can_parse_and_leave_the_parents_connection_alone():
    with FakeProvider() as fake:
        rest = "for _ in range(2): intent.parse_sync('parent'); parse_in_a_child()"
        done = run_program(FORKING + rest, fake.url)
    assert (done.returncode, done.stderr) == (0, "")
    assert [request.task_input["message"] for request in fake.requests] == ["parent", "child"] * 2
    assert len(ports(fake)) == 3


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_that_is_forked_while_the_first_call_imports_openai_can_parse():
    rest = """
first = threading.Thread(target=intent.parse_sync, args=["parent"])
first.start()
while "openai" not in sys.modules:
    time.sleep(0.001)
parse_in_a_child()
first.join()
"""
    with FakeProvider() as fake:
        done = run_program(FORKING + rest, fake.url)
    assert (done.returncode, done.stderr, len(fake.requests)) == (0, "", 2)


def test_a_certificate_is_checked_and_a_private_authority_can_be_named(tmp_path):
    tls, certificate = self_signed(tmp_path)
    with FakeProvider(tls=tls) as fake:
        assert "SSL_CERT_FILE" in safe_error_of(ask, executor_for(fake)).message
        with pytest.raises(httpx.ConnectError) as in_a_custom_executor:
            httpx.post(fake.url, trust_env=False)
        assert not executor_error(in_a_custom_executor.value).retryable
        assert not fake.requests
        trusting = run_program("ask()", fake.url, SSL_CERT_FILE=str(certificate))
        assert (trusting.returncode, trusting.stderr, len(fake.requests)) == (0, "", 1)
        assert "CONFIG_INVALID" in run_program("ask()", fake.url, SSL_CERT_FILE=str(tmp_path / "none")).stderr
