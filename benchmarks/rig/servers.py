"""The servers, as real processes: `intent-runtime-mcp` with its defaults and its log, the bare one, and Redis."""

import asyncio
import shutil
import socket
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from . import order
from .clients import WITH_SESSIONS, StdioClient
from .run import Run

NO_REDIS = "not measured: install redis-server and redis-py"
_PATIENCE_SECONDS = 60


def our_command(run: Run, *, http: bool = False) -> list[str]:
    config = run.scratch / "intent.json"
    config.write_text(order.compact({"mode": "host", "instances": {"orders": order.SETTINGS}}), encoding="utf-8")
    program = Path(sys.executable).with_name("intent-runtime-mcp")
    return [str(program), "--config", str(config), *(["--transport", "http"] if http else [])]


async def bare_command(run: Run) -> list[str]:
    """Asks our server for its tools and one handoff, for the bare one to repeat."""
    ours = await over_stdio(run, our_command(run))
    listing = await ours.ask("tools/list", {})
    task = await ours.ask("tools/call", {"name": "intent_prepare", "arguments": order.request()})
    submission = order.submission(task["structuredContent"], order.candidate())
    result = await ours.ask("tools/call", {"name": "intent_accept", "arguments": submission})
    ours.close()
    answers = {"tools/list": listing, "intent_prepare": task, "intent_accept": result}
    file = run.scratch / "answers.json"
    file.write_text(order.compact(answers), encoding="utf-8")
    return [sys.executable, str(Path(__file__).with_name("bare_server.py")), str(file)]


def log_file(run: Run) -> IO[str]:
    return run.enter_context((run.scratch / "servers.log").open("a"))


async def over_stdio(run: Run, command: list[str], version: str = WITH_SESSIONS) -> StdioClient:
    client = StdioClient(run.start(command, stderr=log_file(run)), version)
    await client.initialize()
    return client


async def on_a_port(run: Run, command: list[str]) -> int:
    """The port on which the server has begun to listen."""
    port = free_port()
    run.start([*command, "--port", str(port)], stderr=log_file(run))
    await listening(port)
    return port


async def redis(run: Run) -> str | None:
    """The address of a new Redis that writes nothing to disk. None if there is none to start."""
    if not (program := shutil.which("redis-server")) or not find_spec("redis"):
        return None
    options = ["--bind", "127.0.0.1", "--save", "", "--dir", str(run.scratch), "--logfile", "redis.log"]
    return f"redis://127.0.0.1:{await on_a_port(run, [program, *options])}"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


async def listening(port: int) -> None:
    async with asyncio.timeout(_PATIENCE_SECONDS):
        while True:
            try:
                return socket.create_connection(("127.0.0.1", port)).close()
            except ConnectionRefusedError:
                await asyncio.sleep(0.05)
