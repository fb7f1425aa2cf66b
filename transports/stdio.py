"""One client on stdin and stdout: one session, which is never idle.

Daemon threads do the reading and writing, so a signal ends the server even while a pipe blocks. The SDK's own stdio
hangs there, and drops the calls in flight when its input ends.
"""

import signal
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from threading import Condition, Thread
from typing import BinaryIO, NamedTuple, Self

import anyio
from anyio.from_thread import BlockingPortal
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from mcp_types import JSONRPCError, JSONRPCMessage, JSONRPCRequest, JSONRPCResponse, RequestId

from ..engine.contract.config import MIB
from ..engine.lifecycle.threads import on_this_loop
from .jsonrpc import (
    BATCH_VERSION,
    EDGE_BYTES,
    MAX_MESSAGE_BYTES,
    UnreadableError,
    is_batch,
    join_batch,
    read_message,
    split_batch,
)
from .tools import IntentTools

MAX_HELD_BYTES = 16 * MIB
"""Requests that are running and replies that are not yet read. Past this, the client has to wait."""
# Each running request may yet give a large reply, so their number is bounded too. Parses wait for a model, and a client
# must be able to queue many and still get a cancellation through.
_MAX_RUNNING = {"host": 64, "executor": 2048}


def serve_stdio(tools: IntentTools, stdin: BinaryIO, stdout: BinaryIO) -> None:
    """Blocks until a signal, or until the input has ended and each request in it has been answered."""
    anyio.run(_serve, tools, stdin, stdout)


async def _serve(tools: IntentTools, stdin: BinaryIO, stdout: BinaryIO) -> None:
    session = tools.sessions.open(connected=True)
    server = tools.server(lambda _: session)
    to_server, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()

    def talk(portal: BlockingPortal) -> None:
        try:
            # Either the input has broken, or the server has stopped.
            with suppress(OSError, RuntimeError, CancelledError, anyio.BrokenResourceError, anyio.ClosedResourceError):
                for message in _messages(stdin, replies):
                    portal.call(to_server.send, message)
            replies.wait_for_all()
            session.close()
        finally:
            stop()

    def cancel() -> None:
        tools.tickets.stopping = True
        serving.cancel()

    with to_server, anyio.CancelScope() as serving:
        stop = on_this_loop(cancel)
        for each in (signal.SIGINT, signal.SIGTERM):
            signal.signal(each, lambda _signal, _frame: stop())
        replies = _Replies(stdout, _MAX_RUNNING[tools.mode], on_broken=stop)
        async with BlockingPortal() as portal:
            Thread(target=talk, args=(portal,), name="intent-runtime-stdin", daemon=True).start()
            await server.run(incoming, replies, server.create_initialization_options())
    tools.stop()


@dataclass
class _Batch:
    """The replies to a batch go out as one line, when the last of its messages has been dealt with."""

    waiting: int
    replies: list[bytes] = field(default_factory=list[bytes])


class _Running(NamedTuple):
    size: int
    batch: _Batch | None


class _Replies:
    """The stream that the server writes to. It knows which answers are owed, and how many bytes wait."""

    def __init__(self, stdout: BinaryIO, most_running: int, on_broken: Callable[[], None]) -> None:
        self._lines = SimpleQueue[bytes]()
        self._changed = Condition()
        # A careless client may use one id twice, and then gets two answers.
        self._running: dict[RequestId, list[_Running]] = {}
        self._count = 0
        self._most_running = most_running
        self._held_bytes = 0
        Thread(target=self._write, args=(stdout, on_broken), name="intent-runtime-stdout", daemon=True).start()

    def wait_for_room(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._held_bytes < MAX_HELD_BYTES and self._count < self._most_running)

    def wait_for_all(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._held_bytes)

    def owe(self, request_id: RequestId, size: int, batch: _Batch | None) -> ServerMessageMetadata:
        """Note a request. The SDK tells us through the metadata if it was cancelled, and so gets no answer."""
        with self._changed:
            self._running.setdefault(request_id, []).append(_Running(size, batch))
            self._count += 1
            self._held_bytes += size
        return ServerMessageMetadata(on_request_unanswered=partial(self._settle, request_id, None))

    def put(self, message: JSONRPCMessage | None, batch: _Batch | None) -> None:
        """Queue what one message gave rise to. None is for a message that gets no reply."""
        line = message.model_dump_json(by_alias=True, exclude_unset=True).encode() if message else b""
        with self._changed:
            if batch:
                batch.waiting -= 1
                batch.replies += [line] if line else []
                line = join_batch(batch.replies) if batch.replies and not batch.waiting else b""
            if line:
                self._held_bytes += len(line)
                self._lines.put(line)

    async def send(self, item: SessionMessage, /) -> None:
        message = item.message
        if isinstance(message, JSONRPCResponse | JSONRPCError) and message.id is not None:
            await self._settle(message.id, message)
        else:
            self.put(message, None)

    async def aclose(self) -> None:
        """Stdout closes with the process."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, exc_type: object, exc_val: object, exc_tb: object) -> None:
        await self.aclose()

    async def _settle(self, request_id: RequestId, reply: JSONRPCMessage | None) -> None:
        with self._changed:
            if not (requests := self._running.get(request_id)):
                return
            size, batch = requests.pop(0)
            if not requests:
                del self._running[request_id]
            self.put(reply, batch)
            self._count -= 1
            self._held_bytes -= size
            self._changed.notify()

    def _write(self, stdout: BinaryIO, on_broken: Callable[[], None]) -> None:
        # Closed here if it breaks, or Python 3.13 would report what is left in its buffer at exit.
        with suppress(OSError), stdout:
            while True:
                line = self._lines.get()
                stdout.write(line + b"\n")
                stdout.flush()
                with self._changed:
                    self._held_bytes -= len(line)
                    self._changed.notify()
        on_broken()


def _messages(stdin: BinaryIO, replies: _Replies) -> Iterator[SessionMessage]:
    """What the server should see. Whatever will need a reply first waits for room, so the client's writes block."""
    has_batches = False
    for line in _lines(stdin):
        parts, batch = [line], None
        if has_batches and is_batch(line):
            try:
                parts = split_batch(line)
                batch = _Batch(len(parts))
            except UnreadableError as error:
                replies.wait_for_room()
                replies.put(error.reply, None)
                continue
        for part in parts:
            try:
                message = read_message(part)
            except UnreadableError as error:
                replies.wait_for_room()
                replies.put(error.reply, batch)
                continue
            if isinstance(message, JSONRPCRequest):
                if message.method == "initialize":
                    has_batches = (message.params or {}).get("protocolVersion") == BATCH_VERSION
                replies.wait_for_room()
                yield SessionMessage(message, replies.owe(message.id, len(part), batch))
            else:
                replies.put(None, batch)
                yield SessionMessage(message)


def _lines(stdin: BinaryIO) -> Iterator[bytes]:
    """The lines that are not blank, without their ends. Of one that is too long, the middle is not kept."""
    most = MAX_MESSAGE_BYTES + len(b"\r\n")
    while line := stdin.readline(most):
        tail, piece = b"", line
        while not piece.endswith(b"\n") and (piece := stdin.readline(most)):
            tail = (tail + piece)[-EDGE_BYTES:]
        if (line := (line + tail).rstrip(b"\r\n")).strip():
            yield line
